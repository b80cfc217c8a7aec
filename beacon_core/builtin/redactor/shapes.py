"""Secrets that are known by their own shape: vendors' keys, JWTs, webhook URLs and private keys."""

from beacon_core.builtin.redactor.randomness import is_random
from beacon_core.builtin.redactor.rule import WORD_START, Rule, Span
from beacon_core.builtin.redactor.values import is_placeholder
from beacon_core.toolkit.text import lazy

_ALNUM = "[A-Za-z0-9]"
_URLSAFE = "[A-Za-z0-9_-]"
_DOTTED = rf"{_URLSAFE}{{16,}}(?:\.{_URLSAFE}{{6,}})*=*"
_CRYPT = r"\$(?:2[abxy]|[156y]|apr1|argon2i?d?)\$"

# The public prefix, which stays, and the body, which goes.
_KEYS = (
    (r"sk-(?:ant-(?:[a-z]+\d\d-)?|proj-|svcacct-|admin-|or-v1-|lf-)?", f"{_URLSAFE}{{16,}}"),
    (r"gh[pousr]_|github_pat_", r"\w{16,}"),
    (r"gl(?:pat|ptt|dt|rt|cbt|oas|soat|ft|imt|agent)-|glsa_|glc_", _DOTTED),
    (r"xox[abcdeoprs]-|xapp-", f"{_URLSAFE}{{10,}}"),
    (r"[sr]k_(?:live|test|prod)_|whsec_", r"[A-Za-z0-9+/]{12,}=*"),
    (r"AKIA|ASIA|ABIA|ACCA", r"[A-Z0-9]{16}\b"),
    (r"AIza|GOCSPX-|ya29\.|1//0", _DOTTED),
    (r"npm_|hf_|gsk_|r8_|sk_|shp(?:at|ca|pa|ss)_|do[opr]_v1_|lin_(?:api|oauth)_", f"{_ALNUM}{{20,}}"),
    (r"pypi-|pplx-|xai-|lsv2_(?:pt|sk)_|ls__|pcsk_|bcn_|hv[sbr]\.|SG\.", _DOTTED),
    (r"dp\.(?:pt|st|ct|sa|scim|audit)\.", rf"(?:[a-z0-9_-]+\.)?{_ALNUM}{{20,}}"),
    (r"dapi|key-", r"[0-9a-f]{32}(?:-\d)?\b"),
    (r"sbp_|sb_secret_|ntn_|dckr_pat_|tskey-|nvapi-|tvly-|sntry[su]_|figd_|rubygems_|pul-", _DOTTED),
    (r"PMAK-|NRAK-|sq0(?:atp|csp)-|xkeysib-|pscale_(?:tkn|pw)_|AGE-SECRET-KEY-|ATATT", _DOTTED),
    (r"sq[apu]_|bk(?:ua|ct|at|pt)_|HRKU-", _DOTTED),
    (r"npg_", f"{_ALNUM}{{12,}}"),
)
# The body starts with a path that is of no use without the rest.
_WEBHOOKS = (
    r"hooks\.slack\.com/(?:services|workflows|triggers)/",
    r"discord(?:app)?\.com/api/(?:v\d+/)?webhooks/",
    r"\.office(?:365)?\.com/webhook(?:b2)?/",
    r"hooks\.zapier\.com/hooks/catch/",
    r"api\.telegram\.org/(?:file/)?bot",
    r"maker\.ifttt\.com/trigger/",
    r"/bot/v2/hook/",
)
# Hidden whole: a gate and a pattern. Each is searched for alone, because an alternative that might still
# match would make every search read on past the other's match, and the scan quadratic.
_WHOLE = (
    ("eyJ", rf"eyJ{_URLSAFE}{{6,}}=*(?:(?:\.{_URLSAFE}*=*){{1,3}}\.|\.eyJ){_URLSAFE}+"),  # JWT, JWE
    (r"\d:AA", rf"\b\d{{8,10}}:AA{_URLSAFE}{{30,}}"),  # Telegram
    (r"\.[GXYZ][\w-]{5}\.", r"\b[MNO][\w-]{23,27}\.[GXYZ][\w-]{5}\.[\w-]{27,}"),  # Discord
    (r"\dQ~", r"[\w.~-]{3}\dQ~[\w.~-]{31,}"),  # Microsoft Entra
    (r"-us\d", r"\b[0-9a-f]{32}-us\d\d?\b"),  # Mailchimp
    (r"\bSK[0-9a-f]{4}", r"\bSK[0-9a-f]{32}\b"),  # Twilio
    (_CRYPT, rf"{_CRYPT}[\w$=,./+]{{24,}}"),  # password hashes
)

_KEY_PREFIXES = "|".join(prefix for prefix, _ in _KEYS)
KEY_PREFIX = lazy(rf"(?:\\[nrt]|\\u....|%..|_)?(?:{_KEY_PREFIXES})")
_WEBHOOK_START = "(?:" + "|".join(_WEBHOOKS).replace("/", r"\\*/") + ")"
_WEBHOOK_PREFIX = lazy(_WEBHOOK_START)
_NAME = lazy(r"(?:(?:[A-Z]?[a-z]{1,14}+\d{0,3}+|[A-Z]{1,14}+|\d{1,4}+)(?:[-_.]++|$))++")
_AWS_SECRET = lazy(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{40}(?![A-Za-z0-9+/])")
_AWS_REACH = 200

_BEGIN = r"-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_END = lazy(r"-{4,5} ?END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}")
# Between a key's lines: escaped newlines, string quotes, diff and comment signs, line numbers.
_BREAK = r"(?:\\++[nrt]|&#1[03];|\d{1,6}+(?=[\t:|→]|\\+t)|[\s\"'`,+#>*|:→\\]|-(?!-{3,4} ?[BE])|// ){0,80}+"
_KEY_LINE = lazy(
    rf"{_BREAK}(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,80}}+"
    r"|(?P<long>(?:[A-Za-z0-9+/=]|\\/){16,}+)|(?![A-Z]?[a-z]++\b)[A-Za-z0-9+/=]++(?=[\n\\\"']|$| -))"
)
_KEY_END = lazy(_BREAK + _END.pattern)
_BASE64_LINE = lazy(r"[A-Za-z0-9+/]{40}")
_KEY_REACH = 16 << 10


def _read_key(text: str, start: int, end: int) -> list[Span]:
    prefix = KEY_PREFIX.match(text, start)
    if not prefix or is_placeholder(body := text[prefix.end() : end]) or _NAME.fullmatch(body):
        return []
    spans = [(prefix.end(), end)]
    if prefix[0].endswith(("AKIA", "ASIA")):
        nearby = _AWS_SECRET.finditer(text, max(start - _AWS_REACH, 0), end + _AWS_REACH)
        spans[:0] = [found.span() for found in nearby if is_random(found[0])]
    return spans


def _read_webhook(text: str, start: int, end: int) -> list[Span]:
    prefix = _WEBHOOK_PREFIX.match(text, start)
    if not prefix or is_placeholder(body := text[prefix.end() : end]) or _NAME.fullmatch(body.replace("/", "-")):
        return []
    return [(prefix.end(), end)]


def _read_whole(text: str, start: int, end: int) -> list[Span]:
    return [(start, end)]


def _read_private_key(text: str, start: int, end: int) -> list[Span]:
    """Up to the END line or, without one, for as long as the lines look like a key's."""
    position, substantial = end, False
    while line := _KEY_LINE.match(text, position):
        position, substantial = line.end(), substantial or bool(line["long"])
    if closing := _KEY_END.match(text, position):
        return [(start, closing.end())] if position > end else []
    # Lines may carry any prefix, such as a log's. Stopping at the next BEGIN keeps these searches apart.
    limit = text.find("BEGIN ", position, position + _KEY_REACH)
    closing = _END.search(text, position, limit if limit >= 0 else position + _KEY_REACH)
    if closing and (substantial or _BASE64_LINE.search(text, position, closing.start())):
        return [(start, closing.end())]
    return [(start, position)] if substantial else []


RULES = (
    Rule(
        pattern=f"(?:{WORD_START}|_)(?:" + "|".join(f"(?:{prefix}){body}" for prefix, body in _KEYS) + ")",
        gate=f"(?:{WORD_START}|_)(?:{_KEY_PREFIXES})",
        read=_read_key,
    ),
    Rule(pattern=rf"{_WEBHOOK_START}(?:[\w@:/-]|\\+/){{12,}}", gate=_WEBHOOK_START, read=_read_webhook),
    *(Rule(pattern=pattern, gate=gate, read=_read_whole) for gate, pattern in _WHOLE),
    Rule(pattern=_BEGIN, gate="PRIVATE KEY", read=_read_private_key),
)
