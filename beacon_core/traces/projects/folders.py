"""Folders as sessions recorded them, which may be by the rules of another system."""

from collections.abc import Iterator
from itertools import takewhile

from beacon_core.environment import Environment
from beacon_core.text.redaction import MARKER
from beacon_core.text.regex import lazy

_MOUNTED_DRIVE = lazy(r"/mnt/([a-zA-Z])(?:/|$)")
_WSL_SHARE = lazy(r"(?i)//wsl(?:\$|\.localhost)/([^/]+)")
_HOME = lazy(r"(?i)(?:[a-z]:|//wsl\.localhost/[^/]+)?(?:/(?:home|users)/[^/]+|/[^/]*)?")
_ROOT_OR_HOME = lazy(r"(?i)(?:[a-z]:|//wsl\.localhost/[^/]+)?(?:/(?:home|users)(?:/[^/]+)?|/root|/tmp)?")


class Folders:
    """Compares folders, and spells them as this machine does. In WSL, `C:/src` is `/mnt/c/src`."""

    def __init__(self, environment: Environment) -> None:
        self._on_windows = environment.platform == "win32"
        self._distribution = "" if self._on_windows else environment.variables.get("WSL_DISTRO_NAME", "").lower()
        self._keys: dict[str, str] = {}
        self._home = self.key(str(environment.home))

    def local(self, path: str) -> str:
        """Return the path that opens this folder on this machine, or `path` itself if none does."""
        path = path.replace("\\\\?\\UNC\\", "\\\\", 1).removeprefix("\\\\?\\")
        slashed = path.replace("\\", "/")
        if self._on_windows and (drive := _MOUNTED_DRIVE.match(path)):
            return f"{drive[1].upper()}:/{path[drive.end() :]}".replace("/", "\\")
        if self._distribution and _has_drive(path):
            return f"/mnt/{path[0].lower()}{slashed[2:]}"
        if self._distribution and (share := _WSL_SHARE.match(slashed)) and share[1].lower() == self._distribution:
            return slashed[share.end() :] or "/"
        return path

    def key(self, path: str) -> str:
        """Return one text for every spelling of a folder, or "" for a redacted path, which may stand for several."""
        if path not in self._keys:
            self._keys[path] = _one_spelling(path_key(self.local(path)))
        return self._keys[path]

    def upwards(self, path: str) -> Iterator[str]:
        """Yield the keys of a folder and of those above it, stopping before a home folder."""
        return takewhile(lambda key: not self._is_home_key(key), self.enclosing(path))

    def holds(self, folder: str, path: str) -> bool:
        """Whether `path` is `folder`, or is in it."""
        return bool(self.key(folder)) and f"{self.key(path)}/".startswith(f"{self.key(folder)}/")

    def is_below(self, path: str, folder: str) -> bool:
        return self.holds(folder, path) and self.key(path) != self.key(folder)

    def is_home(self, path: str) -> bool:
        """Whether it is a home folder, on this machine or another, or lies above one."""
        return MARKER not in path and self._is_home_key(self.key(path))

    def can_be_linked(self, path: str) -> bool:
        """Return False for a root or a home folder. `/app` or `D:\\shop` may be a project, if a person says so."""
        key = self.key(path)
        return MARKER in path or not (f"{self._home}/".startswith(f"{key}/") or _ROOT_OR_HOME.fullmatch(key))

    def enclosing(self, path: str) -> Iterator[str]:
        """Yield the keys of a folder and of all that are above it."""
        key = self.key(path)
        while "/" in key:
            yield key
            key = key.rpartition("/")[0]

    def _is_home_key(self, key: str) -> bool:
        return f"{self._home}/".startswith(f"{key}/") or bool(_HOME.fullmatch(key))


def path_key(path: str) -> str:
    """Return the text that the id of a project with no remote is made from. It must never change."""
    if MARKER in path:
        return ""
    path = path.replace("\\", "/").rstrip("/")
    return path.lower() if _has_drive(path) else path


def is_absolute(path: str) -> bool:
    """Whether the path is absolute on POSIX or on Windows."""
    return path.startswith(("/", "\\\\")) or (_has_drive(path) and path[2:3] in ("/", "\\"))


def _has_drive(path: str) -> bool:
    return path[1:2] == ":"


def _one_spelling(key: str) -> str:
    if key.startswith("/mnt/") and (drive := _MOUNTED_DRIVE.match(key)):
        return f"{drive[1]}:/{key[drive.end() :]}".lower().rstrip("/")
    if key.startswith("//") and (share := _WSL_SHARE.match(key)):
        return f"//wsl.localhost/{share[1].lower()}{key[share.end() :]}"
    return key
