# The public names. `__init__.py` reads this list, and imports each on first use.
# ruff: noqa: I001 (which would give each name a statement of its own)

from .app import App as App
from .builtin.miners.episodes import find_episodes as find_episodes
from .cli.command import command as command
from .environment import Environment as Environment
from .errors import (
    BeaconError as BeaconError,
    EvaluatorError as EvaluatorError,
    NotFoundError as NotFoundError,
    WriterError as WriterError,
)
from .hookspecs import hookimpl as hookimpl
from .interfaces import (
    Check as Check,
    Command as Command,
    Evaluator as Evaluator,
    Miner as Miner,
    Normalizer as Normalizer,
    Ranker as Ranker,
    Redactor as Redactor,
    Resumable as Resumable,
    ReviewAction as ReviewAction,
    SkillRenderer as SkillRenderer,
    Writer as Writer,
)
from .learning.corrections import find_corrections as find_corrections
from .learning.runs import is_check as is_check, is_masked as is_masked, proves as proves, true_status as true_status
from .learning.symptoms import Symptom as Symptom, error_signature as error_signature, symptom as symptom
from .memory.ranking.matching import keyword_matches as keyword_matches
from .model.check import Change as Change, Problem as Problem, Report as Report
from .model.evaluation import (
    Answer as Answer,
    Preview as Preview,
    Projection as Projection,
    Prompt as Prompt,
    Question as Question,
    Reply as Reply,
    Request as Request,
    Setting as Setting,
    Usage as Usage,
    Verdict as Verdict,
)
from .model.event import (
    Event as Event,
    EventType as EventType,
    Operation as Operation,
    Result as Result,
    Rewind as Rewind,
    Status as Status,
    exit_status as exit_status,
)
from .model.memory import (
    Evidence as Evidence,
    Excerpt as Excerpt,
    Lesson as Lesson,
    Match as Match,
    Memory as Memory,
    Reference as Reference,
)
from .model.pattern import (
    Episode as Episode,
    Observation as Observation,
    Observed as Observed,
    Occurrence as Occurrence,
    Pattern as Pattern,
)
from .model.project import Project as Project
from .model.times import timestamp as timestamp
from .model.trace import Item as Item, Skipped as Skipped, Source as Source, Trace as Trace, TraceInfo as TraceInfo
from .model.wiring import InstructionFile as InstructionFile, McpConfig as McpConfig, Note as Note, Wiring as Wiring
from .reading.editors import editor_folder as editor_folder, uri_path as uri_path
from .reading.events import place_events as place_events, prompt_event as prompt_event
from .reading.files import find_sources as find_sources, open_source as open_source
from .reading.jsonc import read_settings as read_settings
from .reading.jsonl import (
    Lines as Lines,
    Record as Record,
    content_text as content_text,
    guarded as guarded,
    json_text as json_text,
    parse_if_json as parse_if_json,
    parse_json as parse_json,
    read_json as read_json,
    read_jsonl as read_jsonl,
    read_sidecar as read_sidecar,
)
from .reading.shapes import report_unknown as report_unknown
from .reading.sqlite import database_stamp as database_stamp, open_database as open_database, table_names as table_names
from .reading.templates import as_typed as as_typed, read_templates as read_templates
from .reading.tools import (
    EditTool as EditTool,
    PatchTool as PatchTool,
    ReadTool as ReadTool,
    ShellTool as ShellTool,
    Tool as Tool,
    call_events as call_events,
    patch_events as patch_events,
    replacement_diff as replacement_diff,
    shell_name as shell_name,
    split_mcp_name as split_mcp_name,
)
from .text.hashing import stable_hash as stable_hash
from .text.regex import matching_lines as matching_lines
from .text.shell import Step as Step, only_looks as only_looks, steps as steps

__version__: str
