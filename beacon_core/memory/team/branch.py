"""`.agents/memory/` as a repository's default branch has it. Dulwich reads the objects, so git is never run."""

import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from dulwich.errors import ChecksumMismatch, FileFormatException
from dulwich.object_store import DiskObjectStore, iter_tree_contents
from dulwich.objects import Commit, ObjectID, Tree
from dulwich.refs import DiskRefsContainer, Ref, SymrefLoop

from beacon_core.errors import BeaconError
from beacon_core.memory.storage import team_folder
from beacon_core.traces.git import find_checkout

_REMOTES = "refs/remotes/"
_UNREADABLE = (KeyError, ValueError, OSError, zlib.error, ChecksumMismatch, FileFormatException, SymrefLoop)


def default_branch(root: Path) -> str:
    """Return its ref: the remote's, since a local commit has had no review, or the local one if there is no remote."""
    git_folder = _git_folder(root)
    refs = DiskRefsContainer(git_folder)
    known = {os.fsdecode(each) for each in refs.allkeys()}
    remotes = {each.removeprefix(_REMOTES).partition("/")[0] for each in known if each.startswith(_REMOTES)}
    remote = next(iter(remotes)) if len(remotes) == 1 else "origin"
    prefix = f"{_REMOTES}{remote}/" if remotes else "refs/heads/"
    head = os.fsdecode(refs.read_ref(Ref(os.fsencode(f"{prefix}HEAD"))) or b"").removeprefix("ref: ")
    for ref in (head, f"{prefix}main", f"{prefix}master"):
        if ref in known and ref.startswith(prefix):
            return ref
    step = f"run `git remote set-head {remote} --auto`" if remotes else "commit to a branch named main"
    raise BeaconError(f"the default branch of {root} is not known; {step}, and try again")


def contents(root: Path, ref: str) -> dict[str, bytes]:
    """Return the lesson files that are committed at `ref`, by name. Symbolic links are left out."""
    git_folder = _git_folder(root)
    try:
        with closing(DiskObjectStore(git_folder / "objects")) as objects:
            commit = objects[DiskRefsContainer(git_folder)[Ref(os.fsencode(ref))]]
            if not isinstance(commit, Commit):
                raise ValueError(ref)
            return dict(_files(objects, commit.tree))
    except _UNREADABLE as error:
        raise BeaconError(
            f"the trusted branch {ref} cannot be read in {root}; "
            "run `git pull`, then `beacon memory import --trust` (or --no-trust)"
        ) from error


def _files(objects: DiskObjectStore, tree_id: ObjectID) -> Iterator[tuple[str, bytes]]:
    for part in os.fsencode(team_folder.FOLDER).split(b"/"):
        tree = objects[tree_id]
        if not isinstance(tree, Tree) or part not in tree:
            return
        mode, tree_id = tree[part]
        if not stat.S_ISDIR(mode):
            return
    for entry in iter_tree_contents(objects, tree_id):
        name = os.fsdecode(entry.path)
        if stat.S_ISREG(entry.mode) and team_folder.is_lesson(name.rpartition("/")[2]):
            yield name, objects[entry.sha].as_raw_string()


def _git_folder(root: Path) -> Path:
    if not (checkout := find_checkout(root)):
        raise BeaconError(f"{root} is not a git repository, so it has no branch to trust; review its lessons instead")
    return checkout.common
