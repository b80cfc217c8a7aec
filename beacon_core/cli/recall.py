"""`beacon memory recall`. Agents wait on it, so it stands apart from the commands that import the review code."""

from collections.abc import Iterator
from pathlib import Path

import click

from beacon_core.app import App
from beacon_core.cli.command import command, read_text
from beacon_core.errors import BeaconError
from beacon_core.memory.recall import serving
from beacon_core.memory.recall.choosing import CONTEXT_LIMIT, MAX_QUERY
from beacon_core.memory.recall.replies import Json
from beacon_core.model.memory import KINDS
from beacon_core.system.output import indented, note, row
from beacon_core.text.cleaning import count


@command("recall", project=True)
@click.argument("words", metavar="TEXT|-", nargs=-1)
@click.option(
    "--file", "files", multiple=True, metavar="PATH", help="A file in hand, whose lessons come first; repeatable."
)
@click.option("--limit", default=CONTEXT_LIMIT, show_default=True, help="Most lessons to print whole, up to 5.")
@click.option("--kind", type=click.Choice(KINDS), help="Only lessons of this kind.")
def recall_memories(app: App, words: tuple[str, ...], files: tuple[str, ...], limit: int, kind: str | None) -> None:
    """Get the lessons that bear on a task, a pasted error or some files, and the titles of the next best."""
    if not words and not files:
        raise click.UsageError("give the task or the error as TEXT, or a --file")
    text = read_text("-", MAX_QUERY) if words == ("-",) else " ".join(words)
    in_hand = files if app.folder else tuple(str(Path.cwd() / each) for each in files)
    try:
        query = serving.Query(text=text, kind=kind or "", project=app.folder, limit=limit, files=in_hand)
        reply = serving.context(app, query)
    except serving.NoProjectError as error:
        raise BeaconError(f"{error}; run it in a repository, or give --project PATH") from None
    if (remark := reply.get("note") or _no_match(reply, only_files=bool(files and not text))) and not app.as_json:
        note(f"{remark[0].upper()}{remark[1:]}.")
    app.emit(reply, _reply_lines(reply))


recall_memories.context_settings["ignore_unknown_options"] = True


def _no_match(reply: Json, *, only_files: bool) -> str:
    if reply["context"]:
        return ""
    if only_files:
        return "no approved lesson has those files among its paths"
    return "no approved lesson matches those words" if reply["also"] else "no approved lesson bears on that"


def _reply_lines(reply: Json) -> Iterator[str]:
    for brief in reply["context"]:
        yield from _brief_lines(brief)
    if reply["also"]:
        if reply["context"]:
            yield ""
        yield "Other lessons, likeliest first; `beacon memory show ID` prints one:"
        yield from (row(each["id"], each["title"] + (" (stale)" if "stale" in each else "")) for each in reply["also"])
    if reply["unlisted"]:
        yield f"and {reply['unlisted']:,} more; see `beacon memory list`"
    if past := reply.get("past_sessions"):
        yield f"{count(past['count'], 'past session holds', 'past sessions hold')} those words: {past['command']}"


def _brief_lines(brief: Json) -> Iterator[str]:
    yield row(brief["id"], brief["kind"], brief["title"])
    yield f"    {brief['match'].capitalize()} match: {brief['why']}"
    if "stale" in brief:
        yield f"    Stale: {brief['stale']}"
    if "applicability" in brief:
        yield f"    Applies {brief['applicability']}"
    yield from indented(brief["body"])
