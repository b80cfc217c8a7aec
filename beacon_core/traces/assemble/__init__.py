"""Turning a normalizer's stream into redacted, bounded traces, without holding a session in memory."""

from collections.abc import Callable, Container, Iterable, Iterator
from copy import copy

from attrs import evolve, frozen

from beacon_core.errors import describe
from beacon_core.model.event import Event, Result, Rewind
from beacon_core.model.trace import Item, Skipped, TraceInfo, trace_id
from beacon_core.text.cleaning import cut
from beacon_core.text.redaction import Redaction, RedactionError
from beacon_core.traces.assemble.builder import Assembled, Builder, Settings
from beacon_core.traces.growth import Checksum

VERSION = "2"
"""Change it when the same stream would be stored differently; every source is then read again."""

MAX_SKIPPED = 200
_RUN_SIZE = 1 << 20
_ITEM_SIZE = 1 << 10


@frozen(kw_only=True)
class Reading:
    traces: list[Assembled]
    skipped: list[Skipped]
    understood: bool
    """The source named at least one session, even an empty one."""
    complete: bool
    """False when reading stopped on an error, so that it is worth trying again."""
    copied: bool = False
    """It holds another session's history, which was left out."""
    holds_messages: bool = False
    """It names a session that gave no event, although it has messages."""
    checksum: Checksum | None = None
    """Of the source's file, just before it was read."""
    grew_from: Checksum | None = None
    """If only the end of the file was read, the checksum that its start was found to have."""
    bookmark: bytes = b""
    """From which the next reading can go on."""


def assemble(
    read: Callable[[], Iterable[Item]], harness: str, redact: Redaction, copies: Container[int] = ()
) -> Reading:
    """Run `read` to its end or its first error, leaving out events whose key hash is in `copies`."""
    assembly = Assembly(Settings(harness, redact, copies))
    assembly.take(read)
    return assembly.reading()


class Assembly:
    """The traces of one source, as far as it has been read."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._builders: dict[str, Builder] = {}
        self._current = Builder(settings)
        self._skipped: list[Skipped] = []
        self._unlisted = 0
        self._last_unlisted: list[Skipped] = []
        self._complete = True
        self._stopped = False

    def take(self, read: Callable[[], Iterable[Item]]) -> None:
        """Run `read` to its end or its first error, after which nothing more is taken."""
        try:
            for item in () if self._stopped else _read_ahead(read()):
                try:
                    if isinstance(item, Event):
                        self._current.add(item)
                    elif isinstance(item, Result):
                        self._current.finish(item)
                    else:
                        self._take_other(item)
                except RedactionError as error:
                    self._complete = False
                    if (withheld := Skipped(reason=str(error))) not in self._skipped:
                        self._skipped.append(withheld)
        except (Exception, SystemExit) as error:
            self._complete, self._stopped = False, True
            self._skipped.append(Skipped(reason=f"reading stopped: {describe(error)}"))

    def reading(self) -> Reading:
        builders, skipped = self._builders.values(), [*self._skipped]
        if self._unlisted > 1:
            skipped.append(Skipped(reason=f"{self._unlisted - 1} more lines or records were skipped"))
        skipped += self._last_unlisted  # It may say why reading ended.
        return Reading(
            traces=[builder.build() for builder in builders if builder.summary.count and builder.info],
            skipped=[evolve(each, reason=safe_reason(each.reason, self.settings.redact)) for each in skipped],
            understood=bool(builders),
            complete=self._complete,
            copied=any(builder.is_copy for builder in builders),
            holds_messages=any(builder.lost_its_messages for builder in builders),
        )

    def secrets_by_trace(self) -> dict[str, frozenset[str]]:
        """Return the secrets whose copies are hidden, for each trace that has any."""
        builders = self._builders or {"": self._current}
        return {name: frozenset(each.secrets) for name, each in builders.items() if each.secrets}

    def secrets(self) -> set[str]:
        return set().union(*self.secrets_by_trace().values())

    def snapshot(self) -> "Assembly":
        """Return a copy that is fit to store, and that can take the rest of the source. Pickle it at once."""
        other = copy(self)
        snapshots = {id(each): each.snapshot() for each in {self._current, *self._builders.values()}}
        other._builders = {name: snapshots[id(each)] for name, each in self._builders.items()}
        other._current = snapshots[id(self._current)]
        return other

    def _take_other(self, item: object) -> None:
        if isinstance(item, TraceInfo):
            name = trace_id(item.harness or self.settings.harness, item.session_id)
            if name not in self._builders:
                # The first session owns the events that came before it was named.
                self._builders[name] = Builder(self.settings) if self._builders else self._current
            self._current = self._builders[name]
            self._current.describe(item)
        elif isinstance(item, Rewind):
            self._current.rewind(item)
        elif not isinstance(item, Skipped):
            hint = "; use `yield from` for several items" if isinstance(item, list | Iterator) else ""
            raise TypeError(f"the normalizer yielded a {type(item).__name__}{hint}")
        elif len(self._skipped) < MAX_SKIPPED:
            self._skipped.append(item)
        else:
            self._unlisted, self._last_unlisted = self._unlisted + 1, [item]


def _read_ahead(items: Iterable[Item]) -> Iterator[Item]:
    """Yield the items in runs. Taking turns with the redactors item by item costs 7% in the processor's caches."""
    run: list[Item] = []
    size = 0
    try:
        for item in items:
            run.append(item)
            size += _ITEM_SIZE
            if isinstance(item, Event):
                size += len(item.output) + len(item.text) + len(item.diff) + len(item.arguments) + len(item.command)
            elif isinstance(item, Result):
                size += len(item.output)
            if size > _RUN_SIZE:
                yield from run
                run, size = [], 0
    except (Exception, SystemExit):
        yield from run
        raise
    yield from run


def safe_reason(reason: str, redact: Redaction) -> str:
    try:
        return cut(redact(reason), 400)
    except RedactionError as error:
        return str(error)
