"""`beacon plugins try`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from attrs import asdict

from beacon_core.app import App
from beacon_core.cli.command import PATH, command
from beacon_core.errors import BeaconError
from beacon_core.memory.beacon import Beacon
from beacon_core.model.codec import present
from beacon_core.model.event import Event
from beacon_core.model.trace import TraceInfo
from beacon_core.system.output import indented, note
from beacon_core.text.cleaning import count
from beacon_core.traces.trial import Session, Trial, traceback_of, try_location, unknown_harness
from beacon_core.traces.views import Json, skipped_json

_VALUE_WIDTH = 100


@command("try")
@click.argument("harness")
@click.argument("path", type=PATH)
@click.option(
    "--limit", type=click.IntRange(0), default=100, show_default=True, help="Most events to print of a trace."
)
def try_harness(app: App, harness: str, path: Path, limit: int) -> None:
    """Print what a harness's plugin makes of a file or folder.

    Errors come with tracebacks, and nothing is stored. Exits 1 if anything was skipped.
    """
    path = path.expanduser().absolute()
    if not path.exists():
        raise BeaconError(f"{path} does not exist; give a file or a folder of the harness's history")
    name = app.harness_name(harness)
    if name not in app.normalizers():
        _show_broken_plugins(app)
        raise unknown_harness(name, app.normalizers())
    trials = list(try_location(app.normalizers()[name], path, app.registry.redaction(), limit=limit))
    app.emit({"harness": name, "sources": [_trial_json(each) for each in trials]}, _lines(trials))
    if any(each.problems for each in trials):
        raise click.exceptions.Exit(1)


def _show_broken_plugins(beacon: Beacon) -> None:
    for plugin in beacon.registry.load_all():
        for fault in (each for each in plugin.faults if not each.in_config):
            note(f"In the plugin {plugin.name}:\n{traceback_of(fault.error)}")


def _trial_json(trial: Trial) -> Json:
    return {"path": str(trial.path)} | present(part=trial.part) | {
        "traces": [_session_json(each) for each in trial.sessions],
        "skipped": [skipped_json(each.skipped) | present(traceback=each.traceback) for each in trial.problems],
        "notes": trial.notes,
    }  # fmt: skip


def _session_json(session: Session) -> Json:
    return {
        "id": session.trace.id,
        "info": _fields(session.trace.info),
        "event_count": session.trace.event_count,
        "events": [_fields(event) for event in session.events],
    }


def _fields(record: Event | TraceInfo) -> Json:
    """Return the fields that were set, under the names that a plugin gives them."""
    return asdict(record, filter=lambda field, value: bool(value != field.default))


def _lines(trials: Sequence[Trial]) -> Iterator[str]:
    shown: set[str] = set()
    for trial in trials:
        yield f"{trial.path} {trial.part}".rstrip()
        for session in trial.sessions:
            yield from _session_lines(session)
        yield from (f"  note: {each}" for each in trial.notes)
        for problem in trial.problems:
            yield f"  skipped {problem.skipped}"
            yield from indented(problem.traceback) if problem.skipped.reason not in shown else ()
            shown.add(problem.skipped.reason)
    traces = [session.trace for trial in trials for session in trial.sessions]
    events, skipped = sum(each.event_count for each in traces), sum(len(each.problems) for each in trials)
    yield f"{count(len(traces), 'trace')}, {count(events, 'event')}, {skipped:,} skipped. Nothing was stored."


def _session_lines(session: Session) -> Iterator[str]:
    yield f"  {session.trace.id} {_spelt(session.trace.info, 'session_id', 'harness')}".rstrip()
    for event in session.events:
        yield f"    #{event.number} {event.type} {_spelt(event, 'number', 'type')}".rstrip()
    if more := session.trace.event_count - len(session.events):
        yield f"    and {more:,} more; raise --limit to see them"


def _spelt(record: Event | TraceInfo, *left_out: str) -> str:
    values = {name: repr(value) for name, value in _fields(record).items() if name not in left_out}
    return " ".join(f"{name}={_shortened(text)}" for name, text in values.items())


def _shortened(text: str) -> str:
    return text if len(text) <= _VALUE_WIDTH else f"{text[:_VALUE_WIDTH]}…"
