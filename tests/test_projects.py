import shutil

import pytest
from project_support import memories, project_of
from support import Session, ask, git, remember, repository, run, stored_bytes

from beacon_core.traces.projects import remote_key


def test_root_subfolder_and_worktree_are_one_project_and_a_namesake_is_another(shop, home):
    (shop / "web").mkdir()
    git(shop, "worktree", "add", home / "elsewhere")
    namesake = repository("other/shop")
    ids = [project_of(Session(each))["id"] for each in (shop, shop / "web", home / "elsewhere", namesake)]
    assert ids[0] == ids[1] == ids[2] != ids[3]
    memory = remember(Session(home / "elsewhere"))
    assert (memories(shop / "web"), memories(namesake)) == ([memory["id"]], [])


def test_folders_that_encode_to_one_name_are_two_projects():
    assert project_of(Session("/home/dev/shop-api"))["id"] != project_of(Session("/home/dev/shop/api"))["id"]


@pytest.mark.parametrize("place", ["shop.worktrees/fix-12", "shop/.claude/worktrees/fix-12", "shop-fix-12"])
def test_a_removed_worktree_belongs_to_its_main_checkout(shop, home, place):
    git(shop, "worktree", "add", "-b", "fix-12", home / place)
    session = Session(home / place, branch="fix-12")
    git(shop, "worktree", "remove", home / place)
    assert project_of(session)["path"] == str(shop)


def test_a_worktree_seen_before_its_removal_keeps_its_project(shop, home):
    git(shop, "worktree", "add", home / "unrelated-name")
    session = Session(home / "unrelated-name")
    run("endpoint", "sync")
    git(shop, "worktree", "remove", home / "unrelated-name")
    assert project_of(session.prompt("more"))["path"] == str(shop)


@pytest.mark.parametrize("cwd", [None, "/home/dev/.worktrees/fix-12"])
def test_a_trace_that_cannot_be_placed_needs_project(shop, cwd):
    session = Session(cwd)
    assert project_of(session) is None
    create = (
        "memory",
        "candidates",
        "create",
        "--trace",
        session.id,
        "--kind",
        "gotcha",
        "--title",
        "T",
        "--body",
        "B",
    )
    assert "--project" in run(*create, code=1).stderr
    assert ask(*create, "--project", shop)["project"]["path"] == str(shop)


@pytest.mark.parametrize(
    "url",
    [
        "git@git.example.com:Acme/shop.git",
        "ssh://git@git.example.com:2222/acme/shop",
        "https://dev@git.example.com/acme/shop.git/",
    ],
)
def test_remotes_are_compared_by_host_and_path(url):
    assert remote_key(url) == "git.example.com/acme/shop"


def test_ssh_and_https_clones_share_memory():
    ssh, https = (
        repository("a", "git@git.example.com:acme/shop.git"),
        repository("b", "https://git.example.com/acme/shop"),
    )
    assert [remember(Session(ssh))["id"]] == memories(https)


@pytest.mark.parametrize("remote", [None, "git@git.example.com:acme/shop.git"])
def test_memory_follows_a_move_and_a_new_remote(home, remote):
    folder = repository("old", remote)
    memory = remember(Session(folder))
    folder = folder.rename(home / "new")
    assert memories(folder) == [memory["id"]]
    git(folder, "remote", "set-url" if remote else "add", "origin", "https://git.example.com/newco/store")
    assert memories(folder) == [memory["id"]]
    assert [remember(Session(folder), "Another", "Lesson")["id"], memory["id"]] == memories(folder)


def test_project_may_name_a_folder_that_is_gone_but_another_repository_there_is_not_it():
    folder = repository("work", "git@git.example.com:acme/shop.git")
    memory = remember(Session(folder))
    shutil.rmtree(folder)
    assert memories(folder) == memories(folder / "web") == [memory["id"]]
    assert memories(repository("work", "git@git.example.com:acme/blog.git")) == []


def test_a_home_kept_in_git_does_not_own_the_folders_below_it(home):
    (home / "notes").mkdir()
    git(home, "init")
    assert project_of(Session(home / "deleted"))["path"] == str(home / "deleted")
    assert project_of(Session(home / "notes"))["path"] == str(home / "notes")


def test_a_pattern_that_hides_folder_names_neither_merges_nor_loses_projects(home):
    (home / ".beacon").mkdir()
    (home / ".beacon/config.toml").write_text('[redaction]\npatterns = ["acme|globex"]')
    acme, globex = repository("clients/acme", "git@git.example.com:acme/x"), repository("clients/globex")
    ours, theirs = remember(Session(acme)), remember(Session(globex))
    assert (memories(acme), memories(globex)) == ([ours["id"]], [theirs["id"]])
    assert b"acme" not in stored_bytes()


def test_a_new_repository_in_a_reused_folder_starts_empty(home):
    folder = repository("app", "git@git.example.com:acme/old")
    remember(Session(folder))
    folder.rename(home / "old")
    assert memories(repository("app")) == []


def test_clones_of_a_template_part_ways():
    one, other = (repository(name, "git@git.example.com:acme/starter") for name in "ab")
    for folder in (one, other):
        remember(Session(folder))
        git(folder, "remote", "set-url", "origin", f"git@git.example.com:me/{folder.name}")
    assert remember(Session(one), "Only ours", "Text")["id"] not in memories(other)


def test_a_session_in_the_home_folder_gets_no_skill_there(home):
    assert "--project" in run("memory", "skills", "install", remember(Session(home))["id"], code=1).stderr
