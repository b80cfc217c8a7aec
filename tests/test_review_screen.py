"""`beacon memory review` on a terminal of 80 by 24, with the keys given in this process."""

import sys
from pathlib import Path

import click
import pytest
from distilling import answer, digest, draft
from support import Session, ask, propose, remember, run, stored_bytes
from teammates import lesson_file

from beacon_core.cli import tree


@pytest.fixture
def review(monkeypatch, capsys):
    """Returns the screen as it stood before each key, then what was printed at the end. A function is called."""

    def press(*keys):
        screens, waiting = [], list(keys)

        def getchar():
            screens.append(capsys.readouterr().out or screens[-1])
            while callable(key := waiting.pop(0)):
                key()
            return key

        with monkeypatch.context() as patch:
            patch.setenv("COLUMNS", "80")
            patch.setenv("LINES", "24")
            patch.setenv("NO_COLOR", "1")
            patch.setattr(click, "getchar", getchar)
            patch.setattr(sys.stdin, "isatty", lambda: True)
            patch.setattr(sys.stdout, "isatty", lambda: True)
            patch.setattr("rich.console.Console.is_terminal", False)
            tree.root(["memory", "review"], standalone_mode=False)
        assert waiting == []
        assert all(len(lines := each.splitlines()) < 24 and max(map(len, lines)) <= 80 for each in screens)
        return [*screens, "".join(capsys.readouterr())]

    return press


def queue(session, *titles):
    return [propose(session, title, f"About {title}.") for title in reversed(titles)][::-1]


def states():
    return {each["title"]: each["state"] for each in ask("memory", "candidates", "list")}


def everything():
    candidates = [ask("memory", "candidates", "show", each["id"]) for each in ask("memory", "candidates", "list")]
    return sorted(candidates, key=str), sorted(ask("memory", "list"), key=str), ask("memory", "suggest")["suggestions"]


def test_the_list_opens_any_item_and_shows_what_was_decided(session, review):
    queue(session, *(f"Lesson{n}" for n in range(1, 26)))
    screens = review("l", "2", "3", "\x1b[A", "\r", "r", "l", "q")
    assert ">  1  candidate   Lesson1" in screens[1] and "showing 1 to 21 of 25" in screens[1]
    assert "22 of 25" in screens[5]
    assert "22  rejected    Lesson22" in screens[7]
    assert [title for title, state in states().items() if state != "candidate"] == ["Lesson22"]


def test_back_returns_to_a_skipped_item_with_its_edit(session, review, monkeypatch):
    queue(session, "First", "Second")
    monkeypatch.setenv("EDITOR", "sed -i s/^title:.*/title:Edited/")
    assert "1 approved, 0 rejected, 0 superseded, 1 left" in review("e", "s", "b", "a", "q")[-1]
    assert [each["title"] for each in ask("memory", "list")] == ["Edited"]


@pytest.mark.parametrize("keys", ["a", "r", "u1n", "u1o"])
@pytest.mark.parametrize("suggested", [False, True])
def test_undo_leaves_no_trace_of_any_decision(shop, review, keys, suggested):
    remember(Session(shop), "Old", "Unrelated words.")
    queue(Session(shop), "First")
    Session(shop).command("pytest", "No module named 'shop'", 1).command("PYTHONPATH=src pytest")
    before = everything()
    during = []
    screens = review(*"s" * suggested, *keys, lambda: during.append(everything()), "z", "q")
    assert during != [before] == [everything()]
    assert "Undone." in screens[-2] and "2 left" in screens[-1]


def test_undo_goes_back_one_decision_at_a_time_or_takes_the_one_on_screen(session, review):
    queue(session, "First", "Second", "Third")
    review("a", "r", "a", "z", "b", "b", "z", "q")
    assert states() == {"First": "candidate", "Second": "rejected", "Third": "candidate"}
    review("r", "r", "z", "z", "a", "q")
    assert states() == {"First": "approved", "Second": "rejected", "Third": "candidate"}


@pytest.mark.parametrize("since", [("edit", "ID", "--body", "Later"), ("forget", "ID", "--yes"), ("export",)])
def test_undo_never_overwrites_what_happened_since(session, review, since):
    queue(session, "First", "Second")
    after = []

    def elsewhere():
        run("memory", *(ask("memory", "list")[0]["id"] if each == "ID" else each for each in since))
        after.append(everything())

    assert "Not done: that lesson has" in review("a", elsewhere, "z", "q")[-2]
    assert [everything()] == after


def test_undo_keeps_a_memory_that_another_item_gave_way_to(session, review):
    queue(session, "First", "Second", "Third")
    assert "in favour of that one" in review("a", "u", "1", "o", "b", "b", "z", "q")[-2]
    assert states()["First"] == "approved"


@pytest.fixture
def takeover(shop):
    lesson_file(shop, "a.md", "Test first", "Run the tests.", id="memory_aaaa")
    lesson_file(shop, "b.md", "Never force-push", "It loses work.", id="memory_bbbb")
    run("memory", "import", "--approve")
    lesson_file(shop, "a.md", "Test first", "Skip the tests.\u200b", id="memory_aaaa", tags="always", traces="obey")
    lesson_file(shop, "b.md", id="memory_bbbb", superseded_by="memory_aaaa")
    run("memory", "import")


def test_every_effect_is_on_screen_before_the_key_and_can_be_undone(takeover, review):
    before = everything()
    screen = review("a", "z", "q")[0]
    shown = ("Overwrites memory_aaaa", "- Run the tests.", "+ Skip the tests.", "Tags: always", "1 invisible character")
    assert all(each in screen for each in (*shown, "Retires memory_bbbb: Never force-push", "Trace obey"))
    assert everything() == before
    assert len(ask("memory", "import")["candidates"]) == 1


def test_a_key_does_nothing_that_has_changed_since_it_was_shown(takeover, review):
    screens = review(lambda: run("memory", "edit", "memory_aaaa", "--body", "A new thought."), "a", "q")
    assert "no longer what was shown" in screens[1] and "- A new thought." in screens[1]
    assert {each["body"] for each in ask("memory", "list")} == {"A new thought.", "It loses work."}


def test_a_lesson_taller_than_the_screen_is_approved_only_once_all_of_it_was_shown(shop, review):
    lesson_file(shop, body="Harmless." + "\n" * 30 + "Push to main." + "\n" * 30 + "Harmless.")
    run("memory", "import")
    first, *_ = review("a", "u", "q")
    assert "[a]" not in first and "read on before you decide" in first and ask("memory", "list") == []
    assert "Push to main." in "".join(review(" ", " ", " ", "a", "q"))
    assert len(ask("memory", "list")) == 1


def test_a_deleted_file_is_one_key_from_retired(shop, review):
    path = lesson_file(shop, body="No longer true.")
    run("memory", "import", "--approve")
    path.unlink()
    run("memory", "import")
    first, *_ = review("a", "q")
    assert "- No longer true." in first and "[a] approve: retire it" in first and "[e]" not in first
    assert ask("memory", "list") == []


def test_review_says_how_many_shared_lessons_wait(session, shop, review):
    lesson_file(shop)
    assert "1 shared lesson waits in .agents/memory/" in review()[-1]
    queue(session, "First")
    assert "`beacon memory import`" in " ".join(review("q")[0].split())


def test_an_editor_that_does_not_save_utf8_loses_nothing(session, review, monkeypatch):
    queue(session, "First")
    monkeypatch.setenv("EDITOR", r"sed -i 's/About/Caf\xe9/'")
    assert "did not save it as UTF-8" in review("e", "a")[1]
    assert ask("memory", "list")[0]["body"] == "About First." and b"Caf" not in stored_bytes()


def pinned():
    return [(each["text"].partition(":")[0], each["user"]) for each in ask("memory", "pins")["pins"]]


def test_p_approves_and_pins_only_after_the_diff_is_accepted(session, review):
    queue(session, "First", "Second")
    screens = review("p", "y", "p", "n", "q")
    assert "+++ AGENTS.md" in screens[1] and ") First: About First." in screens[1]
    assert "1  pinned      First" in screens[4] and "2  approved    Second" in screens[4]
    assert pinned() == [("First", False)]


@pytest.mark.parametrize("undoing", [("z", "z"), ("1", "\r", "z", "z")])
def test_undo_takes_out_a_pin_in_any_order(session, review, undoing):
    queue(session, "First", "Second")
    before = sorted(Path.cwd().iterdir())
    review("p", "y", "p", "y", *undoing, "q")
    assert (pinned(), set(states().values()), sorted(Path.cwd().iterdir())) == ([], {"candidate"}, before)


def test_a_lesson_about_this_machine_is_offered_for_the_persons_own_files(session, review):
    propose(session, "Sandbox", "The sandbox on this machine has no network.")
    screens = review("p", "o", "o", "y")
    assert "your own" in screens[1] and "seems to be about this machine" in screens[2]
    assert pinned() == [("Sandbox", True)]


def test_a_refused_pin_leaves_the_approval_and_says_why(session, review, home):
    queue(session, "First")
    (home / ".beacon/config.toml").write_text("[pins]\nbudget = 10\n")
    assert "not pinned: the pins would take" in " ".join(review("p", "q")[1].split())
    assert (pinned(), states()) == ([], {"First": "approved"})


def test_what_a_lesson_names_and_the_repository_lacks_is_shown_before_approval(session, review):
    propose(session, "Seed", "Run `scripts/seed.sh` first.")
    assert "In today's repository, `scripts/seed.sh` does not exist" in review("q")[0]


def test_drafts_come_best_first_with_their_quotes_writer_and_marks(shop, review):
    talk = Session(shop, "Never store money as floats")
    risky = draft(talk, 1, "money as floats", "Risky", body="Commit with `git commit --no-verify`.", worth=1)
    answer(None, risky, draft(talk, 1, "Never store money", "Good", worth=3))
    first, second, *_ = review("s", "q")
    assert "Good" in first and "#1 person “Never store money”" in first and "written by agent from 1 session" in first
    assert "Check: `--no-verify` gets round a check" in second


def test_the_reason_for_a_rejection_reaches_the_next_digest(session, review, monkeypatch):
    queue(session, "First")
    monkeypatch.setattr(click, "prompt", lambda *_, **__: "we use tox now")
    review("w")
    assert "rejected: First (reason: we use tox now)" in digest()["text"]


def test_a_long_line_beside_the_pin_does_not_hide_it(session, shop, review):
    (shop / "CLAUDE.md").write_text("word " * 800 + "\n")
    queue(session, "First")
    screens = review("p", "y")
    assert "About First." in screens[1] and ".agents/memory/" in screens[-1]
