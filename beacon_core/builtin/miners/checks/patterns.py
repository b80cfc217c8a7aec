"""Grouping what checks report by rule, message or test. The message is its own advice, so there is no draft."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from attrs import evolve, frozen

from beacon_core import Observed, Occurrence, Pattern, Trace
from beacon_core.builtin.miners import error_lines, places, slips
from beacon_core.builtin.miners.checks.observing import NAME_IN_QUOTES, Note
from beacon_core.builtin.miners.wording import code, commonest, counted


@frozen(eq=False)
class _Report:
    trace: Trace
    origin: str
    note: Note

    @property
    def run(self) -> tuple[str, int]:
        return self.trace.id, self.note.events[0]

    @property
    def file(self) -> str:
        return places.relative(places.absolute(self.note.file), self.trace)


def patterns(history: Sequence[Observed[Note]]) -> Iterator[Pattern]:
    by_key: dict[str, list[_Report]] = defaultdict(list)
    for report in _named([_Report(each.trace, each.origin, note) for each in history for note in each.observations]):
        by_key[report.note.key].append(report)
    return map(_pattern, _tests_joined([found for found in by_key.values() if _sessions(found) > 1]))


def _sessions(reports: Iterable[_Report]) -> int:
    return len({each.origin for each in reports})


def _named(every: Sequence[_Report]) -> list[_Report]:
    """Give each nameless report the rule of another with its message. Cut output may have lost the name."""
    rules = {each.note.text: each.note for each in every if each.note.sort == "rule" and each.note.text}
    return [
        evolve(each, note=evolve(each.note, key=rule.key, name=rule.name, sort="rule"))
        if not each.note.name and (rule := rules.get(each.note.text))
        else each
        for each in every
    ]


def _tests_joined(groups: Sequence[list[_Report]]) -> Iterator[list[_Report]]:
    """Tests that mostly fail in the same runs have one cause. Each group stays oldest first."""
    yield from (group for group in groups if group[0].note.sort != "test")
    joined: dict[str, list[_Report]] = {}
    holders: dict[tuple[str, int], str] = {}
    for group in sorted((each for each in groups if each[0].note.sort == "test"), key=len, reverse=True):
        runs, key = list(dict.fromkeys(each.run for each in group)), group[0].note.key
        for other, shared in Counter(holders[run] for run in runs if run in holders).most_common(1):
            key = other if 2 * shared > len(runs) else key
        joined.setdefault(key, []).extend(group)
        for run in runs:
            holders.setdefault(run, key)
    yield from (sorted(group, key=lambda each: (each.trace.started_at, each.run)) for group in joined.values())


def _pattern(found: Sequence[_Report]) -> Pattern:
    first, (key, *aliases) = _clearest(found), dict.fromkeys(each.note.key for each in found)
    occurrences: dict[tuple[str, int], Occurrence] = {}
    for each in (first, *sorted(reversed(found), key=lambda each: not each.note.rerun)):
        note = each.note
        text = ": ".join(filter(None, (note.name if note.sort == "test" else each.file or note.name, note.text)))
        occurrence = Occurrence(trace_id=each.trace.id, events=note.events, text=text, calls=note.calls)
        occurrences.setdefault(each.run, occurrence)
    name = first.note.key if first.note.name not in ("", "typecheck") else ""
    if aliases:
        name += f" and {counted(len(aliases), 'other test')}"
    ran = Counter(job for each in found for job in each.note.jobs)
    job = max(first.note.jobs, key=lambda each: ran[each])
    return Pattern(
        kind="check",
        key=key,
        aliases=tuple(aliases),
        label=": ".join(filter(None, (code(job), name, first.note.text))),
        occurrences=tuple(occurrences.values()),
        confidence=_confidence(first.note.sort, found),
        signatures=tuple(commonest(filter(None, (each.note.signature for each in found)), None)),
    )


def _confidence(sort: str, found: Sequence[_Report]) -> float:
    if sort == "rule":
        return 0.5
    is_mended = sort == "compiler" and 2 * sum(each.note.edited for each in found) > len(found)
    messages = ((each.origin, each.note.text) for each in found)
    return slips.CONFIDENCE if is_mended and slips.is_scattered(messages) else 0.35


def _clearest(found: Sequence[_Report]) -> _Report:
    """A report with the commonest message and check: one whose check was run again if there is one, and a short one."""
    openings = {
        each: tuple(error_lines.template(NAME_IN_QUOTES.sub(" ", each.note.text)).split()[:4]) for each in found
    }
    messages, jobs = Counter(openings.values()), Counter(job for each in found for job in each.note.jobs)

    def clarity(report: _Report) -> tuple[bool, int, int, bool, int]:
        note = report.note
        usual = max(jobs[job] for job in note.jobs)
        return bool(note.text), messages[openings[report]], usual, note.rerun, -len(note.text)

    return max(reversed(found), key=clarity)
