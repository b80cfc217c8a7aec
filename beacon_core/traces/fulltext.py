"""What the full-text table holds, and how words are looked up in it.

The table keeps no text of its own, so deleting a row means giving its text again. A change to `columns`
must therefore come with an index migration that rebuilds the table.
"""

import re
import sqlite3
import unicodedata

from beacon_core.model.codec import decode
from beacon_core.model.trace import Trace
from beacon_core.text.terms import UNSPACED
from beacon_core.traces import chunks
from beacon_core.traces.chunks import Row
from beacon_core.traces.failures import shows_error

SCHEMA = "CREATE VIRTUAL TABLE search USING fts5(summary, prompts, actions, replies, content='')"
RANK = "bm25(search, 4.0, 3.0, 1.5, 1.0)"
_WORD = re.compile(r"[^\W_]")
_UNSUCCESSFUL = ("failed", "denied", "interrupted")
_COLUMNS = "rowid, summary, prompts, actions, replies"


def add(connection: sqlite3.Connection, rowid: int, words: tuple[str, ...]) -> None:
    connection.execute(f"INSERT INTO search ({_COLUMNS}) VALUES (?, ?, ?, ?, ?)", (rowid, *words))


def remove(connection: sqlite3.Connection, rowid: int, words: tuple[str, ...]) -> None:
    connection.execute(f"INSERT INTO search (search, {_COLUMNS}) VALUES ('delete', ?, ?, ?, ?, ?)", (rowid, *words))


def rebuild(connection: sqlite3.Connection) -> None:
    """Raises `ValueError`, `TypeError` or `KeyError` if a stored trace is unreadable."""
    connection.execute("INSERT INTO search (search) VALUES ('delete-all')")
    for rowid, record, position, blob in connection.execute(
        "SELECT chunks.id, record, position, data FROM chunks JOIN traces ON traces.id = trace"
    ):
        add(connection, rowid, columns(decode(record, Trace), position, chunks.unpack(blob)))


def columns(trace: Trace, position: int, rows: list[Row]) -> tuple[str, ...]:
    summary = [] if position else [trace.id, trace.title, trace.info.title, trace.info.cwd, trace.info.branch]
    return tuple(_spaced(normalised(each)) for each in ("\n".join(summary), *texts(rows)))


def texts(rows: list[Row]) -> tuple[str, ...]:
    """Return the prompts, the actions and the replies. Of outputs only failures count, whatever their exit code."""
    prompts, actions, replies = [], [], []
    for row in rows:
        if (kind := row["type"]) in ("user_message", "task"):
            prompts.append(row["text"])
        elif kind == "agent_message":
            replies.append(row["text"])
        elif kind == "file":
            actions.append(row.get("path", ""))
        elif kind == "command":
            actions.append(row.get("command", ""))
        elif kind == "error":
            actions.append(row.get("text", ""))
        if (output := row.get("output")) and (
            row.get("status") in _UNSUCCESSFUL or (kind == "command" and shows_error(output))
        ):
            actions.append(output)
    return tuple("\n".join(each) for each in (prompts, actions, replies))


def phrase(text: str, *, whole: bool = False) -> str:
    """Return `text` as one quoted phrase, so that nothing a person types is FTS syntax; "" if it has no word.

    Unless it must be `whole`, its last word also matches the start of a longer one.
    """
    if not _WORD.search(text):
        return ""
    quoted = '"' + _spaced(normalised(text)).replace('"', " ") + '"'
    return quoted if whole else f"{quoted}*"


def normalised(text: str) -> str:
    """One spelling for all four Unicode normal forms.

    By the tables of Unicode 3.2, which every Python carries: with the current ones, an upgrade of Python could
    change the words that deleting a row gives.
    """
    if text.isascii():
        return text
    return "\n".join(
        line if unicodedata.is_normalized("NFKC", line) else unicodedata.ucd_3_2_0.normalize("NFKC", line)
        for line in text.split("\n")
    )


def _spaced(text: str) -> str:
    """Put spaces round each CJK character, so that it is a token and a phrase finds any run of them."""
    return text if text.isascii() else UNSPACED.sub(r" \1 ", text)
