import json
import signal
import subprocess
import threading

import pytest
from evaluator_server import QUESTIONS, answers
from support import BEACON, Session, ask, repository, run

RUN = ("memory", "evaluations", "run")


def test_a_passing_trace_is_stored_with_provenance_and_needs_a_lesson(evaluator, session):
    result = ask(*RUN)
    stored = ask("memory", "evaluations", "show", result["evaluations"][0]["id"])
    assert (stored["evaluator"], stored["evaluator_model"]) == (f"jev:{evaluator.url}", "jev-1.14.0")
    assert (stored["trace"]["id"], stored["score"], stored["usage"]["input_tokens"]) == (session.id, 0.8, 1000)
    assert ask("memory", "evaluations", "list") == [stored]
    [candidate] = result["candidates"]
    assert "no lesson text was extracted" in candidate["body"]
    approve = ("memory", "candidates", "approve", candidate["id"], "--title", "Generate first")
    assert "--body" in run(*approve, code=1).stderr
    assert ask(*approve, "--body", "Run make generate.")["memory"]["body"] == "Run make generate."


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ((0.5, 0.6, 0.7), None),
        ((0.6, 0.6, 0.6), None),
        ((1, 0.1, 0.7), None),
        ((0.499, 1, 1), "task_success 0.499 is below 0.50"),
        ((0.9, 0.4, 0.4), "mean score 0.57 is below 0.60"),
    ],
)
def test_the_gate(evaluator, session, values, reason):
    evaluator.reply = lambda _: answers(*values) | {"score": 0.99 if reason else 0.01}
    printed = run(*RUN).stdout
    assert len(ask("memory", "candidates", "list")) == (reason is None)
    assert (f"({reason})" in printed) == (reason is not None)


@pytest.mark.parametrize("key", ["questions", "results"])
def test_legacy_replies_keep_their_reasons(evaluator, session, key):
    evaluator.reply = lambda _: {key: [{"id": name, "probability": 0.9, "reason": "It passed."} for name in QUESTIONS]}
    result = ask(*RUN)
    assert {each["reason"] for each in result["evaluations"][0]["questions"]} == {"It passed."}
    assert "It passed." in result["candidates"][0]["body"]


def test_unchanged_traces_are_not_paid_for_twice_and_a_review_is_never_reset(evaluator, session):
    candidate = ask(*RUN)["candidates"][0]
    run("memory", "candidates", "reject", candidate["id"])
    assert (ask(*RUN)["estimated_calls"], len(evaluator.requests)) == (0, 1)
    run(*RUN, "--force")
    run(*RUN, "--evaluator", "subq")
    session.reply("One more thing.")
    run(*RUN)
    assert len(evaluator.requests) == 4
    assert [each["state"] for each in ask("memory", "candidates", "list")] == ["rejected"]
    run("memory", "forget", candidate["id"], "--yes")
    assert ask(*RUN, "--force")["candidates"] == []


def test_a_dry_run_shows_the_exact_body_and_stores_nothing(evaluator, session, home):
    Session(session.path.parent, "long " * 2000, day="2026-01-01")
    plan = ask(*RUN, "--all-projects", "--dry-run", "--show-payload")
    printed = run(*RUN, "--trace", session.id, "--show-payload").stdout
    assert evaluator.requests == []
    assert not (home / ".beacon/endpoint/memory.db").exists()
    assert (plan["estimated_calls"], plan["destination"]) == (2, evaluator.url)
    short, long = plan["previews"]
    assert 0 < short["estimated_cost_usd"] < long["estimated_cost_usd"]
    run(*RUN, "--trace", session.id)
    assert json.loads(evaluator.requests[0].body) == short["payload"]
    assert evaluator.requests[0].body.decode() == printed.splitlines()[-1]


def test_traces_are_selected_by_time_words_and_project(shop, home):
    old, new = Session(shop, "alpha", day="2026-01-01"), Session(shop, "beta", day="2026-02-01")
    other = Session(home / "blog", "gamma")

    def selected(*flags):
        return [each["trace_id"] for each in ask(*RUN, "--dry-run", *flags)["previews"]]

    assert selected() == [new.id, old.id]
    assert selected("--all-projects") == [other.id, new.id, old.id]
    assert selected("--project", home / "blog") == [other.id]
    assert selected("--this-project", "--since", "2026-01-15") == selected("-q", "beta") == [new.id]
    assert selected("--until", "2026-01-01") == [old.id]
    assert selected("--since", "9999w") == [new.id, old.id] and selected("--until", "9999w") == []
    assert selected("--harness", "codex") == []


def test_each_vendor_gets_only_its_own_key_and_model(monkeypatch, evaluator, session):
    monkeypatch.setenv("TYPESAFE_API_KEY", "for-jev")
    run(*RUN, "--jev-model", "internal")
    monkeypatch.setenv("BEACON_EVALUATOR", "subq")
    run(*RUN)
    monkeypatch.setenv("BEACON_SUBQ_API_KEY", "for-subq")
    run(*RUN, "--force")
    assert [each.headers["Authorization"] for each in evaluator.requests] == ["Bearer for-jev", None, "Bearer for-subq"]
    jev, subq, _ = (json.loads(each.body) for each in evaluator.requests)
    assert (jev.pop("model"), subq.pop("model")) == ("internal", "subq-snap-preview")
    assert jev == subq


def test_calls_overlap_up_to_the_bound_and_one_failure_does_not_end_the_batch(evaluator, shop):
    for number in range(6):
        Session(shop, f"task-{number}")
    together = threading.Barrier(3, timeout=20)
    inside = threading.BoundedSemaphore(3)

    def reply(body):
        assert inside.acquire(blocking=False)
        together.wait()
        inside.release()
        return (400, {}) if b"task-2" in body else answers(1, 1, 1)

    evaluator.reply = reply
    result = ask(*RUN, "--concurrency", "3", code=1)
    assert (len(result["evaluations"]), len(result["failures"]), len(evaluator.requests)) == (5, 1, 6)


def test_ctrl_c_loses_no_result(evaluator, shop):
    for number in range(4):
        Session(shop, f"task-{number}")
    third, release = threading.Event(), threading.Event()

    def reply(body):
        if len(evaluator.requests) == 3:
            third.set()
            release.wait(30)
        return answers(1, 1, 1)

    evaluator.reply = reply
    with subprocess.Popen(
        [*BEACON, *RUN, "--concurrency", "1"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert third.wait(30)
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.communicate(timeout=20)[1]
    release.set()
    assert len(ask("memory", "evaluations", "list")) == 2
    assert ask(*RUN)["estimated_calls"] == 2


def test_a_pending_candidate_shows_a_later_failing_score(evaluator, session):
    Session(None)
    assert "left out 1 trace" in run(*RUN, "--all-projects").stderr
    evaluator.reply = lambda _: answers(0.1, 0.1, 0.1)
    assert "now task_success 0.10" in ask(*RUN, "--jev-model", "other")["candidates"][0]["body"]
    assert ask(*RUN)["estimated_calls"] == 0


def test_another_projects_trace_is_sent_and_refiled_only_when_it_is_named(evaluator, shop):
    own, foreign = Session(shop, day="2026-01-01"), Session(repository("blog"), "private plans", day="2026-02-01")
    assert [each["trace"]["id"] for each in ask(*RUN, "--project", shop)["evaluations"]] == [own.id]
    assert [b"private plans" in each.body for each in evaluator.requests] == [False]
    [refiled] = ask(*RUN, "--project", shop, "--trace", foreign.id, "--trace", foreign.id[:-4])["evaluations"]
    assert refiled["project"]["path"] == str(shop)
    assert ask(*RUN, "--all-projects", "--dry-run", "--limit", 1, "--page", 2)["previews"][0]["trace_id"] == own.id
    assert "not both" in run(*RUN, "--project", shop, "--all-projects", code=2).stderr
    assert "--all-projects" in run(*RUN, "--project", repository("empty")).stderr


def test_a_remote_evaluator_gets_the_paths_of_edits_but_no_source_and_no_remote(evaluator):
    folder = repository("shop", "git@git.acme.example:payments/shop.git")
    session = Session(folder).edit(folder / "tax.py", "rate = source_1", "rate = source_2")
    session.tool("Edit", {"file_path": "vat.py", "old_string": "source_3"}, "String not found: source_3", error=True)
    session.command("cat > fee.py <<'EOF'\nfee = source_4\nEOF\npytest -q", "1 failed", 1)
    session.command("git diff && make", "--- a/tax.py\n@@ -1 +1 @@ source_5\n-source_6\n+source_7\nbuilt all")
    session.command(
        "git push", "remote: https://git.acme.example/payments/shop/pull/7\nTo git.acme.example:payments/shop"
    )
    session.command("sed -n 1,9p fee.py && pytest", "fee = source_8\n1 failed", 1)
    session.command("gh pr create", "https://github.com/payments/mirror/pull/7")
    session.command("git fetch fork", "From https://forge.example/ana/fork\nfatal: see https://git-scm.com/docs", 1)
    run(*RUN, "--project", folder)
    body = evaluator.requests[0].body.decode()
    assert [each for each in ("source_", "acme", "payments", "ana/fork") if each in body] == []
    for kept in ("tax.py", "vat.py", "fee.py", "pytest -q", "built all", "[remote]/pull/7", "git-scm.com/docs"):
        assert kept in body


def test_the_dry_run_states_the_retention_of_the_vendor_that_would_be_called(session):
    assert "Retention: SubQ keeps requests indefinitely" in run(*RUN, "--dry-run", "--evaluator", "subq").stdout
    assert "does not train" in ask(*RUN, "--dry-run")["retention"]
    assert "Unknown" in ask(*RUN, "--dry-run", "--jev-endpoint", "https://jev.example/v1")["retention"]
    assert "retention" not in ask(*RUN, "--dry-run", "--evaluator", "local")
