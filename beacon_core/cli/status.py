"""`beacon status`."""

import shlex

from attrs import asdict, evolve

from beacon_core.cli.run import Run, command
from beacon_core.services.status import Todo, todos
from beacon_core.text.cleaning import count


@command("status", project=True, traces=True)
def status(run: Run) -> None:
    """Say what needs attention in this project, each with its command."""
    with run.index() as index, run.beacon.store() as store:
        scope, root = run.scope(store, index), run.beacon.tree_at(run.project)
        found = [_for_project(each, run) for each in todos(run.beacon, index, store, scope, root)]
        lessons = len(store.live_memories(scope.ids))
    path = str(root or scope.project.path)
    lines = [f"{path}: {count(lessons, 'approved lesson')}", ""]
    for each in found:
        lines += [f"{each.sentence}.", f"    {each.command}"]
    data = {"project": path, "lessons": lessons, "todo": list(map(asdict, found))}
    run.emit(data, lines if found else [*lines, "Nothing needs attention."])


def _for_project(todo: Todo, run: Run) -> Todo:
    if run.project and todo.command.startswith("beacon memory"):
        return evolve(todo, command=f"{todo.command} --project {shlex.quote(str(run.project))}")
    return todo
