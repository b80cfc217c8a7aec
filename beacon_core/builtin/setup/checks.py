"""What `status` and `doctor` say of each harness's MCP server and skills."""

import os
from pathlib import Path

from beacon_core import App, BeaconError, Check, Problem, Report, Wiring
from beacon_core.builtin.setup import bundle, steps
from beacon_core.builtin.setup.configs import Config
from beacon_core.toolkit.files import present
from beacon_core.toolkit.machine import probe
from beacon_core.toolkit.text import Json, describe


class NotSetUp(Check):
    """Reads each harness's config, and starts no server."""

    name = "setup"
    commands = ("status",)
    priority = 10

    def run(self, app: App, root: Path | None) -> Report:
        names = [
            name
            for name, wiring in app.wirings().items()
            if wiring.present
            and wiring.mcp
            and (Config(wiring.mcp).entry is None or any(steps.outdated(wiring, app.environment)))
        ]
        text = f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} not set up for this Beacon"
        return Report(problems=[Problem(problem=text, command="beacon setup", count=len(names))] if names else [])


class WorkingServers(Check):
    name = "wiring"
    commands = ("doctor",)

    def run(self, app: App, root: Path | None) -> Report:
        states = _states(app)
        return Report(
            problems=[Problem(problem=f"{name}: {each['error']}") for name, each in states.items() if "error" in each],
            notes=[f"{name}: {_line(each)}" for name, each in states.items()],
            details=states,
        )


def _states(app: App) -> dict[str, Json]:
    """Return the state of each harness's MCP server. A command that several register is started once."""
    errors: dict[str, str] = {}
    found = {}
    for harness, wiring in app.wirings().items():
        if not (wiring.present and wiring.mcp):
            continue
        command: list[str] = []
        try:
            command, variables = Config(wiring.mcp).command()
            if command and (key := repr((command, variables))) not in errors:
                errors[key] = _start(command, {**app.environment.variables, **variables})
            error = errors[key] if command else ""
        except BeaconError as unreadable:
            error = str(unreadable)
        folder = steps.skill_folder(wiring, app.environment)
        found[harness] = {
            "config": str(wiring.mcp.path),
            "command": command,
            "connected": bool(command) and not error,
            "skills": [name for name in bundle.bundled_skills() if os.path.isdir(folder / name)],  # noqa: PTH112
            "outdated": _outdated(app, wiring),
        } | present(error=error)
    return found


def _line(state: Json) -> str:
    server = "answers" if state["connected"] else "does not work" if "error" in state else "is not registered"
    advice = "" if state["connected"] and state["skills"] else "; run `beacon setup`, unless you installed the plugin"
    summary = f"MCP server {server}, {len(state['skills'])} skills installed{advice}"
    return "\n".join([summary, *(f"  Outdated: {each}" for each in state["outdated"])])


def _outdated(app: App, wiring: Wiring) -> list[str]:
    try:
        return list(steps.outdated(wiring, app.environment))
    except (BeaconError, OSError) as error:
        app.warn(f"cannot tell whether the wiring is up to date: {describe(error)}")
        return []


def _start(command: list[str], variables: dict[str, str]) -> str:
    try:
        tools = probe(command, variables, Path.cwd()).tools
    except BeaconError as error:
        return str(error)
    return "" if "get_memory_context" in tools else f"`{' '.join(command)}` is not Beacon's server; remove that entry"
