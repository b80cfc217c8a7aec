import json
from pathlib import Path

import pytest
from beacon_harness_kimi import KimiNormalizer
from recordings import lay
from support import ask, run

from beacon_core import Environment
from beacon_core.testing import check_normalizer, read_history

FIXTURES = Path(__file__).parent / "fixtures"
NORMALIZER = KimiNormalizer()
TEST = "python3 -m unittest tests.test_tax"
WORK = {
    "current": "session_4b9412bb-a2ca-4496-aa07-fbfc2eb9d138",
    "older": "session_4bc6bc78-cd77-44ad-886b-87f3c5d28603",
}
INTERACTIVE = "session_64c8b0f3-8226-4d4b-ae3c-e17078e35d5c"
REFUSED = "session_993bb75e-aa52-4ef1-a4ae-3210c25d3b4f"
SPLIT = "session_53ff6b72-d085-4432-8350-e9a98c42c780"


def recorded(version="current"):
    history = read_history(NORMALIZER, FIXTURES / version)
    assert history.skipped == []
    return history


def commands(events):
    return [(each.command, each.status, each.exit_code) for each in events if each.type == "command"]


def texts(events, kind):
    return [each.text for each in events if each.type == kind]


@pytest.mark.parametrize("version", WORK)
def test_a_session_has_the_calls_of_its_script(version):
    history = recorded(version)
    events = history.events[WORK[version]]
    assert history.traces[WORK[version]].info.cwd == "/home/dev/invoice-api"
    assert texts(events, "user_message") == ["Fix the tax test"]
    assert commands(events)[:4] == [
        (TEST, "failed", 1),
        (f"PYTHONPATH=src {TEST}", "ok", 0),
        ("exit 3", "failed", 3),
        ("true", "ok", 0),
    ]
    assert events[1].output.endswith("FAILED (errors=1)")
    assert [(each.cwd, each.output) for each in events if each.command == "exit 3"] == [
        ("/home/dev/invoice-api/src", "")
    ]
    assert [(each.operation, each.status, each.diff.split("\n")[0]) for each in events if each.type == "file"] == [
        ("modify", "failed", "-// 9"),
        ("modify", "ok", "-// 4"),
        ("create", "ok", "+Tax is a fifth."),
    ]
    assert [(each.server, each.tool, each.status) for each in events if each.type == "mcp"] == [
        ("notes", "find_note", "ok"),
        ("notes", "find_note", "failed"),
    ]


@pytest.mark.parametrize(("version", "code"), [("current", 4), ("older", None)])
def test_a_background_command_gets_the_outcome_of_its_task(version, code):
    assert ("sleep 1; echo late; exit 4", "failed", code) in commands(recorded(version).events[WORK[version]])


def test_the_exit_code_is_found_in_an_output_that_was_too_long_to_keep():
    assert commands(recorded().events[WORK["current"]])[-1] == ("seq 1 20000; exit 2", "failed", 2)


@pytest.mark.parametrize("version", WORK)
def test_a_subagent_is_a_trace_with_a_task_and_no_prompt(version):
    history, child = recorded(version), f"{WORK[version]}:agent-0"
    assert history.traces[child].info.parent_id == WORK[version]
    assert texts(history.events[child], "task") == ["Count the source files"]
    assert texts(history.events[child], "user_message") == []


def test_forked_subagents_and_side_questions_leave_out_the_parents_messages():
    events = recorded().events
    assert [each.text or each.command for each in events[f"{SPLIT}:agent-0"]] == [
        "Name the branch",
        "git branch --show-current",
        "Done.",
    ]
    assert [each.text for each in events[f"{REFUSED}:agent-0"]] == ["what is pnpm", "Done."]


def test_an_interactive_session_keeps_refusals_interruptions_and_the_persons_commands():
    events = recorded().events[INTERACTIVE]
    assert [(each.command, each.status, each.by_user) for each in events if each.type == "command"] == [
        ("rm -rf build", "denied", False),
        ("sleep 50", "interrupted", False),
        ("echo yarn", "ok", False),
        ("ls missing", "failed", True),
        ("echo hi", "ok", True),
        ("sleep 9", "ok", False),
    ]
    assert texts(events, "user_message")[3:] == [
        "Always use pnpm",
        "the invoice module",
        "Break the model",
        "Pause a moment",
        "Be brief",
    ]
    assert len(texts(events, "interruption")) == 1
    assert ["The scripted model refuses" in each for each in texts(events, "error")] == [True]


def test_only_the_undone_turn_is_rewound():
    rewound = [each.text or each.command for each in recorded().events[INTERACTIVE] if each.rewound]
    assert rewound == ["Always use yarn", "echo yarn", "Done."]


def test_the_reason_typed_with_a_refusal_is_a_prompt():
    assert texts(recorded().events[REFUSED], "user_message") == ["Install the packages", "Use pnpm, not npm"]


def test_a_fork_and_its_copied_subagent_count_once(home):
    lay(FIXTURES / "current", home / ".kimi-code")
    traces = ask("endpoint", "traces", "list", "--harness", "kimi")["traces"]
    titles = [each["title"] for each in traces]
    assert (titles.count("Fix the tax test"), titles.count("Show the log")) == (1, 1)
    [report] = ask("endpoint", "sync", "--harness", "kimi")["harnesses"]
    assert report["traces"] == 8


@pytest.mark.parametrize("version", WORK)
def test_conformance(version):
    check_normalizer(NORMALIZER, FIXTURES / version, examples=12)


def test_setup_registers_the_server_where_the_variable_points(home, monkeypatch):
    assert not NORMALIZER.wiring(Environment(home=home)).present
    (home / "kimi").mkdir()
    monkeypatch.setenv("KIMI_CODE_HOME", "~/kimi")
    run("setup", "--yes")
    assert json.loads((home / "kimi/mcp.json").read_text())["mcpServers"]["beacon"]["args"][-2:] == ["mcp", "serve"]
    assert NORMALIZER.locations(Environment.current()) == [home / "kimi/sessions"]
