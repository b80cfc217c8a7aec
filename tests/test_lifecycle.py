from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from beacon_core import BeaconError, Lesson, Memory, Project
from beacon_core.memory import review
from beacon_core.memory.lessons import Wording
from beacon_core.memory.review import Reviewer
from beacon_core.memory.store import Store
from beacon_core.model.memory import Candidate


class Lifecycle(RuleBasedStateMachine):
    """Any order of decisions, against a plain model of what each should do."""

    candidates = Bundle("candidates")

    def __init__(self):
        super().__init__()
        self.store = Store.open(Path("absent.db"), lambda store: None)
        self.reviewer = Reviewer(self.store, str, Path.home(), lambda project: None)
        self.model = {}

    def teardown(self):
        self.store.close()

    def attempt(self, allowed, action):
        if allowed:
            return action()
        with pytest.raises(BeaconError):
            action()
        return None

    def is_in(self, name, *states):
        return self.model.get(name, {}).get("state") in states

    def is_stranded(self, name):
        return self.is_in(name, "superseded") and self.model[name]["by"] not in map(self.memory_id, self.model)

    def memory_id(self, name):
        return self.model.get(name, {}).get("memory", "memory_none")

    @rule(target=candidates, title=st.sampled_from("abcd"), project=st.sampled_from("ppq"))
    def create(self, title, project):
        made = self.reviewer.create(Lesson(kind="gotcha", title=title, body="b"), Project(id=project), [])
        self.model.setdefault(made.id, {"state": "candidate", "own": title, "project": project, "steps": 1})
        return made.id

    @rule(name=candidates, title=st.sampled_from("xy"))
    def approve(self, name, title):
        if done := self.attempt(
            self.is_in(name, "candidate"), lambda: self.reviewer.approve(name, Wording(title=title))
        ):
            self.step(name, state="approved", memory=done.memory.id, title=title)

    @rule(name=candidates)
    def reject(self, name):
        if self.attempt(self.is_in(name, "candidate"), lambda: self.reviewer.reject(name)):
            self.step(name, state="rejected")

    @rule(name=candidates, other=candidates)
    def supersede(self, name, other):
        allowed = (
            name != other
            and self.is_in(other, "approved")
            and (self.is_in(name, "candidate", "approved", "rejected") or self.is_stranded(name))
        )
        allowed = allowed and self.model[name]["project"] == self.model[other]["project"]
        if self.attempt(allowed, lambda: self.reviewer.supersede(name, self.memory_id(other))):
            self.step(name, state="superseded", by=self.memory_id(other))

    @rule(name=candidates, title=st.sampled_from("xyz"))
    def edit(self, name, title):
        done = self.attempt(
            self.is_in(name, "approved"), lambda: self.reviewer.edit(self.memory_id(name), Wording(title=title))
        )
        if done and title != self.model[name]["title"]:
            self.step(name, title=title)

    @rule(name=candidates)
    def forget(self, name):
        if self.attempt(name in self.model, lambda: review.forget(self.store, name)):
            del self.model[name]

    def step(self, name, **changes):
        self.model[name] |= changes | {"steps": self.model[name]["steps"] + 1}

    @invariant()
    def the_store_agrees_with_the_model(self):
        stored = {c.id: (c.state, c.lesson.title, len(self.store.history(c.id))) for c in self.store.all(Candidate)}
        assert stored == {name: (each["state"], each["own"], each["steps"]) for name, each in self.model.items()}
        live = {each["memory"]: each["title"] for each in self.model.values() if each["state"] == "approved"}
        assert {each.id: each.lesson.title for each in self.store.live_memories()} == live
        assert len(self.store.all(Memory)) == sum("memory" in each for each in self.model.values())


def test_the_review_lifecycle():
    run_state_machine_as_test(Lifecycle, settings=settings(max_examples=60, stateful_step_count=30))
