import os

import pytest
from support import ask


@pytest.mark.parametrize(
    ("agent", "task"), [("aside_question-1", "Why?"), ("a1", "<fork-boilerplate>Be brief.</fork-boilerplate> Why?")]
)
def test_the_parent_keeps_what_a_subagent_copied_though_the_subagent_ended_first(log, new_log, agent, task):
    log.user("Mend it")
    log.run("make", "Exit code 2", True)
    log.write()
    child = new_log(2)
    child.path = log.path.with_suffix("") / "subagents" / f"agent-{agent}.jsonl"
    child.records = [record | {"isSidechain": True} for record in log.records]
    child.user(task, isSidechain=True, sessionId=log.id)
    child.write()
    os.utime(child.path, (1, 1))
    shown = [ask("endpoint", "traces", "show", f"session:claude_code:{name}") for name in (log.id, f"agent-{agent}")]
    assert [len(each["events"]) for each in shown] == [2, 1]
