"""A project's findings, worked out once and kept in the index until something that they rest on changes."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

import msgspec
from attrs import evolve, frozen

from beacon_core.interfaces import Miner
from beacon_core.learning import observations, patterns
from beacon_core.learning.notes import Notes, Packable
from beacon_core.learning.patterns import History
from beacon_core.model.pattern import Finding
from beacon_core.model.project import Project
from beacon_core.system.database import UnwritableError
from beacon_core.traces import writing
from beacon_core.traces.index import Index
from beacon_core.version import __version__

VERSION = "2"
"""Change it whenever the miners' patterns would be ranked, cleaned or stored differently."""
_PATIENCE_MS = 200


@frozen
class Mining:
    stamp: str
    history: History
    """Its notes have no observations, which are large and have served their purpose."""
    findings: list[Finding]
    failures: tuple[str, ...] = ()
    """Of miners. The findings are then not kept, so that each is tried, and named, again next time."""
    was_kept: bool = False


class _Record(Packable, frozen=True):
    findings: list[Finding]
    notes: dict[str, Notes]


def stamp(project: Project, miners: Mapping[str, Miner], fingerprints: Mapping[str, str]) -> str:
    """`fingerprints` are those of the project's traces, by their ids."""
    code = (__version__, VERSION, observations.stamp(miners), *(_edited_at(type(each)) for each in miners.values()))
    parts = (*code, repr(project), *sorted(fingerprints.values()))
    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()


@cache
def _edited_at(miner: type) -> str:
    """So that an author who changes how patterns are made sees the result, whatever the miner's version."""
    try:
        return str(Path(inspect.getfile(miner)).stat().st_mtime_ns)
    except (OSError, TypeError):  # It has no file.
        return ""


def mine(
    index: Index,
    project: Project,
    miners: Mapping[str, Miner],
    fingerprints: Mapping[str, str],
    warn: Callable[[str], None],
) -> Mining:
    current, traces = stamp(project, miners, fingerprints), index.traces(list(fingerprints))
    if (record := index.kept_patterns(project.id, current)) and (kept := _Record.unpacked(record)):
        findings = [evolve(each, project=project) for each in kept.findings]
        return Mining(current, History.of(project, traces, kept.notes), findings, was_kept=True)
    history, failures = History.of(project, traces, observations.load(index, miners, traces)), list[str]()
    findings = patterns.find(history, miners, failures.append)
    for failure in failures:
        warn(failure)
    notes = {name: msgspec.structs.replace(each, miners={}) for name, each in history.notes.items()}
    return Mining(current, evolve(history, notes=notes), findings, tuple(failures))


def keep(index: Index, minings: Iterable[Mining], miners: Mapping[str, Miner]) -> None:
    """It only saves time, so it is left undone where the index is read-only or another process is writing."""
    wanted = [each for each in minings if not (each.was_kept or each.failures)]
    if not wanted or not index.can_keep_patterns:
        return
    with suppress(UnwritableError), closing(Index.open(index.path, write=True)) as writable:
        writable.query(f"PRAGMA busy_timeout = {_PATIENCE_MS}")
        with writing.changing(writable):
            _put(writable, wanted, miners)


def _put(index: Index, minings: Sequence[Mining], miners: Mapping[str, Miner]) -> None:
    now = {trace_id: fingerprint for trace_id, _, fingerprint in index.fingerprints()}
    for mining in minings:
        history = mining.history
        # A trace may have been forgotten or redacted since it was mined, and its words must not come back.
        if stamp(history.project, miners, {name: now.get(name, "") for name in history.traces}) != mining.stamp:
            continue
        # The project may be spelt as memory has it, which is not redacted again with the index.
        record = _Record([evolve(each, project=Project()) for each in mining.findings], dict(history.notes))
        with suppress(TypeError, ValueError):  # A miner gave something that JSON cannot hold.
            index.put_row("patterns", project=history.project.id, stamp=mining.stamp, record=record.packed())
