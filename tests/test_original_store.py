import sqlite3
from contextlib import closing

import pytest
from support import ROOT, ask, fake_token, repository, run, spawn, without_root

LIVE = "memory_fc46ec286f5e334fe8ceffa32d5351b5"
PENDING = "candidate_89db8877b3bbb56422a9f3361cd5c3ff"
TABLES = ("evaluations", "candidates", "memories")


@pytest.fixture
def sql(home, monkeypatch):
    """Runs SQL on a `memory.db` as the original leaves it, from a clone that spells the remote differently."""
    (path := home / ".beacon/endpoint/memory.db").parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((ROOT / "tests/fixtures/original_memory.sql").read_text())
    monkeypatch.chdir(repository("clone", "https://git.example.com/acme/invoice-api"))

    def execute(statement, *parameters):
        with closing(sqlite3.connect(path)) as connection, connection:
            return connection.execute(statement, parameters).fetchall()

    return execute


def test_every_record_is_there_under_its_id_and_project(sql, home):
    before = (home / ".beacon/endpoint/memory.db").read_bytes()
    for table in ("evaluations", "candidates"):
        assert {each["id"] for each in ask("memory", table, "list")} == {
            row[0] for row in sql(f"SELECT id FROM {table}")
        }
    assert [each["id"] for each in ask("memory", "list")] == [LIVE]
    assert ask("memory", "recall", "pytest cannot import generated code")["context"][0]["id"] == LIVE
    history = ask("memory", "candidates", "show", "5ed4")["history"]
    assert [each["action"] for each in history] == ["created", "approved", "superseded"]
    assert ask("memory", "list", "--project", repository("invoice-api")) == []
    assert (home / ".beacon/endpoint/memory.db").read_bytes() == before


def test_reviews_leave_its_tables_alone_and_forgotten_records_stay_out(sql):
    def theirs():
        return (
            [sql(f"SELECT * FROM {table}") for table in TABLES],
            sql("PRAGMA user_version"),
            sql("PRAGMA journal_mode"),
        )

    before = theirs()
    approved = ask("memory", "candidates", "approve", PENDING)["memory"]
    assert "still hold" in run("memory", "forget", LIVE, "--yes").stderr
    assert ask("memory", "list") == [approved]
    assert theirs() == before


def test_its_later_changes_are_taken_in_redacted(sql):
    run("memory", "candidates", "reject", PENDING)
    token = fake_token()
    change = "json_set(memory_json, '$.body', ?, '$.updated_at', ?2)"
    sql(
        f"UPDATE memories SET memory_json = {change}, updated_at = ?2 WHERE id = ?3",
        token,
        "2026-11-01T00:00:00Z",
        LIVE,
    )
    assert "[REDACTED]" in ask("memory", "show", LIVE)["body"]
    assert ask("memory", "candidates", "show", PENDING)["state"] == "rejected"


def test_an_unreadable_row_is_named_and_the_rest_open(sql):
    sql("UPDATE candidates SET candidate_json = '{' WHERE id = ?", PENDING)
    listed = run("memory", "candidates", "list")
    assert PENDING in listed.stderr
    assert len(listed.stdout.splitlines()) == 2


def test_it_opens_from_a_read_only_folder_although_it_is_in_wal_mode(sql, home):
    (home / ".beacon/endpoint/memory.db").chmod(0o400)
    (home / ".beacon/endpoint").chmod(0o500)
    assert LIVE in spawn("memory", "list", prefix=without_root()).stdout
