"""Git's config files, parsed by dulwich.

Includes are followed here, because dulwich would take `~` from the process and open whatever a path names.
"""

from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from pathlib import Path

from dulwich.config import ConfigFile, StackedConfig, apply_instead_of, match_glob_pattern

from beacon_core.traces.git import Checkout, read

_DEEPEST_INCLUDE = 10
_LARGEST_FILE = 1 << 20


class Settings:
    """Those that apply in a checkout or, without one, anywhere."""

    def __init__(
        self, user_files: Sequence[Path], checkout: Checkout | None, home: Path, warn: Callable[[str], None]
    ) -> None:
        self._checkout = checkout
        self._home = home
        self._warn = warn
        self._seen: set[Path] = set()
        self._own: list[ConfigFile] = []
        if checkout:
            # Before the user's files, whose includes may depend on its remotes.
            self._own = list(self._with_includes(checkout.common / "config"))
        self._all = StackedConfig([*(each for path in user_files for each in self._with_includes(path)), *self._own])

    def remotes(self) -> list[tuple[str, str]]:
        """Each name, with each of its URLs."""
        return [pair for config in self._own for pair in _values(config, b"remote", b"url")]

    def rewritten(self, url: str) -> str:
        return apply_instead_of(self._all, url) if url else ""

    def _with_includes(self, path: Path, depth: int = 0) -> Iterator[ConfigFile]:
        if path in self._seen or depth > _DEEPEST_INCLUDE:
            return
        self._seen.add(path)
        try:
            config = ConfigFile.from_file(BytesIO(read(path, _LARGEST_FILE).encode()), expand_includes=False)
        except (ValueError, IndexError):
            # The library's message quotes the line, which may hold a token.
            self._warn(f"{path} is not a valid git config file, so its remotes and URL rules are ignored; correct it")
            return
        if (b"url",) in config:  # Git passes over a rule that names no URL, where dulwich raises.
            del config[(b"url",)]
        yield config
        included = [name for _, name in _values(config, b"include", b"path")]
        included += [name for condition, name in _values(config, b"includeif", b"path") if self._holds(condition, path)]
        for name in included:
            yield from self._with_includes(self._located(name, path), depth + 1)

    def _holds(self, condition: str, written_in: Path) -> bool:
        kind, _, pattern = condition.partition(":")
        pattern += "**" * pattern.endswith("/")
        if not self._checkout:
            return False
        if kind == "onbranch":
            return match_glob_pattern(self._checkout.branch(), pattern)
        if kind == "hasconfig" and pattern.startswith("remote.*.url:"):
            return any(match_glob_pattern(url, pattern.partition(":")[2]) for _, url in self.remotes())
        if pattern.startswith(("~/", "./")):
            pattern = (self._home if pattern[0] == "~" else written_in.parent).resolve().as_posix() + pattern[1:]
        elif not Path(pattern).is_absolute():
            pattern = f"**/{pattern}"
        gitdir = self._checkout.gitdir.as_posix()
        if kind == "gitdir/i":
            return match_glob_pattern(gitdir.lower(), pattern.lower())
        return kind == "gitdir" and match_glob_pattern(gitdir, pattern)

    def _located(self, name: str, written_in: Path) -> Path:
        return self._home / name[2:] if name.startswith("~/") else written_in.parent / name


def _values(config: ConfigFile, section: bytes, setting: bytes) -> Iterator[tuple[str, str]]:
    """Each value, after the name of its subsection."""
    for each in config.sections():
        if each[0].lower() == section:
            name = b"".join(each[1:]).decode(errors="replace")
            yield from (
                (name, value.decode(errors="replace")) for key, value in config.items(each) if key.lower() == setting
            )
