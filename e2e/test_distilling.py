"""Real agents read a whole part and file a batch, and the writer talks to a real llama.cpp server."""

import json
import socket
import subprocess
import time
from contextlib import suppress

import httpx
import pexpect
import pytest
from distilling import digest, draft
from real_agents import Claude, Codex
from support import BEACON, ROOT, Session, ask, repository

RULE = "Never store money as floats"


@pytest.fixture
def project(monkeypatch):
    monkeypatch.chdir(folder := repository("invoice-api"))
    return folder


def long_history(project):
    """Sessions that fill a part, each so short that little room is left over."""
    words = "\n".join(f"line {number}: 金額 {'detail ' * number}" for number in range(12))
    return [Session(project, f"{RULE}.\n{words}").reply("Noted.") for _ in range(45)]


def printed(result):
    """Codex wraps a command's output in JSON."""
    return json.JSONDecoder().raw_decode(result, result.index("{"))[0]["output"] if '"output":' in result else result


def distilling_calls(agent, part, session):
    batch = json.dumps({"part": part["part"], "lessons": [draft(session, 1, RULE, kind="correction")]})
    filing = f"beacon memory candidates create --from - <<'END'\n{batch}\nEND"
    return agent.shell("beacon memory digest --instructions"), agent.shell("beacon memory digest"), agent.shell(filing)


def allow_writing(agent, home):
    """At a terminal, the person would approve that one command instead."""
    if isinstance(agent, Codex):
        with (home / ".codex/config.toml").open("a") as config:
            config.write(f'\n[sandbox_workspace_write]\nwritable_roots = ["{home}/.beacon"]\n')


@pytest.mark.parametrize("harness", [Claude, Codex])
def test_an_agent_receives_a_whole_part_and_files_a_batch(harness, model, project, home):
    agent = harness(model, project)
    allow_writing(agent, home)
    sessions, part = long_history(project), digest()
    assert len(part["text"].encode()) > 19_000
    turn = agent.work("What have we learned here?", *distilling_calls(agent, part, sessions[0]))
    skill, text, filed = map(printed, turn.results)
    # The count of what is left may include the agent's own prompt, if its calls are not on disk yet.
    expected = part["text"].rpartition("Left after it:")
    assert "# What makes a good lesson" in skill and expected[0] + expected[1] in text and "1 draft filed" in filed
    assert [each["kind"] for each in ask("memory", "candidates", "list")] == ["correction"]
    # Its own session is now in the history, and is not offered.
    assert len(ask("endpoint", "traces", "list")["traces"]) == len(sessions) + 1
    assert digest("--since", "2026-04-01")["part"] is None


@pytest.mark.parametrize("harness", [Claude, Codex])
def test_distill_opens_the_real_agent_at_a_terminal(harness, model, project, home):
    agent = harness(model, project)
    allow_writing(agent, home)
    trusted = {"projects": {str(project): {"hasTrustDialogAccepted": True}}, "hasCompletedOnboarding": True}
    (home / ".claude.json").write_text(json.dumps(trusted | {"customApiKeyResponses": {"approved": ["unused"]}}))
    session = Session(project, RULE)
    model.expect("Distil this repository's agent history", distilling_calls(agent, digest(), session))
    arguments = [*BEACON[1:], "memory", "distill", "--harness", harness.start[0]]
    variables = agent.variables | {"TERM": "xterm-256color"}
    with pexpect.spawn(BEACON[0], arguments, env=variables, encoding="utf-8", codec_errors="replace") as terminal:
        terminal.expect(r"Open \w+\?")
        terminal.sendline("y")
        deadline = time.monotonic() + 90
        while not ask("memory", "candidates", "list") and time.monotonic() < deadline:
            if terminal.expect_exact(["\x1b[6n", pexpect.TIMEOUT], timeout=1) == 0:
                terminal.send("\x1b[1;1R")  # Where the cursor is.
    assert [each["writer"] for each in ask("memory", "candidates", "list")] == ["agent"], terminal.before


@pytest.fixture
def llama():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [ROOT / ".e2e/llama/bin/llama-server", "-m", ROOT / ".e2e/model.gguf", "--port", str(port)]
    options = ["--ctx-size", "4096", "--parallel", "1", "--temp", "0.7", "--threads", "1"]
    with subprocess.Popen([*command, *options], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not is_ready(port):
                time.sleep(0.2)
            yield ("--writer", "openai", "--openai-endpoint", f"http://127.0.0.1:{port}/v1", "--openai-model", "tiny")
        finally:
            server.terminate()


def is_ready(port):
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/health").is_success


def test_the_writer_gets_an_answer_in_its_schema_from_llama_cpp(llama, project):
    """The model is far too small to write a good lesson, so its drafts may all be refused. It may also ramble."""
    Session(project, f"{RULE}; use whole cents.").reply("I will use cents.")
    command = [*BEACON, "memory", "evaluations", "run", *llama, "--openai-context", "4096", "--json"]
    for _ in range(5):
        result = json.loads(subprocess.run(command, capture_output=True, timeout=600).stdout)
        print(result)
        if not any("cut off" in each["error"] for each in result["failures"]):
            break
    assert result["failures"] == [] and result["parts"] == 1 and digest()["part"] is None
    assert result["usage"]["input_tokens"] > 500
    assert not any("a draft needs" in each["reason"] for each in result["refused"])


def test_a_part_too_long_for_llama_cpp_is_reported_and_stays_unread(llama, project):
    long_history(project)
    result = ask("memory", "evaluations", "run", *llama, "--openai-context", "32000", code=1)
    assert "lower --openai-context" in result["failures"][0]["error"] and digest()["part"]
