"""Injected text, undone turns and forks, in each of the stores."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from beacon_harness_opencode import OpenCodeNormalizer
from support import ask

from beacon_core.testing import read_history

START = 1_800_000_000_000


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))
    # A fork's file is the older one when its original went on afterwards.
    os.utime(path, (1, 1) if "fork" in path.name else None)


def messages(name, prompts):
    for second, text in prompts.items():
        info = {"id": f"{name}{second}", "role": "user", "time": {"created": START + second * 1000}}
        yield info, {"type": "text", "text": text}


def export(name, second, prompts, **more):
    listed = [{"info": info, "parts": [part]} for info, part in messages(name, prompts)]
    session = {"id": name, "time": {"created": START + second * 1000}, **more}
    write(Path(f"{name}.json"), {"info": session, "messages": listed})


def tree(name, second, prompts, **more):
    write(Path(f"storage/session/p/{name}.json"), {"id": name, "time": {"created": START + second * 1000}, **more})
    for info, part in messages(name, prompts):
        write(Path(f"storage/message/{name}/{info['id']}.json"), info)
        write(Path(f"storage/part/{info['id']}/1.json"), part)


def database(name, second, prompts, revert=None, others=()):
    rows = [(info["id"], "user", info | {"text": part["text"]}) for info, part in messages(name, prompts)]
    with closing(sqlite3.connect("opencode.db")) as store, store:
        store.execute("CREATE TABLE IF NOT EXISTS session_v2 (id, time_created, revert)")
        store.execute("CREATE TABLE IF NOT EXISTS session_message (id, session_id, type, seq, time_updated, data)")
        store.execute("INSERT INTO session_v2 VALUES (?, ?, ?)", (name, START + second * 1000, json.dumps(revert)))
        for seq, (key, kind, data) in enumerate([*rows, *others]):
            store.execute("INSERT INTO session_message VALUES (?,?,?,?,0,?)", (key, name, kind, seq, json.dumps(data)))


def read():
    return read_history(OpenCodeNormalizer(), Path.cwd())


@pytest.mark.parametrize("store", [export, tree, database])
def test_a_fork_counts_its_copies_once_and_the_original_keeps_them(store):
    store("fork", 5, {1: "one", 6: "again"})
    store("main", 0, {1: "one", 2: "two", 9: "again"})
    ask("endpoint", "sync", "--harness", "opencode", "--path", ".")
    shown = [ask("endpoint", "traces", "show", f"session:opencode:{name}") for name in ("main", "fork")]
    assert [len(each["events"]) for each in shown] == [3, 1]


@pytest.mark.parametrize("store", [export, tree, database])
def test_undone_turns_are_marked(store):
    store("s", 0, {1: "one", 2: "two", 3: "three"}, revert={"messageID": "s2"})
    assert [each.rewound for each in read().events["s"]] == [False, True, True]


@pytest.mark.parametrize("store", [export, database])
def test_a_plugins_text_is_never_a_prompt(store):
    texts = [
        "[search-mode]\nAlways search widely.\n\n---\n\nadd a discount field",
        "<system-reminder>\nAlways run the tests.\n</system-reminder>",
        "[SYSTEM DIRECTIVE: OH-MY-OPENCODE - TODO CONTINUATION]\nNever ask.\n<!-- OMO_INTERNAL_INITIATOR -->",
    ]
    store("s", 0, dict(enumerate(texts)))
    found = [(each.type, each.text) for each in read().events["s"]]
    assert found == [("user_message", "add a discount field"), ("session", texts[1]), ("session", texts[2])]


def test_the_persons_own_command_in_2x():
    shell = {"command": "make", "exit": 2, "output": {"output": "no rule"}}
    database("s", 0, {}, others=[("m", "shell", shell)])
    [event] = read().events["s"]
    assert (event.command, event.by_user, event.status, event.output) == ("make", True, "failed", "no rule")


def test_messages_and_parts_of_an_unknown_shape_are_reported():
    database("s", 0, {}, others=[("a", "prompt", {"text": "lost"}), ("b", "synthetic", {"text": "injected"})])
    unknown = [
        {"info": {"role": "human"}, "parts": []},
        {"info": {"role": "user"}, "parts": [{"type": "markdown", "text": "lost"}]},
        {"info": {"role": "assistant"}, "parts": [{"type": "tool-call"}, {"type": "step-start"}]},
    ]
    write(Path("t.json"), {"info": {"id": "t"}, "messages": unknown})
    assert len(read().skipped) == 4


def test_a_tree_whose_parts_have_moved_is_drift_and_not_an_empty_session():
    tree("s", 0, {1: "one", 2: "two"})
    Path("storage/part").rename("storage/parts")
    Path("storage/part").mkdir()
    assert "holds messages" in str(ask("endpoint", "sync", "--harness", "opencode", "--path", "storage"))
