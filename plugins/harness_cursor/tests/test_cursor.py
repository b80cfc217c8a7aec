import gzip
import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import recordings
from beacon_harness_cursor import CursorNormalizer, state

from beacon_core import Environment, testing

FIXTURES = Path(__file__).parent / "fixtures"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text())
CURSOR = CursorNormalizer()
INVOICE = "5d99c021-7660-40ef-8fe9-1859a89450cc"


@pytest.fixture
def laid(home):
    return recordings.lay(FIXTURES / "home", home)


@pytest.fixture
def database(laid):
    return laid / ".config/Cursor/User/globalStorage/state.vscdb"


def read_home(home):
    return testing.read_history(CURSOR, *CURSOR.locations(Environment(home=home, platform="linux")))


def put(database, rows, table="cursorDiskKV"):
    with closing(sqlite3.connect(database)) as connection, connection:
        encoded = [(key, json.dumps(value) if isinstance(value, dict) else value) for key, value in rows.items()]
        connection.executemany(f"INSERT INTO {table} VALUES (?, ?)", encoded)


def stamps(database):
    return {source.part: source.stamp for source in CURSOR.sources(database)}


@pytest.mark.parametrize("expected", EXPECTED["sessions"], ids=lambda each: each["id"][:8])
def test_each_session_comes_from_its_best_source(laid, expected):
    history = read_home(laid)
    recordings.assert_matches(history, expected | {"user_prompts": expected["human_prompts"]})
    assert history.traces[expected["id"]].info.priority == {"txt": 0, "jsonl": 1}.get(expected["best_source"], 2)
    denied = [each.command for each in history.events[expected["id"]] if each.status == "denied"]
    assert denied == expected["commands_not_run"]


def test_drafts_and_subagents_are_not_a_persons_sessions(laid):
    history = read_home(laid)
    own = {name for name, trace in history.traces.items() if not trace.info.parent_id}
    assert own == {each["id"] for each in EXPECTED["sessions"]}
    (subagent,) = history.traces.keys() - own
    assert history.traces[subagent].info.parent_id.startswith("465a60f1")
    assert history.events[subagent][0].type == "task"


def test_a_null_row_is_the_only_thing_skipped(laid):
    (skipped,) = read_home(laid).skipped
    assert "fb496268" in skipped.reason


def test_output_diffs_and_times(laid):
    events = read_home(laid).events
    assert [each.diff for each in events[INVOICE] if each.type == "file"] == ["", '+pythonpath = ["src"]']
    cli = events["3ea72686-234b-48c7-a93f-447a056dfc8b"]
    assert cli[0].timestamp == "2026-08-06T09:15:00.000Z"
    assert [each.output for each in cli if each.type == "command"][-1] == "test result: ok. 6 passed; 0 failed"


def test_damage_is_reported_and_the_rest_is_read(database):
    order = [{"bubbleId": name} for name in ("binary", "gone", "fine")]
    rows = {"composerData:x": {"fullConversationHeadersOnly": order}, "composerData:y": b"\xff\x00"}
    put(database, rows | {"bubbleId:x:binary": b"\x01", "bubbleId:x:fine": b'{"type":1,"text":"hello"}'})
    put(database, {"workbench.panel.aichat.view.aichat.chatdata": "{"}, "ItemTable")
    history = testing.read_history(CURSOR, database)
    assert history.traces["x"].title == "hello"
    assert INVOICE in history.traces
    assert len(history.skipped) == 5


@pytest.mark.parametrize(
    ("call", "outcome"),
    [
        ({"result": '{"exitCode":1,"exitCodeV2":0}'}, ("ok", 0)),
        ({"result": '{"backgroundShellId":3}', "additionalData": {"status": "success"}}, ("unknown", None)),
        ({"result": '{"output":"no"}', "additionalData": {"status": "error"}}, ("failed", None)),
        ({"status": "cancelled"}, ("interrupted", None)),
        ({}, ("unknown", None)),
    ],
)
def test_outcomes_in_an_inline_conversation(database, call, outcome):
    call = {"name": "run_terminal_cmd", "status": "completed", "params": '{"command":"make"}'} | call
    put(database, {"composerData:x": {"conversation": [{"type": 2, "toolFormerData": call}]}})
    (event,) = testing.read_history(CURSOR, database).events["x"]
    assert (event.status, event.exit_code) == outcome


def test_the_global_list_gives_a_windows_folder(database):
    put(database, {"composerData:x": {"conversationMap": {"a": {"type": 1, "text": "hello"}}}})
    listed = {"composerId": "x", "workspaceIdentifier": {"uri": "file:///d%3A/my%20shop"}}
    put(database, {"composer.composerHeaders": {"allComposers": [listed]}}, "ItemTable")
    assert testing.read_history(CURSOR, database).traces["x"].info.cwd == "d:\\my shop"


def test_chat_panel_tabs(laid):
    (workspace,) = laid.glob(".config/Cursor/User/workspaceStorage/42f*/state.vscdb")
    tab = {"tabId": "x", "bubbles": [{"type": "user", "text": "why?"}, {"type": "ai", "rawText": "because"}]}
    put(workspace, {"workbench.panel.aichat.view.aichat.chatdata": {"tabs": [tab]}}, "ItemTable")
    history = read_home(laid)
    assert [each.text for each in history.events["x"]] == ["why?", "because"]
    assert history.traces["x"].info.cwd == "/home/dev/storefront"


@pytest.mark.parametrize(
    "change", ["UPDATE cursorDiskKV SET value = '{}' WHERE key = ?", "INSERT INTO cursorDiskKV VALUES (?, '{}')"]
)
def test_a_live_write_changes_only_its_chats_stamp(database, change):
    with closing(sqlite3.connect(database, isolation_level=None)) as running:
        running.execute("PRAGMA journal_mode = WAL")
        before, listing = stamps(database), CURSOR.listing_stamp(database)
        running.execute(change, (f"bubbleId:{INVOICE}:3877531b-d9b6-49fa-8e74-bdcd1fd73a95",))
        running.execute("BEGIN IMMEDIATE")
        assert dict(stamps(database).items() - before.items()).keys() == {f"composerData:{INVOICE}"}
        assert CURSOR.listing_stamp(database) != listing


def test_listing_never_scans_a_table(database):
    queries = []
    with closing(sqlite3.connect(database)) as connection:
        connection.set_trace_callback(queries.append)
        state.list_chats(connection, database)
        connection.set_trace_callback(None)
        own = [each for each in queries if "sqlite_master" not in each and "IN ()" not in each]
        plans = [row[3] for each in own for row in connection.execute(f"EXPLAIN QUERY PLAN {each}")]
    assert plans
    assert all(each.startswith("SEARCH") for each in plans)


def test_a_slug_needs_exactly_one_real_folder(home):
    (home / "shop-api").mkdir()
    slug = re.sub("[^A-Za-z0-9]", "-", str(home / "shop-api")).strip("-")
    folder = home / ".cursor/projects" / slug / "agent-transcripts"
    folder.mkdir(parents=True)
    (folder / "x.txt").write_text("user:\n<user_query>\nhello\nassistant:\n</user_query>\n")
    assert read_home(home).traces["x"].info.cwd == str(home / "shop-api")
    assert read_home(home).events["x"][0].text == "hello\nassistant:"
    (home / "shop/api").mkdir(parents=True)
    assert read_home(home).traces["x"].info.cwd == ""


def test_a_path_may_hold_other_names(laid, tmp_path):
    next(laid.rglob("3ea*/store.db")).rename(tmp_path / "copy.db")
    (tmp_path / "old.txt.gz").write_bytes(gzip.compress(next(laid.rglob("304*.txt")).read_bytes()))
    (tmp_path / "foreign.jsonl").write_text('{"type":"user","message":{"role":"user","content":"hi"}}\n')
    assert testing.read_history(CURSOR, tmp_path).traces.keys() == {"old", "3ea72686-234b-48c7-a93f-447a056dfc8b"}


@pytest.mark.parametrize(
    ("platform", "variables", "folder"),
    [
        ("linux", {}, ".config"),
        ("linux", {"XDG_CONFIG_HOME": "~/xdg"}, "xdg"),
        ("darwin", {}, "Library/Application Support"),
        ("win32", {}, "AppData/Roaming"),
        ("win32", {"APPDATA": "~/roaming"}, "roaming"),
    ],
)
def test_locations(home, platform, variables, folder):
    environment = Environment(home=home, platform=platform, variables=variables)
    wanted = {f"{folder}/Cursor/User/globalStorage/state.vscdb", ".cursor/chats", ".cursor/projects"}
    assert {home / each for each in wanted} <= set(CURSOR.locations(environment))
    assert not CURSOR.wiring(environment).present
    (home / folder / "Cursor").mkdir(parents=True)
    assert CURSOR.wiring(environment).present


def test_other_peoples_transcripts(shared):
    files = list((shared / "corpus/interactive/cursor").rglob("*.jsonl.gz"))
    assert files
    for path in files:
        history = testing.read_history(CURSOR, path)
        (trace,) = history.traces.values()
        first = json.loads(gzip.decompress(path.read_bytes()).split(b"\n")[0])["message"]["content"][0]["text"]
        assert trace.title[:40] == first.partition("<user_query>")[2].strip()[:40]
        assert not history.skipped


def test_conformance(laid, database):
    with closing(sqlite3.connect(database)) as connection, connection:  # The check needs a sound sample.
        connection.execute("DELETE FROM cursorDiskKV WHERE value IS NULL")
    testing.check_normalizer(CURSOR, laid)


def test_an_upper_case_extension_is_not_part_of_the_id(laid):
    copy = next(laid.rglob("3ea*.jsonl")).rename(laid / "chat.JSONL")
    assert testing.read_history(CURSOR, copy).traces.keys() == {"chat"}
