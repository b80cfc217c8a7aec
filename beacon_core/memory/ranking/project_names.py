"""What a project is called. Its name and its module's path are in most of its errors, whatever they are about."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from beacon_core.model.project import Project
from beacon_core.text.regex import lazy
from beacon_core.traces.projects import remote_key

_TOML_NAME = lazy(r"""^name *= *["']([^"'\n]+)""", re.MULTILINE)
# The first match in each is the name of the package at the repository's root.
_MANIFESTS = {
    "go.mod": lazy(r'^module[ \t]+"?([^\s"]+)', re.MULTILINE),
    "package.json": lazy(r'^\{[^{]*?"name" *: *"([^"]+)"'),
    "pyproject.toml": _TOML_NAME,
    "Cargo.toml": _TOML_NAME,
}
_MANIFEST_HEAD = 4000
_LONGEST_NAME = 100


def names_of(project: Project, root: Path | None = None) -> frozenset[str]:
    """Return the names of its folder, its remote and its owner, and those that the manifests in `root` declare."""
    paths = [*_declared(root)] if root else []
    if project.remote_url:
        paths.append(remote_key(project.remote_url))
    names = {project.name, *(name for path in paths for name in _owner_and_name(path))}
    return frozenset(name for name in names if 0 < len(name) <= _LONGEST_NAME)


def without_names(text: str, names: Collection[str]) -> str:
    """Remove each name, however its parts are joined, with any path before it, such as `github.com/acme/`."""
    spellings = {r"[-_. ]?".join(parts) for name in names if (parts := re.findall(r"[^\W_]+", name))}
    if not spellings:
        return text
    # In reverse order, `shop-api` is tried before `shop`.
    name = "|".join(sorted(spellings, reverse=True))
    path = r"(?<![\w@~./\\:-])[\w@~./\\:-]*[./\\:]"
    return re.sub(rf"(?:{path})?(?<![^\W_])(?:{name})(?![^\W_])", " ", text, flags=re.IGNORECASE | re.ASCII)


def _declared(root: Path) -> Iterator[str]:
    for file, pattern in _MANIFESTS.items():
        # A name only sharpens `strong`, so a manifest that cannot be read is no reason to fail.
        with suppress(OSError):
            if (root / file).is_file():
                with (root / file).open(encoding="utf-8-sig", errors="replace") as stream:
                    if found := pattern.search(stream.read(_MANIFEST_HEAD)):
                        yield found[1]


def _owner_and_name(path: str) -> list[str]:
    """`acme` and `shop`, from `github.com/acme/shop/v2` or `@acme/shop`."""
    parts = path.removeprefix("@").split("/")
    if len(parts) > 1 and parts[-1].startswith("v") and parts[-1][1:].isdigit():
        parts.pop()
    if len(parts) > 1 and "." in parts[0]:
        parts.pop(0)
    is_on_disk = not parts[0] or parts[0].endswith(":")
    return parts[-1:] if is_on_disk else parts[-2:]
