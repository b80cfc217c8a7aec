import hashlib
import json
import os
from pathlib import Path

import pytest
from beacon_harness_gemini import GeminiNormalizer
from support import ask

from beacon_core.testing import read_history

HEADER = {"sessionId": "s", "projectHash": "h"}
SNAPSHOT = "<state_snapshot>so far</state_snapshot>"
COMPRESSED = "Conversation compressed"


def said(key, content, kind="user", second=0, **more):
    return {"id": key, "type": kind, "content": content, "timestamp": f"2026-01-01T00:00:{second:02}Z", **more}


def read(*records, header=HEADER):
    Path("log.jsonl").write_text("".join(json.dumps(each) + "\n" for each in (header, *records)))
    return read_history(GeminiNormalizer(), Path.cwd())


def texts(*records):
    return [each.text for each in read(*records).events["s"]]


def called(name, arguments, status, response):
    result = response and [{"functionResponse": {"response": response}}]
    call = {"name": name, "args": arguments, "status": status, "result": result}
    [event] = read(said("a", "", "gemini", toolCalls=[call])).events["s"]
    return event


def compression(key, second):
    contents = [(SNAPSHOT, "user"), ("Got it.", "gemini"), ("two", "user")]
    return [said(f"{key}{number}", text, kind, second) for number, (text, kind) in enumerate(contents)]


@pytest.mark.parametrize(
    "written",
    [
        [*compression("c", 5), {"$patch": {"removeIds": ["a", "b"]}}],
        [{"$set": {"messages": compression("c", 5)}}],
        compression("c", 5),
    ],
    ids=["patch", "replaced list", "patch lost"],
)
def test_compression_keeps_the_past_and_counts_the_tail_once(written):
    later = [said("d", "two", second=9), said("e", "done", "gemini", 9, tokens={"total": 1})]
    again = [*compression("f", 20), {"$patch": {"removeIds": ["d", "e"]}}]
    story = texts(said("a", "one"), said("b", "two"), *written, *later, *again)
    assert story == ["one", "two", COMPRESSED, "two", "done", COMPRESSED]


def test_a_tail_with_no_original_is_kept():
    assert "two" in texts({"$set": {"messages": compression("c", 5)}})


@pytest.mark.parametrize("after", [[], [{"$set": {"messages": [said("a", "one")]}}]])
def test_a_rewind_marks_a_message_and_all_later_ones(after):
    records = [said("a", "one"), said("b", "two"), said("c", "three"), {"$rewindTo": "b"}, *after, said("d", "four")]
    assert [(each.text, each.rewound) for each in read(*records).events["s"]] == [
        ("one", False), ("two", True), ("three", True), ("Conversation rewound", False), ("four", False),
    ]  # fmt: skip


def test_a_replaced_list_does_not_repeat_messages():
    assert texts(said("a", "one"), {"$set": {"messages": [said("b", "one"), said("c", "two")]}}) == ["one", "two"]


def test_a_log_wins_over_the_document_it_resumed():
    Path("old.json").write_text(json.dumps(HEADER | {"messages": [said("a", "old"), said("b", "older")]}, indent=2))
    assert texts(said("c", "new")) == ["new"]


def test_injected_text_is_not_a_prompt():
    hooked = said("a", [{"text": "one"}, {"text": "<hook_context>x</hook_context>"}])
    events = read(hooked, said("b", "System: Please continue."), said("c", "Request cancelled.", "info")).events["s"]
    assert [(each.type, each.text) for each in events] == [("user_message", "one"), ("interruption", "")]


OLD = "Command: x\nDirectory: (root)\nOutput: a\nError: (none)\nExit Code: {}\nSignal: 0\nBackground PIDs: (none)"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Output: (empty)\nProcess Group PGID: 1", ("ok", 0, "")),
        ("Output: a\nExit Code: 1\nb\nProcess Group PGID: 1", ("ok", 0, "a\nExit Code: 1\nb")),
        ("Output: a\nExit Code: 2", ("failed", 2, "a")),
        ("Output: a\nSignal: 9\nProcess Group PGID: 1", ("interrupted", None, "a")),
        (OLD.format(0), ("ok", 0, "a")),
        (OLD.format(3), ("failed", 3, "a")),
        (OLD.format("(none)"), ("unknown", None, "a")),
        ("Command was cancelled", ("interrupted", None, "Command was cancelled")),
        ("Command was automatically cancelled", ("failed", None, "Command was automatically cancelled")),
        ("Command moved to background", ("unknown", None, "Command moved to background")),
        ("A summary", ("unknown", None, "A summary")),
    ],
)
def test_the_outcome_of_a_command_comes_from_its_text(text, expected):
    event = called("run_shell_command", {"command": "x"}, "success", {"output": text})
    assert (event.status, event.exit_code, event.output) == expected


@pytest.mark.parametrize(
    ("status", "error", "expected"),
    [
        ("scheduled", None, "unknown"),
        ("success", None, "unknown"),
        ("error", "Tool execution denied by policy.", "denied"),
        ("error", "No such directory", "failed"),
        ("cancelled", "[Operation Cancelled] Reason: User denied execution.", "denied"),
        ("cancelled", "[Operation Cancelled] Reason: Operation cancelled", "interrupted"),
    ],
)
def test_a_command_with_no_output_is_not_a_pass(status, error, expected):
    event = called("run_shell_command", {"command": "x"}, status, error and {"error": error})
    assert (event.status, event.exit_code) == (expected, None)


def test_mcp_calls_and_new_files():
    event = called("mcp_docs_read_file", {}, "success", {"output": "x"})
    assert (event.type, event.server, event.tool) == ("mcp", "docs", "read_file")
    assert called("write_file", {"file_path": "a"}, "success", {"output": "Successfully created"}).operation == "create"


def test_malformed_and_unknown_messages_are_reported_and_other_records_passed_over():
    history = read(said("a", 7), said("b", "x", "hologram"), {"$new": 1}, said("c", "one", "gemini", toolCalls=[7]))
    assert [each.text for each in history.events["s"]] == ["one"]
    assert [each.line for each in history.skipped] == [2, 3, None]


def test_a_log_with_no_header_is_named_after_its_file():
    history = read(said("a", "one", "gemini"), header={})
    assert (list(history.traces), len(history.skipped)) == (["log"], 1)


def test_another_programs_log_is_not_claimed():
    assert not read(said("a", "one"), header={"sessionId": "s", "type": "user"}).traces


def test_a_cut_off_document_is_reported():
    Path("cut.json").write_text('{\n  "sessionId": "t",')
    [skipped] = read().skipped
    assert "not valid JSON" in skipped.reason


RESULT = [{"functionResponse": {"response": {"output": "Output: no\nExit Code: 2"}}}]
MAKE = {"id": "c", "name": "run_shell_command", "args": {"command": "make"}, "status": "success", "result": RESULT}


@pytest.mark.parametrize(
    ("calls", "reported"),
    [
        *((value, True) for value in (7, "", "text", {}, False, [None], [MAKE | {"args": 7}], [MAKE | {"result": 7}])),
        *((value, False) for value in (None, [])),
    ],
)
def test_a_later_version_with_garbled_calls_does_not_replace_them(calls, reported):
    later = said("a", "Building", "gemini", thoughts=[{"subject": "Hm"}], toolCalls=calls)
    history = read(said("a", "Building", "gemini", toolCalls=[MAKE]), later)
    story = [(each.text or each.command, each.exit_code) for each in history.events["s"]]
    assert story == [("Hm", None), ("Building", None), ("make", 2)]
    assert bool(history.skipped) == reported


def test_a_part_or_a_reply_of_an_unknown_shape_is_reported():
    history = read(said("a", [{"words": "lost"}]), {"id": "b", "type": "gemini", "parts": []}, said("c", "one"))
    assert len(history.skipped) == 2


@pytest.mark.parametrize("text", ["System: Potential loop detected. Step back.", "[System: You returned nothing.]"])
def test_a_nudge_is_a_note(text):
    assert [each.type for each in read(said("a", text)).events["s"]] == ["session"]


def test_commands_on_windows_are_powershell_and_may_ask_for_more_permissions():
    folder = "C:\\shop"
    header = HEADER | {"projectHash": hashlib.sha256(folder.encode()).hexdigest(), "directories": [folder]}
    call = MAKE | {"args": {"command": "make", "additional_permissions": {"network": True}}}
    [event] = read(said("a", "", "gemini", toolCalls=[call]), header=header).events["s"]
    assert (event.shell, event.escalated) == ("powershell", True)


def test_the_original_keeps_what_an_imported_session_copied():
    read(said("a", "one"), said("b", "two", second=9), header=HEADER | {"startTime": "2026-01-01T00:00:00Z"})
    header = HEADER | {"sessionId": "t", "startTime": "2026-01-01T00:00:03Z"}
    copy = [header, said("a", "one"), said("c", "three", second=4)]
    Path("copy.jsonl").write_text("\n".join(map(json.dumps, copy)))
    os.utime("copy.jsonl", (1, 1))
    ask("endpoint", "sync", "--harness", "gemini", "--path", ".")
    assert [len(ask("endpoint", "traces", "show", f"session:gemini_cli:{name}")["events"]) for name in "st"] == [2, 1]
