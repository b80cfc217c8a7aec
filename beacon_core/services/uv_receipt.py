"""The `uv tool install` command behind a tool, from its `uv-receipt.toml` (as written by uv 0.13).

uv has no command that adds a package to a tool. Installing it again drops whatever is not asked for again.
"""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from attrs import frozen

NAME = "uv-receipt.toml"
_NOTHING_TO_ADD = frozenset(("requirements", "python", "entrypoints", "options", "no-sources"))


@frozen(kw_only=True)
class Receipt:
    arguments: tuple[str, ...]
    """What follows `uv tool install`."""
    complete: bool
    """False if there were also options that `arguments` lacks, such as constraints or an index."""


def read(path: Path) -> Receipt:
    tool = tomllib.loads(path.read_text(encoding="utf-8"))["tool"]
    main, *others = tool["requirements"]
    arguments = [*(["--editable"] if "editable" in main else []), _requirement(main)]
    for each in others:
        arguments += ["--with-editable" if "editable" in each else "--with", _requirement(each)]
    arguments += ["--python", tool["python"]] if "python" in tool else []
    settings = tool.keys() | tool.get("options", {}).keys()
    return Receipt(arguments=tuple(arguments), complete=settings <= _NOTHING_TO_ADD)


def _requirement(entry: Mapping[str, Any]) -> str:
    extras = f"[{','.join(entry['extras'])}]" if entry.get("extras") else ""
    marker = f" ; {entry['marker']}" if "marker" in entry else ""
    if path := entry.get("directory") or entry.get("editable") or entry.get("path"):
        return f"{path}{extras}{marker}"
    if url := _git_url(entry["git"]) if "git" in entry else entry.get("url"):
        return f"{entry['name']}{extras} @ {url}{marker}"
    return f"{entry['name']}{extras}{entry.get('specifier', '')}{marker}"


def _git_url(recorded: str) -> str:
    """A receipt has `URL?subdirectory=x&rev=main`, where a command needs `git+URL@main#subdirectory=x`."""
    repository, _, query = recorded.partition("#")[0].partition("?")
    given = dict(parse_qsl(query))
    revision = next((f"@{given[key]}" for key in ("rev", "tag", "branch") if key in given), "")
    folder = f"#subdirectory={given['subdirectory']}" if "subdirectory" in given else ""
    return f"git+{repository}{revision}{folder}"
