"""Sessions whose own folder does not say which project they are of."""

import shutil
from pathlib import Path

import pytest
from project_support import Rollout, approve_under, memories, path_of, project_of, traces
from support import ROOT, Session, ask, git, remember, repository, run, stored_bytes

from beacon_core import Environment
from beacon_core.traces.projects import named
from beacon_core.traces.projects.folders import Folders

CASES = ROOT / "tests/fixtures/cases"
SHOP, BLOG = "git@git.example.com:acme/shop", "git@git.example.com:acme/blog"
FILES = ["src/cart/total.py", "src/cart/tax.py", "tests/test_total.py"]


def lay(case, home, stands_for="/home/dev"):
    shutil.copytree(CASES / case, home, dirs_exist_ok=True)
    for path in home.rglob("*.jsonl"):
        path.write_text(path.read_text().replace("/home/dev", stands_for))


def suggestions(folder):
    return ask("memory", "suggest", "--project", folder)["suggestions"]


def recalled(folder):
    return [each["id"] for each in ask("memory", "recall", "No module named 'gen'", "--project", folder)["context"]]


def test_a_lesson_from_above_a_repository_is_suggested_filed_and_recalled_in_it(home):
    lay("parent-folder", home, str(home))
    shop, blog = repository("code/shop"), repository("code/blog")
    [suggestion] = suggestions(shop)
    assert "shop/" not in suggestion["body"] and "`shop`" not in suggestion["body"]
    assert suggestions(blog) == suggestions(home / "code") == []
    candidate = ask("memory", "candidates", "create", "--suggestion", suggestion["id"])
    memory = ask("memory", "candidates", "approve", candidate["id"])["memory"]
    assert memory["project"]["path"] == str(shop)
    assert (recalled(shop), recalled(blog), recalled(home / "code")) == ([memory["id"]], [], [])


@pytest.mark.parametrize(
    ("commands", "edits", "place"),
    [
        (["ls", "cd shop && pytest", "cat blog/README.md"], [], "code/shop"),
        (["git -C blog commit -am x"], [], "code/blog"),
        ([], ["shop/a.py", "blog/a.py"], "code"),
        (["cat shop/README.md", "./backup.sh"], ["notes.md"], "code"),
        (["cd ../other && make"], [], "code"),
    ],
)
def test_a_session_above_repositories_moves_only_where_most_of_its_work_was(home, commands, edits, place):
    for name in ("code/shop", "code/blog", "other"):
        repository(name)
    session = Session(home / "code", branch="")
    assert path_of(session) == str(home / "code")
    for command in commands:
        session.command(command)
    for path in edits:
        session.edit(home / "code" / path)
    assert path_of(session) == str(home / place)


def test_work_below_a_folder_that_is_gone_counts_if_other_sessions_know_the_repository():
    Session("/home/dev/code/shop")
    assert path_of(Session("/home/dev/code", branch="").edit("/home/dev/code/shop/a/b.py")) == "/home/dev/code/shop"


def test_a_session_placed_by_its_work_stays_when_the_repository_is_replaced(home):
    shop = repository("code/shop", SHOP)
    session = Session(home / "code", branch="").edit(shop / "a.py")
    before = project_of(session)
    shutil.rmtree(shop)
    Session(repository("code/shop", BLOG))
    assert project_of(session.prompt("More")) == before


def test_a_subagent_that_only_talked_follows_its_session(home):
    shop = repository("code/shop")
    session, helper = Session(home / "code", branch="").edit(shop / "a.py"), Session(home / "code", branch="")
    (folder := session.path.with_suffix("") / "subagents").mkdir(parents=True)
    text = helper.path.read_text().replace(f'"{helper.name}"', f'"{session.name}", "isSidechain": true, "agentId": "a"')
    (folder / "agent-a.jsonl").write_text(text)
    helper.path.unlink()
    assert len(traces(shop)) == 2


def test_a_pattern_added_later_hides_a_folder_that_only_tools_named(home):
    session = Session(home / "code", branch="").edit(repository("code/globex") / "a.py")
    assert path_of(session) == str(home / "code/globex")
    session.path.unlink()
    (home / ".beacon/config.toml").write_text('[redaction]\npatterns = ["globex"]')
    run("endpoint", "sync")
    assert b"globex" not in stored_bytes()


def test_windows_and_wsl_spellings_are_one_project(home, monkeypatch):
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")
    lay("wsl-paths", home)
    listed = ask("memory", "projects")["projects"]
    assert {each["path"]: each["sessions"] for each in listed} == {"/mnt/c/src/shop": 2, "/home/dev/blog": 2}
    for folder in ("/mnt/c/src/shop", "c:\\src\\Shop", "/home/dev/blog", "\\\\wsl$\\ubuntu\\home\\dev\\blog"):
        assert [each["sessions"] for each in suggestions(folder)] == [2]


def test_a_windows_session_in_wsl_finds_the_checkout_but_not_in_another_distribution(shop, monkeypatch):
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")
    ours, theirs = (Session(f"//wsl.localhost/{name}{shop}".replace("/", "\\")) for name in ("Ubuntu", "Debian"))
    old = approve_under(named(f"//wsl.localhost/Ubuntu{shop}".replace("/", "\\")))
    assert (traces(shop), memories(shop)) == ({ours.id}, [old])
    assert "Debian" in path_of(theirs)


def test_on_windows_a_mounted_drive_is_opened_by_its_letter():
    folders = Folders(Environment(home=Path("C:/Users/dev"), platform="win32"))
    assert [folders.local(each) for each in ("/mnt/d/src/shop", "\\\\?\\D:\\src\\shop")] == ["D:\\src\\shop"] * 2


@pytest.mark.parametrize(
    "place",
    [
        ".warp/worktrees/shop/feat/cart",
        "conductor/workspaces/shop/lisbon",
        ".cursor/worktrees/shop/k3f/web",
        ".codex/worktrees/a1b2/shop",
        ".claude-worktrees/shop/brave-otter",
        ".some-manager/shop/fix",
        "code/worktrees/shop/fix",
    ],
)
def test_a_removed_worktree_is_placed_by_the_name_after_its_manager_s_folder(shop, home, place):
    Session(shop), Session(repository("blog"))
    assert path_of(Session(home / place)) == str(shop)


@pytest.mark.parametrize("place", ["other/shop/web", "workspaces/shop/web", ".warp/worktrees/blog/shop"])
def test_a_name_elsewhere_in_a_path_places_nothing(shop, home, place):
    Session(shop)
    assert path_of(Session(home / place).command(f"cat {shop}/README.md")) != str(shop)


def test_a_worktree_may_have_the_name_of_the_remote_and_clones_are_no_namesakes(home):
    clones = [repository(name, SHOP) for name in ("a", "b")]
    sessions = [*map(Session, clones), Session(home / ".warp/worktrees/shop/fix")]
    assert traces(clones[1]) == {each.id for each in sessions}


def test_namesakes_are_told_apart_by_what_the_session_shows_or_not_at_all(shop, home):
    other = repository("other/shop")
    Session(shop), Session(other), git(other, "branch", "fix-tax")
    folder = home / ".warp/worktrees/shop"
    assert path_of(Session(folder / "a")) is None
    assert path_of(Session(folder / "b", branch="fix-tax")) == str(other)
    assert path_of(Session(folder / "c").command(f"cat {other}/.env.example")) == str(other)
    assert path_of(Session(folder / "c")) == str(other)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cd {} && git merge fix", ""),
        ("git worktree list", "{}  1a2b3c4 [main]\n/elsewhere  1a2b3c4 [fix]"),
        ("git add .", "fatal: Unable to create '{}/.git/worktrees/fix/index.lock'"),
    ],
)
def test_a_worktree_with_no_name_in_its_path_is_placed_by_what_it_shows(shop, home, command, output):
    session = Session(home / ".worktrees/fix").command(command.format(shop), output.format(shop))
    assert path_of(session) == str(shop)


def test_a_worktree_stays_when_a_namesake_turns_up(shop, home):
    Session(shop)
    assert path_of(session := Session(home / ".warp/worktrees/shop/fix")) == str(shop)
    Session(repository("other/shop"), day="2025-01-01")
    assert path_of(session.prompt("More")) == str(shop)


@pytest.mark.parametrize("place", ["conductor/workspaces/shop/lisbon", ".warp/worktrees/shop/fix"])
def test_lessons_filed_under_a_removed_worktree_s_own_folder_follow_it(shop, home, place):
    memory = approve_under(named(str(home / place)))
    assert memories(shop) == memories(home / place) == [memory]
    Session(shop), Session(home / place), run("endpoint", "sync")
    Session(other := repository("other/shop")), run("endpoint", "sync")
    assert (memories(shop), memories(other)) == ([memory], [])


@pytest.mark.parametrize(
    ("remote", "reads", "projects"),
    [
        ("git@git.example.com:newco/shop", [], 1),
        ("git@git.example.com:acme/store", FILES, 1),
        (BLOG, ["src/posts/feed.py", "src/posts/tags.py", FILES[0], "./README.md", ".github/workflows/ci.yml"], 2),
    ],
)
def test_a_folder_that_is_gone_has_all_its_sessions_and_is_one_project_if_it_was_renamed(remote, reads, projects):
    usual = ["./README.md", ".github/workflows/ci.yml"]
    sessions = [
        Rollout("/home/dev/shop", SHOP, "2026-01-01", [*FILES, *usual]),
        Session("/home/dev/shop/web", day="2026-01-02"),
        Rollout("/home/dev/shop", remote, "2026-02-01", reads),
        Session("/home/dev/shop", day="2026-02-02"),
    ]
    ids = [project_of(each)["id"] for each in sessions]
    assert (ids[0], ids[2], len(set(ids))) == (ids[1], ids[3], projects)
    assert traces("/home/dev/shop") == {each.id for each in sessions}


def test_lessons_follow_a_repository_that_was_renamed_and_moved():
    memory = remember(Rollout("/home/dev/shop", SHOP, "2026-01-01", FILES))["id"]
    store = repository("store", remote := "git@git.example.com:acme/store")
    Rollout("/home/dev/shop", remote, "2026-02-01", FILES)
    assert len(traces(store)) == 2
    assert memories(store) == memories("/home/dev/shop") == [memory]


def test_a_session_placed_by_others_stays_when_a_new_repository_takes_its_folder(home):
    Rollout(home / "work", SHOP)
    before = project_of(session := Session(home / "work"))
    later = Session(repository("work", BLOG))
    assert project_of(session.prompt("More")) == before
    assert traces(home / "work") == {later.id}


@pytest.mark.parametrize("manager", ["conductor/workspaces", ".warp/worktrees"])
def test_removed_workspaces_in_one_folder_are_one_project_whose_lessons_join_its_repository_later(home, manager):
    folder = home / manager / "store"
    sessions = [Session(folder / "oslo"), Session(folder / "lima/web")]
    Session(home / manager / "blog/quito")
    assert {path_of(each) for each in sessions} == {str(folder)}
    assert traces(folder) == {each.id for each in sessions}
    memory = approve_under(named(str(folder)))
    Session(store := repository("store")), run("endpoint", "sync")
    assert ({path_of(each) for each in sessions}, memories(store)) == ({str(store)}, [memory])
