"""Each event counts once, and each source is accounted for."""

import json
import os
import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from notes_harness import Notes, beacon_with, texts, write
from support import ROOT, Session, ask, lay_recordings, run

from beacon_core import Event, Result

TRACES = ("endpoint", "traces")
ROLLOUTS = sorted((ROOT / "tests/fixtures/codex-continuation").iterdir())


def lay(home, rollout, modified=None):
    (folder := home / ".codex/sessions").mkdir(parents=True, exist_ok=True)
    path = shutil.copyfile(rollout, folder / rollout.name)
    if modified:
        os.utime(path, (modified, modified))
    return path


def titles(session):
    return [each["title"] for each in ask(*TRACES, "show", session)["events"]]


BOTH = [
    *("get the tests going", "pytest", "make gen", "pytest", "Done."),
    *("now the build", "ls", "npm run build", "npm ci", "npm run build", "Done."),
]


@pytest.mark.parametrize("apart", [False, True], ids=["in one sync", "in two"])
@pytest.mark.parametrize("order", [1, -1], ids=["start first", "start last"])
def test_a_session_in_two_files_is_one_trace_whichever_is_read_first(home, order, apart):
    paths = []
    for modified, rollout in enumerate(ROLLOUTS[::order], 1):
        paths.append(lay(home, rollout, modified))
        assert not apart or run("endpoint", "sync").stderr == ""
    assert titles("01a2ab00") == BOTH
    for path in paths:
        assert run(*TRACES, "reindex").stderr == ""
        assert titles("01a2ab00") == BOTH
        path.unlink()
    assert [each["title"] for each in ask(*TRACES, "list")["traces"]] == ["get the tests going"]


def at(hour, text):
    return {"type": "user_message", "text": text, "timestamp": f"2026-03-01T{hour:02}:00:00Z"}


def test_stretches_join_in_order_of_time_and_each_may_still_grow():
    beacon, later = beacon_with(), {"session_id": "a", "continues": True}
    write("a.3", later, at(3, "third"))
    write("a.2", later, at(2, "second"))
    write("a", at(1, "first"))
    assert texts(beacon) == {"a": ["first", "second", "third"]}
    write("a.3", at(4, "fourth"), mode="a")
    write("a", at(5, "late"), mode="a")
    assert sorted(texts(beacon)["a"][3:]) == ["fourth", "late"]
    assert beacon.sync()[0].traceless == {}


def test_a_start_that_had_lost_to_its_longer_continuation_is_found_once_the_reader_knows():
    os.utime(write("a", at(1, "first")), (1, 1))
    write("a.2", at(2, "second"), at(3, "third"))
    assert texts(beacon_with()) == {"a": ["second", "third"]}

    class Knowing(Notes):
        def read(self, source):
            yield from self._items({"session_id": "a", "continues": source.path.name == "a.2.jsonl"})
            yield from super().read(source)

    assert texts(beacon_with(Knowing(version="2"))) == {"a": ["first", "second", "third"]}


def test_of_two_whole_sources_the_longer_wins_and_the_other_is_accounted_for():
    beacon, short = beacon_with(), write("a", "one")
    beacon.sync()
    write("a.copy", "One", "two")
    assert texts(beacon) == {"a": ["One", "two"]}
    assert [(key.path, why) for key, why in beacon.sync()[0].traceless.items()] == [(str(short), "copy")]


def import_into_codex(home, session, own_prompt=""):
    """In the shape that Codex 0.177.3 writes."""

    def turn(name, prompt):
        yield {"type": "task_started", "turn_id": name}
        yield {"type": "user_message", "message": prompt}
        yield {"type": "agent_message", "message": "<EXTERNAL SESSION IMPORTED>" if "import" in name else "Done"}

    payloads = [*turn("external-import-turn-1", "Use pnpm"), *(turn("own", own_prompt) if own_prompt else ())]
    records = [{"type": "session_meta", "payload": {"id": "thread"}}]
    records += [{"type": "event_msg", "payload": each} for each in payloads]
    (home / ".codex/sessions").mkdir(parents=True, exist_ok=True)
    (home / ".codex/sessions/rollout.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    entry = {"source_path": str(session.path), "imported_thread_id": "thread"}
    (home / ".codex/external_agent_session_imports.json").write_text(json.dumps({"records": [entry]}))


def holding(words):
    return [each["id"] for each in ask(*TRACES, "search", words)["traces"]]


def test_a_session_that_another_harness_imported_counts_once_and_stays_forgotten(shop, home):
    import_into_codex(home, session := Session(shop, "Use pnpm"))
    assert [each["id"] for each in ask(*TRACES, "list")["traces"]] == [session.id]
    assert "1 wholly copied" in run("doctor").stdout
    import_into_codex(home, session, "Carry on")
    assert titles("thread") == ["Carry on", "Done"]
    run(*TRACES, "forget", session.id, "--yes")
    run(*TRACES, "reindex")
    assert holding("pnpm") == []


def test_imported_history_is_kept_while_it_is_the_only_copy(shop, home):
    import_into_codex(home, session := Session(shop, "Use pnpm"), "Carry on")
    hidden = session.path.rename(home / "elsewhere")
    assert holding("pnpm") == ["session:codex_cli:thread"]
    hidden.rename(session.path)
    assert holding("pnpm") == [session.id]
    assert titles("thread") == ["Carry on", "Done"]


def without_trace(harness, code=0):
    [report] = [each for each in ask("doctor", code=code)["harnesses"] if each["harness"] == harness]
    return {each["path"]: each["reason"] for each in report["sources_without_trace"]}


def test_doctor_accounts_for_every_source_that_gave_no_trace(shop):
    original, forgotten = Session(shop), Session(shop)
    run(*TRACES, "forget", forgotten.id, "--yes")
    copy, empty, junk = (original.path.with_name(f"{name}.jsonl") for name in ("copy", "empty", "junk"))
    copy.write_text(original.path.read_text().replace(original.name, "copy"))
    empty.touch()
    junk.write_text("junk\n")
    expected = {copy: "copy", empty: "empty", junk: "unread", forgotten.path: "forgotten"}
    assert without_trace("claude_code") == {str(path): why for path, why in expected.items()}
    assert "no trace from 4 sources: 1 wholly copied from elsewhere, 1 empty, 1 forg" in run("doctor").stdout
    assert f"{empty}: empty" in run("doctor", "--all").stdout


@pytest.mark.parametrize("harness", ["claude", "codex", "gemini", "copilot", "pi"])
def test_a_source_whose_messages_give_no_event_is_reported_among_sound_ones(harness, home):
    name = "claude_code" if harness == "claude" else f"{harness}_cli"
    shutil.copytree(ROOT / f"plugins/harness_{harness}/tests/fixtures", home / "history")
    run("endpoint", "sync", "--harness", name, "--path", home / "history")
    with closing(sqlite3.connect(home / ".beacon/endpoint/trace-index.db")) as connection:
        query = "SELECT path FROM traces WHERE parent = '' AND record NOT LIKE '%forked%' ORDER BY event_count DESC"
        path = home / connection.execute(query).fetchone()[0]
    first, rest = path.read_text().split("\n", 1)
    path.write_text(first + "\n" + re.sub(r'"(type|role)": ?"', r'"new_\1":"', rest))
    (home / ".beacon/endpoint/trace-index.db").unlink()
    done = run("endpoint", "sync", "--harness", name, "--path", home / "history")
    assert f"{path}: holds messages, but {name} read no event" in done.stdout
    assert "format may have changed" in done.stderr
    assert without_trace(name, code=1)[str(path)] == "drifted"


def test_a_normalizer_can_say_that_a_session_has_messages():
    write("a", {"session_id": "a", "holds_messages": True})
    write("b", {"session_id": "b", "holds_messages": True}, "understood")
    [report] = beacon_with().sync()
    assert list(report.traceless.values()) == ["drifted"]
    assert "1 source with messages that could not be read" in report.warning


def test_sound_recordings_raise_no_alarm():
    lay_recordings("claude", "codex")
    assert ask("doctor")["problems"] == []


def test_an_error_from_an_earlier_read_says_so_and_how_to_read_again(session):
    with session.path.open("a") as stream:
        stream.write("{not json\n")
    assert "earlier read" not in run("endpoint", "sync").stdout
    replayed = run("endpoint", "sync").stdout
    assert "not valid JSON (from an earlier read)" in replayed and "beacon endpoint traces reindex" in replayed


def test_a_wrong_type_or_status_gives_the_valid_values_and_never_the_wrong_one():
    with pytest.raises(ValueError, match="type must be one of user_message, agent_message"):
        Event(type="prompt")
    with pytest.raises(ValueError, match="status must be one of ok, failed"):
        Result(call_id="1", status="error")
    write("a", {"type": "hunter2"})
    [skipped] = beacon_with().sync()[0].skipped
    assert "user_message" in skipped.reason and "hunter2" not in skipped.reason


@pytest.mark.parametrize("command", [("endpoint", "sync"), ("doctor",)])
def test_harnesses_that_the_person_does_not_have_are_only_in_json(shop, command):
    assert "No history found" in run(*command).stdout
    Session(shop)
    printed = run(*command).stdout
    assert "claude_code: 1 trace" in printed and "gemini" not in printed
    assert "gemini_cli" in [each["harness"] for each in ask(*command)["harnesses"]]


def test_a_source_whose_name_is_not_unicode_is_read_though_its_listing_cannot_be_kept(plugin, home):
    plugin(
        "acme",
        """
        class Acme(Normalizer):
            name = "acme"
            def locations(self, environment):
                return [environment.home]
            def listing_stamp(self, location):
                return "1"
            def sources(self, location):
                return [Source(path=location / "caf\\udce9", stamp="1")]
            def read(self, source):
                return [TraceInfo(session_id="one"), Event(type="user_message", text="Hello")]
        @hookimpl
        def beacon_normalizers():
            yield Acme()
        """,
    )
    [report] = ask("endpoint", "sync", "--harness", "acme")["harnesses"]
    assert (report["skipped"], titles("session:acme:one")) == ([], ["Hello"])
