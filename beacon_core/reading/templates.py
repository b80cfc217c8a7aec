"""Recognising a custom command in a harness that stores its expanded template as if the person had typed that."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

# An argument, as OpenCode, Pi and Codex spell it, or a shell command that is replaced by its output.
_HOLE = re.compile(r"(\$(?:[A-Z][A-Z0-9_]*|\d+|@|\{[^{}\n]*\})|!`[^`]+`)")
_FRONTMATTER = re.compile(r"\A---[ \t]*\n.*?^---[ \t]*$", re.DOTALL | re.MULTILINE)
_LEAST_OWN_TEXT = 20
"""Characters. A template such as `Fix $1` is what a person might type anyway."""


def read_templates(folders: Iterable[Path]) -> dict[str, str]:
    """Return the text of each Markdown file below `folders`, without its frontmatter, by its command's name."""
    found = {}
    for folder in folders:
        with suppress(OSError, ValueError):  # A session's folder may be another system's, or hold a null byte.
            for path in sorted(folder.rglob("*.md")) if folder.is_absolute() else ():
                if path.is_file():
                    name = path.relative_to(folder).with_suffix("").as_posix()
                    found[name] = _FRONTMATTER.sub("", path.read_text("utf-8-sig", "replace"))
    return found


def as_typed(text: str, templates: Mapping[str, str]) -> str:
    """Return `/name arguments` if `text` is one of `templates` filled in, and otherwise `text`."""
    expanded = text.replace("\r\n", "\n").strip()
    for name in sorted(templates, key=lambda name: -len(templates[name])):  # One may start with another.
        if (arguments := _arguments(expanded, templates[name])) is not None:
            return " ".join((f"/{name}", *dict.fromkeys(filter(None, arguments))))
    return text


def _arguments(text: str, template: str) -> list[str] | None:
    """Return what fills the template's holes and what follows it, or None if `text` is not made from it."""
    opening, *rest = (each.strip() for each in _HOLE.split(template))
    holes, literals = rest[::2], rest[1::2]
    if len("".join((opening, *literals))) < _LEAST_OWN_TEXT or not text.startswith(opening):
        return None
    arguments, position, waiting = [], len(opening), []
    for hole, literal in zip(holes, literals, strict=True):
        waiting.append(hole)
        if not literal:
            continue
        if (end := text.find(literal, position)) < 0:
            return None
        arguments.append(_typed_part(text[position:end], waiting))
        position, waiting = end + len(literal), []
    return [*arguments, _typed_part(text[position:], waiting)]


def _typed_part(filling: str, holes: list[str]) -> str:
    """Return nothing for a command's output, or for a variable such as `$HOME` that was left as it stood."""
    filling = filling.strip()
    return "" if filling in holes or any(hole.startswith("!") for hole in holes) else filling
