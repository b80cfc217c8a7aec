import itertools

import pytest
import skills_ref
from hypothesis import example, given
from hypothesis import strategies as st
from support import ask, git, install_plugin, propose, remember, run, spawn

from beacon_core import Lesson, Memory, Project
from beacon_core.builtin.renderer import MarkdownRenderer
from beacon_core.memory import skills
from beacon_core.text.redaction import Redaction

SKILLS = ("memory", "skills")
SLUG = "beacon-run-make-generate-before-pytest"


def test_install_writes_what_preview_shows_with_provenance(session, shop):
    memory = remember(session)
    preview = ask(*SKILLS, "preview", memory["candidate_id"])
    assert not (shop / ".agents").exists()
    installed = ask(*SKILLS, "install", memory["candidate_id"])
    path = shop / ".agents/skills" / SLUG / "SKILL.md"
    assert (installed["path"], path.read_text()) == (str(path), preview["content"])
    assert skills_ref.read_properties(path.parent).metadata["beacon_memory_id"] == memory["id"]
    assert session.id in preview["content"]


def test_an_existing_skill_needs_force(session, shop):
    memory = remember(session)
    run(*SKILLS, "install", memory["id"])
    path = shop / ".agents/skills" / SLUG / "SKILL.md"
    path.write_text("mine")
    assert "--force" in run(*SKILLS, "install", memory["id"], code=1).stderr
    assert path.read_text() == "mine"
    assert run(*SKILLS, "install", memory["id"], "--force").stderr == ""
    assert "Guidance" in path.read_text()
    assert [each.name for each in (shop / ".agents").iterdir()] == ["skills"]


def test_it_is_copied_for_claude_code_only_when_that_is_in_use(session, shop, home):
    memory = remember(session)
    (home / ".claude").rename(home / "away")
    run(*SKILLS, "install", memory["id"])
    assert not (shop / ".claude").exists()
    (home / "away").rename(home / ".claude")
    run(*SKILLS, "install", memory["id"], "--force")
    assert (shop / ".claude/skills" / SLUG / "SKILL.md").read_text() == (
        shop / ".agents/skills" / SLUG / "SKILL.md"
    ).read_text()


@pytest.mark.parametrize("link", [".agents", ".agents/skills", f".agents/skills/{SLUG}"])
def test_a_link_cannot_lead_it_out_of_the_project(session, shop, tmp_path, link):
    (shop / link).parent.mkdir(parents=True, exist_ok=True)
    (shop / link).symlink_to(tmp_path)
    assert "outside" in run(*SKILLS, "install", remember(session)["id"], "--force", code=1).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_renderer_cannot_write_outside_the_skill(monkeypatch, session, shop):
    install_plugin(
        monkeypatch,
        "stray",
        """
        class Stray(SkillRenderer):
            name = "stray"
            def render(self, memory, slug):
                return {"SKILL.md": "", "../../../Makefile": ""}
        @hookimpl
        def beacon_skill_renderers():
            yield Stray()
        """,
    )
    assert (
        "not a path inside" in spawn(*SKILLS, "install", remember(session)["id"], "--renderer", "stray", code=1).stderr
    )
    assert not (shop / "Makefile").exists()


def test_it_goes_into_the_worktree_that_the_person_is_in(monkeypatch, session, shop, home):
    git(shop, "worktree", "add", home / "topic")
    monkeypatch.chdir(home / "topic")
    assert ask(*SKILLS, "install", remember(session)["id"])["path"].startswith(f"{home}/topic/.agents")


def test_titles_that_start_alike_get_a_folder_each(session, shop):
    first, second = (remember(session, f"{'Very long title ' * 4}{end}", end) for end in ("one", "two"))
    taken = ask(*SKILLS, "install", first["id"])["slug"]
    preview = ask(*SKILLS, "preview", second["id"])
    assert ask(*SKILLS, "install", second["id"], "--force")["slug"] == preview["slug"] == f"{taken}-{second['id'][-8:]}"
    assert first["id"] in (shop / ".agents/skills" / taken / "SKILL.md").read_text()
    assert skills_ref.validate(shop / ".agents/skills" / preview["slug"]) == []


def test_a_new_title_replaces_the_earlier_folder_and_link_and_keeps_added_files(session, shop):
    memory = remember(session)
    run(*SKILLS, "install", memory["id"])
    (shop / ".agents/skills" / SLUG / "scripts").mkdir()
    (shop / ".agents/skills" / SLUG / "scripts/mine.sh").write_text("mine")
    run("memory", "edit", memory["id"], "--title", "Generate first")
    assert "--force" in run(*SKILLS, "install", memory["id"], code=1).stderr
    assert run(*SKILLS, "install", memory["id"], "--force").stdout.count("Removed") == 2
    assert [each.name for each in shop.glob(".*/skills/*")] == ["beacon-generate-first"] * 2
    assert (shop / ".agents/skills/beacon-generate-first/scripts/mine.sh").read_text() == "mine"
    run("memory", "check")


def test_only_an_approved_lesson_becomes_a_skill(session):
    assert "only an approved" in run(*SKILLS, "install", propose(session)["id"], code=1).stderr


def test_any_title_gives_a_valid_skill(tmp_path):
    numbers = itertools.count()

    @given(st.text(min_size=1, max_size=300), st.text(max_size=1000))
    @example('a --- b: "c" \\---- #d', "---")
    @example("../../etc/passwd", "x" * 1000)
    @example("数据库", "\u2028\x85")
    def check(title, applicability):
        lesson = Lesson(kind="gotcha", title=title, body="---", applicability=applicability, tags=(title,))
        memory = Memory(id="memory_1", candidate_id="c", lesson=lesson, project=Project(), created_at="", updated_at="")
        (root := tmp_path / str(next(numbers))).mkdir()
        path = skills.install(skills.render(memory, MarkdownRenderer(), Redaction([])), root, force=False)
        assert skills_ref.validate(path.parent) == []
        assert path.parent.name.isascii()

    check()
