"""What the model asked for and was told, which Copilot adds to a request when it ends.

VS Code's own record of a call is what it drew on screen, and mostly lacks both.
"""

from collections.abc import Iterator
from typing import Any

from attrs import frozen

from beacon_core import Record, parse_if_json, timestamp

# VS Code's name for a tool, and the model's where it differs.
_MODEL_NAMES = {
    "copilot_applyPatch": "apply_patch",
    "copilot_createDirectory": "create_directory",
    "copilot_createFile": "create_file",
    "copilot_fetchWebPage": "fetch_webpage",
    "copilot_findFiles": "file_search",
    "copilot_findTextInFiles": "grep_search",
    "copilot_getErrors": "get_errors",
    "copilot_insertEdit": "insert_edit_into_file",
    "copilot_listDirectory": "list_dir",
    "copilot_multiReplaceString": "multi_replace_string_in_file",
    "copilot_readFile": "read_file",
    "copilot_replaceString": "replace_string_in_file",
    "copilot_runInTerminal": "run_in_terminal",
    "copilot_searchCodebase": "semantic_search",
}


@frozen(kw_only=True)
class Call:
    name: str
    id: str = ""
    arguments: Any = None
    result: str | None = None
    time: str = ""


class Rounds:
    def __init__(self, metadata: Record) -> None:
        results = metadata.get("toolCallResults") or {}
        self._calls = [
            _call(call, results.get(call["id"]), timestamp(each.get("timestamp")))
            for each in metadata.get("toolCallRounds") or ()
            for call in each.get("toolCalls") or ()
        ]

    def take(self, part: Record, command: str = "") -> Call:
        """The call that a tool's part shows. It has only a name if the request was cut short, or is a subagent's."""
        name: str = _MODEL_NAMES.get(part["toolId"]) or part["toolId"]
        if not part.get("subAgentInvocationId"):
            same_id = (each for each in self._calls if each.id == part["toolCallId"] and each.name == name)
            # In Copilot Chat 0.37 the two ids are unrelated, so calls to one tool are paired in order.
            alike = (each for each in self._calls if each.name == name and (not command or _runs(each, command)))
            if call := next(same_id, None) or next(alike, None):
                self._calls.remove(call)
                return call
        return Call(name=name)


def _runs(call: Call, command: str) -> bool:
    return isinstance(call.arguments, dict) and call.arguments.get("command") == command


def _call(call: Record, result: Record | None, time: str) -> Call:
    arguments = parse_if_json(call.get("arguments"))
    text = None if result is None else "".join(_texts(result.get("content")))
    return Call(name=call["name"], id=call["id"].partition("__vscode-")[0], arguments=arguments, result=text, time=time)


def _texts(node: Any) -> Iterator[str]:
    """A result is plain strings, or the tree of the template that rendered it."""
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for each in node:
            yield from _texts(each)
    elif isinstance(node, dict):
        for key in ("value", "node", "children", "text"):
            yield from _texts(node.get(key))
