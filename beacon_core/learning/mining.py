"""A project's findings, worked out once and kept in the index until something that they rest on changes."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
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
from beacon_core.traces import writing
from beacon_core.traces.index import Index
from beacon_core.traces.workers import Workers
from beacon_core.version import __version__

VERSION = "2"
"""Change it whenever the miners' patterns would be ranked, cleaned or stored differently."""


@frozen
class Mining:
    stamp: str
    history: History
    """Its notes have no observations, which are large and have served their purpose."""
    findings: list[Finding]
    failures: tuple[str, ...] = ()
    """Of miners. The findings are then not kept, so that each is tried, and named, again next time."""


class _Record(Packable, frozen=True):
    findings: list[Finding]
    notes: dict[str, Notes]


def _stamp(project: Project, miners: Mapping[str, Miner], fingerprints: Mapping[str, str]) -> str:
    """`fingerprints` are those of the project's traces, by their ids."""
    code = (__version__, VERSION, observations.stamp(miners), *(_edited_at(type(each)) for each in miners.values()))
    parts = (*code, repr(project), *sorted(fingerprints.values()))
    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()


@cache
def _edited_at(miner: type) -> str:
    """Return when a miner's file last changed, so that its author sees an edit without raising its version."""
    try:
        return str(Path(inspect.getfile(miner)).stat().st_mtime_ns)
    except (OSError, TypeError):  # It has no file.
        return ""


def mine(
    index: Index, workers: Workers, projects: Sequence[tuple[Project, Mapping[str, str]]], warn: Callable[[str], None]
) -> list[Mining]:
    """Return the findings of each project, which comes with its traces' fingerprints. New ones are kept."""
    miners = workers.registry.all(Miner)
    stamps = [_stamp(project, miners, fingerprints) for project, fingerprints in projects]
    histories = [History.of(project, index.traces(list(fingerprints)), {}) for project, fingerprints in projects]
    found = {stamp: kept for stamp, each in zip(stamps, histories, strict=True) if (kept := _kept(index, stamp, each))}
    if unmined := {stamp: each for stamp, each in zip(stamps, histories, strict=True) if stamp not in found}:
        traces = [trace for each in unmined.values() for trace in each.traces.values()]
        observed = observations.Observations(index, workers, traces)
        found |= {stamp: _mined(stamp, each, observed, miners, warn) for stamp, each in unmined.items()}
        if sound := [found[stamp] for stamp in unmined if not found[stamp].failures]:
            writing.if_writable(index, lambda writable: _put(writable, sound, miners))
    return [found[stamp] for stamp in stamps]


def _kept(index: Index, stamp: str, history: History) -> Mining | None:
    rows = index.query("SELECT record FROM findings WHERE project = ? AND stamp = ?", history.project.id, stamp)
    if not (rows and (kept := _Record.unpacked(rows[0][0]))):
        return None
    findings = [evolve(each, project=history.project) for each in kept.findings]
    return Mining(stamp, evolve(history, notes=kept.notes), findings)


def _mined(
    stamp: str,
    history: History,
    observed: observations.Observations,
    miners: Mapping[str, Miner],
    warn: Callable[[str], None],
) -> Mining:
    notes, failures = {name: observed.of(trace) for name, trace in history.traces.items()}, list[str]()
    findings = patterns.find(evolve(history, notes=notes), miners, failures.append)
    for failure in failures:
        warn(failure)
    notes = {name: msgspec.structs.replace(each, miners={}) for name, each in notes.items()}
    return Mining(stamp, evolve(history, notes=notes), findings, tuple(failures))


def _put(index: Index, minings: Sequence[Mining], miners: Mapping[str, Miner]) -> None:
    now = {trace_id: fingerprint for trace_id, _, fingerprint in index.fingerprints()}
    for mining in minings:
        history = mining.history
        # A trace may have been forgotten or redacted since it was mined, and its words must not come back.
        if _stamp(history.project, miners, {name: now.get(name, "") for name in history.traces}) != mining.stamp:
            continue
        # The project may be spelt as memory has it, which is not redacted again with the index.
        record = _Record([evolve(each, project=Project()) for each in mining.findings], dict(history.notes))
        with suppress(TypeError, ValueError):  # A miner gave something that JSON cannot hold.
            index.put_row("findings", project=history.project.id, stamp=mining.stamp, record=record.packed())
