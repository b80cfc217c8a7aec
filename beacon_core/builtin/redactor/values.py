"""Reading the value after a label, and telling a secret from a placeholder, code or prose."""

import re

from attrs import frozen

from beacon_core.builtin.redactor.randomness import is_plain, is_random
from beacon_core.builtin.redactor.rule import MARKER, Span
from beacon_core.toolkit.text import lazy

WINDOW = 256
"""How much of a value is read to judge it. The rest is read only when it is to be hidden."""

_LONGEST_TYPE = 48

_OPENING = lazy(r"""(?:[bruL@]|\$(?='))?(\"\"\"|'''|\\{0,15}["'`]|\\{1,8}u002[27]|&quot;|[“‘])|<!\[CDATA\[""")
_CLOSING = {"“": "”", "‘": "’", None: "]]>"}
# A bare value keeps its punctuation, unless that starts the next field or closes what encloses the value.
_BARE = lazy(
    r"""(?:[^\s"'`\\&;,<]++|["'`](?=[\w!#$%*@^])|\\(?![nrt"'\\\s]|u00|$)|<(?!/|br\b)|[&;,](?!"""
    r"""[A-Za-z_][\w.-]{2,30}+(?: [A-Za-z]{2,15}+){0,3}=|[a-z_]{2,30}+:|[\\"'\s]|& |amp;|quot;|$))*+"""
)
_IN_QUERY = lazy(r"""[^\s"'`\\&#<>]*+""")
_PAIRS = {")": "(", "]": "[", "}": "{", ">": "<"}

_PLACEHOLDER = lazy(
    r"""\$\{|\$\(|\$[A-Za-z_][A-Za-z_.:]*+\d?$|\$[A-Z][A-Z0-9]*+_[A-Z0-9_]++$|\$[A-Z_]{3,}+[/:"\\]|\$\d$
    |\$[A-Za-z_]++->|(?:%[sv]|\{\w*+\})(?:[:@/ ](?:%[sv]|\{\w*+\}))++$  # a member in PHP or Perl; a format
    |\(\?:|[(^]*+\[\^?(?:\\++[wWdsS]|[Aa]-[Zz]|0-9)|\(?\.[*+]\??\)?(?:/|$)|//[gp]$  # a regular expression; sed
    |\{\{|\#\{.*\}|%\(\w+\)|%\w+%$|<%|%[-+#\d.]*+[a-z](?:[ ,\\]|$)|\{[\w.()\[\]'"!:]*+\}?$|@[A-Z_.]+@$
    |<[\w .:/|-]*+(?:>|$)|\[[A-Za-z _-]++\]$|\([a-z ]++\)$|__[A-Z_]+__$|op://|vault:|arn:aws|ENC\[
    |(?:[A-Za-z]{1,12}+[-_. ]){0,3}(?:\W*+$|[xX*•]{3,}+[-_xX*]*+$|\$\{|\$[A-Z_]++$|<[\w -]++>|\[?REDACTED)
    |.{0,24}(?:\.\.\.|…)$|.{0,12}(?:\*{4}|[xX]{8}|0{12})
    |(?i:(?:[a-z]++[-_ ]){0,2}(?:your|insert|replace|paste)[-_ ]?[a-z_ -]++$|[a-z_ -]+[-_ ]here$
    |(?:change[-_]?me|placeholder|redacted|example|dummy|todo|tbd|n/a)$)""",
    re.VERBOSE,
)
_LOCATION = lazy(
    r"(?:~|\.{1,2}|\$\w+)?/[\w.@ -]++(?:/[\w.@ -]*+)*+$|[A-Za-z]:\\|[a-z]+://[^@?]*+$"
    r"|[\w./-]+\.(?:json|pem|key|txt|ya?ml|env|p12|toml|py|go|[jt]s|rs|md)(?::\d+)*$"
)
_VARIABLE = lazy(r"[A-Z]++(?:_[A-Z]++\d?)++")
_NUMBER = lazy(r"[-+~]?\d[\d,._]{0,11}(?:e-?\d+|[kKmM%]|ms|s)?|0x[0-9a-fA-F]{1,8}")
_OPTION = lazy(r"--[a-z]|-[A-Za-z][a-z-]*(?:=|$)")
# A number inside a name is a size or a standard's, as in `b64encode`, or else it ends a word.
_SIZE = "(?:8|16|32|64|128|256|384|448|512|25519)"
_IDENTIFIER = rf"[A-Za-z_$]++(?:(?:{_SIZE}(?!\d)|\d{{1,3}}+(?![a-z]))[A-Za-z_]*+)?"
_NAME = lazy(r"[A-Za-z_-]++")
_PATH = rf"{_IDENTIFIER}(?:(?:[?!]?\.|::|->){_IDENTIFIER})*+"
_ACCESS = lazy(rf"[&*!@:-]{{0,2}}{_PATH}[!?:]?")
_MEMBER = lazy(rf"(?:{_IDENTIFIER})?(?:[?!]?\.{_IDENTIFIER})++")
_EXPRESSION = lazy(
    rf"""(?:[&*!(]{{0,2}}|\[\]|\.\.\.){_PATH}!?(?P<open>[(\[<{{])(?:[\w.,:&*=+/<>()\[\]{{}}-]*+(?:$|["'`\\]))"""
    r"""|[(\[{]++(?:$|["'`\\)\]}]|[A-Za-z_.]++[,:)\]}]*+$)|![01]\b|\{[A-Za-z_]++:|\[\][a-z]|f["']|/\^|\|\w*\||!![a-z]|![A-Z][a-z]+$"""
    r"|\(?1U?L?<<\d{1,2}\)?$|[a-z_]*(?i:token|key|secret|password)\)\.[a-z_]+\("
)
_RECEIVER = lazy(
    r"\W*(?:self|this|cls|args|os|process|env|config|cfg|conf|settings|opts|options|req|request|res|resp"
    r"|response|ctx|data|params|props|var|local|module|secrets|user|[a-z])(?:\??\.|->)|.*::|[&*]"
)
_SECRET_WORD = lazy(r"(?i)token|key|secret|passw|passphrase|pwd|cred|auth|^pass$|^pw$")
_TYPE = lazy(
    rf"(?:(?:[A-Z][a-z]*+{_SIZE}?)*(?:Str|String|Type|Value|Data|Bytes|Provider|Config|Info|Options|Kind"
    rf"|Array|Buffer(?:Like|Source)?|Blob|Object|(?:Binary|Key)Like|(?:Private|Public|Signing|Secret)Key)|(?:U?[Ii]nt|Float|Bytes){_SIZE})"
    r"(?:[?!]|\[\]|\|\w+)*"
)
_VOCABULARY = frozenset(
    """null nil none true false undefined yes no not on off nan empty unset set required optional missing
    invalid expired expected unexpected unknown denied failed error ok valid present hidden masked omitted
    include omit same-origin read write inherit default auto enabled disabled always never incorrect wrong
    str string int integer bool boolean bytes text any object number float char varchar dict list map void
    u8 u16 u32 u64 i32 i64 usize int32 int64 uint32 uint64 uuid await new lambda func function async if
    the a an is in to for from and or with as it of this that value val input prompt type name eof
    bearer basic digest token tokens secret secrets password passwd passphrase key credentials pass""".split()  # noqa: SIM905
)


@frozen
class Value:
    start: int
    end: int
    """Where the sample ends; `extent` gives the whole."""
    sample: str
    closing: str
    """The quote that ends it; empty for a bare value."""
    in_query: bool = False

    def extent(self, text: str) -> Span:
        if self.end - self.start < WINDOW - 48:
            return self.start, self.end
        return self.start, _end(text, self.start, len(text), self.closing, self.in_query)


def read_value(text: str, position: int, *, in_query: bool = False) -> Value:
    closing = ""
    if opening := _OPENING.match(text, position):
        position, closing = opening.end(), _CLOSING.get(opening[1], opening[1])
    end = _end(text, position, position + WINDOW, closing, in_query)
    return Value(position, end, text[position:end], closing, in_query)


def _end(text: str, start: int, limit: int, closing: str, in_query: bool) -> int:
    if closing:
        return _quoted_end(text, start, limit, closing)
    found = (_IN_QUERY if in_query else _BARE).match(text, start, limit)
    value = found[0] if found else ""
    for _ in range(8):
        last = value[-1:]
        if value.endswith("):"):
            last, value = ")", value[:-1]
        if last not in (".", ",", ";") and not (last in _PAIRS and value.count(last) > value.count(_PAIRS[last])):
            break
        if value.endswith("..."):
            break
        value = value[:-1]
    return start + len(value)


def _quoted_end(text: str, start: int, limit: int, closing: str) -> int:
    """Up to the closing quote or, when it is missing, the end of the line."""
    stops = "" if len(closing) == 3 else r"\n"
    inside = re.compile(rf"(?:(?!{re.escape(closing)})(?:\\\\\\.|\\.|[^{stops}\0]))*+")
    found = inside.match(text, start, limit)
    return found.end() if found else start


def is_placeholder(sample: str) -> bool:
    """A stand-in for a secret, or a reference to one."""
    return bool(_PLACEHOLDER.match(sample := sample[:WINDOW].strip())) or sample.startswith(MARKER)


def is_literal(sample: str) -> bool:
    """Something that a secret could be: not a stand-in, a keyword, a file or a variable's name."""
    return not (
        len(sample) < 3
        or sample.lower().removesuffix("?") in _VOCABULARY
        or is_placeholder(sample)
        or (_LOCATION.match(sample) and not is_random(sample))
        or (_VARIABLE.fullmatch(sample) and _SECRET_WORD.search(sample))
    )


def is_number(sample: str) -> bool:
    return bool(_NUMBER.fullmatch(sample))


def is_option(sample: str) -> bool:
    return bool(_OPTION.match(sample))


def is_words(sample: str) -> bool:
    """Letters only, as in prose or a name."""
    return bool(_NAME.fullmatch(sample.rstrip(".:!?"))) and not is_random(sample, 12)


def is_opaque(sample: str) -> bool:
    """Plainly made by a machine, so that even a doubtful label is enough."""
    if len(sample) < 16 or " " in sample or is_placeholder(sample):
        return False
    return bool(re.fullmatch(r"(?=.*[a-fA-F])(?=.*\d)[0-9a-fA-F-]+", sample)) or is_random(sample, 16)


def is_code(sample: str, following: str) -> bool:
    """Whether a bare value reads as an expression, given the text that follows it."""
    if len(sample) <= _LONGEST_TYPE and _TYPE.fullmatch(sample) and not is_random(sample, 16):
        return True
    if sample.startswith(".") and sample[1:2].islower() and is_plain(sample[1:].partition("(")[0]):
        return True  # A case of an enumeration, in Swift or Zig.
    if found := _EXPRESSION.match(sample):
        if not found["open"]:
            return True
        closed = sample.endswith((*_PAIRS, found["open"])) or ")." in sample
        if closed or following.startswith((",", '"', "'", "\\", " ")) or '"' in sample or "'" in sample:
            return not is_random(sample[: found.start("open")], 12)
    if not _ACCESS.fullmatch(sample) or is_random(sample.replace(".", "-"), 12):
        return False
    if "." in sample or "::" in sample or "->" in sample or sample[0] in "&*":
        last = sample.rpartition(".")[2]
        return bool(_RECEIVER.match(sample) or _SECRET_WORD.search(last) or following.startswith((",", ")")))
    if not sample.replace("_", "").rstrip("!?:").isalpha():
        return False
    return following.startswith((",", ")", " =", " |", " {", " }", " +"))


def is_member(sample: str) -> bool:
    """Names with dots between them, such as `Keyword.Type` and `.isEnabled`."""
    return bool(_MEMBER.fullmatch(sample)) and not is_random(sample.replace(".", "-"), 12)


def names_a_secret(sample: str) -> bool:
    """Whether it reads as the name of a variable that holds a secret."""
    return bool(_ACCESS.fullmatch(sample) and _SECRET_WORD.search(sample)) and is_words(sample)
