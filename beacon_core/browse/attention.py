"""What `beacon status` says of a project."""

from copy import copy
from pathlib import Path

from beacon_core.browse.visit import Visit
from beacon_core.traces.views import Json


def status(visit: Visit, project_id: str) -> Json:
    scope = visit.scope(project_id)
    if not (folder := visit.root(scope.project) or scope.project.path):
        return {"project": "", "lessons": len(visit.store.live_memories(scope.ids)), "todo": []}
    app = copy(visit.beacon)
    app.folder = Path(folder)
    found = app.status()
    todo = [each | {key: visit.redact(each[key]) for key in ("sentence", "command")} for each in found["todo"]]
    return found | {"project": visit.redact(found["project"]), "todo": todo}
