"""The tool calls of the older format, and their outcomes, which it gives only as prose."""

import re
from collections.abc import Iterator

from beacon_core import (
    EditTool,
    Event,
    PatchTool,
    ReadTool,
    Record,
    Result,
    ShellTool,
    Status,
    Tool,
    call_events,
    exit_status,
    replacement_diff,
)

_TOOLS: dict[str, Tool] = {
    "execute_command": ShellTool(),
    "read_file": ReadTool(),
    "replace_in_file": EditTool(path=("path", "absolutePath")),
    "write_to_file": EditTool(path=("path", "absolutePath"), new="content", operation="create"),
    "apply_patch": PatchTool(patch="input"),
}
REPLIES = {
    "attempt_completion": "result",
    "ask_followup_question": "question",
    "plan_mode_respond": "response",
    "act_mode_respond": "response",
}
"""The tools by which the model speaks to the person, and the argument that has its words."""
_OTHERS = (
    "access_mcp_resource|browser_action|condense|generate_explanation|list_code_definition_names|list_files|"
    "load_mcp_documentation|new_rule|new_task|report_bug|search_files|summarize_task|use_mcp_tool|use_skill|"
    "use_subagents|web_fetch|web_search"
)
_XML_CALL = re.compile(rf"<({'|'.join([*_TOOLS, *REPLIES, _OTHERS])})>")
_XML_ARGUMENT = re.compile(r"<(\w{1,40})>")
_REPLACEMENT = re.compile(r"^[-<]{3,} SEARCH>?\n", re.MULTILINE)
_DIVIDER = re.compile(r"^(?:={3,}|[+>]{3,} REPLACE>?)(?:\n|\Z)", re.MULTILINE)

_EXITED = re.compile(r"Command (?:failed with |executed successfully \()exit code (-?\d{1,10})\)?\.\n?(?:Output:\n)?")
# How a result starts, and what it means. Any other is a success, except that of a command.
_OPENINGS: dict[str, Status] = {
    "The user denied this": "denied",
    "Skipping tool": "denied",
    "Tool was interrupted and not executed": "denied",
    "Command execution blocked": "denied",
    "Command was cancelled": "interrupted",
    "Task was interrupted": "interrupted",
    "Command terminated by signal": "failed",
    "Command execution timed out": "failed",
    "The tool execution failed": "failed",
    "Error:": "failed",
}


def split_reply(text: str) -> Iterator[str | tuple[str, Record]]:
    """A reply's prose, and the name and arguments of each call that is written into it as XML."""
    position = 0
    while (call := _XML_CALL.search(text, position)) and (end := text.find(f"</{call[1]}>", call.end())) >= 0:
        yield text[position : call.start()]
        yield call[1], _xml_arguments(text[call.end() : end])
        position = end + len(f"</{call[1]}>")
    yield text[position:]


def _xml_arguments(body: str) -> Record:
    """Values are not escaped, so a file's content may hold any tag, and ends at the last that closes it."""
    arguments, position = {}, 0
    while tag := _XML_ARGUMENT.search(body, position):
        end = (body.rfind if tag[1] == "content" else body.find)(f"</{tag[1]}>", tag.end())
        if end < 0:
            break
        arguments[tag[1]], position = body[tag.end() : end].strip(), end
    return arguments


def task_call_events(call_id: str, name: str, arguments: Record) -> Iterator[Event]:
    if name in REPLIES:
        yield Event(type="agent_message", text=arguments.get(REPLIES[name]) or "")
    elif name == "use_mcp_tool":
        server, tool = arguments.get("server_name") or "", arguments.get("tool_name") or name
        yield from call_events({}, tool, arguments.get("arguments"), server=server, call_id=call_id)
    else:
        diff = _diff(arguments.get("diff") or "") if name == "replace_in_file" else ""
        yield from call_events(_TOOLS, name, arguments, call_id=call_id, diff=diff)


def _diff(blocks: str) -> str:
    sides = (_DIVIDER.split(block) for block in _REPLACEMENT.split(blocks)[1:])
    return "\n".join(replacement_diff(each[0], each[1]) for each in sides if len(each) > 1)


def task_result(call_id: str, name: str, text: str) -> Result:
    is_command = name == "execute_command"
    if is_command and (exited := _EXITED.match(text)):
        code = int(exited[1])
        return Result(call_id=call_id, status=exit_status(code), exit_code=code, output=text[exited.end() :])
    # "Command executed." says only that the terminal went quiet: older versions wrote it for failures too.
    otherwise: Status = "unknown" if is_command else "ok"
    status = next((status for opening, status in _OPENINGS.items() if text.startswith(opening)), otherwise)
    return Result(
        call_id=call_id, status=status, output=text.removeprefix("Command executed.").removeprefix("\nOutput:\n")
    )
