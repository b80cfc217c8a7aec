"""Finding lessons and skills that are no longer true of a repository."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from beacon_core.errors import BeaconError, describe
from beacon_core.memory import frontmatter, references, skills, team
from beacon_core.memory.sharing import shareable
from beacon_core.memory.store import Store
from beacon_core.memory.team_files import Problem, TeamFile
from beacon_core.model.memory import Memory
from beacon_core.traces.projects import Scope

Redact = Callable[[str], str]


def problems(store: Store, scope: Scope, root: Path, redact: Redact, outbound: Redact, home: Path) -> list[Problem]:
    """Committed files are enough: the store, when there is one, only adds to what they say."""
    folder = team.read(store, scope, root, redact)
    files, found = folder.files, folder.problems
    memories = {each.id: shareable(each, outbound, home) for each in store.all(Memory, scope.ids)}
    for name in {**memories, **files}:
        file, memory = files.get(name), memories.get(name)
        reasons = [
            references.stale_reason(each.references, root) for each in (memory, file) if each and not each.superseded_by
        ]
        if reason := next(filter(None, reasons), ""):
            step = "`beacon memory edit`, then export" if reasons[0] and memory else "editing or exporting its file"
            found.append(
                Problem(
                    memory_id=name, path=file.path if file else None, problem=f"stale: {reason}; mend it with {step}"
                )
            )
    for path in sorted((root / skills.FOLDER).glob("*/SKILL.md")):
        try:
            if b"beacon_memory_id" in path.read_bytes():
                found += _skill_problems(path, root, memories, files, store.forgotten())
        except (BeaconError, OSError, ValueError) as error:
            found.append(Problem(path=path, problem=describe(error)))
    return found


def _skill_problems(
    path: Path, root: Path, memories: Mapping[str, Memory], files: Mapping[str, TeamFile], forgotten: set[str]
) -> Iterator[Problem]:
    metadata = frontmatter.read(path)[0].get("metadata")
    if not isinstance(metadata, dict) or not (name := str(metadata.get("beacon_memory_id", ""))):
        return
    sources = [each for each in (memories.get(name), files.get(name)) if each]
    digest = metadata.get("beacon_lesson_digest")
    cites = [references.parsed(each) for each in references.listed(str(metadata.get("beacon_cites", "")))]
    if name in forgotten:
        problem = "its memory was forgotten; delete the skill"
    elif name in memories and memories[name].withdrawn:
        problem = "its memory was retired; delete the skill"
    elif replacement := next((each.superseded_by for each in sources if each.superseded_by), ""):
        problem = f"its memory was superseded by {replacement}; delete the skill, and install that one"
    elif digest and any(each.lesson.digest != digest for each in sources):
        problem = (
            f"its memory was edited, here or in its shared file; run `beacon memory skills install {name} --force`"
        )
    elif reason := references.stale_reason(cites, root):
        problem = f"stale: {reason}; mend the lesson and install it again"
    else:
        return
    yield Problem(memory_id=name, path=path, problem=problem)
