"""Making outside text harmless and bounded."""

from beacon_core.text.regex import lazy

_ESCAPES = lazy(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # colours and cursor movement
    r"|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # window titles and hyperlinks
    r"|\x1b[()][0-9A-B]"
)
# Control characters other than tab and newline, and the overrides that reorder text on screen.
_CONTROLS = lazy("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SURROGATES = lazy("[\ud800-\udc7f\udd00-\udfff]")
_PRINTABLE_ASCII = bytes([9, 10, *range(32, 127)])
GAP = "\n...[truncated]...\n"
ELLIPSIS = "...[truncated]"


def plain(text: str) -> str:
    """Remove terminal escapes and control characters, and replace lone surrogates."""
    try:
        # Most text is clean, and this test is several times quicker than a regular expression.
        unusual = text.encode().translate(None, _PRINTABLE_ASCII)
        if not unusual or not _CONTROLS.search(unusual.decode()):
            return text
    except UnicodeEncodeError:
        # Outside a UTF-8 locale, arguments arrive with their bytes escaped as surrogates.
        text = _SURROGATES.sub("\ufffd", text).encode(errors="surrogateescape").decode(errors="replace")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _CONTROLS.sub("", _ESCAPES.sub("", text))


def cut(text: str, limit: int) -> str:
    """Keep the start of `text`, within `limit` UTF-8 bytes."""
    if len(text) * 4 <= limit or len(data := text.encode()) <= limit:
        return text
    return data[: max(limit - len(ELLIPSIS), 0)].decode(errors="ignore") + ELLIPSIS


def cut_middle(text: str, limit: int) -> str:
    """Keep the start and the end of `text`, within `limit` UTF-8 bytes."""
    if len(text) * 4 <= limit or len(data := text.encode()) <= limit:
        return text
    half = max((limit - len(GAP)) // 2, 1)
    return data[:half].decode(errors="ignore") + GAP + data[-half:].decode(errors="ignore")


def one_line(text: str, width: int) -> str:
    """Fold `text` onto one line of at most `width` characters."""
    line = " ".join(text.split(maxsplit=width)[:width])
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
