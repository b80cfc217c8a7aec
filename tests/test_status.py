"""`beacon status` names what waits, and each command that it gives clears its line."""

import shlex

from support import Session, ask, propose, remember, run
from teammates import lesson_file


def todo(*flags):
    return {each["topic"]: (each["count"], each["command"]) for each in ask("status", *flags)["todo"]}


def follow(topic, *flags):
    run(*shlex.split(todo()[topic][1])[1:], *flags)


def test_bare_beacon_is_the_status_in_a_repository_and_the_help_elsewhere(shop, home, monkeypatch):
    assert run().stdout == f"{shop}: 0 approved lessons\n\nNothing needs attention.\n"
    monkeypatch.chdir(home)
    assert "Usage:" in run(code=2).output


def test_a_shared_file_waits_for_import_and_then_for_review(shop, home, monkeypatch):
    path = lesson_file(shop)
    assert todo() == {"shared": (1, "beacon memory import")}
    follow("shared")
    assert todo() == {"drafts": (1, "beacon memory review")}
    run("memory", "import", "--approve")
    assert todo() == {}
    path.unlink()
    monkeypatch.chdir(home)
    assert todo("--project", shop) == {"shared": (1, f"beacon memory import --project {shop}")}


def test_sessions_drafts_and_a_harness_that_is_not_set_up_are_counted(session):
    propose(session)
    assert todo() == {
        "drafts": (1, "beacon memory review"),
        "undistilled": (1, "beacon memory distill"),
        "setup": (1, "beacon setup"),
    }
    follow("setup", "--yes")
    assert "setup" not in todo()


def test_an_outdated_pin_is_stale_until_it_is_mended(session):
    memory_id = remember(session)["id"]
    run("memory", "pin", memory_id, "--yes")
    run("memory", "edit", memory_id, "--body", "Other words.")
    assert todo()["stale"] == (1, "beacon memory check --fix")
    follow("stale", "--yes")
    assert "stale" not in todo()


def test_an_error_that_is_met_after_its_lesson_was_approved_still_recurs(session, shop):
    remember(session)
    assert "recurring" not in todo()
    Session(shop, day="2999-01-01").command("pytest", "ImportError: no module named generated", 1)
    assert todo()["recurring"] == (1, "beacon memory impact")


def test_a_topic_that_cannot_be_checked_is_named_and_the_rest_go_on(session, home):
    (home / ".claude.json").write_text("{broken")
    found = todo()
    assert found["setup"] == (1, "beacon doctor")
    assert "undistilled" in found


def test_a_history_under_another_folder_is_pointed_to(shop):
    Session("/gone/elsewhere/shop")
    assert todo()["undistilled"] == (1, "beacon memory projects")
    assert "projects link FOLDER" in run("memory", "projects").stderr
    run("memory", "projects", "link", "/gone/elsewhere/shop")
    assert todo()["undistilled"] == (1, "beacon memory distill")


def test_check_gives_the_command_that_mends_a_stale_lesson(session, shop):
    (shop / "scripts").mkdir()
    (shop / "scripts/seed.sh").touch()
    memory_id = remember(session, "Seed first", "Run `scripts/seed.sh`.")["id"]
    (shop / "scripts/seed.sh").unlink()
    [problem] = ask("memory", "check", code=1)["problems"]
    assert problem["problem"].endswith(f"`beacon memory edit {memory_id[:15]}`")
