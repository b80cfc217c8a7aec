"""Messages as events. Everything that Kimi Code injects has the user's role, and an `origin` that says so."""

import html
import re
from collections.abc import Iterator

from beacon_core import Event, Item, Record, Result, Skipped, content_text, parse_if_json, prompt_event, report_unknown
from beacon_harness_kimi.calls import Calls

_INJECTED = frozenset(
    ("injection", "system_trigger", "hook_result", "compaction_summary", "task", "cron_job", "cron_missed", "retry")
)
# kimi-cli put a call's outcome ahead of its output, and flagged no errors.
_MIGRATED_OUTCOME = re.compile(r"<system>(ERROR: )?(.*?)</system>\n?", re.DOTALL)
# 0.20.0 asks a subagent for a longer answer as if the parent had.
_SAY_MORE = "Your previous response was too brief."
_SHELL_TAGS = re.compile(r"</?bash-(?:input|stdout|stderr)>")
_SHELL_CALL = "the person's command"


def starts_turn(message: Record) -> bool:
    """Whether `/undo` counts this message as one of the turns that it takes back."""
    origin = _origin(message)
    typed = origin["kind"] == "user" or origin.get("trigger") == "user-slash"
    return message["role"] == "user" and typed and not origin.get("inTurn")


def message_items(message: Record, calls: Calls) -> Iterator[Item]:
    match message["role"]:
        case "user":
            yield from _user(message, calls)
        # A live session has these two as loop events. A migrated one has them only here.
        case "assistant":
            for part in message["content"]:
                yield from part_items(part)
            for call in message.get("toolCalls") or ():
                function = call.get("function") or call
                yield from calls.start(call["id"], function["name"], parse_if_json(function.get("arguments")))
        case "tool":
            text, failed = content_text(message["content"]), bool(message.get("isError"))
            if outcome := _MIGRATED_OUTCOME.match(text):
                text, failed = f"{text[outcome.end() :]}\n{outcome[2]}".strip(), failed or bool(outcome[1])
            yield from calls.finish(message["toolCallId"], text, failed)
        case role if role != "system":
            yield Skipped(reason="a message has an unknown role")


def part_items(part: Record) -> Iterator[Item]:
    match part["type"]:
        case "text":
            yield Event(type="agent_message", text=part["text"])
        case "think":
            yield Event(type="agent_reasoning", text=part["think"])
        case _:
            yield from report_unknown(part, "a part of a reply")


def _user(message: Record, calls: Calls) -> Iterator[Item]:
    origin = _origin(message)
    # The body of each skill that the prompt names is a block ahead of the typed words.
    text = content_text(message["content"][len(origin.get("skillActivations") or ()) :])
    match origin:
        case {"kind": "user"}:
            yield prompt_event(text)
        case {"kind": "system_trigger", "name": "subagent"}:
            yield Event(type="session" if text.startswith(_SAY_MORE) else "task", text=text)
        case {"kind": "skill_activation"}:
            if origin.get("trigger") == "user-slash":
                yield from _slash_command(f"skill:{origin['skillName']}", origin.get("skillArgs"))
        case {"kind": "plugin_command"}:
            yield from _slash_command(f"{origin['pluginId']}:{origin['commandName']}", origin.get("commandArgs"))
        case {"kind": "shell_command", "phase": "input"}:
            yield Event(type="command", command=_unwrapped(text), by_user=True, call_id=_SHELL_CALL)
        case {"kind": "shell_command"}:
            yield Result(
                call_id=_SHELL_CALL, status="failed" if origin.get("isError") else "ok", output=_unwrapped(text)
            )
        case {"kind": "background_task"}:
            yield from calls.end_task(origin)
        case _ if origin["kind"] not in _INJECTED:
            yield Skipped(reason="a message has an unknown origin; upgrade beacon-harness-kimi")


def _origin(message: Record) -> Record:
    return message.get("origin") or {"kind": "user"}


def _slash_command(name: str, typed: str | None) -> Iterator[Item]:
    yield Event(type="session", text=f"/{name}")
    if typed:
        yield Event(type="user_message", text=typed)


def _unwrapped(text: str) -> str:
    return html.unescape(_SHELL_TAGS.sub("", text)).strip()
