"""The miner of what people say: rules that they state, and what they keep having to ask for."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from beacon_core.builtin.miners.said import chores, phrases, rules, templates
from beacon_core.builtin.miners.said.remarks import Note, observe, remarks_of
from beacon_core.model.pattern import Observed, Pattern

__all__ = ["Note", "observe", "patterns"]

_MOST_LONE = 40


def patterns(history: Sequence[Observed[Note]]) -> Iterator[Pattern]:
    remarks = remarks_of(history)
    corrections = list(rules.patterns(remarks))
    stated = [each for each in corrections if each.confidence >= rules.SUGGESTED]
    asked = list(chores.patterns(remarks))
    repeated = list(phrases.patterns(remarks, told=[each for each in (*stated, *asked) if len(each.occurrences) > 1]))
    yield from asked
    yield from repeated
    yield from templates.patterns(remarks)
    quoted = {each.text for pattern in (*asked, *repeated) if pattern.draft for each in pattern.occurrences}
    yield from (each for each in stated if not all(one.text in quoted for one in each.occurrences))
    # Whether these outlast their task is for a reader to judge.
    lone = [each for each in corrections if each.confidence < rules.SUGGESTED] + list(rules.complaints(remarks))
    quoted.update(each.text for pattern in stated for each in pattern.occurrences)
    unquoted = {each.occurrences[0].text: each for each in reversed(lone) if each.occurrences[0].text not in quoted}
    for pattern in sorted(unquoted.values(), key=lambda each: -each.confidence)[:_MOST_LONE]:
        yield evolve(pattern, draft=None)
