"""`beacon doctor`."""

from collections.abc import Iterator

import click

from beacon_core.cli import output
from beacon_core.cli.doctor_wiring import check_wiring, wiring_line
from beacon_core.cli.plugins import plugin_json
from beacon_core.cli.run import Run, command
from beacon_core.cli.sync import report_lines
from beacon_core.errors import BeaconError
from beacon_core.model.memory import Candidate
from beacon_core.registry import Plugin
from beacon_core.services import catalogue, team
from beacon_core.system.database import DamagedError, UnwritableError
from beacon_core.text.cleaning import count
from beacon_core.traces.sync import HarnessReport, survey
from beacon_core.traces.views import report_json
from beacon_core.version import __version__


@command("doctor", traces=True)
def doctor(run: Run) -> None:
    """Show where Beacon looked, what it found and what needs attention.

    Exits 1 if a plugin, a database, a registered MCP server or a whole harness is not working.
    """
    beacon = run.beacon
    plugins = beacon.registry.survey()
    problems = [f"plugin {each.name}: {error}" for each in plugins for error in each.errors]
    reports = _harnesses(run, problems)
    problems += [report.warning for report in reports if report.warning]
    installed = {each.name: each for each in plugins}
    missing = {
        harness: _missing_hint(plugin, installed.get(plugin))
        for harness, plugin in catalogue.HARNESSES.items()
        if harness not in beacon.normalizers()
    }
    wiring = check_wiring(beacon)
    problems += [f"{harness}: {state['error']}" for harness, state in wiring.items() if "error" in state]
    memories = pending = 0
    shared = team.Waiting()
    try:
        with beacon.store() as store:
            memories = len(store.live_memories())
            pending = sum(each.state == "candidate" for each in store.all(Candidate))
            shared = team.waiting(store, run.scope(store), beacon.tree_at(None))
    except BeaconError as error:
        problems.append(str(error))

    def lines() -> Iterator[str]:
        yield f"beacon version {__version__}"
        yield f"Index:  {beacon.index_path}"
        yield f"Memory: {beacon.store_path} ({count(memories, 'memory', 'memories')}, {pending} to review)"
        yield from [f"Team:   {shared.note}"] if shared.count else []
        for report in reports:
            yield ""
            yield from report_lines(report, locations=True)
            yield from [wiring_line(wiring[report.name])] if report.name in wiring else []
        if missing:
            yield ""
            yield from (f"{harness}: no plugin; {hint}" for harness, hint in missing.items())
        yield ""
        yield from (f"Problem: {problem}" for problem in problems) if problems else ["No problems found."]

    data = {
        "version": __version__,
        "index_path": str(beacon.index_path),
        "store": {
            "path": str(beacon.store_path),
            "approved_memories": memories,
            "pending_candidates": pending,
            "shared_waiting": shared.count,
        },
        "plugins": [plugin_json(each) for each in plugins],
        "harnesses": [report_json(report) for report in reports],
        "wiring": wiring,
        "missing_plugins": [{"harness": harness, "hint": hint} for harness, hint in missing.items()],
        "problems": problems,
    }
    run.emit(data, lines())
    if problems:
        raise click.exceptions.Exit(1)


def _harnesses(run: Run, problems: list[str]) -> list[HarnessReport]:
    beacon = run.beacon
    try:
        if run.sync and beacon.normalizers():
            try:
                with output.progress("Reading history") as progress:
                    return beacon.sync(progress=progress)
            except UnwritableError as error:
                problems.append(str(error))
        with beacon.index() as index:
            return [survey(each, beacon.environment, index) for each in beacon.normalizers().values()]
    except DamagedError:
        raise
    except BeaconError as error:
        problems.append(str(error))
        return []


def _missing_hint(name: str, plugin: Plugin | None) -> str:
    if plugin is None:
        return catalogue.install_hint(name)
    return f"{plugin.distribution} is " + ("in BEACON_DISABLE_PLUGINS" if plugin.disabled else "broken")
