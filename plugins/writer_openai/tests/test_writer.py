"""The writer through `beacon memory evaluations run`, against a server on loopback."""

import json
import re

import jsonschema
import pytest
from beacon_writer_openai import OpenAIWriter
from distilling import digest
from evaluator_server import Server, answers
from support import Session, ask, fake_token, repository, run

from beacon_core.testing import check_writer

RUN = ("memory", "evaluations", "run", "--writer", "openai")


def completion(content, finish="stop", **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish}
    return {"model": "tiny", "choices": [choice], "usage": {"prompt_tokens": 3000, "completion_tokens": 50}}


def drafting(body):
    """Draft a lesson from each rule in the part."""
    text = json.loads(body)["messages"][1]["content"]
    lessons = [
        {"kind": "correction", "title": rule, "body": rule, "evidence": [{"event": f"{session}#1", "quote": rule}]}
        for session, rule in re.findall(r"## (session:\S+).*\n#1 person: (Never \w+)", text)
    ]
    return completion(json.dumps({"lessons": lessons}))


@pytest.fixture
def shop(monkeypatch):
    monkeypatch.chdir(folder := repository())
    return folder


@pytest.fixture
def server(monkeypatch):
    with Server() as server:
        server.reply = drafting
        monkeypatch.setenv("BEACON_OPENAI_ENDPOINT", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("BEACON_OPENAI_MODEL", "tiny")
        yield server
        server.shutdown()


@pytest.fixture
def three_parts(shop):
    for day, word in enumerate(("floats", "tabs", "globals"), 1):
        Session(shop, f"Never {word}. " + "Because of reasons. " * 400, day=f"2026-03-0{day}")


def titles(result):
    return [each["title"] for each in result["created"]]


def test_it_conforms(server):
    endpoint = f"http://127.0.0.1:{server.server_port}/v1"
    check_writer(OpenAIWriter(), {"endpoint": endpoint, "model": "tiny", "api-key": fake_token()})


def test_there_is_no_default_endpoint(shop):
    assert "--openai-endpoint" in run(*RUN, code=1).stderr


def test_a_run_files_checked_drafts_and_a_second_sends_nothing(server, three_parts, monkeypatch):
    monkeypatch.setenv("BEACON_OPENAI_API_KEY", key := fake_token())
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:9")
    Session(repository("other"), "Never leak")
    result = ask(*RUN)
    assert titles(result) == ["Never floats", "Never tabs", "Never globals"] and "evaluations" not in result
    assert result["usage"] == {"input_tokens": 9000, "output_tokens": 150}
    assert result["created"][0]["writer"] == "openai tiny"
    last = server.requests[-1]
    assert (last.path, last.headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {key}")
    assert b"waiting candidate_" in last.body and b"What makes a good lesson" in last.body
    assert ask(*RUN)["parts"] == 0 and len(server.requests) == 3 and digest()["part"] is None


def test_a_dry_run_shows_the_exact_redacted_body_and_sends_nothing(server, shop, home):
    Session(shop, f"Never floats, and use {fake_token()}")
    [preview] = ask(*RUN, "--show-payload")["previews"]
    assert server.requests == [] and not (home / ".beacon/endpoint/memory.db").exists()
    ask(*RUN)
    assert preview["payload"] == json.loads(server.requests[0].body) and fake_token() not in str(preview)
    schema = preview["payload"]["response_format"]["json_schema"]["schema"]
    jsonschema.validate({"lessons": []}, schema)
    assert not jsonschema.Draft202012Validator(schema).is_valid({"lessons": [{"title": "No evidence"}]})


def test_parts_fit_a_small_context_and_lose_nothing(server, three_parts):
    ask(*RUN, "--openai-context", "4096")
    bodies = [json.loads(each.body) for each in server.requests]
    assert max(len(json.dumps(each["messages"])) / 3 + each["max_tokens"] for each in bodies) < 4096
    said = "".join(
        re.findall(r"person(?: \(continued\))?: (.*)", "\n".join(e["messages"][1]["content"] for e in bodies))
    )
    assert said.replace(" ", "").count("Becauseofreasons.") == 1200


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (completion("Sure! Here"), "not JSON"),
        (completion('{"lessons": [', "length"), "cut off"),
        (completion(None, refusal="No."), "refused this part"),
        (b"<html>", "not a chat completion"),
        ((400, {"error": {"message": "Never tabs exceeds the context size"}}), "lower --openai-context"),
    ],
)
def test_a_bad_reply_costs_one_part_which_the_next_run_sends_again(server, three_parts, reply, reason):
    server.reply = lambda body: reply if b"person: Never tabs" in body else drafting(body)
    result = ask(*RUN, code=1)
    [failure] = result["failures"]
    assert titles(result) == ["Never floats", "Never globals"] and reason in failure["error"]
    assert "tabs" not in failure["error"]
    server.reply = drafting
    assert titles(ask(*RUN)) == ["Never tabs"]


def test_a_failed_start_of_a_session_is_not_marked_by_its_end(server, shop):
    Session(shop, "Never floats. " + "word " * 1700).prompt("more " * 1700)
    server.reply = lambda body: completion("?") if b"person: Never" in body else drafting(body)
    assert ask(*RUN, code=1)["parts"] == 1
    assert "person: Never floats" in digest()["text"]


def test_a_busy_server_is_tried_again_and_a_refused_key_stops_the_run(server, three_parts):
    replies = iter([(503, {}, {"Retry-After": "0"}), None, (401, {})])
    server.reply = lambda body: next(replies) or drafting(body)
    result = ask(*RUN, code=1)
    assert titles(result) == ["Never floats"] and "key was refused" in result["stopped"] and len(server.requests) == 3


def test_the_token_cap_stops_a_run_and_the_next_resumes(server, three_parts):
    result = ask(*RUN, "--max-tokens", "8000")
    assert titles(result) == ["Never floats"] and result["token_cap_reached"]
    assert titles(ask(*RUN)) == ["Never tabs", "Never globals"]


@pytest.mark.parametrize("passing", [b"Never tabs", b"no trace"])
def test_with_an_evaluator_only_traces_that_pass_are_read(server, three_parts, monkeypatch, passing):
    with Server() as gate:
        gate.reply = lambda body: answers(*[0.9 if passing in body else 0.1] * 3)
        monkeypatch.setenv("BEACON_JEV_ENDPOINT", gate.url)
        result = ask(*RUN, "--evaluator", "jev")
        gate.shutdown()
    assert len(server.requests) == len(result["candidates"]) == (passing == b"Never tabs")
    assert [each["id"] for each in result["created"]] == [each["id"] for each in result["candidates"]]
