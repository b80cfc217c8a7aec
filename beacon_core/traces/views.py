"""Traces as public JSON. Keys may be added, never changed or removed."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from beacon_core.model.codec import present
from beacon_core.model.event import Event
from beacon_core.model.project import Project
from beacon_core.model.trace import Skipped, Trace, event_id, trace_id
from beacon_core.reading.jsonl import parse_json
from beacon_core.text.cleaning import ELLIPSIS, one_line
from beacon_core.text.redaction import MARKER

if TYPE_CHECKING:
    from beacon_core.traces.index import Index
    from beacon_core.traces.report import HarnessReport

Json: TypeAlias = dict[str, Any]

# The action and actor that the original Beacon gives each type.
_ACTIONS = {
    "user_message": ("prompt.submitted", "user"),
    "agent_message": ("agent.message", "assistant"),
    "agent_reasoning": ("agent.reasoning", "assistant"),
    "task": ("task.assigned", "assistant"),
    "command": ("command.executed", "tool"),
    "file": ("file.modified", "tool"),
    "tool_call": ("tool.invoked", "tool"),
    "mcp": ("mcp.tool_invoked", "tool"),
    "interruption": ("session.interrupted", "user"),
    "session": ("session.activity", "runtime"),
    "error": ("session.error", "runtime"),
}
_FILE_ACTIONS = {"create": "file.created", "modify": "file.modified", "delete": "file.deleted"}


def project_json(project: Project) -> Json:
    return {"id": project.id} | present(path=project.path, remote_url=project.remote_url, branch=project.branch)


def trace_json(trace: Trace) -> Json:
    info, project = trace.info, trace.project
    return {
        "id": trace.id,
        **present(title=trace.title, preview=trace.preview, started_at=trace.started_at),
        **present(ended_at=trace.ended_at, updated_at=trace.ended_at),
        "event_count": trace.event_count,
        "local_event_count": trace.event_count,
        "local_message_count": trace.message_count,
        "harness": {"name": trace.harness, "collection_methods": ["poll"]} | present(version=info.harness_version),
        "session": {"id": info.session_id, "working_directory": info.cwd},
        **present(
            repository=project.id and {"path": project.path, "branch": project.branch},
            project=project.id and {"name": project.name} | project_json(project),
            model=info.model and {"names": [info.model], "primary": info.model},
            parent_trace_id=trace.parent,
            forked_from=info.forked_from and trace_id(trace.harness, info.forked_from),
        ),
        "content": {
            "retention": "redacted",
            "has_redactions": trace.redacted,
            "has_truncations": trace.truncated,
        },
        "sharing": {"state": "local_only", "visibility": "private"},
    }


def event_title(event: Event) -> str:
    if event.type == "mcp":
        return f"{event.server} {event.tool}".strip()
    if event.type == "tool_call":
        return f"{event.tool} {event.path}".strip()
    return one_line(event.command or event.path or event.text, 160) or _ACTIONS[event.type][0]


def event_json(trace: str, event: Event) -> Json:
    action, actor = _ACTIONS[event.type]
    action = _FILE_ACTIONS[event.operation] if event.type == "file" else action
    view: Json = {
        "id": event_id(trace, event.number),
        "number": event.number,
        "timestamp": event.timestamp,
        "type": event.type,
        "action": action,
        "category": action.partition(".")[0],
        "actor": "user" if event.by_user else actor,
        "title": event_title(event),
        "source_event_id": event_id(trace, event.number),
    } | present(content=_content(event.text), rewound=event.rewound, imported=event.imported)
    outcome = {"status": event.status}
    if event.type == "command":
        view["command"] = {"command": event.command} | outcome
        view["command"] |= present(exit_code=event.exit_code, cwd=event.cwd, output=_content(event.output))
        view["command"] |= present(shell=event.shell, escalated=event.escalated)
    elif event.type == "file":
        view["file"] = {"path": event.path, "operation": event.operation} | outcome
        view["file"] |= present(diff=_content(event.diff), error=event.output)
    elif event.type in ("tool_call", "mcp"):
        view["tool"] = {"name": event.tool} | outcome
        view["tool"] |= present(path=event.path, arguments=_parsed(event.arguments), result=event.output)
        if event.type == "mcp":
            view["mcp"] = {"server": event.server, "tool": event.tool} | outcome
    return view


def skipped_json(skipped: Skipped) -> Json:
    return {"path": skipped.path} | present(line=skipped.line) | {"reason": skipped.reason}


def report_json(report: "HarnessReport") -> Json:
    return {
        "harness": report.name,
        "locations": [{"path": str(path), "exists": _exists(path)} for path in report.locations],
        "sources": report.sources,
        "sources_read": report.sources_read,
        "traces": report.traces,
        "traces_changed": report.traces_changed,
        "skipped": [skipped_json(each) | present(replayed=each in report.replayed) for each in report.skipped],
        "sources_without_trace": [
            {"path": key.path} | present(part=key.part) | {"reason": why} for key, why in report.traceless.items()
        ],
    } | present(
        warning=report.warning,
        shrunk=[
            {"path": each.source.path, "trace_id": each.trace_id, "kept_events": each.events} for each in report.shrunk
        ],
    )


def status_json(index: "Index") -> Json:
    [(traces, events, oldest, newest)] = index.query(
        "SELECT count(*), total(event_count), min(nullif(started_at, '')), max(ended_at) FROM traces"
    )
    return {
        "path": str(index.path),
        "enabled": True,
        "traces": traces,
        "events": int(events),
        "index_rows": index.query("SELECT count(*) FROM chunks")[0][0],
        "size_bytes": index.path.stat().st_size if index.path.exists() else 0,
        "kept_traces": len(index.kept()),
        "harnesses": index.harness_counts(),
    } | present(indexed_at=index.fact("indexed_at"), oldest_event_at=oldest, newest_event_at=newest)


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path.exists raises when access is denied)


def _content(text: str) -> Json:
    if not text:
        return {}
    flags = present(redacted=MARKER in text, truncated=ELLIPSIS in text)
    return {"text": text, "retention": "redacted", "included": True, "bytes": len(text.encode())} | flags


def _parsed(arguments: str) -> object:
    try:
        return parse_json(arguments) if arguments.startswith("{") else arguments
    except ValueError:
        return arguments
