"""A harness whose lines are the items themselves, for testing what the core makes of any normalizer."""

import json
from pathlib import Path

from beacon_core import Environment, Event, Normalizer, Result, TraceInfo, find_sources, read_jsonl
from beacon_core.memory.beacon import Beacon
from beacon_core.registry import Registry
from beacon_core.traces.index import Selection


class Notes(Normalizer):
    def __init__(self, name="notes", version="1", convert=lambda event: [event]):
        self.name, self.version, self._convert = name, version, convert

    def locations(self, environment):
        return [environment.home / self.name]

    def sources(self, location):
        return find_sources(location, "*.jsonl")

    def read(self, source):
        yield TraceInfo(session_id=source.path.name.partition(".")[0])
        yield from read_jsonl(source.path, self._items)

    def _items(self, record):
        if "session_id" in record:
            return [TraceInfo(**record)]
        return self._convert(Event(**record)) if "type" in record else [Result(**record)]


def beacon_with(*normalizers, warn=print):
    environment = Environment.current()
    registry = Registry(environment, warn)
    registry._provided[Normalizer] = {each.name: each for each in normalizers or [Notes()]}
    return Beacon(environment, warn, registry)


def write(name, *records, folder="notes", mode="w"):
    """Text stands for a prompt."""
    (path := Path.home() / folder / f"{name}.jsonl").parent.mkdir(exist_ok=True)
    with path.open(mode) as stream:
        for each in records:
            print(json.dumps({"type": "user_message", "text": each} if isinstance(each, str) else each), file=stream)
    return path


def synced(beacon):
    """Every trace's events, by session id."""
    beacon.sync()
    with beacon.index() as index:
        return {name.rpartition(":")[2]: list(index.events(name)) for name in index.ids(Selection())}


def texts(beacon):
    return {name: [each.text or each.command for each in events] for name, events in synced(beacon).items()}
