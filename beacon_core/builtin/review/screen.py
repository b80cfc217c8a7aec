"""Drawing the review queue. Stored text is only ever put in `Text`, which parses no markup."""

from collections.abc import Iterable, Iterator, Sequence

from attrs import frozen
from rich import box
from rich.console import Console, Group, RenderableType
from rich.segment import Segment, SegmentLines
from rich.table import Table
from rich.text import Text

from beacon_core import Change, Evidence, Excerpt, Lesson, Memory, ReviewAction, symptom
from beacon_core.builtin.review.queue import Item
from beacon_core.builtin.review.session import Entry, Preview, ReviewSession
from beacon_core.toolkit.terminal import effect_lines, origin_lines, retirement_lines
from beacon_core.toolkit.text import anonymous, one_line, plain

_LABELS = {"user_message": "user", "agent_message": "agent", "file": "edit", "command": "$", "tool_call": "tool"}
_MOST_EXCERPTS = 6
_SIDE_BY_SIDE = 110
"""Columns. In half of fewer, an ordinary draft is taller than the terminal."""
_EFFECT_STYLES = {"    - ": "red", "    + ": "green", "      ": "dim"}
_Line = list[Segment]


@frozen
class Sheet:
    """What one prompt is about, which may be taller than the terminal."""

    heading: str
    lines: list[_Line]
    vital: int
    """How many of them, from the top, say what an approval would store or change."""


@frozen
class Page:
    lines: list[_Line]
    must_be_read: bool


def item(console: Console, place: str, entry: Entry, shown: Preview) -> Sheet:
    source, lesson = entry.item, shown.lesson
    heading = f"{place}  {source.project.name}  {source.origin}"
    top: list[RenderableType] = [Text(plain(lesson.title), "bold")]
    top += [_cut(f"Sessions: {source.spread}", "dim")] if source.spread else []
    if entry.decision:
        top.insert(0, Text(outcome(entry), "green"))
    else:
        top += _effects(effect_lines(shown.effects, lesson))
        marks = [each.text for each in source.candidate.marks] if source.candidate else []
        unmarked = [each for each in shown.absent if not any(each in mark for mark in marks)]
        top += [Text(plain(f"Check: {each}"), "bold yellow") for each in marks]
        top += [Text(plain(f"In today's repository, {each}"), "bold yellow") for each in unmarked]
        top += [_cut(f"Similar {n}: {each.lesson.title}", "yellow") for n, each in enumerate(shown.similar, 1)]
    if source.is_retirement:
        return _sheet(console, heading, [*top, Text(plain(lesson.body))])
    if source.is_shared:
        return _sheet(console, heading, [*top, _table(lesson, None), *_provenance(source)])
    # The evidence may run on to another page without holding up the decision.
    if console.width < _SIDE_BY_SIDE:
        draft = _render(console, [*top, _table(lesson, None)])
        return Sheet(heading, draft + _render(console, [_evidence(source, console.width)]), len(draft))
    vital = len(_render(console, [*top, _table(lesson, Text())])) - 1
    return Sheet(heading, _render(console, [*top, _table(lesson, _evidence(source, console.width))]), vital)


def rivals(console: Console, shown: Preview) -> Sheet:
    choices = [_keys({str(number): each.lesson.title}) for number, each in enumerate(shown.rivals, 1)]
    return _sheet(console, "Which memory says the same?", [Text(plain(shown.lesson.title), "bold"), *choices])


def contest(console: Console, shown: Preview, other: Memory) -> Sheet:
    effects = _effects([*retirement_lines(other), *effect_lines(shown.effects, shown.lesson)])
    parts = [Text(plain(f"This: {shown.lesson.title}"), "bold"), Text("With n, it is approved, and:"), *effects]
    return _sheet(
        console, "Which of the two stays?", [*parts, Text("With o, it is turned down, and no memory changes.")]
    )


def offer(console: Console, action: ReviewAction, place: str, change: Change) -> Sheet:
    heading = f"Approved. {action.name.capitalize()} it in {place}?"
    warnings = [Text(plain(each), "bold yellow") for each in change.warnings]
    diff = [Text(line, {"+": "green", "-": "red"}.get(line[:1], "dim")) for line in plain(change.diff).splitlines()]
    return _sheet(console, heading, [*warnings, *diff])


def outcome(entry: Entry) -> str:
    if not (decision := entry.decision):
        return ""
    if entry.item.is_retirement:
        return "Retired." if decision.outcome == "approved" else "Kept."
    memory_id = decision.candidate.memory_id
    if decision.action:
        return f"Approved and {decision.action.done} as {memory_id}"
    return f"Approved as {memory_id}" if memory_id else f"{decision.outcome.capitalize()}."


def pages(console: Console, sheet: Sheet, message: str, *menus: dict[str, str]) -> list[Page]:
    # The heading, the line that counts pages, and the one that the cursor rests on.
    room = max(console.height - len(_render(console, _footer(message, menus))) - 3, 1)
    return [Page(sheet.lines[at : at + room], at < sheet.vital) for at in range(0, len(sheet.lines), room)]


def show(
    console: Console,
    sheet: Sheet,
    pages: Sequence[Page],
    page: int,
    message: str,
    *menus: dict[str, str],
    held_back: bool,
) -> None:
    with console:  # One write, so that the screen does not flicker.
        console.clear()
        console.print(_cut(sheet.heading, "dim"))
        console.print(SegmentLines(pages[page].lines, new_lines=True), end="")
        if len(pages) > 1:
            label = f"page {page + 1} of {len(pages)}" + ("; read on before you decide" if held_back else "")
            console.print(_keys({"space": label}), no_wrap=True)
        console.print(Group(*_footer(message, menus)))


def overview(console: Console, session: ReviewSession, position: int, message: str, menu: dict[str, str]) -> None:
    entries, footer = session.entries, _footer(message, [menu])
    room = max(console.height - len(_render(console, footer)) - 2, 1)
    first = position // room * room
    heading = ", ".join(f"{number} {name}" for name, number in session.counts().items())
    if len(entries) > room:
        heading += f"; showing {first + 1} to {min(first + room, len(entries))} of {len(entries)}"
    several_projects = len({each.item.project.id for each in entries}) > 1
    rows = []
    for at, entry in enumerate(entries[first : first + room], first):
        number = f"{'>' if at == position else ' '} {at + 1:>{len(str(len(entries)))}}"
        project = f"{entry.item.project.name}: " if several_projects else ""
        style = "reverse" if at == position else "dim" if entry.decision else ""
        rows.append(_cut(f"{number}  {_standing(entry):<10}  {project}{entry.lesson.title}", style))
    with console:
        console.clear()
        console.print(Group(_cut(heading, "dim"), *rows, *footer))


def _standing(entry: Entry) -> str:
    if entry.decision:
        return entry.decision.action.done if entry.decision.action else entry.decision.outcome
    return "shared" if entry.item.is_shared else "candidate" if entry.item.candidate else "suggested"


def _sheet(console: Console, heading: str, parts: Iterable[RenderableType]) -> Sheet:
    lines = _render(console, parts)
    return Sheet(heading, lines, len(lines))


def _render(console: Console, parts: Iterable[RenderableType]) -> list[_Line]:
    return console.render_lines(Group(*parts), pad=False)


def _footer(message: str, menus: Iterable[dict[str, str]]) -> list[Text]:
    return [*([Text(plain(message), "yellow")] if message else []), *(_keys(each) for each in menus if each)]


def _keys(choices: dict[str, str]) -> Text:
    labels = (Text.assemble((f"[{key}]", "bold cyan"), plain(f" {label}")) for key, label in choices.items())
    return Text("  ").join(labels)


def _cut(line: str, style: str) -> Text:
    return Text(plain(line).replace("\n", " "), style, no_wrap=True, overflow="ellipsis")


def _effects(lines: Iterable[str]) -> Iterator[RenderableType]:
    """Style an approval's effects. A long line of a diff wraps beside its sign, so that it cannot pass for another."""
    for line in map(plain, lines):
        if style := _EFFECT_STYLES.get(line[:6]):
            row = Table.grid()
            row.add_column(width=4, style=style)
            row.add_column(overflow="fold", style=style)
            row.add_row(Text(line[2:6]), Text(line[6:]))
            yield row
        else:
            yield Text(line, "bold yellow")


def _table(lesson: Lesson, evidence: Text | None) -> Table:
    draft = Text(plain(lesson.body))
    if lesson.applicability:
        draft.append(plain(f"\nApplies {lesson.applicability}"), "dim")
    if lesson.short:
        draft.append(plain(f"\nPinned as: {lesson.short}"), "dim")
    if lesson.paths:
        draft.append(plain(f"\nPaths: {', '.join(lesson.paths)}"), "dim")
    if lesson.tags:
        draft.append(plain(f"\nTags: {', '.join(lesson.tags)}"), "dim")
    table = Table(box=box.ROUNDED, expand=True, border_style="dim")
    table.add_column(Text(plain(f"Draft ({lesson.kind})")), ratio=1, overflow="fold")
    if evidence is None:
        table.add_row(draft)
    else:
        table.add_column("Evidence", ratio=1, overflow="fold")
        table.add_row(draft, evidence)
    return table


def _provenance(item: Item) -> Iterator[Text]:
    """Whole, since a file's author chose these words too, and they reach skills and `get_memory`."""
    yield from (Text(plain(line), "dim") for line in (origin_lines(item.candidate) if item.candidate else ()))
    yield from (Text(plain(f"Trace {each.trace_id}"), "dim") for each in item.evidence)


def _evidence(item: Item, width: int) -> Text:
    lines: list[Text] = []
    shown = 0
    for evidence in item.evidence:
        if evidence.quotes:
            lines += _quotes(evidence, width)
            continue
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


def _quotes(evidence: Evidence, width: int) -> Iterator[Text]:
    source = evidence.trace_id.partition(":")[2]
    yield Text(one_line(plain(f"{source[:25]}: {evidence.summary}"), width // 2 - 4), "dim")
    for quote in evidence.quotes:
        yield Text.assemble((plain(f"#{quote.number} {quote.speaker} "), "cyan"), plain(f"“{quote.text}”"))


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
