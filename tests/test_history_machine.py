import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test
from notes_harness import beacon_with, write

from beacon_core.memory.upkeep import backups, forgetting
from beacon_core.traces import chunks, search, writing
from beacon_core.traces.index import Selection

NAMES = st.sampled_from("aab")


def trace_id(name):
    return f"session:notes:{name}"


class History(RuleBasedStateMachine):
    """Whatever happens to the files, a trace holds every event that a sync has seen, under its first number."""

    def __init__(self):
        super().__init__()
        for folder in (".beacon", "notes"):
            shutil.rmtree(Path.home() / folder, ignore_errors=True)
        self.beacon = beacon_with(warn=lambda message: None)
        self.clock = 0
        self.lines = {}
        """What each line that was written says: the time of its event, and a result's output."""
        self.stored = {}
        """By session: the time of each event, in order, with its output once that has been seen."""
        self.forgotten = set()
        self.backup = None
        self.beacon.sync()

    def path(self, name):
        return Path.home() / f"notes/{name}.jsonl"

    def add(self, name, record, meaning):
        with write(name, mode="a").open("a") as stream:
            stream.write("\n")  # The last line may have been cut.
        self.lines[write(name, record, mode="a").read_bytes().splitlines()[-1]] = meaning

    @rule(name=NAMES, calls=st.lists(st.booleans(), min_size=1, max_size=5), then_sync=st.booleans())
    def append(self, name, calls, then_sync):
        """After a delete, this creates the file anew."""
        for is_call in calls:
            self.clock += 1
            moment, call = f"2026-03-01T10:{self.clock // 60:02}:{self.clock % 60:02}.000Z", str(self.clock)
            if is_call:  # All alike but for their times.
                self.add(
                    name, {"type": "command", "command": "make", "timestamp": moment, "call_id": call}, (moment, "")
                )
                self.add(
                    name, {"call_id": call, "status": "failed", "output": f"word{call}x"}, (moment, f"word{call}x")
                )
            else:
                self.add(name, {"type": "user_message", "text": "go on", "timestamp": moment}, (moment, ""))
        if then_sync:
            self.sync()

    @rule(name=NAMES, start=st.integers(0, 10), length=st.integers(1, 10), zero=st.booleans())
    def cut_or_zero(self, name, start, length, zero):
        if (path := self.path(name)).exists():
            data = path.read_bytes()
            first, last = (len(data) * min(tenths, 10) // 10 for tenths in (start, start + length))
            # Whole lines stay apart from the zeros, so that the model need not know what the reader recovers.
            path.write_bytes(data[:first] + (b"\n" + b"\0" * (last - first) + b"\n" + data[last:] if zero else b""))

    @rule(name=NAMES)
    def delete(self, name):
        self.path(name).unlink(missing_ok=True)

    @rule()
    def sync(self):
        self.beacon.sync()
        for name in {"a", "b"} - self.forgotten:
            seen = set()
            for line in self.path(name).read_bytes().split(b"\n") if self.path(name).exists() else ():
                moment, output = self.lines.get(line, ("", ""))
                if moment and (not output or moment in seen):
                    seen.add(moment)
                    events = self.stored.setdefault(name, {})
                    events[moment] = output or events.get(moment, "")

    @rule()
    def reindex(self):
        with self.beacon.index(write=True) as index:
            writing.mark_all_changed(index)
        self.sync()

    @rule(name=NAMES)
    def forget(self, name):
        if self.stored.pop(name, None):
            forgetting.forget(self.beacon, trace_id(name))
            self.forgotten.add(name)

    @rule()
    def back_up(self):
        folder = backups.back_up(self.beacon, Path(tempfile.mkdtemp(dir=Path.home()))).folder
        self.backup = folder, {name: dict(events) for name, events in self.stored.items()}

    @precondition(lambda self: self.backup)
    @rule(lose_the_index=st.booleans(), sync_first=st.booleans())
    def restore(self, lose_the_index, sync_first):
        if lose_the_index:
            self.beacon.index_path.unlink()
            self.stored = {}
        if sync_first:
            self.sync()
        folder, then = self.backup
        backups.restore(self.beacon, backups.contents(self.beacon, folder, index_only=False))
        for name in then.keys() - self.forgotten:
            now = self.stored.get(name, {})
            self.stored[name] = {moment: then[name].get(moment) or now.get(moment, "") for moment in then[name] | now}

    @invariant()
    def the_index_agrees_with_the_model(self):
        with self.beacon.index() as index:
            found = {name: [(e.timestamp, e.output) for e in index.events(name)] for name in index.ids(Selection())}
            assert found == {trace_id(name): list(events.items()) for name, events in self.stored.items()}
            assert [each.event_count for each in index.traces(list(found))] == list(map(len, found.values()))
            for name, events in self.stored.items():
                for word in list(filter(None, events.values()))[:1]:
                    assert list(search.ranked(index, word, Selection())) == [trace_id(name)]


def test_kept_history(monkeypatch):
    monkeypatch.setattr(chunks, "SIZE", 3)  # So that a few events fill several chunks.
    run_state_machine_as_test(History, settings=settings(max_examples=12, stateful_step_count=25))
