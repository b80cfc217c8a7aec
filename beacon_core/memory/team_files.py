"""Lessons as Markdown files under `.agents/memory/`. This is a stored format."""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from attrs import frozen

from beacon_core.errors import BeaconError, describe
from beacon_core.learning import symptoms
from beacon_core.memory import frontmatter, lessons, references
from beacon_core.model.codec import present
from beacon_core.model.memory import Evidence, Lesson, Memory, Reference, record_id
from beacon_core.system import atomic

FOLDER = ".agents/memory"
FORMAT = 1
_ID = re.compile(r"memory_\w{4,64}", re.ASCII)


@frozen(kw_only=True)
class TeamFile:
    path: Path
    memory_id: str
    has_id: bool
    """Without one, the id comes from the file's name."""
    lesson: Lesson
    hidden: bool
    """Redaction changed the lesson, so the file holds text that it should not."""
    superseded_by: str
    signature: str
    references: tuple[Reference, ...]
    evidence: tuple[Evidence, ...]


@frozen(kw_only=True)
class Problem:
    problem: str
    path: Path | None = None
    memory_id: str = ""


def render(memory: Memory, replaced: Path | None = None) -> str:
    """`memory` has been made shareable. Its error signature goes as a hash, being a line of a transcript."""
    import yaml

    lesson = memory.lesson
    is_error = memory.signature and not memory.signature.startswith(symptoms.SAID)
    fields = {"id": memory.id, "kind": lesson.kind, "title": lesson.title} | present(
        applicability=lesson.applicability,
        tags=list(lesson.tags),
        superseded_by=memory.superseded_by,
        cites=[str(each) for each in memory.references],
        error=is_error and symptoms.key(memory.signature),
        traces=list(dict.fromkeys(each.trace_id for each in memory.evidence)),
        approved=memory.created_at[:10],
        format=FORMAT,
    )
    header = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=sys.maxsize)
    if replaced:
        header += frontmatter.lines_except(replaced, {*fields, "applicability", "tags", "superseded_by", "cites"})
    # A lesson about merge conflicts must not read as one.
    body = frontmatter.CONFLICT.sub(r" \g<0>", lesson.body)
    return f"---\n{header}---\n\n{body}\n"


def read_all(root: Path, redact: Callable[[str], str]) -> tuple[dict[str, TeamFile], list[Problem]]:
    """The readable files by memory id, and what is wrong with the others."""
    files: dict[str, TeamFile] = {}
    problems = []
    for path in sorted(atomic.inside(root, FOLDER).rglob("*")):
        if path.suffix.lower() not in (".md", ".markdown") or path.stem.lower() == "readme" or path.is_dir():
            continue
        try:
            file = _read(atomic.inside(root, path), redact)
            if file.memory_id in files:
                raise BeaconError(
                    f"{files[file.memory_id].path.name} has the same id; delete one file, or one `id` line"
                )
            files[file.memory_id] = file
        except (BeaconError, OSError) as error:
            problems.append(Problem(path=path, problem=describe(error)))
    return files, problems


def _read(path: Path, redact: Callable[[str], str]) -> TeamFile:
    fields, body = frontmatter.read(path)
    if _text(fields, "format") not in ("", str(FORMAT), f"{FORMAT}.0"):
        raise BeaconError("it was written by a newer Beacon; upgrade Beacon")
    title = _text(fields, "title")
    if not title and (heading := re.match(r"\s*# +(.+)", body)):
        title, body = heading[1], body[heading.end() :]
    if not title or not body.strip():
        raise BeaconError("it needs a `title` and, after the frontmatter, a body; add what is missing")
    lesson = Lesson(
        kind=re.sub("[ -]", "_", _text(fields, "kind").lower()),
        title=title,
        body="\n".join(line.rstrip() for line in body.split("\n")),
        applicability=_text(fields, "applicability"),
        tags=_texts(fields, "tags"),
    )
    # A file written by hand needs no id.
    memory_id = _text(fields, "id").lower() or record_id("memory", "file", path.stem)
    superseded_by = _text(fields, "superseded_by").lower()
    if not all(_ID.fullmatch(each) for each in (memory_id, superseded_by) if each):
        raise BeaconError("`id` and `superseded_by` must be memory ids; correct or remove them")
    try:
        cites = tuple(references.parsed(redact(each)) for each in _texts(fields, "cites", references.listed))
    except ValueError as error:
        raise BeaconError(str(error)) from None
    error_key = _text(fields, "error").lower()
    return TeamFile(
        path=path,
        memory_id=memory_id,
        has_id=bool(_text(fields, "id")),
        lesson=(safe := lessons.checked(lesson, redact)),
        hidden=safe != lessons.checked(lesson, str),
        superseded_by=superseded_by,
        signature=error_key if re.fullmatch("sha256:[0-9a-f]+", error_key) else "",
        references=cites,
        evidence=tuple(Evidence(trace_id=redact(each)[:200]) for each in _texts(fields, "traces")[:20]),
    )


def _text(fields: dict[str, Any], key: str) -> str:
    if not isinstance(value := fields.get(key, ""), str):
        raise BeaconError(f"`{key}` must be one line of text; quote it")
    return "" if value in ("null", "~") else value.strip()


def _texts(
    fields: dict[str, Any], key: str, split: Callable[[str], list[str]] = re.compile("[,;]").split
) -> tuple[str, ...]:
    values = value if isinstance(value := fields.get(key), list) else [_text(fields, key)]
    if not all(isinstance(each, str) for each in values):
        raise BeaconError(f"`{key}` must be a list of words; correct it")
    return tuple(filter(None, (part.strip() for each in values for part in split(each))))
