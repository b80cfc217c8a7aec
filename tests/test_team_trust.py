"""Two clones of one repository: what a teammate is served after a pull, with and without trust."""

import pytest
from support import ask, git, repository, run, stored_bytes
from teammates import Person, lesson_file

from beacon_core import Environment
from beacon_core.errors import NotFoundError
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.recall import serving
from beacon_core.memory.team import changes

TITLE = "Seed the ledger database"


@pytest.fixture
def pair(home, monkeypatch):
    git(home, "clone", "--bare", repository("start"), "origin.git")
    return [Person(home / name, home / "origin.git", monkeypatch) for name in ("ana", "ben")]


def commit(person):
    git(person.clone, "add", "-A")
    git(person.clone, "commit", "-m", "Share")


def pushes(person, other):
    commit(person)
    git(person.clone, "push", "origin", "HEAD")
    git(other.clone, "pull", "--ff-only")


def shares(ana, ben, body="Use the first script."):
    memory_id = ana.learns(TITLE, body)["id"]
    ana("export")
    pushes(ana, ben)
    return memory_id


def edits(ana, ben, memory_id, body="Use the second script."):
    ana("edit", memory_id, "--body", body)
    ana("export")
    pushes(ana, ben)


def retires(ana, ben):
    ana.files[0].unlink()
    pushes(ana, ben)


def served(person):
    return [(each["body"], each["match"], each.get("stale")) for each in person("recall", TITLE)["context"]]


def current(body):
    return [(body, "strong", None)]


def problems(person, code):
    person.sits_down()
    return ask("doctor", code=code)["problems"]


def test_without_trust_a_changed_or_deleted_lesson_is_stale_until_it_is_reviewed(pair):
    ana, ben = pair
    memory_id = shares(ana, ben)
    assert served(ben) == []
    ben("import", "--approve")
    assert (served(ben), problems(ben, 0)) == (current("Use the first script."), [])

    edits(ana, ben, memory_id)
    assert served(ana) == current("Use the second script.")
    for _ in ("before an import", "and before the review"):
        assert served(ben) == [("Use the first script.", "weak", changes.CHANGED)]
        assert ben("show", memory_id)["stale"] == changes.CHANGED
        assert ben("recall", "bicycle")["also"][0]["stale"]
        assert "1 lesson changed or went" in problems(ben, 1)[0]
        [offer] = ben("import")["candidates"]
    ben("candidates", "approve", offer["id"])
    assert (served(ben), problems(ben, 0)) == (current("Use the second script."), [])

    retires(ana, ben)
    assert served(ben) == [("Use the second script.", "weak", changes.GONE)]
    ben("import", "--approve")
    assert (served(ben), problems(ben, 0)) == ([], [])


@pytest.mark.parametrize("imports", [False, True])
def test_with_trust_a_running_server_follows_each_pull(pair, imports):
    ana, ben = pair
    assert ben("import", "--trust")["trusted_branch"] == "origin/main"
    server = Beacon(Environment.current(), print)

    def bodies():
        if imports:
            assert {each["state"] for each in ben("import")["candidates"]} == {"approved"}
        ben.sits_down()
        before, reply = stored_bytes(), serving.context(server, serving.Query(TITLE))
        assert (stored_bytes(), reply.get("note")) == (before, None)
        return [(each["body"], each["match"], each.get("stale")) for each in reply["context"]]

    memory_id = shares(ana, ben)
    assert bodies() == current("Use the first script.")
    edits(ana, ben, memory_id)
    assert bodies() == current("Use the second script.")
    assert ben("show", memory_id[:15])["body"] == serving.whole(server, memory_id)["body"] == "Use the second script."
    assert problems(ben, 0) == []
    retires(ana, ben)
    assert bodies() == []
    with pytest.raises(NotFoundError):
        serving.whole(server, memory_id)


def test_a_stored_lesson_follows_the_trusted_branch_with_no_further_import(pair):
    ana, ben = pair
    memory_id = shares(ana, ben)
    ben("import", "--trust")
    edits(ana, ben, memory_id)
    git(ben.clone, "gc", "--quiet")
    assert served(ben) == current("Use the second script.")
    retires(ana, ben)
    assert served(ben) == []
    assert "trusted branch has retired it" in ben.reads("show", memory_id, code=1)


@pytest.mark.parametrize("place", ["working tree", "local commit", "pushed branch"])
def test_what_is_not_on_the_remotes_default_branch_still_needs_review(pair, place):
    ana, ben = pair
    shares(ana, ben)
    ben("import", "--trust")
    if place == "pushed branch":
        git(ben.clone, "switch", "-c", "topic")
    [path] = ben.files
    path.write_text(path.read_text().replace("first", "unreviewed"))
    lesson_file(ben.clone, title=TITLE, body="Unreviewed too.")
    if place != "working tree":
        commit(ben)
    if place == "pushed branch":
        git(ben.clone, "push", "origin", "topic")
    assert [each["state"] for each in ben("import")["candidates"]] == ["candidate"] * 2
    assert served(ben) == current("Use the first script.")


def test_an_uncommitted_supersession_does_not_ride_on_a_trusted_file(pair):
    ana, ben = pair
    ben("import", "--trust")
    own = ben.learns("Mine", "Mine alone.")["id"]
    memory_id = shares(ana, ben)
    lesson_file(ben.clone, id=own, superseded_by=memory_id)
    ben("import")
    assert ben.titles() == ["Mine"]


def test_ending_trust_puts_what_was_never_reviewed_up_for_review(pair):
    ana, ben = pair
    memory_id = shares(ana, ben)
    ben.learns("Mine", "Mine alone.")
    ben("import", "--trust")
    done = ben("import", "--no-trust")
    assert (done["trusted_branch"], served(ben), ben.titles()) == (None, [], ["Mine"])
    ben("export")
    assert len(ben.files) == 2
    ben("candidates", "approve", done["candidates"][0]["id"])
    assert served(ben) == current("Use the first script.")
    edits(ana, ben, memory_id)
    assert served(ben) == [("Use the first script.", "weak", changes.CHANGED)]


def test_trust_is_kept_outside_the_repository_and_does_not_follow_it_to_another_remote(pair):
    ana, ben = pair
    before = {path: path.read_bytes() for path in ben.clone.rglob("*") if path.is_file()}
    ben("import", "--trust")
    assert {path: path.read_bytes() for path in ben.clone.rglob("*") if path.is_file()} == before
    shares(ana, ben)
    git(ben.clone, "remote", "set-url", "origin", "https://example.com/stranger/shop.git")
    assert served(ben) == []


def test_ones_own_edit_is_served_while_it_waits_to_be_merged(pair):
    ana, ben = pair
    memory_id = shares(ana, ben)
    ben("import", "--trust")
    ben("edit", memory_id, "--body", "Use my script.")
    assert served(ben) == current("Use my script.")
    ben("export")
    assert served(ben) == current("Use my script.")


def test_an_export_that_was_never_merged_is_not_retired_by_trust(pair):
    _, ben = pair
    ben("import", "--trust")
    ben.learns("Mine", "Mine alone.")
    ben("export")
    ben.files[0].unlink()
    assert [each["state"] for each in ben("import")["candidates"]] == ["candidate"]


def test_trust_does_not_bring_back_a_forgotten_lesson(pair):
    ana, ben = pair
    memory_id = shares(ana, ben)
    ben("import", "--trust")
    ben("forget", memory_id, "--yes")
    assert served(ben) == []


@pytest.mark.parametrize("deleted", [False, True])
def test_a_change_that_was_turned_down_leaves_the_lesson_current(pair, deleted):
    ana, ben = pair
    memory_id = shares(ana, ben)
    ben("import", "--approve")
    retires(ana, ben) if deleted else edits(ana, ben, memory_id)
    ben("candidates", "reject", ben("import")["candidates"][0]["id"])
    assert served(ben) == current("Use the first script.")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (("---\n", "---\n# A comment\n"), None),
        (("---\n", "---\nsuperseded_by: memory_0123abcd\n"), changes.REPLACED),
        (("Use", "<<<<<<< HEAD\nUse"), changes.UNREADABLE),
    ],
)
def test_a_file_makes_its_lesson_stale_by_what_it_says_and_not_by_its_name(pair, change, reason):
    ana, ben = pair
    shares(ana, ben)
    path = ana.files[0].rename(ana.files[0].with_name("renamed.md"))
    path.write_text(path.read_text().replace(*change, 1))
    assert served(ana)[0][2] == reason


def test_a_trusted_branch_that_has_gone_is_reported_and_nothing_unreviewed_is_served(pair):
    ana, ben = pair
    ben("import", "--trust")
    shares(ana, ben)
    git(ben.clone, "update-ref", "-d", "refs/remotes/origin/main")
    assert served(ben) == []
    assert "origin/main cannot be read" in problems(ben, 1)[0]
    assert "git remote set-head" in ben.reads("import", "--trust", code=1)
    ben("import", "--no-trust")


def test_with_no_remote_the_local_main_branch_is_the_default(shop):
    assert "What main has" in run("memory", "import", "--trust").stdout
