"""What commands share: their common flags, and the state of one run."""

from __future__ import annotations

import codecs
import functools
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from beacon_core.cli import output
from beacon_core.environment import Environment
from beacon_core.model.project import Project
from beacon_core.services.app import Beacon
from beacon_core.services.cleaning import clean_memory
from beacon_core.system.database import DamagedError
from beacon_core.text.decoding import encoding_of
from beacon_core.traces.projects import Scope

if TYPE_CHECKING:
    from beacon_core.memory.store import Store
    from beacon_core.traces.index import Index

T = TypeVar("T")
Callback = Callable[..., None]
Decorator = Callable[[Callback], Callback]
PATH = click.Path(path_type=Path)


class Run:
    def __init__(self, beacon: Beacon, as_json: bool, project: Path | None, sync: bool) -> None:
        self.beacon, self.as_json, self.project, self.sync = beacon, as_json, project, sync

    def emit(self, data: object, lines: Iterable[str]) -> None:
        if self.as_json:
            output.print_json(data)
        else:
            output.print_lines(lines)

    def index(self) -> closing[Index]:
        """The index, refreshed first unless --no-sync was given."""
        if self.sync:
            self.refresh()
        return self.beacon.index()

    def refresh(self, *, strict: bool = False) -> None:
        with output.progress("Reading history") as progress:
            self.beacon.refresh(progress, strict=strict)
        self.sync = False
        clean_memory(self.beacon)

    def chosen_project(self) -> Project | None:
        return self.beacon.project_at(self.project) if self.project else None

    def scope(self, store: Store, index: Index | None = None) -> Scope:
        return self.beacon.scope(self.beacon.project_at(self.project), store, index)


def command(
    name: str, *, project: bool = False, traces: bool = False, cls: type[click.Command] = click.Command
) -> Callable[[Callback], click.Command]:
    """Make a command whose function takes a `Run` first. `traces` says that it reads them."""
    flags = [
        click.Option(["--json", "as_json"], is_flag=True, help="Print JSON."),
        click.Option(["--log-path"], type=PATH, help="Keep the databases beside this log of the original Beacon."),
        click.Option(["--system"], is_flag=True, help="Use the original Beacon's system-wide folder."),
        click.Option(["--user"], is_flag=True, expose_value=False, help="Use your own folder (the default)."),
    ]
    if traces:
        flags.insert(0, click.Option(["--no-sync"], is_flag=True, help="Do not refresh the trace index first."))
    if project:
        flags.insert(0, click.Option(["--project"], type=PATH, help="Act on this repository."))

    def decorate(function: Callback) -> click.Command:
        @functools.wraps(function)
        def callback(as_json: bool, log_path: Path | None, system: bool, **arguments: Any) -> None:
            beacon = Beacon(Environment.current(log_path, system=system), output.warn)
            folder = arguments.pop("project", None)
            shared = (
                beacon,
                as_json,
                folder and folder.expanduser(),
                traces and not arguments.pop("no_sync"),
            )
            try:
                function(Run(*shared), **arguments)
            except DamagedError as error:
                if not beacon.set_aside(error):
                    raise
                function(Run(*shared), **arguments)

        made = click.command(name, cls)(callback)
        own = [each.opts for each in made.params]
        made.params += [flag for flag in flags if flag.opts not in own]
        return made

    return decorate


def options(*decorators: Decorator) -> Decorator:
    return lambda function: functools.reduce(lambda inner, decorate: decorate(inner), reversed(decorators), function)


def paging(limit: int) -> Decorator:
    return options(
        click.option("--limit", default=limit, show_default=True, help="Results on a page."),
        click.option("--page", default=1, help="Which page, from 1."),
        click.option("-q", "--query", default="", help="Only those that hold all of these words."),
    )


def page_size(limit: int, *, unlimited: int = 50, cap: int = 500) -> int:
    return min(limit, cap) if limit > 0 else unlimited


def page_of(records: Sequence[T], size: int, page: int) -> Sequence[T]:
    start = max(page - 1, 0) * size
    return records[start : start + size]


def read_text(source: str, limit: int, errors: str = "replace") -> str:
    """A file or, for `-`, standard input; at most a little over `limit` characters of it."""
    size = 4 * limit + 8
    if source == "-":
        data = sys.stdin.buffer.read(size)
    else:
        with Path(source).expanduser().open("rb") as stream:
            data = stream.read(size)
    return codecs.getincrementaldecoder(encoding_of(data))(errors).decode(data, final=len(data) < size)


yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask; required without a terminal.")
