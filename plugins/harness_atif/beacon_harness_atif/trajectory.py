"""One trajectory file as a trace."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from beacon_core import (
    BeaconError,
    Event,
    Item,
    Record,
    Skipped,
    TraceInfo,
    content_text,
    guarded,
    prompt_event,
    read_json,
    report_unknown,
    timestamp,
)
from beacon_harness_atif.calls import Calls

# The prompt templates of mini-swe-agent and Terminus, around the task.
_TEMPLATES = (
    re.compile(r"Please solve this issue: (.*)\n[^\S\n]*You can execute bash commands and edit files", re.DOTALL),
    re.compile(r"You are an AI assistant (?>.*?\nTask Description:\n)(.*)\nCurrent terminal state:", re.DOTALL),
)


def read_trajectory(path: Path) -> Iterator[Item]:
    try:
        document = read_json(path)
    except BeaconError as error:
        yield Skipped(reason=str(error))
        return
    steps = document.get("steps") if isinstance(document, dict) else None
    if not isinstance(steps, list) or not (
        "schema_version" in document or any(isinstance(step, dict) and "source" in step for step in steps)
    ):
        yield Skipped(reason="not an ATIF trajectory: it has no list of steps with a source")
        return
    agent = document["agent"] if isinstance(document.get("agent"), dict) else {}
    session = session_name(path, document.get("session_id"))
    yield TraceInfo(
        session_id=session, model=str(agent.get("model_name") or ""), harness_version=str(agent.get("version") or "")
    )
    calls = Calls()
    for number, step in enumerate(steps, 1):
        yield from guarded(lambda each: _step(each, session, calls), step, what=f"step {number}")


def session_name(path: Path, session_id: object) -> str:
    """Writers omit and reuse session ids, so the file's place is part of the name."""
    place = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:10]
    return f"{session_id if isinstance(session_id, str) and session_id else 'trajectory'}-{place}"


def _step(step: Record, session: str, calls: Calls) -> Iterator[Item]:
    if step.get("is_copied_context") is True:  # ATIF 1.5: it repeats a step of an earlier trajectory.
        return
    when, text = timestamp(step.get("timestamp")), content_text(step.get("message")).strip()
    source = step["source"]
    if source not in ("user", "agent", "system"):
        raise ValueError("its source is unknown")
    if step.keys().isdisjoint(("message", "reasoning_content", "tool_calls", "observation")):
        raise KeyError("message")
    for part in step["message"] if isinstance(step.get("message"), list) else ():
        if isinstance(part, dict) and "text" not in part:
            yield from report_unknown(part, "a part of a message")
    if source == "user" and text:
        task = next((found[1] for template in _TEMPLATES if (found := template.match(text))), text)
        yield prompt_event(task.strip(), timestamp=when)
    elif source == "agent":
        if step.get("model_name"):
            yield TraceInfo(session_id=session, model=step["model_name"])
        if reasoning := content_text(step.get("reasoning_content")):
            yield Event(type="agent_reasoning", timestamp=when, text=reasoning)
        if text:
            yield Event(type="agent_message", timestamp=when, text=text)
    yield from calls.read(step, when)
