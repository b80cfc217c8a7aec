import json
from pathlib import Path

import pytest
from beacon_harness_vscode import VsCodeNormalizer

from beacon_core.testing import read_history

CHATS = Path("workspaceStorage/1/chatSessions")


def request(text, *response, at=1, **fields):
    time = 1_800_000_000_000 + at
    return {"requestId": text, "timestamp": time, "message": {"text": text}, "response": response, **fields}


def history(*requests, changes=()):
    CHATS.mkdir(parents=True, exist_ok=True)
    lines = [{"kind": 0, "v": {"sessionId": "chat", "requests": requests}}, *changes]
    (CHATS / "chat.jsonl").write_text(
        "".join(f"{each if isinstance(each, str) else json.dumps(each)}\n" for each in lines)
    )
    return read_history(VsCodeNormalizer(), Path("workspaceStorage"))


def events(*requests, **options):
    found = history(*requests, **options)
    assert found.skipped == []
    return found.events["chat"]


def tool(name, **fields):
    return {"kind": "toolInvocationSerialized", "toolId": name, "toolCallId": "drawn", **fields}


def terminal(code=None, confirmed=True, **data):
    data = {"kind": "terminal", "commandLine": {"original": "make"}, "terminalCommandState": {"exitCode": code}} | data
    return tool("run_in_terminal", isConfirmed=confirmed, toolSpecificData=data)


def result(name, arguments, text):
    rounds = [{"toolCalls": [{"id": "c1", "name": name, "arguments": json.dumps(arguments)}]}]
    return {"metadata": {"toolCallRounds": rounds, "toolCallResults": {"c1": {"content": [{"value": text}]}}}}


def test_a_command_names_its_shell_folder_and_escalation():
    part = terminal(1, language="pwsh", cwd={"path": "/c:/shop"}, requestUnsandboxedExecution=True)
    _, event = events(request("Build", part))
    assert (event.shell, event.cwd, event.escalated, event.status) == ("powershell", "c:\\shop", True, "failed")


def test_the_command_is_the_one_that_the_person_edited_and_has_no_wrapper():
    line = {"original": "make", "toolEdited": "sandbox make"}
    found = events(request("Build", terminal(commandLine=line), terminal(commandLine=line | {"userEdited": "make -j"})))
    assert [each.command for each in found[1:]] == ["make", "make -j"]


def test_an_exit_code_that_only_the_model_was_told_counts():
    told = result("run_in_terminal", {"command": "make"}, "No rule\n\nCommand exited with code 2")
    _, event = events(request("Build", terminal(), result=told))
    assert (event.status, event.exit_code, event.output) == ("failed", 2, "No rule")


@pytest.mark.parametrize("confirmed", [False, {"type": 0}, {"type": 5}])
def test_every_spelling_of_a_refusal_is_denied(confirmed):
    assert events(request("Build", terminal(confirmed=confirmed)))[1].status == "denied"


def test_stopping_a_turn_interrupts_only_a_command_that_had_not_ended():
    found = events(
        request("One", terminal(), terminal(130), isCanceled=True), request("Two", terminal(1), isCanceled=True)
    )
    assert [each.status for each in found if each.type == "command"] == ["unknown", "interrupted", "failed"]


def test_an_edit_whose_call_was_not_kept_is_read_from_its_changes():
    changes = {"kind": "textEditGroup", "uri": {"path": "/shop/a.py"}, "edits": [[{"text": "x = 1"}]], "done": True}
    _, edit = events(request("Edit", tool("copilot_replaceString"), {"value": "\n```\n"}, changes))
    assert (edit.type, edit.path, edit.diff, edit.status) == ("file", "/shop/a.py", "+x = 1", "ok")


def test_each_file_of_a_multiple_edit_has_its_own_status():
    edits = {
        "replacements": [{"filePath": f"/shop/{name}", "oldString": "a", "newString": "b"} for name in ("a.py", "b.py")]
    }
    told = "The following files were successfully edited:\n/shop/a.py\nString replacement failed: no match"
    found = events(
        request("Edit", tool("copilot_multiReplaceString"), result=result("multi_replace_string_in_file", edits, told))
    )
    assert [(each.path, each.status) for each in found[1:]] == [("/shop/a.py", "ok"), ("/shop/b.py", "failed")]


def test_an_mcp_servers_name_may_hold_underscores():
    part = tool("mcp_my_notes_find_note", source={"type": "mcp", "label": "mine", "serverLabel": "My Notes"})
    _, event = events(request("Find", part))
    assert (event.server, event.tool) == ("mine", "find_note")


def test_a_pressed_button_is_no_prompt():
    assert [each.type for each in events(request("@agent Try Again", confirmation="Try Again"))] == ["session"]


def test_deleting_one_request_rewinds_only_that_one():
    requests = [request(text, at=number) for number, text in enumerate("abc")]
    found = events(*requests, changes=[{"kind": 2, "k": ["requests"], "i": 1, "v": requests[2:]}])
    assert [(each.text, each.rewound) for each in found] == [("a", False), ("b", True), ("c", False)]


def test_an_undone_request_is_rewound_until_it_is_redone():
    keys = ["requests", 0, "shouldBeRemovedOnSend"]
    undo, redo = {"kind": 1, "k": keys, "v": {"requestId": "a"}}, {"kind": 3, "k": keys}
    assert events(request("a"), changes=[undo])[0].rewound
    assert not events(request("a"), changes=[undo, redo])[0].rewound


def test_requests_after_a_damaged_line_keep_their_own_replies():
    def reply(position, text):
        return {"kind": 2, "k": ["requests", position, "response"], "v": [{"value": text}]}

    later = {"kind": 2, "k": ["requests"], "v": [request("b")]}
    found = history(changes=['{"kind": 2, "k": ["requ', reply(0, "To a"), later, reply(1, "To b")])
    assert [each.text for each in found.events["chat"]] == ["To a", "b", "To b"]
    assert [each.line for each in found.skipped] == [2]


@pytest.mark.parametrize(
    ("odd", "changes"),
    [
        (request("a", {"kind": "prose", "value": "Hello"}), []),
        (request("a", {"kind": "toolInvocationSerialized"}), []),
        ({"requestId": "a", "prompt": "Hello"}, []),
        (request("a"), [{"kind": 2, "k": ["turns"], "v": [request("b")]}]),
        (request("a"), [{"kind": 9, "k": ["requests"]}]),
    ],
)
def test_an_unknown_shape_is_reported_and_the_rest_are_read(odd, changes):
    found = history(odd, request("After", {"kind": "newButton", "id": 1}), changes=changes)
    assert (found.events["chat"][-1].text, len(found.skipped)) == ("After", 1)


def test_a_chat_saved_as_one_document_is_read_until_a_change_log_replaces_it():
    CHATS.mkdir(parents=True)
    (CHATS / "chat.json").write_text(json.dumps({"sessionId": "chat", "requests": [request("a"), request("b")]}))
    (CHATS.parent / "workspace.json").write_text('{"folder": "file:///home/dev/my%20shop"}')
    trace = read_history(VsCodeNormalizer(), CHATS).traces["chat"]
    assert (trace.event_count, trace.info.cwd) == (2, "/home/dev/my shop")
    assert [each.text for each in events(request("a"))] == ["a"]
