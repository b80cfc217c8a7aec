"""What a person approved reaches a skill and a shared file as it is, or the command stops."""

import os
import re
import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import BEACON, Session, ask, fake_token, propose, remember, run

from beacon_core import BeaconError, Environment, Lesson, Memory, Project
from beacon_core.builtin.renderer import MarkdownRenderer
from beacon_core.memory import lessons, sharing, skills
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.team import lesson_files

INSTALL = ("memory", "skills", "install")
# What Claude Code expands in the body of a SKILL.md.
EXPANDED = re.compile(r"(?:^|\s)!`[^`]+`|```!|\$ARGUMENTS|\$\d|\$\{CLAUDE_\w+\}|(?:^|\s)@\S")
PIECES = [
    *("!`pwd`", "```!", "$0", "$ARGUMENTS", "${CLAUDE_SKILL_DIR}", "@README.md", "---", "<<<<<<< HEAD", "null", "~"),
    *("/home/ana/x", "ana@corp.example", "app/(tabs)/home/index.tsx", "# ", ": ", "\\", "'", '"', " ", "\n", "\t", ";"),
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=6), max_size=6).map("".join)


def test_any_approved_text_comes_back_unchanged_from_its_skill_and_export_or_is_refused(home):
    registry, shared_whole = Beacon(Environment.current(), print).registry, []
    redact, outbound = registry.redaction(), registry.redaction(outbound=True)

    @settings(max_examples=300)
    @given(title=TEXTS, body=TEXTS, applicability=TEXTS, short=TEXTS, tag=TEXTS, path=TEXTS)
    @example(title="T", body="  a  \n<<<<<<< HEAD\n <<<<<<< x\n---", applicability="", short="", tag="", path="")
    def check(tag, path, **texts):
        try:
            lesson = lessons.checked(Lesson(kind="gotcha", tags=(tag,), paths=(path,), **texts), redact)
            memory = Memory(
                id="memory_1234", candidate_id="c", lesson=lesson, project=Project(), created_at="", updated_at=""
            )
            shared = sharing.shareable(memory, outbound, home)
            sharing.refuse_if_altered(memory, shared, redact)
            exported = lesson_files.render(shared)
            lesson_files.refuse_unless_it_reads_back(exported, lesson, lessons.texts(lesson))
        except BeaconError:
            return
        files = skills.render(memory, MarkdownRenderer(), outbound, home).files
        body = files["SKILL.md"].split("\n---\n", 1)[1]
        assert not EXPANDED.search(body)
        for text in (lesson.title, lesson.body, lesson.applicability, lesson.short, *lesson.paths):
            assert text in files.get(skills.LESSON_FILE, body)
        assert lesson_files.parse(home, "a.md", exported.encode(), redact).lesson == lesson
        shared_whole.append(lesson)

    check()
    assert len(shared_whole) > 50


def test_live_syntax_is_kept_beside_the_skill_until_it_is_edited_away(session, shop):
    memory = remember(session, "Insert the folder", body := "Write !`pwd` there, and pass `$0` on.")
    folder = (shop / ask(*INSTALL, memory["id"])["path"]).parent
    assert "pwd" not in (folder / "SKILL.md").read_text()
    assert body in (folder / skills.LESSON_FILE).read_text()
    run("memory", "check")
    (folder / "SKILL.md").write_text((folder / "SKILL.md").read_text() + body)
    assert "would run or replace" in ask("memory", "check", code=1)["problems"][0]["problem"]
    run("memory", "edit", memory["id"], "--body", "Nothing special.")
    run(*INSTALL, memory["id"], "--force")
    assert [each.name for each in folder.iterdir()] == ["SKILL.md"]


def test_a_skill_has_the_short_form_and_paths_and_not_the_sessions_first_prompt(shop):
    session = Session(shop, "Bill the Wombat account")
    memory = remember(session, "Use cents", "Never floats.", "--short", "Whole cents", "--path", "billing/**")
    content = ask("memory", "skills", "preview", memory["id"])["content"]
    assert "Wombat" not in content and session.id in content
    assert "In short: Whole cents" in content and "Files: `billing/**`" in content


@pytest.mark.parametrize(
    "text",
    [
        "See app/(tabs)/home/index.tsx, app/[lang]/home/page.tsx and src/a/home/x.ts",
        "Import `@/home/Header`, and ignore **/home/cache",
        "GET /Users/42 and GET /api/v/users/me fail without --home-dir",
        "Use heather for the heather-grey theme",
    ],
)
def test_words_that_only_look_like_a_home_or_an_account_are_shared_as_they_are(monkeypatch, session, shop, text):
    monkeypatch.setenv("LOGNAME", "heather")
    installed = ask(*INSTALL, remember(session, "Title", text)["id"])["path"]
    [exported] = ask("memory", "export")["written"]
    assert [text in (shop / each).read_text() for each in (installed, exported)] == [True, True]


def test_sharing_stops_and_shows_what_it_would_change(session, shop):
    memory = remember(session, "Title", "Call GET /Users/me first")
    for command in ((*INSTALL, memory["id"]), ("memory", "export")):
        assert '"/Users/me" would become "~"' in run(*command, code=1).stderr
    assert list(shop.rglob("*.md")) == []
    assert "GET ~ first" in (shop / ask(*INSTALL, memory["id"], "--redact")["path"]).read_text()
    run("memory", "edit", memory["id"], "--keep", "/Users/me")
    paths = [ask(*INSTALL, memory["id"], "--force")["path"], *ask("memory", "export")["written"]]
    assert ["GET /Users/me first" in (shop / each).read_text() for each in paths] == [True, True]
    run("memory", "check")


def test_the_person_can_keep_what_only_looks_like_a_secret_and_a_teammate_gets_it(session, home):
    harmless, secret = "DB_PASSWORD=" + "localdev1", fake_token()
    typed = f"Tests use {harmless}, never {secret}."
    warned = run("memory", "candidates", "approve", propose(session, "Other")["id"], "--body", typed).stderr
    assert "--keep" in warned
    memory = remember(session, "Title", typed, "--keep", harmless)
    kept = f"Tests use {harmless}, never ghp_[REDACTED]."
    assert memory["body"] == ask("memory", "show", memory["id"])["body"] == kept
    run("memory", "export")
    (home / ".beacon").rename(home / "mine")
    run("memory", "import", "--approve")
    assert ask("memory", "show", memory["id"])["body"] == kept


@pytest.mark.parametrize(("answer", "stored"), [("y", "localdev1"), ("n", "[REDACTED]")])
def test_in_a_terminal_the_person_is_asked_before_their_text_is_redacted(session, answer, stored):
    memory, (person, terminal) = remember(session), os.openpty()
    os.write(person, f"{answer}\n".encode())
    edit = ("memory", "edit", memory["id"], "--body", "Tests use DB_PASSWORD=" + "localdev1")
    subprocess.run([*BEACON, *edit], stdin=terminal, stderr=terminal, stdout=terminal, check=True, timeout=60)
    for each in (person, terminal):
        os.close(each)
    assert ask("memory", "show", memory["id"])["body"] == f"Tests use DB_PASSWORD={stored}"
