"""What a check reports, and the changes to files that it or a review action offers."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import Factory, frozen


@frozen(kw_only=True)
class Problem:
    problem: str
    """One line: what is wrong, and the next step."""
    path: Path | None = None
    memory_id: str = ""
    command: str = ""
    """For `status`: the one command that deals with it, run in the project's folder."""
    count: int = 1
    """For `status`: how many things it stands for."""


@frozen(kw_only=True)
class Change:
    """Beacon shows `diff` and `warnings`, and calls `apply` only once the person has agreed."""

    diff: str
    apply: Callable[[], None]
    files: Mapping[Path, str] = Factory(dict)
    """Each file with what happens to it: `create`, `update`, `delete` or `unlink`."""
    warnings: Sequence[str] = ()
    undo: Callable[[], None] | None = None
    """For a review action. Without it, the decision cannot be undone in `review`."""


@frozen(kw_only=True)
class Report:
    problems: Sequence[Problem] = ()
    fixes: Sequence[Change] = ()
    """What `check --fix` offers."""
    notes: Sequence[str] = ()
    """Lines that are worth showing, and fail nothing."""
    details: Mapping[str, Any] = Factory(dict)
    """JSON, for `doctor --json` and for other plugins."""
