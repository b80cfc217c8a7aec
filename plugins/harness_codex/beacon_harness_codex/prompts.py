"""Telling what a person typed from what Codex sends in their name."""

import re

_INJECTED = re.compile(
    r"<(?:environment_context|user_instructions|INSTRUCTIONS|skill|turn_aborted|user_action|user_shell_command"
    r"|subagent_notification|recommended_plugins|hook_prompt|goal_context"
    r"|codex_internal_context|heartbeat)[ >]"
    r"|# AGENTS\.md instructions"
    r"|Another language model started to solve this problem"
    r"|You were originally given instructions from a user over one or more turns"
    r"|Warning: (?:apply_patch was requested via|The maximum number of unified exec|Your account was flagged)"
)
_ELEMENT = re.compile(r"<([A-Za-z][\w-]*)[ >]")
_IMAGE_MARK = re.compile(r"</?image(?: [^>\n]*)?>")
_IDE_CONTEXT = re.compile(
    r"# (?:Context from my IDE|Files mentioned by|In app browser|Selected text|(?:Diff|Browser) comments"
    r"|Review findings)"
)
_REQUEST = re.compile(r"^#{1,2} My request(?: for Codex)?:[ \t]*", re.MULTILINE)
_INIT = "Generate a file named AGENTS.md that serves as a contributor guide for this repository.\n"


def typed_text(text: str) -> str:
    """The person's own part of a prompt that Codex showed as theirs, or ""."""
    text = text.strip()
    if _INJECTED.match(text):
        return ""
    # The editor extension and the desktop app put open files and attachments first (0.119).
    if _IDE_CONTEXT.match(text) and (request := _REQUEST.search(text)):
        return text[request.end() :].strip()
    return text


def typed_block(text: str) -> str:
    """Likewise for a block sent to the model. New kinds of context keep appearing, each as one element."""
    text = text.strip()
    if (tag := _ELEMENT.match(text)) and text.endswith(f"</{tag[1]}>"):
        return ""
    return "" if _IMAGE_MARK.fullmatch(text) else typed_text(text)


def is_plan(text: str) -> bool:
    """Accepting a plan in the desktop app sends the agent's own words back under this heading."""
    return text.startswith("PLEASE IMPLEMENT THIS PLAN:\n")


def slash_command(text: str) -> str:
    """The command that Codex expanded to this prompt (0.118), or ""."""
    return "/init" if text.startswith(_INIT) else ""
