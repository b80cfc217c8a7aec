"""Passwords that only their position gives away: in a command's operands, a login string or a `.pgpass` line."""

from collections.abc import Iterator
from itertools import dropwhile, islice

from beacon_core.builtin.redactor.rule import WORD_START, Rule, Span
from beacon_core.builtin.redactor.values import Value, is_literal, is_words, read_value
from beacon_core.toolkit.text import lazy

_MOST_WORDS = 12
_GAP = lazy(r"(?: +|\\{1,4}(?:\n|\\{1,2}n))+")
_ENDS_COMMAND = lazy(r"[|&;#)]|\d?>")
_DESCRIPTION = lazy(r"[A-Z_]+|\[.*")
_FLAG = lazy(r"--?[A-Za-z0-9][\w-]*(?:=|$)|/(?i:add|domain|y|(?:active|expires):.*)$")
_SHORT_FLAGS = lazy(r"-[A-Za-z0-9]{1,6}")
_TAKES_A_VALUE = lazy(r"-[A-Za-z]{0,5}[CrH]|-salt|-in|--api|--host|--project|--id")
_ORACLE_LOGIN = lazy(
    r"""(?i:userid=)?\\*["']?[A-Za-z][\w$#]{0,30}/(?:\\*"(?P<quoted>[^"\\\n]{1,80})\\*"|(?P<bare>[^\s"'`@/\\;]{1,80}))"""
    r"""(?P<end>@|(?i: as sys)|(?=[\s"'`\\]|$))"""
)
_SCRIPT = lazy(r"\.(?:sql|ctl|par|log|dmp|sh|txt)$")
_PGPASS_AFTER_HOST = r":(?:\*|\d{4,5}):(?:\*|[A-Za-z_][\w.-]*):(?:\*|[A-Za-z_][\w.@-]*):"
_PGPASS_PASSWORD = lazy(r"""(?:\\{1,4}:|[^\s"'`\\]){1,200}+""")
_BEFORE_A_LINE = lazy(r"""(?:\A|[\s"'`→+(]|\\[nt]|pgpass(?:\.conf)?:(?:\d+:)?|(?:\A|\n|\\n)\d+:)\Z""")
_POSTGRES_PORT = lazy(r"\*|\d?54\d\d|6432|6543|26257")
_HOST = lazy(r"\*|localhost|[\w-]+(?:\.[\w-]+){2,}(?<!\.[a-z]{2})")


def _words(text: str, position: int) -> list[Value]:
    """The rest of a command, as far as a password could be."""

    def each(position: int) -> Iterator[Value]:
        while gap := _GAP.match(text, position, position + 80):
            if _ENDS_COMMAND.match(text, gap.end()) or (word := read_value(text, gap.end())).end == gap.end():
                return
            yield word
            position = word.end + len(word.closing)

    return list(islice(each(position), _MOST_WORDS))


def _operands(words: list[Value]) -> list[Value]:
    """Return the words without the flags and their values."""
    previous = ["", *(word.sample for word in words)]
    return [
        word
        for word, before in zip(words, previous, strict=False)
        if (word.closing or not _FLAG.match(word.sample)) and not _TAKES_A_VALUE.fullmatch(before)
    ]


def _password_at(text: str, operands: list[Value], place: int) -> list[Span]:
    """The password is the last operand. A word with more after it is part of a sentence about the command."""
    if len(operands) <= place:
        return []
    word = operands[place]
    if not word.closing and (_DESCRIPTION.fullmatch(word.sample) or (operands[place + 1 :] and is_words(word.sample))):
        return []
    return [word.extent(text)] if is_literal(word.sample) else []


def _operand(command: str, place: int) -> Rule:
    def read(text: str, start: int, end: int) -> list[Span]:
        return _password_at(text, _operands(_words(text, end - 1)), place)

    return Rule(pattern=f"{WORD_START}(?:{command}) ", read=read, labelled=True)


def _read_password_file_tool(text: str, start: int, end: int) -> list[Span]:
    """`htpasswd -b FILE USER PASSWORD`. With `-n` there is no file, and without `-b` the tool asks."""
    # After `--entrypoint htpasswd`, an image comes before the flags.
    words = list(dropwhile(lambda word: not word.sample.startswith("-"), _words(text, end - 1)))
    letters = "".join(word.sample for word in words if _SHORT_FLAGS.fullmatch(word.sample))
    return _password_at(text, _operands(words), 1 if "n" in letters else 2) if "b" in letters else []


def _read_redis_auth(text: str, start: int, end: int) -> list[Span]:
    """`AUTH PASSWORD`, or `AUTH USER PASSWORD`."""
    words = _words(text, end - 1)
    return _password_at(text, words, min(len(words), 2) - 1) if words else []


def _read_oracle_tool(text: str, start: int, end: int) -> list[Span]:
    """`sqlplus user/password@service`, where the service may be left out."""
    for word in _words(text, end - 1):
        if word.sample.startswith("-") or word.sample.lower() in ("target", "catalog", "auxiliary"):
            continue
        return _oracle_password(text, word.start, needs_service=False)
    return []


def _read_oracle_connect(text: str, start: int, end: int) -> list[Span]:
    return _oracle_password(text, text.index(" ", start + 1) + 1, needs_service=True)


def _oracle_password(text: str, position: int, *, needs_service: bool) -> list[Span]:
    found = _ORACLE_LOGIN.match(text, position)
    if not found or (needs_service and not found["end"]):
        return []
    part = "quoted" if found["quoted"] else "bare"
    return [found.span(part)] if is_literal(found[part]) and not _SCRIPT.search(found[part]) else []


def _read_pgpass(text: str, start: int, end: int) -> list[Span]:
    """`host:port:database:user:password`. Cache keys and grep's output have as many colons, but no such address."""
    start += text.endswith("\\", 0, start)  # The letter of an escaped newline.
    host, port, _ = text[start:end].split(":", 2)
    password = _PGPASS_PASSWORD.match(text, end)
    if not password or not _BEFORE_A_LINE.search(text, max(start - 24, 0), start):
        return []
    is_address = _POSTGRES_PORT.fullmatch(port) or _HOST.fullmatch(host)
    return [password.span()] if is_address and is_literal(password[0]) else []


RULES = (
    Rule(
        pattern=rf"{WORD_START}(?:htpasswd|mosquitto_passwd)(?:\.exe)? ", read=_read_password_file_tool, labelled=True
    ),
    _operand(r"openssl passwd|neo4j-admin (?:dbms )?set-initial-password|(?:wandb|vault) login", 0),
    _operand(r"rabbitmqctl (?:add_user|change_password|authenticate_user)|wpa_passphrase|net user", 1),
    _operand("user-secrets set", 1),
    Rule(pattern=r"redis-cli [^\n|;&]*\b(?i:auth) ", gate="redis-cli ", read=_read_redis_auth, labelled=True),
    _operand(r"mc (?:alias set|config host add)", 3),
    Rule(
        pattern=rf"{WORD_START}(?:sqlplus|sqlldr|sqlcl|expdp|impdp|rman)(?:\.exe)? ",
        read=_read_oracle_tool,
        labelled=True,
    ),
    Rule(pattern=r"\b(?i:conn(?:ect)?|sql) \w+/[^\s/]+(?:@|(?i: as sys))", read=_read_oracle_connect, labelled=True),
    Rule(
        pattern=rf"(?:\*|[\w.-]+){_PGPASS_AFTER_HOST}",
        gate=_PGPASS_AFTER_HOST,
        read=_read_pgpass,
        labelled=True,
    ),
)
