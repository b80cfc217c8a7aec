"""`beacon memory projects`, and the links that a person makes."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from project_support import Rollout, approve_in, memories, path_of, traces
from support import ROOT, Session, ask, git, propose, remember, repository, run, stored_bytes

PROJECTS = ("memory", "projects")
URL, BLOG = "git@git.example.com:acme/shop", "git@git.example.com:acme/blog"


def test_projects_are_listed_with_their_folders_and_counts(shop, home):
    git(shop, "worktree", "add", home / "fix")
    remember(Session(shop)), propose(Session(shop / "web"), "Pending"), Session(home / "fix")
    Session(home / ".warp/worktrees/shop/old"), Session(home / ".worktrees/lost")
    Session(repository("blog", BLOG), day="2026-01-01")
    assert run(*PROJECTS).stdout.replace(str(home), "~").splitlines() == [
        "shop (here)\t4 sessions, 1 lesson, 1 to review",
        "    ~/shop\t2 sessions",
        "    ~/.warp/worktrees/shop/old\t1 session, placed by its name, gone",
        "    ~/fix\t1 session",
        f"blog\t1 session, 0 lessons\t{BLOG}",
        "    ~/blog\t1 session",
        "No project\t1 session",
        "    ~/.worktrees/lost\t1 session, gone",
    ]
    assert [each["name"] for each in ask(*PROJECTS, "--project", home / "blog")["projects"]] == ["blog"]


def test_a_link_places_every_session_below_a_folder_and_unlink_takes_that_back(shop, home):
    sessions = [Session(home / ".worktrees" / name) for name in ("a", "b/web")]
    assert ask(*PROJECTS, "link", home / ".worktrees")["sessions"] == 2
    sessions.append(Session(home / ".worktrees/later"))
    assert traces(shop) == {each.id for each in sessions}
    run(*PROJECTS, "unlink", home / ".worktrees")
    assert [path_of(each) for each in sessions] == [None] * 3


def test_a_link_takes_the_removed_worktrees_in_its_folder_but_no_other_repository(shop, home):
    ours = [Rollout(home / name, URL) for name in ("old", "old/.team/a/worktrees/one")]
    Rollout(home / "old/vendor/blog", BLOG)
    run(*PROJECTS, "link", home / "old", "--project", shop)
    assert traces(shop) == {each.id for each in ours}


def test_a_linked_repository_shares_its_lessons_and_gets_its_own_back(shop):
    old = repository("old", URL)
    ours, theirs = approve_in(shop), approve_in(old, "Theirs")
    run(*PROJECTS, "link", old, "--project", shop)
    meanwhile = approve_in(old, "Meanwhile")
    assert memories(shop) == memories(old) == [meanwhile, theirs, ours]
    assert len(ask(*PROJECTS)["projects"]) == 1
    assert ask(*PROJECTS, "unlink", old)["memories_left"] == 2
    assert (memories(shop), memories(old)) == ([meanwhile, ours], [theirs])


@pytest.mark.parametrize("place", ["clone", "shop/vendor", ".warp/worktrees/shop/fix"])
def test_unlink_parts_a_folder_that_the_rules_joined_and_link_joins_it_again(shop, home, place):
    git(shop, "remote", "add", "origin", URL)
    repository("clone", URL), (shop / "vendor").mkdir()
    ours, theirs = Session(shop), Session(folder := home / place)
    memory = remember(ours)["id"]
    run(*PROJECTS, "unlink", folder)
    own = remember(theirs, "Its own")["id"]
    assert (traces(shop), traces(folder)) == ({ours.id}, {theirs.id})
    assert (memories(shop), memories(folder)) == ([memory], [own])
    run(*PROJECTS, "link", folder)
    assert memories(shop) == memories(folder) == [own, memory]


def test_a_link_corrects_a_guess_without_joining_the_two_projects(shop, home):
    blog, folder = repository("blog"), home / "conductor/workspaces/shop/lisbon"
    memory, session = remember(Session(shop))["id"], Session(folder)
    run(*PROJECTS, "link", folder, "--project", blog)
    assert (traces(blog), memories(blog), memories(shop)) == ({session.id}, [], [memory])


def test_a_link_takes_in_no_repository_below_its_folder(shop, home):
    notes, blog = Session(home / "code/notes"), Session(repository("code/blog"))
    run(*PROJECTS, "link", home / "code")
    assert (path_of(notes), path_of(blog)) == (str(shop), str(home / "code/blog"))


def test_links_outlive_the_index_and_come_back_with_a_backup(shop, home):
    session = Session(home / ".worktrees/a")
    run(*PROJECTS, "link", home / ".worktrees/a")
    (home / ".beacon/endpoint/trace-index.db").unlink()
    assert path_of(session) == str(shop)
    run("backup", home / "backup")
    run(*PROJECTS, "unlink", home / ".worktrees/a")
    run("restore", home / "backup", "--yes")
    assert ask("endpoint", "traces", "show", session.id, "--no-sync")["trace"]["project"]["path"] == str(shop)


def test_the_first_sync_migrates_a_released_store_after_copying_it_and_a_read_does_not(shop, home):
    shutil.copytree(ROOT / "tests/fixtures/formats/1/endpoint", folder := home / ".beacon/endpoint")
    before = (folder / "memory.db").read_bytes()
    [old] = [each for each in ask(*PROJECTS, "--no-sync")["projects"] if each["memories"]]
    assert (folder / "memory.db").read_bytes() == before
    run("endpoint", "sync")
    assert (folder / "memory.db").read_bytes() != before
    assert ask(*PROJECTS, "link", old["path"])["memories"] == len(memories(shop)) == old["memories"]
    [copy] = folder.glob("memory.db.before-migration-*")
    with closing(sqlite3.connect(copy)) as connection:
        assert connection.execute("SELECT name FROM _sqlite_migrations").fetchall() == [("create_tables",)]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["link", "~/typo"], "does not exist and no session ran there"),
        (["link", "~"], "home folder"),
        (["link", "."], "that project's own folder"),
        (["link", "~/notes", "--project", "~/typo"], "is not in a project"),
        (["link", "~/globex"], "redacted"),
        (["unlink", "."], "in no other folder's project"),
    ],
)
def test_a_link_that_cannot_be_meant_is_refused(shop, home, arguments, said):
    Session(shop), (home / "notes").mkdir(), (home / "globex").mkdir(), (home / ".beacon").mkdir()
    (home / ".beacon/config.toml").write_text('[redaction]\npatterns = ["globex"]')
    assert said in run(*PROJECTS, *arguments, code=1).stderr
    assert not (home / ".beacon/endpoint/memory.db").exists()
    assert b"globex" not in stored_bytes()


def test_a_flag_before_link_is_not_silently_dropped(shop, home):
    assert "after `link`" in run(*PROJECTS, "--project", shop, "link", home, code=2).stderr


@pytest.mark.parametrize("folder", ["/workspace-of-a-container", "D:\\shop"])
def test_a_project_at_the_top_of_a_drive_can_be_linked(folder, shop):
    sessions = [Session(folder), Session(f"{folder}/web")]
    run("memory", "projects", "link", folder)
    listed = ask("endpoint", "traces", "list", "--project", shop)["traces"]
    assert {each["id"] for each in listed} == {each.id for each in sessions}
