"""Cline's files, and how its sessions descend from one another.

sessions/<id>/<id>.json              the manifest
sessions/<id>/<id>.messages.json     the conversation; any other *.messages.json there is a subagent's
tasks/<id>/api_conversation_history.json     the older format
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from attrs import evolve

from beacon_core import BeaconError, Record, Skipped, Source, find_sources, read_json

_RESTORED = " restored as "


def manifest_path(folder: Path) -> Path:
    return folder / f"{folder.name}.json"


def messages_path(folder: Path) -> Path:
    return folder / f"{folder.name}.messages.json"


def sessions_stamp(location: Path) -> str:
    """Listing sessions reads every manifest; this only asks for their sizes and times."""
    return hashlib.sha256(ascii(list(find_sources(location, "*.json"))).encode()).hexdigest()


def list_sources(location: Path) -> Iterator[Source | Skipped]:
    """Restoring a checkpoint starts a new session and leaves the old one's file untouched.

    So a stamp ends with the sessions that were restored from this one, which has it read again and its
    abandoned turns marked.
    """
    found = list(find_sources(location, "*.messages.json", "api_conversation_history.json"))
    restores: dict[Path, list[str]] = {}
    for folder in sorted({each.path.parent for each in found if isinstance(each, Source)}):
        if original := _restored_from(folder):
            restores.setdefault(folder.parent / original, []).append(folder.name)
    for each in found:
        if isinstance(each, Source):
            manifest = manifest_path(each.path.parent)
            described = Source.of(manifest).stamp if manifest.is_file() else ""
            later = "/".join(restores.get(each.path.parent, ()))
            yield evolve(each, stamp=f"{each.stamp} {described}{_RESTORED}{later}")
        else:
            yield each


def restores_of(source: Source) -> list[Path]:
    """The folders of the sessions that were restored from this source's."""
    names = source.stamp.partition(_RESTORED)[2].split("/")
    return [source.path.parent.parent / name for name in names if name]


def original_of(manifest: Record) -> str:
    """The session that this one was forked or restored from.

    It inherits that session's own metadata too. Ids start with the time, so the greater is the nearer.
    """
    metadata = manifest.get("metadata") or {}
    forked = (metadata.get("fork") or {}).get("forkedFromSessionId") or ""
    return str(max(forked, metadata.get("restoredFromSessionId") or ""))


def _restored_from(folder: Path) -> str:
    # A damaged manifest is reported when its own session is read.
    with suppress(BeaconError, OSError, LookupError, TypeError, AttributeError):
        manifest = read_json(manifest_path(folder))
        if manifest["metadata"]["restoredFromSessionId"] == (original := original_of(manifest)):
            return original
    return ""
