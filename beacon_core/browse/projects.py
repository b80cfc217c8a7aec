"""The projects that there are to choose from, and what needs attention in one."""

import os
from collections import Counter
from collections.abc import Sequence
from copy import copy
from pathlib import Path

from beacon_core.browse.visit import Visit
from beacon_core.errors import NotFoundError
from beacon_core.memory.projects.project_list import list_projects
from beacon_core.traces.projects import redacted
from beacon_core.traces.views import Json, project_json


def listed(visit: Visit) -> list[Json]:
    found = []
    for summary in list_projects(visit.beacon, visit.index, visit.store).projects:
        project = redacted(summary.project, visit.redact)
        counts = {"sessions": summary.sessions, "memories": summary.memories, "candidates": summary.candidates}
        name = project.name or project.remote_url
        found.append(project_json(project) | {"name": name, "current": summary.current} | counts)
    labelled = [each | {"label": label} for each, label in zip(found, _labels(found), strict=True)]
    return sorted(labelled, key=lambda each: (each["name"].casefold(), each["id"]))


def find(visit: Visit, wanted: str) -> str:
    beacon, scopes = visit.beacon, visit.scopes
    ids = [wanted]
    if wanted not in scopes and "\0" not in wanted:
        ids = [name for name, scope in scopes.items() if wanted in (scope.project.name, scope.project.path)]
        starts = [name for name in scopes if name.startswith((wanted, f"sha256:{wanted}"))]
        if not ids and len({scopes[name].project.id for name in starts}) == 1:
            ids = starts
        folder = Path(os.path.expanduser(wanted))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
        if not ids and (folder.is_absolute() or wanted == "."):
            ids = sorted(beacon.scope(beacon.project_at(folder), visit.store, visit.index).ids)
    if found := next((scopes[each].project.id for each in ids if each in scopes), ""):
        return found
    raise NotFoundError(f"project not found: {wanted}; choose one from the list")


def status(visit: Visit, project_id: str) -> Json:
    """Return what `beacon status` would print in the project's folder."""
    scope = visit.scope(project_id)
    if not (folder := visit.root(scope.project) or scope.project.path):
        return {"project": "", "lessons": len(visit.store.live_memories(scope.ids)), "todo": []}
    app = copy(visit.beacon)
    app.folder = Path(folder)
    found = app.status()
    todo = [each | {key: visit.redact(each[key]) for key in ("sentence", "command")} for each in found["todo"]]
    return found | {"project": visit.redact(found["project"]), "todo": todo}


def _labels(projects: Sequence[Json]) -> list[str]:
    """For each, the shortest of its spellings that no other project has."""
    spellings = [_spellings(each) for each in projects]
    uses = Counter(spelling for each in spellings for spelling in set(each))
    return [next((spelling for spelling in each if uses[spelling] == 1), each[-1]) for each in spellings]


def _spellings(project: Json) -> list[str]:
    """Its name, then more and more of its path, then what sets apart two that have been in one folder."""
    name, parts = project["name"], project.get("path", "").replace("\\", "/").strip("/").split("/")
    endings = ("/".join(parts[-length:]) for length in range(2, len(parts) + 1))
    marks = filter(None, (project.get("remote_url"), project["id"].removeprefix("sha256:")[:8]))
    return [name, *endings, *(f"{name} ({mark})" for mark in marks)]
