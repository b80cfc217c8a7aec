"""Making a command, and the flags that commands share."""

import functools
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click
import webencodings

from beacon_core.app import App
from beacon_core.environment import Environment
from beacon_core.system import output
from beacon_core.system.database import DamagedError

T = TypeVar("T")
Callback = Callable[..., None]
Decorator = Callable[[Callback], Callback]
PATH = click.Path(path_type=Path)


def command(
    name: str, *, project: bool = False, traces: bool = False, cls: type[click.Command] = click.Command
) -> Callable[[Callback], click.Command]:
    """Make a click command whose function takes an `App` first. It gets `--json`.

    `project` adds `--project`. `traces` says that it reads them, and adds `--no-sync`.
    """
    flags = [
        click.Option(["--json", "as_json"], is_flag=True, help="Print JSON."),
        # The original Beacon's, which `beacon --help` describes.
        click.Option(["--log-path"], type=PATH, hidden=True),
        click.Option(["--system"], is_flag=True, hidden=True),
        click.Option(["--user"], is_flag=True, expose_value=False, hidden=True),
    ]
    if traces:
        flags.insert(0, click.Option(["--no-sync"], is_flag=True, help="Do not refresh the trace index first."))
    if project:
        flags.insert(0, click.Option(["--project"], type=PATH, help="Act on this repository."))

    def decorate(function: Callback) -> click.Command:
        @functools.wraps(function)
        def callback(as_json: bool, log_path: Path | None, system: bool, **arguments: Any) -> None:
            output.reserve_stdout()
            folder = arguments.pop("project", None) if project else None
            needs_sync = not (traces and arguments.pop("no_sync"))
            environment = Environment.current(log_path, system=system)
            app = App(environment, output.warn, folder=folder and folder.expanduser(), as_json=as_json)
            try:
                app.needs_sync = needs_sync
                function(app, **arguments)
            except DamagedError as error:
                if not app.set_aside(error):
                    raise
                app.needs_sync = needs_sync
                function(app, **arguments)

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
    """Read a file or, for `-`, standard input, stopping a little after `limit` characters."""
    size = 4 * limit + 8
    if source == "-":
        data = sys.stdin.buffer.read(size)
    else:
        with Path(source).expanduser().open("rb") as stream:
            data = stream.read(size)
    return str(webencodings.IncrementalDecoder("utf-8", errors).decode(data, final=len(data) < size))


yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask; required without a terminal.")
