"""Which files hold chats, and which reader each one needs."""

from collections.abc import Iterator
from pathlib import Path

from beacon_core import BeaconError, Item, Skipped, Source, database_stamp, find_sources, open_database, table_names

_IN_A_PROJECT = ("agent-transcripts", "agent-tools", "terminals", "mcps", "sdk-agent-store")


def list_sources(location: Path) -> Iterator[Source | Skipped]:
    for found in _files(location):
        if isinstance(found, Skipped) or found.path.suffix in (".jsonl", ".txt"):
            yield found
            continue
        try:
            yield from _database_sources(found)
        except (BeaconError, OSError) as error:
            yield Skipped(path=str(found.path), reason=str(error))


def read_source(source: Source) -> Iterator[Item]:
    if source.part:
        from beacon_harness_cursor.ide import read_chat

        return read_chat(source.path, source.part)
    if _is_database(source.path):
        from beacon_harness_cursor.store import read_store

        return read_store(source.path)
    from beacon_harness_cursor.transcript import read_transcript

    return read_transcript(source.path)


def _files(location: Path) -> Iterator[Source | Skipped]:
    # Beside the chats lie terminal logs, tool output and other extensions' databases.
    if _is_projects_folder(location):
        for folder in sorted(location.glob("*/agent-transcripts")):
            yield from find_sources(folder, "*.jsonl", "*.txt")
    elif location.name == "workspaceStorage":
        yield from map(Source.of, sorted(location.glob("*/state.vscdb")))
    else:
        for found in find_sources(location, "*.vscdb", "*.db", "*.jsonl", "*.txt"):
            if isinstance(found, Skipped) or found.path == location or not _is_tool_output(found.path):
                yield found


def _is_projects_folder(location: Path) -> bool:
    """`$CURSOR_DATA_DIR` can put it anywhere, so it is also known by what it holds."""
    if location.name != "projects":
        return False
    return location.parent.name == ".cursor" or any(any(location.glob(f"*/{name}")) for name in _IN_A_PROJECT)


def _is_tool_output(path: Path) -> bool:
    return path.parent.name in ("agent-tools", "terminals")


def _database_sources(file: Source) -> list[Source]:
    whole = Source(path=file.path, stamp=database_stamp(file.path), size=file.size)
    if file.path.name == "store.db":
        return [Source(path=file.path, stamp=f"{whole.stamp}|{_sidecar_stamp(file.path)}", size=file.size)]
    if not _is_database(file.path):
        return [file]
    from beacon_harness_cursor.state import list_chats

    with open_database(file.path) as connection:
        return list_chats(connection, file.path) if table_names(connection) & {"ItemTable", "cursorDiskKV"} else [whole]


def _sidecar_stamp(store: Path) -> str:
    sidecar = store.with_name("meta.json")
    return Source.of(sidecar).stamp if sidecar.exists() else ""


def _is_database(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(16) == b"SQLite format 3\0"
