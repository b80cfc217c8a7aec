"""A session as placing sees it, and the answer that it gets."""

from typing import Literal, NamedTuple, TypeAlias

from beacon_core.model.project import Project

Rule: TypeAlias = Literal["", "seen", "folder", "name", "work", "parent", "link"]
"""What placed a session. Empty if nothing did.

seen    its checkout was on disk, or its harness recorded the remote
folder  its folder, or one above it
name    the repository's name in the path of a removed worktree
work    the paths that its tools used
parent  the session that started it
link    a person's decision
"""


class Placed(NamedTuple):
    project: Project
    rule: Rule
    tree: str = ""
    """See `Trace.tree`."""


class Session(NamedTuple):
    id: str
    parent: str
    started_at: str
    folder: str
    """Where it started."""
    seen: Project
    """What it says of its project when it is taken alone."""
    placed: Placed
    """The answer so far."""
