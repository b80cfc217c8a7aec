"""The sentences that people typed, each with its place in the session."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from attrs import frozen

from beacon_core.builtin.miners.said import language
from beacon_core.learning import runs
from beacon_core.model.event import Event
from beacon_core.model.pattern import Observation, Observed, Occurrence
from beacon_core.model.trace import Trace
from beacon_core.text.regex import lazy
from beacon_core.text.shell import steps

_SENTENCE = lazy(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|\n+|(?<=[。！？；])|\.{2,}\s")
_RUN_ON = lazy(r"; |, (?=(?:and |but |so |then |just ))")
_PASTED = lazy(r"(?s)```.*?(?:```|$)|<(\w[\w-]*)[^>]*>.*?</\1>|\[[Ii]mage[^\]]*\]|\w+://\S+")
_MACHINE = lazy(r"\s*(?:[<{\[]\S|---|#+ |You are |Your task)")
_NOT_PROSE = lazy(r"[=(){}\[\]|<>$:/\\_\d]")
_PATH = lazy(r"[@~.\w-]*+(?:[/\\][\w.-]+)+/?")
_PARTICULAR = lazy(r"(?<!\S)[^\s\d/]*+[\d/]\S*")
_PROGRAM = lazy(r"\w[\w+-]*")
_DOCUMENT = lazy(r"(?i)\.(?:mdx?|txt|rst)$")
_WORD_START = lazy(r"([A-Za-z][a-z]{1,3}+)[a-z]*+")
_CHECKING = lazy(r"lint|test|build|format|fmt|check|clippy|prettier|ci\b")
_LONG_PROMPT = 700
"""Characters. Past this, only the start and the end are likely to be the person's own words."""
_TEMPLATE = 100
"""Characters from which two prompts that start alike come from one template."""
_LONGEST = 240
_SOME_WORK = 15
_MOST_COMPARED = 60


@frozen(kw_only=True)
class Note(Observation):
    """One sentence, as `text`. `key` is equal for long prompts made from one template."""

    terms: str
    """As `language.signed_terms`, with spaces between."""
    in_code: tuple[str, ...] = ()
    """Its pairs of terms that the session's code has too, and that therefore name the product."""
    follows_work: bool = False
    """The agent had edited a file, or made many calls, earlier in the session."""
    reply: bool = False
    """The agent had acted before it."""
    objection: bool = False
    """It came with a refusal, an interruption or a "no"."""
    passing: bool = False
    """Its prompt is about the moment, or is too long to be a correction."""
    programs: tuple[str, ...] = ()
    """Those that it names, of the programs that ran just before or after it."""
    checks: tuple[str, ...] = ()
    """The first checks of the whole project that ran after it."""


@frozen(eq=False)
class Remark:
    trace: Trace
    origin: str
    note: Note
    words: frozenset[str]
    """Its terms, whether it is for them or against."""

    @property
    def text(self) -> str:
        return self.note.text

    def occurrence(self) -> Occurrence:
        return Occurrence(trace_id=self.trace.id, events=self.note.events, text=self.text)


def observe(trace: Trace, events: Sequence[Event]) -> Iterator[Note]:
    code = _code(events) if any(event.type == "user_message" for event in events) else set()
    acted, work = False, 0
    for position, event in enumerate(events):
        work += _SOME_WORK if event.type == "file" else event.type in ("command", "tool_call", "mcp")
        acted = acted or event.type in ("command", "file", "tool_call", "mcp", "agent_message")
        if event.type != "user_message" or not (sentences := _sentences(event.text)):
            continue
        earlier, later = events[max(position - 8, 0) : position], events[position + 1 : position + 30]
        stopped = any(each.type == "interruption" or each.status in ("denied", "interrupted") for each in earlier[-2:])
        programs = _programs((*earlier, *later[:10]))
        template, objection = _template(event.text), acted and (stopped or language.objects(event.text))
        passing = len(event.text) > _LONG_PROMPT or language.is_passing(event.text)
        for sentence in sentences:
            found = language.signed_terms(sentence)
            yield Note(
                key=template,
                events=(event.number,),
                text=sentence,
                terms=" ".join(found),
                in_code=tuple(
                    f"{one} {other}" for one, other in pairwise(found) if (_start(one), _start(other)) in code
                ),
                follows_work=work >= _SOME_WORK,
                reply=acted,
                objection=objection,
                passing=passing,
                programs=_named(programs, sentence.lower()),
                checks=tuple(dict.fromkeys(_checks(later)))[:3] if _CHECKING.search(sentence.lower()) else (),
            )


def remarks_of(history: Sequence[Observed[Note]]) -> list[Remark]:
    return [
        Remark(each.trace, each.origin, note, frozenset(note.terms.replace("!", "").split()))
        for each in history
        for note in each.observations
    ]


def sessions(remarks: Iterable[Remark]) -> int:
    """A template counts once, however many sessions it was sent to."""
    voices = {(each.origin, each.note.key or each.origin) for each in remarks}
    return min(len({origin for origin, _ in voices}), len({voice for _, voice in voices}))


def varied(remarks: Sequence[Remark], most: int) -> list[Remark]:
    """The most typical wordings, each from another session and unlike those before it."""
    spread = Counter(term for each in remarks for term in set(each.note.terms.split()))

    def typicality(remark: Remark) -> float:
        found = set(remark.note.terms.split())
        return sum(spread[term] for term in found) / (len(found) + 3) * (1 + 0.3 * language.reproaches(remark.text))

    chosen: list[Remark] = []
    for remark in sorted(remarks[-_MOST_COMPARED:], key=typicality, reverse=True):
        if not any(remark.origin == each.origin or remark.note.terms == each.note.terms for each in chosen):
            chosen.append(remark)
            if len(chosen) == most:
                break
    return chosen


def _sentences(prompt: str) -> list[str]:
    if _MACHINE.match(prompt) and not prompt.lower().startswith("[image"):
        return []
    found = [each.strip(" -*•\t\\") for each in _SENTENCE.split(_PASTED.sub("", prompt.replace("’", "'"))[:8000])]
    found = [piece for each in found if each for piece in _pieces(each, len(prompt))]
    if len(prompt) > _LONG_PROMPT:
        found = found[:2] + found[2:][-2:]
    return [" ".join(each.split()) for each in found if 3 < len(each) <= _LONGEST and _is_prose(each)]


def _pieces(sentence: str, prompt_length: int) -> list[str]:
    """Some people write a whole request as one sentence. In a long prompt, such a one was more likely pasted."""
    return _RUN_ON.split(sentence) if len(sentence) > _LONGEST and prompt_length <= _LONG_PROMPT else [sentence]


def _is_prose(sentence: str) -> bool:
    words = _PATH.sub("x", sentence) if "/" in sentence or "\\" in sentence else sentence
    return 10 * len(_NOT_PROSE.findall(words)) <= len(words) + 10 and sentence[0] not in "/$>❯"


def _template(prompt: str) -> str:
    return _PARTICULAR.sub("", prompt[:400])[:40] if len(prompt) >= _TEMPLATE else ""


def _code(events: Sequence[Event]) -> set[tuple[str, str]]:
    """The neighbouring words of what the agent wrote, so that `shadow branch` is found in `ShadowBranch`."""
    written = (f"{each.path} {each.diff}" for each in events if each.type == "file" and not _DOCUMENT.search(each.path))
    return set(pairwise(" ".join(_WORD_START.findall(" ".join(written))).lower().split()))


def _start(term: str) -> str:
    """A stem and the word that it came from start alike."""
    return term.lstrip("!")[:4]


def _programs(events: Iterable[Event]) -> set[str]:
    ran = (step for each in events if each.type == "command" for step in steps(each.command, each.shell))
    return {step.program.lower() for step in ran if not step.looks} - {"make", "go", "open", "just", "touch", "code"}


def _named(programs: set[str], sentence: str) -> tuple[str, ...]:
    return tuple(sorted(each for each in programs if each in sentence and each in _PROGRAM.findall(sentence)))


def _checks(events: Iterable[Event]) -> Iterator[str]:
    for event in events:
        for step in steps(event.command, event.shell) if event.type == "command" else ():
            if len(step.text) <= 40 and not re.search(r"\w[./]\w", step.text) and runs.is_check(step.text):
                yield step.text
