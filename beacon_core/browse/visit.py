"""One look at both databases, and what a server keeps from one look to the next."""

import threading
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from beacon_core.app import App
from beacon_core.errors import NotFoundError
from beacon_core.memory.storage.store import R, Store
from beacon_core.model.memory import Candidate
from beacon_core.model.project import Project
from beacon_core.system.config import config_digest
from beacon_core.text.redaction import Redaction
from beacon_core.traces.index import Index
from beacon_core.traces.projects import Scope

T = TypeVar("T")


class Cache:
    """Each value lasts until its stamp changes. Requests come on several threads, and one of them does the work."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._values: dict[Hashable, tuple[object, Any]] = {}
        self.decoded: dict[type, dict[str, Any]] = {}
        """Records by their stored text, so that one review does not mean decoding all of them again."""

    def get(self, key: Hashable, stamp: object, make: Callable[[], T]) -> T:
        with self._lock:
            if key not in self._values or self._values[key][0] != stamp:
                self._values[key] = stamp, make()
            value: T = self._values[key][1]
            return value


class CachedStore(Store):
    """For reading only. What takes a pass over a whole table is kept while the file stays as it is."""

    def __init__(self, store: Store, cache: Cache, stamp: object) -> None:
        super().__init__(store.connection, store.path)
        self._cache = cache
        self._stamp = stamp
        self._earlier: dict[str, Any] = {}
        self._decoded: dict[str, Any] = {}

    def all(self, kind: type[R], project_ids: Collection[str] | None = None) -> list[R]:
        records = self._cache.get(kind.__name__, self._stamp, lambda: self._read(kind))
        return [each for each in records if project_ids is None or each.project.id in project_ids]

    def unapproved_candidates(self, project_ids: Collection[str] | None = None) -> list[Candidate]:
        records = self._cache.get("unapproved", self._stamp, super().unapproved_candidates)
        return [each for each in records if project_ids is None or each.project.id in project_ids]

    def scored_candidates(self) -> list[Candidate]:
        return self._cache.get("scored", self._stamp, super().scored_candidates)

    def live_counts(self) -> dict[str, int]:
        return self._cache.get("live counts", self._stamp, super().live_counts)

    def pending_counts(self) -> dict[str, int]:
        return self._cache.get("pending counts", self._stamp, super().pending_counts)

    def _read(self, kind: type[R]) -> list[R]:
        self._earlier, self._decoded = self._cache.decoded.get(kind, {}), {}
        records = super().all(kind)
        self._cache.decoded[kind], self._earlier, self._decoded = self._decoded, {}, {}
        return records

    def _decode(self, text: str, kind: type[T]) -> T:
        record: T = self._earlier.get(text) or super()._decode(text, kind)
        self._decoded[text] = record
        return record


class Visit:
    def __init__(self, beacon: App, index: Index, store: Store, cache: Cache, stamp: object) -> None:
        self.beacon = beacon
        self.index = index
        self.store = store
        self.cache = cache
        self._stamp = stamp
        self._roots: dict[str, Path | None] = {}

    @cached_property
    def redact(self) -> Redaction:
        return self.beacon.registry.redaction()

    @cached_property
    def scopes(self) -> dict[str, Scope]:
        return self.beacon.scopes(self.store, self.index)

    def scope(self, project_id: str) -> Scope:
        if not (scope := self.scopes.get(project_id)):
            raise NotFoundError(f"project not found: {project_id}; choose one from the list")
        return scope

    def ids(self, project_id: str) -> frozenset[str] | None:
        """Every id of this project; None, which selects all, for a blank one."""
        return self.scope(project_id).ids if project_id else None

    def root(self, project: Project) -> Path | None:
        """Where its files are, if they are on this machine."""
        if project.id not in self._roots:
            self._roots[project.id] = self.beacon.tree_of(project, self.store) if project.id else None
        return self._roots[project.id]

    def indexed(self, trace_ids: Collection[str]) -> set[str]:
        """Return those of these traces that are still in the index."""
        return set(self.index.start_times(list(trace_ids)))

    def cached(self, key: Hashable, make: Callable[[], T], also: object = None) -> T:
        """Made again when either database, the config or `also` has changed."""
        return self.cache.get(key, (self._stamp, also), make)


@contextmanager
def visit(beacon: App, cache: Cache) -> Iterator[Visit]:
    # Taken before reading, so that a write in between spoils the stamp and not the value.
    stored = _database_stamp(beacon.store_path)
    stamp = stored, _database_stamp(beacon.index_path), config_digest(beacon.environment)
    with beacon.index() as index, beacon.store() as store:
        yield Visit(beacon, index, CachedStore(store, cache, stored), cache, stamp)


def file_stamp(path: Path) -> object:
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _database_stamp(path: Path) -> object:
    """The original Beacon keeps `memory.db` in WAL mode, where a write reaches the log first."""
    return file_stamp(path), file_stamp(path.with_name(f"{path.name}-wal"))
