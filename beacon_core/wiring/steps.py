"""Planning what `beacon setup` and `beacon skills` change, so that it can be shown before it is done."""

import json
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from attrs import frozen

from beacon_core import atomic, database
from beacon_core.environment import Environment
from beacon_core.errors import BeaconError
from beacon_core.interfaces import McpConfig, Wiring
from beacon_core.wiring.configs import Config

MARKER = ".beacon-managed"


@frozen(kw_only=True)
class Step:
    path: Path
    summary: str
    harness: str = ""
    apply: Callable[[], None] | None = None
    """None when there is nothing to do."""
    failed: bool = False


def server_command() -> list[str]:
    """By absolute path, since editors start servers without the shell's PATH."""
    script = shutil.which("beacon", path=Path(sys.executable).parent)
    return [*([script] if script else [sys.executable, "-m", "beacon_core"]), "mcp", "serve"]


def mcp_steps(wirings: Mapping[str, Wiring], environment: Environment, *, undo: bool) -> Iterator[Step]:
    for harness, wiring in wirings.items():
        if spec := wiring.mcp:
            try:
                summary, apply = (_unregister if undo else _register)(spec, environment)
                yield Step(path=spec.path, harness=harness, summary=summary, apply=apply)
            except BeaconError as error:
                yield Step(path=spec.path, harness=harness, summary=str(error), failed=True)


def skill_folders(wirings: Iterable[Wiring], environment: Environment) -> list[Path]:
    return list(dict.fromkeys(each.user_skills or environment.home / ".agents" / "skills" for each in wirings))


def skill_steps(folders: Iterable[Path], *, undo: bool) -> Iterator[Step]:
    for folder in folders:
        for name, files in bundled_skills().items():
            path = folder / name
            if (path.exists() or path.is_symlink()) and (path.is_symlink() or not (path / MARKER).is_file()):
                yield Step(path=path, summary="left alone, as Beacon did not install it")
            elif undo and path.exists():
                yield Step(path=path, summary="remove the skill", apply=partial(shutil.rmtree, path))
            elif not undo and path.exists() and _files(path) == files:
                yield Step(path=path, summary="the skill is up to date")
            elif not undo:
                yield Step(path=path, summary="install the skill", apply=partial(_install, path, files))


def bundled_skills() -> dict[str, dict[str, str]]:
    package = Path(__file__).parent.parent
    # A wheel carries them; an editable install reads the repository's.
    root = next(each for each in (package / "bundled_skills", package.parent / "agent-skills/skills") if each.is_dir())
    marker = {MARKER: "Installed by Beacon, which may update or remove this folder.\n"}
    return {each.name: _files(each) | marker for each in sorted(root.iterdir()) if each.is_dir()}


def _files(folder: Path) -> dict[str, str]:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8", "replace") for path in paths}


def _install(path: Path, files: Mapping[str, str]) -> None:
    if not atomic.create_folder(path, files):
        for name, text in files.items():
            atomic.write_file(path / name, text)
        for name in _files(path).keys() - files.keys():
            (path / name).unlink()


def _register(spec: McpConfig, environment: Environment) -> tuple[str, Callable[[], None] | None]:
    config, ours = Config(spec), _registered(environment)
    # Some harnesses strip the environment of a server.
    variables = {"BEACON_HOME": str(environment.beacon_home)} if environment.path("BEACON_HOME") else {}
    command = server_command() + (["--log-path", str(environment.log_path)] if environment.log_path else [])
    if config.entry is not None:
        if str(spec.path) not in ours:
            return "keeping the `beacon` MCP server that is already there", None
        if config.command()[0] == command and variables.items() <= config.command()[1].items():
            return "the MCP server is registered", None

    def edit(current: Config) -> str:
        kept = current.entry if isinstance(current.entry, dict) else {}
        return current.with_entry(kept | current.wanted_entry(command, current.command()[1] | variables))

    def apply() -> None:
        # Read again: the harness may have written its file while the person was deciding.
        current = Config(spec)
        text = edit(current)
        _remember(
            environment, {str(spec.path): -1 if current.text is None else current.depth} | _registered(environment)
        )
        _write(spec.path, text)

    edit(config)
    return f"register the MCP server ({' '.join(command)})", apply


def _unregister(spec: McpConfig, environment: Environment) -> tuple[str, Callable[[], None] | None]:
    depth = _registered(environment).get(str(spec.path))
    if depth is None or Config(spec).entry is None:
        return "setup registered nothing here", None

    def apply() -> None:
        text = Config(spec).without_entry(max(depth, 0))
        if depth < 0 and text.strip() in ("", "{}"):
            spec.path.unlink()
        else:
            _write(spec.path, text)
        _remember(environment, {path: n for path, n in _registered(environment).items() if path != str(spec.path)})

    return "remove the MCP server", apply


def _write(path: Path, text: str) -> None:
    """Through a link, as dotfile managers make, and with the permissions that it had."""
    path = path.resolve()
    mode = path.stat().st_mode & 0o777 if path.exists() else 0o600
    atomic.write_file(path, text, mode)
    path.chmod(mode)


def _registered(environment: Environment) -> dict[str, int]:
    """For each file that setup changed, how many tables it already had; -1 if the file itself is ours."""
    path = environment.beacon_home / "setup.json"
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (ValueError, TypeError) as error:
        raise BeaconError(f"{path} is not valid JSON; delete it and run `beacon setup` again") from error


def _remember(environment: Environment, registered: Mapping[str, int]) -> None:
    database.make_private_folder(environment.beacon_home)
    atomic.write_file(environment.beacon_home / "setup.json", json.dumps(registered, indent=2), 0o600)
