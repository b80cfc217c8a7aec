import subprocess
import sys

import pytest
from beacon_harness_claude import ClaudeCodeNormalizer, beacon_normalizers

from beacon_core import Environment, Event, Source, TraceInfo


def items(log, kind):
    log.write()
    return [item for item in ClaudeCodeNormalizer().read(Source.of(log.path)) if isinstance(item, kind)]


def test_the_config_folder_can_be_moved(home):
    [normalizer] = beacon_normalizers()
    (home / "work").mkdir()
    usual, moved = Environment(home=home), Environment(home=home, variables={"CLAUDE_CONFIG_DIR": "~/work"})
    assert normalizer.locations(usual) == [home / ".claude" / "projects"]
    assert normalizer.locations(moved) == [home / "work" / "projects"]
    assert not normalizer.wiring(usual).present
    wiring = normalizer.wiring(moved)
    assert (wiring.present, wiring.user_skills) == (True, home / "work" / "skills")
    assert wiring.mcp.path == home / "work" / ".claude.json"


def test_loading_the_plugin_does_not_import_the_reader():
    code = "import sys, beacon_harness_claude; print([m for m in sys.modules if 'harness_claude.' in m])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_folders_that_encode_to_one_name_keep_their_own_cwd(new_log):
    folders = ["/home/dev/shop-api", "/home/dev/shop/api"]
    logs = [new_log(number, cwd, "-home-dev-shop-api") for number, cwd in enumerate(folders)]
    for log in logs:
        log.note("permission-mode", permissionMode="default")
        log.user("Hello")
    assert [log.info().cwd for log in logs] == folders


def test_a_continued_session_keeps_its_own_id_and_shares_keys_with_the_one_it_copied(new_log):
    first, second, third = new_log(1), new_log(2), new_log(3)
    first.user("One")
    second.records += first.records
    second.user("Two")
    third.records += second.records
    third.user("Three")
    assert (third.info().session_id, third.info().forked_from) == (third.id, second.id)
    keys = [event.key for event in items(third, Event)]
    assert len(set(keys)) == 3
    assert keys[:2] == [event.key for event in items(second, Event)]


def test_a_renamed_file_takes_its_id_from_its_records(log):
    log.path = log.path.with_name("export.jsonl")
    log.user("Hello")
    assert (log.info().session_id, log.info().forked_from) == (log.id, "")


def test_a_record_repeated_in_one_file_counts_once_and_a_repeated_prompt_twice(log):
    log.records.append(log.user("Go on"))
    log.user("Go on")
    assert log.story() == [("user_message", "Go on")] * 2


def test_a_workflow_agent_is_a_child_trace_and_the_journal_is_not_a_source(log):
    log.path = log.path.with_suffix("") / "subagents" / "workflows" / "run" / "agent-a1.jsonl"
    log.user("Find it", isSidechain=True, agentId="a1")
    log.write()
    log.path.with_name("journal.jsonl").write_text("{}\n")
    history = log.read()
    assert history.traces["agent-a1"].info.parent_id == log.id
    assert [(event.type, event.text) for event in history.events["agent-a1"]] == [("task", "Find it")]
    assert [source.path for source in ClaudeCodeNormalizer().sources(log.projects)] == [log.path]


@pytest.mark.parametrize("named", [True, False])
def test_interleaved_inline_sidechains_become_traces_of_their_own(log, named):
    call = log.call("Bash", {"command": "make"})
    marks = {name: {"isSidechain": True} | ({"agentId": name} if named else {}) for name in "ab"}
    for name in "ab":
        log.user(f"Task {name}", uuid=name, **marks[name])
    for name in "ab":
        log.reply(f"Done {name}", parentUuid=name, **marks[name])
    log.result(call, "built")
    history = log.read()
    assert [event.output for event in history.events[log.id]] == ["built"]
    for name in "ab":
        assert [event.text for event in history.events[f"agent-{name}"]] == [f"Task {name}", f"Done {name}"]
        assert history.traces[f"agent-{name}"].info.parent_id == log.id


def test_a_warmup_agent_is_understood_and_empty(log):
    log.path = log.path.with_name("agent-1.jsonl")
    log.user("Warmup", isSidechain=True)
    log.reply("Ready", isSidechain=True)
    assert {info.session_id for info in items(log, TraceInfo)} == {"agent-1"}
    assert items(log, Event) == []


def test_a_file_of_bookkeeping_is_understood_and_empty(log):
    log.records = [{"type": "file-history-snapshot", "messageId": "m", "snapshot": {}}]
    assert items(log, object) == [TraceInfo(session_id=log.id)]


def test_another_programs_file_is_not_claimed(log):
    log.records = [
        {"type": "session_meta", "payload": {}},
        {"type": "summary", "text": "Hello"},
        {"type": "user", "id": "1", "content": "Hello"},
        {"type": "user", "uuid": "1", "sessionId": "s", "message": {"parts": [{"text": "Hello"}]}},
    ]
    assert items(log, TraceInfo) == []


def test_facts_are_yielded_only_when_new(log):
    for _ in range(5):
        log.user("Hello")
        log.reply("Hi")
    assert [(info.cwd, info.model) for info in items(log, TraceInfo)] == [(log.cwd, ""), ("", "a-model")]


def test_the_title_is_the_last_generated_one_or_this_sessions_own_summary(log):
    reply = log.reply("Hi")
    log.note("summary", summary="Ours", leafUuid=reply["uuid"])
    log.note("summary", summary="Another's", leafUuid="elsewhere")
    assert log.info().title == "Ours"
    log.note("ai-title", aiTitle="First")
    log.note("ai-title", aiTitle="Last")
    assert log.info().title == "Last"


def test_a_worktree_that_the_program_made_names_its_main_checkout(log):
    log.user("Hello", cwd="/home/dev/shop/.claude/worktrees/fix/web")
    assert (log.info().root, log.info().worktree) == ("/home/dev/shop", True)


def test_a_worktree_record_names_the_main_checkout(log):
    log.user("Hello", cwd="/home/dev/trees/fix")
    state = {"originalCwd": "/home/dev/shop", "worktreePath": "/home/dev/trees/fix"}
    log.note("worktree-state", worktreeSession=state)
    assert log.info().root == "/home/dev/shop"
