"""Which repository a folder or a trace belongs to, and which sightings are the same repository."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from attrs import evolve, frozen

from beacon_core.model.project import Project
from beacon_core.model.trace import TraceInfo
from beacon_core.text.redaction import MARKER
from beacon_core.text.regex import lazy
from beacon_core.traces.git import Checkout, find_checkout

_URL = lazy(r"(?:[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d*)?/|(?:[^/@]*@)?([^/:]{2,}):(?!//))(.*)", re.I)
_CREDENTIALS = lazy(r"^(https?://)[^/]*@", re.I)
# shop.worktrees/x, shop-worktrees/x, shop/.worktrees/x and shop/.<tool>/worktrees/x all belong to shop.
_WORKTREE_FOLDER = lazy(r"(.*?[^/\\])(?:[/\\]\.[\w-]+[/\\]|[/\\][._]?|[._-]{1,2})worktrees?[/\\].")


@frozen
class Scope:
    """A project, and every id that its records may carry."""

    project: Project
    ids: frozenset[str]


@lru_cache(4096)
def remote_key(url: str) -> str:
    """Host and path, so that the SSH and HTTPS spellings of a remote are equal."""
    if found := _URL.fullmatch(url := url.strip()):
        key = f"{found[1] or found[2]}/{found[3].strip('/')}".lower()
    else:
        key = _path_key(url.removeprefix("file://"))
    return "" if MARKER.lower() in key.lower() else key.removesuffix(".git").rstrip("/")


def named(path: str, remote_url: str = "", branch: str = "") -> Project:
    key = remote_key(remote_url) or _path_key(path)
    digest = hashlib.sha256(key.encode(errors="replace")).hexdigest()
    return Project(id=f"sha256:{digest}", path=path, remote_url=_CREDENTIALS.sub(r"\1", remote_url), branch=branch)


def redacted(project: Project, redact: Callable[[str], str]) -> Project:
    return evolve(
        project,
        path=redact(project.path),
        remote_url=redact(project.remote_url),
        branch=redact(project.branch),
    )


def project_at(folder: Path, home: Path) -> Project:
    """The project of a folder that a person names, whether or not it still exists."""
    path = str(folder.resolve())
    found = project_of(TraceInfo(session_id="-", cwd=path), home)
    return found if found.id else named(path)


def project_of(info: TraceInfo, home: Path, started_at: str = "") -> Project:
    """A trace's project, from the disk if it can be and otherwise from what the harness recorded."""
    folder = info.cwd or info.root
    if not folder:
        return named("", info.remote_url, info.branch) if info.remote_url else Project()
    exists = os.path.isdir(folder)  # noqa: PTH112 (Path.is_dir raises when access is denied)
    pattern = None if exists else _WORKTREE_FOLDER.match(folder)
    guess = pattern[1] if pattern and not _is_home(pattern[1], home) else ""
    for checkout in _checkouts(info, folder, guess, exists):
        # A home folder kept in git does not own the projects below it.
        if (checkout.main != home.resolve() or Path(folder) == checkout.main) and not _replaced(
            checkout, info, started_at
        ):
            project = named(str(checkout.main), checkout.remote_url, info.branch or checkout.branch)
            return evolve(project, checkout=checkout.fingerprint)
    if info.root or info.remote_url or not (info.worktree or pattern):
        return named(info.root or guess or folder, info.remote_url, info.branch)
    return named(guess, "", info.branch) if guess else Project(path=folder, branch=info.branch)


def settle(sightings: Iterable[Project], home: Path) -> dict[Project, Project]:
    """Complete the projects that were not found on disk from what other traces recorded."""
    ordered = sorted(set(sightings), key=lambda p: (not p.checkout, not p.remote_url, not p.path, len(p.path), p.path))
    by_id: dict[str, Project] = {}
    by_path: dict[str, Project] = {}
    for each in ordered:
        if each.id and (each.checkout or each.remote_url or each.branch):
            best = by_id.setdefault(each.id, each)
            if each.path and not _is_home(each.path, home):
                by_path.setdefault(_path_key(each.path), best)

    def complete(project: Project) -> Project:
        if project.checkout:
            return project
        if project.remote_url:
            better: Project | None = by_id[project.id]
        else:
            paths = [*_upwards(project.path), *(() if project.id else _shorter_names(project.path))]
            known = [by_path[key] for key in map(_path_key, paths) if key in by_path]
            # A recorded branch only says "somewhere in a repository": go on up while it is the same one.
            sure = (each for each in known if each.checkout or each.remote_url)
            alike = (each for each in reversed(known) if not project.id or project.branch in ("", each.branch))
            better = next(sure, None) or next(alike, None)
        return evolve(better, branch=project.branch) if better else project

    return {each: complete(each) for each in ordered}


def places(sightings: Iterable[Project]) -> list[Project]:
    """Those that have an id, once each whatever their branch."""
    distinct = {(each.id, each.path, each.remote_url, each.checkout): each for each in sightings if each.id}
    return [evolve(each, branch="") if each.branch else each for each in distinct.values()]


def scope_of(project: Project, known: Iterable[Project], home: Path) -> Scope:
    """Link `project` to earlier sightings. It takes the first id that its remote had, so the id outlives a move."""
    others = places(known)
    if not project.checkout and not project.remote_url:
        by_path = {_path_key(each.path): each for each in reversed(others)}
        above = (key for key in map(_path_key, _upwards(project.path)) if key in by_path)
        key = next(above, "")
        if key and (key == _path_key(project.path) or not _is_home(key, home)):
            project = evolve(by_path[key], branch=project.branch)
    # Clones of one template part ways once each has a remote of its own.
    own = {remote_key(each.remote_url) for each in (project, *others) if each.checkout == project.checkout != ""} - {""}
    if len(own) > 1:
        others = [each for each in others if remote_key(each.remote_url) in ("", *own)]
    linked = dict.fromkeys([project])
    for member in (waiting := [project]):
        has_remote = any(each.remote_url for each in linked)
        found = [each for each in others if each not in linked and _same(member, each, has_remote)]
        linked |= dict.fromkeys(found)
        waiting += found
    alike = (
        each for each in others if each in linked and remote_key(each.remote_url) == remote_key(project.remote_url)
    )
    return Scope(evolve(project, id=next(alike, project).id), frozenset(each.id for each in linked))


def _same(one: Project, other: Project, has_remote: bool) -> bool:
    if one.id == other.id:
        return True
    remotes = remote_key(one.remote_url), remote_key(other.remote_url)
    paths = _path_key(one.path), _path_key(other.path)
    # The same remote, or a local clone and its origin.
    if (remotes[0] and remotes[0] in (remotes[1], paths[1])) or (remotes[1] and remotes[1] == paths[0]):
        return True
    same_path = bool(paths[0]) and paths[0] == paths[1]
    if one.checkout == other.checkout and one.checkout not in ("", "unknown"):
        # Copies share a fingerprint too, but after a move the old folder is gone.
        return same_path or not (_still_there(one) and _still_there(other))
    # One folder may have held two unrelated repositories, which their checkouts or remotes tell apart.
    return (
        same_path
        and not (one.checkout and other.checkout and one.checkout != other.checkout)
        and not (has_remote and other.remote_url)
    )


def _still_there(project: Project) -> bool:
    checkout = find_checkout(Path(project.path))
    return checkout is not None and checkout.fingerprint == project.checkout


def _checkouts(info: TraceInfo, folder: str, guess: str, exists: bool) -> Iterator[Checkout]:
    for path in (folder, info.root, guess):
        if Path(path).is_absolute() and (checkout := find_checkout(Path(path))):
            yield checkout
    if not exists and Path(folder).is_absolute():
        for sibling in _shorter_names(folder):
            checkout = find_checkout(Path(sibling))
            if checkout and (info.worktree or checkout.had_worktree(folder, info.branch)):
                yield checkout


def _replaced(checkout: Checkout, info: TraceInfo, started_at: str) -> bool:
    """Whether the folder now holds another repository than the one that the session ran in."""
    recorded = remote_key(info.remote_url)
    if not recorded or not checkout.remote_url or recorded == remote_key(checkout.remote_url):
        return False
    if not os.path.isdir(info.cwd) or not started_at:  # noqa: PTH112
        return True
    return checkout.created_ns / 1e9 > datetime.fromisoformat(started_at).timestamp()


def _upwards(path: str) -> Iterator[str]:
    path = path.replace("\\", "/").rstrip("/")
    while "/" in path:
        yield path
        path = path.rpartition("/")[0]


def _shorter_names(path: str) -> Iterator[str]:
    """`/a/shop-fix` then `/a/shop` for `/a/shop-fix-12`: where a worktree's main checkout usually is."""
    start = max(path.rfind("/"), path.rfind("\\")) + 1
    return (path[:end] for end in range(len(path) - 1, start, -1) if path[end] in "-_.@")


def _is_home(path: str, home: Path) -> bool:
    """Home folders, this user's or another machine's, and folders above them are never a project."""
    key = _path_key(path)
    return f"{_path_key(str(home))}/".startswith(f"{key}/") or bool(
        re.fullmatch(r"(?:[a-z]:)?(?:/(?:home|users)/[^/]+|/[^/]*)", key, re.I)
    )


def _path_key(path: str) -> str:
    """Empty for a redacted path, which could stand for several."""
    if MARKER in path:
        return ""
    path = path.replace("\\", "/").rstrip("/")
    return path.lower() if path[1:2] == ":" else path
