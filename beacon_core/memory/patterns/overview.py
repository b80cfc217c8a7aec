"""Patterns as text for reading, within a budget of tokens: a project's overview, and one pattern in detail."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice

from beacon_core.learning import accounts
from beacon_core.memory.patterns.recurring import ProjectPatterns
from beacon_core.model.event import Event
from beacon_core.model.memory import Candidate, Memory
from beacon_core.model.pattern import Finding, Occurrence
from beacon_core.text.anonymising import anonymous
from beacon_core.text.budget import tokens
from beacon_core.text.cleaning import count, one_line
from beacon_core.text.terms import terms
from beacon_core.traces.index import Index

OVERVIEW_TOKENS = 8000
DETAIL_TOKENS = 2000
_FRAME_TOKENS = 150
"""Kept for the heading and the closing lines."""
_ONCE_SHARE = 0.2
"""Of the overview, kept for what only one session shows."""
_BARS = 24
_BEFORE, _AFTER = 12, 8


def overview(index: Index, found: ProjectPatterns, findings: Sequence[Finding], with_projects: bool) -> list[str]:
    room = OVERVIEW_TOKENS - _FRAME_TOKENS
    once = [_brief_entry(each, found) for each in findings if each.sessions == 1]
    kept_for_once = min(sum(map(tokens, once)), int(_ONCE_SHARE * room))
    recurring = (_entry(index, each, found, with_projects) for each in findings if each.sessions > 1)
    first = _fitting(recurring, room - kept_for_once)
    second = _fitting(iter(once), room - sum(map(tokens, first)))
    room -= sum(map(tokens, (*first, *second)))
    # In a short history there is room to tell more, and a reader then opens fewer patterns.
    stories = (_further_examples(index, each) for each in findings if each.sessions > 1)
    more = _fitting(islice(stories, len(first)), room)
    for entry, added in zip(first, more, strict=False):
        entry += added
    lines = [line for entry in first for line in entry]
    if second:
        lines += ["", "Seen in one session:", *(line for entry in second for line in entry)]
    if left_out := len(found.findings) - len(first) - len(second):
        lines += ["", f"{left_out} more are left out; narrow the period with --since, or see --json."]
    return lines


def detail(index: Index, finding: Finding, lesson: Candidate | Memory | None, mentions: Sequence[str]) -> list[str]:
    """Describe one pattern. `mentions` are the lines of the repository's instruction files that bear on it."""
    pattern = finding.pattern
    lines = [_heading(finding, lesson), pattern.label]
    if draft := pattern.draft:
        body = [f"  {one_line(each, 300)}" for each in draft.body.split("\n")[:6]]
        lines += ["", f"Draft ({finding.suggestion_id[:19]}): {one_line(draft.title, 200)}", *body]
    if mentions:
        lines += ["", "Instruction files say:", *(f"  {one_line(each, 200)}" for each in mentions[:3])]
    while tokens(lines) > DETAIL_TOKENS // 2:
        lines.pop()
    varied = _varied(pattern.occurrences)
    room = DETAIL_TOKENS - _FRAME_TOKENS - tokens(lines)
    stories = _fitting((["", *_occurrence_lines(index, finding, each)] for each in varied[:4]), int(0.8 * room))
    lines += [line for story in stories for line in story]
    texts = dict.fromkeys(f"  {_text(finding, each, 160)}" for each in varied[len(stories) :] if each.text)
    if others := _fitting(([each] for each in islice(texts, 8)), room - sum(map(tokens, stories))):
        lines += ["", "Other occurrences:", *(entry[0] for entry in others)]
    return lines


def state(finding: Finding, lesson: Candidate | Memory | None) -> str:
    if isinstance(lesson, Memory):
        return "approved"
    if lesson:
        return "in review" if lesson.state == "candidate" else lesson.state
    return "suggested" if finding.pattern.draft else ""


def spread(finding: Finding) -> str:
    """Its sessions as bars, from the start of the project's history to its newest session."""
    first, last = finding.period
    if finding.sessions < 2 or first[:10] == last[:10]:
        return ""
    start = datetime.fromisoformat(first)
    length = datetime.fromisoformat(last) - start
    shares = ((datetime.fromisoformat(each) - start) / length for each in finding.starts if each)
    counts = Counter(min(int(share * _BARS), _BARS - 1) for share in shares)
    top = max(4, *counts.values(), 0)
    bars = "".join("·▁▂▃▄▅▆▇█"[math.ceil(8 * counts[position] / top)] for position in range(_BARS))
    return f"{first[:10]} {bars} {last[:10]}"


def _fitting(entries: Iterator[list[str]], room: int) -> list[list[str]]:
    fitting = []
    for entry in entries:
        if (room := room - tokens(entry)) < 0:
            break
        fitting.append(entry)
    return fitting


def _heading(finding: Finding, lesson: Candidate | Memory | None, with_project: bool = False) -> str:
    days = " to ".join(dict.fromkeys(filter(None, (finding.first_seen[:10], finding.last_seen[:10]))))
    facts = (
        finding.pattern.kind,
        count(finding.sessions, "session"),
        count(finding.calls, "call"),
        days,
        (finding.project.name or "an unknown project") if with_project else "",
        state(finding, lesson),
        finding.stated_at and f"stated at {finding.stated_at}",
    )
    return f"{_short_id(finding)}  {', '.join(filter(None, facts))}"


def _short_id(finding: Finding) -> str:
    return finding.id.removeprefix("pattern_")[:6]


def _entry(index: Index, finding: Finding, found: ProjectPatterns, with_project: bool) -> list[str]:
    pattern = finding.pattern
    lines = [_heading(finding, found.lessons.get(finding.id), with_project)]
    lines.append(f"  {one_line(pattern.label, 170)}")
    if pattern.draft:
        lines.append(f"  draft: {one_line(pattern.draft.title, 130)}")
    elif pattern.kind == "error":
        occurrence = pattern.occurrences[0]
        events = _events_around(index, occurrence)
        for word, number in zip(("as in", "then"), (occurrence.events[0], *occurrence.events[1:][-1:]), strict=False):
            if event := events.get(number):
                call = accounts.summary(event, finding.project.path, 100)
                lines.append(f"  {word} {call.partition(' -> failed')[0] if word == 'as in' else call}")
    return lines


def _further_examples(index: Index, finding: Finding) -> list[str]:
    """Return two more occurrences, with what agents said and did about each."""
    varied = _varied(finding.pattern.occurrences)
    lines = []
    for occurrence in varied[1:3]:
        also = f"  also: {_text(finding, occurrence, 150)}"
        if occurrence.text and also not in lines:
            lines.append(also)
        followed = _what_followed(_events_around(index, occurrence), occurrence)[:2]
        lines += [f"    {accounts.summary(each, finding.project.path, 170)}" for each in followed]
    return lines


def _brief_entry(finding: Finding, found: ProjectPatterns) -> list[str]:
    pattern = finding.pattern
    text = pattern.draft.title if pattern.draft else pattern.label
    status = state(finding, found.lessons.get(finding.id))
    return [f"{_short_id(finding)}  {one_line(text, 170)}" + (f" ({status})" if status else "")]


def _text(finding: Finding, occurrence: Occurrence, width: int) -> str:
    return one_line(anonymous(occurrence.text, finding.project.path), width)


def _varied(occurrences: Sequence[Occurrence]) -> list[Occurrence]:
    """Return the occurrences in their order, but those from a new trace and in new words first."""
    traces: set[str] = set()
    wordings: set[frozenset[str]] = set()
    ranks: list[tuple[bool, bool, Occurrence]] = []
    for each in occurrences[:200]:
        wording = frozenset(terms(each.text))
        ranks.append((each.trace_id in traces, wording in wordings, each))
        traces.add(each.trace_id)
        wordings.add(wording)
    return [each for *_, each in sorted(ranks, key=lambda rank: rank[:2])]


def _occurrence_lines(index: Index, finding: Finding, occurrence: Occurrence) -> list[str]:
    """Show the event, with the act that it answered or with what followed it."""
    events, root = _events_around(index, occurrence), finding.project.path
    if not (event := events.get(occurrence.events[0])):
        return []
    lines = [f"{event.timestamp[:10]} {occurrence.trace_id}".strip()]
    if event.type == "user_message":
        earlier = [each for number, each in events.items() if number < event.number]
        lines += [f"  {accounts.line(each, root, 140)}" for each in accounts.answered(earlier)]
        lines.append(f"  {accounts.line(event, root, 320)}")
    else:
        lines.append(f"  {accounts.line(event, root, 170, occurrence.text)}")
    return lines + [f"  {accounts.line(each, root, 170)}" for each in _what_followed(events, occurrence)]


def _events_around(index: Index, occurrence: Occurrence) -> dict[int, Event]:
    start = max(occurrence.events[0] - _BEFORE, 1)
    near = islice(index.events(occurrence.trace_id, start), occurrence.events[0] - start + _AFTER + 1)
    events = {each.number: each for each in near}
    for number in occurrence.events[1:6]:
        if number not in events:
            events |= {each.number: each for each in islice(index.events(occurrence.trace_id, number), 1)}
    return events


def _what_followed(events: dict[int, Event], occurrence: Occurrence) -> list[Event]:
    """The agent's next words, and the events that the miner cites, such as the next run of the job that failed."""
    later = [each for number, each in sorted(events.items()) if number > occurrence.events[0]]
    remark = [each for each in later[:3] if each.type in ("agent_message", "user_message")][:1]
    return [each for each in later if each in remark or each.number in occurrence.events]
