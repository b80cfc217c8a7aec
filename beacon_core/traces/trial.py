"""Running a normalizer for its author: what it makes of some files and where it fails, with nothing stored."""

import traceback
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from attrs import evolve, frozen

from beacon_core.errors import BeaconError, describe
from beacon_core.interfaces import Normalizer
from beacon_core.model.event import Event, Result
from beacon_core.model.times import timestamp
from beacon_core.model.trace import Item, Skipped, Source, Trace
from beacon_core.reading import shapes
from beacon_core.system import catalogue
from beacon_core.text.cleaning import count
from beacon_core.text.redaction import Redaction
from beacon_core.traces import assemble, chunks, drift

_NEED_TEXT = frozenset(("user_message", "agent_message", "agent_reasoning", "task", "session", "error"))


@frozen(kw_only=True)
class Problem:
    skipped: Skipped
    traceback: str = ""


@frozen(kw_only=True)
class Session:
    trace: Trace
    events: list[Event]
    """The first of them; `trace` has their number."""


@frozen(kw_only=True)
class Trial:
    """What came of one source, or of listing them."""

    path: Path
    part: str = ""
    sessions: tuple[Session, ...] = ()
    problems: tuple[Problem, ...] = ()
    notes: tuple[str, ...] = ()
    """What is allowed, but is often a slip."""


def try_location(normalizer: Normalizer, location: Path, redact: Redaction, *, limit: int) -> Iterator[Trial]:
    """Read each source, keeping `limit` events of a trace. Unlike a sync, it does not merge a session's sources."""
    sources, problems = _list_sources(normalizer, location, redact)
    if problems:
        yield Trial(path=location, problems=tuple(problems))
    for source in sources:
        yield _try_source(normalizer, source, redact, limit)


def unknown_harness(name: str, known: Collection[str]) -> BeaconError:
    """Return the error for a harness that no plugin reads, with the likeliest next step."""
    if name in catalogue.HARNESSES or f"harness_{name}" in catalogue.HARNESSES.values():
        step = catalogue.harness_hint(name)
    else:
        others = f", or give one of {', '.join(known)}" if known else ""
        step = f"check that `beacon plugins` lists normalizer:{name}{others}"
    return BeaconError(f"no plugin reads the harness {name}; {step}")


def traceback_of(error: BaseException) -> str:
    """Return a traceback without this module's frames. It may quote a harness's file."""
    report = traceback.TracebackException.from_exception(error)
    frames = [each for each in report.stack if each.filename != __file__]
    report.stack = traceback.StackSummary.from_list(frames)
    return "".join(report.format()).rstrip()


def _list_sources(normalizer: Normalizer, location: Path, redact: Redaction) -> tuple[list[Source], list[Problem]]:
    sources, problems = [], []
    try:
        for each in normalizer.sources(location):
            if isinstance(each, Source):
                sources.append(each)
            elif isinstance(each, Skipped):
                problems.append(_problem(each, None, location, redact))
            else:
                raise TypeError(f"sources() gave a {type(each).__name__}, not a Source")
    except (Exception, SystemExit) as error:
        problems.append(_problem(Skipped(reason=f"cannot list sessions: {describe(error)}"), error, location, redact))
    if not sources and not problems:
        reason = f"{normalizer.name} lists no source here; check the path, and the pattern in its sources()"
        problems.append(_problem(Skipped(reason=reason), None, location, redact))
    return sources, problems


def _try_source(normalizer: Normalizer, source: Source, redact: Redaction, limit: int) -> Trial:
    watcher = _Watcher()
    with watcher.catching_causes():
        reading = assemble.assemble(lambda: watcher.watch(lambda: normalizer.read(source)), normalizer.name, redact)
    causes = {assemble.safe_reason(reason, redact): error for reason, error in watcher.causes.items()}
    skipped = reading.skipped or _why_nothing(normalizer, source, reading)
    return Trial(
        path=source.path,
        part=source.part,
        sessions=tuple(
            Session(trace=each.trace, events=list(islice(chunks.join(each.blobs), limit))) for each in reading.traces
        ),
        problems=tuple(_problem(each, causes.get(each.reason), source.path, redact) for each in skipped),
        notes=(*watcher.notes(), *(note for each in reading.traces for note in _trace_notes(each.trace))),
    )


def _problem(skipped: Skipped, cause: BaseException | None, path: Path, redact: Redaction) -> Problem:
    return Problem(
        skipped=evolve(skipped, path=skipped.path or str(path), reason=redact(skipped.reason)),
        traceback=redact(traceback_of(cause)) if cause else "",
    )


def _why_nothing(normalizer: Normalizer, source: Source, reading: assemble.Reading) -> list[Skipped]:
    if reading.traces or reading.copied:
        return []
    if not reading.understood:
        return [Skipped(reason="read() gave no TraceInfo, which means that it does not know this format")]
    if reading.holds_messages or drift.holds_a_reply(source, normalizer):
        return [Skipped(reason="it holds messages, but read() gave no event")]
    return []


def _trace_notes(trace: Trace) -> Iterator[str]:
    info = trace.info
    if not (info.cwd or info.root or info.remote_url or info.parent_id or info.continues):
        yield f"{trace.id} has no `cwd`, so Beacon may not find its project"
    if not trace.started_at:
        yield f"{trace.id} has no time, so it cannot be ordered among other sessions"


class _Watcher:
    """Sees a stream on its way to the core, which keeps no exceptions and drops some items without a word."""

    def __init__(self) -> None:
        self.causes: dict[str, BaseException] = {}
        """By the reason that was given for it, the first exception of each kind."""
        self._call_ids: set[str] = set()
        self._slips: Counter[tuple[str, str]] = Counter()

    @contextmanager
    def catching_causes(self) -> Iterator[None]:
        token = shapes.causes.set(self.causes)
        try:
            yield
        finally:
            shapes.causes.reset(token)

    def watch(self, read: Callable[[], Iterable[Item]]) -> Iterator[Item]:
        try:
            for item in read():
                self._see(item)
                yield item
        except (Exception, SystemExit) as error:
            self.causes[f"reading stopped: {describe(error)}"] = error
            raise

    def notes(self) -> Iterator[str]:
        for (noun, slip), number in self._slips.items():
            yield f"{count(number, noun)} {slip}"

    def _see(self, item: Item) -> None:
        if isinstance(item, Event):
            self._call_ids.add(item.call_id)
            if item.type in _NEED_TEXT and not item.text.strip():
                self._slips[f"{item.type} event", "had no `text`, and Beacon leaves those out"] += 1
            if item.timestamp and not timestamp(item.timestamp):
                self._slips["event", "had a `timestamp` that is not ISO 8601, and Beacon leaves that out"] += 1
        elif isinstance(item, Result) and item.call_id not in self._call_ids:
            self._slips["result", "had the `call_id` of no earlier event, and Beacon leaves those out"] += 1
