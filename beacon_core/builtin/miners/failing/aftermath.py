"""What the agent did and said straight after a failure."""

from collections.abc import Iterator, Sequence
from itertools import islice

from beacon_core.builtin.miners import error_lines
from beacon_core.builtin.miners.calls import Call, calls_of
from beacon_core.builtin.miners.diagnostics import diagnostics
from beacon_core.builtin.miners.failing.retries import Step
from beacon_core.learning import runs
from beacon_core.model.event import Event
from beacon_core.text.cleaning import one_line
from beacon_core.text.regex import lazy

_SENTENCE = lazy(r"(?<=[.!?:])\s+(?=[A-Z])|(?<=[。！？])|\n+")
_INTENTION = lazy(r"(?i)(?:now,? |so |next,? )?(?:let me|let's|i(?:'|’)(?:ll|m)|i (?:will|am|need))\b")
_REWRITES = lazy(r"(?:^|[ :_-])(?:fix|write|\w*fmt|format|black|isort)(?: |$)")
_ONLY_REPORTS = lazy(r"check(?: |$)(?!.*--(?:fix|write))| --(?:diff|dry-run|verify\S*)\b| -[ld](?: |$)|--format\b")
_OF_STYLE = lazy(r"(?i)format|fmt\b|\bstyle\b|fixable|--fix|^diff in |un-?sorted|prettier")
_HOOK = lazy(r"(?i)\bhook\b|husky|lefthook|pre-(?:commit|push)")
_SOON = 3
"""Commands within which a fixer still answers a failure."""


def next_job(failed: Sequence[Call], later: Sequence[Event], started_in: str) -> str:
    """The job of the next call that worked, less the steps that the failed line had too."""
    idle = {"cd", "set", "echo", "printf"}
    for event in later[:6]:
        if event.type in ("command", "tool_call", "mcp") and event.status == "ok":
            calls = [call for call in calls_of(event, started_in) if call.program not in idle]
            calls = [call for call in calls if call not in failed] or calls
            return next((call.job for call in sorted(calls, key=lambda call: call.looks)), "")
    return ""


def remark(later: Sequence[Event]) -> str:
    for event in later[:3]:
        if event.type == "agent_message":
            sentences = [each for each in _SENTENCE.split(event.text[:600])[:3] if each and not _INTENTION.match(each)]
            return one_line(" ".join(sentences[:2]), 260)
        if event.type == "user_message" or event.status == "ok":
            break
    return ""


def fixer(failure: Event, failed: Sequence[Call], later: Sequence[Event], started_in: str) -> Step | None:
    """The formatter that was run for a complaint about style, before anything was edited by hand."""
    if failure.type != "command" or all(call.looks for call in failed) or any(map(_rewrites, failed)):
        return None
    for event in islice(_commands_before_an_edit(later), _SOON):
        if error_lines.failed(event) and not any(map(_rewrites, calls_of(event, started_in))):
            return None
        if event.status == "ok" and (call := next(filter(_rewrites, calls_of(event, started_in)), None)):
            said = (each.text for each in later if each.number < event.number and each.type == "agent_message")
            return Step(call, event.number) if any(map(_OF_STYLE.search, (failure.output, *said))) else None
    return None


def hook_check(failure: Event, failed: Call, later: Sequence[Event], started_in: str) -> str:
    """For a commit or a push that a git hook rejected: the job of the check that was run before the next try."""
    if failed.job not in ("git commit", "git push") or failure.status == "denied":
        return ""
    if not _HOOK.search(failure.output) and not diagnostics(failure.output):
        return ""
    for event in (each for each in later if each.type == "command" and not error_lines.failed(each)):
        for call in calls_of(event, started_in):
            if call.job == failed.job:
                return ""
            if runs.is_check(call.job) and not _rewrites(call):
                return call.job
    return ""


def _commands_before_an_edit(later: Sequence[Event]) -> Iterator[Event]:
    for event in later:
        if event.type == "file":
            return
        if event.type == "command":
            yield event


def _rewrites(call: Call) -> bool:
    if call.looks or call.is_tool or call.program in ("git", "gh"):
        return False
    text = " ".join((call.job, *(word for word in call.words if word.startswith("-"))))
    return bool(_REWRITES.search(text)) and not _ONLY_REPORTS.search(text)
