"""Reading a location as `beacon endpoint sync` would, with no index and no redactor."""

from collections import defaultdict
from functools import partial
from pathlib import Path

from attrs import evolve, frozen

from beacon_core.interfaces import Normalizer
from beacon_core.model.event import Event
from beacon_core.model.trace import Skipped, Trace
from beacon_core.text.redaction import Redaction
from beacon_core.traces import chunks, merging
from beacon_core.traces.assemble import assemble


@frozen(kw_only=True)
class History:
    traces: dict[str, Trace]
    """By session id. Projects are not resolved."""
    events: dict[str, list[Event]]
    """By session id, each call joined with its result. Events that forks copied are still there."""
    skipped: list[Skipped]


def read_history(normalizer: Normalizer, *locations: Path) -> History:
    history = History(traces={}, events={}, skipped=[])
    sources = defaultdict(list)
    for source in (each for location in locations if location.exists() for each in normalizer.sources(location)):
        if isinstance(source, Skipped):
            history.skipped.append(source)
            continue
        reading = assemble(partial(normalizer.read, source), normalizer.name, Redaction([]))
        history.skipped.extend(evolve(each, path=each.path or str(source.path)) for each in reading.skipped)
        for each in reading.traces:
            sources[each.trace.info.session_id].append(each)
    for session, readings in sources.items():
        whole = merging.of_all_sources(readings)
        history.traces[session], history.events[session] = whole.trace, list(chunks.join(whole.blobs))
    return history
