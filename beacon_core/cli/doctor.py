"""`beacon doctor`."""

from collections import Counter
from collections.abc import Iterator, Sequence

import click

from beacon_core.app import App
from beacon_core.cli.checkup import Checkup, examine
from beacon_core.cli.command import command
from beacon_core.cli.plugins import plugin_json
from beacon_core.cli.sync import NO_HISTORY, report_lines
from beacon_core.memory.beacon import Beacon
from beacon_core.system import output
from beacon_core.text.cleaning import count
from beacon_core.traces.records import Outcome
from beacon_core.traces.report import HarnessReport
from beacon_core.traces.views import Json, report_json
from beacon_core.version import __version__

_WHY_NO_TRACE: dict[Outcome, str] = {
    "copy": "wholly copied from elsewhere",
    "empty": "empty",
    "forgotten": "forgotten",
    "unread": "unread",
    "drifted": "unread despite holding messages",
}


@command("doctor", traces=True)
@click.option("--all", "everything", is_flag=True, help="Also list absent harnesses, and each source with no trace.")
def doctor(app: App, everything: bool) -> None:
    """Show where Beacon looked, what it found and what needs attention.

    Exits 1 if a plugin, a database or a registered MCP server is not working, a harness's messages cannot be read, or
    a lesson's shared file has changed or been deleted since its approval.
    """
    with output.progress("Reading history") as progress:
        checkup = examine(app, sync=app.needs_sync, progress=progress)
    app.needs_sync = False
    reports = app.reports("doctor")
    checkup.problems += [each.problem for report in reports.values() for each in report.problems]
    details = {name: report.details for name, report in reports.items()}
    notes = [line for report in reports.values() for line in report.notes]
    app.emit(details | _json(app, checkup), _lines(app, checkup, notes, everything))
    if checkup.problems:
        raise click.exceptions.Exit(1)


def _json(beacon: Beacon, checkup: Checkup) -> Json:
    return {
        "version": __version__,
        "index_path": str(beacon.index_path),
        "store": {
            "path": str(beacon.store_path),
            "approved_memories": checkup.memories,
            "pending_candidates": checkup.pending_candidates,
            "shared_waiting": checkup.shared.count,
            "shared_outdated": checkup.outdated,
        },
        "plugins": [plugin_json(each) for each in checkup.plugins],
        "harnesses": [report_json(report) for report in checkup.harnesses],
        "missing_plugins": [{"harness": each.harness, "hint": each.hint} for each in checkup.missing_plugins],
        "problems": checkup.problems,
    }


def _lines(beacon: Beacon, checkup: Checkup, notes: Sequence[str], everything: bool) -> Iterator[str]:
    memories = count(checkup.memories, "memory", "memories")
    yield f"beacon version {__version__}"
    yield f"Index:  {beacon.index_path}"
    yield f"Memory: {beacon.store_path} ({memories}, {checkup.pending_candidates} to review)"
    if checkup.shared.count:
        yield f"Team:   {checkup.shared.note}"
    if checkup.outdated:
        yield f"Team:   {count(checkup.outdated, 'lesson is', 'lessons are')} stale; see `beacon memory import`"
    shown = [each for each in checkup.harnesses if everything or each.is_installed]
    for report in shown:
        yield ""
        yield from report_lines(report, locations=True)
        yield from _traceless_lines(report, everything)
    if checkup.harnesses and not shown:
        yield from ("", NO_HISTORY)
    if notes:
        yield from ("", *notes)
    if checkup.missing_plugins:
        yield from ("", *_missing_plugin_lines(checkup, everything))
    yield ""
    yield from (f"Problem: {problem}" for problem in checkup.problems) if checkup.problems else ["No problems found."]


def _missing_plugin_lines(checkup: Checkup, everything: bool) -> Iterator[str]:
    told = [each for each in checkup.missing_plugins if everything or each.urgent]
    yield from (f"{each.harness}: no plugin; {each.hint}" for each in told)
    if others := [each.harness for each in checkup.missing_plugins if each not in told]:
        yield f"No plugin is installed for {', '.join(others)}; --all says how to add one."


def _traceless_lines(report: HarnessReport, everything: bool) -> Iterator[str]:
    if not report.traceless:
        return
    tally = Counter(report.traceless.values())
    reasons = ", ".join(f"{tally[outcome]:,} {words}" for outcome, words in _WHY_NO_TRACE.items() if outcome in tally)
    hint = "" if everything else "; --all lists them"
    yield f"  no trace from {count(len(report.traceless), 'source')}: {reasons}{hint}"
    for source, outcome in report.traceless.items() if everything else ():
        yield f"    {source}: {_WHY_NO_TRACE[outcome]}"
