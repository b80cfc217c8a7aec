"""The default skill renderer: one `SKILL.md`."""

import re
import sys
from collections.abc import Iterator, Mapping

from beacon_core import Memory, SkillRenderer, hookimpl

_MAX_DESCRIPTION = 1024
_CONDITION = re.compile(r"(when|whenever|before|after|while|if|for|during|on|in|to)\b", re.IGNORECASE)


class MarkdownRenderer(SkillRenderer):
    name = "markdown"

    def render(self, memory: Memory, slug: str) -> Mapping[str, str]:
        lesson = memory.lesson
        when = _condition(lesson.applicability)
        description = f"{lesson.title.rstrip('.')}." + (f" Use {when}." if when else "")
        if lesson.paths:
            description += f" For files that match {', '.join(lesson.paths)}."
        if len(description) > _MAX_DESCRIPTION:
            description = description[: _MAX_DESCRIPTION - 1] + "…"
        metadata = {
            "beacon_memory_id": memory.id,
            "beacon_candidate_id": memory.candidate_id,
            "beacon_memory_kind": lesson.kind,
            "beacon_tags": ", ".join(lesson.tags),
            # With these, `beacon memory check` can judge the skill from committed files alone.
            "beacon_lesson_digest": lesson.digest,
            "beacon_cites": ", ".join(map(str, memory.references)),
        }
        lines = [
            "---",
            f"name: {slug}",
            f"description: {_quoted(description)}",
            "metadata:",
            *(f"  {key}: {_quoted(value)}" for key, value in metadata.items() if value),
            "---",
            "",
            f"# {lesson.title}",
            *(("", f"Applies: {lesson.applicability}") if lesson.applicability else ()),
            *(("", f"Files: {', '.join(f'`{glob}`' for glob in lesson.paths)}") if lesson.paths else ()),
            *(("", f"In short: {lesson.short}") if lesson.short else ()),
            *("", "## Guidance", "", lesson.body),
        ]
        if memory.evidence:
            lines += ["", "## Beacon Evidence", ""]
            lines += [f"- Trace `{each.trace_id}`" for each in memory.evidence]
        return {"SKILL.md": "\n".join(lines) + "\n"}


def _condition(applicability: str) -> str:
    text = applicability.rstrip(". ")
    if text[1:2].islower():
        text = text[0].lower() + text[1:]
    return text if not text or _CONDITION.match(text) else f"when this applies: {text}"


def _quoted(value: str) -> str:
    import yaml

    quoted: str = yaml.safe_dump(value, default_style='"', allow_unicode=True, width=sys.maxsize)
    # skills-ref 0.1.1 ends the frontmatter at the first `---` anywhere, even inside quotes.
    return quoted.strip().replace("---", r"\x2d\x2d\x2d")


@hookimpl
def beacon_skill_renderers() -> Iterator[SkillRenderer]:
    yield MarkdownRenderer()
