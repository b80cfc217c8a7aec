"""What each release stored must open whole. The fixtures are frozen: never regenerate one."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from support import ROOT, ask, repository, run, spawn, without_root

from beacon_core.traces.index import Index

RELEASES = sorted((ROOT / "tests/fixtures/formats").iterdir())
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


@pytest.fixture(autouse=True)
def clone(monkeypatch):
    monkeypatch.chdir(folder := repository("clone", "git@git.example.com:acme/invoice-api"))
    (folder / "src").mkdir()
    (folder / "src/tax.py").touch()
    return folder


def assert_holds(found, expected):
    """Later releases may add keys."""
    if isinstance(expected, dict):
        for key in expected.keys() - {"score"}:
            assert_holds(found[key], expected[key])
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair)
    else:
        assert found == expected


def test_the_store_and_the_kept_traces_open_whole_and_can_be_written(release, home):
    shutil.copytree(release / "endpoint", home / ".beacon/endpoint")
    for command, expected in json.loads((release / "expected.json").read_text(encoding="utf-8")).items():
        assert_holds(ask(*command.split()), expected)
    pending = ask("memory", "candidates", "list", "--state", "candidate")
    for each in pending:
        run("memory", "candidates", "approve", each["id"], "--body", "New")
    assert [each["body"] for each in ask("memory", "list")].count("New") == len(pending) > 0
    for trace in ask("endpoint", "traces", "search", "INVOICE_DB")["traces"]:
        run("endpoint", "traces", "forget", trace["id"], "--yes")
    assert ask("endpoint", "traces", "search", "INVOICE_DB")["traces"] == []


def test_the_index_is_read_as_it_stands_in_a_read_only_home(release, home):
    shutil.copytree(release / "endpoint", folder := home / ".beacon/endpoint")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for path in (*before, folder):
        path.chmod(0o500)
    for command, expected in json.loads((release / "expected.json").read_text(encoding="utf-8")).items():
        assert_holds(json.loads(spawn(*command.split(), "--json", prefix=without_root()).stdout), expected)
    assert json.loads(spawn("doctor", "--json", "--no-sync", prefix=without_root()).stdout)["problems"] == []
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def layout(path):
    with closing(sqlite3.connect(path)) as connection:
        columns = "SELECT m.name, c.name FROM sqlite_master m LEFT JOIN pragma_table_info(m.name) c ORDER BY 1, cid"
        return connection.execute(columns).fetchall(), connection.execute("PRAGMA user_version").fetchall()


def test_a_migrated_index_has_the_layout_of_a_new_one_and_the_same_events(release, home):
    def events():
        with closing(sqlite3.connect(path)) as connection:
            return connection.execute("SELECT trace, position, data FROM chunks ORDER BY 1, 2").fetchall()

    shutil.copytree(release / "endpoint", home / ".beacon/endpoint")
    path = home / ".beacon/endpoint/trace-index.db"
    before = events()
    with closing(Index.open(path, write=True)), closing(Index.open(home / "new.db", write=True)):
        assert layout(path) == layout(home / "new.db")
    assert events() == before != []


def test_a_release_s_databases_serve_as_a_backup(release, home):
    shutil.copytree(release / "endpoint", home / "backup")
    run("restore", home / "backup", "--yes")
    for command, expected in json.loads((release / "expected.json").read_text(encoding="utf-8")).items():
        assert_holds(ask(*command.split()), expected)


def test_exported_files_and_skills_open_whole(release, clone):
    shutil.copytree(release / "agents", clone / ".agents")
    assert ["integration.sh" in each["problem"] for each in ask("memory", "check", code=1)["problems"]] == [True, True]
    run("memory", "import", "--approve")
    stored = json.loads((release / "expected.json").read_text(encoding="utf-8"))["memory list"]
    shared = {"title", "body", "short", "paths", "tags", "cites"}
    expected = {each["id"]: {key: each[key] for key in shared & each.keys()} for each in stored}
    found = {each["id"]: each for each in ask("memory", "list")}
    assert found.keys() == expected.keys()
    assert_holds(found, expected)


def test_what_was_decided_then_is_not_suggested_again(release, home):
    shutil.copytree(release / "endpoint", home / ".beacon/endpoint")
    found = ask("memory", "suggest", "--all-projects")
    assert found["suggestions"] == [] and found["searched"]["already_reviewed"] > 0


def test_pins_are_recognised_and_can_be_taken_out(release, home, clone):
    if not (release / "instructions").exists():
        pytest.skip("this format has no pins")
    shutil.copytree(release / "endpoint", home / ".beacon/endpoint")
    shutil.copytree(release / "instructions", clone, dirs_exist_ok=True)
    (clone / "scripts").mkdir()
    (clone / "scripts/integration.sh").touch()
    assert ask("memory", "check")["problems"] == []
    for pinned in ask("memory", "list"):
        run("memory", "unpin", pinned["id"], "--yes")
    assert list(clone.glob(".claude/rules/*")) == []
    assert (clone / "AGENTS.md").read_text() == "# Invoice API\n\nAmounts are whole cents.\n"


def test_what_setup_recorded_can_be_undone(release, home):
    if not (release / "setup").exists():
        pytest.skip("test_setup.py has this format's record")
    places = {"setup.json": ".beacon/setup.json", "claude.json": ".claude.json", "codex.toml": ".codex/config.toml"}
    for name, place in places.items():
        (home / place).parent.mkdir(exist_ok=True)
        (home / place).write_text((release / "setup" / name).read_text().replace("/home/dev", home.as_posix()))
    run("setup", "--undo", "--yes")
    assert not (home / ".claude.json").exists() and not (home / ".codex/config.toml").exists()
