"""Chats in `state.vscdb`."""

import json
import sqlite3
from base64 import b64encode
from contextlib import closing
from pathlib import Path

import pytest
from beacon_harness_cursor import CursorNormalizer
from support import ask, run

from beacon_core import testing

CURSOR = CursorNormalizer()
SHOP = "/home/dev/shop"
WORKTREE = "/home/dev/.cursor/worktrees/shop/k3f"


def database():
    return Path.home() / ".config/Cursor/User/globalStorage/state.vscdb"


def put(rows):
    database().parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(database())) as connection, connection:
        connection.execute("CREATE TABLE IF NOT EXISTS cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
        for key, value in rows.items():
            stored = json.dumps(value) if isinstance(value, dict | list) else value
            connection.execute("INSERT INTO cursorDiskKV VALUES (?, ?)", (key, stored))


def save(chat, bubbles, *, ids=None, **fields):
    """`ids` starts the bubbles' ids, which a copy may share with its original."""
    named = {f"{ids or chat}-{number}": bubble for number, bubble in enumerate(bubbles)}
    put({f"bubbleId:{chat}:{name}": bubble for name, bubble in named.items()})
    put({f"composerData:{chat}": {"fullConversationHeadersOnly": [{"bubbleId": name} for name in named]} | fields})


def prompt(text, **fields):
    return {"type": 1, "text": text} | fields


def reply(text):
    return {"type": 2, "text": text}


def command(line, call_id="", error=None, **params):
    call = {"name": "run_terminal_command_v2", "toolCallId": call_id, "params": json.dumps({"command": line} | params)}
    return {"type": 2, "toolFormerData": call | ({"status": "error", "error": json.dumps(error)} if error else {})}


def window(folder):
    return {"workspaceIdentifier": {"uri": {"fsPath": folder}}}


def read():
    return testing.read_history(CURSOR, database())


def indexed():
    ids = [each["id"] for each in ask("endpoint", "traces", "list")["traces"]]
    return {
        name.split(":")[2]: [each["title"] for each in ask("endpoint", "traces", "show", name)["events"]]
        for name in ids
    }


def save_chunked(chunks, count):
    save("x", [prompt("a"), reply("b"), reply("c")], fullConversationHeadersOnly=[], headerLog={"chunkCount": count})
    for number, chunk in chunks.items():
        headers = [{"bubbleId": f"x-{each}"} for each in chunk] if isinstance(chunk, list) else chunk
        put({f"composerConvHeaders:x:{number:06}": headers})


@pytest.mark.parametrize(
    ("chunks", "count", "texts", "reported"),
    [
        ({2: [1], 0: [0], 1: [2]}, 3, "acb", 0),
        ({0: [0, 1], 1: [2]}, 1, "ab", 0),
        ({0: [0], 2: [2]}, 3, "ac", 1),
        ({0: [0], 1: "[{", 2: [2]}, 3, "ac", 1),
        ({0: [0], 1: None, 2: [2]}, 3, "ac", 1),
        ({0: [0]}, 10**12, "a", 1),
    ],
)
def test_chunks_are_read_in_order_up_to_their_count_and_a_lost_one_is_reported(chunks, count, texts, reported):
    save_chunked(chunks, count)
    history = read()
    assert ("".join(each.text for each in history.events["x"]), len(history.skipped)) == (texts, reported)


def test_a_change_to_a_chunk_alone_is_noticed():
    save_chunked({0: [0]}, 1)
    assert indexed() == {"x": ["a"]}
    put({"composerConvHeaders:x:000000": [{"bubbleId": "x-0"}, {"bubbleId": "x-1"}]})
    assert indexed() == {"x": ["a", "b"]}


@pytest.mark.parametrize(
    ("bubble", "row", "reason"),
    [
        (prompt("hi"), {"fullConversationHeadersOnly": []}, "chat x has no list of its messages"),
        (prompt("hi"), None, "1 chat(s) have messages but no row"),
        (
            {"type": 1, "body": "hi"},
            {"fullConversationHeadersOnly": [{"bubbleId": "b"}]},
            "composerData:x holds messages",
        ),
        ({"type": 7, "text": "hi"}, {"fullConversationHeadersOnly": [{"bubbleId": "b"}]}, "message 1 of chat x"),
    ],
)
def test_messages_that_give_no_event_are_reported(bubble, row, reason):
    save("fine", [prompt("hello")])
    put({"bubbleId:x:b": bubble} | ({"composerData:x": row} if row else {}))
    said = run("endpoint", "sync", "--harness", "cursor")
    assert reason in said.output
    assert indexed() == {"fine": ["hello"]}
    assert ("despite holding messages" in run("doctor", code=1 if row else 0).stdout) is bool(row)


def test_a_chat_whose_messages_cursor_deleted_is_no_drift():
    put({"composerData:x": {"fullConversationHeadersOnly": [{"bubbleId": "b"}]}})
    assert "not in the database" in run("endpoint", "sync").output
    assert "despite holding messages" not in run("doctor").stdout


@pytest.mark.parametrize("dated", [False, True])
def test_a_prompt_that_is_edited_and_sent_again_leaves_the_stored_events_as_they_were(dated):
    def at(second, bubble):
        return bubble | ({"createdAt": f"2026-12-01T10:00:0{second}.000Z"} if dated else {})

    start = [at(0, prompt("Add dates")), at(1, reply("Added."))]
    save("x", [*start, at(2, prompt("Use moment")), at(3, command("yarn add moment")), at(4, reply("Done."))])
    before = indexed()["x"]
    with closing(sqlite3.connect(database())) as connection, connection:
        connection.execute("DELETE FROM cursorDiskKV WHERE key > 'bubbleId:x:x-1' AND key LIKE 'bubbleId:%'")
    save("x", [*start, at(5, prompt("Use dayjs")), at(6, command("yarn add dayjs"))])
    assert "yarn add moment" in before
    assert indexed()["x"] == [*before, "Use dayjs", "yarn add dayjs"]


def test_a_draft_and_emptied_rows_are_not_reported():
    put({"composerData:x": {"fullConversationHeadersOnly": [], "headerLog": {"chunkCount": 0}}})
    put({"bubbleId:x:b": None, "bubbleId:gone:b": None})
    assert read().skipped == []


def test_a_restored_checkpoint_marks_the_turns_after_it():
    save("x", [prompt("one"), reply("1"), prompt("two"), command("yarn add dayjs")], currentBubbleId="x-2")
    assert [each.rewound for each in read().events["x"]] == [False, False, True, True]


@pytest.mark.parametrize(
    ("marks", "subagent", "kind"),
    [
        ({"isSimulatedMsg": True, "simulatedMsgReason": 4}, False, "session"),
        ({"isPlanExecution": True}, False, "session"),
        ({"isSimulatedMsg": False}, False, "user_message"),
        ({}, True, "task"),
        ({"isSimulatedMsg": True, "simulatedMsgReason": 9}, True, "user_message"),
        ({"isSimulatedMsg": True, "simulatedMsgReason": 11}, False, "user_message"),
    ],
)
def test_marks_say_who_wrote_a_message(marks, subagent, kind):
    save("x", [prompt("Commit this", **marks)], subagentInfo={"parentComposerId": "p"} if subagent else None)
    assert [each.type for each in read().events["x"]] == [kind]


FIRST_TURN = [prompt("Build it"), reply("Building."), command("make", "toolu_01A7fK2mQx9LpB4c"), reply("Built.")]
TITLES = ["Build it", "Building.", "make", "Built."]


@pytest.mark.parametrize("ids", ["original", "renewed"])
def test_a_duplicated_chat_keeps_only_what_it_added(ids):
    save("original", [*FIRST_TURN, prompt("Ship it"), reply("Done.")])
    save("a-copy", [*FIRST_TURN, prompt("Test it"), reply("Done.")], ids=ids)
    assert indexed() == {"original": [*TITLES, "Ship it", "Done."], "a-copy": ["Test it", "Done."]}


def test_a_forked_subagent_leaves_its_parent_their_shared_events():
    lineage = {"parentComposerId": "parent", "forkedFromComposerId": "parent"}
    save("fork", [prompt("Why?"), reply("Because."), prompt("Check it")], ids="parent", subagentInfo=lineage)
    save("parent", [prompt("Why?"), reply("Because.")])
    assert indexed() == {"parent": ["Why?", "Because."], "fork": ["Check it"]}


@pytest.mark.parametrize("call_id", ["", "call_1", "functions.run_terminal_command_v2:0"])
def test_chats_that_only_say_the_same_are_both_kept(call_id):
    for chat in "xy":
        save(chat, [prompt("Build it"), command("make", call_id)])
    assert indexed() == {"x": ["Build it", "make"], "y": ["Build it", "make"]}


def test_a_command_is_escalated_when_its_policy_opens_the_sandbox():
    policies = [
        {"type": "TYPE_WORKSPACE_READWRITE", "networkAccess": False},
        {"type": "TYPE_WORKSPACE_READWRITE", "networkAccess": True},
        {"type": "TYPE_INSECURE_NONE"},
        None,
    ]
    save("x", [command("npm install", requestedSandboxPolicy=each) for each in policies])
    assert [each.escalated for each in read().events["x"]] == [False, True, True, False]


@pytest.mark.parametrize(
    ("store", "shell"),
    [(bytes, "powershell"), (bytes.decode, "powershell"), (bytes.hex, "powershell"), (lambda _: b"\x8f\x00", "")],
)
def test_the_shell_comes_from_what_the_model_was_told(store, shell):
    told = json.dumps({"role": "user", "content": "<user_info>\nShell: powershell\n</user_info>"}).encode()
    system, machine = b"s" * 32, b"m" * 32
    put({f"agentKv:blob:{machine.hex()}": store(told)})
    root = b64encode(b"\x0a\x20" + system + b"\x0a\x20" + machine).decode()
    save("x", [command("Get-ChildItem")], conversationState=f"~{root}")
    history = read()
    assert (history.events["x"][0].shell, history.skipped) == (shell, [])


def test_a_call_that_the_person_aborted_did_not_fail():
    save("x", [command("make", error={"modelVisibleErrorMessage": each}) for each in ("User aborted request", "No")])
    assert [each.status for each in read().events["x"]] == ["interrupted", "failed"]


def tracked(*paths):
    branches = [{"branchName": "cart", "lastInteractionAt": 2}, {"branchName": "main", "lastInteractionAt": 1}]
    return {"trackedGitRepos": [{"repoPath": each, "branches": branches} for each in paths]}


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        (tracked(SHOP), (SHOP, "", "cart")),
        (tracked("/d:/shop"), ("d:\\shop", "", "cart")),
        (tracked(SHOP, "/home/dev/ledger"), ("", "", "")),
        (window("/home/dev") | tracked(SHOP), ("/home/dev", SHOP, "cart")),
        (window("/home/dev/ledger") | tracked(SHOP), ("/home/dev/ledger", "", "")),
        (window(WORKTREE) | tracked(SHOP), (WORKTREE, SHOP, "cart")),
        (window(WORKTREE) | tracked(WORKTREE), (WORKTREE, "", "cart")),
        (window(SHOP) | {"gitWorktree": {"worktreePath": WORKTREE, "branchName": "fix"}}, (WORKTREE, SHOP, "fix")),
        (window(SHOP) | {"trackedGitRepos": [7]}, (SHOP, "", "")),
    ],
)
def test_what_cursor_noted_of_git_places_a_chat(fields, place):
    save("x", [prompt("hello")], **fields)
    info = read().traces["x"].info
    assert (info.cwd, info.root, info.branch) == place


def edit(path):
    return {"type": 2, "toolFormerData": {"name": "edit_file", "params": json.dumps({"relativeWorkspacePath": path})}}


@pytest.mark.parametrize(
    ("fields", "calls", "project"),
    [
        ({}, [edit(f"{SHOP}/cart.py"), command("ls", cwd="/home/dev/ledger")], SHOP),
        ({}, [command("pytest", cwd="/home/dev/ledger/api")], "/home/dev/ledger"),
        (window("/home/dev"), [edit("shop/cart.py")], SHOP),
        ({}, [edit(f"{SHOP}/cart.py"), edit("/home/dev/ledger/book.py")], None),
        ({}, [edit("/home/dev/shop-api/cart.py")], None),
    ],
)
def test_a_chat_with_several_repositories_belongs_to_the_one_that_its_tools_used(fields, calls, project):
    save("x", [prompt("hello"), *calls], **tracked("/home/dev/ledger", SHOP), **fields)
    [trace] = ask("endpoint", "traces", "list")["traces"]
    assert trace.get("project", {}).get("path") == project
