"""What a check reported, in its place in the history, and what several such reports have in common."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from attrs import frozen

from beacon_core.builtin.miners import error_lines, places
from beacon_core.builtin.miners.checks.observing import FINER_RULE, NAME_IN_QUOTES, Note
from beacon_core.builtin.miners.wording import commonest
from beacon_core.model.trace import Trace
from beacon_core.text.regex import lazy

_SUPPRESSES = lazy(r"(?i)nolint|noqa|nosec|-disable|-ignore|type: ignore|#\[allow|pragma|suppress")
_WORD = lazy(r"[A-Za-z%<][\w.]{1,30}")
_MOST_COMPARED = 2000


@frozen(eq=False)
class Report:
    trace: Trace
    origin: str
    note: Note

    @property
    def file(self) -> str:
        return places.relative(places.absolute(self.note.file), self.trace)

    @property
    def day(self) -> str:
        return self.trace.started_at[:10]


def sessions(reports: Iterable[Report]) -> int:
    return len({each.origin for each in reports})


def days(reports: Iterable[Report]) -> int:
    return len({each.day for each in reports})


def job(reports: Iterable[Report]) -> str:
    return commonest(name for each in reports for name in each.note.jobs)[0]


def grouped(reports: Iterable[Report], key: Callable[[Report], str]) -> dict[str, list[Report]]:
    """Those seen in most sessions first."""
    groups: dict[str, list[Report]] = defaultdict(list)
    for each in reports:
        groups[key(each)].append(each)
    return dict(sorted(groups.items(), key=lambda pair: -sessions(pair[1])))


def messages(reports: Sequence[Report]) -> list[str]:
    """The shortest wording of each of the two commonest."""

    def opening(report: Report) -> str:
        return " ".join(error_lines.template(NAME_IN_QUOTES.sub(" ", report.note.text)).split()[:4])

    first, *others = grouped(reports, opening).values()
    shown = [first, *(group for group in others[:1] if sessions(group) > 1)]
    return [min((each.note.text for each in group), key=len) for group in shown]


def usual_fix(reports: Sequence[Report], every: Sequence[Report]) -> str:
    """A line that shows how agents satisfied a rule: its words recur in fixes for that rule, and seldom for others."""
    lines = {line: each.origin for each in reports for line in each.note.added if not _SUPPRESSES.search(line)}
    own = {(origin, word) for line, origin in lines.items() for word in _WORD.findall(line)}
    spread = Counter(word for _, word in own)
    others = [line for each in every if each.note.key != reports[0].note.key for line in each.note.added]
    elsewhere = Counter(word for line in others[-_MOST_COMPARED:] for word in set(_WORD.findall(line)))
    telling = {
        word
        for word, times in spread.items()
        if times >= max(3, len(set(lines.values())) / 2) and 10 * elsewhere[word] <= min(len(others), _MOST_COMPARED)
    }
    best = max(lines, key=lambda line: (len(telling.intersection(_WORD.findall(line))), -len(line)), default="")
    return best if telling.intersection(_WORD.findall(best)) else ""


def gist(reports: Sequence[Report]) -> str:
    """The first clause of the message, if that is the same in many sessions and so is not about one case."""

    def first_clause(report: Report) -> str:
        text = report.note.text
        text = text[finer.end() :] if (finer := FINER_RULE.match(text)) else text
        text = re.sub(r" \(.*?\)", "", NAME_IN_QUOTES.sub(unless_usual, text.partition(" [")[0])).partition(": ")[0]
        return re.sub(r"\b\d+\b", "N", text).rstrip(".")

    def unless_usual(name: re.Match[str]) -> str:
        return name[0] if 3 * names[name[0]] > 2 * len(reports) else "X"

    names = Counter(name for each in reports for name in set(NAME_IN_QUOTES.findall(each.note.text)))

    text, group = next(iter(grouped(reports, first_clause).items()))
    return (
        text
        if sessions(group) >= max(3, sessions(reports) / 3)
        and text.count(" ") > 1
        and not re.search(r"[a-z][A-Z]", text)
        else ""
    )
