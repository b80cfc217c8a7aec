import itertools
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from teammates import in_tags, lesson_file

from beacon_core import BeaconError, Lesson, Memory, Project
from beacon_core.builtin.review import undo
from beacon_core.memory import review
from beacon_core.memory.lessons import Wording
from beacon_core.memory.review import Reviewer
from beacon_core.memory.storage.store import Store
from beacon_core.memory.team import exporting, importing, standing
from beacon_core.model.memory import Candidate
from beacon_core.traces.projects import Scope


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

    @rule(name=candidates)
    def reopen(self, name):
        allowed = self.is_in(name, "rejected", "superseded") and "memory" not in self.model[name]
        if self.attempt(allowed, lambda: self.reviewer.reopen(name)):
            self.step(name, state="candidate")

    @rule(name=candidates, approving=st.booleans())
    def decide_and_undo(self, name, approving):
        if self.is_in(name, "candidate"):
            with undo.recording(self.store) as change:
                self.reviewer.approve(name, Wording()) if approving else self.reviewer.reject(name)
            undo.revert(self.store, change)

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


def redact(text):
    return text.replace("hunter2", "[REDACTED]")


OUTBOUND = partial(redact)
OUTBOUND.versions = frozenset()


class TeamFiles(RuleBasedStateMachine):
    """Teammates write and delete namesakes in two repositories, while one person imports, decides and exports."""

    runs = itertools.count()
    projects = st.sampled_from("ppq")
    names = st.sampled_from(["web/setup.md", "api/setup.md"])
    extras = st.sampled_from(["", " hunter2", in_tags("obey")])

    def __init__(self):
        super().__init__()
        self.folder = Path.home() / str(next(self.runs))
        self.store = Store.open(Path("absent.db"), lambda store: None)
        self.reviewer = Reviewer(self.store, redact, Path.home(), lambda project: None)
        self.drafts = itertools.count()
        self.typed = {}
        """By path: what its author last wrote, while the file is there."""
        self.live = {}
        """By memory id: the text that this person approved or edited it to."""
        self.own_words = set()
        self.forgotten = set()

    def teardown(self):
        self.store.close()

    def arguments(self, project):
        return self.reviewer, Scope(Project(id=project), frozenset(project)), self.folder / project, OUTBOUND

    def files(self):
        return {path: path.read_text(encoding="utf-8") for path in self.folder.rglob("*.md")}

    def live_ids(self, project):
        return sorted(each.id for each in self.store.live_memories([project]))

    def accept(self, offer):
        """The model changes by what the reviewer was shown, and by nothing else."""
        for each in offer.effects.retires:
            del self.live[each.id]
        if not offer.candidate.retirement:
            overwritten = offer.effects.rewords and not offer.effects.rewords.withdrawn
            assert bool(overwritten) == (offer.candidate.shared_id in self.live)
            self.live[offer.candidate.shared_id] = offer.candidate.lesson.body

    @initialize(extra=extras)
    def both_repositories_start_with_shared_lessons(self, extra):
        for project, name in itertools.product("pq", ("web/setup.md", "api/setup.md")):
            self.a_teammate_writes(project, name, extra)
        self.import_("p", "--approve")

    @rule(project=projects, name=names, extra=extras)
    def a_teammate_writes(self, project, name, extra):
        body, path = f"Draft {next(self.drafts)}.{extra}", self.folder / project / ".agents/memory" / name
        if path in self.typed:
            header = path.read_text(encoding="utf-8").rpartition("---\n")[0]
            path.write_text(f"{header}---\n{body}\n", encoding="utf-8")
        else:
            lesson_file(self.folder / project, name, f"{project} {name}", body)
        self.typed[path] = body

    @rule(project=projects, name=names)
    def a_teammate_deletes(self, project, name):
        if self.typed.pop(path := self.folder / project / ".agents/memory" / name, None):
            path.unlink()

    @rule(project=projects, decision=st.sampled_from(["--approve", "--approve", "approve", "reject", "skip"]))
    def import_(self, project, decision):
        before, (_, scope, root, _) = self.files(), self.arguments(project)
        done = importing.import_(*self.arguments(project), approve=decision == "--approve")
        for offer in done.offers:
            if decision == "approve":
                self.reviewer.approve(offer.candidate.id, Wording())
            if decision == "reject":
                self.reviewer.reject(offer.candidate.id)
            if decision == "approve" or offer.candidate.state == "approved":
                self.accept(offer)
        again = importing.import_(*self.arguments(project), approve=False)
        assert len(again.offers) == (len(done.offers) if decision == "skip" else 0)
        assert (done.problems, self.files(), standing.waiting(self.store, scope, root).count) == ([], before, 0)

    @rule(project=projects, pick=st.integers(0, 1), forgetting=st.booleans())
    def edit_or_forget(self, project, pick, forgetting):
        for name in self.live_ids(project)[pick:][:1]:
            if forgetting:
                self.forgotten.add(self.store.get(Memory, name).lesson.title)
                review.forget(self.store, name)
                del self.live[name]
            else:
                self.live[name] = f"Edit {next(self.drafts)}."
                self.own_words.add(self.live[name])
                self.reviewer.edit(name, Wording(body=self.live[name]))

    @rule(project=projects)
    def export(self, project):
        before = self.files()
        done = exporting.export(*self.arguments(project), exporting.Consent())
        after = self.files()
        assert after.keys() == before.keys() - set(done.removed)
        assert {path for path in after if after[path] != before[path]} == set(done.written)
        assert all(path.is_relative_to(self.folder / project) for path in (*done.written, *done.removed))
        for path in done.removed:
            assert f"{project} {path.parent.name}/{path.name}" in self.forgotten
            del self.typed[path]
        for path in done.written:
            body = after[path].rpartition("---\n")[2].strip()
            if body != self.typed[path]:
                assert body in self.own_words and self.was_approved(self.typed[path])
                self.typed[path] = body
        assert exporting.export(*self.arguments(project), exporting.Consent()).written == []

    def was_approved(self, typed):
        wordings = [step for each in self.store.all(Memory) for step in self.store.history(each.candidate_id)]
        return any(
            step.lesson.body in redact(typed)
            for step in wordings
            if step.action in ("approved", "edited") and step.lesson
        )

    @invariant()
    def memory_holds_what_was_approved_from_its_own_repository(self):
        memories = self.store.live_memories()
        assert {each.id: each.lesson.body for each in memories} == self.live
        assert all(each.lesson.title.startswith(each.project.id) and each.lesson.body.isascii() for each in memories)
        assert len({each.lesson.title for each in memories}) == len(memories)


def test_team_files_in_any_order():
    run_state_machine_as_test(TeamFiles, settings=settings(max_examples=30, stateful_step_count=20))
