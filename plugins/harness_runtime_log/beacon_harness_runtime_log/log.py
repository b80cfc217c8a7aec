"""A log's lines, grouped into sessions and put in time order."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from beacon_core import Item, Record, Skipped, TraceInfo, read_jsonl, report_unknown
from beacon_harness_runtime_log.lines import Line, is_log_record, parse_line
from beacon_harness_runtime_log.rotations import files_of
from beacon_harness_runtime_log.twins import merge_twins


def read_log(log: Path) -> Iterator[Item]:
    lines: list[Line] = []
    understood = False

    def collect(record: Record) -> list[Skipped]:
        nonlocal understood
        if not is_log_record(record):
            return report_unknown(record) if understood else []
        line = parse_line(record)
        understood = True
        if line:
            lines.append(line)
        return []

    for path in files_of(log):
        try:
            for item in read_jsonl(path, collect):
                if isinstance(item, Skipped):
                    yield evolve(item, path=str(path))
        except FileNotFoundError:
            # The writer rotated it just now, which changed the stamp: the next sync reads it.
            continue
    if understood:
        # It has no events, so it makes no trace: it says that even a log of only metrics was understood.
        yield TraceInfo(session_id=log.name, priority=-1, partial=True)
    for (harness, session_id), members in _group(lines).items():
        members.sort(key=lambda line: (line.time, line.sequence))
        for info in dict.fromkeys(line.info for line in members):
            yield evolve(info, harness=harness, session_id=session_id)
        yield from merge_twins(members)


def _group(lines: list[Line]) -> dict[tuple[str, str], list[Line]]:
    """A line with no session id joins the session that shares its OpenTelemetry trace, if one does."""
    owners = {line.trace: line.info for line in lines if line.trace and line.has_session}
    sessions: dict[tuple[str, str], list[Line]] = defaultdict(list)
    for line in lines:
        owner = line.info if line.has_session else owners.get(line.trace, line.info)
        sessions[owner.harness, owner.session_id].append(line)
    return sessions
