"""Markdown with YAML frontmatter, as people and their editors leave it."""

import codecs
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import webencodings

from beacon_core.errors import BeaconError
from beacon_core.memory.storage.team_folder import MAX_BYTES
from beacon_core.text.cleaning import plain
from beacon_core.text.regex import lazy

_PARTS = lazy(r"\ufeff?\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
CONFLICT = lazy(r"^(?:<{7}|>{7}|\|{7})(?: |$)", re.MULTILINE)
_PROSE = lazy(r"(?im)^((?:title|applicability|short)[ \t]*:[ \t]+)(\S.*(?:\n[ \t]+[^\s#].*)*)")
_QUOTED = lazy(r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')\s*(?:#.*)?|[|>][-+\d]*[ \t]*(?:#.*)?(?:\n.*)*""")
Value = str | list[str]


def read(path: Path) -> tuple[dict[str, Any], str]:
    return parse(load(path))


def load(path: Path) -> bytes:
    """Return the file's bytes, or enough of them to show that it is too large."""
    with path.open("rb") as stream:
        return stream.read(MAX_BYTES + 1)


def parse(data: bytes) -> tuple[dict[str, Any], str]:
    """Return the fields, with lower-case keys and every scalar as text, and the body."""
    parts = _parts(plain(_text(data)))
    return _fields(parts[1]), parts[2]


def header(fields: Mapping[str, object]) -> str:
    import yaml

    return yaml.safe_dump(dict(fields), sort_keys=False, allow_unicode=True, width=sys.maxsize) if fields else ""


def updated(path: Path, changes: Mapping[str, Value], body: str | None = None) -> str:
    """Return the file's text with these keys set, or removed if empty. All else stays as it was typed."""
    data = load(path)
    mark = "\ufeff" if data.startswith(codecs.BOM_UTF8) else ""
    return mark + changed(_text(data), changes, body)


def changed(typed: str, changes: Mapping[str, Value], body: str | None = None) -> str:
    """Return a text with these keys set, as `updated` does for a file."""
    text = typed.replace("\r\n", "\n")
    parts = _PARTS.match(text) or _parts(text := plain(text))
    before, after = text[: parts.start(1)], text[parts.end(1) : parts.start(2)]
    text = before + _updated_header(parts[1], changes) + after + (parts[2] if body is None else f"\n\n{body}\n")
    return text.replace("\n", "\r\n") if "\r\n" in typed else text


def _updated_header(typed: str, changes: Mapping[str, Value]) -> str:
    unwritten = {key: value for key, value in changes.items() if value}
    wanted = {key: value for key, value in _fields(plain(typed)).items() if key not in changes} | unwritten
    text, key = "", ""
    for line in re.findall(r".*\n", typed):
        if line[0] not in " \t\n#-]}":
            key = _key(line.partition(":")[0].strip("\"' "))
            text += header({key: unwritten.pop(key)}) if key in unwritten else ""
        if key not in changes or line[0] == "#":
            text += line
    text += header(unwritten)
    with suppress(BeaconError):
        if _fields(plain(text)) == wanted:
            return text
    # It is not laid out one key to a line, so only the values can be kept.
    return header(wanted)


def _text(data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise BeaconError(f"it is over the limit of {MAX_BYTES >> 10} KB; shorten it")
    try:
        return str(webencodings.decode(data, "utf-8", "strict")[0])
    except ValueError:
        raise BeaconError("it is not UTF-8; save it as that") from None


def _parts(text: str) -> re.Match[str]:
    if marker := CONFLICT.search(text):
        line = text.count("\n", 0, marker.start()) + 1
        raise BeaconError(f"line {line} is a merge-conflict marker; resolve the conflict")
    if not (parts := _PARTS.match(text)):
        raise BeaconError("it has no frontmatter between two `---` lines; add that")
    return parts


def _fields(header: str) -> dict[str, Any]:
    import yaml

    try:
        fields = yaml.load(_PROSE.sub(_quote, header.replace("\xa0", " ")), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f" near line {mark.line + 2}" if mark else ""
        raise BeaconError(
            f"its frontmatter is not valid YAML{place}; quote values that hold `: ` or start with * or `"
        ) from None
    if not isinstance(fields, dict):
        raise BeaconError("its frontmatter is not `key: value` lines; correct it")
    _refuse_expansion(fields)
    return {_key(str(key)): value for key, value in fields.items()}


def _refuse_expansion(fields: dict[str, Any]) -> None:
    """Aliases share one object when loaded, so a few nested ones are small to hold and endless to go through."""
    size = 0
    waiting: list[object] = [fields]
    while waiting:
        value = waiting.pop()
        size += len(value) if isinstance(value, str | list | dict) else 1
        if size > MAX_BYTES:
            raise BeaconError(f"its YAML aliases expand to over {MAX_BYTES >> 10} KB; remove them")
        if isinstance(value, list | dict):
            waiting += [*value, *value.values()] if isinstance(value, dict) else value


def _key(text: str) -> str:
    return re.sub("[ -]", "_", text.strip().lower())


def _quote(found: re.Match[str]) -> str:
    """YAML would end a sentence at ` #`, and refuse one that holds `: `."""
    return found[0] if _QUOTED.fullmatch(found[2]) else found[1] + "'" + found[2].replace("'", "''") + "'"
