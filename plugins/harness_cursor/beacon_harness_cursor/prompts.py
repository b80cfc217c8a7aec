"""Messages in the user's role: the person's words, the context that Cursor puts before them, and Cursor's own."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from pathlib import PureWindowsPath

from attrs import frozen

import beacon_core
from beacon_core import Event, timestamp

SUMMARY_NOTE = Event(type="session", text="The conversation was summarised.")
SUMMARY_OPENING = "[Previous conversation summary]:"
# `SimulatedMsgReason` 9 and 11 (@cursor/sdk 1.5.3): Cursor only passes on what the person wrote to a subagent.
_PASSED_ON = (9, 11, "SIMULATED_MSG_REASON_USER_SENT_TO_SUBAGENT", "SIMULATED_MSG_REASON_USER_QUEUED_TO_SUBAGENT")
# Transcripts do not mark what Cursor wrote, so its wording is all that there is to go by.
_STOCK_OPENINGS = (
    "Briefly inform the user about the task result",
    "Perform any necessary follow-up actions in response to",
    "Your previous response was interrupted. Continue from where you left off",
    "Execute the selected diff-tab ",
    "Implement the following to-dos from the plan (the plan is attached",
    "<system_notification>",
)
_RUN_PLAN = re.compile(r"(?:.+\n\n)?Implement the plan as specified, it is attached for your reference\.")

_QUERY = re.compile(r"^<user_query>(.*)</user_query>", re.DOTALL | re.MULTILINE)
_CONTEXT = re.compile(r"\s*<(?!user_query>)([a-z_-]+)(?:\s[^<>]*)?>.*?</\1>\s*", re.DOTALL)
_INJECTED = re.compile(r"\s*<(timestamp|rules|system-reminder|[a-z]+_[a-z_]+)[\s>]")
_WORKSPACE = re.compile(r"^Workspace Path: (.+)$", re.MULTILINE)
_SHELL = re.compile(r"^Shell: (.+)$", re.MULTILINE)
_SHELLS = {"powershell": "powershell", "pwsh": "powershell", "cmd": "cmd"}
_TIME = re.compile(r"<timestamp>\w+, (\w{3})\w* (\d+), (\d+), (\d+):(\d+)\s([AP])M \(UTC(?:([+-])(\d+)(?::(\d+))?)?\)")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


@frozen(kw_only=True)
class Prompt:
    """A message as the model got it, taken apart."""

    words: str
    """Empty when the message is only context."""
    time: str = ""
    folder: str = ""
    shell: str | None = None
    """As in `Event.shell`; None when the message does not name one."""


def parse_prompt(text: str) -> Prompt:
    # Attached files come first, and may themselves mention <user_query>.
    start = 0
    while block := _CONTEXT.match(text, start):
        start = block.end()
    context, rest = text[:start], text[start:]
    # Without this end, every unclosed opening would scan all the text after it.
    if query := _QUERY.search(rest, 0, rest.rfind("</user_query>") + len("</user_query>")):
        text = query[1]
    elif _INJECTED.match(text):
        text = rest
    machine = context.partition("<user_info>")[2].partition("</user_info>")[0]
    folder, shell = _WORKSPACE.search(machine), _SHELL.search(machine)
    return Prompt(
        words=text.strip(),
        time=_time(context),
        folder=folder[1].strip() if folder else "",
        # A name, or the program's whole path.
        shell=_SHELLS.get(PureWindowsPath(shell[1].strip()).stem.lower(), "") if shell else None,
    )


def prompt_event(words: str, moment: str, *, subagent: bool, simulated: bool = False, reason: object = None) -> Event:
    """`simulated` and `reason` are the marks that the databases keep on a message that Cursor sent.

    Such a message becomes a note: it explains what the agent did next, and keeps later events' numbers.
    """
    if reason in _PASSED_ON:
        return Event(type="user_message", text=words, timestamp=moment)
    if _is_stock(words.strip()) or (simulated and words.strip() and not subagent):
        return Event(type="session", text=f"Sent by Cursor: {parse_prompt(words).words or words}", timestamp=moment)
    if subagent:
        return Event(type="task", text=words, timestamp=moment)
    return beacon_core.prompt_event(words, timestamp=moment)


def _is_stock(words: str) -> bool:
    return words.startswith(_STOCK_OPENINGS) or bool(_RUN_PLAN.match(words))


def _time(context: str) -> str:
    """As in `Monday, Aug 3, 2026, 11:15 AM (UTC+2)`. strptime would depend on the locale."""
    if match := _TIME.search(context):
        month, day, year, hour, minute, half, sign, hours, minutes = match.groups()
        with suppress(ValueError, OverflowError):
            offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
            zone = timezone(-offset if sign == "-" else offset)
            clock = int(hour) % 12 + 12 * (half == "P")
            moment = datetime(int(year), _MONTHS.index(month) + 1, int(day), clock, int(minute), tzinfo=zone)
            return timestamp(moment.isoformat())
    return ""
