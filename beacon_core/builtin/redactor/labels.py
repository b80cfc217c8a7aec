"""Values that a label marks as secret, in shell, `.env`, JSON, YAML, XML, code and prose."""

import re
import string
from urllib.parse import unquote

from beacon_core.builtin.redactor.randomness import is_random
from beacon_core.builtin.redactor.rule import QUOTE, Rule, Span
from beacon_core.builtin.redactor.values import (
    Value,
    is_code,
    is_literal,
    is_number,
    is_opaque,
    is_option,
    is_words,
    names_a_secret,
    read_value,
)
from beacon_core.text.regex import lazy

_KEY_KINDS = (
    "api|access|secret|private|priv|signing|encryption|master|account|auth|client|license|app|application"
    "|subscription|admin|service|role|deploy|hmac|jwt|shared|consumer|write|storage"
)
_PASSWORD = r"pass(?:word|wd|phrase|code)|pwd|[_.-]p(?:ass|w)|(?:db|require|store|key)pass|(?-i:[a-z]Pass)"
_VARIANT = r"(?:[_-]?(?:v?\d\d?|prod|production|staging|dev|test|live|old|new|value|base|b64|base64|hex))?"
_STRONG = rf"(?:(?:{_KEY_KINDS})[_. -]?key|token|secret|credentials?|authorization|{_PASSWORD}){_VARIANT}"
# These often label something harmless, so only an opaque value is hidden.
_WEAK = r"(?:key|key-data|auth|sig|signature|salt|pepper|_pat|psk|sess(?:ion)?id|bearer|jwt)"
_OPAQUE_LENGTH = 16
_SPACE = r"(?:\s|\\+[nrt])"
_TYPE = r"(?::[ ]?&?(?:'static )?[A-Za-z][\w.\[\]<>]*(?: \| None)?|\[\d*\]| string)"

_ASSIGNMENT = rf"(?:{_TYPE} = |(?:{QUOTE}\]?|\*\*)?[ \t]*(?:=>|===?|[:?]?=|:\*\*|:|%3D)[ \t]*)"
_VALUE_FIELD = rf"(?:{QUOTE},?)?{_SPACE}*{QUOTE}?(?:parameter)?value{QUOTE}? ?[:=] ?"
_ARGUMENT = rf"(?:{QUOTE},{_SPACE}*|\()"

_LABEL = lazy(rf"(?i)(?:{_STRONG}|{_WEAK}|pass)(?![a-z])")
_IS_PASSWORD = lazy(rf"(?i){_PASSWORD}")
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_HARMLESS_NAME = lazy(
    r"(?i)(?:page|next|continuation|sync|pad|eos|bos|unk|sep|cls|mask|per|max|num|cancel\w*|design)_?token$"
    r"|(?:pub|public|cache|primary|foreign|sort|partition|idempotency|object|host|gpg|row)[_.-]?key$|^oldpwd$"
    r"|(?:first|second|last|next|single|multi|one|two|render|proxy|cgi|uwsgi|grpc|\d)[_.-]?pass$|^with-?credentials$"
)
_QUALIFIED_KEY = lazy(r"[A-Z0-9]_KEY$")
_SCHEME = lazy(r"(?i)(?:bearer|basic|token|bot|apikey|api-key|negotiate|ntlm|ssws|key)(?: +|%20|\+)")
_BLOCK = lazy(r"[|>][+-]? {0,8}(?P<newline>\n|\\{1,8}n)(?P<indent> {1,40})(?=\S)")
_NEXT_LINE = lazy(r"""[(\[]?\s{0,80}+(?=\\*["'])""")
_VARIABLE = lazy(r"""\\{0,8}["']?\$\{[\w.]{1,80}""")
_DEFAULT = lazy(r"(?::?[-=]|:(?![?+\d]))([^\s${}]{3,200})\}")
_PROSE = lazy(r"[ \t]+[A-Za-z('\"`]")
_SETTER = lazy(r"""(?i)(?:env\w*|set\w*|put|add\w*|define|header|environ\.get)\( ?\\*["']\Z""")
_PHRASE = lazy(r"[^\n#]*[^\s#]")
_CONTENT = lazy(r"\s{0,80}+(<!\[CDATA\[|[^<>\n]++(?=\s{0,80}+<\\*/))")
_DECLARATION = lazy(r"(?:\bENV|\bsetx|\bsetenv|\bset -\w+|config(?:ure)? set|\blogin \S+|#define) +\Z")
_PASSWORD_LIKE = lazy(r"(?=.*[A-Za-z])(?=.*\d)(?!\(|\d+\.\d|[a-z]+[-_/]|(?i:sha|utf|base|argon|pbkdf))\S{7,}")
_REACH = 64


def _label(text: str, start: int, end: int) -> tuple[str, str, int]:
    """The whole name that the label ends, the text before it on its line, and where the label ends."""
    found = _LABEL.match(text, start, end)
    stop = found.end() if found else start
    before = text[max(start - _REACH, 0) : start].rpartition("\n")[2].rpartition("\\n")[2]
    outside = before.rstrip(_NAME_CHARACTERS)
    return before[len(outside) :] + text[start:stop], outside, stop


def _is_secret(name: str, value: Value) -> bool:
    """What holds for a value under any sure label, however the two are joined."""
    sample = value.sample
    if not is_literal(sample):
        return False
    if _IS_PASSWORD.search(name) or name.lower() == "pass":
        return not (" " in sample and _is_sentence(sample))
    return len(sample) >= 4 and not is_number(sample) and (" " not in sample or _is_phrase(name, sample))


def _is_sentence(sample: str) -> bool:
    """A form's caption, a message, or the code between two strings."""
    return (
        sample[0] in " ,)+"
        or "passw" in sample.lower()
        or (sample[0].isupper() and sample.rstrip(".!?: ").replace(" ", "").isalpha())
    )


def _is_phrase(name: str, sample: str) -> bool:
    words = sample.split()
    return any(map(is_opaque, words)) or ("secret" in name.lower() and not _is_sentence(sample))


def _read_assignment(text: str, start: int, end: int) -> list[Span]:
    name, before, stop = _label(text, start, end)
    joint = text[stop:end]
    if _HARMLESS_NAME.search(name) or (joint == ":" and text.startswith(":", end)):
        return []
    if block := _BLOCK.match(text, end):
        return _read_block(text, block)
    if before.endswith("${"):
        return _read_default(text, stop)
    if variable := _VARIABLE.match(text, end):
        return _read_default(text, variable.end())
    if _closes_a_string(text, end, before + joint):
        return []
    if joint != ":" and (wrapped := _NEXT_LINE.match(text, end)):
        end = wrapped.end()
    value = read_value(text, end, in_query=before.endswith(("?", "&")) and joint == "=")
    if scheme := _SCHEME.match(text, value.start):
        value = read_value(text, scheme.end())
        header = name.lower().endswith("authorization") and len(value.sample) >= 8
        sure = is_literal(value.sample) and (not is_words(value.sample) or (header and not _is_term(text, value)))
        return [value.extent(text)] if sure else []
    if name.lower().endswith("passphrase") and not value.closing and not before.strip(" \t-"):
        value = _with_rest_of_line(text, value)
    if not _is_secret(name, value):
        return []
    if name.lower() == "pass" and not _is_pass(name, joint, value):
        return []
    if value.closing:
        return [] if "==" in joint and is_words(value.sample) else [value.extent(text)]
    return [value.extent(text)] if _is_bare_secret(text, name, before, joint, value) else []


def _read_default(text: str, position: int) -> list[Span]:
    """The fallback in a shell's `${NAME:-fallback}` or Spring's `${name:fallback}`."""
    found = _DEFAULT.match(text, position)
    return [found.span(1)] if found and is_literal(found[1]) and not is_number(found[1]) else []


def _is_pass(name: str, joint: str, value: Value) -> bool:
    """A lone `pass` is more often a test's result or a count."""
    if is_number(value.sample) or " " in value.sample:
        return False
    return bool(value.closing) or ((name == "pass" or joint == "=") and not is_words(value.sample))


def _closes_a_string(text: str, position: int, before: str) -> bool:
    """The quote after the label opened before it, as in `input("Password: ")`."""
    quote, following = text[position : position + 1], text[position + 1 : position + 2]
    return quote in ('"', "'", "`") and before.count(quote) % 2 == 1 and following in " \n),;+.]}"


def _is_term(text: str, value: Value) -> bool:
    """The next word of a sentence, as in "Basic authentication is off"."""
    return value.sample.isalpha() and value.sample.islower() and bool(_PROSE.match(text, value.end, value.end + 8))


def _read_doubtful(text: str, start: int, end: int) -> list[Span]:
    name, before, _ = _label(text, start, end)
    in_query = before.endswith(("?", "&", "&amp;"))
    value = read_value(text, end - _OPAQUE_LENGTH, in_query=in_query)
    if _HARMLESS_NAME.search(name) or not is_opaque(unquote(value.sample)) or not is_literal(value.sample):
        return []
    # A plain `key` is as often a map's or a cache's, and those are hashes and UUIDs.
    plain = name.lower().endswith(("key", "signature", "sessionid")) and not _QUALIFIED_KEY.search(name)
    if plain and not in_query and not is_random(value.sample):
        return []
    return [value.extent(text)]


def _is_bare_secret(text: str, name: str, before: str, joint: str, value: Value) -> bool:
    sample, following = value.sample, text[value.end : value.end + 8]
    if "==" in joint or (joint == ":" and before[-2:-1].isalnum() and before.endswith(("/", ":"))):
        return is_opaque(sample)
    tight = joint in ("=", "%3D")
    if tight and (name.isupper() or name.startswith("-") or value.in_query):
        return not is_code(sample, "")
    if is_code(sample, following):
        return False
    if not is_words(sample):
        return True
    if tight:
        return not (names_a_secret(sample) and (before.endswith(("(", ", ")) or sample.lower() in name.lower()))
    if _PROSE.match(following) or following.startswith((";", ".")) or sample.endswith(":"):
        return False
    if names_a_secret(sample) and not (name.isupper() and sample.islower()) and not _is_compound(sample):
        return False
    if _IS_PASSWORD.search(name):
        return True
    return ("_" not in sample and len(sample) >= 12) or (":" in joint and not before.strip(" \t-"))


def _is_compound(sample: str) -> bool:
    """Words run together or hyphenated, as people write secrets and not as they name variables."""
    return sample.islower() and "_" not in sample and len(sample) >= 8


def _with_rest_of_line(text: str, value: Value) -> Value:
    found = _PHRASE.match(text, value.start, value.start + 200)
    if not found or not is_literal(value.sample) or not all(map(str.isalnum, found[0].split())):
        return value
    return Value(value.start, found.end(), found[0], "\n")


def _read_block(text: str, opening: re.Match[str]) -> list[Span]:
    """A YAML block scalar: every line that is indented as deeply as its first."""
    if not is_literal(read_value(text, opening.end()).sample):
        return []
    line = r"[^\n]*+" if opening["newline"] == "\n" else r'[^\n\\"]*+'
    indent = re.escape(opening["newline"] + opening["indent"])
    lines = re.compile(f"{line}(?:{indent}{line})*+").match(text, opening.end())
    return [lines.span()] if lines else []


def _read_field(text: str, start: int, end: int) -> list[Span]:
    """A name and a value in neighbouring fields, as in Kubernetes manifests and .NET settings."""
    name, _, _ = _label(text, start, end)
    value = read_value(text, end)
    return [value.extent(text)] if _is_secret(name, value) and not _HARMLESS_NAME.search(name) else []


def _read_element(text: str, start: int, end: int) -> list[Span]:
    name, before, _ = _label(text, start, end)
    if not before.endswith(("<", ":", '"')) or not (content := _CONTENT.match(text, end)):
        return []
    value = Value(*content.span(1), content[1], "<")
    if text.startswith("<![CDATA[", value.start):
        value = read_value(text, value.start)
    return [(value.start, value.end)] if _is_secret(name, value) else []


def _read_argument(text: str, start: int, end: int) -> list[Span]:
    """`"--token", "x"`, `setenv("TOKEN", "x")` and `setPassword("x")`, but not a list of field names."""
    name, before, stop = _label(text, start, end)
    value = read_value(text, end)
    if not value.closing or _HARMLESS_NAME.search(name):
        return []
    if scheme := _SCHEME.match(text, value.start):
        value = read_value(text, scheme.end())
    if not _is_secret(name, value) or is_option(value.sample):
        return []
    sets = name.rpartition(".")[2].startswith(("set", "with")) if text[stop] == "(" else _SETTER.search(before)
    sure = name.startswith("-") or (sets and not names_a_secret(value.sample))
    return [value.extent(text)] if sure or is_opaque(value.sample) else []


def _read_spaced(text: str, start: int, end: int) -> list[Span]:
    """A label and a value with only spaces or a verb between: flags, Dockerfiles, `.netrc`, SQL, prose."""
    name, before, _ = _label(text, start, end)
    value = read_value(text, end)
    sample = value.sample
    if is_option(sample) or _HARMLESS_NAME.search(name) or not _is_secret(name, value):
        return []
    following = text[value.end : value.end + 8]
    if not value.closing and (sample[0] in "=:" or is_code(sample, following)):
        return []
    if name.startswith("-") and not name.startswith(("--no-", "--with-", "--ask-", "--show-", "--use-")):
        described = is_words(sample) and (sample.isupper() or (len(sample) < 8 and _PROSE.match(following)))
        sure = bool(value.closing) or not described
    elif _DECLARATION.search(before) or name == "requirepass":
        sure = True
    elif _IS_PASSWORD.search(name) and name != "passwd":
        quoted = value.closing and (name.isupper() or text[start:end].endswith(("is ", "to ")))
        sure = bool(quoted or _PASSWORD_LIKE.fullmatch(sample)) or is_opaque(sample)
    else:
        sure = is_opaque(sample)
    return [value.extent(text)] if sure else []


# Most labels before a space are prose. These are the ones that `_read_spaced` could accept.
_SPACED = rf"{_STRONG}[ \t]+(?:(?:is|was|to):? |[|] |\\\n\s*)?"
_SPACED_GATE = (
    rf"(?i)(?:^|[^\w-])-[\w-]*{_STRONG}[ \t]|(?:env|set[ex]\w*|set -\w+|set|login \S+|define) +\S*{_STRONG} "
    rf"|requirepass |{_SPACED}(?:{QUOTE}|\S*(?:\d|(?-i:[a-z][A-Z])))"
)

RULES = (
    Rule(pattern=rf"(?i)(?:{_STRONG}|\bpass){_ASSIGNMENT}", read=_read_assignment, labelled=True),
    Rule(
        pattern=rf"(?i){_WEAK}{_ASSIGNMENT}{QUOTE}?[\w+/%.=-]{{{_OPAQUE_LENGTH}}}",
        read=_read_doubtful,
        labelled=True,
    ),
    Rule(pattern=f"(?i){_STRONG}{_VALUE_FIELD}", read=_read_field, labelled=True),
    Rule(pattern=rf'(?i){_STRONG}(?:\\*"| [a-z]+="[^"<>\n]*")?>', read=_read_element, labelled=True),
    Rule(
        pattern=rf"(?i){_STRONG}{_ARGUMENT}",
        gate=rf"(?i){_STRONG}{_ARGUMENT}{QUOTE}",
        read=_read_argument,
        labelled=True,
    ),
    Rule(pattern=f"(?i){_SPACED}", gate=_SPACED_GATE, read=_read_spaced, labelled=True),
)
