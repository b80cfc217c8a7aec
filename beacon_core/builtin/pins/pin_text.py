"""The words of a pin: a lesson whole or its short form, never altered. What a harness would alter is refused."""

import re
from collections.abc import Iterator

from beacon_core import BeaconError, Lesson
from beacon_core.builtin.pins import block
from beacon_core.builtin.pins.records import Pin, label
from beacon_core.toolkit.text import lazy, markdown

# Copilot CLI 1.0.102 also follows `(@path)`, `**@path**` and `\@path`. An address is safe.
_LOOSE_IMPORT = lazy(r"(?<![A-Za-z0-9])@\S+")
_IMPORT = lazy(r"(?<=\s)@\S+")
_BACKTICKED = lazy(r"(?s)(`+).*?\1")


def whole(lesson: Lesson) -> str:
    """Return the title, the applicability and the body as one text."""
    heading = f"{lesson.title} ({lesson.applicability})" if lesson.applicability else lesson.title
    if lesson.body == heading:
        return heading
    if "\n" in lesson.body:
        return f"{heading}\n\n{lesson.body}"
    return f"{heading} {lesson.body}" if heading.endswith(tuple(".:!?。")) else f"{heading}: {lesson.body}"


def of(memory_id: str, lesson: Lesson) -> str:
    """Return the words to pin, or refuse. The block prefers the short form; a rule has room for the whole lesson."""
    forms = [whole(lesson), lesson.short] if lesson.paths else [lesson.short or whole(lesson)]
    hazards = {text: _hazard(text) for text in forms if text}
    for text, hazard in hazards.items():
        if not hazard:
            return text
    name = label(memory_id)
    raise BeaconError(
        f"{name} cannot be pinned as it stands: {hazards[forms[0]]}; "
        f"reword it with `beacon memory edit {name}`, whose --short gives it one line for its pin"
    )


def reads_the_same(one: str, other: str) -> bool:
    """Whether two texts differ only in what Markdown formatters change, such as wrapping, bullets and escapes."""
    return one == other or _reading(one) == _reading(other)


def outside_backticks(text: str) -> set[str]:
    """Return each `@path` that Gemini CLI 0.72.0 follows. It pairs backticks through the whole file."""
    return set(_IMPORT.findall(_BACKTICKED.sub("_", f" {text}")))


def _hazard(text: str) -> str:
    """Return why the text would not reach an agent as it is, if it would not."""
    if found := next(_imports(text), ""):
        return (
            f"a harness would replace {found} with that file, "
            "unless it is in backticks on one line and outside any list, or in a ``` block"
        )
    if "<!--" in _BACKTICKED.sub("_", text):
        return "Claude Code would drop its HTML comment, unless that is in backticks"
    if not block.can_hold(Pin(memory_id="memory_0", text=text)):
        return "it leaves a code block open, or has a line that reads as a merge conflict or as another pin"
    return ""


def _imports(text: str) -> Iterator[str]:
    """Yield what any harness would import. Each has its own idea of where code is."""
    from markdown_it import MarkdownIt

    if "@" not in text:
        return
    yield from _LOOSE_IMPORT.findall(_BACKTICKED.sub("_", text))
    lists = 0
    for token in MarkdownIt().parse(f"_ {text}"):
        lists += token.nesting if token.type == "list_item_open" or token.type == "list_item_close" else 0
        if token.type == "inline" and lists:  # Claude Code 2.1.358 finds no code in a list item.
            yield from _IMPORT.findall(token.content)
        if token.type != "fence":  # Copilot CLI 1.0.102 pairs backticks within each line.
            yield from _LOOSE_IMPORT.findall(re.sub(markdown.CODE_SPAN, "_", token.content))
        for child in token.children or ():
            if child.type != "code_inline":
                yield from _LOOSE_IMPORT.findall(child.content)


def _reading(text: str) -> list[list[str]]:
    from markdown_it import MarkdownIt

    html = MarkdownIt().render(f"_ {markdown.with_bare_links(text)}")
    parts = re.split(r"(?s)(<pre>.*?</pre>)", re.sub("</?p>", " ", html))
    return [
        [line.rstrip() for line in part.split("\n")]
        if part.startswith("<pre>")
        else re.findall(r"<[^<>]*>|[^\s<]+", part)
        for part in parts
    ]
