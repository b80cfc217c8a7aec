"""Corrections: the person tells the agent to work differently. The wording recognised is English."""

import re
from collections.abc import Iterator, Sequence

from beacon_core.learning import drafting, runs
from beacon_core.learning.symptoms import SAID
from beacon_core.model.episode import Episode
from beacon_core.model.event import Event
from beacon_core.text.regex import lazy
from beacon_core.text.shell import steps
from beacon_core.text.terms import terms

_LONGEST = 600
"""Characters. Longer prompts are specifications or pasted logs."""
_SENTENCE = lazy(r"(?<=[.!?])\s+|\n+")
_OBJECTION = lazy(r"\W*(?:no+|nope|stop|wait|wrong|that'?s (?:not|wrong)|not like|again|actually|hold on)\b", re.I)
_FILLER = lazy(
    r"(?:\W*(?:no+|nope|stop(?=\W*[,.!-])|wait|wrong|hold on|actually|again|ok(?:ay)?|yeah|yes|hmm+|oh|ah|sorry"
    r"|so|and|but|also"
    r"|please|just|maybe|let'?s|remember to|remember(?=[,:])|make sure to|from now on|in future|next time"
    r"|why (?:don'?t you|not)|(?:can|could|would) (?:you|we)|(?:you|we) (?:should|must|need to|have to)(?! not)"
    r"|(?:you|we)(?= (?:always|never|don'?t|do not|only|use)\b)|i(?:'d| would)? (?:want|like|prefer) you to"
    r"|i (?:told|asked) you to|that'?s (?:not right|wrong))\b[\s,.:;!-]*)+",
    re.I,
)
_HEDGE = lazy(r"(?:,? (?:maybe|please|just in case|thanks|ok))+$", re.I)
_VERBS = (
    r"use|run|edit|touch|modify|commit|push|install|mock|call|import|write|add|put|create|delete|remove|change|skip"
    r"|merge|rebase|amend|force|stash|hard-?code|regenerate|generate|format|fmt|lint|test|check|keep|ask|build|deploy"
)
_FACT = (
    r"\bthis is an? [\w.+-]+(?: only)? (?:repo|repository|monorepo|project|workspace)\b"
    r"|\b(?:ha(?:ve|s) to|must|needs? to) (?:be )?(?:run|built|installed) (?:in|inside|through|via|from|with|under)\b"
)
_HERE = lazy(r"\b(?:use|run|install|(?:don'?t|do not) \w+)\b[^.?!]{0,40} here\b", re.I)
_NEXT_TASK = lazy(r"(?:add|write|create|put|delete|remove|change)\b", re.I)
_LASTING = lazy(
    rf"\b(?:always|never)(?: ever)? (?:{_VERBS})\b|\bfrom now on|\bin (?:the )?future|\bnext time"
    rf"|\bremember(?: to|[,:])"
    r"|\b(?:in|for) this (?:repo|project|codebase)|\bwe (?:only |don'?t |do not )?use\b|\b(?:use|follow|reuse) our\b"
    r"|\bour (?:convention|standard|style|policy|rule)|\bi (?:told|asked) you|\bshould (?:always|never|ask)\b"
    rf"|{_FACT}|\b(?:is|are) (?:auto-?)?generated\b|\bby hand\b|\bevery time\b",
    re.I,
)
_FORBIDS = lazy(
    rf"(?:^|[,.;:!-] *|\b(?:please|but|and|no|we) )(?:don'?t|do not|never|stop) (?:ever )?(?:{_VERBS})", re.I
)
_PREFERS = lazy(
    rf"\b(?=(?:{_VERBS}|do)\b).*(?:\binstead\b|\brather than\b|, not \w"
    r"|\b(?:fmt|format|lint|tests?)\b.{0,20}\bfirst\b|\bbefore (?:you|\w+ing)\b)",
    re.I,
)
_ORDERS = lazy(rf"(?:{_VERBS}|always|never|don'?t|do not|only|prefer|stop|pull|do)\b", re.I)
_RULE = lazy(
    r"^\W*(?:\w+\W+){0,4}(?:we (?:only |always |never |don'?t |do not )?use|(?:is|are) (?:auto-?)?generated)\b"
    rf"|\b(?:should|must) (?:always|never|ask)\b|[,;:-] *(?:always|never|don'?t|do not|use) |{_FACT}",
    re.I,
)
# How the work is done, as against what the product should do.
_PROCESS = lazy(
    r"\b(?:run(?:ning)?|tests?|suite|commit\w*|push\w*|rebase|stash|lint\w*|fmt|format(?:ter|ting)|install\w*|build"
    r"|mocks?|generated|by hand|manually|migrations?|dependenc\w+|lockfile|librar\w+|framework|logg\w+|imports?"
    r"|deploy\w*"
    r"|git|npm|pnpm|yarn|bun|uv|pip|poetry|make(?! (?:sure|it|th|a))|docker|cargo|pytest|sudo|main|master|vendor\w*)\b",
    re.I,
)
_ONE_OFF = lazy(
    r"\b(?:for now|this time|yet|today|right now|just now|this (?:one|pr|branch)|you just|revert"
    r"|(?:i(?: want| need|'d like) to|let me) (?:look|see|review|check|read|try|test))\b",
    re.I,
)
_ALSO_ENGLISH = frozenset(["make", "go", "open", "just", "touch", "patch", "code", "source", "export", "kill", "watch"])
_WORD = lazy(r"\w[\w+-]*")
_COMMANDED = lazy(r"\b(always|never|don'?t|do not) (?=(?:\./)?(\w[\w+-]*))", re.I)


def find_corrections(events: Sequence[Event]) -> Iterator[Episode]:
    turn = 0
    for position, event in enumerate(events):
        if event.type != "user_message":
            continue
        earlier = events[turn:position]
        if not any(each.type in ("command", "file", "tool_call", "mcp", "agent_message") for each in earlier):
            continue
        turn = position
        if len(event.text) <= _LONGEST and (episode := _episode(earlier, event, events[position + 1 : position + 40])):
            yield episode


def _episode(earlier: Sequence[Event], said: Event, later: Sequence[Event]) -> Episode | None:
    text = said.text.replace("’", "'")
    stopped = [e for e in earlier[-3:] if e.type == "interruption" or e.status in ("denied", "interrupted")]
    sentences = [each for each in _SENTENCE.split(text) if each.strip()]
    programs = _programs([*earlier[-8:], *_until_next_prompt(later[:8])])
    rules = _rules(sentences, programs, bool(stopped or _OBJECTION.match(text)))
    if not rules:
        return None
    words = set(terms(" ".join(rules)))
    rule = _with_verb(" ".join(rules), programs)
    process = bool(_PROCESS.search(rule) or programs.intersection(_WORD.findall(rule.lower())))
    if len(words) < 2:
        return None
    acts = [each for each in earlier if runs.acts(each)]
    wrong = next((e for e in stopped if e.type != "interruption"), None) or _most_named(acts[::-1], words)
    answer = [each for each in _until_next_prompt(later) if runs.acts(each) and runs.true_status(each) == "ok"]
    followed = [each for each in answer if _names(each, words)]
    score = (
        0.1
        + 0.25 * bool(_LASTING.search(rule) or (process and _HERE.search(rule)))
        + 0.15 * bool(_FORBIDS.search(rule) or _PREFERS.search(rule))
        + 0.15 * bool(stopped or _OBJECTION.match(text))
        + (0.15 if process else -0.1)
        + 0.05 * bool(followed)
        + 0.05 * bool(wrong and _names(wrong, words))
        - 0.2 * bool(_ONE_OFF.search(text))
        - 0.05 * rule.endswith("?")
    )
    if score < 0.3:
        return None
    shown = [*[e for e in followed if e.type == "file"][:1], *[e for e in followed if e.type == "command"][:1]]
    shown = [each for each in followed if each in shown]
    return Episode(
        kind="correction",
        score=round(score, 3),
        events=(*filter(None, [wrong]), said, *shown),
        signature=SAID + " ".join(sorted(words)),
        steps=min(len(acts), 3),
        draft=drafting.of_correction([_imperative(each) for each in rules], said, wrong, shown),
    )


def _programs(events: Sequence[Event]) -> set[str]:
    commands = (event.command for event in events if event.type == "command")
    return {step.program.lower() for each in commands for step in steps(each) if not step.looks} - _ALSO_ENGLISH


def _with_verb(text: str, programs: set[str]) -> str:
    """A program's name may stand for running it, as in "never terraform apply"."""
    return _COMMANDED.sub(lambda found: found[0] + "run " * (found[2].lower() in programs), text)


def _rules(sentences: Sequence[str], programs: set[str], objecting: bool) -> list[str]:
    rules = []
    forbade = False
    for sentence in sentences:
        text = _with_verb(sentence, programs)
        # "Don't use npm here" is half a lesson without the "Use pnpm" after it.
        order = _imperative(sentence).lower()
        alternative = forbade and len(order) <= 60 and not sentence.rstrip().endswith("?")
        alternative = alternative and bool(re.match(r"(?:use|run) ", order) or programs & {*_WORD.findall(order)[:2]})
        if kept := alternative or _is_rule(text, objecting):
            rules.append(sentence)
        forbade = kept and bool(_FORBIDS.search(text))
    return rules


def _is_rule(sentence: str, objecting: bool) -> bool:
    """An order or a stated rule, not a question, an observation or a paragraph of specification."""
    text = _imperative(sentence)
    order = bool(_ORDERS.match(text))
    if len(text) > 200 or not (order or _RULE.search(sentence)) or (sentence.rstrip().endswith("?") and not order):
        return False
    if _LASTING.search(sentence) or _FORBIDS.search(sentence) or _HERE.search(sentence):
        return True
    return order and len(text) <= 120 and bool((objecting and not _NEXT_TASK.match(text)) or _PREFERS.search(sentence))


def _imperative(sentence: str) -> str:
    filler = _FILLER.match(sentence)
    return _HEDGE.sub("", sentence[filler.end() if filler else 0 :].strip().rstrip(".!? "))


def _until_next_prompt(events: Sequence[Event]) -> Iterator[Event]:
    acted = False
    for event in events:
        if event.type == "user_message" and acted:
            return
        acted = acted or event.type == "agent_message"
        yield event


def _names(event: Event, words: set[str]) -> int:
    name = event.command[:200] or event.path.replace("\\", "/").rpartition("/")[2]
    return len(words.intersection(terms(name)))


def _most_named(events: Sequence[Event], words: set[str]) -> Event | None:
    best = max(events[:20], key=lambda event: _names(event, words), default=None)
    return best if best and _names(best, words) else None
