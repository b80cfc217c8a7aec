"""Collecting the steps of a line while its syntax tree is walked from left to right."""

from attrs import Factory, define
from tree_sitter import Node

from beacon_core.text.shell.step import Step, simple_step

OPERATORS = frozenset(("&&", "||", "|", "|&", ";", "&"))


@define
class Pending:
    words: list[str]
    nested: bool
    piped: bool = False
    then: str = ";"
    writes: str = ""


@define
class Line:
    source: bytes
    _steps: list[Pending] = Factory(list)
    _latest: dict[bool, Pending] = Factory(dict)
    """The step that an operator or a redirection belongs to, inside substitutions and outside them."""

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def add(self, words: list[str], nested: bool) -> None:
        # Where a line is cut short, the parser supplies empty words.
        before = self._latest.get(nested)
        self._latest[nested] = Pending(
            list(filter(None, words)), nested, piped=bool(before and before.then in ("|", "|&"))
        )
        self._steps.append(self._latest[nested])

    def join(self, operator: str, nested: bool) -> None:
        if step := self._latest.get(nested):
            step.then = operator

    def redirect(self, target: str, nested: bool) -> None:
        if (step := self._latest.get(nested)) and not target.lower().startswith(("/dev/", "$null")):
            step.writes = target

    def extend(self, words: list[str], nested: bool) -> None:
        if step := self._latest.get(nested):
            step.words += filter(None, words)

    def steps(self) -> tuple[Step, ...]:
        return tuple(
            simple_step(each.words, piped=each.piped, then=each.then, writes=each.writes, nested=each.nested)
            for each in self._steps
            if each.words
        )
