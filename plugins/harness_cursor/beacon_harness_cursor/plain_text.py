"""The older `.txt` transcript: `user:` and `assistant:` sections, with bracketed blocks in the latter."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from beacon_core import Event, Item, Skipped, TraceInfo, open_source
from beacon_harness_cursor import tools
from beacon_harness_cursor.messages import message_items, turn_failure

_MARKER = re.compile(r"\[(Thinking|Tool call|Tool result)\] ?(.*)")
_TURN_END = re.compile(r"Turn ended: (success|aborted|error)(?:\.$|: (.*))")
_ARGUMENT = re.compile(r"  (\w+):(?: |$)(.*)")
# A value continues at the left margin, so its own indented `name: value` lines look like arguments.
_KNOWN_ARGUMENTS = {
    "Write": ("path", "contents"),
    "StrReplace": ("path", "old_string", "new_string", "replace_all"),
    "Shell": (
        "command",
        "description",
        "working_directory",
        "is_background",
        "timeout",
        "block_until_ms",
        "required_permissions",
    ),
}


def read_plain_text(path: Path, info: TraceInfo) -> Iterator[Item]:
    try:
        for kind, lines in _blocks(path):
            text = "\n".join(lines).strip()
            if not kind:
                if text:
                    yield Skipped(line=1, reason="text before the first `user:` line")
                continue
            yield info
            if kind == "Tool call":
                yield from _call(lines[0].strip(), lines[1:])
            elif kind == "Thinking":
                yield Event(type="agent_reasoning", text=text)
            elif kind == "Tool result":
                # A result has no body: what follows it is the agent speaking again.
                yield Event(type="agent_message", text="\n".join(lines[1:]))
            elif kind == "aborted":
                yield Event(type="interruption")
            elif kind == "error":
                yield turn_failure(text)
            elif kind != "success":
                yield from message_items(info.session_id, bool(info.parent_id), {"role": kind, "content": text})
    except (EOFError, zlib.error) as error:
        yield Skipped(reason=f"the end is unreadable ({error}); restore the file")


def _blocks(path: Path) -> Iterator[tuple[str, list[str]]]:
    kind, quoted = "", False
    lines: list[str] = []
    with open_source(path) as stream:
        for raw in stream:
            line = raw.decode(errors="replace").rstrip("\r\n")
            in_value = kind == "Tool call" and lines[-1] != ""
            if line in ("user:", "assistant:") and not quoted and not in_value:
                yield kind, lines
                kind, lines = line[:-1], []
            elif not quoted and not any(lines[-1:]) and (end := _TURN_END.match(line)):
                yield kind, lines
                kind, lines = end[1], [end[2] or ""]
            elif kind not in ("", "user") and (marker := _MARKER.match(line)):
                yield kind, lines
                kind, lines = marker[1], [marker[2]]
            else:
                lines.append(line)
                if kind == "user":
                    quoted = (quoted or line.startswith("<user_query>")) and not line.endswith("</user_query>")
    yield kind, lines


def _call(name: str, lines: list[str]) -> Iterator[Item]:
    if not name:
        yield Skipped(reason="a tool call has no name")
        return
    known = _KNOWN_ARGUMENTS.get(name)
    values: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines:
        match = _ARGUMENT.match(line)
        if match and match[1] not in values and (known is None or match[1] in known):
            current = values[match[1]] = [match[2]]
        else:
            current.append(line)
    arguments = {key: "\n".join(each).rstrip("\n") for key, each in values.items()}
    yield from tools.events(name, "\n".join(lines).strip() if name == "ApplyPatch" else arguments)
