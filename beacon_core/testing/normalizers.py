"""The conformance check for normalizers."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from hypothesis import strategies as st

from beacon_core.environment import Environment
from beacon_core.errors import BeaconError
from beacon_core.interfaces import Normalizer
from beacon_core.model.event import Event
from beacon_core.model.trace import Source
from beacon_core.testing.damage import damage, is_json_lines
from beacon_core.testing.examples import for_examples
from beacon_core.testing.reading import History, read_history
from beacon_core.text.redaction import Redaction
from beacon_core.traces.trial import try_location


def check_normalizer(normalizer: Normalizer, location: Path, *, examples: int = 30) -> None:
    """Check a normalizer on a copy of `location`, a small file or folder of sound history: none may be skipped."""
    with tempfile.TemporaryDirectory() as folder:
        _check_declarations(normalizer, Path(folder))
        copy = Path(folder) / location.name
        (shutil.copytree if location.is_dir() else shutil.copy)(location, copy)
        files = _contents(copy)
        whole = read_history(normalizer, copy)
        assert not whole.skipped, _what_was_skipped(normalizer, location, whole)
        assert whole.traces, f"no trace was read from {location}; `beacon plugins try` says why"
        assert read_history(normalizer, copy) == whole, "two readings differ: ids and order must be stable"
        assert _stamps(normalizer, copy) == _stamps(normalizer, copy), "stamps must not change unless the source does"
        assert _contents(copy) == files, "reading must not change or create files"
        for event in (event for events in whole.events.values() for event in events):
            assert not (event.status == "ok" and event.exit_code), f"a non-zero exit cannot be ok: {event}"
        sources = {each.path for each in normalizer.sources(copy) if isinstance(each, Source)}
        if logs := [path for path in files if path in sources and is_json_lines(path)]:
            for_examples(examples // 2, partial(_check_append, normalizer, copy, whole, logs))
            for_examples(examples // 3, partial(_check_bad_line, normalizer, copy, whole, logs))
        for_examples(examples, partial(_check_damage, normalizer, copy, list(files)))


def _check_declarations(normalizer: Normalizer, home: Path) -> None:
    assert re.fullmatch(r"[a-z][a-z0-9_]*", normalizer.name), "the name must be lower case, as it is part of trace ids"
    for platform in ("linux", "darwin", "win32"):
        found = list(normalizer.locations(Environment(home=home, platform=platform)))
        assert all(isinstance(each, Path) for each in found), "locations() must give paths"


def _what_was_skipped(normalizer: Normalizer, location: Path, whole: History) -> str:
    trials = try_location(normalizer, location, Redaction([]), limit=0)
    problems = [problem for trial in trials for problem in trial.problems]
    first = f"{problems[0].skipped}\n{problems[0].traceback}" if problems else whole.skipped[0]
    return f"a sound sample must be read whole, but {len(whole.skipped):,} of its records were skipped, first {first}"


def _check_append(normalizer: Normalizer, copy: Path, whole: History, logs: list[Path], data: st.DataObject) -> None:
    with _borrowed(logs, data) as (path, content):
        path.write_bytes(content[: data.draw(st.integers(0, len(content) - 2), "bytes written so far")])
        earlier, stamps = read_history(normalizer, copy), _stamps(normalizer, copy)
    assert _stamps(normalizer, copy) != stamps, "a stamp must change when its file grows"
    assert read_history(normalizer, copy).events == whole.events, "a reading depends on an earlier one"
    for session in earlier.events.keys() & whole.events.keys():
        before, after = _once(earlier.events[session]), _once(whole.events[session])
        assert [each for each in before if each in after] == [each for each in after if each in before], (
            "appending to a file changed the order of its earlier events"
        )


def _check_bad_line(normalizer: Normalizer, copy: Path, whole: History, logs: list[Path], data: st.DataObject) -> None:
    with _borrowed(logs, data) as (path, content):
        lines = content.split(b"\n")
        number = data.draw(st.integers(1, len(lines) - 1), "lines before the bad one")
        path.write_bytes(b"\n".join([*lines[:number], b'{"cut": "of\xff', *lines[number:]]))
        found = read_history(normalizer, copy)
    assert found.events == whole.events, "one bad line must leave the other lines readable"
    assert any(each.line == number + 1 for each in found.skipped), "a bad line must be reported with its number"


def _check_damage(normalizer: Normalizer, copy: Path, files: list[Path], data: st.DataObject) -> None:
    with _borrowed(files, data) as (path, _):
        damage(path, data)
        try:
            sources = [each for each in normalizer.sources(copy) if isinstance(each, Source)]
        except (BeaconError, OSError):
            return
        for source in sources:
            try:
                list(normalizer.read(source))
            except (BeaconError, OSError):
                continue  # A refusal with a reason. Any other exception fails the check.


@contextmanager
def _borrowed(files: list[Path], data: st.DataObject) -> Iterator[tuple[Path, bytes]]:
    path = files[data.draw(st.integers(0, len(files) - 1), "file")]
    content = path.read_bytes()
    try:
        yield path, content
    finally:
        path.write_bytes(content)


def _contents(location: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in sorted([location, *location.rglob("*")]) if path.is_file()}


def _stamps(normalizer: Normalizer, location: Path) -> set[tuple[Path, str, str]]:
    return {(each.path, each.part, each.stamp) for each in normalizer.sources(location) if isinstance(each, Source)}


def _once(events: list[Event]) -> list[tuple[str, ...]]:
    """The events that can be told apart, without their results, which may arrive later."""
    marks = Counter((each.type, each.timestamp, each.text, each.command, each.path) for each in events)
    return [mark for mark, number in marks.items() if number == 1]
