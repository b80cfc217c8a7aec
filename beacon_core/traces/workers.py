"""Running plugins on many items, in several processes when there is enough to repay starting them."""

import gc
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from attrs import frozen

from beacon_core.environment import Environment
from beacon_core.registry import Registry

T = TypeVar("T")
R = TypeVar("R")
_WORTH_PROCESSES = 24 << 20
_BATCH_BYTES = 6 << 20
_BATCH_JOBS = 64
_MAX_PROCESSES = 8
_registry: Registry


@frozen
class Workers:
    environment: Environment
    registry: Registry

    def run(
        self, task: Callable[[Registry, T], R], items: Iterable[T], size_of: Callable[[T], int], total: int
    ) -> Iterator[list[tuple[T, R]]]:
        """Yield each item with its result, in batches and in order.

        `task` is a module-level function or a `partial` of one, so that it can be named to another process.
        Sizes, and their `total`, are in bytes of a transcript that takes as long to read.
        """
        batches = _batches(items, size_of)
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        started = deque(islice(batches, min(cores, _MAX_PROCESSES)))
        if len(started) > 1 and total >= _WORTH_PROCESSES:
            yield from self._in_processes(task, started, batches)
        # Also whatever is left if processes cannot be started here, or one died.
        for batch in chain(started, batches):
            yield [(item, task(self.registry, item)) for item in batch]

    def _in_processes(
        self, task: Callable[[Registry, T], R], started: deque[list[T]], batches: Iterator[list[T]]
    ) -> Iterator[list[tuple[T, R]]]:
        """Use a process for each of `started`, and leave there the batches that were taken but not yielded."""
        import multiprocessing
        from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

        # A fork starts with its imports done, but is safe only on Linux and before any other thread.
        method = "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"
        processes = len(started)
        try:
            pool = ProcessPoolExecutor(processes, multiprocessing.get_context(method), _start, (self.environment,))
        except (OSError, NotImplementedError):
            return
        running: deque[Future[list[R]]] = deque()
        try:
            while started:
                started.extend(islice(batches, 3 * processes - len(started)))
                try:
                    while len(running) < len(started):
                        running.append(pool.submit(_run_batch, task, started[len(running)]))
                    results = running.popleft().result()
                except (BrokenExecutor, OSError):
                    return
                yield list(zip(started.popleft(), results, strict=True))
        finally:
            pool.shutdown(wait=not started, cancel_futures=True)


def _batches(items: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    batch: list[T] = []
    size = 0
    for item in items:
        batch.append(item)
        if (size := size + size_of(item)) >= _BATCH_BYTES or len(batch) >= _BATCH_JOBS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _start(environment: Environment) -> None:
    import signal

    global _registry
    sys.stdout = sys.stderr  # For what plugins print.
    # Parsing makes millions of short-lived objects and no cycles.
    gc.set_threshold(100_000)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # The parent has already reported any broken plugin.
    _registry = Registry(environment, warn=lambda _: None)


def _exit_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_batch(task: Callable[[Registry, T], R], batch: list[T]) -> list[R]:
    return [task(_registry, item) for item in batch]
