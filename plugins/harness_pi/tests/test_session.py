import json

import pytest
from beacon_harness_pi import PiNormalizer
from support import run

from beacon_core.testing import read_history


def entry(name, parent, role="user", content=None, **fields):
    message = {"role": role, "content": content or name, **fields}
    return {"type": "message", "id": name, "parentId": parent, "timestamp": "2026-03-01T10:00:00Z", "message": message}


def call(tool, arguments, text, failed, **fields):
    return [
        entry("a", None, "assistant", [{"type": "toolCall", "id": "c", "name": tool, "arguments": arguments}]),
        entry("b", "a", "toolResult", text, toolCallId="c", toolName=tool, isError=failed, **fields),
    ]


@pytest.fixture
def read(home):
    def read(*entries, session="s", **header):
        path = home / f".pi/agent/sessions/2026-03-01T10-00-00-000Z_{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        records = ({"type": "session", "id": session, "cwd": "/shop", **header}, *entries)
        path.write_text("".join(json.dumps(each) + "\n" for each in records))
        return read_history(PiNormalizer(), path)

    return read


def prompts(history):
    return [each.text for each in history.events["s"] if each.type == "user_message"]


def test_entries_off_the_live_path_stay_and_are_marked(read):
    entries = [("root", None), ("a", "root"), ("b", "root"), ("b2", "b"), ("a2", "a"), ("c", "a"), ("a3", "a2")]
    events = read(*(entry(*each) for each in entries)).events["s"]
    assert [each.text for each in events] == [name for name, _ in entries]
    assert [each.text for each in events if each.rewound] == ["b", "b2", "c"]


def test_a_damaged_line_does_not_cut_off_the_history_above(read):
    history = read(entry("one", None), "damaged", entry("three", "two"))
    assert prompts(history) == ["one", "three"]
    assert [each.line for each in history.skipped] == [3]


def test_a_cycle_ends(read):
    assert prompts(read(entry("one", "two"), entry("two", "one"))) == ["one", "two"]


def test_version_1_is_read_in_file_order(read):
    flat = [{"type": "message", "message": {"role": "user", "content": text}} for text in ("one", "two")]
    assert prompts(read(*flat)) == ["one", "two"]


def test_what_a_fork_copied_counts_once(read):
    read(entry("inherited", None))
    parent = "C:\\pi\\2026-03-01T10-00-00-000Z_s.jsonl"
    fork = read(entry("inherited", None), entry("novel", "inherited"), session="f", parentSession=parent)
    assert fork.traces["f"].info.forked_from == "s"
    run("endpoint", "sync", "--harness", "pi")
    original, forked = (run("endpoint", "traces", "show", f"session:pi_cli:{each}").stdout for each in "sf")
    assert "inherited" in original
    assert "novel" in forked
    assert "inherited" not in forked


@pytest.mark.parametrize(
    "prefix",
    [
        '<file name="/a">\nx</file>\ny\n</file>\n<file name="/b.png"></file>\n',
        '<skill name="deploy" location="/SKILL.md">\nsteps\n</skill>\n\n',
    ],
)
def test_spliced_text_is_not_part_of_the_prompt(read, prefix):
    assert prompts(read(entry("a", None, content=prefix + "fix <file>"))) == ["fix <file>"]


@pytest.mark.parametrize(
    ("text", "failed", "outcome"),
    [
        ("Command exited with code 3", False, ("ok", 0)),
        ("x\n\nCommand timed out after 5 seconds", True, ("failed", None)),
        ("x\n\nCommand aborted", True, ("interrupted", None)),
        ("Tool execution was blocked", True, ("denied", None)),
    ],
)
def test_command_outcomes(read, text, failed, outcome):
    [event] = read(*call("bash", {"command": "make"}, text, failed)).events["s"]
    assert (event.status, event.exit_code) == outcome


def test_nested_calls_have_their_own_outcomes(read):
    make = {"name": "bash", "arguments": {"command": "make"}}
    calls = [
        make | {"id": "c/1", "status": "error", "error": "no rule\n\nCommand exited with code 2"},
        make | {"id": "c/2", "status": "ok"},
        {"id": "c/3", "name": "mcp__db__ask", "status": "unfinished"},
    ]
    history = read(*call("codemode", {}, "done", False, nestedCalls={"calls": calls, "complete": False}))
    assert [(each.type, each.status, each.exit_code) for each in history.events["s"]] == [
        ("tool_call", "ok", None),
        ("command", "failed", 2),
        ("command", "ok", 0),
        ("mcp", "unknown", None),
        ("session", "unknown", None),
    ]


def test_the_persons_own_command(read):
    [event] = read(entry("a", None, "bashExecution", command="make", output="no rule", exitCode=2)).events["s"]
    assert (event.by_user, event.status, event.exit_code, event.output) == (True, "failed", 2, "no rule")


def test_another_programs_file_is_not_claimed(home):
    (home / "other.jsonl").write_text(json.dumps(entry("a", None)))
    assert read_history(PiNormalizer(), home).traces == {}


@pytest.mark.parametrize("garbled", [{"role": "USER"}, {"content": [{"type": "text", "text": None}]}])
def test_a_garbled_prompt_is_reported(read, garbled):
    history = read(entry("one", None, **garbled), entry("two", "one"))
    assert prompts(history) == ["two"]
    assert len(history.skipped) == 1


def test_the_powershell_tool_names_its_shell(read):
    assert read(*call("powershell", {"command": "dir"}, "a", False)).events["s"][0].shell == "powershell"


def test_an_extensions_reminder_is_a_note(read):
    history = read(entry("a", None, content="<system-reminder>Always test.</system-reminder>"))
    assert [each.type for each in history.events["s"]] == ["session"]


def test_entries_and_blocks_of_an_unknown_shape_are_reported(read):
    block = entry("b", "a", "assistant", [{"type": "output", "text": "lost"}])
    history = read(entry("a", None) | {"type": "turn"}, block, {"type": "custom_message", "content": "injected"})
    assert [each.line for each in history.skipped] == [2, 3]


def test_a_prompt_template_is_the_command_that_was_typed(read, home):
    for folder, name in ((".pi/agent/prompts", "review"), ("shop/.pi/prompts", "explain")):
        (home / folder).mkdir(parents=True)
        (home / folder / f"{name}.md").write_text(f"---\ndescription: x\n---\nNow {name} $@, and never push.\n")
    sent = [
        entry("a", None, content="Now review it, and never push."),
        entry("b", "a", content="Now explain , and never push."),
    ]
    assert prompts(read(*sent, cwd=str(home / "shop"))) == ["/review it", "/explain"]


def test_a_subagents_run_belongs_to_its_parent_and_opens_with_a_task(home):
    path = home / "sessions/2026-03-01T10-00-00-000Z_main/a1b2c3d4/run-0/session.jsonl"
    path.parent.mkdir(parents=True)
    records = ({"type": "session", "id": "s", "cwd": "/shop"}, entry("a", None, content="Task: Review"))
    path.write_text("".join(json.dumps(each) + "\n" for each in records))
    history = read_history(PiNormalizer(), path)
    assert (history.traces["s"].info.parent_id, [each.type for each in history.events["s"]]) == ("main", ["task"])
