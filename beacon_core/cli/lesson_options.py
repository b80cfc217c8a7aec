"""The flags that word a lesson, and lessons as text."""

import functools
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import click
from attrs import evolve

from beacon_core.app import App
from beacon_core.cli.command import Callback, options, read_text
from beacon_core.errors import BeaconError
from beacon_core.memory import lessons
from beacon_core.memory.lessons import LIMITS, Wording
from beacon_core.model.memory import KINDS, Evidence, Lesson, Review
from beacon_core.system.output import indented, warn
from beacon_core.text.cleaning import plain

kind_filter = click.option("--kind", type=click.Choice(KINDS), help="Only lessons of this kind.")
reason_option = click.option("--reason", default="", help="Why; kept in the history.")


def wording_options(function: Callback) -> Callback:
    """Add the lesson flags, and pass them on as one `wording` argument."""

    @functools.wraps(function)
    def callback(
        app: App,
        *,
        kind: str | None,
        title: str | None,
        body: str | None,
        body_file: str | None,
        applicability: str | None,
        tag: tuple[str, ...],
        short: str | None,
        path: tuple[str, ...],
        keep: tuple[str, ...],
        **rest: Any,
    ) -> None:
        if body is not None and body_file is not None:
            raise click.UsageError("give --body or --body-file, not both")
        if body_file is not None:
            body = _body_in(body_file)
        tags = tuple(name for value in tag for name in value.split(",")) if tag else None
        paths = tuple(_glob(each) for each in path if each.strip()) if path else None
        wording = Wording(
            kind=kind, title=title, body=body, applicability=applicability, tags=tags, short=short, paths=paths
        )
        _refuse_garbled(wording)
        redact = app.registry.redaction()
        wording = evolve(wording, keep=keep or _ask_what_to_keep(wording, redact))
        function(app, wording=wording, **rest)
        for alteration in lessons.alterations(wording.texts(), lessons.sparing(wording.keep or (), redact)):
            step = "; if that was no secret, give it again with --keep TEXT" if "redaction" in alteration else ""
            warn(f"the lesson is not stored as you wrote it: {alteration}{step}")

    return options(
        click.option("--title", help="An imperative line that names the tool, file or error."),
        click.option("--body", help="What to do, why, and how to check it."),
        click.option("--body-file", metavar="PATH|-", help="Read the body from a file or standard input."),
        click.option("--applicability", help="When the lesson applies."),
        click.option("--kind", type=click.Choice(KINDS), help="What sort of lesson it is."),
        click.option("--tag", multiple=True, help="Replaces its tags. Repeat it, or separate them with commas."),
        click.option("--short", help="One line that stands for the whole lesson in a pin."),
        click.option("--path", multiple=True, metavar="GLOB", help="Files that it is about. Repeat it; '' clears."),
        click.option("--keep", multiple=True, metavar="TEXT", help="Text in it that is not to be redacted."),
    )(callback)


def _ask_what_to_keep(wording: Wording, redact: Callable[[str], str]) -> tuple[str, ...] | None:
    """In a terminal, let the person keep each line that redaction would change, before it is lost."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return None
    lines = (line.strip() for text in wording.texts().values() for line in plain(text).splitlines())
    question = "This would be stored as:\n  {}\nIs it no secret, to be kept as you typed it?"
    changed = [line for line in dict.fromkeys(lines) if redact(line) != line]
    return tuple(line for line in changed if click.confirm(question.format(redact(line)), err=True)) or None


def _glob(typed: str) -> str:
    """Return a glob as lessons hold it, or refuse one that could match nothing in a repository."""
    glob = typed.strip().removeprefix("./")
    if glob.startswith(("/", "~", "!")) or ".." in glob.split("/") or "\\" in glob or not glob.isprintable():
        raise click.UsageError(f"--path {typed!r} is not a glob from the repository's root; write it as 'billing/**'")
    return glob


def _body_in(source: str) -> str:
    try:
        return read_text(source, LIMITS["body"], errors="strict")
    except UnicodeError:
        name = "standard input" if source == "-" else source
        raise BeaconError(f"{name} is not UTF-8, so nothing was stored; save it as that") from None


def _refuse_garbled(wording: Wording) -> None:
    for name, text in wording.texts().items():
        try:
            # Python keeps the bytes of an argument that it cannot decode as surrogates.
            text.encode(errors="surrogateescape").decode()
        except UnicodeError:
            raise BeaconError(f"the {name} given is not UTF-8, so nothing was stored; convert it to that") from None


def lesson_lines(lesson: Lesson, evidence: Sequence[Evidence], history: Sequence[Review]) -> Iterator[str]:
    yield lesson.title
    if lesson.applicability:
        yield f"Applies {lesson.applicability}"
    if lesson.tags:
        yield f"Tags: {', '.join(lesson.tags)}"
    if lesson.paths:
        yield f"Paths: {', '.join(lesson.paths)}"
    if lesson.short:
        yield f"Short: {lesson.short}"
    yield from (f"Kept from redaction: {each}" for each in lesson.keep)
    yield from ("", lesson.body, "")
    yield from (f"Trace {each.trace_id}" + (each.summary and f": {each.summary}") for each in evidence)
    yield from _history_lines(history)


def _history_lines(history: Sequence[Review]) -> Iterator[str]:
    """Yield each step of a review, with the earlier text of any field that it changed."""
    earlier: Lesson | None = None
    for step in history:
        detail = (step.replacement and f" by {step.replacement}") + (step.reason and f": {step.reason}")
        yield f"{step.at} {step.action}{detail}"
        for field, old in lessons.texts(earlier).items() if earlier else ():
            if step.lesson and old != lessons.texts(step.lesson)[field]:
                yield from indented(f"{field} was: {old or '(none)'}")
        earlier = step.lesson or earlier
