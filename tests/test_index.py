import json
import os
import sqlite3
import stat
import unicodedata
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Session, ask, fake_token, lay_recordings, run, spawn, stored_bytes, without_root

from beacon_core import Event, Result, TraceInfo
from beacon_core.text.redaction import Redaction
from beacon_core.traces import chunks, workers
from beacon_core.traces.assemble import assemble

TRACES = ("endpoint", "traces")


def found(*words):
    return [each["id"] for each in ask(*TRACES, "search", *words)["traces"]]


def synced():
    return next(each for each in ask("endpoint", "sync")["harnesses"] if each["harness"] == "claude_code")


def test_only_changed_sources_are_read_again(shop):
    first, _second = Session(shop), Session(shop)
    assert synced()["sources_read"] == 2
    assert synced()["sources_read"] == 0
    first.prompt("and the quokka")
    assert synced()["sources_read"] == 1
    assert found("quokka") == [first.id]


@pytest.mark.parametrize(
    "word", ["aardvark", "badger", "cheetah", "src/dingo.py", "emu_error", "数据", "aardv", "rdvar"]
)
def test_search_covers_prompts_replies_commands_edited_paths_and_errors(shop, word):
    Session(shop, "something else")
    session = Session(shop, "first").prompt("aardvark 迁移数据库之前").reply("badger").command("make cheetah")
    session.edit(shop / "src/dingo.py").command("make", "x\n" * 7000 + "emu_error\n" + "y\n" * 7000, 2)
    assert found(word) == [session.id]
    assert ask(*TRACES, "search", word, "--result-level", "event")["total_matched"] == 1


def test_search_ranks_and_needs_every_word_even_far_apart(shop):
    passing = Session(shop, "tidy up").command("make", "a long log that mentions kafka once " + "noise " * 200, 1)
    about = Session(shop, "kafka consumer lag in kafka")
    for number in range(chunks.SIZE + 5):
        about.reply(f"step {number}")
    about.reply("rebalance")
    assert found("kafka") == [about.id, passing.id]
    assert found("kafka", "rebalance") == [about.id]


@pytest.mark.parametrize("stored", ["NFC", "NFD"])
def test_search_finds_text_whichever_normal_form_was_typed(shop, stored):
    words = ["한국어", "データ", "йод", "Việt", "café", "ﬁle", "ｆｕｌｌ"]
    session = Session(shop).prompt(unicodedata.normalize(stored, " ".join(words)))
    run("endpoint", "sync")
    for word in {unicodedata.normalize(form, each) for each in words for form in ("NFC", "NFD", "NFKC", "NFKD")}:
        [hit] = ask(*TRACES, "search", word, "--no-sync", "--result-level", "event")["events"]
        assert (hit["trace"]["id"], hit["score"] > 0) == (session.id, True)


def test_any_text_is_a_valid_query(session):
    session.prompt('don\'t use agents: src/a-b.py "NOT" (this)')
    for query in ("don't use agents", "src/a-b.py", '"NOT', "agents:", "(this", "--agents"):
        assert found(query) == [session.id]

    @given(st.text(st.characters() | st.sampled_from("\"*:^(){}-'\udcb2")))
    def check(text):
        assert "traces" in json.loads(run(*TRACES, "search", "--json", "--no-sync", "--", text).stdout)

    check()


def test_failed_output_keeps_32_kb_of_head_and_tail_and_other_output_far_less(shop):
    long = "HEAD" + "line of a log\n" * 10_000 + "TAIL"
    session = Session(shop).command("make", long, 1).command("make", long)
    failed, passed = (each["command"]["output"] for each in ask(*TRACES, "show", session.id)["events"][1:])
    assert failed["text"].startswith("HEAD") and failed["text"].endswith("TAIL") and failed["truncated"]
    assert 32_000 < failed["bytes"] <= 32_768
    assert passed["bytes"] <= 2048


def test_a_secret_printed_by_a_tool_is_never_stored_even_where_the_text_is_cut(shop):
    token = fake_token()
    session = Session(shop, f"use {token}")
    for padding in range(985, 1015, 5):
        session.command("cat .env", "." * padding + f" {token}\n" + "." * 3000)
    run("endpoint", "sync")
    assert token[4:12].lower().encode() not in stored_bytes().lower()


def test_half_a_surrogate_pair_and_terminal_escapes_never_reach_the_terminal(shop):
    session = Session(shop, "caf\udcb2 \x1b]0;title\x07\x1b[31mred").command("cat x", "\udcb2\x00", 1)
    printed = spawn(*TRACES, "show", session.id).stdout
    assert "caf\ufffd red" in printed
    assert "\x1b" not in printed


def test_a_trace_outlives_its_file_until_it_is_dropped(session):
    run("endpoint", "sync")
    session.path.unlink()
    assert ask(*TRACES, "reindex", "--rebuild")["kept_traces"] == 1
    assert found("generate") == [session.id]
    assert ask(*TRACES, "reindex", "--retention-days", "1")["dropped_traces"] == 1
    assert found("generate") == []


def test_a_forgotten_trace_is_erased_and_stays_out(shop):
    session, other = Session(shop, "about wombats"), Session(shop)
    run(*TRACES, "forget", session.id, code=2)
    run(*TRACES, "forget", session.name[:8], "--yes")
    session.prompt("more wombats")
    run(*TRACES, "reset", "--yes")
    (Path.home() / ".beacon/endpoint/trace-index.db").unlink()
    assert [each["id"] for each in ask(*TRACES, "list")["traces"]] == [other.id]
    assert b"wombat" not in stored_bytes()
    run(*TRACES, "forget", "--undo", session.id)
    assert found("wombats") == [session.id]


def test_forgetting_leaves_no_words_in_the_search_table(shop):
    session = Session(shop, "about wombats")
    run(*TRACES, "forget", session.id, "--yes")
    assert b"ombat" not in stored_bytes()


def test_a_fork_holds_only_its_own_events_whichever_file_is_older(home):
    lay_recordings("claude")
    os.utime(next(home.rglob("4c7f2fe2*.jsonl")), (1, 1))
    fork = ask(*TRACES, "show", "4c7f2fe2")
    assert fork["trace"]["title"] == "Now show me the git status"
    assert [each["title"] for each in fork["events"] if each["type"] == "command"] == ["git status --short --branch"]
    assert ask(*TRACES, "show", "7336504b")["trace"]["title"] == "Run the tax tests please"


def test_every_recording_is_under_its_project_though_the_folders_are_gone():
    lay_recordings("claude", "codex")
    traces = ask(*TRACES, "list")["traces"]
    assert len(traces) == 26
    assert {each["repository"]["path"] for each in traces} == {"/home/dev/invoice-api", "/home/dev/storefront"}
    assert len({each["project"]["id"] for each in traces}) == 2
    assert ask(*TRACES, "list", "--harness", "codex", "--project", "/home/dev/storefront")["total_matched"] == 5


@pytest.mark.parametrize("threads", [1, 2], ids=["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_several_processes_give_the_same_index_as_one(monkeypatch, threads):
    monkeypatch.setattr(workers.threading, "active_count", lambda: threads)
    lay_recordings("claude", "codex")
    alone = ask(*TRACES, "list")
    run(*TRACES, "reset", "--yes")
    monkeypatch.setattr(workers, "_WORTH_PROCESSES", 0)
    monkeypatch.setattr(workers, "_BATCH_JOBS", 3)
    assert ask(*TRACES, "list") == alone


def test_show_pages_filters_and_centres(shop):
    session = Session(shop)
    for number in range(5):
        session.command(f"step {number}").reply("next")

    def numbers(*flags):
        return [each["number"] for each in ask(*TRACES, "show", session.id, *flags)["events"]]

    assert numbers("--offset", "3", "--limit", "2") == [3, 4]
    assert numbers("--event-type", "command", "--offset", "2", "--limit", "2") == [4, 6]
    assert numbers("--around-event", "6", "--before", "1", "--after", "2") == [5, 6, 7, 8]
    assert numbers("--around-event", "5", "--before", "1", "--after", "1", "--event-type", "command") == [4, 6]
    assert "trace not found: nope" in run(*TRACES, "show", "nope", code=1).stderr


def test_a_late_result_reaches_an_event_that_was_already_packed():
    def stream():
        yield TraceInfo(session_id="s")
        yield Event(type="command", command="serve", call_id="1")
        yield from (Event(type="agent_message", text="waiting") for _ in range(3 * chunks.SIZE))
        yield Result(call_id="1", status="failed", exit_code=3, output="crashed")

    first = next(iter(chunks.join(assemble(stream, "test", Redaction([])).traces[0].blobs)))
    assert (first.exit_code, first.output) == (3, "crashed")


def test_an_unreadable_file_is_reported_and_read_once_it_can_be(shop):
    locked, other = Session(shop), Session(shop)
    locked.path.chmod(0)
    done = spawn(*TRACES, "list", prefix=without_root())
    assert other.id in done.stdout
    assert f"{locked.path}: reading stopped: Permission denied" in done.stderr
    locked.path.chmod(0o600)
    assert ask(*TRACES, "list")["total_matched"] == 2


def test_a_path_is_remembered(shop, home):
    session = Session(shop)
    (home / "archive").mkdir()
    session.path = session.path.rename(home / "archive" / session.path.name)
    run("endpoint", "sync", "--harness", "claude", "--path", home / "archive")
    session.prompt("narwhal")
    assert found("narwhal") == [session.id]


def test_the_index_is_private_and_a_newer_one_is_refused(session, home):
    run("endpoint", "sync")
    path = home / ".beacon/endpoint/trace-index.db"
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent)] == [0o600, 0o700]
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    assert "newer Beacon" in run(*TRACES, "list", code=1).stderr
    assert path.read_bytes() == before


def test_log_path_moves_both_databases(session, home):
    assert ask(*TRACES, "status", "--log-path", home / "x/logs/runtime.jsonl")["path"] == f"{home}/x/trace-index.db"
    assert not (home / ".beacon").exists()


def test_a_fork_takes_over_from_a_lost_parent_but_not_from_a_forgotten_one(home):
    lay_recordings("claude")
    run("endpoint", "sync")
    parent = next(home.rglob("7336504b*.jsonl"))
    content = parent.read_bytes()
    parent.unlink()
    run(*TRACES, "reset", "--yes")
    assert ask(*TRACES, "show", "4c7f2fe2")["trace"]["title"] == "Run the tax tests please"
    parent.write_bytes(content)
    run(*TRACES, "reset", "--yes")
    run(*TRACES, "forget", "7336504b", "--yes")
    parent.unlink()
    run(*TRACES, "reset", "--yes")
    assert ask(*TRACES, "show", "4c7f2fe2")["trace"]["title"] == "Now show me the git status"


def test_undoing_a_forget_brings_subagents_back_too():
    lay_recordings("claude")
    before = ask(*TRACES, "list")
    assert len(ask(*TRACES, "forget", "b3458d20", "--yes")["forgotten"]) == 2
    assert ask(*TRACES, "reindex")["traces"] == before["total_matched"] - 2
    run(*TRACES, "forget", "--undo", "b3458d20")
    assert ask(*TRACES, "list") == before
