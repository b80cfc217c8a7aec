"""Reading and changing files that belong to other people and programs."""

import difflib
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Literal

from attrs import evolve, frozen

from beacon_core.errors import BeaconError, describe
from beacon_core.system import atomic

MAX_BYTES = 4 << 20


@frozen(kw_only=True)
class Edit:
    """A file before and after; None when it does not exist. A link's content is the name that it points to."""

    path: Path
    before: str | None
    after: str | None
    is_link: bool = False

    @property
    def action(self) -> Literal["create", "update", "delete", "link", "unlink"]:
        if self.is_link:
            return "link" if self.after else "unlink"
        return "create" if self.before is None else "delete" if self.after is None else "update"

    def reversed(self) -> "Edit":
        return evolve(self, before=self.after, after=self.before)

    def diff(self, name: str) -> str:
        """Return a unified diff for people to read, without carriage returns."""
        if self.is_link:
            return f"{'+++ new' if self.after else '--- removed'} link {name} -> {self.after or self.before}"
        old, new = ((text or "").splitlines() for text in (self.before, self.after))
        old_name, new_name = ("/dev/null" if text is None else name for text in (self.before, self.after))
        lines = difflib.unified_diff(old, new, old_name, new_name, lineterm="", n=2)
        # An unchanged line may be a whole paragraph, which would push the change off the screen.
        return "\n".join(f"{line[:100]}…" if line.startswith(" ") and len(line) > 100 else line for line in lines)


def real(path: str | Path) -> Path:
    """Return the path with links followed. Unlike `Path.resolve`, it does not raise on a circle of links."""
    return Path(os.path.realpath(path))


def read(path: Path) -> str | None:
    """Return a file's text, or None if it is no file. `write_through` restores any bytes that are not UTF-8."""
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises when access is denied)
        return None
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise BeaconError(f"cannot read {path} ({error.strerror}); check its permissions") from error
    if len(data) > MAX_BYTES:
        raise BeaconError(f"{path} is over the limit of {MAX_BYTES >> 20} MB; shorten it")
    if b"\0" in data:
        raise BeaconError(f"{path} is not UTF-8 text; save it as that")
    return data.decode(errors="surrogateescape")


def write_through(path: Path, text: str, *, private: bool = False) -> None:
    """Write a file through any link, keeping its permissions. `private` applies to a new file."""
    path, data = real(path), text.encode(errors="surrogateescape")
    if not path.exists():
        atomic.write_file(path, data, 0o600 if private else 0o644)
    elif path.stat().st_nlink > 1:
        _rewrite_in_place(path, data)  # Replacing it would part it from its other names.
    else:
        mode = path.stat().st_mode & 0o777
        atomic.write_file(path, data, mode)
        path.chmod(mode)


def _rewrite_in_place(path: Path, data: bytes) -> None:
    """Overwrite a file without replacing it. A failure is undone, and a kill leaves the old content beside it."""
    before, saved = path.read_bytes(), path.with_name(f"{path.name}.beacon-saved")
    if saved.exists() and saved.read_bytes() != before:
        raise BeaconError(f"an earlier write to {path} was cut short; compare it with {saved}, then delete that")
    with path.open("r+b") as stream:

        def overwrite(content: bytes) -> None:
            os.lseek(stream.fileno(), 0, os.SEEK_SET)
            written = 0
            while written < len(content):
                written += os.write(stream.fileno(), content[written:])
            os.ftruncate(stream.fileno(), written)
            os.fsync(stream.fileno())

        atomic.write_file(saved, before, 0o600)
        try:
            overwrite(data)
        except BaseException:
            overwrite(before)
            saved.unlink()
            raise
    saved.unlink()


def apply(edits: Sequence[Edit], root: Path, *, tidy: bool) -> None:
    """Make the edits, or none if a file has changed since they were planned. `tidy` removes emptied folders."""
    with _locked(root):
        for edit in edits:
            if current(edit) != edit.before:
                raise BeaconError(f"{edit.path} has changed meanwhile, so nothing was written; run the command again")
        for edit in edits:
            try:
                _make(edit)
            except OSError as error:
                raise BeaconError(
                    f"cannot write {edit.path} ({describe(error)}); "
                    "run the command again outside the sandbox, or once its folder is writable"
                ) from error
            if tidy and edit.after is None:
                _remove_empty_folders(edit.path.parent, root)


def current(edit: Edit) -> str | None:
    return str(edit.path.readlink()) if edit.is_link and edit.path.is_symlink() else read(edit.path)


def _make(edit: Edit) -> None:
    if edit.after is None:
        edit.path.unlink()
    elif edit.is_link:
        edit.path.symlink_to(edit.after)
    else:
        write_through(edit.path, edit.after)


def _remove_empty_folders(folder: Path, root: Path) -> None:
    with suppress(OSError):
        while root in folder.parents:
            folder.rmdir()
            folder = folder.parent


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Lock a folder against another Beacon. Windows and some network file systems cannot, and go without."""
    with ExitStack() as stack:
        with suppress(ImportError, OSError):
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
