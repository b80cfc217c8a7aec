"""`beacon plugins new`."""

import re
import shlex
import sys
from importlib.resources import files
from pathlib import Path
from string import Template

import click

from beacon_core import App, BeaconError, __version__, command
from beacon_core.toolkit.files import atomic
from beacon_core.toolkit.machine import catalogue
from beacon_core.toolkit.terminal import PATH


@command("new")
@click.argument("kind", type=click.Choice(["harness", "miner", "evaluator", "writer", "redactor", "renderer"]))
@click.argument("name")
@click.option("--directory", type=PATH, help="Where to write it. [./beacon-KIND-NAME]")
def new(app: App, kind: str, name: str, directory: Path | None) -> None:
    """Write a plugin package that installs and passes the conformance kit, ready to be changed."""
    name = name.lower().replace("-", "_")
    if not re.fullmatch(r"[a-z][a-z0-9]*(?:_[a-z0-9]+)*", name):
        raise click.BadParameter("use letters, digits and single dashes, starting with a letter", param_hint="NAME")
    package = f"beacon_{kind}_{name}"
    values = {
        "kind": kind,
        "name": name,
        "package": package,
        "distribution": package.replace("_", "-"),
        "cls": f"{name} {kind}".title().replace("_", "").replace(" ", ""),
        "core": __version__,
        "redacts": "yes" if kind == "redactor" else "no",
    }
    templates = {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        f"{package}/__init__.py": kind,
        f"tests/test_{name}.py": f"{kind}_test",
    } | ({"tests/sessions/example.jsonl": "harness_session"} if kind == "harness" else {})
    folder = (directory or Path(values["distribution"])).absolute()
    if folder.exists() and any(folder.iterdir()):
        raise BeaconError(f"{folder} is not empty; choose another with --directory")
    for path, template in templates.items():
        text = files(__package__).joinpath(f"templates/{template}.txt").read_text(encoding="utf-8")
        atomic.write_file(folder / path, Template(text).substitute(values))
    atomic.write_file(folder / package / "py.typed", "")
    install = [sys.executable, "-m", "pip", "install", "--editable", str(folder), "pytest", "hypothesis"]
    commands = [shlex.join(install), shlex.join([sys.executable, "-m", "pytest", str(folder)])]
    heading = f"Install it beside Beacon, and run its tests (Beacon's {catalogue.OTHER_INSTALLERS}):"
    app.emit(
        {"path": str(folder), "distribution": values["distribution"], "package": package, "next": commands},
        [f"Wrote {folder}", heading, *(f"  {each}" for each in commands)],
    )
