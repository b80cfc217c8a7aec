"""`beacon status`."""

from beacon_core import App, command
from beacon_core.toolkit.text import count


@command("status", project=True, traces=True)
def status(app: App) -> None:
    """Say what needs attention in this project, each with its command."""
    data = app.status()
    lines = [f"{data['project']}: {count(data['lessons'], 'approved lesson')}", ""]
    for each in data["todo"]:
        lines += [f"{each['sentence']}.", f"    {each['command']}"] if each["command"] else [each["sentence"]]
    app.emit(data, lines if data["todo"] else [*lines, "Nothing needs attention."])
