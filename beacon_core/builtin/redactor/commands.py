"""Secrets that only the command around them gives away: short flags, pipes and SQL."""

from beacon_core.builtin.redactor.rule import QUOTE, WORD_START, Rule, Span
from beacon_core.builtin.redactor.values import is_literal, is_option, is_placeholder, read_value
from beacon_core.toolkit.text import lazy

_GAP = rf"(?:{QUOTE}, ?| +|=)"
_REACH = 600
_GRANT = lazy(r"""(?i)\b(?:(?:create|alter) (?:user|role)|grant)\b|["'`]@["'`\\]""")
_COMMAND_BREAK = lazy(r"(?<!\\)\n| && | \| |; ")
_PRINT = r"""(?:echo (?:-n |-e )?|printf (?:\\*["']?%s(?:\\+n)?\\*["']? )?)"""
_PRINTER = lazy(_PRINT)
_ASKS_FOR_A_SECRET = (
    r"(?:chpasswd|sudo (?:-[a-z] )*-[a-z]*S|sudo --stdin|--password-stdin|--with-token|--passphrase-fd"
    r"|secrets? (?:set|put|create|versions add)|vercel env add|kinit )"
)


def _flag(programs: str, flags: str, *, joint: str = _GAP, after: str = "") -> Rule:
    """The value of a flag of one of `programs`; with `after`, only the part that follows that sign."""
    gate = rf"""{WORD_START}(?:{programs})(?:\.exe)?[\s"'\\]"""
    program = lazy(gate)

    def read(text: str, start: int, end: int) -> list[Span]:
        if not program.search(_COMMAND_BREAK.split(text[max(start - _REACH, 0) : start + 1])[-1]):
            return []
        value = read_value(text, end)
        public, sign, secret = value.sample.partition(after) if after else ("", "", value.sample)
        if sign != after or is_option(value.sample) or text[end : end + 2] in ('" ', '",', "' ", "',"):
            return []
        if after == ":" and not secret and is_literal(public) and len(public) >= 16:
            return [(value.start, value.start + len(public))]
        if not is_literal(secret):
            return []
        return [(value.start + (len(public + sign) if after != "=" else 0), value.extent(text)[1])]

    return Rule(
        pattern=rf"""[\s"'](?:{flags}){joint}""",
        gate=gate,
        read=read,
        labelled=True,
    )


def _read_word(text: str, start: int, end: int) -> list[Span]:
    value = read_value(text, end)
    return [value.extent(text)] if is_literal(value.sample) else []


def _read_string(text: str, start: int, end: int) -> list[Span]:
    value = read_value(text, end)
    return [value.extent(text)] if value.closing and is_literal(value.sample) else []


def _read_identified(text: str, start: int, end: int) -> list[Span]:
    """Read the password after SQL's `IDENTIFIED BY`. In lower case it counts only after a statement."""
    is_sql = text.startswith("IDENTIFIED", start)
    return _read_string(text, start, end) if is_sql or _GRANT.search(text, max(start - 200, 0), start) else []


def _read_piped(text: str, start: int, end: int) -> list[Span]:
    printer = _PRINTER.match(text, start)
    return _typed_in(text, printer.end(), text[start:end]) if printer else []


def _read_here_string(text: str, start: int, end: int) -> list[Span]:
    return _typed_in(text, end, text[start:end])


def _typed_in(text: str, position: int, command: str) -> list[Span]:
    value = read_value(text, position)
    if "chpasswd" in command:
        user, _, secret = value.sample.partition(":")
        return [] if is_placeholder(secret) else [(value.start + len(user) + 1, value.end)]
    return [value.extent(text)] if is_literal(value.sample) else []


def _read_parameter(text: str, start: int, end: int) -> list[Span]:
    """AWS's parameter store also holds plain settings, and its type may come before the value or after."""
    before = _COMMAND_BREAK.split(text[max(start - _REACH, 0) : start])[-1]
    after = _COMMAND_BREAK.split(text[end : end + _REACH])[0]
    return _read_word(text, start, end) if "SecureString" in before + after else []


RULES = (
    _flag("curl|https?|xh", "-[sSLkfiv]*[uU]|--user|--proxy-user|--auth|-a", joint=f"{_GAP}?", after=":"),
    _flag("curl", "-b|--cookie", after="="),
    _flag("mysql[a-z]*|mariadb[a-z-]*|7za?", "-p", joint=""),
    Rule(pattern=f"sshpass{_GAP}{QUOTE}?-p{_GAP}?", read=_read_word, labelled=True),
    _flag("(?:docker|podman|registry|az|oc|cf) login|mongo(?:sh|dump|restore)?|cqlsh|cypher-shell", "-p"),
    _flag("redis-cli", "-a|--pass"),
    _flag("sqlcmd|bcp|zip|unzip|mosquitto_[ps]ub|ipmitool", "-P"),
    _flag("ldap[a-z]+", "-w"),
    _flag("secret set", "-b|--body|--value"),
    _flag("secretsmanager", "--secret-string"),
    _flag("create secret", r"--from-literal[= ][\w.-]+", joint="="),
    _flag("security (?:unlock|create)-keychain", "-p"),
    _flag("security set-key-partition-list", "-k"),
    _flag("ssh-keygen|security import", "-[NP]"),
    _flag("(?:add-generic|add-internet)-password", "-w"),
    _flag("mysqladmin", "password", joint=" +"),
    _flag("smbclient|rpcclient", "-U", after="%"),
    Rule(pattern=r"(?i)identified (?:with \w+ )?by ", read=_read_identified, labelled=True),
    Rule(
        pattern=rf"(?i)convertto-securestring (?:-string )?"
        rf"|(?:auth ?= ?|basicauth|\.login)\({QUOTE}[\w.@+-]+{QUOTE}, ?",
        read=_read_string,
        labelled=True,
    ),
    Rule(
        pattern=rf"""{_PRINT}(?:\S+|\\*"[^"\n|]*"|'[^'\n|]*') ?\| ?[^\n|;&]*{_ASKS_FOR_A_SECRET}""",
        gate=_ASKS_FOR_A_SECRET,
        read=_read_piped,
        labelled=True,
    ),
    Rule(pattern=rf"{_ASKS_FOR_A_SECRET}[^\n|;&<]*<<< ?", gate="<<<", read=_read_here_string, labelled=True),
    Rule(pattern=f"--value{_GAP}", gate="SecureString", read=_read_parameter, labelled=True),
)
