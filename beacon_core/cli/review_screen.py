"""Drawing one item of the review queue. Stored text is only ever put in `Text`, which parses no markup."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from beacon_core.cli.suggest import reach
from beacon_core.learning.symptoms import symptom
from beacon_core.memory.queue import Item
from beacon_core.model.memory import Excerpt, Lesson, Memory
from beacon_core.text.anonymising import anonymous
from beacon_core.text.cleaning import one_line, plain

_LABELS = {"user_message": "user", "agent_message": "agent", "file": "edit", "command": "$", "tool_call": "tool"}
_MOST_EXCERPTS = 6


def draw(console: Console, place: str, item: Item, lesson: Lesson, similar: Sequence[Memory]) -> None:
    origin = f"suggested by {reach(item.suggestion)}" if item.suggestion else item.candidate_id[:18]
    console.clear()
    console.print(Text(plain(f"{place}  {item.project.name}  {origin}"), "dim"))
    console.print(Text(plain(lesson.title), "bold"))
    draft = Text(plain(lesson.body))
    if lesson.applicability:
        draft.append(plain(f"\nApplies {lesson.applicability}"), "dim")
    table = Table(box=box.ROUNDED, expand=True, border_style="dim")
    table.add_column(Text(plain(f"Draft ({lesson.kind})")), ratio=1, overflow="fold")
    table.add_column("Evidence", ratio=1, overflow="fold")
    table.add_row(draft, _evidence(item, console.width))
    console.print(table)
    for number, memory in enumerate(similar, 1):
        console.print(Text(one_line(plain(f"Similar {number}: {memory.lesson.title}"), console.width), "yellow"))


def keys(console: Console, choices: dict[str, str]) -> None:
    console.print(
        Text("  ").join(Text.assemble((f"[{key}]", "bold cyan"), plain(f" {label}")) for key, label in choices.items())
    )


def say(console: Console, message: str, style: str = "") -> None:
    console.print(Text(plain(message), style))


def _evidence(item: Item, width: int) -> Text:
    lines: list[Text] = []
    shown = 0
    for evidence in item.evidence:
        # Later traces usually repeat the first; but a subagent's failure has its fix in the parent.
        if shown >= 2:
            lines.append(Text(one_line(plain(f"Also: {evidence.trace_id.partition(':')[2]}"), width // 2 - 4), "dim"))
            continue
        lines.append(Text(one_line(plain(f"Task: {evidence.summary}"), width - 8), "dim"))
        excerpts = list(evidence.excerpts)
        telling = [each for each in excerpts if each.type in ("user_message", "command", "file")]
        for excerpt in excerpts if len(excerpts) <= _MOST_EXCERPTS else (telling or excerpts)[-_MOST_EXCERPTS:]:
            lines += _excerpt(excerpt, item.project.path, width)
            shown += 1
    return Text("\n").join(lines) if lines else Text("None recorded", "dim")


def _excerpt(excerpt: Excerpt, root: str, width: int) -> list[Text]:
    def short(text: str) -> str:
        return one_line(anonymous(plain(text), root), width + width // 4)

    label = f"#{excerpt.number} {_LABELS.get(excerpt.type, excerpt.type)} "
    lines = [Text.assemble((plain(label), "cyan"), short(excerpt.text))]
    if excerpt.status == "failed":
        lines.append(Text(f"failed: {short(symptom(excerpt.output).line)}", "red"))
    elif excerpt.status and (excerpt.type == "command" or excerpt.status != "ok"):
        lines.append(Text(plain(excerpt.status), "green" if excerpt.status == "ok" else "yellow"))
    return lines
