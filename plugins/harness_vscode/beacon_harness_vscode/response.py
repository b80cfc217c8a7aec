"""A request's `response`: the parts that VS Code drew, in order."""

import re
from collections.abc import Callable, Iterable, Iterator

from beacon_core import Event, Item, Record, Status, guarded, replacement_diff, report_unknown, uri_path
from beacon_harness_vscode.calls import tool_events, was_refused
from beacon_harness_vscode.rounds import Rounds
from beacon_harness_vscode.terminal import Terminals, asked_command

_TOOL = "toolInvocationSerialized"
# Parts that hold text, but only for the screen.
_PROGRESS = (
    "progressMessage",
    "progressTask",
    "progressTaskSerialized",
    "warning",
    "info",
    "systemNotification",
    "hook",
)
_QUESTIONS = ("confirmation", "elicitation", "elicitationSerialized", "questionCarousel", "planReview")
_DECORATION = frozenset((*_PROGRESS, *_QUESTIONS))
# The second half of `insert_edit_into_file` and of `fetch_webpage`.
_INNER_TOOLS = frozenset(("vscode_editFile_internal", "vscode_fetchWebPage_internal"))
_EMPTY_FENCE = re.compile(r"\n`{3,}\n")


class Response:
    def __init__(self, metadata: Record, terminals: Terminals) -> None:
        self.items: list[Item] = []
        self.subagents: dict[str, list[Item]] = {}
        """By the call that started each. Their parts lie among the parent's."""
        self._answers: dict[str, Event] = {}
        self._rounds = Rounds(metadata)
        self._terminals = terminals
        self._words: list[str] = []
        self._caller = self.items
        """Where the latest call went: the changes that it streams do not say whose they are."""
        self._edited: set[str] = set()
        self._cut_short: Record | None = None

    def read(self, parts: list[Record], stopped: bool) -> None:
        if stopped:
            calls = [each for each in parts if isinstance(each, dict) and each.get("kind") == _TOOL]
            self._cut_short = calls[-1] if calls else None
        for part in parts:
            problems = list(guarded(self._read_part, part, what="a part of a response"))
            self.items += problems
        self._end_reply()
        for call, answer in self._answers.items():
            self.subagents[call].append(answer)

    def _read_part(self, part: Record) -> Iterable[Item]:
        kind = part.get("kind", "markdown")
        if kind in _PARTS:
            _PARTS[kind](self, part)
        elif kind not in _DECORATION:
            return report_unknown({"text": part.get("value")} | part | {"type": kind}, "a part of a response")
        return ()

    def _end_reply(self) -> None:
        if text := "".join(self._words).strip():
            self.items.append(Event(type="agent_message", text=text))
        self._words.clear()

    def markdown(self, part: Record) -> None:
        text = (part.get("content") or part)["value"]
        # An edit is drawn inside a code block that has nothing else in it.
        if not _EMPTY_FENCE.fullmatch(text):
            self._words.append(text)

    def reference(self, part: Record) -> None:
        target = part["inlineReference"]
        name = part.get("name") or target.get("name") or target.get("uri", target)["path"].rpartition("/")[2]
        self._words.append(f"`{name}`")

    def thinking(self, part: Record) -> None:
        self._end_reply()
        value = part.get("value") or ""
        self.items.append(Event(type="agent_reasoning", text=value if isinstance(value, str) else "".join(value)))

    def tool(self, part: Record) -> None:
        if part["toolId"] in _INNER_TOOLS:
            return
        self._end_reply()
        subagent = part.get("subAgentInvocationId")
        self._caller = self.subagents.setdefault(subagent, []) if subagent else self.items
        events = list(self._call_events(part))
        self._caller += events
        self._edited |= {_comparable(each.path) for each in events if each.type == "file"}
        data = part.get("toolSpecificData") or {}
        if data.get("kind") == "subagent":
            self.subagents.setdefault(part["toolCallId"], []).append(Event(type="task", text=data.get("prompt") or ""))
            self._answers[part["toolCallId"]] = Event(type="agent_message", text=data.get("result") or "")

    def _call_events(self, part: Record) -> Iterator[Event]:
        known: Status | None = "denied" if was_refused(part) else "interrupted" if part is self._cut_short else None
        data = part.get("toolSpecificData") or {}
        if data.get("kind") == "terminal":
            yield self._terminals.command(part, self._rounds.take(part, asked_command(data)), known)
        else:
            yield from tool_events(part, self._rounds.take(part), known)

    def changes(self, part: Record) -> None:
        """Stands in for the edit where its call was not kept."""
        path = uri_path(part["uri"])
        if not any(_comparable(path).endswith(each) for each in self._edited):
            self._end_reply()
            added = "\n".join(edit.get("text", "") for group in part["edits"] for edit in group)
            status: Status = "ok" if part.get("done") else "unknown"
            self._caller.append(Event(type="file", path=path, diff=replacement_diff("", added), status=status))


def _comparable(path: str) -> str:
    return path.replace("\\", "/").lower()


_PARTS: dict[str, Callable[[Response, Record], None]] = {
    "markdown": Response.markdown,
    "markdownContent": Response.markdown,
    "markdownVuln": Response.markdown,
    "inlineReference": Response.reference,
    "thinking": Response.thinking,
    _TOOL: Response.tool,
    "textEditGroup": Response.changes,
}
