"""Finding tool calls in a code-mode script without running it.

This is a scanner, not a parser. It reports a call's arguments only when they are literals and nothing
guards the call, so that a command which may not have run, or not in those words, is left out.
"""

import re

from attrs import frozen

from beacon_core import Record, parse_json

_TOKEN = re.compile(
    r"""
      "(?:[^"\\\n]++|\\.)*+"? | '(?:[^'\\\n]++|\\.)*+'? | `(?:[^`\\]++|\\.)*+`?
    | //[^\n]* | /\*.*?(?:\*/|\Z)
    | (?<=[(,=])\s?/(?![/*])(?:[^/\\\n]++|\\.)++/
    | [\w$]+(?:\??\.[\w$]+)* | => | && | \|\| | \S
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_PLACEHOLDER = re.compile(r"(?<!\\)(?:\\\\)*\$\{")
_GUARDS = frozenset(("if", "else", "switch", "catch", "while", "function", "=>", "?", "&&", "||"))
_EXITS = frozenset(("return", "throw", "exit", "break", "continue"))
_OPENERS = frozenset("([{")
_CLOSERS = frozenset(")]}")
_VALUE_ENDS = frozenset((",", "}", ")", ";", ""))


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
    tokens = [token for token in _TOKEN.findall(source) if not token.startswith(("//", "/*"))]
    tokens += ["", "", "", ""]
    uses: list[ToolUse] = []
    constants: dict[str, str | None] = {}
    steps = ""
    depth = 0
    guard: int | None = None
    may_have_left = False
    for index, token in enumerate(tokens):
        if token in _OPENERS:
            depth += 1
        elif token in _CLOSERS:
            depth -= 1
            if guard is not None and (depth < guard or (depth == guard and _ends_block(tokens, index))):
                guard = None
        elif token == ";":
            guard = None if depth == guard else guard
        elif token in _GUARDS:
            guard = depth if guard is None else guard
        elif token in _EXITS:
            may_have_left = True
        elif token == "const" and tokens[index + 2] == "=":
            name = tokens[index + 1]
            constants[name] = None if name in constants else _value(tokens, index + 3, constants)
        elif token == "text" and tokens[index + 1] == "(":
            steps += "p"
        elif token.startswith("tools.") and tokens[index + 1] == "(":
            certain = guard is None and not may_have_left
            uses.append(ToolUse(token[6:], _argument(tokens, index + 2, constants) if certain else None))
            # In `text(await tools.x())` the printing is written first, but happens second.
            steps = steps[:-1] + "cp" if tokens[index - 3 : index] == ["text", "(", "await"] else steps + "c"
    return Scan(uses, steps in ("cp" * len(uses), "c" * len(uses) + "p"))


def _ends_block(tokens: list[str], index: int) -> bool:
    return tokens[index] == "}" and tokens[index + 1] not in (":", ",", ")")


def _argument(tokens: list[str], start: int, constants: dict[str, str | None]) -> Record | str | None:
    if tokens[start] != "{":
        return _value(tokens, start, constants)
    fields: Record = {}
    depth = 0
    for index in range(start, len(tokens) - 3):
        token = tokens[index]
        depth += (token in _OPENERS) - (token in _CLOSERS)
        if depth == 0:
            return fields
        if depth == 1 and token in ("{", ","):
            name = tokens[index + 1]
            if name == ".":
                fields.clear()  # A spread may replace any field before it.
            elif (value := _value(tokens, index + (3 if tokens[index + 2] == ":" else 1), constants)) is not None:
                fields[name.strip("\"'")] = value
    return None


def _value(tokens: list[str], index: int, constants: dict[str, str | None]) -> str | None:
    """A whole expression that is one string, number or constant."""
    raw = tokens[index] == "String.raw"
    token, following = [*tokens[index + raw : index + raw + 2], "", ""][:2]
    if following not in _VALUE_ENDS and following not in ("const", "let", "await", "text"):
        return None
    if not token.startswith(('"', "'", "`")):
        return token if token.isdigit() else constants.get(token)
    if len(token) < 2 or token[-1] != token[0] or (token[0] == "`" and _PLACEHOLDER.search(token)):
        return None
    if raw or "\\" not in token:
        return token[1:-1]
    try:
        return str(parse_json(token))
    except ValueError:
        text = _ESCAPE.sub(_unescape, token[1:-1])
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescape(match: re.Match[str]) -> str:
    code = match[1] or match[2] or match[3]
    return chr(int(code, 16)) if code else _ESCAPES.get(match[4], match[4])
