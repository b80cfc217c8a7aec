import json
from pathlib import Path

import pytest
from beacon_harness_vscode import VsCodeNormalizer
from recordings import lay
from support import ask, run

from beacon_core import Environment, editor_folder
from beacon_core.testing import check_normalizer, read_history

USER = Path(__file__).parent / "fixtures/User"
NORMALIZER = VsCodeNormalizer()
TEST = "python3 -m unittest tests.test_tax"
WORK, FORK = "c01edf17-3966-4fc1-9733-0a43e029e3c0", "fbec25f2-9c44-4ac4-a8b0-ca0dba1adcea"


@pytest.fixture(scope="module")
def history():
    found = read_history(NORMALIZER, USER)
    assert found.skipped == []
    return found


def commands(events):
    return [(each.command, each.status, each.exit_code) for each in events if each.type == "command"]


def test_a_chat_has_the_calls_of_its_script(history):
    events, info = history.events[WORK], history.traces[WORK].info
    assert (info.cwd, info.model, info.forked_from) == ("/home/dev/invoice-api", "mock-model", "")
    assert [each.text for each in events if each.text] == ["Fix the tax test", "Done."]
    # VS Code's shell integration reported no code for the subshell.
    assert commands(events) == [(TEST, "failed", 1), (f"PYTHONPATH=src {TEST}", "ok", 0), ("(exit 3)", "unknown", None)]
    assert events[1].output.endswith("FAILED (errors=1)")
    assert [(each.operation, each.status, each.diff.split("\n")[0]) for each in events if each.type == "file"] == [
        ("modify", "failed", "-nothing like it"),
        ("modify", "ok", "-    return cents // 4"),
        ("create", "ok", "+Tax is a fifth."),
    ]
    assert [(each.server, each.tool, each.status) for each in events if each.type == "mcp"] == [
        ("notes", "find_note", "ok"),
        ("notes", "find_note", "failed"),
    ]


def test_a_subagent_is_a_trace_of_its_own(history):
    [child] = [name for name, trace in history.traces.items() if trace.info.parent_id == WORK]
    assert [(each.type, each.text or each.command) for each in history.events[child]] == [
        ("task", "Count the source files"),
        ("command", "ls src | wc -l"),
        ("agent_message", "Done."),
    ]


def test_skipped_stopped_and_background_commands_have_their_true_status(history):
    events = history.events[FORK]
    assert commands(events)[4:7] == [
        ("rm -rf build", "denied", None),
        ("sleep 50", "interrupted", None),
        ("sleep 12; (exit 4)", "failed", 4),
    ]
    assert [each.type for each in events if each.type in ("interruption", "error")] == [
        "interruption",
        "error",
        "error",
    ]


def test_a_terminals_notification_is_no_prompt_and_a_restored_turn_is_rewound(history):
    events = history.events[FORK]
    assert [each.text for each in events if each.type == "user_message"][4:] == [
        "Check it later",
        "Break the model",
        "Always use yarn",
        "Always use pnpm",
    ]
    assert [each.text or each.command for each in events if each.rewound] == ["Always use yarn", "echo yarn", "Done."]


def test_a_fork_counts_once_even_if_its_file_is_the_older(home):
    user = lay(USER, editor_folder(Environment.current(), "Code"))
    next(user.rglob(f"{WORK}.jsonl")).touch()
    titles = {each["id"].split(":", 2)[2]: each["title"] for each in ask("endpoint", "traces", "list")["traces"]}
    assert (titles[WORK], titles[FORK]) == ("Fix the tax test", "Show the log")
    [report] = ask("endpoint", "sync", "--harness", "vscode")["harnesses"]
    assert report["traces"] == 3


def test_a_published_change_log_whose_two_records_of_a_call_share_no_id(shared):
    found = read_history(NORMALIZER, *shared.glob("corpus/interactive/copilot/git-ai/7de89a80-*"))
    [events], [trace] = found.events.values(), found.traces.values()
    assert [each.type for each in events] == [
        "user_message",
        "tool_call",
        "file",
        "agent_message",
        "user_message",
        "agent_message",
    ]
    assert (events[2].status, str(Path(events[2].path).parent)) == ("ok", trace.info.cwd)
    assert found.skipped == []


def test_conformance():
    check_normalizer(NORMALIZER, USER)


@pytest.mark.parametrize("folder", [".config/Code", ".config/Code - Insiders", ".local/share/code-server"])
def test_the_build_that_is_installed_is_read_and_set_up(folder, home):
    environment = Environment(home=home, platform="linux")
    assert not NORMALIZER.wiring(environment).present
    user = lay(USER, home / folder / "User")
    (user / "workspaceStorage/-565072da/another-extension.json").write_text("{}")
    found = read_history(NORMALIZER, *NORMALIZER.locations(environment))
    assert (WORK in found.traces, found.skipped) == (True, [])
    assert NORMALIZER.wiring(environment).mcp.path == user / "mcp.json"


def test_setup_registers_the_server_in_vs_codes_spelling():
    user = editor_folder(Environment.current(), "Code")
    user.mkdir(parents=True)
    run("setup", "--yes")
    server = json.loads((user / "mcp.json").read_text())["servers"]["beacon"]
    assert (server["type"], server["args"][-2:]) == ("stdio", ["mcp", "serve"])
