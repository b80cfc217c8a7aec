"""The part of `beacon doctor` that starts each registered MCP server, and finds outdated wiring and skills."""

import os
from pathlib import Path

from beacon_core.errors import BeaconError, describe
from beacon_core.model.codec import present
from beacon_core.model.wiring import Wiring
from beacon_core.services.app import Beacon
from beacon_core.traces.views import Json
from beacon_core.wiring import bundle, steps
from beacon_core.wiring.configs import Config


def check_wiring(beacon: Beacon) -> dict[str, Json]:
    """By harness. A command that several register is started once."""
    errors: dict[str, str] = {}
    found = {}
    for harness, wiring in beacon.wirings().items():
        if not (wiring.present and wiring.mcp):
            continue
        command: list[str] = []
        try:
            command, variables = Config(wiring.mcp).command()
            if command and (key := repr((command, variables))) not in errors:
                errors[key] = _start(command, {**beacon.environment.variables, **variables})
            error = errors[key] if command else ""
        except BeaconError as unreadable:
            error = str(unreadable)
        folder = steps.skill_folder(wiring, beacon.environment)
        found[harness] = {
            "config": str(wiring.mcp.path),
            "command": command,
            "connected": bool(command) and not error,
            "skills": [name for name in bundle.bundled_skills() if os.path.isdir(folder / name)],  # noqa: PTH112
            "outdated": _outdated(beacon, wiring),
        } | present(error=error)
    return found


def wiring_line(state: Json) -> str:
    server = "answers" if state["connected"] else "does not work" if "error" in state else "is not registered"
    advice = "" if state["connected"] and state["skills"] else "; run `beacon setup`, unless you installed the plugin"
    summary = f"  MCP server {server}, {len(state['skills'])} skills installed{advice}"
    return "\n".join([summary, *(f"  Outdated: {each}" for each in state["outdated"])])


def _outdated(beacon: Beacon, wiring: Wiring) -> list[str]:
    try:
        return list(steps.outdated(wiring, beacon.environment))
    except (BeaconError, OSError) as error:
        beacon.warn(f"cannot tell whether the wiring is up to date: {describe(error)}")
        return []


def _start(command: list[str], variables: dict[str, str]) -> str:
    from beacon_core.mcp.probe import probe

    try:
        tools = probe(command, variables, Path.cwd()).tools
    except BeaconError as error:
        return str(error)
    return "" if "get_memory_context" in tools else f"`{' '.join(command)}` is not Beacon's server; remove that entry"
