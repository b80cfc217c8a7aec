"""Finding settings in `config.toml` that missed their section, and so would be ignored."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

OWN: Mapping[str, tuple[str, ...]] = {"redaction": ("patterns", "allow"), "pins": ("budget",), "semantic": ("model",)}
"""The sections that Beacon and its own plugins read, each with keys by which a misspelling of it is known."""
_LIKENESS = 0.75
_MOST_EXTRA_LETTERS = 3


def faults(document: Mapping[str, Any]) -> list[str]:
    """Return each fault with its next step. No value is quoted, since one may be the very thing to hide."""
    return [fault for name, value in document.items() for fault in _faults_of(name, value)]


def _faults_of(name: str, value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from _section_faults(name, value)
    elif name in OWN:
        yield f"`{name}` must be a table, so write it as [{name}]"
    elif isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
        yield from _section_faults(name, {})
    else:
        owner = next((f"[{own}]" for own, keys in OWN.items() if _is_like(name, keys)), "its section's header")
        yield f"{name!r} is outside any section, so write {owner} on a line above it"


def _section_faults(name: str, table: Mapping[str, Any]) -> Iterator[str]:
    if name == "beacon":
        yield from (f"[beacon.{own}] is not a known section, so write [{own}]" for own in OWN if own in table)
    elif name not in OWN:
        for own in OWN:
            if _is_near_miss(name, list(table), own) and not _is_a_plugin(name):
                yield f"[{name}] is not a known section, so write [{own}], or rename it if it is a plugin's"
    elif name != "redaction":
        for key in OWN["redaction"]:
            if key in table:
                yield f"{key!r} is under [{name}], so write [redaction] on a line above it"


def _is_near_miss(name: str, keys: list[str], own: str) -> bool:
    """Whether a section is a misspelling of `own`: in case or number, or by a letter or two if its keys are alike."""
    letters = "".join(filter(str.isalnum, name.casefold()))
    if letters.removesuffix("s") == own.removesuffix("s"):
        return True
    is_similar = abs(len(letters) - len(own)) <= _MOST_EXTRA_LETTERS and _is_like(letters, [own])
    return is_similar and any(_is_like(key, OWN[own]) for key in keys)


def _is_like(word: str, known: Iterable[str]) -> bool:
    from difflib import get_close_matches

    return bool(get_close_matches(word.casefold(), known, cutoff=_LIKENESS))


def _is_a_plugin(name: str) -> bool:
    from importlib.metadata import entry_points

    return name in entry_points(group="beacon.plugins").names
