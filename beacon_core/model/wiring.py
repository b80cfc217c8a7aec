"""What a harness plugin says about where its harness takes tools, skills and instructions from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, Self

from attrs import field, frozen


@frozen(kw_only=True)
class McpConfig:
    """Where a harness keeps a user's MCP servers, and how it spells one."""

    path: Path
    """A `.toml` file, or JSON with or without comments."""
    table: tuple[str, ...] = ("mcpServers",)
    extra: Mapping[str, object] = field(factory=dict)
    """More keys for the entry, such as its type."""
    one_list: bool = False
    """`command` holds the program and its arguments, and there is no `args`."""
    variables_key: str = "env"
    settings: Mapping[str, object] = field(factory=dict)
    """Other keys of the file that the server needs, as `key` or `table.key`. One that is set keeps its value."""


@frozen(kw_only=True)
class InstructionFile:
    """A file, or a folder of rules, that a harness shows its model at the start of a session. It need not exist."""

    path: Path
    scope: Literal["project", "personal", "user"] = "project"
    """`project` is committed, `personal` is in the repository but seldom committed, and `user` applies everywhere."""
    suffix: str = ""
    """Makes `path` a folder, whose rules are the files that end with this."""
    subfolders: bool = True
    """With `suffix`, the rules in its subfolders are loaded too."""
    header: str = ""
    """The frontmatter, with its `---` lines, that a new rule needs in order to be loaded always."""
    scoped_header: str = ""
    """The frontmatter of a rule that is loaded only for some files. Its globs go in `{list}` or `{commas}`."""
    hidden_by: tuple[Path, ...] = ()
    """It is not loaded while one of these files exists."""
    nested: bool = False
    """The same name in a subfolder is loaded too, for work in that folder."""
    imports: bool = False
    """The harness replaces `@path` in it with that file."""
    max_bytes: int | None = None
    """The harness drops what comes after this many."""
    takes_pins: bool = True
    """Off for a file that Beacon should read but never write."""


@frozen(kw_only=True)
class Note:
    """Something that a harness's agent wrote into that harness's own memory."""

    name: str
    """Tells it from the project's other notes, as its file's name does."""
    text: str = ""
    problem: str = ""
    """Why it could not be read."""

    @classmethod
    def of(cls, path: Path) -> Self:
        try:
            return cls(name=path.name, text=path.read_text("utf-8-sig", "replace"))
        except OSError as error:
            return cls(name=str(path), problem=f"it cannot be read ({error.strerror})")


@frozen(kw_only=True)
class Wiring:
    """How lessons reach one harness."""

    present: bool
    """Whether this user has the harness."""
    project_skills: str = ".agents/skills"
    """Where it reads a repository's skills, relative to the repository's root."""
    user_skills: Path | None = None
    """Where it reads a user's skills, if not in `~/.agents/skills`."""
    mcp: McpConfig | None = None
    instructions: Callable[[Path], Iterable[InstructionFile]] | None = None
    """Given a repository's root, the files that it loads there, the user's own included. The best for pins first."""
    notes: Callable[[Sequence[str]], Iterable[Note]] | None = None
    """Given the folders that a project's sessions ran in, the notes that it keeps about them."""
    open_with: tuple[str, ...] = ()
    """The program and flags that, with a prompt after them, start an interactive session. Never a headless one."""
