"""Saying what is wrong with a record, without quoting it: it may hold secrets."""

import re
from contextvars import ContextVar
from functools import lru_cache
from pathlib import PurePath
from traceback import walk_tb
from types import FrameType
from typing import Any

from beacon_core.model.trace import Skipped

WRONG_SHAPE = (AttributeError, LookupError, TypeError, ValueError, ArithmeticError, RecursionError)
"""What code written for one shape of record raises on another."""
causes: ContextVar[dict[str, BaseException]] = ContextVar("causes")
"""Set while a plugin's author tries a normalizer, to be given the first exception behind each reason."""

_CAUSES: tuple[tuple[type[Exception], str], ...] = (
    (AttributeError, "a value has the wrong type"),
    (TypeError, "a value has the wrong type"),
    (LookupError, "a value is missing or unknown"),
    (RecursionError, "it is nested too deeply"),
    (Exception, "a value is not valid"),
)
_NOT_PLUGINS = ("beacon_core.", "attr.", "json.")
_MESSAGE_NAME = re.compile(r"message|text$|call$|tool_?use$|^(?:user|human|assistant)$", re.IGNORECASE)
_BODIES = frozenset(("role", "text", "content", "arguments", "input"))
_ENVELOPES = ("message", "payload", "data")


def report_unknown(record: dict[str, Any], what: str = "a record") -> list[Skipped]:
    """Return a `Skipped` for a record of an unknown type that seems to be a message or a call.

    Other bookkeeping gives nothing.
    """
    if _names_message(str(record.get("type"))) or _has_body(record):
        return [Skipped(reason=f"{what} of an unknown type seems to hold a message; upgrade the harness's plugin")]
    return []


@lru_cache(256)
def _names_message(kind: str) -> bool:
    return bool(_MESSAGE_NAME.search(kind)) and not kind.lower().endswith("context")


def _has_body(record: dict[str, Any]) -> bool:
    holders = (record, *(record.get(name) for name in _ENVELOPES))
    return any(holder[name] for holder in holders if isinstance(holder, dict) for name in _BODIES & holder.keys())


def misshapen(what: str, error: Exception, line: int | None) -> Skipped:
    """Return a `Skipped` that names the cause, and the line of the plugin that met it."""
    frames = list(walk_tb(error.__traceback__))
    callers = [(frame, number) for frame, number in frames if not _module(frame).startswith(_NOT_PLUGINS)]
    frame, number = (callers or frames)[-1]
    place = f"{type(error).__name__} at {PurePath(frame.f_code.co_filename).name}:{number}"
    reason = f"{what} has an unexpected shape: {_cause(error, frames[-1][0])} ({place})"
    causes.get({}).setdefault(reason, error)
    return Skipped(line=line, reason=reason)


def _cause(error: Exception, raiser: FrameType) -> str:
    """Describe an error. Its own words are used only if the code spells them out, or Beacon's records gave them."""
    words = error.args[0] if error.args and isinstance(error.args[0], str) else ""
    if words and (words in raiser.f_code.co_consts or _module(raiser).startswith("beacon_core.model.")):
        return f"it has no `{words}`" if isinstance(error, KeyError) else words
    return next(cause for kind, cause in _CAUSES if isinstance(error, kind))


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))
