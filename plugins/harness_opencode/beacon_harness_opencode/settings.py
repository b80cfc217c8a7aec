"""Where OpenCode 1.19.5 keeps its settings, and the custom commands that they define."""

from collections.abc import Iterable
from pathlib import Path

from beacon_core import Environment, Record, read_settings, read_templates


def user_folders(environment: Environment) -> list[Path]:
    """Return the usual folder, and then `OPENCODE_CONFIG_DIR` if that is set. The settings of both apply."""
    usual = (environment.path("XDG_CONFIG_HOME") or environment.home / ".config") / "opencode"
    return list(dict.fromkeys((usual, environment.path("OPENCODE_CONFIG_DIR") or usual)))


def settings(folders: Iterable[Path]) -> list[Record]:
    return [read_settings(folder / name) for folder in folders for name in ("opencode.json", "opencode.jsonc")]


def command_templates(cwd: str, root: str) -> dict[str, str]:
    """Return the person's own commands and those of the session's repository, as they are today."""
    places = [each for each in (Path(root), *reversed(Path(cwd).parents), Path(cwd)) if each.is_absolute()]
    environment = Environment.current()
    folders = [*user_folders(environment), *(each / ".opencode" for each in (environment.home, *places))]
    found = read_templates(folder / name for folder in folders for name in ("command", "commands"))
    for commands in (each.get("command") for each in settings([*folders, *places])):
        for name, command in commands.items() if isinstance(commands, dict) else ():
            if isinstance(command, dict) and isinstance(template := command.get("template"), str):
                found[name] = template
    return found
