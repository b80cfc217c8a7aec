"""One session as a digest tells it, with its failures too, cut to a few thousand tokens."""

from collections.abc import Collection, Iterable
from functools import partial

from beacon_core.learning import runs
from beacon_core.learning.digest.conversation import Line, call_line, conversation
from beacon_core.model.event import Event
from beacon_core.model.trace import Trace
from beacon_core.text.anonymising import anonymous
from beacon_core.text.budget import tokens
from beacon_core.text.cleaning import count, cut_middle

_TOKENS = 5400
"""The heading, or the trace's summary in JSON, takes the rest of 6,000."""
_LONGEST_LINE = 3000


def brief(trace: Trace, events: Iterable[Event], statuses: Collection[str] = ()) -> tuple[list[str], int]:
    """Return the lines and the number of events shown. With `statuses`, only the calls that ended so."""
    clean = partial(anonymous, root=trace.tree or trace.info.cwd)
    if statuses:
        lines = [call_line(each, clean) for each in filter(runs.with_status(statuses), events)]
    else:
        lines, _ = conversation(events, clean, with_failures=True)
    texts = [str(each._replace(text=cut_middle(each.text, _LONGEST_LINE))) for each in lines]
    if tokens(texts) <= _TOKENS:
        return texts, len(texts)
    start, end = _fitting(texts), _fitting(texts[::-1])[::-1]
    return [*start, _gap(lines[len(start) : -len(end)]), *end], len(start) + len(end)


def _fitting(texts: list[str]) -> list[str]:
    kept: list[str] = []
    while tokens([*kept, texts[len(kept)]]) <= _TOKENS // 2:
        kept.append(texts[len(kept)])
    return kept


def _gap(lines: list[Line]) -> str:
    return f"… {count(len(lines), 'line')}, from #{lines[0].number}; `beacon memory digest --trace ID` has the rest"
