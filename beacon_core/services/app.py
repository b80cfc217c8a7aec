"""One person's Beacon: its plugins and its two databases, as the CLI, MCP and the dashboard use them."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from beacon_core.environment import Environment
from beacon_core.errors import BeaconError, describe
from beacon_core.interfaces import Normalizer
from beacon_core.model.project import Project
from beacon_core.model.times import now
from beacon_core.model.wiring import Wiring
from beacon_core.registry import Registry
from beacon_core.services import catalogue
from beacon_core.system.database import INDEX_NAME, DamagedError, UnwritableError
from beacon_core.text.cleaning import count
from beacon_core.traces import projects
from beacon_core.traces.git import find_checkout
from beacon_core.traces.projects import Scope

# Imported where they are used: a sync needs no memory code, and a recall no sync code.
if TYPE_CHECKING:
    from beacon_core.memory.live import LiveMemories
    from beacon_core.memory.review import Reviewer
    from beacon_core.memory.store import Store
    from beacon_core.traces.index import Index
    from beacon_core.traces.sync import HarnessReport, Progress


class Beacon:
    def __init__(self, environment: Environment, warn: Callable[[str], None], registry: Registry | None = None) -> None:
        self.environment = environment
        self.warn = warn
        self.registry = registry or Registry(environment, warn)
        self.index_path = environment.data_folder / INDEX_NAME
        self.store_path = environment.data_folder / "memory.db"
        self.recalled: dict[tuple[frozenset[str], str], tuple[str, LiveMemories]] = {}
        """By project and kind, with their stamp, so that a server does not decode every memory on every call."""

    def index(self, *, write: bool = False) -> closing[Index]:
        from beacon_core.traces.index import Index

        return closing(Index.open(self.index_path, write=write))

    def store(self, *, write: bool = False) -> closing[Store]:
        from beacon_core.memory.store import Store

        return closing(Store.open(self.store_path, self._adopt, write=write))

    def _adopt(self, store: Store) -> None:
        if store.unadopted():
            from beacon_core.memory import original

            original.adopt(store, self.registry.redaction(), self.environment.home, self.warn)

    @contextmanager
    def reviewer(self) -> Iterator[Reviewer]:
        from beacon_core.memory.review import Reviewer

        redact = self.registry.redaction(lasting=True)
        with self.store(write=True) as store:
            yield Reviewer(store, redact, self.environment.home, partial(self.tree_of, store=store))

    def normalizers(self) -> dict[str, Normalizer]:
        return self.registry.all(Normalizer)

    def harness_name(self, name: str) -> str:
        """The name behind an alias. Unknown names pass: the index may hold traces of a removed plugin."""
        name = name.strip().lower()
        aliases = {alias: each.name for each in self.normalizers().values() for alias in each.aliases}
        return name if name in self.normalizers() else aliases.get(name, name)

    def wirings(self) -> dict[str, Wiring]:
        found = {}
        for name, normalizer in self.normalizers().items():
            try:
                if wiring := normalizer.wiring(self.environment):
                    found[name] = wiring
            except Exception as error:
                self.warn(f"the plugin for {name} failed: {describe(error)}; upgrade it")
        return found

    def sync(
        self, harnesses: Sequence[str] = (), paths: Sequence[Path] = (), progress: Progress | None = None
    ) -> list[HarnessReport]:
        from beacon_core.learning import observations
        from beacon_core.traces.sync import Sync

        normalizers = self.normalizers()
        names = list(dict.fromkeys(map(self.harness_name, harnesses))) or list(normalizers)
        for name in names:
            if name not in normalizers:
                raise BeaconError(f"no plugin reads the harness {name}; {catalogue.harness_hint(name)}")
        if not names:
            self.warn(f"no harness plugin is installed, so no history is read; {catalogue.harness_hint()}")
        with self.index(write=True) as index, redirect_stdout(sys.stderr):  # A plugin may print.
            sync = Sync(index, self.environment, self.registry, observations.of_trace)
            reports = sync.run([normalizers[name] for name in names], paths, progress)
            observations.refresh(index, self.registry)
        for report in reports:
            if report.warning:
                self.warn(report.warning)
        return reports

    def refresh(self, progress: Progress | None = None, *, strict: bool = False) -> None:
        """Sync before a read. Unless `strict`, an index that cannot be written is served as it stands."""
        try:
            reports = self.sync(progress=progress)
        except UnwritableError as error:
            if strict:
                raise
            self.warn(f"the trace index was not refreshed and may be out of date: {error}")
            return
        for report in reports:
            if report.newly_skipped:
                more = f" (and {count(len(report.skipped) - 1, 'more', 'more')})" if len(report.skipped) > 1 else ""
                self.warn(f"skipped {report.skipped[-1]}{more}; `beacon endpoint sync` lists all")

    def set_aside(self, error: DamagedError) -> bool:
        """Move a damaged index out of the way, so that the next sync rebuilds it. Never `memory.db`."""
        if error.path != self.index_path:
            return False
        aside = error.path.with_name(f"{error.path.name}.damaged-{now().replace(':', '')}")
        try:
            for suffix in ("-journal", ""):
                if (path := Path(f"{error.path}{suffix}")).exists():
                    path.rename(f"{aside}{suffix}")
        except OSError:
            return False
        self.warn(f"the trace index was damaged, so it was moved to {aside} and is being rebuilt")
        return True

    def project_at(self, folder: Path | None) -> Project:
        """The project of `folder`, or of the working directory."""
        try:
            return projects.project_at(folder or Path.cwd(), self.environment.home)
        except FileNotFoundError:
            raise BeaconError("the working directory no longer exists; give --project PATH") from None

    def scope(self, project: Project, store: Store, index: Index | None = None) -> Scope:
        known = [*store.projects(), *(index.projects() if index else ())]
        return projects.scope_of(project, known, self.environment.home)

    def scopes(self, store: Store, index: Index) -> dict[str, Scope]:
        """Every project, under each of its ids."""
        known = [*store.projects(), *index.projects()]
        places = projects.places(known)
        found: dict[str, Scope] = {}
        for project in sorted(known, key=lambda each: not each.checkout):
            if project.id and project.id not in found:
                scope = projects.scope_of(project, places, self.environment.home)
                found |= dict.fromkeys((project.id, *scope.ids), scope)
        return found

    def tree_at(self, folder: Path | None) -> Path | None:
        """The working tree that holds `folder`, or the working directory; a named folder need not be in git."""
        place = (folder or Path.cwd()).resolve()
        if not os.path.isdir(place):  # noqa: PTH112 (Path.is_dir raises when access is denied)
            return None
        checkout = find_checkout(place)
        return checkout.tree if checkout and checkout.tree != self.environment.home.resolve() else folder and place

    def tree_of(self, project: Project, store: Store) -> Path | None:
        """Where the files of `project` are: the tree that the person is in, else where it was last seen."""
        ids = self.scope(project, store).ids
        earlier = (Path(each.path) for each in (project, *store.projects()) if each.id in ids)
        for place in (Path.cwd(), *earlier):
            if place.is_absolute() and self.tree_at(place):
                found = self.scope(self.project_at(place), store)
                root = self.tree_at(place if find_checkout(place) else Path(found.project.path))
                if root and found.ids & ids and self._holds_project_files(root):
                    return root
        return None

    def _holds_project_files(self, root: Path) -> bool:
        """Files in a home folder would apply to every project, and a bare repository has no files."""
        bare = not (root / ".git").exists() and all((root / name).exists() for name in ("HEAD", "objects", "refs"))
        return not bare and root != self.environment.home.resolve()
