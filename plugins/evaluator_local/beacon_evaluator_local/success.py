"""Whether the task was finished. Weights are log-odds, added up from even."""

import math
import re
from collections.abc import Iterator

from attrs import frozen

from beacon_core import is_check, only_looks
from beacon_evaluator_local.work import Work

_GIVES_UP = re.compile(
    r"\b(?:I|we)(?: (?:could ?not|couldn.t|was unable to|wasn.t able to|was not able to|failed to|can.?t|cannot)"
    r"|.m unable to) (?:fix|get|make|finish|complete|solve|resolve|reach)\b"
    r"|\bstill (?:fails?|failing|broken|(?:does not|doesn.t) (?:work|pass))\b",
    re.IGNORECASE,
)
_SHORT_TASK = 20
"""Events for each request, up to which length says nothing."""


@frozen
class Finding:
    weight: float
    reason: str
    ceiling: float = 1
    """Nothing else can lift the probability above this."""


def task_success(work: Work, event_count: int) -> tuple[float, str]:
    findings = [*_results(work), *_ending(work), *_effort(work, event_count)]
    probability = 1 / (1 + math.exp(-sum(each.weight for each in findings)))
    return min(probability, *(each.ceiling for each in findings)), " ".join(each.reason for each in findings)


def _results(work: Work) -> Iterator[Finding]:
    proof, failure = work.proof(), work.open_failure()
    if failure and (failure.number >= work.last_edit or not proof):
        yield Finding(-1.5, f"The check at #{failure.number} fails and is not seen to pass later.", 0.3)
    elif failure:
        yield Finding(-0.5, f"The check at #{failure.number} fails, and is not run again after the edits.", 0.45)
    elif work.failed and work.failed[-1] is work.runs[-1]:
        yield Finding(-1, f"The last run, #{work.runs[-1].number}, fails.", 0.4)
    elif proof and is_check(proof.command):
        yield Finding(1, f"The check at #{proof.number} passes, with no edit or failed run after it.")
    elif proof:
        yield Finding(0.5, f"The last run, #{proof.number}, ends cleanly, but it is not a test, build or linter.")
    elif work.last_edit:
        yield Finding(0, f"The trace cannot show success: nothing is seen to pass after the edit at #{work.last_edit}.")
    else:
        yield Finding(0, f"The trace cannot show success: no check has a result up to #{work.events[-1].number}.")


def _ending(work: Work) -> Iterator[Finding]:
    for event in reversed(work.events):
        if event.type in ("interruption", "error") or event.status in ("interrupted", "denied"):
            yield Finding(-1, f"The work is cut short at #{event.number}.")
        elif event.type == "agent_message" and _GIVES_UP.search(event.text):
            yield Finding(-1.5, f"At #{event.number} the agent says that something is left undone.")
        elif event.type == "agent_message":
            yield Finding(0.25, f"The agent reaches a closing reply at #{event.number}.")
        elif event.type == "file" or (event.type == "command" and not only_looks(event.command)):
            yield Finding(-0.5, f"No closing reply follows #{event.number}.")
        else:
            continue
        return


def _effort(work: Work, event_count: int) -> Iterator[Finding]:
    """Many failures, or many steps for one request, mean a hard task, where a clean ending proves less."""
    if len(work.failed) > 1:
        reason = f"{len(work.failed)} of {len(work.runs)} runs seen fail, from #{work.failed[0].number}."
        yield Finding(-len(work.failed) / len(work.runs), reason)
    length = event_count / max(1, sum(event.type in ("user_message", "task") for event in work.events))
    if length > _SHORT_TASK:
        yield Finding(-min(1, 0.25 * math.log2(length / _SHORT_TASK)), f"It takes {length:.0f} events a request.")
