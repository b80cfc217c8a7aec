"""The storage/ folder of versions before 1.2: one JSON file for each session, message and part."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from beacon_core import (
    BeaconError,
    Item,
    Record,
    Skipped,
    Source,
    TraceInfo,
    find_sources,
    guarded,
    read_json,
    timestamp,
)
from beacon_harness_opencode.conversation import Conversation


def is_tree(folder: Path) -> bool:
    """Versions with a database still keep session_diff/ and a migration marker here."""
    if (folder / "session").is_dir() and any((folder / name).is_dir() for name in ("message", "project")):
        return True
    return folder.name == "storage" and ((folder / "session_diff").is_dir() or (folder / "migration").is_file())


def root_of(path: Path) -> Path | None:
    """The tree in which `path` is session/<project>/<session>.json, if there is one."""
    sessions = path.parent.parent
    return sessions.parent if sessions.name == "session" and is_tree(sessions.parent) else None


def list_sessions(root: Path) -> Iterator[Source | Skipped]:
    for each in find_sources(root / "session", "*.json") if (root / "session").exists() else ():
        try:
            yield each if isinstance(each, Skipped) else source_of(root, each.path)
        except OSError as error:
            yield Skipped(path=str(error.filename), reason=f"cannot read it ({error.strerror}); check the file")


def source_of(root: Path, path: Path) -> Source:
    """Parts are rewritten in place, which touches neither their folder nor the session's file."""
    messages = _files(root / "message" / _id(path.name))
    parts = (part for each in messages for part in _files(root / "part" / _id(each.name)))
    files: list[Path | os.DirEntry[str]] = [path, *messages, *parts]
    stats = [(each.name, (stat := each.stat()).st_size, stat.st_mtime_ns) for each in files]
    stamp = hashlib.blake2b(repr(stats).encode(), digest_size=12).hexdigest()
    return Source(path=path, stamp=stamp, size=sum(size for _, size, _ in stats))


def read_session(root: Path, path: Path) -> Iterator[Item]:
    session = read_json(path)
    if not isinstance(session, dict) or "id" not in session:
        return
    problems: list[Skipped] = []
    project_file = root / "project" / f"{path.parent.name}.json"
    project = _load(project_file, problems) if project_file.exists() else None
    conversation = Conversation(session | {"worktree": (project or {}).get("worktree")})
    yield from conversation.opening()

    def convert(pair: tuple[str, Record]) -> Iterator[Item]:
        parts = (_load(Path(each), problems) for each in _files(root / "part" / pair[0]))
        return conversation.message(*pair, [each for each in parts if each is not None])

    files = _files(root / "message" / _id(path.name))
    # A prompt's file is written before its parts, so one message proves nothing.
    yield TraceInfo(session_id=conversation.info.session_id, holds_messages=len(files) > 1)
    loaded = ((_id(each.name), _load(Path(each), problems)) for each in files)
    # The time inside an id wraps around about every two years, so names alone do not give the order.
    for pair in sorted(((name, each) for name, each in loaded if each is not None), key=_created):
        yield from guarded(convert, pair, what=f"message {pair[0]}")
    yield from problems


def _created(pair: tuple[str, Record]) -> str:
    time = pair[1].get("time")
    return timestamp(time.get("created")) if isinstance(time, dict) else ""


def _id(file_name: str) -> str:
    return file_name.partition(".")[0]


def _files(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            files = [each for each in listing if each.name.endswith((".json", ".json.gz")) and each.is_file()]
    except FileNotFoundError:
        return []
    return sorted(files, key=lambda each: each.name)


def _load(path: Path, problems: list[Skipped]) -> Record | None:
    try:
        record = read_json(path)
    except BeaconError as error:
        problems.append(Skipped(path=str(path), reason=str(error)))
        return None
    except OSError as error:
        raise BeaconError(f"cannot read {path.name} ({error.strerror}); the next sync tries again") from error
    if isinstance(record, dict):
        return record
    problems.append(Skipped(path=str(path), reason="not a JSON object"))
    return None
