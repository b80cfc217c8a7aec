"""How a shell command ended. The call's status is `success` whatever the exit code, which is only in the text."""

import re

from beacon_core import Event, Status, exit_status

# In the order they are written. 0.23 writes them all; 0.36 leaves out those with nothing to say.
_TRAILERS = {
    "Exit Code": re.compile(r"-?\d{1,10}|\(none\)"),
    "Signal": re.compile(r"\d+|SIG\w+|\(none\)"),
    "Background PIDs": re.compile(r"[\d, ]+|\(none\)"),
    "Process Group PGID": re.compile(r"\d+|\(none\)"),
}
_OLD_HEADING = re.compile(r"\ACommand: .*?\nDirectory: [^\n]*\n(?=Output: )", re.DOTALL)
_STOPPED = ("Command was cancelled", "Command terminated by signal")
_TIMED_OUT = "Command was automatically cancelled"
_BACKGROUND = ("Command moved to background", "Command is running in background")
_USER_COMMAND = re.compile(
    r"I ran the following shell command:\n```sh\n"
    r"(?>(.*?)\n```\n\nThis produced the following result:\n```\n)(.*)\n```\s*",
    re.DOTALL,
)
_USER_EXIT = re.compile(r"Command exited with code (-?\d{1,10})\.\n?")


def command_outcome(text: str) -> tuple[Status, int | None, str]:
    """The status, exit code and output of the agent's command."""
    if text.startswith(_STOPPED):
        return "interrupted", None, text
    if text.startswith(_TIMED_OUT):
        return "failed", None, text
    if text.startswith(_BACKGROUND):
        return "unknown", None, text
    text, old = _OLD_HEADING.subn("", text.rstrip("\n"))
    found = {}
    for label, pattern in reversed(_TRAILERS.items()):
        rest, separator, value = text.rpartition(f"\n{label}: ")
        if separator and pattern.fullmatch(value):
            text, found[label] = rest, value
    # A missing code means 0 only in the program's own report, not in a summary or a masked copy of it.
    whole = text.startswith("Output: ") or "Process Group PGID" in found
    output = text.removeprefix("Output: ")
    if old:
        output = output.removesuffix("\nError: (none)")
    if output == "(empty)":
        output = ""
    if found.get("Signal", "0") not in ("0", "(none)"):
        return "interrupted", None, output
    stated = found.get("Exit Code", "0" if whole else "(none)")
    code = None if stated == "(none)" else int(stated)
    return exit_status(code), code, output


def user_command(text: str, timestamp: str, key: str = "", shell: str = "") -> Event | None:
    """The person's own `!command`, if this text reports one."""
    if not (report := _USER_COMMAND.fullmatch(text)):
        return None
    command, output = report.groups()
    code: int | None = 0
    if exited := _USER_EXIT.match(output):
        code, output = int(exited[1]), output[exited.end() :]
    elif output.startswith(_STOPPED + _BACKGROUND):
        code = None
    status = "interrupted" if code is None and output.startswith(_STOPPED) else exit_status(code)
    return Event(
        type="command", command=command, shell=shell, by_user=True,
        status=status, exit_code=code, output=output, timestamp=timestamp, key=key,
    )  # fmt: skip
