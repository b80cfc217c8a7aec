"""Finding the installed skills that no longer say what their lessons do, and the edits that mend them."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from attrs import evolve

from beacon_core import App, BeaconError, Lesson, Memory, Problem, Project, SkillRenderer
from beacon_core.builtin.pins.records import label
from beacon_core.builtin.pins.sources import Sources, Texts
from beacon_core.toolkit.files import Edit, files, frontmatter
from beacon_core.toolkit.repository import references
from beacon_core.toolkit.sharing import skills
from beacon_core.toolkit.text import describe

FIX = "run `beacon memory check --fix`"
_OWN_FILES = ("SKILL.md", skills.LESSON_FILE)


def outdated(
    app: App, root: Path, sources: Sources, texts: Texts, only: Collection[str] | None
) -> Iterator[tuple[Problem, list[Edit]]]:
    """Yield each problem with its edits, for each copy of a skill. `only` has the labels of the lessons to look at."""
    places = dict.fromkeys((skills.FOLDER, *(each.project_skills for each in app.wirings().values())))
    found = [path for place in places for path in sorted((root / place).glob("*/SKILL.md"))]
    for path in dict.fromkeys(map(files.real, found)):
        try:
            if path.is_relative_to(root) and b"beacon_memory_id" in path.read_bytes():
                links = [each.parent for each in found if each.parent.is_symlink() and files.real(each) == path]
                yield from _problem(app, root, path, links, sources, texts, only)
        except (BeaconError, OSError, ValueError) as error:
            if only is None:
                yield Problem(path=path, problem=describe(error)), []


def _removal(app: App, folder: Path, links: list[Path], ending: str) -> list[Edit]:
    """Return the edits that delete a skill and its links, and warn of files that people added to it."""
    for other in sorted(each for each in folder.iterdir() if each.name not in _OWN_FILES):
        app.warn(f"{other} is part of the skill of a {ending} lesson; delete it unless you need it")
    unlinked = [Edit(path=each, before=str(each.readlink()), after=None, is_link=True) for each in links]
    return unlinked + _edits(folder, {})


def _problem(
    app: App,
    root: Path,
    path: Path,
    links: list[Path],
    sources: Sources,
    texts: Texts,
    only: Collection[str] | None,
) -> Iterator[tuple[Problem, list[Edit]]]:
    fields, body = frontmatter.read(path)
    metadata = fields.get("metadata")
    if not isinstance(metadata, dict) or not (memory_id := str(metadata.get("beacon_memory_id", ""))):
        return
    name, digest = label(memory_id), metadata.get("beacon_lesson_digest")
    if only is not None and name not in only:
        return
    memory, lesson = sources.memories.get(name), sources.lesson(name, texts)
    cites = [references.parsed(each) for each in references.listed(str(metadata.get("beacon_cites", "")))]
    edits: list[Edit] = []
    if ending := sources.ending(name):
        by = f" by {sources.whole_id(successor)}" if (successor := sources.successor(name)) else ""
        problem = f"its memory was {ending}{by}; {FIX} to delete the skill"
        edits = _removal(app, path.parent, links, ending)
    elif lesson and (reason := _reason_to_render(lesson, digest, body)):
        shown = sources.outgoing(memory) if memory else _stand_in(sources, name, metadata.get("beacon_candidate_id"))
        if (file := sources.files.get(name)) and memory_id not in texts:
            shown = evolve(shown, lesson=file.lesson, references=file.references)
        # Another renderer's skill has no digest, and does not say which renderer that was.
        renderer = app.registry.all(SkillRenderer).get("markdown") if digest else None
        if renderer and (file or not memory or memory.lesson.digest == lesson.digest):
            skill = skills.render(shown, renderer, str, slug=path.parent.name)
            problem, edits = f"{reason}; {FIX}", _edits(path.parent, skill.files)
        else:
            problem = f"{reason}; run `beacon memory skills install {memory_id} --force`"
    elif reason := references.stale_reason(cites, root):
        problem = f"stale: {reason}; mend the lesson with `beacon memory edit`"
    else:
        return
    yield Problem(memory_id=memory_id, path=path, problem=problem), edits


def _reason_to_render(lesson: Lesson, digest: object, body: str) -> str:
    if digest and lesson.digest != digest:
        return "its memory was edited, here or in its shared file"
    is_live = skills.LIVE_SYNTAX.search(body) and skills.LIVE_SYNTAX.search(lesson.body)
    return "a harness would run or replace some of its words" if is_live else ""


def _stand_in(sources: Sources, name: str, candidate_id: object) -> Memory:
    """Return a memory for a lesson that only its shared file has."""
    file = sources.files[name]
    return Memory(
        id=file.memory_id,
        candidate_id=str(candidate_id or ""),
        lesson=file.lesson,
        project=Project(),
        evidence=file.evidence,
        created_at="",
        updated_at="",
    )


def _edits(folder: Path, rendered: Mapping[str, str]) -> list[Edit]:
    names = dict.fromkeys((*_OWN_FILES, *rendered))
    edits = (Edit(path=folder / name, before=files.read(folder / name), after=rendered.get(name)) for name in names)
    return [each for each in edits if each.before != each.after and not each.path.is_symlink()]
