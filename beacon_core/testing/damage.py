"""Ways in which a harness's files get damaged, as hypothesis strategies."""

import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from hypothesis import strategies as st

_WRONG_VALUES: st.SearchStrategy[Any] = st.sampled_from([None, 7, -1.5, True, "", "text", [], [None], {}, {"type": []}])


def damage(path: Path, data: st.DataObject) -> None:
    content = path.read_bytes()
    position = data.draw(st.integers(0, len(content)), "position")
    way = data.draw(st.sampled_from(["wrong value", "wrong value", "cut off", "garbage"]), f"damage to {path.name}")
    if way == "cut off":
        path.write_bytes(content[:position])
    elif way == "garbage":
        path.write_bytes(content[:position] + data.draw(st.binary(min_size=1, max_size=8)) + content[position + 4 :])
    elif content.startswith(b"SQLite format 3"):
        _wrong_cell(path, data)
    else:
        lines = content.split(b"\n") if is_json_lines(path) else [content]
        number = data.draw(st.integers(0, len(lines) - 1), "line")
        lines[number] = _wrong_json(lines[number], data).encode()
        path.write_bytes(b"\n".join(lines))


def is_json_lines(path: Path) -> bool:
    try:
        lines = [json.loads(line) for line in path.read_bytes().split(b"\n") if line.strip()]
    except ValueError:
        return False
    return len(lines) > 1


def _wrong_json(text: Any, data: st.DataObject) -> str:
    """The same JSON with one value, at any depth, replaced by one of another type."""
    holder: list[Any] = [None]
    with suppress(ValueError, TypeError):
        holder[0] = json.loads(text)
    places: list[tuple[Any, Any]] = [(holder, 0)]
    for container, key in places:
        if isinstance(value := container[key], dict | list):
            places += [(value, each) for each in (value if isinstance(value, dict) else range(len(value)))]
    container, key = places[data.draw(st.integers(0, len(places) - 1), "value")]
    container[key] = data.draw(_WRONG_VALUES)
    return json.dumps(holder[0])


def _wrong_cell(path: Path, data: st.DataObject) -> None:
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        cells = []
        for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            with suppress(sqlite3.Error):
                rows = database.execute(f'SELECT rowid, * FROM "{table}" LIMIT 200')
                names = [column[0] for column in rows.description[1:]]
                cells += [(table, row[0], *cell) for row in rows for cell in zip(names, row[1:], strict=True)]
        if cells := [cell for cell in cells if isinstance(cell[3], str | bytes) and len(cell[3]) > 40] or cells:
            table, rowid, column, value = cells[data.draw(st.integers(0, len(cells) - 1), "cell")]
            wrong = None if data.draw(st.booleans()) else _wrong_json(value, data)
            with suppress(sqlite3.Error):
                database.execute(f'UPDATE "{table}" SET "{column}" = ? WHERE rowid = ?', (wrong, rowid))
