"""A project's instruction files: what they say, and what the audit finds in them.

Both take a walk of the repository, which is too slow for every request. An edit of a known file, or a new file in the
root, is seen at once, and any other change within `_SECONDS`.
"""

import time
from pathlib import Path

from beacon_core.browse.visit import Visit, file_stamp
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.instructions.texts import read_instructions
from beacon_core.memory.patterns import stated
from beacon_core.memory.repository.statements import Statement
from beacon_core.traces.views import Json

_SECONDS = 60


def statements(visit: Visit, beacon: Beacon, root: Path) -> list[Statement]:
    """Return what the files of one working tree say."""
    stamp = _stamp(visit, root) if _is_checkout(root) else None, _age(root)
    return visit.cache.get(("statements", root), stamp, lambda: stated.statements_at(beacon, root))


def audited(visit: Visit, project_id: str) -> Json:
    root = visit.root(visit.scope(project_id).project)
    if not root or not _is_checkout(root):
        return {"files": [], "findings": []}
    details = visit.cached(
        ("audit", root), lambda: visit.beacon.details("audit", root), (_stamp(visit, root), _age(root))
    )
    return {
        "root": visit.redact(str(root)),
        "files": [visit.redact(name) for name in _files(visit, root).values()],
        "findings": [each | {"path": visit.redact(each["path"])} for each in details.get("findings", ())],
    }


def _is_checkout(root: Path) -> bool:
    """Whether it has a `.git`. Any other folder may be too wide to search, as /tmp is."""
    return file_stamp(root / ".git") is not None


def _stamp(visit: Visit, root: Path) -> object:
    return {path: file_stamp(path) for path in _files(visit, root)}


def _files(visit: Visit, root: Path) -> dict[Path, str]:
    def look() -> dict[Path, str]:
        return {each.path: each.name for each in read_instructions(stated.layout(visit.beacon, root))}

    return visit.cache.get(("instruction files", root), _age(root), look)


def _age(root: Path) -> object:
    return file_stamp(root), time.monotonic() // _SECONDS
