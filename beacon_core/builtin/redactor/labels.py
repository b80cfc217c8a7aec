"""Values that a label marks as secret, in shell, `.env`, JSON, YAML, XML, code and prose."""

import re
import string
from urllib.parse import unquote

from beacon_core.builtin.redactor.lookalikes import is_chosen, is_lookalike
from beacon_core.builtin.redactor.randomness import is_random
from beacon_core.builtin.redactor.rule import QUOTE, Reader, Rule, Span
from beacon_core.builtin.redactor.values import (
    Value,
    is_code,
    is_literal,
    is_member,
    is_number,
    is_opaque,
    is_option,
    is_words,
    names_a_secret,
    read_value,
)
from beacon_core.builtin.redactor.vocabulary import PASSWORD, STRONG, STRONG_END, WEAK
from beacon_core.toolkit.text import lazy

_OPAQUE_LENGTH = 16
_SPACE = r"(?:\s|\\+[nrt])"
_TYPE = r"(?::[ ]?&?(?:'static )?[A-Za-z][\w.\[\]<>]*(?: \| None)?|\[\d*\]| string)"

_ASSIGNMENT = rf"(?:{_TYPE} = |(?:{QUOTE}\]?|\*\*)?[ \t]*(?:=>|===?|[:?]?=|:\*\*|:|%3D)[ \t]*)"
_VALUE_FIELD = rf"(?:{QUOTE},?)?{_SPACE}*{QUOTE}?(?:parameter)?value{QUOTE}? ?[:=] ?"
_ARGUMENT = rf"(?:{QUOTE},{_SPACE}*|\()"

_LABEL = lazy(rf"(?i)(?:{STRONG}|{WEAK}|pass)(?![a-z])")
_IS_PASSWORD = lazy(rf"(?i){PASSWORD}")
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_HARMLESS_NAME = lazy(
    r"(?i)(?:page|next|continuation|sync|pad|eos|bos|unk|sep|cls|mask|per|max|num|cancel\w*|design|publickey)_?token$"
    r"|(?:pub|public|cache|primary|foreign|sort|partition|idempotency|object|host|gpg|row)[_.-]?key$|^oldpwd$"
    r"|(?:first|second|last|next|single|multi|one|two|pre|post|render|proxy|cgi|uwsgi|grpc|\d)[_.-]?pass$|^with-?credentials$"
)
_QUALIFIED_KEY = lazy(r"[A-Z0-9]_KEY$")
_SCHEME = lazy(r"(?i)(?:bearer|basic|token|bot|apikey|api-key|negotiate|ntlm|ssws|key)(?: +|%20|\+)")
_BLOCK = lazy(r"[|>][+-]? {0,8}(?P<newline>\n|\\{1,8}n)(?P<indent> {1,40})(?=\S)")
_NEXT_LINE = lazy(r"""[(\[]?\s{0,80}+(?=\\*["'])""")
_VARIABLE = lazy(r"""\\{0,8}["']?\$\{[\w.]{1,80}""")
_DEFAULT = lazy(r"(?::?[-=]|:(?![?+\d]))([^\s${}]{3,200})\}")
_PROSE = lazy(r"[ \t]+[A-Za-z('\"`]")
_SETTER = lazy(
    r"""(?i)(?:env\w*|set\w*|put|add\w*|define|header|env\w*\.(?:get|fetch)|getOrDefault|getProperty)\( ?\\*["']\Z"""
)
_PHRASE = lazy(r"[^\n#]*[^\s#]")
_CONTENT = lazy(r"\s{0,80}+(<!\[CDATA\[|[^<>\n]++(?=\s{0,80}+<\\*/))")
_DECLARATION = lazy(r"(?:\bENV|\bsetx|\bsetenv|\bset -\w+|config(?:ure)? set|\blogin \S+) +\Z")
_PASSWORD_LIKE = lazy(r"(?=.*[A-Za-z])(?=.*\d)(?!\(|\d+\.\d|[a-z]+[-_/]|(?i:sha|utf|base|argon|pbkdf))\S{7,}")
_ENUMERATED = lazy(r"\.[a-z]{2}\w*")
_CLAUSE = lazy(r"[A-Za-z] \Z")
_LOGIN = lazy(r"(?i)user|login|admin|account")
_TERNARY = lazy(r"""\? \\*["'`]\Z""")
_RECOVERY_LABEL = r"(?:mnemonic|(?:seed|recovery|secret|backup)[_ -]?(?:phrase|words)|wallet_?seed)"
_RECOVERY_WORDS = lazy(r"[a-z]{3,8}(?: [a-z]{3,8}\b){11,23}")
_REACH = 64


def read_label(text: str, start: int, end: int) -> tuple[str, str, int]:
    """The whole name that the label ends, the text before it on its line, and where the label ends."""
    found = _LABEL.match(text, start, end)
    stop = found.end() if found else start
    before = text[max(start - _REACH, 0) : start].rpartition("\n")[2].rpartition("\\n")[2]
    outside = before.rstrip(_NAME_CHARACTERS)
    return before[len(outside) :] + text[start:stop], outside, stop


def is_harmless_name(name: str) -> bool:
    return bool(_HARMLESS_NAME.search(name))


def looks_like_a_password(sample: str) -> bool:
    """Letters and digits, in a way that neither prose nor a version has them."""
    return bool(_PASSWORD_LIKE.fullmatch(sample))


def is_secret(name: str, value: Value) -> bool:
    """What holds for a value under any sure label, however the two are joined."""
    return _has_a_secrets_form(name, value) and not is_lookalike(name, value)


def _has_a_secrets_form(name: str, value: Value) -> bool:
    sample = value.sample
    if not is_literal(sample):
        return False
    if _IS_PASSWORD.search(name) or name.lower() == "pass":
        return not (" " in sample and _is_sentence(sample))
    return len(sample) >= 4 and not is_number(sample) and (" " not in sample or _is_phrase(name, sample))


def _is_sentence(sample: str) -> bool:
    """Whether it is a form's caption, a message, or the code between two strings."""
    return (
        sample[0] in " ,)+"
        or "passw" in sample.lower()
        or (sample[0].isupper() and sample.rstrip(".!?: ").replace(" ", "").isalpha())
    )


def _is_phrase(name: str, sample: str) -> bool:
    words = sample.split()
    return any(map(is_opaque, words)) or ("secret" in name.lower() and not _is_sentence(sample))


def _read_assignment(text: str, start: int, end: int) -> list[Span]:
    if text.endswith("--- PASS: ", 0, end):  # `go test -v` prints thousands.
        return []
    name, before, stop = read_label(text, start, end)
    joint = text[stop:end]
    if is_harmless_name(name) or (joint == ":" and text.startswith(":", end)):
        return []
    if ":" in joint and _TERNARY.search(before):  # ok ? "PASS" : "FAIL"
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
    return _read_assigned_value(text, end, name, before, joint)


def _read_assigned_value(text: str, start: int, name: str, before: str, joint: str) -> list[Span]:
    """Return the span of the value at `start` if it is a secret. `joint` is what stands between it and its name."""
    value = read_value(text, start, in_query=before.endswith(("?", "&")) and joint == "=")
    if scheme := _SCHEME.match(text, value.start):
        value = _after_scheme(text, value, scheme.end())
        header = name.lower().endswith("authorization") and len(value.sample) >= 8
        sure = is_literal(value.sample) and (not is_words(value.sample) or (header and not _is_term(text, value)))
        return [value.extent(text)] if sure else []
    if name.lower().endswith("passphrase") and not value.closing and not before.strip(" \t-"):
        value = _with_rest_of_line(text, value)
    if not _has_a_secrets_form(name, value):
        return []
    if name.lower() == "pass" and not _is_pass(name, before, joint, value):
        return []
    if value.closing:
        sure = not ("==" in joint and is_words(value.sample))
    else:
        sure = _is_bare_secret(text, name, before, joint, value)
    return [value.extent(text)] if sure and not is_lookalike(name, value) else []


def _after_scheme(text: str, value: Value, position: int) -> Value:
    """Return the value after a scheme, which is empty when the string ends there, as in `"Basic " + encoded`."""
    if value.closing and position == value.end:
        return Value(position, position, "", "")
    return read_value(text, position)


def _read_default(text: str, position: int) -> list[Span]:
    """The fallback in a shell's `${NAME:-fallback}` or Spring's `${name:fallback}`."""
    found = _DEFAULT.match(text, position)
    return [found.span(1)] if found and is_literal(found[1]) and not is_number(found[1]) else []


def _is_pass(name: str, before: str, joint: str, value: Value) -> bool:
    """Whether a lone `pass` labels a password. It is more often a test's result, a count or the end of a clause."""
    if is_number(value.sample) or " " in value.sample:
        return False
    if ":" in joint and _CLAUSE.search(before) and not _LOGIN.search(before):
        return is_opaque(value.sample) or looks_like_a_password(value.sample)
    return bool(value.closing) or ((name == "pass" or joint == "=") and not is_words(value.sample))


def _closes_a_string(text: str, position: int, before: str) -> bool:
    """The quote after the label opened before it, as in `input("Password: ")`."""
    quote, following = text[position : position + 1], text[position + 1 : position + 2]
    return quote in ('"', "'", "`") and before.count(quote) % 2 == 1 and following in " \n),;+.]}"


def _is_term(text: str, value: Value) -> bool:
    """The next word of a sentence, as in "Basic authentication is off"."""
    return value.sample.isalpha() and value.sample.islower() and bool(_PROSE.match(text, value.end, value.end + 8))


def _read_doubtful(text: str, start: int, end: int) -> list[Span]:
    name, before, _ = read_label(text, start, end)
    in_query = before.endswith(("?", "&", "&amp;"))
    value = read_value(text, end - _OPAQUE_LENGTH, in_query=in_query)
    if is_harmless_name(name) or not is_opaque(unquote(value.sample)) or not is_literal(value.sample):
        return []
    if not value.closing and (is_member(value.sample) or _ENUMERATED.fullmatch(value.sample)):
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
    if is_code(sample, following) or (not tight and not is_chosen(name) and is_member(sample)):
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
    name, _, _ = read_label(text, start, end)
    value = read_value(text, end)
    return [value.extent(text)] if is_secret(name, value) and not is_harmless_name(name) else []


def _read_element(text: str, start: int, end: int) -> list[Span]:
    name, before, _ = read_label(text, start, end)
    if not before.endswith(("<", ":", '"')) or not (content := _CONTENT.match(text, end)):
        return []
    value = Value(*content.span(1), content[1], "<")
    if text.startswith("<![CDATA[", value.start):
        value = read_value(text, value.start)
    return [(value.start, value.end)] if is_secret(name, value) else []


def _read_argument(text: str, start: int, end: int) -> list[Span]:
    """`"--token", "x"`, `setenv("TOKEN", "x")` and `setPassword("x")`, but not a list of field names."""
    name, before, stop = read_label(text, start, end)
    value = read_value(text, end)
    if not value.closing or is_harmless_name(name):
        return []
    if scheme := _SCHEME.match(text, value.start):
        value = _after_scheme(text, value, scheme.end())
    if not is_secret(name, value) or is_option(value.sample):
        return []
    sets = name.rpartition(".")[2].startswith(("set", "with")) if text[stop] == "(" else _SETTER.search(before)
    sure = name.startswith("-") or (sets and not names_a_secret(value.sample))
    return [value.extent(text)] if sure or is_opaque(value.sample) else []


def _read_spaced(text: str, start: int, end: int) -> list[Span]:
    """A label and a value with only spaces or a verb between: flags, Dockerfiles, `.netrc`, SQL, prose."""
    name, before, _ = read_label(text, start, end)
    value = read_value(text, end)
    sample = value.sample
    following = text[value.end : value.end + 8]
    if name.startswith("-") and not name.startswith(("--no-", "--with-", "--ask-", "--show-", "--use-")):
        described = is_words(sample) and (sample.isupper() or (len(sample) < 8 and _PROSE.match(following)))
        sure = bool(value.closing) or not described
    elif before.rstrip().endswith("#define"):
        sure = bool(value.closing) or is_opaque(sample)
    elif before.endswith("$") and name == "PWD":
        sure = False
    elif _DECLARATION.search(before) or name == "requirepass":
        sure = True
    elif _IS_PASSWORD.search(name) and name not in ("passwd", "htpasswd", "mosquitto_passwd"):
        quoted = value.closing and (name.isupper() or text[start:end].endswith(("is ", "to ")))
        sure = bool(quoted) or looks_like_a_password(sample) or is_opaque(sample)
    else:
        sure = is_opaque(sample)
    # The dearer tests come last, as most of these labels are words of prose.
    if not sure or is_option(sample) or is_harmless_name(name) or not _has_a_secrets_form(name, value):
        return []
    if not value.closing and (sample[0] in "=:" or is_code(sample, following)):
        return []
    return [] if is_lookalike(name, value) else [value.extent(text)]


def _read_recovery_phrase(text: str, start: int, end: int) -> list[Span]:
    """A wallet's words, of which BIP 39 has 12 to 24, each of three to eight letters."""
    found = _RECOVERY_WORDS.match(text, end)
    return [found.span()] if found else []


def _rule(joint: str, read: Reader, *, then: str = "") -> Rule:
    """`then` is what must follow the joint for `read` to accept anything."""
    return Rule(pattern=f"(?i){STRONG}{joint}", gate=f"(?i){STRONG_END}{joint}{then}", read=read, labelled=True)


# Most labels before a space are prose. These are the ones that `_read_spaced` could accept.
_SPACED = r"[ \t]+(?:(?:is|was|to):? |[|] |\\\n\s*)?"
_SPACED_GATE = (
    rf"(?i)(?:^|[^\w-])-[\w-]*{STRONG_END}[ \t]|(?:env|set[ex]\w*|set -\w+|set|login \S+|define) +\S*{STRONG_END} "
    rf"|requirepass |{STRONG}{_SPACED}(?:{QUOTE}|\S*(?:\d|(?-i:[a-z][A-Z])))"
)

RULES = (
    Rule(pattern=rf"(?i)(?:{STRONG}|\bpass){_ASSIGNMENT}", read=_read_assignment, labelled=True),
    Rule(
        pattern=rf"(?i){WEAK}{_ASSIGNMENT}{QUOTE}?[\w+/%.=-]{{{_OPAQUE_LENGTH}}}",
        read=_read_doubtful,
        labelled=True,
    ),
    Rule(
        pattern=rf"(?i){_RECOVERY_LABEL}\w*{QUOTE}?(?:{_TYPE} = | ?[:=(] ?| ){QUOTE}?",
        gate=f"(?i){_RECOVERY_LABEL}",
        read=_read_recovery_phrase,
        labelled=True,
    ),
    _rule(_VALUE_FIELD, _read_field),
    _rule(r'(?:\\*"| [a-z]+="[^"<>\n]*")?>', _read_element),
    _rule(_ARGUMENT, _read_argument, then=QUOTE),
    Rule(pattern=f"(?i){STRONG}{_SPACED}", gate=_SPACED_GATE, read=_read_spaced, labelled=True),
)
