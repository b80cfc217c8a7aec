"""PowerShell command lines, read with tree-sitter-powershell."""

import tree_sitter_powershell
from tree_sitter import Language, Node, Parser

from beacon_core.text.shell.line import OPERATORS, Line
from beacon_core.text.shell.step import Step

_LANGUAGE = Language(tree_sitter_powershell.language())
_INNER = frozenset(("script_block_expression", "parenthesized_expression", "sub_expression", "array_expression"))


def read(text: str) -> tuple[Step, ...]:
    line = Line(text.encode(errors="replace") + b"\n")  # The grammar wants every statement ended.
    waiting = [(Parser(_LANGUAGE).parse(line.source).root_node, False)]
    while waiting:
        node, nested = waiting.pop()
        inner = nested or node.type in _INNER
        waiting += [(child, inner) for child in reversed(_visit(node, line, nested))]
    return line.steps()


def _visit(node: Node, line: Line, nested: bool) -> list[Node]:
    """Note what `node` says, and return the children that may say more."""
    if node.type in OPERATORS:
        line.join(node.type, nested)
    elif node.type == "command":
        parts = [part for child in node.children for part in _parts(child)]
        line.add(_words(parts, line), nested)
        return parts
    elif node.type == "redirected_file_name":
        line.redirect(line.text(node).strip(), nested)
    elif node.type == "assignment_expression" and line.text(node).lower().startswith("$env:"):
        name, _, value = line.text(node)[len("$env:") :].partition("=")
        line.add(["export", f"{name.strip()}={value.strip()}"], nested)
    elif node.type == "invokation_expression" and node.children[0].type == "type_literal":
        line.add([line.text(node).partition("(")[0]], nested)  # A static method, which may do anything.
    return node.children


def _parts(node: Node) -> list[Node]:
    if node.type == "command_invokation_operator":
        return []
    return node.children if node.type == "command_elements" else [node]


def _words(parts: list[Node], line: Line) -> list[str]:
    """Join parts into words at white space only: the grammar splits a native program's `--name=value` and `a,b`."""
    words = [""]
    for part in parts:
        text = line.text(part)
        if part.type == "redirection" or not text.strip():
            words.append("")
        elif part.type == "ERROR":
            first, *more = text.split()
            words[-1:] = [words[-1] + first, *more]
        else:
            words[-1] += text
    return [word for word in words if word]
