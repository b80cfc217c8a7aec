"""A `tool_result` block as an outcome. No version stores an exit code in a field of its own."""

import re
from collections.abc import Iterator

from beacon_core import Record, Result, content_text, exit_status
from beacon_harness_claude.markup import inside, without_context
from beacon_harness_claude.prompts import INTERRUPTED

_EXIT_CODE = re.compile(r"(?:Error: )?Exit code:? (-?\d{1,10})(?:\r?\n|\Z)")
_REJECTED = (
    "The user doesn't want to proceed with this tool use",
    "The user doesn't want to take this action",
    "Permission for this tool use was denied",
)
_WORDS = re.compile(r"the user said:\s*", re.IGNORECASE)
_WORDS_FOOTER = "\n\nNote: The user's next message"
_STOPPED_WHILE_RUNNING = "this call was stopped while running"
_CANCELLED = ("Sibling tool call errored", "Cancelled: parallel tool call", "Interrupted by user")
# Refusals by permission rules and hooks, as worded from 2.1.17 to 2.1.150.
_REFUSED = re.compile(
    r"Claude requested permissions? to "
    r"|Permission (?:to use|for this action) .{0,4000}(?:has been|was) (?:auto-)?denied"
    r"|This (?:Bash )?command (?:requires approval|contains multiple operations)"
    r"|.{1,400} was blocked\. For security, Claude Code"
    r"|PreToolUse:\S+ hook |Hook PreToolUse:\S+ denied|\w+ operation blocked by hook"
)
_NO_OUTPUT = "(Bash completed with no output)"


def output_of(block: Record) -> str:
    text = content_text(block.get("content"))
    return without_context(text) if "</system-reminder>" in text[-40:] else text


def command_success(call_id: str, text: str, details: Record) -> Result:
    """The outcome of a shell call that is not marked as an error. `details` is its `toolUseResult`."""
    if text.startswith("<persisted-output>"):
        # The block holds a 2 KB preview, and `stdout` the first 30,000 characters.
        text = content_text([details.get("stdout"), details.get("stderr")]) or text
    elif text == _NO_OUTPUT:
        text = ""
    if details.get("interrupted"):
        return Result(call_id=call_id, status="interrupted", output=text)
    # Exit code 1 from grep, find, diff or test is stored as a success with an explanation (1.0.51 on).
    code = 1 if details.get("returnCodeInterpretation") or details.get("exitMeaning") == "no_match" else 0
    return Result(call_id=call_id, status=exit_status(code), exit_code=code, output=text)


def failure(call_id: str, text: str, record: Record, *, shell: bool) -> Result:
    """The outcome of a call marked `is_error`, which covers calls that never ran as well."""
    if record.get("toolCallEnded") == "stopped_during_run" or text.startswith(INTERRUPTED):
        return Result(call_id=call_id, status="interrupted")
    if text.startswith(_REJECTED):
        ran = _STOPPED_WHILE_RUNNING in _WORDS.split(text, 1)[0]
        return Result(call_id=call_id, status="interrupted" if ran else "denied")
    if shell and (exit_code := _EXIT_CODE.match(text)):
        text = text[exit_code.end() :]
        if text.startswith(INTERRUPTED):  # The code is that of the signal that Esc sent.
            return Result(call_id=call_id, status="interrupted", output=text.partition("]")[2].lstrip("\n"))
        return Result(call_id=call_id, status="failed", exit_code=int(exit_code[1]), output=text)
    if never_ran := text.startswith("<tool_use_error>"):
        text = inside(text, "tool_use_error")
    if text.startswith(_CANCELLED):
        return Result(call_id=call_id, status="interrupted", output=text)
    denied = record.get("toolDenialKind") or (shell and never_ran) or _REFUSED.match(text)
    return Result(call_id=call_id, status="denied" if denied else "failed", output=text)


def rejection_words(text: str) -> str:
    """What the person wrote in the permission dialog when they refused a call, or ""."""
    if text.startswith(_REJECTED) and (words := _WORDS.search(text)):
        return text[words.end() :].partition(_WORDS_FOOTER)[0].strip()
    return ""


def typed_answers(details: Record) -> Iterator[str]:
    """The answers to AskUserQuestion that are not among the options that the agent offered."""
    offered = {
        option.get("label") for question in details.get("questions") or () for option in question.get("options") or ()
    }
    for answer in (details.get("answers") or {}).values():
        # Several ticked options are joined with commas.
        if isinstance(answer, str) and answer not in offered and not offered.issuperset(answer.split(", ")):
            yield answer


def user_command_result(call_id: str, text: str) -> Result:
    """The outcome of the person's own `!command`. Its exit code is not stored, and stderr proves nothing."""
    stderr = inside(text, "bash-stderr")
    return Result(
        call_id=call_id,
        status="failed" if stderr.startswith("Command timed out") else "unknown",
        output=content_text([inside(text, "bash-stdout"), stderr]),
    )
