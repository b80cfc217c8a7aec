"""Phrases that people repeat from session to session, in any language."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise

from attrs import frozen

from beacon_core.builtin.miners import wording
from beacon_core.builtin.miners.said import language
from beacon_core.builtin.miners.said.remarks import Remark, sessions, varied
from beacon_core.builtin.miners.wording import commonest, quote
from beacon_core.model.memory import Lesson
from beacon_core.model.pattern import Pattern
from beacon_core.text.cleaning import count
from beacon_core.text.terms import is_unspaced

_MOST = 40
"""Phrases looked at closely."""
_UNSPACED_RUN = 3
"""Overlapping pairs of characters that make a phrase, in a script without spaces."""


@frozen
class _Phrase:
    terms: str
    remarks: list[Remark]
    sessions: int

    def share(self, test: Callable[[Remark], bool]) -> float:
        return sum(map(test, self.remarks)) / len(self.remarks)


def patterns(remarks: Sequence[Remark], told: Sequence[Pattern]) -> Iterator[Pattern]:
    """`told` are the patterns that some of these remarks already make."""
    ordinary = Counter(chain.from_iterable(each.words for each in remarks))
    talking = len({each.origin for each in remarks})
    least = max(3, min(0.07 * talking, 6), 0.03 * talking)  # In a long history, a few requests are no habit.
    candidates = sorted(_candidates(remarks), key=lambda each: (-_worth(each, ordinary), each.terms))[: 4 * _MOST]
    judged = [(phrase, _is_habit(phrase, ordinary, least)) for phrase in candidates]
    taken = [{(each.trace_id, each.events[0]) for each in pattern.occurrences} for pattern in told]
    # Of overlapping phrases, as in one long sentence that is often pasted, the first is taken.
    for phrase, is_habit in sorted(judged, key=lambda pair: not pair[1]):
        prompts = {(each.trace.id, each.note.events[0]) for each in phrase.remarks}
        if len(taken) >= _MOST or any(len(prompts & other) > 0.6 * len(prompts) for other in taken):
            continue
        if is_habit or (phrase.sessions > 2 and phrase.share(_is_request) >= 0.5):
            taken.append(prompts)
            yield _pattern(phrase, _confidence(phrase, ordinary), is_habit)


def _candidates(remarks: Sequence[Remark]) -> Iterator[_Phrase]:
    holders: dict[str, list[Remark]] = defaultdict(list)
    for remark in remarks:
        for phrase in dict.fromkeys(_phrases(remark.note.terms.split())):
            holders[phrase].append(remark)
    for text, found in holders.items():
        if len(found) > 2 and _says_something(text) and not _names_the_product(text, found):
            yield _Phrase(text, found, sessions(found))


def _names_the_product(phrase: str, remarks: Sequence[Remark]) -> bool:
    words = set(phrase.split()) - language.ROUTINE
    in_code = (any(words.intersection(pair.split()) for pair in each.note.in_code) for each in remarks)
    return sum(in_code) >= 0.3 * len(remarks)


def _phrases(terms: Sequence[str]) -> Iterator[str]:
    for position, (one, other) in enumerate(pairwise(terms)):
        if one.isascii() or not (is_unspaced(one) and is_unspaced(other)):
            yield f"{one} {other}"
        elif len(run := terms[position : position + _UNSPACED_RUN]) == _UNSPACED_RUN:
            yield " ".join(run)


def _says_something(phrase: str) -> bool:
    words = [each.lstrip("!") for each in phrase.split()]
    if any(word in language.CHATTER or word.isdigit() or len(word) < 2 for word in words) or words[0] in words[1]:
        return False
    return phrase.startswith("!") or not language.ROUTINE.issuperset(words)


def _bond(phrase: _Phrase, ordinary: Counter[str]) -> float:
    """How much of the use of its rarest word is in this phrase. Near 1 for a set phrase, near 0 for chance."""
    return min(len(phrase.remarks) / min(ordinary[each.lstrip("!")] for each in phrase.terms.split()), 1)


def _worth(phrase: _Phrase, ordinary: Counter[str]) -> float:
    return phrase.sessions * math.sqrt(_bond(phrase, ordinary))


def _is_habit(phrase: _Phrase, ordinary: Counter[str], least: float) -> bool:
    """A set phrase that is itself the order, in answer to the agent's work, on several days."""
    if phrase.sessions < least or _bond(phrase, ordinary) < 0.55 or phrase.share(lambda each: each.note.reply) < 0.5:
        return False
    if len({each.trace.started_at[:10] for each in phrase.remarks}) < 3:
        return False
    urged = _orders(phrase)
    if len(urged) < 0.4 * len(phrase.remarks) or sessions(remark for remark, _ in urged) < 2:
        return False
    # An order that is mostly words of one task would make a title of that task.
    order = set(language.signed_terms(_most_usual([clause for _, clause in urged])))
    reach = [sessions(each for each in phrase.remarks if term.lstrip("!") in each.words) for term in order]
    return 3 * sum(each > 1 for each in reach) >= 2 * len(order)


def _is_request(remark: Remark) -> bool:
    return remark.note.objection or language.asks(remark.text) or not language.is_english(remark.text)


def _confidence(phrase: _Phrase, ordinary: Counter[str]) -> float:
    """Higher for what is about how the work is done, and for what is said with some impatience."""
    process = phrase.share(lambda each: not language.PROCESS.isdisjoint(each.words))
    impatient = phrase.share(lambda each: each.note.objection or language.reproaches(each.text))
    return 0.3 + 0.1 * process + 0.1 * min(2 * impatient, 1) + 0.1 * _bond(phrase, ordinary)


def _orders(phrase: _Phrase) -> list[tuple[Remark, str]]:
    """The clauses that ask for it. In a language whose orders are unknown: those repeated word for word."""
    wanted = phrase.terms.replace("!", "")
    found = [
        (remark, clause)
        for remark in phrase.remarks
        for clause in language.clauses(remark.text)
        if wanted in " ".join(language.signed_terms(clause)).replace("!", "")
    ]
    times = Counter(clause for _, clause in found)

    def is_refrain(remark: Remark, clause: str) -> bool:
        foreign = not language.is_english(clause) and not remark.text.endswith(("?", "？"))
        return foreign and times[clause] > 2 and len(language.signed_terms(clause)) > 3

    return [(remark, clause) for remark, clause in found if language.urges(clause) or is_refrain(remark, clause)]


def _pattern(phrase: _Phrase, confidence: float, is_habit: bool) -> Pattern:
    shown = varied(phrase.remarks, 3)
    return Pattern(
        kind="said",
        key=f"phrase {phrase.terms}",
        label=f"{quote(_as_written(phrase, shown[0]))}, as in {quote(shown[0].text, 150)}",
        occurrences=tuple(each.occurrence() for each in dict.fromkeys([*shown, *reversed(phrase.remarks)])),
        confidence=confidence + 0.2 * is_habit,
        draft=_draft(phrase) if is_habit else None,
    )


def _as_written(phrase: _Phrase, remark: Remark) -> str:
    """The fewest words of the remark that hold the phrase."""
    words, wanted = remark.text.split(), phrase.terms.replace("!", "")
    if len(pairs := wanted.split()) == _UNSPACED_RUN:
        return pairs[0] + "".join(each[-1] for each in pairs[1:])
    spans = (" ".join(words[start : start + size]) for size in range(1, 6) for start in range(len(words)))
    holding = (each for each in spans if wanted in " ".join(language.signed_terms(each)).replace("!", ""))
    return next(holding, wanted).strip(".,?!:")


def _draft(phrase: _Phrase) -> Lesson:
    urged = dict(_orders(phrase))
    lines = [
        f"Said: {'; '.join(quote(each.text, 150) for each in varied(list(urged), 3))}.",
        "Do: work this way by default. People keep having to ask for it.",
        f"Evidence: said in {count(len({each.origin for each in phrase.remarks}), 'session')}.",
    ]
    order = _most_usual(list(urged.values()))
    if not language.is_order(order) and not language.is_english(order):
        # Its clauses cannot be told from its conditions.
        sentences = [language.imperative(each.text) for each in urged]
        order = wording.title(*(each for each in commonest(sentences) if sentences.count(each) > 1), order)
    return wording.lesson(
        "convention", order[0].upper() + order[1:], "when planning or finishing a task", lines, [], False
    )


def _most_usual(clauses: Sequence[str]) -> str:
    words = {clause: set(language.signed_terms(clause)) for clause in clauses}
    spread = Counter(term for clause in clauses for term in words[clause])

    def usualness(clause: str) -> tuple[bool, float]:
        fits = len(clause) <= wording.TITLE and (language.is_order(clause) or not language.is_english(clause))
        return fits, sum(spread[term] for term in words[clause]) / (len(words[clause]) + 4)

    return max(words, key=usualness)
