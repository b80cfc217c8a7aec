"""The plugin author's API. Modules below this one are private unless docs/plugins.md names them."""

from importlib import import_module
from typing import TYPE_CHECKING

from beacon_core.version import __version__ as __version__

if TYPE_CHECKING:
    from beacon_core.app import App
    from beacon_core.builtin.miners.episodes import find_episodes
    from beacon_core.cli.command import command
    from beacon_core.environment import Environment
    from beacon_core.errors import BeaconError, EvaluatorError, NotFoundError, WriterError
    from beacon_core.hookspecs import hookimpl
    from beacon_core.interfaces import (
        Check,
        Command,
        Evaluator,
        Miner,
        Normalizer,
        Ranker,
        Redactor,
        Resumable,
        ReviewAction,
        SkillRenderer,
        Writer,
    )
    from beacon_core.learning.corrections import find_corrections
    from beacon_core.learning.runs import is_check, is_masked, proves, true_status
    from beacon_core.learning.symptoms import Symptom, error_signature, symptom
    from beacon_core.memory.ranking.matching import keyword_matches
    from beacon_core.model.check import Change, Problem, Report
    from beacon_core.model.episode import Episode
    from beacon_core.model.evaluation import Answer, Preview, Projection, Question, Request, Setting, Usage, Verdict
    from beacon_core.model.event import Event, EventType, Operation, Result, Rewind, Status, exit_status
    from beacon_core.model.memory import Evidence, Excerpt, Lesson, Match, Memory, Reference
    from beacon_core.model.pattern import Observation, Observed, Occurrence, Pattern
    from beacon_core.model.project import Project
    from beacon_core.model.times import timestamp
    from beacon_core.model.trace import Item, Skipped, Source, Trace, TraceInfo
    from beacon_core.model.wiring import InstructionFile, McpConfig, Note, Wiring
    from beacon_core.model.writing import Prompt, Reply
    from beacon_core.reading.arguments import parse_if_json
    from beacon_core.reading.editors import editor_folder, uri_path
    from beacon_core.reading.edits import patch_events, replacement_diff
    from beacon_core.reading.files import find_sources, open_source
    from beacon_core.reading.jsonc import read_settings
    from beacon_core.reading.jsonl import (
        Lines,
        Record,
        content_text,
        guarded,
        json_text,
        parse_json,
        read_json,
        read_jsonl,
    )
    from beacon_core.reading.placing import place_events
    from beacon_core.reading.prompts import prompt_event
    from beacon_core.reading.shapes import report_unknown
    from beacon_core.reading.sidecars import read_sidecar
    from beacon_core.reading.sqlite import database_stamp, open_database, table_names
    from beacon_core.reading.templates import as_typed, read_templates
    from beacon_core.reading.tools import (
        EditTool,
        PatchTool,
        ReadTool,
        ShellTool,
        Tool,
        call_events,
        shell_name,
        split_mcp_name,
    )
    from beacon_core.text.hashing import stable_hash
    from beacon_core.text.regex import matching_lines
    from beacon_core.text.shell import Step, only_looks, steps


__all__ = [
    "Answer",
    "App",
    "BeaconError",
    "Change",
    "Check",
    "Command",
    "EditTool",
    "Environment",
    "Episode",
    "Evaluator",
    "EvaluatorError",
    "Event",
    "EventType",
    "Evidence",
    "Excerpt",
    "InstructionFile",
    "Item",
    "Lesson",
    "Lines",
    "Match",
    "McpConfig",
    "Memory",
    "Miner",
    "Normalizer",
    "NotFoundError",
    "Note",
    "Observation",
    "Observed",
    "Occurrence",
    "Operation",
    "PatchTool",
    "Pattern",
    "Preview",
    "Problem",
    "Project",
    "Projection",
    "Prompt",
    "Question",
    "Ranker",
    "ReadTool",
    "Record",
    "Redactor",
    "Reference",
    "Reply",
    "Report",
    "Request",
    "Result",
    "Resumable",
    "ReviewAction",
    "Rewind",
    "Setting",
    "ShellTool",
    "SkillRenderer",
    "Skipped",
    "Source",
    "Status",
    "Step",
    "Symptom",
    "Tool",
    "Trace",
    "TraceInfo",
    "Usage",
    "Verdict",
    "Wiring",
    "Writer",
    "WriterError",
    "as_typed",
    "call_events",
    "command",
    "content_text",
    "database_stamp",
    "editor_folder",
    "error_signature",
    "exit_status",
    "find_corrections",
    "find_episodes",
    "find_sources",
    "guarded",
    "hookimpl",
    "is_check",
    "is_masked",
    "json_text",
    "keyword_matches",
    "matching_lines",
    "only_looks",
    "open_database",
    "open_source",
    "parse_if_json",
    "parse_json",
    "patch_events",
    "place_events",
    "prompt_event",
    "proves",
    "read_json",
    "read_jsonl",
    "read_settings",
    "read_sidecar",
    "read_templates",
    "replacement_diff",
    "report_unknown",
    "shell_name",
    "split_mcp_name",
    "stable_hash",
    "steps",
    "symptom",
    "table_names",
    "timestamp",
    "true_status",
    "uri_path",
]

# Imported on first use, since every command pays for this module.
_DEFERRED = {
    "environment": "Environment",
    "errors": "BeaconError EvaluatorError NotFoundError WriterError",
    "hookspecs": "hookimpl",
    "app": "App",
    "cli.command": "command",
    "model.check": "Change Problem Report",
    "interfaces": "Check ReviewAction Command Evaluator Miner Normalizer Ranker Redactor Resumable "
    "SkillRenderer Writer",
    "model.evaluation": "Answer Preview Projection Question Request Setting Usage Verdict",
    "model.event": "Event EventType Operation Result Rewind Status exit_status",
    "model.memory": "Evidence Excerpt Lesson Match Memory Reference",
    "model.pattern": "Observation Observed Occurrence Pattern",
    "model.project": "Project",
    "model.times": "timestamp",
    "model.trace": "Item Skipped Source Trace TraceInfo",
    "model.wiring": "InstructionFile McpConfig Note Wiring",
    "model.writing": "Prompt Reply",
    "reading.files": "find_sources open_source",
    "memory.ranking.matching": "keyword_matches",
    "builtin.miners.episodes": "find_episodes",
    "learning.symptoms": "Symptom error_signature symptom",
    "learning.corrections": "find_corrections",
    "learning.runs": "is_check is_masked proves true_status",
    "model.episode": "Episode",
    "text.regex": "matching_lines",
    "text.shell": "Step only_looks steps",
    "reading.arguments": "parse_if_json",
    "reading.editors": "editor_folder uri_path",
    "reading.placing": "place_events",
    "reading.sidecars": "read_sidecar",
    "reading.edits": "patch_events replacement_diff",
    "text.hashing": "stable_hash",
    "reading.jsonl": "Lines Record content_text guarded json_text parse_json read_json read_jsonl",
    "reading.prompts": "prompt_event",
    "reading.shapes": "report_unknown",
    "reading.sqlite": "database_stamp open_database table_names",
    "reading.templates": "as_typed read_templates",
    "reading.jsonc": "read_settings",
    "reading.tools": "EditTool PatchTool ReadTool ShellTool Tool call_events shell_name split_mcp_name",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _DEFERRED.items():
            if name in names.split():
                return globals().setdefault(name, getattr(import_module(f"{__name__}.{module}"), name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
