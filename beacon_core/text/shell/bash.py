"""POSIX command lines, read with tree-sitter-bash. Of zsh's own syntax it reads what it can."""

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from beacon_core.text.shell.line import OPERATORS, Line
from beacon_core.text.shell.step import Step

_LANGUAGE = Language(tree_sitter_bash.language())
# tree-sitter-bash 0.25.1 passes any code point after `{` to C's isdigit, which can crash the process. So it is shown
# each byte beyond ASCII as a letter, and words are taken from the real text at the same offsets.
_AS_ASCII = bytes(range(128)) + b"x" * 128
_COMMANDS = frozenset(("command", "declaration_command", "unset_command"))
_SUBSTITUTIONS = frozenset(("command_substitution", "process_substitution"))
_NOT_WORDS = frozenset(("file_redirect", "herestring_redirect", "subshell", "comment"))
_INERT = frozenset(("word", "number", "raw_string", "string_content", "comment", "function_definition"))


def read(text: str) -> tuple[Step, ...]:
    line = Line(text.encode(errors="replace"))
    # A stack, since a line may nest deeper than Python can recurse.
    waiting = [(Parser(_LANGUAGE).parse(line.source.translate(_AS_ASCII)).root_node, False)]
    while waiting:
        node, nested = waiting.pop()
        if children := _visit(node, line, nested):
            inner = nested or node.type in _SUBSTITUTIONS
            waiting += [(child, inner) for child in reversed(children)]
    return line.steps()


def _visit(node: Node, line: Line, nested: bool) -> list[Node]:
    """Note what `node` says, and return the children that may say more."""
    kind = node.type
    if kind in OPERATORS:
        line.join(kind, nested)
    elif kind in _COMMANDS:
        children = node.children
        line.add([line.text(each) for each in children if each.type not in _NOT_WORDS], nested)
        return [each for each in children if each.type == "file_redirect"] + _substitutions(children, line)
    elif kind == "variable_assignment":
        line.add([line.text(node)], nested)
        return _substitutions([node], line)
    elif kind == "test_command":
        line.add(["test", line.text(node).strip("[] ")], nested)
        return _substitutions([node], line)
    elif kind == "file_redirect":
        _redirect(node, line, nested)
        return _substitutions([node], line)
    elif kind not in _INERT:
        return node.children
    return []


def _redirect(node: Node, line: Line, nested: bool) -> None:
    operator = next((each.type for each in node.children if not each.is_named), "")
    target, *more = [line.text(each) for each in node.children_by_field_name("destination")] or [""]
    if ">" in operator and target and not (operator == ">&" and target.isdigit()):
        line.redirect(target, nested)
    line.extend(more, nested)  # The grammar gives the redirection any arguments that follow it.


def _substitutions(nodes: list[Node], line: Line) -> list[Node]:
    found = []
    waiting = [each for each in reversed(nodes) if each.type not in _INERT]
    while waiting:
        node = waiting.pop()
        if node.type in _SUBSTITUTIONS or node.type == "subshell":
            found.append(node)
        elif b"(" in (source := line.source[node.start_byte : node.end_byte]) or b"`" in source:
            waiting += reversed(node.children)
    return found
