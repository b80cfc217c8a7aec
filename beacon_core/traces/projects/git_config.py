"""A checkout's remote, as git resolves it: through includes and `insteadOf`, and then ssh's aliases.

dulwich parses the files. Includes are followed here, because it would take `~` from the process and open whatever a
path names. Nothing that a config names is ever run.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from io import BytesIO
from pathlib import Path

from dulwich.config import ConfigFile, StackedConfig, apply_instead_of, match_glob_pattern

from beacon_core.environment import Environment
from beacon_core.traces.git import Checkout, read
from beacon_core.traces.projects import remotes, ssh

_DEEPEST_INCLUDE = 10
_LARGEST_FILE = 1 << 20


class Remotes:
    """Resolves remotes' URLs with the user's git and ssh settings."""

    def __init__(self, environment: Environment, warn: Callable[[str], None]) -> None:
        self._environment = environment
        self._warn = warn
        self._resolved: dict[str, str] = {}

    def of(self, checkout: Checkout) -> str:
        """Return the URL that git fetches from `origin`, or else from the first remote."""
        settings = _Settings(self._environment, checkout, self._warn)
        urls = settings.remotes()
        chosen = next((url for name, url in urls if name == "origin"), urls[0][1] if urls else "")
        return self.with_real_host(settings.rewritten(chosen.strip()))

    def resolved(self, url: str) -> str:
        """Resolve a URL that was stored as it was written, by the user's settings alone."""
        if url not in self._resolved:
            bare = url.partition(" #")[0].partition(" ;")[0]  # 0.1.0 took a comment for part of the URL.
            self._resolved[url] = self.with_real_host(self._user_settings.rewritten(bare))
        return self._resolved[url]

    def with_real_host(self, url: str) -> str:
        """Return `url` with an ssh alias replaced by the host that it stands for."""
        host = remotes.ssh_host(url)
        return remotes.with_host(url, ssh.real_host(host, self._aliases)) if host else url

    @cached_property
    def _user_settings(self) -> "_Settings":
        return _Settings(self._environment, None, self._warn)

    @cached_property
    def _aliases(self) -> list[ssh.Alias]:
        return ssh.read_aliases(self._environment.home)


class _Settings:
    """The git settings that apply in a checkout or, without one, anywhere."""

    def __init__(self, environment: Environment, checkout: Checkout | None, warn: Callable[[str], None]) -> None:
        self._checkout = checkout
        self._home = environment.home
        self._warn = warn
        self._seen: set[Path] = set()
        self._own: list[ConfigFile] = []
        if checkout:
            # Before the user's files, whose includes may depend on its remotes.
            self._own = list(self._with_includes(checkout.common / "config"))
        user = [each for path in _user_files(environment) for each in self._with_includes(path)]
        self._all = StackedConfig([*user, *self._own])

    def remotes(self) -> list[tuple[str, str]]:
        """Return each remote's name with each of its URLs, in the order written."""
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
        included += [
            name for condition, name in _values(config, b"includeif", b"path") if self._condition_holds(condition, path)
        ]
        for name in included:
            yield from self._with_includes(self._located(name, path), depth + 1)

    def _condition_holds(self, condition: str, written_in: Path) -> bool:
        kind, _, pattern = condition.partition(":")
        if pattern.endswith("/"):
            pattern += "**"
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
    """Yield the subsection and the value wherever a setting is given."""
    for each in config.sections():
        if each[0].lower() == section:
            name = b"".join(each[1:]).decode(errors="replace")
            yield from (
                (name, value.decode(errors="replace")) for key, value in config.items(each) if key.lower() == setting
            )


def _user_files(environment: Environment) -> list[Path]:
    """Return the system's and the user's config files, in the order that git reads them."""
    home, files = environment.home, []
    if environment.variables.get("GIT_CONFIG_NOSYSTEM", "").lower() in ("", "0", "false", "no", "off"):
        files.append(environment.path("GIT_CONFIG_SYSTEM") or Path("/etc/gitconfig"))
    if chosen := environment.path("GIT_CONFIG_GLOBAL"):
        return [*files, chosen]
    return [*files, (environment.path("XDG_CONFIG_HOME") or home / ".config") / "git/config", home / ".gitconfig"]
