"""What a harness plugin says about where its harness takes tools, skills and instructions from."""

from collections.abc import Mapping
from pathlib import Path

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
