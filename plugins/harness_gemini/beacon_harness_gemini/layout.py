"""The folders around a session, `.gemini/tmp/<project>/chats/`: which files are sessions, and where each ran."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from beacon_core import BeaconError, Skipped, Source, find_sources, read_json

# Files of the program that are JSON too, for when its folder has been copied under another name.
_NOT_SESSIONS = frozenset((
    "google_accounts.json", "logs.json", "mcp-oauth-tokens.json", "oauth_creds.json", "projects.json",
    "settings.json", "state.json", "trustedFolders.json",
))  # fmt: skip


def find_sessions(location: Path) -> Iterator[Source | Skipped]:
    if location.name == ".gemini":
        location /= "tmp"
    folders = [location]
    if location.parts[-2:] == (".gemini", "tmp"):
        # The rest of a project's folder is checkpoints and tool output, which can be large.
        try:
            folders = [project / "chats" for project in sorted(location.iterdir())]
        except FileNotFoundError:
            return
        except OSError as error:
            yield Skipped(path=str(location), reason=f"cannot list it ({error.strerror}); check its permissions")
            return
    for folder in folders:
        try:
            folder.stat()
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            yield Skipped(path=str(folder), reason=f"cannot read it ({error.strerror}); check its permissions")
            continue
        for each in find_sources(folder, "*.json", "*.jsonl"):
            if isinstance(each, Skipped) or each.path.name not in _NOT_SESSIONS or each.path == location:
                yield each


def launch_folder(session: Path, project_hash: str, directories: list[str]) -> str:
    """Where the program was started, or "". A session records only the SHA-256 of that path."""
    marked, projects = "", {}
    project = next((each.parent for each in session.absolute().parents[:3] if each.name == "chats"), None)
    if project:
        with suppress(OSError):
            marked = (project / ".project_root").read_text(encoding="utf-8-sig", errors="replace").strip()
        if marked and _hash(marked) == project_hash:
            return marked
        with suppress(OSError, BeaconError, LookupError, TypeError, ValueError):
            projects = dict(read_json(project.parent.parent / "projects.json")["projects"])
    named = (path for path, slug in projects.items() if project and slug == project.name)
    hashed = (path for path in (*projects, *directories) if _hash(path) == project_hash)
    return next(hashed, "") or marked or next(named, "")


def _hash(path: str) -> str:
    return hashlib.sha256(path.encode(errors="replace")).hexdigest()
