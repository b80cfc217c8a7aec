import sqlite3
from contextlib import closing

import pytest
from support import Session, ask, fake_token, propose, remember, repository, run, stored_bytes

from beacon_core.memory.storage import migrations, store

CANDIDATES = ("memory", "candidates")


def test_nothing_is_served_before_approval(session):
    candidate = propose(session)
    assert (candidate["state"], candidate["tags"]) == ("candidate", ["beacon", "workflow", "claude_code"])
    assert ask("memory", "list") == ask("memory", "recall", "pytest")["context"] == []


def test_the_memory_has_the_reviewers_text_and_the_candidate_keeps_its_own(session):
    candidate = propose(session)
    flags = ("--title", "Better", "--body-file", "-", "--tag", "a, b", "--tag", "a", "--reason", "events 2-3")
    approved = ask(*CANDIDATES, "approve", candidate["id"][:14], *flags, input="\ufeffNew body\r\n")
    memory = approved["memory"]
    assert (memory["title"], memory["body"], memory["tags"]) == ("Better", "New body", ["a", "b"])
    assert approved["candidate"]["title"] == candidate["title"]
    run("memory", "edit", memory["id"], "--title", "Best")
    history = ask("memory", "show", memory["id"])["history"]
    assert [(each["action"], each["lesson"]["title"]) for each in history] == [
        ("created", candidate["title"]),
        ("approved", "Better"),
        ("edited", "Best"),
    ]
    assert "approved: events 2-3" in run(*CANDIDATES, "show", candidate["id"]).stdout


def test_creating_again_never_resets_a_review(session):
    run(*CANDIDATES, "reject", propose(session)["id"])
    assert propose(session)["state"] == "rejected"
    assert "already rejected" in run(*CANDIDATES, "approve", propose(session)["id"], code=1).stderr


def test_a_rejection_can_be_reopened_and_stays_in_the_history(session):
    name = propose(session)["id"]
    assert "still pending" in run(*CANDIDATES, "reopen", name, code=1).stderr
    run(*CANDIDATES, "reject", name)
    assert f"candidates reopen {name}" in run(*CANDIDATES, "approve", name, code=1).stderr
    reopened = ask(*CANDIDATES, "reopen", name[:16], "--reason", "wrong key")
    assert (reopened["state"], "rejected_at" in reopened) == ("candidate", False)
    history = ask("memory", "show", ask(*CANDIDATES, "approve", name)["memory"]["id"])["history"]
    assert [each["action"] for each in history] == ["created", "rejected", "reopened", "approved"]
    assert "approved, not rejected" in run(*CANDIDATES, "reopen", name, code=1).stderr


def test_evidence_outlives_the_transcript_and_the_index(session):
    memory = remember(session, "T", "B", "--events", "2-3")
    session.path.unlink()
    run("endpoint", "traces", "reset", "--yes")
    [evidence] = ask("memory", "show", memory["id"])["evidence"]
    assert evidence["event_ids"] == [f"{session.id}#2", f"{session.id}#3"]
    assert "ImportError" in evidence["excerpts"][0]["output"]


def test_only_a_live_memory_of_the_same_project_can_replace_another(session):
    old, new, third = (remember(session, name, name) for name in ("Old", "New", "Third"))
    foreign = remember(Session(repository("blog")))

    def supersede(memory, replacement, code=1):
        return run(*CANDIDATES, "supersede", memory["candidate_id"], "--replacement", replacement["id"], code=code)

    assert "by itself" in supersede(old, old).stderr
    assert "another project" in supersede(old, foreign).stderr
    supersede(old, new, code=0)
    assert "was itself superseded" in supersede(third, old).stderr
    assert {each["title"] for each in ask("memory", "list")} == {"New", "Third"}
    assert f"memory not found: {old['id']}" in run("memory", "show", old["id"], code=1).stderr


def test_approving_a_near_duplicate_names_the_other(session):
    first = remember(session)
    again = propose(session, "Before pytest, run `make generate`", "Tests import the generated code")
    assert first["id"] in run(*CANDIDATES, "approve", again["id"]).stderr
    assert run(*CANDIDATES, "approve", propose(session, "Pin Node 20", "Vite fails on 18.")["id"]).stderr == ""


def test_forget_erases_every_version_of_the_text(session):
    kept = remember(session)
    memory = remember(session, "Zebra title", "zebra body " * 900)
    run("memory", "edit", memory["id"], "--body", "zebra again", "--reason", "zebra reason")
    run("memory", "forget", memory["id"], "--yes")
    assert b"zebra" not in stored_bytes().lower()
    assert [each["id"] for each in ask(*CANDIDATES, "list")] == [kept["candidate_id"]]


def test_lessons_and_reasons_are_redacted(session):
    token = fake_token()
    candidate = propose(session, f"T {token}", f"B {token}", "--applicability", token, "--tag", token)
    run(*CANDIDATES, "approve", candidate["id"], "--reason", token)
    assert token[4:].encode() not in stored_bytes()


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        (("--title", " "), 1, "title is empty"),
        (("--body", "x" * 20_001), 1, "limit is 20,000"),
        (("--body", "x", "--body-file", "-"), 2, "not both"),
        (("--body-file", "missing.md"), 1, "missing.md"),
        (("--kind", "tip"), 2, "gotcha"),
    ],
)
def test_a_bad_lesson_is_refused_and_the_candidate_stays_pending(session, flags, code, message):
    candidate = propose(session)
    assert message in run(*CANDIDATES, "approve", candidate["id"], *flags, code=code).stderr
    assert ask(*CANDIDATES, "show", candidate["id"])["state"] == "candidate"


def test_lists_filter_and_page(session):
    for name in ("alpha one", "alpha two", "beta"):
        remember(session, name, "body")
    assert [each["title"] for each in ask("memory", "list", "-q", "ALPH", "--limit", "1", "--page", "2")] == [
        "alpha one"
    ]
    assert ask("memory", "list", "--kind", "gotcha") == ask(*CANDIDATES, "list", "--state", "rejected") == []
    assert "give more" in run("memory", "show", "memory_", code=1).stderr


def test_reading_creates_nothing(shop, home):
    assert ask("memory", "list") == []
    assert not (home / ".beacon").exists()


def test_a_store_from_a_newer_release_is_refused_untouched(session, home):
    candidate = propose(session)
    path = home / ".beacon/endpoint/memory.db"
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('beacon', 'future')")
    before = path.read_bytes()
    assert "newer Beacon" in run("memory", "list", code=1).stderr
    assert "newer Beacon" in run(*CANDIDATES, "approve", candidate["id"], code=1).stderr
    assert path.read_bytes() == before


def test_the_store_lists_exactly_the_migrations_that_exist():
    from sqlite_utils import Database

    assert {each.name for each in migrations.migrations.pending(Database(memory=True))} == store.MIGRATIONS
