import json
import time

import pytest
from evaluator_server import answers
from jevcompat.mock import MockConfig, Running
from support import Session, ask, run
from typesafe_sdk import Noul, TypeSafeClient

from beacon_core.evaluation import rubric
from beacon_core.systemone.client import wait_hint

RUN = ("memory", "evaluations", "run")
KEY = "correct-horse"


def against(config, *flags, code=0):
    with Running(config) as server:
        return ask(*RUN, "--jev-endpoint", f"{server.url}/v1/systemone", "--concurrency", "1", *flags, code=code)


def test_jevcompat_answers_through_its_rate_limits(shop):
    for _ in range(3):
        Session(shop)
    assert len(against(MockConfig(key=KEY, busy_every=2), "--jev-api-key", KEY)["evaluations"]) == 3


@pytest.mark.parametrize("faults", [(), ("text-errors",), ("auth-plain", "auth-invalid-403-text")])
@pytest.mark.parametrize("flags", [(), ("--jev-api-key", "wrong-battery")])
def test_a_missing_or_wrong_key_ends_the_run(session, shop, flags, faults):
    Session(shop)
    result = against(MockConfig(key=KEY, faults=frozenset(faults)), *flags, code=1)
    assert "key was refused" in result["stopped"]
    assert len(result["failures"]) == 1


@pytest.mark.parametrize("fault", ["first-question-only", "noul-range", "xssi-200", "wrong-route", "reject-jev-latest"])
def test_a_faulty_answer_is_an_error_and_not_a_zero(session, fault):
    assert len(against(MockConfig(faults=frozenset([fault])), code=1)["failures"]) == 1
    assert ask("memory", "evaluations", "list") == []


@pytest.mark.parametrize(
    "fault", ["no-usage", "float-usage", "extra-answer", "nan", "plain-content-type", "forbid-extra", "noul-two-sided"]
)
def test_harmless_faults_are_tolerated(session, fault):
    assert len(against(MockConfig(faults=frozenset([fault])))["evaluations"]) == 1


def test_the_official_sdk_builds_an_equivalent_request(evaluator, session):
    run(*RUN, "--jev-api-key", KEY)
    questions = {q.id: Noul(instructions=q.prompt, criteria={"true": q.yes, "false": q.no}) for q in rubric.QUESTIONS}
    with TypeSafeClient(api_key=KEY, base_url=evaluator.url.removesuffix("/v1/systemone"), compression=False) as sdk:
        sdk.system_one(json.loads(evaluator.requests[0].body)["state"], questions)
    ours, theirs = evaluator.requests
    assert (ours.path, json.loads(ours.body)) == (theirs.path, json.loads(theirs.body))
    for name in ("Authorization", "Content-Type", "Accept"):
        assert ours.headers[name] == theirs.headers[name]


@pytest.mark.parametrize(
    ("reply", "message", "calls", "fatal"),
    [
        ((403, b"<html>blocked</html>"), "firewall", 1, False),
        ((402, {"detail": {"error_type": "billing", "message": "Top up."}}), "no credit (HTTP 402, billing", 1, True),
        ((529, b"", {"Retry-After": "0"}), "HTTP 529", 3, False),
        ((429, b"", {"Retry-After": "3600"}), "HTTP 429", 1, False),
        ((400, {"detail": {"error_type": "max_tokens_exceeded"}}), "too long for the model", 1, False),
        ((307, b"", {"Location": "/elsewhere"}), "never followed", 1, False),
        ((200, b" " * (3 << 20)), "over the limit", 1, False),
        ((200, b'{"answers": '), "not a System One answer", 1, False),
        ((200, b"[" * 100_000), "not a System One answer", 1, False),
        (answers(0.9, 0.9), "no answer to evidence_supported", 1, False),
        (answers(0.9, -0.1, 0.9), "from 0 to 1", 1, False),
        (answers(True, 0.9, 0.9), "from 0 to 1", 1, False),
        (answers("0.9", 0.9, 0.9), "from 0 to 1", 1, False),
        (answers(float("nan"), 0.9, 0.9), "from 0 to 1", 1, False),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_failure_is_explained_and_retried_only_if_it_may_pass(evaluator, session, reply, message, calls, fatal):
    evaluator.reply = lambda _: reply
    result = ask(*RUN, code=1)
    assert message in result["failures"][0]["error"]
    assert ("stopped" in result) == fatal
    assert [each.headers["X-TypeSafe-Retry-Count"] for each in evaluator.requests] == [None, "1", "2"][:calls]


def test_a_timeout_is_retried(evaluator, session):
    evaluator.reply = lambda _: time.sleep(1)
    assert "timed out" in run(*RUN, "--timeout", "50ms", code=1).stderr
    assert len(evaluator.requests) == 3


@pytest.mark.parametrize(
    "echo",
    [
        lambda body: body,
        lambda body: {"error": f"bad key {KEY[:9]}"},
        lambda body: {"detail": {"message": "cannot use 'ImportError: no module named generated'"}},
        lambda body: {"detail": [{"loc": ["body"], "msg": "bad", "input": body.decode()}]},
    ],
)
def test_errors_never_echo_the_key_or_the_payload(evaluator, session, echo):
    evaluator.reply = lambda body: (422, echo(body))
    printed = run(*RUN, "--jev-api-key", KEY, code=1).output
    assert "HTTP 422" in printed
    assert KEY[:9] not in printed
    assert "ImportError" not in printed


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "250", "retry-after": "9"}, 0.25),
        ({"retry-after-ms": "-1", "retry-after": "1.5"}, 1.5),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"retry-after": "inf"}, None),
        ({"retry-after": "soon"}, None),
    ],
)
def test_the_servers_wait_hint(headers, seconds):
    assert wait_hint(headers) == seconds
