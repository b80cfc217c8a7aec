"""What miners note in each session, and what they find to recur across a project's sessions."""

from typing import Generic, Literal, TypeVar

from attrs import frozen

from beacon_core.model.event import Event
from beacon_core.model.memory import Lesson
from beacon_core.model.project import Project
from beacon_core.model.trace import Trace


@frozen(kw_only=True)
class Observation:
    """One small fact about one session. Subclass it, with `attrs.frozen`, to note more."""

    key: str = ""
    """What it is an instance of, such as the name of a rule."""
    events: tuple[int, ...] = ()
    """The number of the event that shows it, then those of any that followed from it."""
    text: str = ""


ObservationT = TypeVar("ObservationT", bound=Observation)


@frozen(kw_only=True)
class Observed(Generic[ObservationT]):
    """A trace, with what one miner noted in it."""

    trace: Trace
    origin: str
    """Equal for traces that count as one session: a top-level trace and its subagents' traces."""
    observations: tuple[ObservationT, ...]


@frozen(kw_only=True)
class Occurrence:
    trace_id: str
    events: tuple[int, ...]
    """The number of the event itself, then those of what explains it, such as its fix."""
    text: str = ""
    """The decisive line, such as the error."""
    calls: int = 1
    """What it cost: this call, and those spent getting past it."""


@frozen(kw_only=True)
class Pattern:
    """Something that recurs in a project, as a miner gives it."""

    kind: str
    """A word for its sort. Ours are `error`, `check` and `path`."""
    key: str
    """Names it among the miner's patterns. Its id comes from this, so keep it the same as history grows."""
    aliases: tuple[str, ...] = ()
    """Other keys that it may have had, as before it was joined to another. Their ids and lessons lead to it."""
    label: str
    occurrences: tuple[Occurrence, ...]
    """All of them, the clearest first."""
    confidence: float = 0.5
    """From 0 to 1: how likely it is to hold a lesson. Beacon weighs it by what it cost, and how lately."""
    draft: Lesson | None = None
    """With one, it is suggested. Tag it `machine` if it is true of this machine rather than of the project."""
    subject: str = ""
    """The command or the path that it is about, as an instruction file would name it."""
    absent: str = ""
    """A path, from the repository's root, that it says is missing. It is left out while that path is on disk."""
    ignored: str = ""
    """A path, from the repository's root, that it says git ignores. It is left out once the repository does not."""
    signatures: tuple[str, ...] = ()
    """Of its errors, the commonest first, by which recall knows a pasted one. `error_signature` makes them."""


@frozen(kw_only=True)
class Finding:
    """A pattern as Beacon shows it: named, counted and ranked. One that has a draft is a suggestion."""

    id: str
    name: str
    """The miner and the pattern's key. Unlike `id`, it is the same in every clone."""
    pattern: Pattern
    project: Project
    score: float
    starts: tuple[str, ...]
    """When each of its sessions started, oldest first."""
    period: tuple[str, str]
    """When the project's first and newest sessions started."""
    first_seen: str
    last_seen: str
    harnesses: tuple[str, ...]
    stated_at: str = ""
    """Where an instruction file says it already, such as `AGENTS.md:12`."""

    @property
    def miner(self) -> str:
        return self.name.partition(" ")[0]

    @property
    def names(self) -> tuple[str, ...]:
        """Its name, then those that its pattern's aliases would give it."""
        return self.name, *(f"{self.miner} {alias}" for alias in self.pattern.aliases)

    @property
    def calls(self) -> int:
        return sum(each.calls for each in self.pattern.occurrences)

    @property
    def sessions(self) -> int:
        return len(self.starts)

    @property
    def suggestion_id(self) -> str:
        return self.id.replace("pattern_", "suggestion_") if self.pattern.draft else ""


@frozen(kw_only=True)
class Episode:
    kind: Literal["fix", "correction"]
    score: float
    """From 0 to 1: how likely it is to be worth keeping. It is a rule of thumb, not a probability."""
    events: tuple[Event, ...]
    """A fix: the failure, what changed and the pass. A correction: the act, and the words."""
    signature: str
    """Equal for episodes about the same problem."""
    steps: int
    """Commands and edits that it cost."""
    draft: Lesson
