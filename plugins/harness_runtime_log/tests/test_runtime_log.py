import gzip
import json
from pathlib import Path

import pytest
from beacon_harness_runtime_log import RuntimeLogNormalizer
from support import Session, ask, run

from beacon_core import Environment, TraceInfo, testing

FIXTURES = Path(__file__).parent / "fixtures"
SAMPLE = (FIXTURES / "runtime.jsonl").read_text().splitlines()
CLAUDE, OPENCODE = "7c1e5a42-93bd-4f0e-8a61-2d5f0b7c9e13", "ses_4b8f21c07ffeK2mQx9TnVd"
NORMALIZER = RuntimeLogNormalizer()


def line(second, action, method="hook", harness="claude", call=None, **fields):
    record = {
        "timestamp": f"2026-10-05T09:{second // 60:02}:{second % 60:02}Z",
        "vendor": "beacon",
        "event": {"action": action},
        "harness": {"name": harness, "collection_method": method},
        "session": {"id": "s"},
    }
    return json.dumps(record | ({"gen_ai": {"tool": {"call": {"id": call}}}} if call else {}) | fields)


def prompt(second, text, method="hook", **fields):
    return line(second, "prompt.submitted", method, prompt={"text": text}, **fields)


def make(second, action="command.executed", method="hook", code=None, **fields):
    return line(second, action, method, command={"command": "make", "exit_code": code}, **fields)


def write(lines, suffix=""):
    path = Path.home() / f".beacon/endpoint/logs/runtime.jsonl{suffix}"
    path.parent.mkdir(parents=True, exist_ok=True)
    data = "".join(each + "\n" for each in lines).encode()
    path.write_bytes(gzip.compress(data) if suffix.endswith(".gz") else data)
    return path


def read():
    return testing.read_history(NORMALIZER, *NORMALIZER.locations(Environment(home=Path.home())))


def events(*lines):
    write(lines)
    history = read()
    assert not history.skipped
    return history.events.get("s", [])


def outcomes(found):
    return [(each.command or each.type, each.status, each.exit_code) for each in found]


def shown(trace):
    return run("endpoint", "traces", "show", trace).stdout


def test_the_sample():
    history = testing.read_history(NORMALIZER, FIXTURES)
    assert not history.skipped
    assert [(each.id, each.info.cwd, each.info.branch, each.info.model) for each in history.traces.values()] == [
        (f"session:claude_code:{CLAUDE}", "/home/dev/src/invoice-api", "main", "claude-sonnet-4-5"),
        (f"session:opencode:{OPENCODE}", "/home/dev/src/invoice-api-tax-id", "tax-id", "gpt-5"),
    ]
    assert outcomes(history.events[CLAUDE]) == [
        ("user_message", "unknown", None),
        ("pytest tests/test_export.py -q", "failed", None),
        ("tool_call", "ok", None),
        ("make schemas", "ok", 0),
        ("pytest tests/test_export.py -q", "ok", 0),
        ("agent_message", "unknown", None),
    ]
    assert outcomes(history.events[OPENCODE]) == [
        ("user_message", "unknown", None),
        ("file", "ok", None),
        ("make schemas", "failed", 2),
        ("grep -n '^[a-z]*:' Makefile", "ok", 0),
        ("make generate", "ok", 0),
        ("pytest -q", "ok", 0),
        ("agent_message", "unknown", None),
    ]
    assert "+  tax_id:" in history.events[OPENCODE][1].diff
    assert "No rule to make target" in history.events[OPENCODE][2].output


def test_conformance():
    testing.check_normalizer(NORMALIZER, FIXTURES)


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_locations(home, platform):
    def locations(**fields):
        return NORMALIZER.locations(Environment(home=home, platform=platform, **fields))

    assert locations() == [home / ".beacon/endpoint/logs/runtime.jsonl"]
    assert locations(variables={"BEACON_HOME": "~/b"}) == [home / "b/endpoint/logs/runtime.jsonl"]
    assert locations(log_path=home / "other.log") == [home / "other.log"]


@pytest.mark.parametrize("newest", ["", ".1"])
def test_rotations_are_one_source_with_or_without_the_live_file(newest):
    write(SAMPLE[:4], ".10")
    write(SAMPLE[4:22], ".2.gz")
    write(["123"], ".lock")
    folder = write(SAMPLE[22:], newest).parent
    assert read() == testing.read_history(NORMALIZER, FIXTURES)
    assert [each.path for each in NORMALIZER.sources(folder)] == [folder / "runtime.jsonl"]


def test_a_change_to_a_rotation_changes_the_stamp():
    log = write(SAMPLE[4:])
    before = list(NORMALIZER.sources(log))
    write(SAMPLE[:4], ".1")
    assert list(NORMALIZER.sources(log)) != before


def test_bad_lines_name_their_own_file():
    old = write([prompt(1, "one"), "{broken", make(2, code="two")], ".1")
    live = write([prompt(3, "x", timestamp="soon"), prompt(4, ["x"]), "", prompt(5, "two")])
    history = read()
    assert [(Path(each.path), each.line) for each in history.skipped] == [(old, 2), (old, 3), (live, 1), (live, 2)]
    assert [each.text for each in history.events["s"]] == ["one", "two"]


def test_order_is_by_time_then_sequence():
    found = events(
        prompt(2, "d", sequence=2),
        prompt(2, "c", sequence=1),
        prompt(2, "b"),
        prompt(0, "a", timestamp="2026-10-05T11:00:01.123456789+02:00"),
    )
    assert [each.text for each in found] == list("abcd")


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([make(1, "tool.failed")], [("failed", None)]),
        ([make(1, code=2)], [("failed", 2)]),
        ([make(1, method="poll", severity="medium")], [("failed", None)]),
        ([make(1, method="poll", harness="codex", severity="info")], [("ok", 0)]),
        ([make(1, method="otlp")], [("unknown", None)]),
        ([make(1, harness="cursor")], [("unknown", None)]),
        ([make(1, "tool.invoked")], [("unknown", None)]),
        ([make(1, "tool.invoked", call="a"), line(9, "approval.denied", call="a")], [("denied", None)]),
        ([make(1, "tool.failed", call="a"), make(99, method="poll", code=2, call="a")], [("failed", 2)]),
        ([make(1, "tool.invoked"), make(50, "tool.failed"), make(51, method="otlp")], [("failed", None)]),
        ([make(1, "tool.failed"), make(2)], [("failed", None), ("ok", 0)]),
        ([make(1, code=1), make(2, code=1)], [("failed", 1), ("failed", 1)]),
        ([make(1, code=1), make(1, code=1)], [("failed", 1)]),
        ([make(1, call="a"), make(1, method="otlp", call="b")], [("ok", 0), ("unknown", None)]),
        (
            [
                make(1, "tool.invoked", call="a"),
                make(2, code=1, call="a"),
                make(3, "tool.invoked", call="a"),
                make(4, code=0, call="a"),
            ],
            [("failed", 1), ("ok", 0)],
        ),
    ],
)
def test_outcomes_of_commands(lines, expected):
    assert outcomes(events(*lines)) == [("make", *each) for each in expected]


def test_a_patch_keeps_each_file():
    edits = [line(2, "file.modified", call="a", file={"path": path}) for path in ("/r/a", "/r/b")]
    found = events(line(1, "tool.invoked", call="a", tool={"name": "apply_patch"}), *edits)
    assert [(each.type, each.path, each.status) for each in found] == [("file", "/r/a", "ok"), ("file", "/r/b", "ok")]


def test_doubled_prompts_go_and_repeated_ones_stay():
    lines = [prompt(second, "yes", method) for second in (1, 5) for method in ("hook", "otlp", "poll")]
    assert [each.text for each in events(*lines)] == ["yes", "yes"]


def test_only_typed_text_is_a_prompt():
    label = line(2, "prompt.submitted", message="User sent a prompt")
    found = events(prompt(1, "<task-notification>done"), label, make(3, prompt={"id": "p"}))
    assert [each.type for each in found] == ["command"]


@pytest.mark.parametrize(
    "messages",
    [
        "Done",
        [{"role": "assistant", "content": [{"type": "text", "text": "Done"}]}],
        [{"role": "assistant", "parts": [{"type": "reasoning", "content": "Hm"}, {"type": "text", "content": "Done"}]}],
    ],
)
def test_shapes_of_a_reply(messages):
    [reply] = events(line(1, "agent.message", gen_ai={"output": {"messages": messages}}))
    assert (reply.type, reply.text) == ("agent_message", "Done")


def test_the_session_id_groups_before_the_trace_id():
    write(
        [
            prompt(1, "a", trace={"id": "1"}),
            prompt(2, "b", trace={"id": "2"}),
            prompt(3, "c", trace={"id": "2"}, session=None),
            prompt(4, "d", trace={"id": "3"}, session=None),
            prompt(5, "e", event={"id": "4", "action": "prompt.submitted"}, session=None),
        ]
    )
    texts = {name: "".join(each.text for each in found) for name, found in read().events.items()}
    assert texts == {"s": "abc", "trace-3": "d", "event-4": "e"}


@pytest.mark.parametrize("only", [SAMPLE[7], SAMPLE[13], line(1, "endpoint.error", session=None)])
def test_a_log_of_noise_is_understood_and_empty(only):
    [source] = NORMALIZER.sources(write([only]))
    items = list(NORMALIZER.read(source))
    assert items
    assert all(isinstance(each, TraceInfo) and each.partial for each in items)


def test_another_format_is_not_understood():
    [source] = NORMALIZER.sources(write(['{"type": "user", "event": "x"}']))
    assert not list(NORMALIZER.read(source))


@pytest.mark.parametrize("first", ["runtime-log", "claude"])
def test_a_harness_own_file_wins(home, first):
    write(SAMPLE)
    session = Session(home, "From the transcript", name=CLAUDE)
    run("endpoint", "sync", "--harness", first)
    run("endpoint", "sync")
    listing = run("endpoint", "traces", "list").stdout
    assert (listing.count(CLAUDE), listing.count(OPENCODE)) == (1, 1)
    assert "From the transcript" in shown(session.id)
    assert "make schemas" not in shown(session.id)


def test_the_log_path_flag(home):
    (log := home / "other.log").write_text("\n".join(SAMPLE))
    assert OPENCODE in json.dumps(ask("endpoint", "traces", "list", "--log-path", log))


def test_indexed_events_outlive_their_rotation():
    old = write([prompt(1, "the start"), prompt(2, "the middle")], ".1")
    write([prompt(3, "the tail")])
    run("endpoint", "sync")
    old.unlink()
    write([prompt(3, "the tail"), prompt(4, "the end")])
    run("endpoint", "sync")
    text = shown("session:claude_code:s")
    assert [text.count(each) for each in ("the middle", "the tail", "the end")] == [1, 1, 1]


def test_a_reminder_is_a_note():
    assert [each.type for each in events(prompt(1, "<system-reminder>Test.</system-reminder>"))] == ["session"]


def test_messages_of_an_unknown_shape_are_reported():
    write([prompt(1, "one"), line(2, "input.sent", prompt={"text": "lost"}), '{"role": "user"}', line(3, "novel.x")])
    assert [each.line for each in read().skipped] == [2, 3]


def test_a_commands_shell_and_escalation_survive_merging():
    asked = {"tool": {"name": "PowerShell", "call": {"arguments": {"dangerouslyDisableSandbox": True}}}}
    [event] = events(make(1), make(1, method="otlp", gen_ai=asked))
    assert (event.shell, event.escalated) == ("powershell", True)


def test_codex_on_windows_runs_powershell():
    assert events(make(1, harness="codex", endpoint={"os": "windows"}))[0].shell == "powershell"
