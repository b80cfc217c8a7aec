"""How this copy of Beacon was installed, and so which command adds a plugin to it.

Our packages are on no registry, so a command names the clone, git URL or folder of wheels that the core came from.
"""

import json
import shlex
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import Distribution, distribution, entry_points
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit
from urllib.request import url2pathname

from attrs import frozen

from beacon_core.registry import GROUP
from beacon_core.services import uv_receipt

_PIPX_METADATA = "pipx_metadata.json"
_TEST_TOOLS = ("pytest", "hypothesis")
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError)


@frozen(kw_only=True)
class Origin:
    """Where the core came from, by its `direct_url.json` (PEP 610)."""

    clone: Path | None = None
    wheel: Path | None = None
    editable: bool = False
    git_url: str = ""
    commit: str = ""
    requested_revision: str = ""

    @classmethod
    def of(cls, core: Distribution) -> Self:
        record = json.loads(core.read_text("direct_url.json") or "{}")
        url = record.get("url", "")
        if git := record.get("vcs_info"):
            return cls(git_url=url, commit=git["commit_id"], requested_revision=git.get("requested_revision", ""))
        if not url.startswith("file:"):
            return cls()
        path = Path(url2pathname(urlsplit(url).path))
        if "dir_info" in record:
            return cls(clone=path, editable=bool(record["dir_info"].get("editable")))
        return cls(wheel=path)


@frozen(kw_only=True)
class Installation:
    python: str
    origin: Origin
    uses_uv: bool
    """Directly, or as pipx's backend."""
    pipx_name: str = ""
    uv_tool: uv_receipt.Receipt | None = None

    @classmethod
    def current(cls) -> Self:
        prefix, core = Path(sys.prefix), distribution("beacon-core")
        origin, receipt = Origin(), None
        # The advice is part of another error's message. Without these files it is plainer, and still works.
        with suppress(*_UNREADABLE):
            origin = Origin.of(core)
        with suppress(*_UNREADABLE):
            receipt = uv_receipt.read(prefix / uv_receipt.NAME)
        return cls(
            python=sys.executable,
            origin=origin,
            uses_uv=(core.read_text("INSTALLER") or "").strip() == "uv",
            pipx_name=prefix.name if (prefix / _PIPX_METADATA).exists() else "",
            uv_tool=receipt,
        )

    @property
    def caveat(self) -> str:
        """What a person must add to one of these commands."""
        incomplete = self.uv_tool and not self.uv_tool.complete
        return ", adding the other options that you installed Beacon with" if incomplete else ""

    def advice(self, plugin: str) -> str:
        """How to add one of Beacon's own plugins, such as `harness_codex`."""
        package, missing_clone = self._package(plugin)
        command = _shell_line(self._adding(package, editable=self.origin.editable))
        condition = f", once a clone of Beacon is at {missing_clone}" if missing_clone else ""
        # A second command that was printed beside this one would undo it.
        several = " (for several plugins, repeat the last flag)" if self.uv_tool else ""
        return f"install {_distribution_of(plugin)} with `{command}`{condition}{self.caveat}{several}"

    def commands_to_develop(self, folder: Path) -> list[str]:
        """Install the plugin in `folder` so that edits count at once, and run its tests."""
        plugin = self._adding(str(folder), editable=True)
        if self.uv_tool:
            installs = [[*plugin, *(word for tool in _TEST_TOOLS for word in ("--with", tool))]]
        elif self.pipx_name:  # Its --editable would apply to every package named.
            installs = [plugin, ["pipx", "inject", self.pipx_name, *_TEST_TOOLS]]
        else:
            installs = [[*plugin, *_TEST_TOOLS]]
        return [_shell_line(words) for words in (*installs, [self.python, "-m", "pytest", str(folder)])]

    def _adding(self, package: str, *, editable: bool) -> list[str]:
        """Without --no-sources, uv takes a plugin in a clone for part of its workspace, and replaces the core."""
        if self.uv_tool:
            # There the core is asked for too, and its extras need the workspace.
            sources = [] if self.origin.git_url or self.origin.clone else ["--no-sources"]
            flag = "--with-editable" if editable else "--with"
            return ["uv", "tool", "install", *self.uv_tool.arguments, *sources, flag, package]
        if self.pipx_name:
            installer = ["pipx", "inject", self.pipx_name, *(["--pip-args=--no-sources"] if self.uses_uv else [])]
        elif self.uses_uv:
            installer = ["uv", "pip", "install", "--python", self.python, "--no-sources"]
        else:
            installer = [self.python, "-m", "pip", "install"]
        return [*installer, *(["--editable"] if editable else []), package]

    def _package(self, plugin: str) -> tuple[str, Path | None]:
        """What to install, and the clone that must be made first, if any."""
        origin = self.origin
        if origin.git_url:
            # uv resolves a tool's core again, and refuses two spellings of its revision.
            revision = origin.requested_revision if self.uv_tool else origin.commit
            return f"git+{origin.git_url}{f'@{revision}' if revision else ''}#subdirectory=plugins/{plugin}", None
        if origin.wheel and (wheels := sorted(origin.wheel.parent.glob(f"beacon_{plugin}-*.whl"))):
            return str(wheels[-1]), None
        clone = origin.clone or Path("/path/to/beacon")
        folder = clone / "plugins" / plugin
        return str(folder), None if folder.is_dir() else clone


def install_hint(plugin: str) -> str:
    """The next step when one of Beacon's own plugins is wanted and is not in use."""
    if plugin in entry_points(group=GROUP).names:
        return f"{_distribution_of(plugin)} is installed but disabled or broken, and `beacon plugins` says which"
    return Installation.current().advice(plugin)


def _shell_line(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def _distribution_of(plugin: str) -> str:
    return "beacon-" + plugin.replace("_", "-")
