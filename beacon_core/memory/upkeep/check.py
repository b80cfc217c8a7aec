"""Finding lessons that are no longer true of a repository."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from beacon_core.interfaces import Check
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.repository import references
from beacon_core.memory.repository.absence import lacking
from beacon_core.memory.repository.contents import Repository
from beacon_core.memory.sharing import shareable
from beacon_core.memory.storage.store import Store
from beacon_core.memory.team import reading
from beacon_core.memory.team.lesson_files import TeamFile
from beacon_core.model.check import Problem, Report
from beacon_core.model.memory import Memory
from beacon_core.text import globs
from beacon_core.traces.projects import Scope

Redact = Callable[[str], str]


class StaleLessons(Check):
    name = "lessons"
    priority = 100

    def run(self, app: Beacon, root: Path | None) -> Report:
        if not root:
            return Report()
        redactions = app.registry.redaction(), app.registry.redaction(outbound=True)
        with app.store() as store:
            scope = app.scope(app.project_at(root), store)
            return Report(problems=_problems(store, scope, root, *redactions, app.environment.home))


def _problems(store: Store, scope: Scope, root: Path, redact: Redact, outbound: Redact, home: Path) -> list[Problem]:
    """Return the problems of the shared files, and of the store's memories when there are any."""
    folder = reading.read(store, scope, root, redact)
    files, found = folder.files, folder.problems
    memories = {each.id: shareable(each, outbound, home) for each in store.all(Memory, scope.ids)}
    repository = Repository(root)
    for name in {**memories, **files}:
        file, memory = files.get(name), memories.get(name)
        live = [each for each in (memory, file) if each and not each.superseded_by]
        problems = (*_stale(live, repository), *_unmatched_globs(live, repository))
        found += [Problem(memory_id=name, path=file.path if file else None, problem=each) for each in problems]
    return found


def _stale(versions: Sequence[Memory | TeamFile], repository: Repository) -> Iterator[str]:
    """Yield a problem if a lesson's memory, or else its file, cites what the repository lacks."""
    reasons = [
        references.stale_reason(each.references, repository.root) or ", and ".join(lacking(each.lesson, repository))
        for each in versions
    ]
    if reason := next(filter(None, reasons), ""):
        step = "editing or exporting its file"
        if reasons[0] and isinstance(memory := versions[0], Memory):
            step = f"`beacon memory edit {memory.id[:15]}`"
        yield f"stale: {reason}; mend it with {step}"


def _unmatched_globs(versions: Sequence[Memory | TeamFile], repository: Repository) -> Iterator[str]:
    for glob in dict.fromkeys(glob for each in versions for glob in each.lesson.paths):
        if not any(globs.matches([glob], each) for each in repository.files) and not _may_be_absent(glob, repository):
            yield f"{glob} matches no file; give the lesson its paths again with `beacon memory edit --path`"


def _may_be_absent(glob: str, repository: Repository) -> bool:
    """Whether the glob is for ignored files or a submodule's, which a fresh clone lacks."""
    return repository.may_lack(glob.rstrip("/").replace("*", "_"))
