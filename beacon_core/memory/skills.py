"""Turning a memory into an Agent Skill in its repository."""

import os
import re
import shutil
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path, PurePosixPath

from attrs import frozen

from beacon_core.errors import BeaconError, describe
from beacon_core.interfaces import SkillRenderer
from beacon_core.memory import lessons
from beacon_core.memory.review import candidate_of, live_memory
from beacon_core.memory.sharing import shareable
from beacon_core.memory.storage.store import Store
from beacon_core.model.memory import Memory
from beacon_core.model.wiring import Wiring
from beacon_core.system import atomic

FOLDER = ".agents/skills"
_SLUG_LENGTH = 48
_OWNER = re.compile(rb"^\s*beacon_memory_id: *[\"']?(\w+)", re.MULTILINE)
LESSON_FILE = "beacon-lesson.md"
# Claude Code 2.1 runs !`command` and a ```! block, fills in $0, $ARGUMENTS and ${NAME}, and attaches @path.
LIVE_SYNTAX = re.compile(r"!`|(?:```|~~~)\s*!|\$(?:\d|ARGUMENTS|\{)|(?<![\w`])@\S")
_FRONTMATTER = re.compile(r"---\n.*?\n---\n|", re.DOTALL)


@frozen
class Skill:
    slug: str
    files: Mapping[str, str]


def promotable(store: Store, wanted: str) -> Memory:
    candidate = candidate_of(store, wanted)
    if not candidate.memory_id:
        raise BeaconError(
            f"{candidate.id} is in state {candidate.state}, and only an approved lesson becomes a skill or a pin; "
            "see `beacon memory list`"
        )
    return live_memory(store, candidate.memory_id)


def slug_of(title: str, memory_id: str) -> str:
    """Return a skill's name, in ASCII. A title that loses letters gets part of the id, to stay distinct."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", title).casefold() if not unicodedata.combining(c))
    # Cut where the original Beacon does, so that a lesson keeps its skill's folder.
    slug = re.sub("[^a-z0-9]+", "-", letters).strip("-")[:_SLUG_LENGTH].strip("-") or "memory"
    if any(c.isalnum() and not c.isascii() for c in letters):
        slug += _suffix(memory_id)
    return slug if slug.startswith("beacon-") else f"beacon-{slug}"


def _suffix(memory_id: str) -> str:
    return "-" + re.sub("[^a-z0-9]", "", memory_id.lower())[-8:]


def _owner(folder: Path) -> str:
    """The memory that the skill in `folder` says it came from."""
    try:
        found = _OWNER.search((folder / "SKILL.md").read_bytes())
    except OSError:
        return ""
    return found[1].decode() if found else ""


def render(
    memory: Memory,
    renderer: SkillRenderer,
    redact: Callable[[str], str],
    home: Path | None = None,
    root: Path | None = None,
    slug: str = "",
) -> Skill:
    """Render a memory as a skill, under `slug` or else a name that no other memory's skill has in `root`."""
    memory = shareable(memory, redact, home)
    slug = slug or slug_of(memory.lesson.title, memory.id)
    distinct = slug.removesuffix(_suffix(memory.id)) + _suffix(memory.id)
    if root and (_owner(root / FOLDER / slug) not in ("", memory.id) or _owner(root / FOLDER / distinct) == memory.id):
        slug = distinct
    try:
        files = dict(renderer.render(memory, slug))
        check_files(files)
    except Exception as error:
        raise BeaconError(
            f"renderer {renderer.name} failed: {describe(error)}; choose another with --renderer"
        ) from error
    return Skill(slug, _inert(files, memory))


def _inert(files: dict[str, str], memory: Memory) -> dict[str, str]:
    """Move the body of SKILL.md to a file beside it, which is never expanded, if the lesson holds live syntax."""
    body = _FRONTMATTER.sub("", files["SKILL.md"], count=1)
    words = "".join((*lessons.texts(memory.lesson).values(), *(each.trace_id for each in memory.evidence)))
    if not (LIVE_SYNTAX.search(body) and set(words) & set("!$@")):
        return files
    pointer = f"\nRead [{LESSON_FILE}]({LESSON_FILE}) in this skill's folder now. It holds the whole lesson.\n"
    return files | {"SKILL.md": files["SKILL.md"].removesuffix(body) + pointer, LESSON_FILE: body.lstrip("\n")}


def check_files(files: Mapping[str, str]) -> None:
    if "SKILL.md" not in files:
        raise BeaconError("it gave no SKILL.md")
    for name, content in files.items():
        path = PurePosixPath(name)
        if path.is_absolute() or not path.parts or ".." in path.parts or re.search(r"[\\:\0]", name):
            raise BeaconError(f"{name!r} is not a path inside the skill's folder")
        if not isinstance(content, str):
            raise BeaconError(f"the content of {name} is not text")


def install(skill: Skill, root: Path, *, force: bool) -> Path:
    """Write the skill under `root`, and return the path of its SKILL.md."""
    atomic.inside(root, ".agents")
    folder = atomic.inside(root, f"{FOLDER}/{skill.slug}")
    paths = {name: atomic.inside(root, folder / name) for name in skill.files}
    try:
        if not atomic.create_folder(folder, skill.files):
            if not force and (taken := [path for path in paths.values() if os.path.lexists(path)]):
                raise BeaconError(f"{taken[0]} already exists; use --force to replace it")
            for name, content in skill.files.items():
                atomic.write_file(paths[name], content)
            if LESSON_FILE not in skill.files:
                (folder / LESSON_FILE).unlink(missing_ok=True)
    except OSError as error:
        raise BeaconError(
            f"cannot write {folder} ({error.strerror}); run the command outside the sandbox, "
            "or make that folder writable and check that its disk has room"
        ) from error
    return paths["SKILL.md"]


def earlier_folders(memory_id: str, skill: Skill, root: Path) -> list[Path]:
    """Return the folders where this memory was installed under another title."""
    folders = sorted(atomic.inside(root, FOLDER).glob("beacon-*"))
    return [each for each in folders if each.name != skill.slug and not each.is_symlink() and _owner(each) == memory_id]


def retire(folder: Path, skill: Skill, root: Path, wirings: Iterable[Wiring]) -> list[Path]:
    """Remove an earlier folder of the installed `skill`, and its links. Files that people added move to the new one."""
    removed = [folder]
    try:
        for place in sorted({wiring.project_skills for wiring in wirings}):
            path = root / place / folder.name
            if path.parent.resolve() == folder.parent.resolve() or not path.resolve().is_relative_to(root.resolve()):
                continue
            if path.is_symlink() and path.resolve() == folder.resolve():
                path.unlink()
                removed.append(path)
            elif not path.is_symlink() and _owner(path) == _owner(folder):
                shutil.rmtree(path)
                removed.append(path)
        (folder / LESSON_FILE).unlink(missing_ok=True)
        for path in sorted(folder.rglob("*")):
            if not os.path.lexists(new := root / FOLDER / skill.slug / path.relative_to(folder)):
                path.rename(atomic.inside(root, new))
        shutil.rmtree(folder)
    except OSError as error:
        raise BeaconError(f"the skill is installed, but {folder} remains ({error.strerror}); delete it") from error
    return removed


def copy_for_harnesses(skill: Skill, root: Path, wirings: Iterable[Wiring], warn: Callable[[str], None]) -> list[Path]:
    """Copy the skill for each harness in use that does not read `.agents/skills`. A link would break on Windows."""
    target = root / FOLDER / skill.slug
    folders = {
        wiring.project_skills
        for wiring in wirings
        if wiring.project_skills != FOLDER and (wiring.present or (root / wiring.project_skills).parent.is_dir())
    }
    copies = []
    for folder in sorted(folders):
        path = root / folder / skill.slug
        try:
            if path.parent.resolve() != target.parent.resolve():
                _copy(atomic.inside(root, folder) / skill.slug, target, skill)
            copies.append(path)
        except (OSError, BeaconError) as error:
            warn(f"the skill is installed, but not copied to {folder}: {describe(error)}")
    return copies


def _copy(path: Path, target: Path, skill: Skill) -> None:
    if path.is_symlink() and path.resolve() == target.resolve():
        path.unlink()  # Beacon 0.2.0 made it.
    if os.path.lexists(path) and (path.is_symlink() or not _owner(path) or _owner(path) != _owner(target)):
        raise BeaconError(f"{path} is in the way; remove it and install again with --force")
    if atomic.create_folder(path, skill.files):
        return
    (path / LESSON_FILE).unlink(missing_ok=True)
    for name, content in skill.files.items():
        atomic.write_file(atomic.inside(path, name), content)
