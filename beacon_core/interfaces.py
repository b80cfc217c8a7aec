"""What plugins implement. Later releases add only members that have defaults."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import frozen

# Each record takes time to define, and most commands need few of them.
if TYPE_CHECKING:
    import click

    from beacon_core.app import App
    from beacon_core.environment import Environment
    from beacon_core.model.check import Change, Report
    from beacon_core.model.evaluation import Preview, Prompt, Reply, Request, Setting, Verdict
    from beacon_core.model.event import Event
    from beacon_core.model.memory import Match, Memory
    from beacon_core.model.pattern import Observation, Observed, Pattern
    from beacon_core.model.trace import Item, Skipped, Source, Trace
    from beacon_core.model.wiring import Wiring
    from beacon_core.reading.jsonl import Lines


class Normalizer(ABC):
    """Reads one harness's history. Large syncs call `read` in worker processes."""

    name: str
    """The harness, as it appears in trace ids."""
    version: str = "1"
    """Change it whenever the same file would be read differently; its sources are then read again."""
    aliases: tuple[str, ...] = ()
    """Other names that `--harness` accepts."""

    @abstractmethod
    def locations(self, environment: Environment) -> Iterable[Path]:
        """Every file or folder where the harness may keep history, whether or not it exists."""

    @abstractmethod
    def sources(self, location: Path) -> Iterable[Source | Skipped]:
        """The sources at a location that exists, or at a `--path`. Runs before most commands: be quick."""

    @abstractmethod
    def read(self, source: Source) -> Iterable[Item]:
        """Stream a source, with text whole and unredacted: the core redacts, then cuts.

        A `TraceInfo` with no events says "understood, and empty". Yielding no `TraceInfo` at all says
        "not a format I know", and is reported.
        """

    def listing_stamp(self, location: Path) -> str:
        """For when `sources` is slow, as on a large database: while this is unchanged, it is not called again."""
        return ""

    def starts_with_its_folder(self, source: Source) -> bool:
        """Whether `source` holds one session, whose folder and remote `read` gives before the first event.

        A command about another repository may then leave it for later.
        """
        return False

    def resumable(self, source: Source) -> Resumable | None:
        """A reader of a JSON Lines file that gives just what `read` does. Of a long file, only new lines are read."""
        return None

    def wiring(self, environment: Environment) -> Wiring | None:
        return None


class Resumable(ABC):
    """Reads a JSON Lines file a stretch at a time, and is pickled between stretches.

    It may hold plain data, deques, Beacon's records and objects of its own package. Keep text as `str`, which Beacon
    checks for secrets, and use `stable_hash` in place of `hash`.
    """

    @abstractmethod
    def read(self, lines: Lines) -> Iterable[Item]:
        """Stream the next stretch, which may be empty, with one call of `lines(convert)`."""

    def finish(self) -> Iterable[Item]:
        """Stream what holds only if the file ends here. A copy from before this call is the one that goes on."""
        return ()

    def read_file(self, path: Path) -> Iterator[Item]:
        """Stream a whole file, as `Normalizer.read` does."""
        from beacon_core.reading.jsonl import read_jsonl

        yield from self.read(lambda convert: read_jsonl(path, convert))
        yield from self.finish()


class Redactor(ABC):
    name: str
    version: str = "1"
    """Change it whenever more would be hidden; indexed traces are then redacted again."""
    outbound_only: bool = False
    """Apply only to text that leaves the machine or enters a file meant for sharing."""

    @abstractmethod
    def spans(self, text: str) -> Iterable[tuple[int, int]]:
        """`(start, end)` character offsets to hide, in any order. Terminal escapes are already gone."""

    def follows(self, secret: str) -> bool:
        """Whether `secret`, which `spans` found, is to be hidden wherever else its trace has it."""
        return False


class Miner(ABC):
    """Finds what recurs, in two steps: small facts about each session, then patterns over a project's facts."""

    name: str
    version: str = "1"
    """Change it whenever the same events would give other observations or patterns; both are then made again."""

    def observation_type(self) -> type[Observation]:
        """The class of what `observe` yields. Its fields may be text, numbers, tuples and other such records."""
        from beacon_core.model.pattern import Observation

        return Observation

    @abstractmethod
    def observe(self, trace: Trace, events: Sequence[Event]) -> Iterable[Observation]:
        """What one trace shows. The result is kept in the index, and this may run in a worker process.

        `events` are redacted, and rewound turns are left out. `trace` has no project yet. A very long trace comes in
        several parts, and for all but the last `trace` has only its `id`, `info` and `title`.
        """

    @abstractmethod
    def patterns(self, history: Sequence[Observed[Any]]) -> Iterable[Pattern]:
        """What recurs in the traces of one project, which come oldest first. The result is kept until they change."""


class Evaluator(ABC):
    """Scores traces. `evaluate` is called from several threads at once."""

    name: str
    version: str = "1"
    """Change it whenever the same request would be answered differently; traces are then scored again."""
    remote: bool = True
    """Whether anything leaves this process. Only an evaluator that sets it to False skips the outbound checks."""
    settings: tuple[Setting, ...] = ()

    def destination(self, settings: Mapping[str, str]) -> str:
        """Where requests go, without credentials. Raise `BeaconError` if the settings name no such place."""
        return ""

    def retention(self, settings: Mapping[str, str]) -> str:
        """What the destination does with requests, in a sentence for the dry run. Empty if that is not known."""
        return ""

    def check(self, settings: Mapping[str, str]) -> None:
        """Raise `BeaconError` if a run cannot work, as without a key. It must not open a socket."""
        return

    def preview(self, request: Request) -> Preview:
        """What `evaluate` would send and cost. It must not open a socket."""
        from beacon_core.model.evaluation import Preview

        return Preview()

    @abstractmethod
    def evaluate(self, request: Request) -> Verdict:
        """Answer every question, or raise `EvaluatorError` with a message that quotes no key or payload."""


class Writer(ABC):
    """Has a model draft lessons. `settings`, `destination`, `retention` and `check` are as for an `Evaluator`."""

    name: str
    remote: bool = True
    settings: tuple[Setting, ...] = ()

    def destination(self, settings: Mapping[str, str]) -> str:
        return ""

    def retention(self, settings: Mapping[str, str]) -> str:
        return ""

    def check(self, settings: Mapping[str, str]) -> None:
        return

    def context_tokens(self, settings: Mapping[str, str]) -> int:
        """How many tokens the model takes, prompt and answer together. Parts are made to fit."""
        return 8192

    def preview(self, prompt: Prompt) -> Preview:
        """What `write` would send and cost. It must not open a socket."""
        from beacon_core.model.evaluation import Preview

        return Preview()

    @abstractmethod
    def write(self, prompt: Prompt) -> Reply:
        """Return the model's JSON, or raise `WriterError` with a message that quotes no key or prompt."""


class SkillRenderer(ABC):
    name: str

    @abstractmethod
    def render(self, memory: Memory, slug: str) -> Mapping[str, str]:
        """Contents by relative path inside the skill's folder, `SKILL.md` among them."""


class Ranker(ABC):
    name: str
    priority: int = 0
    """The highest is asked first. If it raises, the next one is."""

    @abstractmethod
    def rank(self, query: str, memories: Sequence[Memory]) -> Iterable[Match]:
        """Score the related memories, and leave the rest out."""


class Check(ABC):
    """Finds what needs a person's attention. It changes nothing, and may offer fixes."""

    name: str
    commands: tuple[str, ...] = ("check",)
    """Those of `check`, `doctor` and `status` that run it."""
    priority: int = 0
    """The highest is listed first."""

    @abstractmethod
    def run(self, app: App, root: Path | None) -> Report:
        """`root` is the project's working tree. For `check` there is always one."""

    def after_change(self, app: App, root: Path | None, memory_id: str) -> Report:
        """Report what editing, retiring or forgetting one lesson has left outdated."""
        from beacon_core.model.check import Report

        return Report()


class ReviewAction(ABC):
    """A key in `review` that approves a lesson, and then offers to do more with it."""

    name: str
    """A verb, as in "approve and pin"."""
    key: str
    done: str
    """Its past participle, as in "Approved and pinned"."""
    next_step: str = ""
    """Printed as the review ends, if it was used."""

    @abstractmethod
    def places(self, app: App, memory: Memory) -> Sequence[str]:
        """Name where it can be done, the best first. The person chooses."""

    @abstractmethod
    def plan(self, app: App, memory: Memory, place: str) -> Change:
        """Change nothing yet. Raise `BeaconError` if it cannot be done."""


@frozen(kw_only=True)
class Command:
    """A CLI command."""

    name: str
    """Its words after `beacon`, such as `endpoint dashboard`."""
    help: str
    load: str | Callable[[], click.Command]
    """The command as `module:name`, or a function that imports and returns it. It is used only when that is run."""
