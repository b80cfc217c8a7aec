"""Finding lessons, skills and pins that are no longer true of a repository."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from beacon_core.errors import BeaconError, describe
from beacon_core.memory import frontmatter, lessons, references, skills, team
from beacon_core.memory.repository import Repository
from beacon_core.memory.repository_check import lacking
from beacon_core.memory.sharing import shareable
from beacon_core.memory.store import Store
from beacon_core.memory.team_files import Problem, TeamFile
from beacon_core.model.memory import Lesson, Memory
from beacon_core.model.pin import Pin
from beacon_core.text.anonymising import anonymous
from beacon_core.traces.projects import Scope

Redact = Callable[[str], str]


def problems(store: Store, scope: Scope, root: Path, redact: Redact, outbound: Redact, home: Path) -> list[Problem]:
    """Committed files are enough: the store, when there is one, only adds to what they say."""
    folder = team.read(store, scope, root, redact)
    files, found = folder.files, folder.problems
    memories = {each.id: shareable(each, outbound, home) for each in store.all(Memory, scope.ids)}
    repository = Repository(root)
    for name in {**memories, **files}:
        file, memory = files.get(name), memories.get(name)
        reasons = [
            references.stale_reason(each.references, root) or ", and ".join(lacking(each.lesson, repository))
            for each in (memory, file)
            if each and not each.superseded_by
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


def pin_problems(
    pins: Iterable[tuple[Path, Pin]],
    store: Store,
    files: Mapping[str, TeamFile],
    root: Path,
    outbound: Redact,
    home: Path,
    flag: str,
) -> Iterator[Problem]:
    """`flag` is what the commands that mend these pins need."""
    forgotten = store.forgotten()

    def says_the_same(pin: Pin, lesson: Lesson) -> bool:
        """A file written by hand may hold a path or an address that its pin was given without."""
        scrubbed = lessons.redacted(lesson, lambda text: anonymous(outbound(text), str(root), str(home), prose=False))
        return pin.is_of(lesson) or pin.is_of(scrubbed)

    for path, pin in pins:
        name, memory = pin.memory_id, store.get(Memory, pin.memory_id)
        sources = [each for each in (memory and shareable(memory, outbound, home), files.get(name)) if each]
        cites = dict.fromkeys((*pin.cites, *(each for source in sources for each in source.references)))
        if name in forgotten:
            problem = f"its memory was forgotten; run `beacon memory unpin {name}{flag}`"
        elif memory and memory.withdrawn:
            problem = f"its memory was retired; run `beacon memory unpin {name}{flag}`"
        elif replacement := next((each.superseded_by for each in sources if each.superseded_by), ""):
            problem = f"its memory was superseded; run `beacon memory pin {replacement}{flag}` to replace it"
        elif any(not says_the_same(pin, each.lesson) for each in sources):
            first = "import or export it, then " if name in files else ""
            problem = f"its memory was edited; {first}run `beacon memory pin {name}{flag}`"
        elif reason := references.stale_reason(cites, root):
            problem = f"stale: {reason}; mend the lesson and pin it again, or run `beacon memory unpin {name}{flag}`"
        else:
            continue
        yield Problem(memory_id=name, path=path, problem=f"the pin of {name[:15]}: {problem}")


def _skill_problems(
    path: Path, root: Path, memories: Mapping[str, Memory], files: Mapping[str, TeamFile], forgotten: set[str]
) -> Iterator[Problem]:
    fields, body = frontmatter.read(path)
    metadata = fields.get("metadata")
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
    elif skills.LIVE_SYNTAX.search(body) and any(skills.LIVE_SYNTAX.search(each.lesson.body) for each in sources):
        problem = f"a harness would run or replace some of its words; run `beacon memory skills install {name} --force`"
    elif reason := references.stale_reason(cites, root):
        problem = f"stale: {reason}; mend the lesson and install it again"
    else:
        return
    yield Problem(memory_id=name, path=path, problem=problem)
