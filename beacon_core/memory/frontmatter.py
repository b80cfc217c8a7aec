"""Markdown with YAML frontmatter, as people and their editors leave it."""

import re
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from beacon_core.errors import BeaconError
from beacon_core.text.cleaning import plain
from beacon_core.text.decoding import decode_text
from beacon_core.text.regex import lazy

MAX_BYTES = 256 << 10
_PARTS = lazy(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
CONFLICT = lazy(r"^(?:<{7}|>{7}|\|{7})(?: |$)", re.MULTILINE)
_PROSE = lazy(r"^((?:title|applicability)[ \t]*:[ \t]+)(\S.*(?:\n[ \t]+[^\s#].*)*)", re.IGNORECASE | re.MULTILINE)
_QUOTED = lazy(r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')\s*(?:#.*)?|[|>][-+\d]*[ \t]*(?:#.*)?(?:\n.*)*""")


def read(path: Path) -> tuple[dict[str, Any], str]:
    """The fields, with lower-case keys and every scalar as text, and the body."""
    header, body = _parts(path)
    return _fields(header), body


def lines_except(path: Path, keys: Collection[str]) -> str:
    """The frontmatter's comments and other keys, as they were typed."""
    import yaml

    header, kept, keeping = _parts(path)[0], "", False
    for line in header.splitlines(keepends=True):
        if line[0] not in " \t\n#-]}":
            keeping = _key(line.partition(":")[0].strip("\"' ")) not in keys
        if keeping or line[0] == "#":
            kept += line
    others = {key: value for key, value in _fields(header).items() if key not in keys}
    with suppress(BeaconError):
        if _fields(f"{kept}id: x") == others | {"id": "x"}:
            return kept
    # It is not laid out one key to a line, so only the values can be kept.
    return yaml.safe_dump(others, sort_keys=False, allow_unicode=True, width=sys.maxsize) if others else ""


def _parts(path: Path) -> tuple[str, str]:
    with path.open("rb") as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise BeaconError(f"it is over the limit of {MAX_BYTES >> 10} KB; shorten it")
    try:
        text = decode_text(data, "strict")
    except ValueError:
        raise BeaconError("it is not UTF-8; save it as that") from None
    text = plain(text)
    if marker := CONFLICT.search(text):
        line = text.count("\n", 0, marker.start()) + 1
        raise BeaconError(f"line {line} is a merge-conflict marker; resolve the conflict")
    if not (parts := _PARTS.match(text)):
        raise BeaconError("it has no frontmatter between two `---` lines; add that")
    return parts[1], parts[2]


def _fields(header: str) -> dict[str, Any]:
    import yaml

    try:
        fields = yaml.load(_PROSE.sub(_quote, header.replace("\xa0", " ")), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f" near line {mark.line + 2}" if mark else ""
        raise BeaconError(
            f"its frontmatter is not valid YAML{place}; quote values that hold `: ` or start with `"
        ) from None
    if not isinstance(fields, dict):
        raise BeaconError("its frontmatter is not `key: value` lines; correct it")
    return {_key(str(key)): value for key, value in fields.items()}


def _key(text: str) -> str:
    return re.sub("[ -]", "_", text.strip().lower())


def _quote(found: re.Match[str]) -> str:
    """YAML would end a sentence at ` #`, and refuse one that holds `: `."""
    return found[0] if _QUOTED.fullmatch(found[2]) else found[1] + "'" + found[2].replace("'", "''") + "'"
