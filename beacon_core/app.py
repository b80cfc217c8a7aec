"""The one object that a command, a check or a review action is given."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from beacon_core.errors import BeaconError, describe
from beacon_core.interfaces import Check
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.upkeep.recleaning import clean_memory
from beacon_core.system import output
from beacon_core.system.database import DamagedError

# Imported where they are used, since every command pays for this module.
if TYPE_CHECKING:
    from beacon_core.environment import Environment
    from beacon_core.memory.storage.store import Store
    from beacon_core.model.check import Report
    from beacon_core.model.event import Event
    from beacon_core.model.memory import Candidate, Memory
    from beacon_core.model.project import Project
    from beacon_core.model.trace import Trace
    from beacon_core.registry import Provided
    from beacon_core.traces.index import Index
    from beacon_core.traces.projects import Scope


class App(Beacon):
    """Beacon as one run of a command sees it: with that command's project, and its way of printing."""

    def __init__(
        self,
        environment: Environment,
        warn: Callable[[str], None],
        *,
        folder: Path | None = None,
        as_json: bool = False,
        needs_sync: bool = True,
    ) -> None:
        super().__init__(environment, warn)
        self.folder = folder
        """What `--project` names. Without it, the working directory is meant."""
        self.as_json = as_json
        self.needs_sync = needs_sync
        """Whether the index is still to be refreshed before traces are read."""
        self._has_synced_project = False

    def emit(self, data: object, lines: Iterable[str]) -> None:
        """Print `data` with `--json`, and otherwise `lines`."""
        if self.as_json:
            output.print_json(data)
        else:
            output.print_lines(lines)

    def project(self) -> Project:
        with self.store() as store:
            return self.project_scope(store).project

    def root(self) -> Path | None:
        """Return the project's working tree, if it is on this machine."""
        return self.tree_at(self.folder)

    def memories(self) -> list[Memory]:
        """Return the project's approved lessons that are in use, newest first."""
        from beacon_core.memory.showing import shown_memory

        redact = self.registry.redaction()
        with self.store() as store:
            return [shown_memory(each, redact) for each in store.live_memories(self.project_scope(store).ids)]

    def candidates(self) -> list[Candidate]:
        """Return the project's candidates that wait for review."""
        from beacon_core.memory.showing import shown_memory

        redact = self.registry.redaction()
        with self.store() as store:
            found = store.unapproved_candidates(self.project_scope(store).ids)
        return [shown_memory(each, redact) for each in found if each.state == "candidate"]

    def traces(self) -> list[Trace]:
        """Return the project's traces, newest first."""
        from beacon_core.traces.index import Selection

        with self.project_index() as index, self.store() as store:
            return list(index.traces(index.ids(Selection(project_ids=self.project_scope(store, index).ids))))

    def events(self, trace_id: str) -> list[Event]:
        with self.fresh_index() as index:
            return list(index.events(index.find(trace_id).id))

    def recall(self, text: str) -> dict[str, Any]:
        """Return what an agent would be served, as `beacon memory recall --json` prints it."""
        from beacon_core.memory.recall import serving

        return serving.context(self, serving.Query(text=text, project=self.folder))

    def redact(self, text: str, *, outbound: bool = False) -> str:
        """`outbound` is for text that leaves the machine or enters a shared file."""
        return self.registry.redaction(outbound=outbound)(text)

    def plugins(self, kind: type[Provided]) -> dict[str, Provided]:
        """Return by name all that plugins provide of one kind, such as `Ranker`."""
        return self.registry.all(kind)

    def reports(self, command: str) -> dict[str, Report]:
        """Run the checks of `check`, `doctor` or `status`. One that raises has that as its problem."""
        from beacon_core.memory.upkeep.check import StaleLessons
        from beacon_core.model.check import Problem, Report

        found = {}
        for check in sorted((StaleLessons(), *self.plugins(Check).values()), key=lambda each: -each.priority):
            try:
                if command in check.commands:
                    found[check.name] = report = check.run(self, self.root())
                    if not isinstance(report, Report):
                        raise TypeError(f"it returned {type(report).__name__}, not a Report")
            except DamagedError:
                raise
            except (Exception, SystemExit) as error:
                text = f"Could not check {check.name}: {describe(error)}"
                found[check.name] = Report(problems=[Problem(problem=text, command="beacon doctor")])
        return found

    def status(self) -> dict[str, Any]:
        """Return what needs attention, the most pressing first, as `beacon status --json` prints it."""
        elsewhere = f" --project {shlex.quote(str(self.folder))}" if self.folder else ""
        todo = []
        for name, report in self.reports("status").items():
            for each in report.problems:
                subject = each.memory_id[:15] or each.path
                sentence = f"{subject}: {each.problem}" if subject else each.problem
                is_about_the_project = (
                    each.command.startswith("beacon memory") and each.command != "beacon memory projects"
                )
                command = each.command + elsewhere if is_about_the_project else each.command
                todo.append({"topic": name, "count": each.count, "sentence": sentence, "command": command})
        return {"project": str(self.root() or self.project().path), "lessons": len(self.memories()), "todo": todo}

    def details(self, name: str, root: Path | None) -> dict[str, Any]:
        """Return the details of one check's report; nothing if its plugin is not in use."""
        check = self.plugins(Check).get(name)
        return dict(check.run(self, root).details) if check else {}

    def required_root(self) -> Path:
        if root := self.root():
            return root
        raise BeaconError(
            f"{self.folder or Path.cwd()} is not a project's folder; run it in a repository, or give --project"
        )

    def project_scope(self, store: Store, index: Index | None = None) -> Scope:
        """Return the project with every id that its records may carry."""
        return self.scope(self.project_at(self.folder), store, index)

    def fresh_index(self) -> closing[Index]:
        """Open the index, refreshed first unless `--no-sync` was given."""
        if self.needs_sync:
            self.refresh_with_progress()
        return self.index()

    def project_index(self) -> closing[Index]:
        """Open the index as `fresh_index` does, but with other projects' sessions perhaps still unread."""
        if self.needs_sync and not self._has_synced_project:
            with output.progress("Reading history") as progress:
                self.refresh(progress, project=self.project_at(self.folder))
            self._has_synced_project = True
            clean_memory(self)
        return self.index()

    def set_aside(self, error: DamagedError) -> bool:
        self._has_synced_project = False
        return super().set_aside(error)

    def refresh_with_progress(self, *, strict: bool = False) -> None:
        with output.progress("Reading history") as progress:
            self.refresh(progress, strict=strict)
        self.needs_sync = False
        clean_memory(self)
