"""Printing. Data goes to stdout and the rest to stderr; no stored text reaches the terminal as an escape."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import NoReturn, TextIO

import click

from beacon_core.text.cleaning import plain

_RESERVED = "beacon.stdout"
_said: set[str] = set()


def reserve_stdout() -> None:
    """Keep standard output for the running command's results, and send whatever else is printed to stderr.

    A plugin's `print` would otherwise corrupt JSON and the MCP stream.
    """
    context = click.get_current_context()
    context.meta.setdefault(_RESERVED, sys.stdout)
    context.with_resource(redirect_stdout(sys.stderr))


def stdout() -> TextIO:
    """Return the stream that results go to."""
    context = click.get_current_context(silent=True)
    reserved: TextIO | None = context.meta.get(_RESERVED) if context else None
    return reserved or sys.stdout


def note(message: str) -> None:
    print(plain(message), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    """Print a warning, unless it has been printed already."""
    if message not in _said:
        _said.add(message)
        note(f"warning: {message}")


def fail(message: str) -> NoReturn:
    note(f"error: {message}")
    raise click.exceptions.Exit(1)


def print_lines(lines: Iterable[str]) -> None:
    stream = stdout()
    for line in lines:
        print(plain(line), file=stream)
    stream.flush()


def print_json(data: object) -> None:
    text = json.dumps(data, separators=(",", ":"), ensure_ascii=False)
    if not text.isascii() and (stdout().encoding.lower() != "utf-8" or plain(text) != text):
        text = json.dumps(data, separators=(",", ":"))
    print(text, file=stdout(), flush=True)


def row(*columns: object) -> str:
    return "\t".join(" ".join(str(column).split()) for column in columns)


def indented(text: str, prefix: str = "    ") -> list[str]:
    return [prefix + line for line in text.rstrip().split("\n")] if text.strip() else []


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise click.UsageError("there is no terminal to confirm on; add --yes")
    click.confirm(plain(question), abort=True, err=True)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Give a function that reports progress. A bar appears on a terminal, once there is more than one step."""
    with ExitStack() as stack:
        update: Callable[[int], None] | None = None

        def report(done: int, total: int) -> None:
            nonlocal update
            if update is None and done < total and sys.stderr.isatty():
                from rich.console import Console
                from rich.progress import Progress

                bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True, redirect_stdout=False))
                task = bar.add_task(label, total=total)
                update = lambda done: bar.update(task, completed=done)  # noqa: E731
            if update:
                update(done)

        yield report
