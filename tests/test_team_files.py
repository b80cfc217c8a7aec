"""A shared file is its author's: Beacon tells files apart, and changes or deletes one only as it was asked to."""

import os
import shutil
from collections import Counter
from pathlib import Path

import pytest
import teammates
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from support import Session, ask, fake_token, git, propose, remember, repository, run, spawn, stored_bytes
from teammates import lesson_file

from beacon_core import BeaconError, Environment, Lesson
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.lessons import Wording
from beacon_core.memory.storage import team_folder
from beacon_core.memory.team import exporting, lesson_files
from beacon_core.model.memory import Candidate, record_id


@pytest.fixture
def team(home, monkeypatch):
    return teammates.three(home, monkeypatch)


def memory(*arguments, **options):
    return ask("memory", *arguments, **options)


def bodies(*flags):
    return {each["id"]: each["body"] for each in memory("list", *flags)}


def import_as_the_first_release_did(monkeypatch):
    """It took an id from the stem alone, logged no folder, and noted no project."""
    with monkeypatch.context() as patch:
        patch.setattr(team_folder, "path_id", lambda name, project: record_id("memory", "file", Path(name).stem))
        memory("import", "--approve")
    with Beacon(Environment.current(), print).store(write=True) as store:
        store.query("DELETE FROM beacon_shared WHERE id NOT IN (SELECT id FROM beacon_memories)")
        store.query(
            """UPDATE beacon_reviews SET record = json_set(record, '$.reason', 'imported from setup.md')
            WHERE json_extract(record, '$.action') = 'created'"""
        )
        store.query("DELETE FROM _sqlite_migrations WHERE name = 'note_former_ids'")


STEM_ID = record_id("memory", "file", "setup")


def test_namesakes_in_two_repositories_are_two_lessons(shop):
    blog = repository("blog")
    ours, theirs = lesson_file(shop, "testing.md"), lesson_file(blog, "testing.md")
    [first] = memory("import", "--approve")["candidates"]
    [second] = memory("import", "--approve", "--project", blog)["candidates"]
    assert first["memory_id"] != second["memory_id"]
    memory("forget", first["memory_id"], "--yes")
    assert memory("export", "--project", blog)["removed"] == []
    assert not ours.exists()
    assert theirs.exists()


def test_namesakes_in_two_folders_are_two_lessons_with_the_same_ids_for_everyone(team):
    ana, ben, _ = team
    for person in (ana, ben):
        for folder in ("web", "api"):
            lesson_file(person.clone, f"{folder}/setup.md", folder)
        person("import", "--approve")
    assert ana.titles() == ["api", "web"]
    assert {(each["id"], each["title"]) for each in ana("list")} == {
        (each["id"], each["title"]) for each in ben("list")
    }


def test_a_file_keeps_its_id_when_the_repository_gains_a_remote(shop):
    lesson_file(shop)
    memory("import", "--approve")
    before = bodies()
    git(shop, "remote", "add", "origin", "git@git.example.com:acme/shop")
    lesson_file(shop, body="New")
    memory("import", "--approve")
    assert bodies() == dict.fromkeys(before, "New")


@pytest.mark.parametrize("body", ["Install the web packages.", "Install the web packages first."])
def test_an_id_from_the_first_release_stays_with_its_file(shop, monkeypatch, body):
    lesson_file(shop, "web/setup.md", body="Install the web packages.")
    import_as_the_first_release_did(monkeypatch)
    lesson_file(shop, "web/setup.md", body=body)
    lesson_file(shop, "api/setup.md", body="Start the database.")
    memory("import", "--approve")
    found = bodies()
    assert (found.pop(STEM_ID), *found.values()) == (body, "Start the database.")


def test_an_id_from_the_first_release_is_kept_though_its_repository_has_moved(shop, home, monkeypatch):
    lesson_file(shop, "setup.md")
    import_as_the_first_release_did(monkeypatch)
    monkeypatch.chdir(shop.rename(home / "moved"))
    assert memory("recall", "mine").get("shared_waiting", 0) == 0
    assert (memory("import")["candidates"], bodies()) == ([], {STEM_ID: "Text"})


def test_forgetting_an_id_from_the_first_release_deletes_a_file_only_in_its_own_repository(shop, monkeypatch):
    blog = repository("blog")
    ours, theirs = lesson_file(shop, "setup.md"), lesson_file(blog, "setup.md")
    import_as_the_first_release_did(monkeypatch)
    memory("forget", STEM_ID, "--yes")
    memory("export")
    assert memory("export", "--project", blog)["removed"] == memory("import")["candidates"] == []
    assert len(memory("import", "--project", blog)["candidates"]) == 1
    assert (ours.exists(), theirs.exists()) == (False, True)


def test_a_file_copied_to_another_repository_neither_overwrites_nor_dies_with_the_lesson(shop):
    blog = repository("blog")
    lesson_file(shop, id="memory_abcd")
    copy = lesson_file(blog, body="Other", id="memory_abcd")
    [ours], [theirs] = memory("import")["candidates"], memory("import", "--project", blog)["candidates"]
    memory("candidates", "approve", ours["id"])
    assert "another project" in run("memory", "candidates", "approve", theirs["id"], code=1).stderr
    assert bodies() == {"memory_abcd": "Text"}
    memory("forget", "memory_abcd", "--yes")
    assert memory("export", "--project", blog, code=1)["removed"] == []
    assert copy.exists()


def test_a_forgotten_lessons_file_is_not_deleted_with_changes_that_were_never_imported(shop):
    lesson_file(shop, id="memory_abcd")
    memory("import", "--approve")
    memory("forget", "memory_abcd", "--yes")
    path = lesson_file(shop, body="An afternoon's work", id="memory_abcd")
    assert "--force" in memory("export", code=1)["problems"][0]["problem"]
    assert memory("export", "--force")["removed"] == [str(path)]


def test_a_new_file_with_the_name_of_a_forgotten_one_is_a_new_lesson(shop):
    lesson_file(shop)
    memory("forget", memory("import", "--approve")["candidates"][0]["id"], "--yes")
    lesson_file(shop, body="Something else")
    assert memory("export")["removed"] == []
    assert [each["body"] for each in memory("import")["candidates"]] == ["Something else"]


def private_body():
    return (
        f"Run `docker compose up postgres` with {fake_token()}.\nThen use postgres://postgres:postgres@localhost/app."
    )


@pytest.mark.parametrize("flags", [(), ("--force",)])
def test_export_adds_an_id_and_leaves_every_other_byte_as_it_was_typed(shop, flags):
    path = lesson_file(shop)
    typed = f"\ufeff---\r\nKind: Gotcha  # why not\r\ntags: b, a\r\n---\r\n# Start\r\n\r\n{private_body()}  \r\n"
    typed = typed.replace(".\nThen", ".\r\nThen")
    path.write_bytes(typed.encode())
    path.chmod(0o600)
    assert f"{path}: redaction changed its body" in run("memory", "import", "--approve").stderr
    [name] = bodies()
    memory("export", *flags)
    assert path.read_bytes().decode() == typed.replace("tags: b, a\r\n", f"tags: b, a\r\nid: {name}\r\n")
    assert path.stat().st_mode & 0o777 == 0o600
    again = memory("export", *flags)
    assert again["written"] == [] and "--redact" in again["warnings"][0]["problem"]
    assert fake_token().encode() not in stored_bytes()


@pytest.mark.parametrize("body", [private_body(), "Ask carol@acme-corp.io", "The cache is in /home/runner/work"])
def test_an_edit_that_would_redact_somebodys_words_waits_to_be_asked(shop, body):
    path = lesson_file(shop, body=body, id="memory_abcd")
    memory("import", "--approve")
    memory("edit", "memory_abcd", "--title", "Better")
    memory("export")
    assert "title: Better" in path.read_text() and body in path.read_text()
    memory("edit", "memory_abcd", "--body", f"{bodies()['memory_abcd']}\nAnd wait.")
    assert "would redact part of its body" in memory("export", "--force", code=1)["problems"][0]["problem"]
    assert body in path.read_text()
    assert "redaction changed its body" in memory("export", "--redact")["warnings"][0]["problem"]
    assert body not in path.read_text() and "And wait." in path.read_text()
    assert memory("import")["candidates"] == memory("export")["written"] == []


def test_a_new_pattern_does_not_reach_into_a_teammates_file(shop, home):
    path = lesson_file(shop, body="Use zeta9.", id="memory_abcd")
    memory("import", "--approve")
    (home / ".beacon/config.toml").write_text('[redaction]\npatterns = ["zeta9"]')
    assert memory("export")["written"] == memory("import")["candidates"] == []
    assert memory("export", "--redact")["written"] == [str(path)]
    assert "zeta9" not in path.read_text()


def test_each_way_that_redaction_changes_a_lesson_is_said(session):
    candidate = propose(session, "Ask", "Ask carol@acme-corp.io")
    approved = run("memory", "candidates", "approve", candidate["id"], "--title", f"Use {fake_token()}")
    assert "redaction changed its title" in approved.stderr
    assert "redaction changed its body on the way out" in run("memory", "export", "--redact").stderr


def test_a_header_in_flow_style_keeps_its_values(shop):
    (path := lesson_file(shop)).write_text("---\n{kind: gotcha, title: Mine, owner: ben}\n---\nText\n")
    memory("import", "--approve")
    memory("export")
    assert path.read_text() == f"---\nkind: gotcha\ntitle: Mine\nowner: ben\nid: {next(iter(bodies()))}\n---\nText\n"


@pytest.mark.parametrize("command", ["import", "export", "check"])
def test_a_name_that_is_not_utf8_is_refused_and_the_rest_go_on(shop, command):
    lesson_file(shop)
    try:
        lesson_file(shop, os.fsdecode(b"caf\xe9.md"))
    except (OSError, UnicodeError):
        pytest.skip("this file system allows no such name")
    result = memory(command, code=1)
    assert result["problems"] == [
        {"path": f"{shop}/.agents/memory/caf\\xe9.md", "problem": "its name is not UTF-8; rename it"}
    ]
    assert command != "import" or len(result["candidates"]) == 1


def test_nested_aliases_are_refused_and_a_plain_one_is_not(shop):
    nested = {f"a{n}": f"&a{n} [{', '.join([f'*a{n - 1}' if n else 'x'] * 9)}]" for n in range(12)}
    bomb = lesson_file(shop, "bomb.md", **nested)
    lesson_file(shop, areas="&areas [web, api]", tags="*areas")
    assert [each["tags"] for each in memory("import", "--approve", code=1)["candidates"]] == [["web", "api"]]
    assert f"{bomb}: its YAML aliases expand" in spawn("memory", "export", code=1).stderr


def test_a_body_that_is_not_utf8_is_refused(session, home):
    candidate = propose(session)
    approve = ("memory", "candidates", "approve", candidate["id"])
    (path := home / "body.md").write_bytes("Don’t run the café’s suite".encode("cp1252"))
    assert f"{path} is not UTF-8" in run(*approve, "--body-file", path, code=1).stderr
    assert "standard input is not UTF-8" in run(*approve, "--body-file", "-", input=b"caf\xe9", code=1).stderr
    assert "the body given is not UTF-8" in run(*approve, "--body", "caf\udce9", code=1).stderr
    path.write_text("é" + "数" * 30_000, encoding="utf-8")
    assert "limit is 20,000" in run(*approve, "--body-file", path, code=1).stderr
    path.write_text("Don’t", encoding="utf-16")
    assert ask(*approve, "--body-file", path)["memory"]["body"] == "Don’t"


def test_an_export_with_nothing_to_do_writes_nothing(session, shop, home):
    remember(session)
    lesson_file(shop, body=private_body())
    memory("import", "--approve")
    memory("export")

    def stamps():
        folder = shop / ".agents/memory"
        return {
            each: each.stat().st_mtime_ns for each in (folder, *folder.iterdir(), *home.glob(".beacon/*/memory.db"))
        }

    before = stamps()
    assert memory("export")["unchanged"] == memory("import")["unchanged"] == 2
    assert stamps() == before


@pytest.fixture
def deleted(team):
    """Ana wrote a lesson, and Ben has deleted its file."""
    ana, ben, _ = team
    lesson = ana.learns("Old", "No longer true.")
    ana.sends(ben)
    ben("import", "--approve")
    text = (path := ana.files[0]).read_text()
    ben.files[0].unlink()
    ben.sends(ana)
    assert not path.exists()
    return ana, lesson, path, text


def test_a_deletion_is_offered_as_a_retirement_and_is_not_written_back(deleted):
    ana, lesson, path, _ = deleted
    assert ana("export")["left_out"] == [lesson["id"]]
    [offer] = ana("import")["candidates"]
    assert (offer["title"], offer["effects"]) == ("Retire: Old", {"retires": [{"id": lesson["id"], "title": "Old"}]})
    assert ana("import")["candidates"] == [offer] and ana.titles() == ["Old"]
    assert "takes no wording" in ana.reads("candidates", "approve", offer["id"], "--body", "New", code=1)
    ana("candidates", "approve", offer["id"])
    assert ana.titles() == ana("import")["candidates"] == ana("export", "--force")["written"] == []
    assert "it was retired" in ana.reads("show", lesson["id"], code=1)
    ana("forget", lesson["id"], "--yes")
    assert ana("candidates", "list") == [] and not path.exists()


def test_rejecting_the_retirement_keeps_the_lesson_and_only_force_shares_it_again(deleted):
    ana, _, path, text = deleted
    ana("candidates", "reject", ana("import")["candidates"][0]["id"])
    assert ana("import", "--approve")["candidates"] == ana("export")["written"] == []
    assert ana.titles() == ["Old"]
    ana("export", "--force")
    assert path.read_text() == text


def test_a_file_that_comes_back_ends_the_offer_or_brings_the_lesson_back(deleted):
    ana, lesson, path, text = deleted
    ana("import")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    assert ana("import")["candidates"] == ana("candidates", "list", "--state", "candidate") == []
    path.unlink()
    assert ana("import", "--approve")["superseded"] == [lesson["id"]]
    path.write_text(text)
    assert ana("export")["written"] == []
    assert "Brings back" in ana.reads("import", "--approve")
    assert ana("show", lesson["id"])["evidence"] == lesson["evidence"]


def test_check_names_the_skill_of_a_retired_lesson(deleted):
    ana, lesson, _, _ = deleted
    ana("skills", "install", lesson["id"])
    ana("import", "--approve")
    assert ana("check", code=1)["problems"][0]["problem"].startswith("its memory was retired")


def test_a_file_that_is_only_on_another_branch_is_never_retired_unread(shop):
    git(shop, "switch", "-c", "topic")
    remember(Session(shop))
    memory("export")
    git(shop, "add", "-A")
    git(shop, "commit", "-m", "Share")
    git(shop, "switch", "main")
    [offer] = memory("import", "--approve")["candidates"]
    assert offer["state"] == "candidate" and "another branch" in offer["body"]
    git(shop, "switch", "topic")
    assert memory("import")["candidates"] == [] and len(bodies()) == 1


@pytest.mark.parametrize("keys", [{}, {"id": "memory_abcd"}])
def test_a_broken_file_is_not_a_deleted_one(shop, keys):
    path = lesson_file(shop, **keys)
    memory("import", "--approve")
    path.write_text(broken := f"<<<<<<< HEAD\n{path.read_text()}")
    assert memory("import", "--approve", code=1)["candidates"] == memory("export", "--force", code=1)["written"] == []
    assert path.read_text() == broken


def test_a_candidate_follows_its_file_until_a_person_decides(shop):
    def pending():
        memory("import")
        with Beacon(Environment.current(), print).store() as store:
            return [each.lesson.body for each in store.all(Candidate) if each.state == "candidate"]

    for body in ("One", "Two", "One"):
        lesson_file(shop, body=body)
        assert pending() == [body]
    shutil.rmtree(shop / ".agents")
    assert pending() == []


def test_an_address_put_back_by_hand_stays(session, shop):
    remember(session, "Ask", "Ask carol@acme-corp.io first.")
    path = shop / memory("export", "--redact")["written"][0]
    path.write_text(path.read_text().replace("[REDACTED]", "carol@acme-corp.io"))
    assert memory("import")["candidates"] == memory("export")["written"] == memory("export")["written"] == []


def test_a_short_form_and_paths_reach_a_teammate_and_come_back_edited(team):
    ana, ben, _ = team
    lesson_file(ana.clone, short="Cents: never floats # really", paths="src/*.{ts,tsx}, billing/**")
    ana("import", "--approve")
    with Beacon(Environment.current(), print).reviewer() as reviewer:
        [mine] = reviewer.store.live_memories()
        assert (mine.lesson.short, mine.lesson.paths) == (
            "Cents: never floats # really",
            ("src/*.{ts,tsx}", "billing/**"),
        )
        reviewer.edit(mine.id, Wording(short="", paths=("**/a,b.py",)))
    ana.sends(ben)
    ben("import", "--approve")
    [path] = ben.files
    path.unlink()
    ben("export", "--force")
    [path] = ben.files
    assert "paths:\n- '**/a,b.py'\n" in path.read_text()
    assert "short" not in path.read_text()


YAML = ("---", "...", "# ", ": ", ", ", ";", "'", '"', "\\", "`", "*", "&a", "!", "null", "~", "yes", "[", "{a,b}", "|")
OTHER = ("\n", "  \n", " ", "\t", "\xa0", "\u2028", "\n<<<<<<< ", "id: memory_abcd", "app/(tabs)/x.tsx", "é", "中")
AWKWARD = st.sampled_from(YAML + OTHER)
TEXT = st.lists(AWKWARD | st.text(max_size=4), max_size=6).map("".join)
WORDS = st.builds("{}w{}".format, TEXT, TEXT)
LESSONS = st.builds(
    Lesson,
    kind=st.just("gotcha"),
    title=WORDS,
    body=WORDS,
    applicability=TEXT,
    short=TEXT,
    tags=st.lists(TEXT, max_size=2).map(tuple),
    paths=st.lists(TEXT, max_size=2).map(tuple),
)


def test_any_approved_text_comes_back_unchanged_from_its_file_or_is_refused(shop):
    beacon, outcomes = Beacon(Environment.current(), print), Counter()
    outbound = beacon.registry.redaction(outbound=True)

    @settings(max_examples=60, deadline=None, derandomize=True)
    @given(LESSONS)
    def check(lesson):
        try:
            approved = reviewer.accept(reviewer.create(lesson, scope.project, []), lesson).memory
        except BeaconError:
            reject()
        done = exporting.export(reviewer, scope, shop, outbound, exporting.Consent(), only=[approved.id], write=False)
        outcomes["refused" if done.problems else "written"] += 1
        assert bool(done.problems) != bool(done.texts)
        for path, text in done.texts.values():
            assert lesson_files.parse(shop, path.name, text.encode(), reviewer.redact).lesson == approved.lesson

    with beacon.reviewer() as reviewer, reviewer.store.transaction():
        scope = beacon.scope(beacon.project_at(shop), reviewer.store)
        check()
    assert outcomes["written"] > 3 * outcomes["refused"]


def test_a_hard_line_break_a_conflict_marker_and_a_comma_in_a_tag_reach_a_teammate(team):
    ana, ben, _ = team
    sent = ana.learns("Resolve it", "One  \n<<<<<<< HEAD\n    two", "--tag", "a; b")
    ana.sends(ben)
    ben("import", "--approve")
    assert [(each["body"], each["tags"]) for each in ben("list")] == [(sent["body"], sent["tags"])]


def test_a_text_that_a_file_would_change_is_refused(session, shop):
    remember(session, "Title", "Body", "--applicability", "null")
    assert "its applicability from 'null' to ''" in memory("export", code=1)["problems"][0]["problem"]
    assert not (shop / ".agents/memory").exists()


def test_an_export_with_no_change_parses_nothing_and_still_sees_each_change(session, shop, monkeypatch):
    first = remember(session)
    [path] = map(Path, memory("export")["written"])
    with monkeypatch.context() as patch:
        patch.setattr(lesson_files, "parse", None)
        assert memory("export")["unchanged"] == memory("recall", "pytest")["returned"] == 1
    shutil.copy(path, twin := path.with_name("twin.md"))
    assert "has the same id" in memory("export", code=1)["problems"][0]["problem"]
    twin.unlink()
    memory("edit", first["id"], "--body", "Edited here.")
    assert memory("export")["written"] == [str(path)]
    path.write_text(path.read_text().replace("here", "away"))
    assert "not in your memory" in memory("export", code=1)["problems"][0]["problem"]
