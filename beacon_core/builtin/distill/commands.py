"""`beacon memory digest` and `beacon memory distill`."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from beacon_core import App, BeaconError, command
from beacon_core.toolkit.history import OPENING, Choice, Digest, Waiting, describe_waiting, instructions
from beacon_core.toolkit.terminal import confirm, period_options, print_lines, project_history, stdout, yes_option

_again_option = click.option("--again", is_flag=True, help="Include what has been distilled before.")


@command("digest", project=True, traces=True)
@click.option("--trace", "trace_ids", multiple=True, metavar="ID", help="Only this session; may be repeated.")
@click.option("--harness", default="", help="Only this harness's sessions and notes.")
@period_options
@_again_option
@click.option("--instructions", "teach", is_flag=True, help="Print the distill skill instead, for an agent without it.")
def digest(
    app: App, trace_ids: tuple[str, ...], harness: str, since: str, until: str, again: bool, teach: bool
) -> None:
    """Print the next part of this project's history that nobody has distilled."""
    if teach:
        app.emit({"instructions": instructions()}, [instructions()])
        return
    harness = harness and app.harness_name(harness)
    with project_history(app, trace_ids) as history:
        choice = Choice(traces=trace_ids, harness=harness, since=since, until=until, again=again)
        part = Digest(history, choice).next_part()
    app.emit({"part": part.id and str(part.id), "text": part.text, "remaining": _json(part.remaining)}, [part.text])


@command("distill", project=True, traces=True)
@click.option("--harness", default="", help="The agent to open. By default, the one that you have used most here.")
@period_options
@_again_option
@click.option("--dry-run", is_flag=True, help="Say what waits and what would be opened, and stop.")
@yes_option
def distill(app: App, harness: str, since: str, until: str, again: bool, dry_run: bool, yes: bool) -> None:
    """Open your own agent to draft lessons from this project's history."""
    with project_history(app) as history:
        unread = Digest(history, Choice(since=since, until=until, again=again))
        waiting = unread.waiting()
        if not waiting.tokens:
            app.emit({"waiting": _json(waiting), "harness": None, "command": []}, [unread.nothing_left()])
            return
        root, used = history.root, [each.harness for each in history.traces.values()]
    sources = ", ".join(f"{number:,} from {name}" for name, number in waiting.sessions.items())
    summary = f"Not yet distilled: {describe_waiting(waiting)}" + (f" ({sources})." if sources else ".")
    try:
        harness, opener = _agent(app, harness and app.harness_name(harness), used)
    except BeaconError as error:
        if not dry_run or harness:
            raise
        app.emit({"waiting": _json(waiting), "harness": None, "command": []}, [summary, f"Would stop: {error}"])
        return
    places = {"--project": None if root else app.folder, "--log-path": app.environment.log_path}
    arguments = [*opener, _prompt(_flags({"--since": since, "--until": until, "--again": again}), _flags(places))]
    lines = [
        summary,
        f"{opener[0]} will read that, redacted, and so send it to its model's provider, whichever harness wrote it.",
        "It files drafts, and none is served until you approve it. You can stop at any time and resume later.",
    ]
    data = {"waiting": _json(waiting), "harness": harness, "command": arguments}
    app.emit(data, [*lines, f"Would run: {shlex.join(arguments)}"] if dry_run else lines)
    if not dry_run:
        _open(app, arguments, root, yes)


def _agent(app: App, wanted: str, used: Sequence[str]) -> tuple[str, tuple[str, ...]]:
    """Return the harness to open, and the words that open it."""
    openers = {name: wiring.open_with for name, wiring in app.wirings().items() if wiring.open_with}
    path = app.environment.variables.get("PATH", "")
    installed = [name for name, words in openers.items() if shutil.which(words[0], path=path)]
    by_hand = "or tell any agent to run `beacon memory digest --instructions` and follow it"
    if wanted and wanted not in openers:
        raise BeaconError(
            f"no plugin says how to open {wanted}; choose one of {', '.join(openers) or 'none'}, {by_hand}"
        )
    if wanted and wanted not in installed:
        raise BeaconError(f"`{openers[wanted][0]}` is not on your PATH; install it, or choose another with --harness")
    if not installed:
        raise BeaconError(f"no agent that Beacon can open is on your PATH; install one, {by_hand}")
    harness = wanted or max(installed, key=used.count)
    return harness, openers[harness]


def _flags(values: Mapping[str, str | Path | bool | None]) -> str:
    given = {flag: value for flag, value in values.items() if value}
    return " ".join(flag if value is True else f"{flag} {shlex.quote(str(value))}" for flag, value in given.items())


def _prompt(digest_flags: str, common_flags: str) -> str:
    """Return fixed text. A harness acts on `@path` and `$name` in a prompt, so nothing from a history goes in it."""
    sentences = [
        f"{OPENING} Run `beacon memory digest --instructions`, and follow what it prints.",
        "I have seen how much there is to read, and agree to it.",
    ]
    if digest_flags:
        sentences.append(f"Add `{digest_flags}` to each `beacon memory digest`.")
    if common_flags:
        sentences.append(f"Add `{common_flags}` to each `beacon memory` command.")
    return " ".join(sentences)


def _open(app: App, arguments: Sequence[str], root: Path | None, yes: bool) -> None:
    if not (sys.stdin.isatty() and stdout().isatty()):
        raise BeaconError(
            "distill opens your agent interactively, so it needs a terminal; "
            "to run unattended, use `beacon memory evaluations run --writer NAME`"
        )
    confirm(f"Open {arguments[0]}?", yes)
    variables = dict(app.environment.variables)
    if not shutil.which("beacon"):
        variables["PATH"] = os.pathsep.join((variables.get("PATH", ""), sysconfig.get_path("scripts")))
    program = shutil.which(arguments[0]) or arguments[0]
    # Ctrl-C is the agent's to handle. A handler, unlike ignoring the signal, is not inherited.
    earlier = signal.signal(signal.SIGINT, lambda number, frame: None)
    try:
        code = subprocess.call([program, *arguments[1:]], cwd=root, env=variables)
    finally:
        signal.signal(signal.SIGINT, earlier)
    if code:
        raise BeaconError(
            f"{arguments[0]} exited with status {code}; what it filed is kept, so run this again to resume"
        )
    print_lines(["Next: beacon memory review"])


def _json(waiting: Waiting) -> dict[str, object]:
    return {"sessions": waiting.session_count, "tokens": waiting.tokens, "harnesses": dict(waiting.sessions)}
