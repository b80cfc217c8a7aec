"""One person's Beacon: its plugins and its two databases, as the CLI, MCP and the dashboard use them."""

from __future__ import annotations

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from beacon_core.environment import Environment
from beacon_core.errors import BeaconError, describe
from beacon_core.interfaces import Normalizer
from beacon_core.memory.project_lookup import ProjectLookup
from beacon_core.model.project import Project
from beacon_core.registry import Registry
from beacon_core.system import catalogue
from beacon_core.system.config import config_digest
from beacon_core.system.database import INDEX_NAME, STORE_NAME, DamagedError, UnwritableError
from beacon_core.text.cleaning import count
from beacon_core.traces.git import find_checkout, is_folder
from beacon_core.traces.projects import Scope
from beacon_core.traces.projects.folders import Folders

# Imported where they are used: a sync needs no memory code, and a recall no sync code.
if TYPE_CHECKING:
    from beacon_core.memory.ranking.live import LiveMemories
    from beacon_core.memory.review import Reviewer
    from beacon_core.memory.storage.store import Store
    from beacon_core.model.wiring import Wiring
    from beacon_core.traces.index import Index
    from beacon_core.traces.report import HarnessReport
    from beacon_core.traces.sync import Progress


class _Loaded(NamedTuple):
    config: str
    """The digest of the config file when `registry` was made."""
    registry: Registry


class Beacon:
    """The plugins and the two databases. It follows the config file, since a server may live for days."""

    def __init__(self, environment: Environment, warn: Callable[[str], None], registry: Registry | None = None) -> None:
        self.environment = environment
        self.warn = warn
        self.index_path = environment.data_folder / INDEX_NAME
        self.store_path = environment.data_folder / STORE_NAME
        self.backups_folder = environment.data_folder / "backups"
        self.projects = ProjectLookup(environment, warn)
        self.recalled: dict[tuple[frozenset[str], str], tuple[str, LiveMemories]] = {}
        """By project and kind, with their stamp, so that a server does not decode every memory on every call."""
        self._started = time.time()
        self._loaded = _Loaded(config_digest(environment), registry or Registry(environment, warn))

    @property
    def registry(self) -> Registry:
        return self._plugins().registry

    def _plugins(self) -> _Loaded:
        """Return the registry, made anew if the config file has changed, since plugins read that only once."""
        if (config := config_digest(self.environment)) != self._loaded.config:
            self._loaded = _Loaded(config, Registry(self.environment, self.warn))
        return self._loaded

    def index(self, *, write: bool = False) -> closing[Index]:
        """Open the trace index. Before a read it is redacted again if the config has changed, even with no sync."""
        from beacon_core.traces.index import Index

        if not write:
            self._follow_config()
        return closing(Index.open(self.index_path, write=write))

    def _follow_config(self) -> None:
        from beacon_core.traces.index import Index

        if not (config := config_digest(self.environment)):
            return
        with closing(Index.open(self.index_path)) as index:
            if index.fact("redacted_for") == config or not index.trace_counts():
                return
        try:
            self.redact_index()
        except DamagedError:
            raise
        except BeaconError as error:
            self.warn(f"any pattern added since the last sync is not applied to the trace index: {error}")

    def redact_index(self) -> None:
        """Put stored traces through today's redactors, reading no source."""
        self._sync([], (), None)

    def store(self, *, write: bool = False) -> closing[Store]:
        from beacon_core.memory.storage.store import Store

        return closing(Store.open(self.store_path, self.adopt, write=write))

    def adopt(self, store: Store) -> None:
        """Take in what the original Beacon has written to the same file."""
        if store.unadopted():
            from beacon_core.memory.storage import original

            original.adopt(store, self.registry.redaction(), self.projects.disk(), self.warn)

    @contextmanager
    def reviewer(self) -> Iterator[Reviewer]:
        from beacon_core.memory.review import Reviewer

        redact = self.registry.redaction(lasting=True)
        with self.store(write=True) as store:
            scope_of = partial(self.projects.scope_to_file_under, store=store)
            yield Reviewer(store, redact, self.environment.home, partial(self.tree_of, store=store), scope_of)

    def normalizers(self) -> dict[str, Normalizer]:
        return self.registry.all(Normalizer)

    def harness_name(self, name: str) -> str:
        """Return the name behind an alias. An unknown one passes: the index may hold a removed plugin's traces."""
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

    def why_no_wiring(self, name: str) -> str:
        if name in self.normalizers():
            return "its plugin reads its history, and has no `wiring` to say how lessons reach it"
        return catalogue.harness_hint(name)

    def sync(
        self,
        harnesses: Sequence[str] = (),
        paths: Sequence[Path] = (),
        progress: Progress | None = None,
        project: Project | None = None,
    ) -> list[HarnessReport]:
        """Bring the index up to date. With `project`, sessions that are certainly another's may be left for later."""
        normalizers = self.normalizers()
        names = list(dict.fromkeys(map(self.harness_name, harnesses))) or list(normalizers)
        for name in names:
            if name not in normalizers:
                raise BeaconError(f"no plugin reads the harness {name}; {catalogue.harness_hint(name)}")
        if not names:
            self.warn(f"no harness plugin is installed, so no history is read; {catalogue.harness_hint()}")
        reports = self._sync(names, paths, progress, project)
        for report in reports:
            if report.warning:
                self.warn(report.warning)
            if report.shrunk:
                self.warn(report.shrinkage)
        return reports

    def _sync(
        self, names: list[str], paths: Sequence[Path], progress: Progress | None, project: Project | None = None
    ) -> list[HarnessReport]:
        from beacon_core.traces.backlog import Focus
        from beacon_core.traces.sync import Sync
        from beacon_core.traces.writers import ConfigChangedError

        # Which sessions belong to a mere folder cannot be told before all have been read.
        focus = Focus(project, partial(self._ids_of, project)) if project and project.checkout else None
        while True:
            config, registry = self._plugins()
            normalizers = [each for name in names if (each := registry.all(Normalizer).get(name))]
            with self.index(write=True) as index:
                sync = Sync(
                    index, self.environment, registry,
                    disk=self.projects.disk(), remembered=self.projects,
                    cited=self._citations(), started=self._started, config=config, focus=focus,
                )  # fmt: skip
                try:
                    return sync.run(normalizers, paths, progress)
                except ConfigChangedError:
                    continue

    def _ids_of(self, project: Project, index: Index) -> frozenset[str]:
        with self.store() as store:
            return self.scope(project, store, index).ids

    def _citations(self) -> Callable[[str], Container[int]]:
        """Return a function from a trace's id to its cited events. Memory is opened only when that is called."""

        @cache
        def by_trace() -> Mapping[str, Container[int]]:
            try:
                with self.store() as store:
                    return store.cited_events()
            except BeaconError:
                return defaultdict(lambda: range(sys.maxsize))  # Any event may be cited.

        return lambda trace_id: by_trace()[trace_id]

    def refresh(
        self, progress: Progress | None = None, *, strict: bool = False, project: Project | None = None
    ) -> None:
        """Sync before a read. Unless `strict`, an index that cannot be written is served as it stands."""
        try:
            reports = self.sync(progress=progress, project=project)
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
        """Replace a damaged index with all that can be read of it, and keep the old file. Never `memory.db`."""
        from beacon_core.traces import salvage

        if error.path != self.index_path:
            return False
        try:
            rebuilt = salvage.rebuild(self.index_path)
            if rebuilt:
                self.warn(f"the trace index was damaged ({error.cause}) and has been rebuilt: {rebuilt}")
                self.place_traces()
        except (OSError, UnwritableError):
            return False
        return True

    def place_traces(self) -> None:
        """Bring each trace's project up to date, reading no source."""
        from beacon_core.traces import placement

        with self.index(write=True) as index:
            placement.place_traces(index, self.projects.disk(), self.projects, self.registry.redaction())

    def project_at(self, folder: Path | None) -> Project:
        """The project of `folder`, or of the working directory."""
        return self.projects.project_at(folder)

    def scope(self, project: Project, store: Store, index: Index | None = None) -> Scope:
        return self.projects.scope(project, store, index)

    def scopes(self, store: Store, index: Index) -> dict[str, Scope]:
        """Every project, under each of its ids."""
        return self.projects.scopes(store, index)

    def tree_at(self, folder: Path | None) -> Path | None:
        """Return the working tree that holds `folder`, or the working directory. A named folder need not be in git."""
        place = Path(Folders(self.environment).local(str(folder or Path.cwd()))).resolve()
        if not is_folder(place):
            return None
        checkout = find_checkout(place)
        return checkout.tree if checkout and checkout.tree != self.environment.home.resolve() else folder and place

    def tree_of(self, project: Project, store: Store) -> Path | None:
        """Return where a project's files are: the tree that the person is in, or else where it was last seen."""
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
        """Whether it is neither a bare repository nor the home folder, whose files would apply to every project."""
        bare = not (root / ".git").exists() and all((root / name).exists() for name in ("HEAD", "objects", "refs"))
        return not bare and root != self.environment.home.resolve()
