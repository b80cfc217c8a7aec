"""Finding tool calls in a code-mode script without running it.

A call's arguments are reported only when they are literals and nothing guards the call, so that a command
which may not have run, or not in those words, is left out.
"""

import re
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from attrs import frozen

from beacon_core import Record, parse_json

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_MAY_NOT_RUN = frozenset((
    "if_statement", "switch_statement", "while_statement", "catch_clause", "method_definition", "arrow_function",
    "function_declaration", "function_expression", "generator_function", "generator_function_declaration",
))  # fmt: skip
_SHORT_CIRCUITS = frozenset(("&&", "||", "??", "&&=", "||=", "??=", "?"))
_EXITS = frozenset(("return_statement", "throw_statement", "break_statement", "continue_statement"))


@frozen
class ToolUse:
    tool: str
    arguments: Record | str | None
    """The literal argument, or an object's literal fields. None when the call may not have run."""


@frozen
class Scan:
    uses: list[ToolUse]
    prints_in_order: bool
    """Each call is printed before the next, or one statement prints them all."""


def scan(source: str) -> Scan:
    script = _Script()
    # A script that is nested too deeply is read as far as that point.
    with suppress(RecursionError):
        script.visit(_parser().parse(source.encode(errors="replace")).root_node, guarded=False)
    calls = len(script.uses)
    in_order = script.steps in (["call", "print"] * calls, ["call"] * calls + ["print"])
    return Scan(script.uses, in_order)


@cache
def _parser() -> "Parser":
    import tree_sitter_javascript
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_javascript.language()))


class _Script:
    """Visits a script's nodes in the order in which they run."""

    def __init__(self) -> None:
        self.uses: list[ToolUse] = []
        self.steps: list[str] = []
        self._constants: dict[str, str | None] = {}
        self._may_have_left = False

    def visit(self, node: "Node", *, guarded: bool) -> None:
        kind = node.type
        guarded = guarded or kind in _MAY_NOT_RUN
        for child in node.children if kind != "string" else ():
            if child.named_child_count or child.type in _EXITS:
                self.visit(child, guarded=guarded)
            elif child.type in _SHORT_CIRCUITS:
                guarded = True
        if kind == "call_expression":
            self._call(node, guarded=guarded)
        elif kind == "lexical_declaration" and node.children[0].type == "const":
            self._declare(node)
        elif kind in _EXITS:
            self._may_have_left = True

    def _call(self, call: "Node", *, guarded: bool) -> None:
        function = _text(call.children[0])
        if function == "text":
            self.steps.append("print")
        elif function == "exit":
            self._may_have_left = True
        elif function.startswith("tools.") and (tool := function.removeprefix("tools.")).isidentifier():
            given = _parts(call.children[-1])
            certain = given and not (guarded or self._may_have_left)
            self.uses.append(ToolUse(tool, self._argument(given[0]) if certain else None))
            self.steps.append("call")

    def _declare(self, declaration: "Node") -> None:
        for each in _parts(declaration):
            name, value = _text(each.child_by_field_name("name")), each.child_by_field_name("value")
            # Scopes are not followed, so a name that is declared twice has no known value.
            self._constants[name] = None if name in self._constants else self._literal(value)

    def _argument(self, node: "Node") -> Record | str | None:
        if node.type != "object":
            return self._literal(node)
        fields: Record = {}
        for member in _parts(node):
            if member.type == "spread_element":
                fields.clear()  # It may replace any field before it.
                continue
            key, value = (member.children[0], member.children[-1]) if member.type == "pair" else (member, member)
            fields[_text(key).strip("\"'")] = self._literal(value)
        return {name: value for name, value in fields.items() if value is not None}

    def _literal(self, node: "Node | None") -> str | None:
        """The value of a string, a whole number or a constant."""
        if node is None or node.has_error:
            return None
        match node.type:
            case "identifier" | "shorthand_property_identifier":
                return self._constants.get(_text(node))
            case "number":
                return _text(node)
            case "string" | "template_string" if _is_fixed(node):
                return _unquote(_text(node))
            case "call_expression" if _text(node.children[0]) == "String.raw":
                template = node.children[-1]
                return _text(template)[1:-1] if template.type == "template_string" and _is_fixed(template) else None
        return None


def _text(node: "Node | None") -> str:
    return (node.text or b"").decode() if node else ""


def _parts(node: "Node") -> list["Node"]:
    return [child for child in node.named_children if child.type != "comment"]


def _is_fixed(string: "Node") -> bool:
    return string.type == "string" or all(child.type != "template_substitution" for child in string.named_children)


def _unquote(literal: str) -> str:
    if "\\" not in literal:
        return literal[1:-1]
    try:
        return str(parse_json(literal))
    except ValueError:
        text = _ESCAPE.sub(_unescape, literal[1:-1])
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescape(match: re.Match[str]) -> str:
    code = match[1] or match[2] or match[3]
    return chr(int(code, 16)) if code else _ESCAPES.get(match[4], match[4])
