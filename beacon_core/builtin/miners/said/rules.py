"""Rules that a person states, and corrections that they make more than once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from attrs import frozen

from beacon_core.builtin.miners import wording
from beacon_core.builtin.miners.said import language
from beacon_core.builtin.miners.said.remarks import Remark, sessions
from beacon_core.builtin.miners.wording import code, quote
from beacon_core.learning.symptoms import SAID
from beacon_core.model.pattern import Pattern
from beacon_core.text.cleaning import count
from beacon_core.text.terms import terms

SUGGESTED = 0.5


@frozen(eq=False)
class _Rule:
    remarks: tuple[Remark, ...]
    """The sentences of one prompt that make it up."""
    lasting: bool
    terms: frozenset[str]

    @property
    def text(self) -> str:
        return " ".join(each.text for each in self.remarks)


def patterns(remarks: Sequence[Remark]) -> Iterator[Pattern]:
    """A lone correction that may be about one task has a draft too, and a confidence below `SUGGESTED`."""
    groups: list[list[_Rule]] = []
    by_term: dict[str, list[list[_Rule]]] = defaultdict(list)
    for _, sentences in groupby(remarks, key=lambda each: (each.trace.id, each.note.events)):
        if rule := _rule(list(sentences)):
            alike = (group for term in sorted(rule.terms) for group in by_term[term][-50:] if _agree(rule, group[0]))
            if (group := next(alike, None)) is None:
                groups.append(group := [])
                for term in rule.terms:
                    by_term[term].append(group)
            group.append(rule)
    return map(_pattern, groups)


def complaints(remarks: Sequence[Remark]) -> Iterator[Pattern]:
    """Reproaches about how the work was done, and reasons given for stopping the agent. They have no draft."""
    for remark in remarks:
        note = remark.note
        signs = note.objection + (not language.PROCESS.isdisjoint(remark.words))
        if not signs or not note.reply or note.passing or not 2 < len(remark.words) < 20:
            continue
        if (signs := signs + language.reproaches(remark.text)) > 1:
            yield Pattern(
                kind="said",
                key=f"complaint {note.terms}",
                label=quote(remark.text, 200),
                occurrences=(remark.occurrence(),),
                confidence=0.2 + 0.05 * signs + 0.04 * ("!" in note.terms),
            )


def _rule(sentences: Sequence[Remark]) -> _Rule | None:
    if sentences[0].note.passing or not (stated := [each for each in sentences if _states_a_rule(each)]):
        return None
    # "Don't use npm here" is half a lesson without the "Use pnpm" after it.
    following = sentences[sentences.index(stated[-1]) + 1 :][:1]
    stated += [each for each in following if len(each.text) <= 60 and "?" not in each.text and _names_a_way(each)]
    found = frozenset(
        term for each in stated for term in each.note.terms.split() if term.lstrip("!") not in language.CHATTER
    )
    # Naming the program to use in place of another is a rule, however it is put.
    lasting = any(language.is_lasting(each.text) for each in stated) or any(
        len(each.note.programs) > 1 and "!" in each.note.terms for each in stated
    )
    return _Rule(tuple(stated), lasting, found) if len(found) > 1 else None


def _names_a_way(remark: Remark) -> bool:
    return bool(remark.note.programs) or language.imperative(remark.text).lower().startswith(("use ", "run "))


def _states_a_rule(remark: Remark) -> bool:
    note, elsewhere = remark.note, language.is_lasting_elsewhere(remark.text)
    if not elsewhere and not note.programs and language.PROCESS.isdisjoint(remark.words):
        return False  # It is about the product.
    order = language.imperative(remark.text)
    if len(order) > 160 or (remark.text.endswith(("?", "？")) and not language.is_order(order)):
        return False
    if elsewhere:
        return True
    if language.is_lasting(remark.text):
        return (
            language.is_order(order)
            or language.states_a_fact(order)
            or (bool(note.programs) and order.lower().startswith("always"))
        )
    return (
        note.reply
        and language.is_order(order)
        and (language.prefers(order) or (note.objection and bool(note.programs)))
    )


def _agree(one: _Rule, other: _Rule) -> bool:
    opposed = any(
        f"!{term}" in right and term not in right
        for left, right in ((one.terms, other.terms), (other.terms, one.terms))
        for term in left
        if f"!{term}" not in left
    )
    shared, sizes = len(one.terms & other.terms), (len(one.terms), len(other.terms))
    return not opposed and (2 * shared >= 0.7 * sum(sizes) or (shared == min(sizes) and one.lasting and other.lasting))


def _pattern(group: Sequence[_Rule]) -> Pattern:
    reach = sessions(rule.remarks[0] for rule in group)
    best = max(reversed(group), key=lambda rule: rule.lasting)
    if best.lasting:
        confidence = 0.85 if reach > 1 else 0.7
    else:
        corrected = sessions(
            rule.remarks[0]
            for rule in group
            if any(term[0] == "!" for term in rule.terms) or rule.remarks[0].note.objection
        )
        confidence = 0.72 if corrected > 1 else 0.45
    others = dict.fromkeys(rule.text for rule in group if rule.text != best.text)
    programs = sorted({program for each in best.remarks for program in each.note.programs})
    lines = [
        f"Said: {'; '.join(quote(each, 260) for each in (best.text, *list(others)[:2]))}",
        f"Evidence: said in {count(reach, 'session')}.",
    ]
    when = f"before running {' or '.join(map(code, programs))}" if programs else "in any task here"
    return Pattern(
        kind="said",
        key=f"rule {' '.join(sorted(group[0].terms))}",
        label=quote(best.text, 150),
        occurrences=tuple(rule.remarks[0].occurrence() for rule in dict.fromkeys([best, *reversed(group)])),
        confidence=confidence,
        draft=wording.lesson("correction", _title(best), when, lines, programs, False),
        signatures=tuple(dict.fromkeys(SAID + " ".join(sorted(set(terms(rule.text)))) for rule in group)),
    )


def _title(rule: _Rule) -> str:
    first, *more = (language.imperative(each.text) for each in rule.remarks)
    whole = "; ".join([first, *(each[:1].lower() + each[1:] for each in more)])
    title = wording.title(whole, first, *language.clauses(first)[:1], first)
    return title[:1].upper() + title[1:]
