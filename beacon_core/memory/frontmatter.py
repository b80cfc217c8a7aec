"""Markdown with YAML frontmatter, as people and their editors leave it."""

import re
from pathlib import Path
from typing import Any

from beacon_core.errors import BeaconError
from beacon_core.text import plain

MAX_BYTES = 256 << 10
_PARTS = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
CONFLICT = re.compile(r"^(?:<{7}|>{7}|\|{7})(?: |$)", re.MULTILINE)


def read(path: Path) -> tuple[dict[str, Any], str]:
    """The fields, with lower-case keys and every scalar as text, and the body."""
    import yaml

    with path.open("rb") as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise BeaconError(f"it is over the limit of {MAX_BYTES >> 10} KB; shorten it")
    try:
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except ValueError:
        raise BeaconError("it is not UTF-8; save it as that") from None
    text = plain(text)
    if marker := CONFLICT.search(text):
        line = text.count("\n", 0, marker.start()) + 1
        raise BeaconError(f"line {line} is a merge-conflict marker; resolve the conflict")
    if not (parts := _PARTS.match(text)):
        raise BeaconError("it has no frontmatter between two `---` lines; add that")
    try:
        fields = yaml.load(parts[1].replace("\xa0", " "), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f" near line {mark.line + 2}" if mark else ""
        raise BeaconError(
            f"its frontmatter is not valid YAML{place}; quote values that hold `: ` or start with `"
        ) from None
    if not isinstance(fields, dict):
        raise BeaconError("its frontmatter is not `key: value` lines; correct it")
    return {re.sub("[ -]", "_", str(key).strip().lower()): value for key, value in fields.items()}, parts[2]
