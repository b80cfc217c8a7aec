"""What makes two checkouts one project: their remotes as git resolves them, and their `.git` folders."""

import hashlib
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from project_support import approve_in, approve_under, memories, project_of, traces
from support import ROOT, Session, ask, git, repository, run, spawn

from beacon_core import Environment, Project
from beacon_core.traces.git import birth_ns, find_checkout
from beacon_core.traces.projects import remote_key
from beacon_core.traces.projects.git_config import Remotes

URL = "git@git.example.com:acme/shop.git"


@pytest.fixture
def made(home):
    subprocess.run(["sh", ROOT / "tests/fixtures/cases/git-identity/make.sh"], check=True, capture_output=True)


def replace_with_a_copy(folder, *flags):
    subprocess.run(["cp", *(flags or ["-r"]), folder, f"{folder}.copy"], check=True)
    shutil.rmtree(folder)
    Path(f"{folder}.copy").rename(folder)


def another_repository(name, remote=None):
    """Its first commit differs from that of `repository`."""
    git(Path.home(), "init", "-b", "main", name)
    git(folder := Path.home() / name, "commit", "--allow-empty", "-m", "Something else")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def as_first_released(folder, remote_url="", key=""):
    """The record that 0.1.0 made of a checkout."""
    written = (folder / ".git/description").stat().st_mtime_ns
    return Project(
        id=f"sha256:{hashlib.sha256((key or str(folder)).encode()).hexdigest()}",
        path=str(folder),
        remote_url=remote_url,
        checkout=hashlib.sha256(str(written).encode()).hexdigest()[:16],
    )


def test_spellings_of_a_remote_are_one_project(made, home):
    groups = [
        ["comment", "include", "instead-of", "plain", "port-443", "ssh-alias"],
        ["azure-https", "azure-ssh"],
        ["bitbucket-https", "bitbucket-ssh"],
    ]
    sessions = [[Session(home / name) for name in group] for group in groups]
    listed = ask("memory", "projects")["projects"]
    assert sorted(sorted(Path(folder["path"]).name for folder in each["folders"]) for each in listed) == sorted(groups)
    assert [len(each["ids"]) for each in listed] == [1, 1, 1]
    assert traces("ssh-alias") == {each.id for each in sessions[0]}
    assert [approve_in("instead-of")] == memories("include")


def test_a_twin_does_not_inherit_from_a_deleted_repository_with_the_same_times(made, home):
    approve_under(as_first_released(home / "twin-1", "git@github.com:o/one.git", "github.com/o/one"))
    approve_in("twin-1")
    shutil.rmtree("twin-1")
    assert memories("twin-2") == []


def test_a_repository_with_no_template_keeps_its_lessons(made, home):
    memory = approve_in("no-template")
    git("no-template", "checkout", "-b", "other")
    git("no-template", "remote", "add", "origin", URL)
    assert memories("no-template") == memories((home / "no-template").rename("moved")) == [memory]


@pytest.mark.parametrize("commits", [False, True])
def test_a_copy_in_its_place_keeps_its_lessons(home, commits):
    repository() if commits else git(home, "init", "shop")
    memory = approve_in("shop")
    replace_with_a_copy(home / "shop")
    git("shop", "remote", "add", "origin", URL)
    assert memories("shop") == [memory]


def test_a_move_to_another_disk_keeps_its_lessons(home):
    memory = approve_in(folder := repository())
    shutil.copytree(folder, home / "disk/store")
    assert memories("disk/store") == []
    shutil.rmtree(folder)
    assert memories("disk/store") == [memory]


def test_touching_git_s_files_changes_nothing(home):
    memory = approve_in(folder := repository(remote=URL))
    if not birth_ns(folder):
        pytest.skip("this file system records no birth times")
    for path in (folder / ".git").rglob("*"):
        os.utime(path, (1, 1))
    git(folder, "remote", "set-url", "origin", "https://elsewhere.example.com/new/name")
    assert memories(folder.rename(home / "moved")) == [memory]


def test_a_birth_time_is_when_the_file_was_made(home):
    before = time.time_ns()
    (path := home / "file").touch()
    os.utime(path, (1, 1))
    if not (born := birth_ns(path)):
        pytest.skip("this file system records no birth times")
    assert abs(born - before) < 60e9


@pytest.mark.parametrize(("first", "second"), [(None, None), (None, URL), (URL, None), (URL, "git@x.example:a/blog")])
def test_a_session_and_its_lessons_stay_when_another_repository_takes_the_folder(first, second):
    session, memory = Session(folder := repository("work", first)), approve_in(folder)
    before = project_of(session)
    moved = folder.rename(folder.with_name("kept"))
    later = Session(another_repository("work", second))
    session.prompt("And now this")
    run("endpoint", "traces", "reindex")
    assert project_of(session) == before
    assert (traces(folder), memories(folder)) == ({later.id}, [])
    newer = approve_in(folder, "Another")
    assert (traces(moved), memories(moved), memories(folder)) == ({session.id}, [memory], [newer])
    run("endpoint", "traces", "reset", "--yes")
    run("endpoint", "sync")
    assert (memories(moved), memories(folder)) == ([memory], [newer])


def test_lessons_of_the_first_release_follow_a_move_and_a_new_remote(home):
    folder = repository(remote=URL)
    memory = approve_under(as_first_released(folder, URL, "git.example.com/acme/shop"))
    git(folder, "remote", "set-url", "origin", "https://git.example.com/newco/store")
    assert memories(folder.rename(home / "moved")) == [memory]


@pytest.mark.parametrize(
    ("name", "url", "key", "clone"),
    [
        ("comment", "git@github.com:o/r.git # mine", "github.com/o/r.git # mine", "plain"),
        ("instead-of", "gh:o/r.git", "gh/o/r", "plain"),
        ("ssh-alias", "git@github-work:o/r.git", "github-work/o/r", "plain"),
        ("azure-ssh", "git@ssh.dev.azure.com:v3/org/p/r", "ssh.dev.azure.com/v3/org/p/r", "azure-https"),
    ],
)
def test_lessons_keep_an_id_that_was_made_from_a_remote_as_written(made, home, name, url, key, clone):
    memory = approve_under(old := as_first_released(home / name, url, key))
    assert memories(name) == memories(clone) == [memory]
    assert ask("memory", "show", approve_in(clone))["project"]["id"] == old.id


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("git@github.com-work:o/r.git", "https://www.github.com/O/R/", True),
        ("ssh://git@altssh.gitlab.com:443/g/sub/r.git", "https://gitlab.com/g/sub/r", True),
        ("https://org.visualstudio.com/DefaultCollection/My%20P/_git/r", "git@ssh.dev.azure.com:v3/org/My P/r", True),
        ("org@vs-ssh.visualstudio.com:v3/org/r/r", "https://dev.azure.com/org/_git/r", True),
        ("https://git.example.com/bitbucket/scm/p/r.git", "ssh://git@git.example.com:7999/p/r.git", True),
        ("git@github.example.com:o/r", "git@github.com:o/r", False),
        ("git@work:o/r", "git@github.com:o/r", False),
        ("git@ssh.dev.azure.com:v3/org/p/r", "git@ssh.dev.azure.com:v3/org/q/r", False),
        ("https://gitlab.com/scm/p/r", "git@gitlab.com:scm/p/r", True),
    ],
)
def test_remotes_are_the_same_only_where_the_host_makes_them_so(one, other, same):
    assert (remote_key(one) == remote_key(other)) is same


RULE = '[url "https://git.example.com/"]\n\tinsteadOf = x:\n'
SHORT = '[remote "origin"]\n\turl = x:acme/shop\n'


@pytest.mark.parametrize(
    ("own", "user"),
    [
        (f'[remote "up"]\n\turl = first\n[remote "origin"]\n\tpushurl = push\n\turl = {URL}\n\turl = later\n', ""),
        (f'[Remote "origin"] URL="{URL}" ; mine\n', ""),
        ('[remote "origin"]\r\n\turl = git@git.example.com:\\\nacme/shop\r\n', ""),
        (SHORT + RULE + '[url "https://longer.example.com/"]\n\tinsteadOf = x:acme/\n', ""),
        (SHORT, RULE.replace("insteadOf", "pushInsteadOf")),
        (SHORT, "[include]\n\tpath = missing\n\tpath = ~/rule\n\tpath = .gitconfig-none\n"),
        (SHORT, '[includeIf "gitdir:~/shop/"]\n\tpath = rule\n'),
        (SHORT, '[includeIf "gitdir/i:SHOP/.git"]\n\tpath = rule\n'),
        (SHORT, '[includeIf "gitdir:~/blog/"]\n\tpath = rule\n'),
        (SHORT, '[includeIf "onbranch:ma*"]\n\tpath = rule\n'),
        (SHORT, '[includeIf "hasconfig:remote.*.url:x:acme/**"]\n\tpath = rule\n'),
        (SHORT, "[url]\n\tinsteadOf = x:\n"),
    ],
)
def test_a_remote_is_resolved_as_git_resolves_it(home, monkeypatch, own, user):
    git(home, "init", "-b", "main", "shop")
    with (home / "shop/.git/config").open("a", newline="") as stream:
        stream.write(own)
    (home / "rule").write_text(RULE)
    (home / ".gitconfig").write_text(user)
    expected = subprocess.check_output(["git", "-C", "shop", "remote", "get-url", "origin"], text=True).strip()
    environment = Environment.current()
    monkeypatch.setenv("HOME", str(home / "not-the-environment"))
    assert Remotes(environment, pytest.fail).of(find_checkout(home / "shop")) == expected


def test_ssh_aliases_are_resolved_and_nothing_that_a_config_names_is_run(home):
    (home / ".ssh/conf.d").mkdir(parents=True)
    (home / ".ssh/config").write_text(
        f'Include conf.d/*\nMatch exec "touch {home}/ran"\n  HostName no.example.com\n'
        "Host git.example.com\n  HostName 10.0.0.5\n"
    )
    (home / ".ssh/conf.d/work").write_text("Host !github-own github-* work\n  HostName=git.example.com # ours\n")
    memory = approve_in(repository(remote="https://git.example.com/acme/shop"))
    hosts = ("work", "github-work", "git.example.com", "github-own")
    clones = [repository(host, f"git@{host}:acme/shop") for host in hosts]
    git(clones[0], "config", "core.fsmonitor", f"touch {home}/ran; true")
    assert [memories(each) for each in clones] == [[memory], [memory], [memory], []]
    assert not (home / "ran").exists()


def test_a_broken_config_is_named_and_loses_no_lesson(home):
    memory = approve_in(folder := repository(remote=URL))
    os.mkfifo(home / "pipe")
    (home / ".gitconfig").write_text("[include]\n\tpath = pipe\n\tpath = .gitconfig\n")
    with (folder / ".git/config").open("a") as stream:
        stream.write("[unclosed secret\n")
    said = run("memory", "list", "--project", folder)
    assert memory in said.stdout
    assert f"{folder}/.git/config is not a valid git config file" in said.stderr
    assert "secret" not in said.stderr


def test_a_recall_in_a_plain_checkout_loads_neither_the_index_nor_the_migrations(shop):
    git(shop, "remote", "add", "origin", URL)
    Session(shop), approve_in(shop), approve_in(another_repository("blog")), run("endpoint", "sync")
    imports = spawn("memory", "recall", "generate", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "beacon_core.traces.git" in imports
    assert [name for name in ("beacon_core.traces.index", "sqlite_utils") if name in imports] == []
