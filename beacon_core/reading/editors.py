"""Where VS Code and the editors built on it keep things, and how they spell paths. For normalizers."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from beacon_core.environment import Environment

_DRIVE = re.compile("/[A-Za-z]:")


def editor_folder(environment: Environment, name: str) -> Path:
    """The `User` folder of the editor whose data folder has this name, such as `Code` or `Cursor`."""
    if environment.platform == "darwin":
        parent = environment.home / "Library" / "Application Support"
    elif environment.platform == "win32":
        parent = environment.path("APPDATA") or environment.home / "AppData" / "Roaming"
    else:
        parent = environment.path("XDG_CONFIG_HOME") or environment.home / ".config"
    return parent / name / "User"


def uri_path(uri: str | Mapping[str, Any] | None) -> str:
    """The path in a `file:` or `vscode-remote:` URI, given as text or as VS Code's object."""
    if isinstance(uri, Mapping):
        scheme, host, path = uri.get("scheme", "file"), uri.get("authority"), uri.get("path") or ""
        # A Windows window spells a remote machine's fsPath with backslashes, so only a local one is used.
        if scheme == "file" and uri.get("fsPath"):
            host, path = "", uri["fsPath"]
    else:
        parts = urlsplit(uri or "")
        scheme, host, path = parts.scheme, parts.netloc, unquote(parts.path)
    if scheme == "file" and host:
        return f"//{host}{path}"
    return path[1:].replace("/", "\\") if _DRIVE.match(path) else path
