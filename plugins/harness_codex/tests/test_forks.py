import pytest
from beacon_harness_codex import CodexNormalizer

from beacon_core import Event, Source


def keys(path):
    return [item.key for item in CodexNormalizer().read(Source.of(path)) if isinstance(item, Event)]


def copied(records):
    return [{**record, "timestamp": "2026-04-02T08:00:00.000Z"} for record in records]


def episode(codex):
    return [*codex.prompt("Fix it"), *codex.run("make", 2), *codex.run("make", 2), *codex.run("make -B")]


@pytest.mark.parametrize("fields", [{}, {"forked_from_id": "parent"}])
def test_a_fork_keeps_its_id_and_shares_keys_only_for_what_it_copied(codex, fields):
    shared = [codex.meta("parent"), *episode(codex)]
    parent = keys(codex.write(*shared, *codex.prompt("Ship it"), *codex.run("ls"), name="a.jsonl"))
    own = [*codex.prompt("Try again"), *codex.run("ls")]
    fork = keys(codex.write(codex.meta("fork", **fields), *copied(shared), *own, name="b.jsonl"))

    assert fork[:4] == parent[:4]
    assert len({*parent, *fork}) == 4 + 2 + 2
    assert {name: t.info.forked_from for name, t in codex.history().traces.items()} == {"parent": "", "fork": "parent"}


def test_a_fork_of_a_fork_shares_the_keys_of_both_ancestors(codex):
    fork = [codex.meta("fork"), codex.meta("parent"), *episode(codex), codex.meta("fork"), *codex.prompt("More")]
    assert keys(codex.write(codex.meta("next"), *copied(fork), name="b.jsonl")) == keys(codex.write(*fork))
    assert codex.history().traces["next"].info.forked_from == "fork"


def test_the_same_prompt_after_a_fork_is_a_new_event(codex):
    shared = [codex.meta("parent"), *episode(codex)]
    parent = keys(codex.write(*shared, codex.event("task_started", turn_id="a"), *codex.prompt("go")))
    fork = keys(codex.write(codex.meta("fork"), *shared, codex.event("task_started", turn_id="b"), *codex.prompt("go")))
    assert set(parent) - set(fork) == {parent[-1]}


def test_unrelated_sessions_with_equal_call_ids_share_no_key(codex):
    one, other = (keys(codex.write(codex.meta(name), *episode(codex))) for name in "ab")
    assert len({*one, *other}) == 8


def test_an_older_subagent_skips_the_turns_that_it_copied(codex):
    parent, old_turn, child, new_turn = (f"019d0000-000{n}-7000-8000-000000000000" for n in range(4))
    codex.write(
        codex.meta(child, source={"subagent": {"thread_spawn": {"parent_thread_id": parent}}}),
        codex.meta(parent), codex.event("task_started", turn_id=old_turn), *episode(codex),
        codex.event("task_started", turn_id=new_turn), *codex.prompt("Read the log"),
    )  # fmt: skip
    history = codex.history()
    assert history.traces[child].info.parent_id == parent
    assert [(e.type, e.text) for e in history.events[child]] == [("task", "Read the log")]
