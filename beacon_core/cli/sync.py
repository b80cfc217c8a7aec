"""`beacon endpoint sync`."""

import contextlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click

from beacon_core.app import App
from beacon_core.cli.command import PATH, command
from beacon_core.cli.time_options import DURATION
from beacon_core.errors import BeaconError
from beacon_core.memory.upkeep.recleaning import clean_memory
from beacon_core.system import output
from beacon_core.system.database import DamagedError
from beacon_core.text.cleaning import count
from beacon_core.traces.report import HarnessReport
from beacon_core.traces.views import report_json
from beacon_core.traces.writers import OutdatedError

NO_HISTORY = "No history found; `beacon doctor --all` shows where Beacon looked."
_SKIPPED_SHOWN = 20


@command("sync")
@click.option("--harness", "harnesses", multiple=True, help="Read only this harness.")
@click.option("--path", "paths", type=PATH, multiple=True, help="Read this file or folder, now and in later syncs.")
@click.option("--watch", is_flag=True, help="Keep syncing until interrupted.")
@click.option("--interval", type=DURATION, default="5s", show_default=True, help="How often --watch looks for changes.")
def sync(app: App, harnesses: tuple[str, ...], paths: tuple[Path, ...], watch: bool, interval: float) -> None:
    """Bring the trace index up to date with the history on disk."""
    if paths and len(harnesses) != 1:
        raise click.UsageError("--path needs one --harness, to say what the files are")
    folders = [path.expanduser().absolute() for path in paths]
    for folder in folders:
        if not folder.exists():
            raise BeaconError(f"{folder} does not exist; check --path")

    def once(*, quiet: bool) -> list[HarnessReport]:
        with output.progress("Reading history") as progress:
            reports = app.sync(harnesses, folders, progress)
        clean_memory(app)
        if folders and not reports[0].sources:
            output.warn(f"found no {reports[0].name} history there; check --path and --harness")
        if not quiet or any(report.traces_changed or report.newly_skipped for report in reports):
            shown = [report for report in reports if report.has_history or harnesses]
            lines = [line for report in shown for line in report_lines(report)]
            app.emit({"harnesses": [report_json(report) for report in reports]}, lines or [NO_HISTORY])
        return reports

    def once_more() -> list[HarnessReport]:
        try:
            return once(quiet=True)
        except (DamagedError, OutdatedError):
            raise
        except BeaconError as error:
            # Such as a config file saved half-edited. Nothing is stored until it is mended.
            output.warn(str(error))
            return []

    if not watch:
        once(quiet=False)
        return
    from beacon_core.cli import watching

    done = watching.measured(partial(once, quiet=False))
    with contextlib.suppress(KeyboardInterrupt):
        while True:
            watching.wait_for_cause(app, done, interval)
            done = watching.measured(once_more)


def report_lines(report: HarnessReport, *, locations: bool = False) -> Iterator[str]:
    changed = f", {report.traces_changed:,} new or changed" if report.traces_changed else ""
    if report.sources or report.traces:
        yield f"{report.name}: {count(report.traces, 'trace')} from {count(report.sources, 'source')}{changed}"
    else:
        yield f"{report.name}: no history found"
    for location in report_json(report)["locations"] if locations else ():
        yield f"  looked in {location['path']}{'' if location['exists'] else ' (not there)'}"
    for each in report.skipped[:_SKIPPED_SHOWN]:
        yield f"  skipped {each}{' (from an earlier read)' if each in report.replayed else ''}"
    if (more := len(report.skipped) - _SKIPPED_SHOWN) > 0:
        yield f"  and {more:,} more; --json lists all"
    if report.replayed:
        yield "  A source is not read again until it changes; `beacon endpoint traces reindex` reads it now."
