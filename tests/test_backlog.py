"""A command about one project leaves other repositories' sessions unread, and answers as if it had read them."""

import json
import os
import shutil
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from project_support import Rollout
from support import Session, ask, git, repository, run, stored_bytes

from beacon_core import App, Environment
from beacon_core.traces import backlog

SHOP, BLOG, STORE = (f"https://example.com/acme/{name}.git" for name in ("shop", "blog", "store"))
FILES = [f"src/{name}.py" for name in ("cart", "tax", "ship", "pay", "mail", "stock")]
FAILING_REDACTOR = """
    class Acme(Redactor):
        name = "acme"
        def spans(self, text):
            if "zorblat" in text:
                raise ValueError
            return []
    @hookimpl
    def beacon_redactors():
        yield Acme()
"""


@pytest.fixture(autouse=True)
def always_worth_it(monkeypatch):
    monkeypatch.setattr(backlog, "WORTH_LEAVING", 0)


@pytest.fixture
def blog(home):
    return repository("blog", BLOG)


def indexed():
    return {each["id"] for each in ask("endpoint", "traces", "list", "--no-sync", "--limit", 1000)["traces"]}


def own_traces(folder):
    """What a command about this folder's project sees."""
    return {each.id: each for each in App(Environment.current(), pytest.fail, folder=folder).traces()}


def copy_of(session, folder):
    """A session elsewhere that starts with the records of `session`, and does not say so."""
    other = Session(folder, "more")
    copied = session.path.read_text().replace(session.name, other.name)
    lines = (json.dumps(json.loads(line) | {"cwd": str(folder)}) for line in copied.splitlines())
    other.path.write_text("".join(f"{line}\n" for line in lines) + other.path.read_text())
    return other


@pytest.mark.parametrize("command", ["status", "memory digest", "memory patterns", "memory suggest", "memory impact"])
def test_only_this_project_is_read_until_a_command_needs_the_rest(shop, blog, command):
    own, others = Session(shop), [Session(blog), Rollout(blog, BLOG)]
    assert run(*command.split()).stderr == ""
    assert indexed() == {own.id}
    assert len(ask("endpoint", "traces", "search", "build")["traces"]) == 3
    assert indexed() == {own.id, *(each.id for each in others)}


def test_a_small_backlog_is_just_read(monkeypatch, shop, blog):
    monkeypatch.setattr(backlog, "WORTH_LEAVING", 1 << 20)
    other = Session(blog)
    run("status")
    assert indexed() == {other.id}


def test_a_backlog_is_read_before_its_harness_would_delete_it(monkeypatch, shop, blog):
    other = Session(blog)
    monkeypatch.setattr(backlog, "now", lambda: "2001-01-01T00:00:00.000Z")
    run("status")
    assert indexed() == set()
    run("status")
    assert indexed() == {other.id}


@pytest.mark.parametrize(("days", "is_read"), [(22, False), (24, True), (31, True), (90, False)])
def test_a_session_is_not_left_if_its_harness_may_delete_it_within_the_week(shop, blog, days, is_read):
    other = Session(blog)
    os.utime(other.path, (time.time() - days * 86400,) * 2)
    run("status")
    assert (other.id in indexed()) == is_read


def test_a_backup_holds_the_sessions_that_were_left(shop, blog, home):
    other = Session(blog)
    run("status")
    run("backup", home / "safe")
    other.path.unlink()
    shutil.rmtree(home / ".beacon")
    run("restore", home / "safe", "--yes")
    assert indexed() == {other.id}


def test_a_session_that_grows_is_read_when_its_own_project_is_asked_about(shop, blog):
    other = Session(blog)
    run("endpoint", "sync")
    other.reply("done")
    run("status")
    assert ask("endpoint", "traces", "show", other.id, "--no-sync")["trace"]["event_count"] == 1
    assert own_traces(blog)[other.id].event_count == 2


def test_a_folder_that_is_linked_later_is_read(shop, blog):
    other = Session(blog)
    run("status")
    run("memory", "projects", "link", blog, "--no-sync")
    assert own_traces(shop).keys() == {other.id}


def test_a_repository_that_moved_while_its_sessions_were_unread_keeps_them(shop, home):
    other = Session(notes := repository("notes"))
    run("status")
    assert indexed() == set()
    assert own_traces(notes.rename(home / "diary")).keys() == {other.id}


def test_a_removed_worktree_is_not_claimed_while_its_namesake_is_unread(home):
    own = Session(shop := repository("shop", SHOP))
    Session(repository("work/shop", STORE))
    Session(home / ".tool/worktrees/shop/fix")
    assert own_traces(shop).keys() == {own.id}


def test_sessions_are_read_when_only_their_events_can_show_a_rename(home):
    shop, store = repository("shop", SHOP), repository("store", STORE)
    Rollout(store, SHOP, "2026-01-01", FILES)
    Rollout(store, STORE, "2026-02-01", FILES)
    first = own_traces(shop)
    run("endpoint", "traces", "reset", "--yes")
    run("endpoint", "sync")
    assert own_traces(shop) == first
    assert {each.project.remote_url for each in own_traces(store).values()} == {STORE} and len(own_traces(store)) == 2


def test_an_inline_subagent_that_ran_here_is_found_in_another_project_s_file(shop, blog):
    other = Session(blog)
    record = {"type": "user", "isSidechain": True, "agentId": "a1", "cwd": str(shop), "message": {"content": "Look"}}
    with other.path.open("a") as stream:
        print(json.dumps(record | {"sessionId": other.name, "uuid": "u1"}), file=stream)
    assert own_traces(shop).keys() == {"session:claude_code:agent-a1"}


def test_a_new_redaction_pattern_reaches_the_folders_of_unread_sessions(shop, home):
    Session(repository("zorblat17"))
    run("status")
    assert b"zorblat17" in stored_bytes()
    (home / ".beacon/config.toml").write_text("[redaction]\npatterns = ['zorblat\\d+']")
    run("status")
    assert b"zorblat17" not in stored_bytes()


def test_a_redactor_that_raises_is_reported_and_no_folder_is_noted(plugin, shop):
    plugin("acme", FAILING_REDACTOR)
    Session(repository("zorblat"))
    assert "redactor acme raised ValueError" in run("memory", "patterns").stderr
    assert b"zorblat" not in stored_bytes()


@pytest.fixture
def folders(home, blog):
    """Checkouts of four projects: shop has a second clone and a worktree, and a namesake."""
    shop = repository("shop", SHOP)
    git(shop, "worktree", "add", home / "topic")
    (shop / "src").mkdir()
    others = [repository("clone", SHOP), repository("work/shop", STORE), repository("notes")]
    return [shop, blog, *others, home / "topic", shop / "src"]


def lay(kind, folder, day, sessions):
    home = Path.home()
    if kind == "claude":
        sessions.append(Session(folder, day=day).edit(folder / "a.py"))
    elif kind == "codex":
        Rollout(folder, BLOG if folder.name == "blog" else SHOP, day, FILES)
    elif kind == "before a rename":
        Rollout(folder, "https://example.com/old/name.git", day, FILES)
    elif kind == "removed worktree":
        Session(home / ".tool/worktrees" / folder.name / day, day=day)
    elif kind == "from above":
        Session(home, day=day).edit(folder / "a.py")
    elif sessions:
        copy_of(sessions[-1], folder)


KINDS = ("claude", "claude", "codex", "before a rename", "removed worktree", "from above", "copy")


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_each_project_s_traces_are_those_of_a_full_reading_in_any_order(monkeypatch, folders, home, data):
    for harness in (".claude", ".codex"):
        shutil.rmtree(home / harness, ignore_errors=True)
    sessions, places = [], st.sampled_from(folders)
    drawn = data.draw(st.lists(st.tuples(st.sampled_from(KINDS), places), min_size=3, max_size=9))
    for day, (kind, folder) in enumerate(drawn, 1):
        lay(kind, folder, f"2026-03-0{day}", sessions)
    asked = data.draw(st.lists(places, min_size=1, max_size=3))
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        monkeypatch.setenv("BEACON_HOME", one)
        in_turn = [own_traces(folder) for folder in asked]
        in_the_end = ask("endpoint", "traces", "list")["traces"]
        monkeypatch.setenv("BEACON_HOME", other)
        assert ask("endpoint", "traces", "list")["traces"] == in_the_end
        assert [own_traces(folder) for folder in asked] == in_turn
