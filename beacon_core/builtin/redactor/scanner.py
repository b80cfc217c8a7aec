"""Running rules over a text: one DFA pass says which of them could match, and only those are searched for."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import re2

from beacon_core.builtin.redactor.config import Config, compile_expression
from beacon_core.builtin.redactor.copies import copies
from beacon_core.builtin.redactor.rule import Rule, Span
from beacon_core.builtin.redactor.spans import hidden, merged, restored, uncovered, without_markers

# A ceiling, not an allocation. RE2's default is too small to keep the states that real text reaches.
_DFA_MEMORY = 64 << 20
_ROUNDS = 4


class Scanner:
    def __init__(self, rules: tuple[Rule, ...], config: Config) -> None:
        self._rules = rules
        self._gate = _gate(rules).Match
        self._patterns = [compile_expression(each) for each in config.patterns]
        self._allow = [compile_expression(each) for each in config.allow]

    def spans(self, text: str) -> Sequence[Span]:
        # One byte a character, so that RE2's offsets are the string's.
        data = text.encode("ascii", "replace")
        hits = self._gate(data)
        if (len(hits) == 1 and not self._patterns) or not (spans := self._scan(text, data, hits)):
            return ()
        # Hiding a secret changes what stands beside its neighbours, so look again as a second run would.
        for _ in range(_ROUNDS):
            rest = hidden(text, spans)
            data = rest.encode("ascii", "replace")
            if not (more := self._scan(rest, data, self._gate(data))):
                break
            spans = merged([*spans, *restored(more, spans)])
        return spans

    def _scan(self, text: str, data: bytes, hits: list[int]) -> Sequence[Span]:
        spans: list[Span] = []
        labelled: list[Span] = []
        for index in hits:
            if index < len(self._rules):
                rule = self._rules[index]
                (labelled if rule.labelled else spans).extend(_apply(rule, text, data))
        if self._patterns:
            spans += _matches(self._patterns, text)
        if not spans and not labelled:
            return ()
        if self._allow:
            allowed = merged(_matches(self._allow, text))
            spans, labelled = self._refused(spans, allowed, text), self._refused(labelled, allowed, text)
        spans += labelled
        spans += copies(text, {text[start:end] for start, end in labelled})
        return without_markers(text, merged(spans))

    def _refused(self, spans: list[Span], allowed: list[Span], text: str) -> list[Span]:
        return [
            (start, end)
            for start, end in uncovered(spans, allowed)
            if not any(each.fullmatch(text[start:end]) for each in self._allow)
        ]


def _apply(rule: Rule, text: str, data: bytes) -> Iterator[Span]:
    reached = 0
    for found in _compiled(rule).finditer(text if rule.beyond_ascii else data):
        start, end = found.span()
        if end > reached and (spans := rule.read(text, start, end)):
            reached = spans[-1][1]
            yield from spans


def _matches(expressions: Sequence[Any], text: str) -> list[Span]:
    return [found.span() for each in expressions for found in each.finditer(text)]


@cache
def _gate(rules: tuple[Rule, ...]) -> Any:
    gate = re2.Set.SearchSet(_options())
    for rule in rules:
        gate.Add(_as_scanned(rule.gate or rule.pattern))
    # A set reports its own failure as no match. With a member that always matches, the scan raises instead.
    gate.Add(rb"\z")
    gate.Compile()
    return gate


def _as_scanned(pattern: str) -> bytes:
    """Return a pattern for the first pass, in which each character outside ASCII is a question mark."""
    return "".join(each if each.isascii() else r"\?" for each in pattern).encode()


@cache
def _compiled(rule: Rule) -> Any:
    return compile_expression(rule.pattern) if rule.beyond_ascii else re2.compile(rule.pattern.encode(), _options())


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.max_mem = _DFA_MEMORY
    options.never_capture = True
    options.log_errors = False
    return options
