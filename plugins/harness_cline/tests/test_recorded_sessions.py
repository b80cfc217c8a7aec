import json
import shutil
from pathlib import Path

import pytest
from beacon_harness_cline import ClineNormalizer
from recordings import lay
from support import ask, run

from beacon_core import Environment
from beacon_core.testing import check_normalizer, read_history

FIXTURES = Path(__file__).parent / "fixtures"
NORMALIZER = ClineNormalizer()
TEST = "python3 -m unittest tests.test_tax"
WORK = {"current": "1798217815547_6o3sh", "older": "1798218823195"}
ORIGINAL, RESTORED, FORK = "1798217858280_p6lnu", "1798217925474_l2w04", "1798217990484_30peq"


@pytest.fixture(scope="module")
def history():
    found = read_history(NORMALIZER, FIXTURES / "current/sessions", FIXTURES / "older/tasks")
    assert found.skipped == []
    return found


def outline(events):
    return [(each.type, each.text or each.command or each.path, each.status) for each in events]


def prompts(events):
    return [each.text for each in events if each.type == "user_message"]


@pytest.mark.parametrize("session", WORK.values())
def test_a_session_has_the_calls_of_its_script(history, session):
    events, info = history.events[session], history.traces[session].info
    assert (info.cwd, info.remote_url) == ("/home/dev/invoice-api", "https://example.com/acme/invoice-api.git")
    assert prompts(events) == ["Fix the tax test"]
    commands = [each for each in events if each.type == "command"]
    assert [(each.command, each.status, each.exit_code) for each in commands[:4]] == [
        (TEST, "failed", 1),
        (f"PYTHONPATH=src {TEST}", "ok", 0),
        ("exit 3", "failed", 3),
        ("true", "ok", 0),
    ]
    assert commands[0].output.startswith("E\n====")
    edits = [each for each in events if each.type == "file"]
    assert [(each.operation, each.status) for each in edits] == [
        ("modify", "failed"),
        ("modify", "ok"),
        ("create", "ok"),
    ]
    assert (edits[1].path, edits[1].diff[-4:]) == ("/home/dev/invoice-api/src/invoice.py", "// 5")
    assert [(each.server, each.tool, each.status) for each in events if each.type == "mcp"] == [
        ("notes", "find_note", "ok"),
        ("notes", "find_note", "failed"),
    ]


def test_commands_are_read_in_every_spelling_that_cline_accepts(history):
    commands = [each.command for each in history.events[WORK["current"]] if each.type == "command"]
    assert commands[4:] == ["echo 'two words'", "pwd"]


def test_a_subagent_is_a_trace_with_a_task(history):
    [child] = [name for name, trace in history.traces.items() if trace.info.parent_id == WORK["current"]]
    assert outline(history.events[child])[:2] == [
        ("task", "Count the source files", "unknown"),
        ("command", "ls src | wc -l", "ok"),
    ]


def test_prompts_lack_clines_reminders_notices_and_attachments(history):
    assert [each.text for each in history.events["1798217842177_ya2aw"] if each.text] == [
        "Check the tree",
        "The tree has two changes.",
    ]
    assert {"Explain @src/invoice.py briefly", "Plan the release"} < set(prompts(history.events[FORK]))


def test_refusals_interruptions_and_errors_are_told_from_failures(history):
    found = outline(history.events[RESTORED])
    assert found[1] == ("command", "rm -rf build", "denied")
    assert found[4:6] == [("command", "sleep 25", "interrupted"), ("interruption", "", "unknown")]
    assert ("error", "The scripted model refuses.", "unknown") in found


def test_the_older_format_keeps_refusals_answers_and_feedback(history):
    assert outline(history.events["1798218995614"])[1:3] == [
        ("command", "rm -rf build", "denied"),
        ("file", "/home/dev/invoice-api/BUILD.md", "denied"),
    ]
    assert prompts(history.events["1798218995614"]) == ["Clean the build", "A fifth"]
    assert prompts(history.events["1798220231151"]) == ["Say hello", "Show the log", "Use git log --oneline"]


def test_only_the_turn_that_a_restore_left_behind_is_rewound(history):
    rewound = [
        (name, each.text or each.command) for name, events in history.events.items() for each in events if each.rewound
    ]
    assert rewound == [(ORIGINAL, "Always use yarn"), (ORIGINAL, "echo yarn"), (ORIGINAL, "Done.")]


def test_a_restore_has_the_untouched_original_read_again(home):
    sessions = lay(FIXTURES / "current/sessions" / ORIGINAL, home / ".cline/data/sessions" / ORIGINAL).parent
    ask("endpoint", "sync")
    shutil.copytree(FIXTURES / "current/sessions" / RESTORED, sessions / RESTORED)
    [report] = ask("endpoint", "sync", "--harness", "cline")["harnesses"]
    assert report["traces_changed"] == 2


def test_restored_and_forked_sessions_count_once(home):
    lay(FIXTURES / "current", home / ".cline/data")
    titles = {each["id"].split(":", 2)[2]: each["title"] for each in ask("endpoint", "traces", "list")["traces"]}
    assert [titles[each] for each in (ORIGINAL, RESTORED, FORK)] == ["Clean the build", "Always use pnpm", "y/compact"]


def test_a_session_imported_from_another_harness_marks_what_was_copied(history):
    events = history.events["1798176073522_s2euf"]
    assert (events[0].text, events[0].imported) == ("Fix the CSV export test on this branch", True)
    own = [each.text or each.command for each in events if not each.imported]
    assert own == ["Show the log", "echo continued", "Done."]


@pytest.mark.parametrize("version", WORK)
def test_conformance(version):
    check_normalizer(NORMALIZER, FIXTURES / version)


@pytest.mark.parametrize(
    ("platform", "folder"),
    [
        ("linux", ".config/Code"),
        ("linux", ".vscode-server/data"),
        ("darwin", "Library/Application Support/Cursor"),
        ("win32", "AppData/Roaming/Code"),
    ],
)
def test_the_extensions_tasks_are_found_in_its_editor(platform, folder, home):
    environment = Environment(home=home, platform=platform)
    assert not NORMALIZER.wiring(environment).present
    lay(FIXTURES / "older", home / folder / "User/globalStorage/saoudrizwan.claude-dev")
    assert WORK["older"] in read_history(NORMALIZER, *NORMALIZER.locations(environment)).traces
    assert NORMALIZER.wiring(environment).present


@pytest.mark.parametrize(("variable", "data"), [("CLINE_DIR", "moved/data"), ("CLINE_DATA_DIR", "moved")])
def test_setup_registers_the_server_where_the_variables_point(variable, data, home, monkeypatch):
    (home / data).mkdir(parents=True)
    monkeypatch.setenv(variable, "~/moved")
    run("setup", "--yes")
    assert "beacon" in json.loads((home / data / "settings/cline_mcp_settings.json").read_text())["mcpServers"]
    assert NORMALIZER.locations(Environment.current()) == [home / data / "sessions", home / data / "tasks"]
