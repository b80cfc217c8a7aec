"""Planning what `setup`, `mcp install` and `skills install` change, so that it can be shown before it is done."""

import json
import shutil
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from pathlib import Path

from attrs import frozen

from beacon_core import BeaconError, Environment, McpConfig, Wiring
from beacon_core.builtin.setup import bundle, record
from beacon_core.builtin.setup.configs import Config
from beacon_core.builtin.setup.record import Registration
from beacon_core.toolkit.files import real, write_through

_Plan = tuple[str, Callable[[], None] | None]


@frozen(kw_only=True)
class Step:
    path: Path
    summary: str
    harness: str = ""
    apply: Callable[[], None] | None = None
    """None when there is nothing to do."""
    failed: bool = False


def server_command() -> list[str]:
    """Return the command that serves MCP, by absolute path, since editors start it without the shell's PATH."""
    script = shutil.which("beacon", path=Path(sys.executable).parent)
    return [*([script] if script else [sys.executable, "-m", "beacon_core"]), "mcp", "serve"]


def setup_steps(chosen: Mapping[str, Wiring], environment: Environment) -> Iterator[Step]:
    yield from register_steps(chosen, environment)
    users: dict[Path, list[str]] = {}
    for harness, wiring in chosen.items():
        users.setdefault(skill_folder(wiring, environment), []).append(harness)
    for folder, harnesses in users.items():
        yield from install_steps(folder, environment, harnesses)


def undo_steps(known: Mapping[str, Wiring], only: Collection[str], environment: Environment) -> Iterator[Step]:
    """Yield the steps that undo setup for the harnesses in `only`, or for all if it is empty."""
    yield from unregister_steps(only, environment)
    users: dict[Path, set[str]] = {}
    for name, harnesses in record.read(environment).skills.items():
        users.setdefault(real(name), set()).update(harnesses)
    for harness, wiring in known.items():
        if wiring.present or harness in only:
            users.setdefault(skill_folder(wiring, environment), set()).add(harness)
    for folder, readers in users.items():
        if not only or (readers and readers <= set(only)):
            yield from removal_steps(folder, environment)


def register_steps(chosen: Mapping[str, Wiring], environment: Environment) -> Iterator[Step]:
    for harness, wiring in chosen.items():
        if spec := wiring.mcp:
            yield _mcp_step(harness, spec.path, partial(_register, harness, spec, environment))


def unregister_steps(only: Collection[str], environment: Environment) -> Iterator[Step]:
    """Yield the steps that remove the MCP server from the harnesses in `only`, or from all if it is empty."""
    for name, ours in record.read(environment).servers.items():
        if not only or ours.harness in only:
            spec = McpConfig(path=Path(name), table=ours.table)
            yield _mcp_step(ours.harness, spec.path, partial(_unregister, spec, ours, environment))


def skill_folder(wiring: Wiring, environment: Environment) -> Path:
    """Return a harness's folder of skills with links followed, since one's is often a link to another's."""
    return real(wiring.user_skills or environment.home / ".agents" / "skills")


def outdated(wiring: Wiring, environment: Environment) -> Iterator[str]:
    """What is installed for a harness, but not as this Beacon would install it. Each has its next step."""
    if wiring.mcp and (config := Config(wiring.mcp)).entry is not None:
        ours = record.read(environment).servers.get(str(wiring.mcp.path))
        is_ours = not _reason_to_keep(config, ours)
        if missing := config.missing_extras() | config.missing_settings():
            step = "run `beacon setup`" if is_ours else "the entry is not setup's, so add that by hand"
            yield f"{wiring.mcp.path} lacks {_listed(missing)}; {step}"
        if is_ours and config.command()[0][: len(server_command())] != server_command():
            yield f"{wiring.mcp.path} starts another copy of Beacon; run `beacon setup` to use this one"
    folder = skill_folder(wiring, environment)
    for name, files in bundle.bundled_skills().items():
        if bundle.is_outdated(folder / name, files):
            changed = bundle.reason_to_keep(folder / name, files)
            step = "you changed it, so move it away and run" if changed else "run"
            yield f"{folder / name} is from another version of Beacon; {step} `beacon skills install`"


def _listed(keys: Mapping[str, object]) -> str:
    return ", ".join(f"{key} = {json.dumps(value)}" for key, value in keys.items())


def install_steps(folder: Path, environment: Environment, harnesses: Collection[str] = ()) -> Iterator[Step]:
    def apply(path: Path, files: Mapping[str, str]) -> None:
        if harnesses:
            with record.changing(environment) as done:
                done.note_folders_for(path)
                done.skills[str(folder)] = sorted({*done.skills.get(str(folder), ()), *harnesses})
        bundle.install(path, files)

    for name, files in bundle.bundled_skills().items():
        path = folder / name
        if reason := bundle.reason_to_keep(path, files):
            yield Step(path=path, summary=f"{reason}; move it away to get Beacon's version")
        elif bundle.files_in(path) == files:
            yield Step(path=path, summary="the skill is up to date")
        else:
            yield Step(path=path, summary="install the skill", apply=partial(apply, path, files))


def removal_steps(folder: Path, environment: Environment) -> Iterator[Step]:
    def apply(path: Path, files: Mapping[str, str]) -> None:
        bundle.remove(path, files)
        with record.changing(environment) as done:
            if not any(folder.glob(f"*/{bundle.MARKER}")):
                done.skills = {name: users for name, users in done.skills.items() if real(name) != folder}
            done.remove_empty_folders()

    for name, files in bundle.bundled_skills().items():
        path = folder / name
        if reason := bundle.reason_to_keep(path, files):
            yield Step(path=path, summary=reason)
        elif path.exists():
            yield Step(path=path, summary="remove the skill", apply=partial(apply, path, files))


def _mcp_step(harness: str, path: Path, plan: Callable[[], _Plan]) -> Step:
    try:
        summary, apply = plan()
    except BeaconError as error:
        return Step(path=path, harness=harness, summary=str(error), failed=True)
    return Step(path=path, harness=harness, summary=summary, apply=apply)


def _reason_to_keep(config: Config, ours: Registration | None) -> str:
    if config.entry is None or (ours and config.command()[0] in ours.commands):
        return ""
    if ours:
        return "left alone, as you changed the command of the `beacon` MCP server"
    return "keeping the `beacon` MCP server that is already there"


def _read_again(spec: McpConfig, ours: Registration | None) -> Config:
    """The harness may have written its file while the person was deciding."""
    config = Config(spec)
    if reason := _reason_to_keep(config, ours):
        raise BeaconError(f"{spec.path}: {reason}")
    return config


def _register(harness: str, spec: McpConfig, environment: Environment) -> _Plan:
    config, ours = Config(spec), record.read(environment).servers.get(str(spec.path))
    # Some harnesses strip the environment of a server.
    variables = {"BEACON_HOME": str(environment.beacon_home)} if environment.path("BEACON_HOME") else {}
    command = server_command() + (["--log-path", str(environment.log_path)] if environment.log_path else [])
    if reason := _reason_to_keep(config, ours):
        return reason, None
    missing = config.missing_extras() | config.missing_settings()
    starts_us = config.command()[0] == command and variables.items() <= config.command()[1].items()
    if starts_us and not missing:
        return "the MCP server is registered", None

    def edit(current: Config) -> str:
        kept = current.entry if isinstance(current.entry, dict) else {}
        tuned = {key: kept[key] for key in spec.extra if key in kept}
        text = current.with_entry(kept | current.wanted_entry(command, current.command()[1] | variables) | tuned)
        return current.with_settings(text, current.missing_settings())

    def apply() -> None:
        current = _read_again(spec, ours)
        text = edit(current)
        with record.changing(environment) as done:
            done.note_folders_for(spec.path)
            new = Registration(harness=harness, table=spec.table, depth=-1 if current.text is None else current.depth)
            registration = done.servers.setdefault(str(spec.path), new)
            if command not in registration.commands:
                registration.commands.append(command)
            registration.settings |= current.missing_settings()
            registration.tables = sorted({*registration.tables, *current.missing_tables()})
        write_through(spec.path, text, private=True)

    edit(config)
    action = "update the MCP server" if starts_us else f"register the MCP server ({' '.join(command)})"
    return action + (f" with {_listed(missing)}" if missing else ""), apply


def _unregister(spec: McpConfig, ours: Registration, environment: Environment) -> _Plan:
    config = Config(spec)
    if reason := _reason_to_keep(config, ours):
        return reason, None

    def apply() -> None:
        current = _read_again(spec, ours)
        text = (current.text or "") if current.entry is None else current.without_entry(max(ours.depth, 0))
        text = current.without_settings(text, ours.settings | {name: {} for name in ours.tables})
        if text != (current.text or ""):
            if ours.depth < 0 and text.strip() in ("", "{}"):
                spec.path.unlink()
            else:
                write_through(spec.path, text, private=True)
        with record.changing(environment) as done:
            done.servers.pop(str(spec.path), None)
            done.remove_empty_folders()

    return "forget the MCP server, which is already gone" if config.entry is None else "remove the MCP server", apply
