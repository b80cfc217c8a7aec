"""One lesson as a Markdown file under `.agents/memory/`. This is a stored format."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from attrs import frozen

from beacon_core.errors import BeaconError
from beacon_core.learning import symptoms
from beacon_core.memory import frontmatter, lessons
from beacon_core.memory.frontmatter import Value
from beacon_core.memory.lessons import Wording
from beacon_core.memory.repository import references
from beacon_core.memory.storage import team_folder
from beacon_core.model.codec import present
from beacon_core.model.memory import Evidence, Lesson, Memory, Reference
from beacon_core.model.visible import visible
from beacon_core.text.cleaning import plain

FORMAT = 1
_ID = re.compile(r"memory_\w{4,64}", re.ASCII)
_SPACED_CONFLICT = re.compile(f"^ (?={frontmatter.CONFLICT.pattern.removeprefix('^')})", re.MULTILINE)
_COMMAS = re.compile("[,;]")
_GLOB = re.compile(r"(?:\{[^{}]*\}|[^,])+")
"""One of several that commas separate, as in `src/*.{ts,tsx}, web/**`."""


@frozen(kw_only=True)
class TeamFile:
    path: Path
    fingerprint: str
    memory_id: str
    has_id: bool
    """Without one, `reading.read` gives it an id from its place in the repository."""
    lesson: Lesson
    """As it may be stored."""
    typed: Lesson
    """Before redaction. It is only ever compared."""
    alterations: tuple[str, ...]
    title_is_heading: bool
    superseded_by: str
    signature: str
    references: tuple[Reference, ...]
    evidence: tuple[Evidence, ...]

    @property
    def digests(self) -> set[str]:
        """Both, since the redactors may have changed since it was last read."""
        return {self.lesson.digest, self.typed.digest}


def render(memory: Memory) -> str:
    """`memory` has been made shareable. Its error signature goes as a hash, being a line of a transcript."""
    lesson = memory.lesson
    is_error = memory.signature and not memory.signature.startswith(symptoms.SAID)
    fields = {"id": memory.id, "kind": lesson.kind, "title": lesson.title} | present(
        applicability=lesson.applicability,
        short=lesson.short,
        paths=list(lesson.paths),
        keep=list(lesson.keep),
        tags=list(lesson.tags),
        superseded_by=memory.superseded_by,
        cites=[str(each) for each in memory.references],
        error=is_error and symptoms.key(memory.signature),
        traces=list(dict.fromkeys(each.trace_id for each in memory.evidence)),
        approved=memory.created_at[:10],
        format=FORMAT,
    )
    return f"---\n{frontmatter.header(fields)}---\n\n{_body(lesson)}\n"


def amended(file: TeamFile, lesson: Lesson, fields: list[str], keys: Mapping[str, Value]) -> str:
    """The file's text with these `fields` of `lesson` and these other `keys`, and the rest as its author left it."""
    values: dict[str, Value] = {**lessons.texts(lesson), "tags": list(lesson.tags), "paths": list(lesson.paths)}
    changes = {name: values[name] for name in fields if name != "body"}
    if fields and lesson.keep != file.lesson.keep:
        changes["keep"] = list(lesson.keep)
    return frontmatter.updated(file.path, {**changes, **keys}, _body(lesson) if "body" in fields else None)


def refuse_unless_it_reads_back(text: str, lesson: Lesson, fields: Iterable[str]) -> None:
    """Raise `BeaconError` unless a teammate would get these `fields` of `lesson` from a file with this text."""
    back = parse(Path(), "", text.encode(), plain).typed
    if altered := [name for name in fields if getattr(back, name) != getattr(lesson, name)]:
        was, now = getattr(lesson, altered[0]), getattr(back, altered[0])
        raise BeaconError(
            f"a file would change its {altered[0]} from {was!r} to {now!r}; reword it with `beacon memory edit`"
        )


def _body(lesson: Lesson) -> str:
    """Return the body with a space before any merge-conflict marker. `parse` takes that off again."""
    return frontmatter.CONFLICT.sub(r" \g<0>", lesson.body)


def parse(root: Path, name: str, data: bytes, redact: Callable[[str], str]) -> TeamFile:
    """Return what `data` says, as the content of the file `name` in the project's folder."""
    fields, body = frontmatter.parse(data)
    if _text(fields, "format") not in ("", str(FORMAT), f"{FORMAT}.0"):
        raise BeaconError("it was written by a newer Beacon; upgrade Beacon")
    title = _text(fields, "title")
    if heading := None if title else re.match(r"\s*# +(.+)", body):
        title, body = heading[1], body[heading.end() :]
    if not visible(title).strip() or not visible(body).strip():
        raise BeaconError("it needs a `title` and, after the frontmatter, a body; add what is missing")
    wording = Wording(
        title=title,
        body=_SPACED_CONFLICT.sub("", body),
        applicability=_text(fields, "applicability"),
        tags=_texts(fields, "tags", str.splitlines if isinstance(fields.get("tags"), list) else _COMMAS.split),
        short=_text(fields, "short"),
        keep=_texts(fields, "keep", str.splitlines),
        paths=_texts(fields, "paths", _GLOB.findall if isinstance(fields.get("paths"), str) else str.splitlines),
    )
    kind = re.sub("[ -]", "_", _text(fields, "kind").lower())
    typed = lessons.checked(wording.over(Lesson(kind=kind, title="", body="")), plain)
    memory_id, superseded_by = _text(fields, "id").lower(), _text(fields, "superseded_by").lower()
    if not all(_ID.fullmatch(each) for each in (memory_id, superseded_by) if each):
        raise BeaconError("`id` and `superseded_by` must be memory ids; correct or remove them")
    error_key = _text(fields, "error").lower()
    traces = (" ".join(redact(visible(each)).split())[:200] for each in _texts(fields, "traces")[:20])
    lesson = lessons.redacted(typed, redact)
    return TeamFile(
        path=root / team_folder.FOLDER / name,
        fingerprint=team_folder.fingerprint(name, data),
        memory_id=memory_id,
        has_id=bool(memory_id),
        lesson=lesson,
        typed=typed,
        alterations=lessons.alterations(
            wording.texts(), plain if lesson == typed else lessons.sparing(typed.keep, redact)
        ),
        title_is_heading=bool(heading),
        superseded_by=superseded_by,
        signature=error_key if re.fullmatch("sha256:[0-9a-f]{1,64}", error_key) else "",
        references=_cites(fields, redact),
        evidence=tuple(Evidence(trace_id=each) for each in traces),
    )


def _cites(fields: dict[str, Any], redact: Callable[[str], str]) -> tuple[Reference, ...]:
    try:
        return tuple(references.parsed(redact(visible(each))) for each in _texts(fields, "cites", references.listed))
    except ValueError as error:
        raise BeaconError(str(error)) from None


def _text(fields: dict[str, Any], key: str) -> str:
    if not isinstance(value := fields.get(key, ""), str):
        raise BeaconError(f"`{key}` must be one line of text; quote it")
    return "" if value in ("null", "~") else plain(value).strip()


def _texts(fields: dict[str, Any], key: str, split: Callable[[str], list[str]] = _COMMAS.split) -> tuple[str, ...]:
    values = value if isinstance(value := fields.get(key), list) else [_text(fields, key)]
    if not all(isinstance(each, str) for each in values):
        raise BeaconError(f"`{key}` must be a list of words; correct it")
    return tuple(filter(None, (part.strip() for each in values for part in split(each))))
