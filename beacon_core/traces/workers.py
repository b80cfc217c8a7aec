"""Reading many sources, in several processes when there is enough to repay starting them."""

import gc
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial
from typing import TypeAlias

from attrs import evolve, frozen

from beacon_core.environment import Environment
from beacon_core.interfaces import Normalizer
from beacon_core.model.event import Event
from beacon_core.model.trace import Source, Trace
from beacon_core.registry import Registry
from beacon_core.traces import chunks, drift, growth
from beacon_core.traces.assemble import Analysis, Reading, assemble
from beacon_core.traces.records import SourceKey, storable

_WORTH_PROCESSES = 24 << 20
_BATCH_BYTES = 12 << 20
_BATCH_JOBS = 64
_MAX_PROCESSES = 8
Analyse: TypeAlias = Callable[[Registry, Trace, Iterable[Event]], tuple[str, str | bytes]]
"""A module-level function, so that it can be named to another process."""
_worker: "Reader"


@frozen
class Job:
    normalizer: str
    source: Source

    @property
    def key(self) -> SourceKey:
        return SourceKey(self.normalizer, storable(self.source.path), self.source.part)


@frozen
class Done:
    job: Job
    reading: Reading


class Reader:
    def __init__(self, environment: Environment, registry: Registry, analyse: Analyse) -> None:
        self.redact = registry.redaction()
        self._environment = environment
        self._normalizers = registry.all(Normalizer)
        self._registry = registry
        self._analyse = analyse

    def one(self, job: Job, copies: Container[int] = ()) -> Reading:
        normalizer, source = self._normalizers[job.normalizer], job.source
        checksum = growth.checksum(source)
        reading = assemble(partial(normalizer.read, source), normalizer.name, self.redact, copies)
        if not (reading.traces or reading.copied or reading.holds_messages):
            return evolve(reading, holds_messages=drift.holds_a_reply(source, normalizer))
        analyse = partial(self._analyse, self._registry)
        traces = [
            evolve(each, analysis=Analysis(*analyse(each.trace, chunks.join(each.blobs)))) for each in reading.traces
        ]
        return evolve(reading, traces=traces, checksum=checksum)

    def all(self, jobs: Sequence[Job]) -> Iterator[list[Done]]:
        """Batches of readings, in the order of `jobs`."""
        batches = deque(_batches(jobs))
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        processes = min(cores, len(batches), _MAX_PROCESSES)
        if processes > 1 and sum(job.source.size for job in jobs) >= _WORTH_PROCESSES:
            yield from _in_processes(self._environment, self._analyse, batches, processes)
        # Also whatever is left if processes cannot be started here, or one died.
        for batch in batches:
            yield [Done(job, self.one(job)) for job in batch]


def _batches(jobs: Sequence[Job]) -> Iterator[list[Job]]:
    batch: list[Job] = []
    size = 0
    for job in jobs:
        batch.append(job)
        if (size := size + job.source.size) >= _BATCH_BYTES or len(batch) >= _BATCH_JOBS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _in_processes(
    environment: Environment, analyse: Analyse, batches: deque[list[Job]], processes: int
) -> Iterator[list[Done]]:
    """Takes from `batches` only what it has yielded."""
    import multiprocessing
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    # A fork starts with its imports done, but is safe only on Linux and before any other thread.
    method = "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"
    try:
        pool = ProcessPoolExecutor(processes, multiprocessing.get_context(method), _start, (environment, analyse))
    except (OSError, NotImplementedError):
        return
    running: deque[Future[list[Reading]]] = deque()
    try:
        while batches:
            try:
                while len(running) < min(len(batches), 2 * processes + 1):
                    running.append(pool.submit(_read_batch, batches[len(running)]))
                readings = running.popleft().result()
            except (BrokenExecutor, OSError):
                return
            yield list(map(Done, batches.popleft(), readings))
    finally:
        pool.shutdown(wait=not batches, cancel_futures=True)


def _start(environment: Environment, analyse: Analyse) -> None:
    import signal

    global _worker
    sys.stdout = sys.stderr  # For what plugins print.
    # Parsing makes millions of short-lived objects and no cycles.
    gc.set_threshold(100_000)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # The parent has already reported any broken plugin.
    _worker = Reader(environment, Registry(environment, warn=lambda _: None), analyse)


def _exit_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _read_batch(batch: list[Job]) -> list[Reading]:
    return [_worker.one(job) for job in batch]
