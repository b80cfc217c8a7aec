"""The XML-like tags that Claude Code wraps around text. They are not XML: nothing in them is escaped."""

import re

_CONTEXT = (
    r"(system[-_]reminder|system[-_]instructions?|ide_\w{1,30}|[a-z-]{1,30}-hook|local-command-caveat"
    r"|new-diagnostics|task-notification|teammate-message)"
)
_OPENING = re.compile(rf"\s*<{_CONTEXT}(?: [^<>]{{0,500}})?>")
_CLOSING = re.compile(rf"</{_CONTEXT}>\s*\Z")


def inside(text: str, tag: str) -> str:
    """The content of the first `tag` element, or "". An element that is cut off runs to the end."""
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def without_context(text: str) -> str:
    """`text` less the injected elements at either end. One in the middle is taken to be a quotation."""
    start, end = 0, len(text)
    while opening := _OPENING.match(text, start):
        closing = f"</{opening[1]}>"
        if (position := text.find(closing, opening.end())) < 0:
            break
        start = position + len(closing)
    while ending := _CLOSING.search(text, max(start, end - 80), end):
        if (position := text.rfind(f"<{ending[1]}", start, end)) < 0:
            break
        end = position
    return text[start:end].strip()
