"""A checkout's remote, as git resolves it: through includes and `insteadOf`, and then ssh's aliases.

The user's files are found through `Environment`. Nothing that a config names is ever run.
"""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from beacon_core.environment import Environment
from beacon_core.text.regex import lazy
from beacon_core.traces.git import Checkout, read
from beacon_core.traces.projects import remotes

if TYPE_CHECKING:
    from beacon_core.traces.projects.ssh import Alias

# A file as git itself writes it, with no comment, quoted value or escape.
_PLAIN = lazy(r'(?:(?:\[\w+(?: "[^"\\\n]*")?\]|\t[\w-]+ = [^"\\#;\n]*)\n)*')
_PLAIN_REMOTE = lazy(r'(?mi)^\[remote "(.*)"\]\n(?:\t.*\n)*?\turl = (.*)')


class Remotes:
    def __init__(self, environment: Environment, warn: Callable[[str], None]) -> None:
        self._environment = environment
        self._warn = warn
        self._resolved: dict[str, str] = {}

    def of(self, checkout: Checkout) -> str:
        """The URL of `origin`, or else of the first remote."""
        text = f"{read(checkout.common / 'config')}\n".lstrip()
        # Recall asks on every call, and importing the library would add a tenth to it.
        if self._user_may_rewrite or _may_rewrite(text) or not _PLAIN.fullmatch(text):
            from beacon_core.traces.projects.git_settings import Settings

            settings = Settings(self._user_files, checkout, self._environment.home, self._warn)
            return self.with_real_host(settings.rewritten(_chosen(settings.remotes())))
        return self.with_real_host(_chosen(_PLAIN_REMOTE.findall(text)))

    def resolved(self, url: str) -> str:
        """For a URL that was stored as it was written, in a repository that may be gone."""
        if url not in self._resolved:
            bare = url.partition(" #")[0].partition(" ;")[0]  # 0.1.0 took a comment for part of the URL.
            self._resolved[url] = self.with_real_host(self._rewrite(bare) if bare and self._user_may_rewrite else bare)
        return self._resolved[url]

    def with_real_host(self, url: str) -> str:
        if not self._aliases or not (host := remotes.ssh_host(url)):
            return url
        from beacon_core.traces.projects import ssh

        return remotes.with_host(url, ssh.real_host(host, self._aliases))

    @cached_property
    def _rewrite(self) -> Callable[[str], str]:
        from beacon_core.traces.projects.git_settings import Settings

        return Settings(self._user_files, None, self._environment.home, self._warn).rewritten

    @cached_property
    def _aliases(self) -> "list[Alias]":
        if "hostname" not in (text := read(self._environment.home / ".ssh/config").lower()) and "include" not in text:
            return []
        from beacon_core.traces.projects import ssh

        return ssh.read_aliases(self._environment.home)

    @cached_property
    def _user_files(self) -> list[Path]:
        """In the order that git reads them."""
        environment, home = self._environment, self._environment.home
        files = []
        if environment.variables.get("GIT_CONFIG_NOSYSTEM", "").lower() in ("", "0", "false", "no", "off"):
            files.append(environment.path("GIT_CONFIG_SYSTEM") or Path("/etc/gitconfig"))
        if chosen := environment.path("GIT_CONFIG_GLOBAL"):
            return [*files, chosen]
        return [*files, (environment.path("XDG_CONFIG_HOME") or home / ".config") / "git/config", home / ".gitconfig"]

    @cached_property
    def _user_may_rewrite(self) -> bool:
        return any(_may_rewrite(read(path)) for path in self._user_files)


def _may_rewrite(text: str) -> bool:
    return "[url" in text.lower() or "[include" in text.lower()


def _chosen(urls: list[tuple[str, str]]) -> str:
    """From each remote's name and URL, in the order written. A remote's first URL is the one that git fetches."""
    return next((url for name, url in urls if name == "origin"), urls[0][1] if urls else "").strip()
