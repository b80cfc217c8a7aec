"""Chats in `store.db`."""

import hashlib
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from beacon_harness_cursor import CursorNormalizer
from support import ask

from beacon_core import testing

TEN_O_CLOCK = 1796119200000


def field(number, value):
    if isinstance(value, int):
        return bytes([number << 3, value])
    assert len(value) < 128
    return bytes([number << 3 | 2, len(value)]) + value


class Store:
    """Like Cursor, it adds a root at each change and removes nothing."""

    def __init__(self, name="x", created=TEN_O_CLOCK):
        self.name, self.created = name, created
        self.path = Path.home() / ".cursor/chats/folder" / name / "store.db"
        self.path.parent.mkdir(parents=True)
        self.execute("CREATE TABLE blobs (id TEXT PRIMARY KEY, data BLOB)")
        self.execute("CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT)")

    def execute(self, *statement):
        with closing(sqlite3.connect(self.path)) as connection, connection:
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute(*statement)

    def blob(self, data):
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        name = hashlib.sha256(data).digest()
        self.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?)", (name.hex(), data))
        return name

    def listing(self, messages, number=1):
        return b"".join(field(number, self.blob(each)) for each in messages)

    def archive(self, messages, summary, tail=0, number=13):
        return field(number, self.blob(self.listing(messages) + field(3, tail) + field(4, self.blob(summary))))

    def save(self, *messages, more=b""):
        root = self.blob(self.listing(messages) + more)
        meta = {"agentId": self.name, "latestRootBlobId": root.hex(), "createdAt": self.created}
        self.execute("INSERT OR REPLACE INTO meta VALUES ('0', ?)", (json.dumps(meta).encode().hex(),))
        return self

    def read(self):
        return testing.read_history(CursorNormalizer(), self.path)

    def events(self):
        return self.read().events[self.name]

    def story(self):
        """Each event in a word or so, with a rewound one in brackets."""
        words = [("summary" if e.type == "session" else e.text or e.command, e.rewound) for e in self.events()]
        return " ".join(f"({word})" if rewound else word for word, rewound in words)


def prompt(text, before=""):
    return {"role": "user", "content": f"{before}<user_query>\n{text}\n</user_query>"}


def reply(text):
    return {"role": "assistant", "content": text}


def summary(text):
    return {"role": "user", "content": text, "providerOptions": {"cursor": {"isSummary": True}}}


def machine(shell):
    return {"role": "user", "content": f"<user_info>\nOS Version: win32\n\nShell: {shell}\n</user_info>"}


def command(line, call_id="t1", **arguments):
    call = {"type": "tool-call", "toolCallId": call_id, "toolName": "Shell", "args": {"command": line} | arguments}
    return {"role": "assistant", "content": [call]}


START = [{"role": "system", "content": "Be helpful."}, machine("bash")]
A, B, C, D = ([prompt(letter), reply(letter.lower())] for letter in "ABCD")


@pytest.mark.parametrize(("archived", "tail"), [(A, 2), (A + B, 2), (A + B, 0)])
def test_messages_carried_over_a_summary_come_once_and_keep_their_numbers(archived, tail):
    store = Store().save(*START, *A, *B)
    store.save(*START, summary("1"), *B, *C, more=store.archive(archived, summary("1"), tail))
    assert store.story() == "A a B b summary C c"


@pytest.mark.parametrize("start", [[], [summary("1")], [*START, summary("1")]])
def test_each_summary_adds_one_note(start):
    store = Store()
    archives = store.archive(A, summary("1")) + store.archive([*start, *B], summary("2"))
    assert store.save(*START, summary("2"), *C, more=archives).story() == "A a summary B b summary C c"


def test_the_older_single_archive_is_read():
    store = Store()
    assert store.save(summary("1"), *B, more=store.archive(A, summary("1"), number=11)).story() == "A a summary B b"


def test_a_prompt_typed_again_after_a_summary_is_kept():
    store = Store()
    store.save(summary("1"), *A, *A, more=store.archive(A + B, summary("1")))
    assert store.story() == "A a B b summary A a A a"


def test_a_lost_archive_is_reported_and_the_rest_is_read():
    store = Store().save(*A).save(summary("1"), *B, more=field(13, b"?" * 32))
    assert store.story() == "summary B b"
    assert [each.reason for each in store.read().skipped] == [
        "1 of the chat's lists of summarised messages cannot be read"
    ]


@pytest.mark.parametrize(
    ("roots", "story"),
    [
        ([A, A + B, A], "A a (B) (b)"),
        ([A + B[:1], A + B, A + C], "A a (B) (b) C c"),
        ([A, B], "(A) (a) B b"),
        ([A + B + C, A + D], "A a (B) (b) (C) (c) D d"),
        ([A + B, A + C, D], "(A) (a) (B) (b) (C) (c) D d"),
        ([A + B, A + C + D, A + C], "A a (B) (b) C c (D) (d)"),
    ],
)
def test_rewound_turns_stay_where_they_were(roots, story):
    store = Store()
    for messages in roots:
        store.save(*START, *messages)
    assert store.story() == story


def test_a_rewound_turn_survives_a_later_summary():
    store = Store().save(*A, *B).save(*A, *C)
    store.save(summary("1"), *D, more=store.archive(A + C, summary("1")))
    assert store.story() == "A a (B) (b) C c summary D d"


def test_a_rewritten_message_is_no_rewind():
    store = Store().save(*START, prompt("A", "<attached_files>a.py</attached_files>\n"), reply("half a rep"))
    assert store.save(machine("zsh"), *A).story() == "A a"


def test_turns_summarised_without_an_archive_are_not_called_rewound():
    assert Store().save(*A).save(summary("1"), *B).story() == "summary B b"


def test_a_fork_keeps_only_what_it_added_even_if_its_original_went_on():
    opening = [
        prompt("Build", "<timestamp>Tuesday, Dec 1, 2026, 10:00 AM (UTC)</timestamp>\n"),
        command("make", "tool_a13c59fe-2a53-4c6d"),
    ]
    Store("original").save(*opening, *A)
    fork = Store("fork", created=TEN_O_CLOCK + 600_000).save(*opening, *B)
    os.utime(fork.path, (1, 1))
    shown = {name: ask("endpoint", "traces", "show", f"session:cursor:{name}") for name in ("original", "fork")}
    titles = {name: [event["title"] for event in each["events"]] for name, each in shown.items()}
    assert titles == {"original": ["Build", "make", "A", "a"], "fork": ["B", "b"]}
    assert fork.read().traces["fork"].info.forked_from == "original"


def test_chats_that_only_say_the_same_are_both_kept():
    for name in "xy":
        Store(name).save(prompt("Build"), command("make"))
    assert [each["event_count"] for each in ask("endpoint", "traces", "list")["traces"]] == [2, 2]


def test_a_turns_mark_shows_that_cursor_wrote_its_prompt():
    store = Store()

    def turn(text, marks=b""):
        return field(8, store.blob(field(1, field(1, store.blob(field(1, text) + marks)))))

    simulated = field(5, 1)
    turns = turn(b"A") + turn(b"B", simulated + field(9, 31)) + turn(b"C", simulated + field(9, 9))
    store.save(*A, *B, *C, more=turns + field(8, b"?" * 32))
    assert [each.type for each in store.events()[::2]] == ["user_message", "session", "user_message"]


@pytest.mark.parametrize(
    ("named", "shell"),
    [
        ("powershell", "powershell"),
        ("C:\\Program Files\\PowerShell\\7\\pwsh.exe", "powershell"),
        ("C:\\WINDOWS\\System32\\cmd.exe", "cmd"),
        ("bash", ""),
    ],
)
def test_commands_have_the_chats_shell_even_in_an_archive(named, shell):
    store = Store()
    store.save(machine(named), summary("1"), command("two"), more=store.archive([command("one")], summary("1")))
    assert [each.shell for each in store.events() if each.command] == [shell, shell]


def test_asking_for_permissions_is_escalation():
    store = Store().save(*(command("npm ci", required_permissions=each) for each in ([], ["all"], ["full_network"])))
    assert [each.escalated for each in store.events()] == [False, True, True]


@pytest.mark.parametrize(
    ("failure", "status"),
    [({"aborted": True}, "interrupted"), ({"aborted": True, "abortReason": 2}, "failed"), ({}, "failed")],
)
def test_a_command_that_the_person_aborted_did_not_fail(failure, status):
    verdict = {"highLevelToolCallResult": {"isError": True, "output": {"failure": {"exitCode": 1} | failure}}}
    result = {"role": "tool", "tool_call_id": "t1", "content": "", "providerOptions": {"cursor": verdict}}
    assert Store().save(command("make"), result).events()[0].status == status


def test_messages_listed_in_an_unknown_field_are_reported():
    store = Store()
    history = store.save(more=store.listing(A, number=2)).read()
    assert [each.reason for each in history.skipped] == [
        "chat x holds messages, but none in a known layout; upgrade the plugin"
    ]


@pytest.mark.parametrize(
    "message",
    [
        {"role": "human", "content": "hi"},
        {"role": "user", "content": [{"type": "input", "value": "hi"}]},
        {"role": "assistant", "content": [{"type": "function-call"}]},
    ],
)
def test_one_message_of_an_unknown_shape_is_reported(message):
    store = Store().save(*A, message)
    assert (store.story(), len(store.read().skipped)) == ("A a", 1)


def test_a_chat_before_its_first_prompt_is_not_reported():
    history = Store().save(*START).read()
    assert (history.traces, history.skipped) == ({}, [])
