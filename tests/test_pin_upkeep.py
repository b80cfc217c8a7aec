"""Path-scoped rules, and keeping pins, rules, skills and shared files in line with their lessons."""

import shutil
import subprocess

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, ask, fake_token, git, remember, run, spawn, without_root
from test_pins import ALL, changed, lay, pin, problems, use

from beacon_core.cli import tree

ADVICE = "Amounts are whole cents."


@pytest.fixture
def scoped(session, shop):
    lay(shop, {"billing/a.py": "", "db/a.sql": ""})
    return remember(session, "Money", ADVICE, "--path", "billing/**", "--path", "*.{sql,py}")["id"]


@pytest.fixture
def everywhere(session, shop):
    """A lesson that is pinned, shared and installed as a skill."""
    lesson = remember(session, "Money", ADVICE)["id"]
    pin(lesson)
    run("memory", "skills", "install", lesson)
    return lesson


def holding(folder, words):
    paths = (each for each in folder.rglob("*") if each.is_file() and ".git" not in each.parts)
    return sorted(each.relative_to(folder).as_posix() for each in paths if words in each.read_text())


def fix(**options):
    return ask("memory", "check", "--fix", "--yes", **options)


def test_what_redaction_now_hides_is_found_and_cleaned_in_every_file(everywhere, session, shop, home):
    remember(session, "Rounding", "Round down to whole cents.")
    run("memory", "export")
    (home / ".beacon/config.toml").write_text("[redaction]\npatterns = ['whole cents']")
    run("endpoint", "sync")
    before = holding(shop, "whole cents")
    reported = {each["path"] for each in ask("memory", "check", code=1)["problems"]}
    assert len(before) >= 4 and reported == {str(shop / each) for each in before}
    fix()
    assert holding(shop, "whole cents") == []


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "Change")


def test_a_scoped_lesson_is_a_rule_for_harnesses_that_have_them_and_a_pointer_for_others(scoped, shop, home):
    use(home, ALL)
    (home / ".cline/data").mkdir(parents=True)
    lay(home, {".beacon/config.toml": "[pins]\nbudget = 0"})
    name, globs = f"beacon-{scoped[7:15]}", ["billing/**/*", "**/*.sql", "**/*.py"]
    listed = 'paths: ["' + '", "'.join(globs) + '"]'
    headers = {f".claude/rules/{name}.md": listed, f".clinerules/{name}.md": listed}
    headers[f".cursor/rules/{name}.mdc"] = f"globs: {','.join(globs)}\nalwaysApply: false"
    assert set(changed(pin(scoped), shop)) == {*headers, "AGENTS.md", "GEMINI.md"}
    for path, header in headers.items():
        assert (shop / path).read_text().startswith(f"---\n{header}\n---\n")
    [shared] = set(holding(shop, ADVICE)) - set(headers)
    assert f"- Before working on `*.{{sql,py}}` or `billing/**`, read `{shared}`." in (shop / "AGENTS.md").read_text()
    [entry] = ask("memory", "pins")["pins"]
    assert (entry["memory_id"], entry["globs"], len(entry["paths"])) == (scoped, ["billing/**", "*.{sql,py}"], 5)
    run("memory", "check")
    run("memory", "unpin", scoped, "--yes")
    assert (holding(shop, "Money"), holding(shop, "beacon:")) == ([shared], [])


def test_a_teammates_harness_gets_the_rule_from_the_committed_files(scoped, shop, home):
    assert list(changed(pin(scoped), shop)) == [f".claude/rules/beacon-{scoped[7:15]}.md"]
    shutil.rmtree(home / ".beacon")
    use(home, "codex cursor")
    assert "do not reach codex_cli, cursor" in run("memory", "check").stderr
    assert sorted(changed(pin(), shop)) == [f".cursor/rules/beacon-{scoped[7:15]}.mdc", "AGENTS.md"]
    assert run("memory", "check").stderr == ""


def test_a_pin_moves_between_the_block_and_a_rule_as_its_paths_change(scoped, shop):
    rule = shop / f".claude/rules/beacon-{scoped[7:15]}.md"
    pin(scoped)
    run("memory", "edit", scoped, "--path", "", "--yes")
    assert (ADVICE in (shop / "AGENTS.md").read_text(), rule.exists()) == (True, False)
    run("memory", "edit", scoped, "--path", "db", "--yes")
    assert (ADVICE in (shop / "AGENTS.md").read_text(), 'paths: ["db/**/*"]' in rule.read_text()) == (False, True)
    run("memory", "check")


def test_check_reports_an_edited_rule_and_a_glob_that_matches_nothing(scoped, shop):
    pin(scoped)
    rule = shop / f".claude/rules/beacon-{scoped[7:15]}.md"
    rule.write_text(rule.read_text().replace("cents", "euros"))
    assert "does not say what its lesson does" in problems()[0]
    fix()
    assert ADVICE in rule.read_text()
    shutil.rmtree(shop / "billing")
    [problem] = problems()
    assert "billing/** matches no file" in problem


def test_one_fix_shows_a_diff_and_updates_the_pin_the_skill_and_the_shared_file(everywhere, shop):
    copies = holding(shop, ADVICE)
    assert len(copies) == 4
    assert "check --fix" in run("memory", "edit", everywhere, "--body", "Amounts are decimals.").stderr
    assert len(problems()) == 4
    assert run("memory", "check", "--fix", code=2).stderr.count("Amounts are decimals.") == 4
    run("memory", "check", "--fix", "--dry-run", code=1)
    assert holding(shop, ADVICE) == copies
    assert fix()["problems"] == []
    assert (holding(shop, ADVICE), holding(shop, "Amounts are decimals.")) == ([], copies)
    assert ask("memory", "import")["candidates"] == []


@pytest.mark.parametrize("command", ["forget", "retire"])
def test_ending_a_lesson_cleans_what_beacon_wrote_for_it_and_nothing_else(session, everywhere, shop, command):
    other = remember(session, "Other", "Old words.")["id"]
    pin(other)
    pin(everywhere, "--user")
    run("memory", "edit", other, "--body", "New words.")
    lay(shop, {".agents/skills/beacon-money/notes.txt": "Mine"})
    said = run("memory", command, everywhere, "--yes").stderr
    assert (f"-{ADVICE}" in said, "notes.txt is part of the skill" in said) == (True, True)
    assert (holding(shop, ADVICE), holding(shop, "Mine")) == ([], [".agents/skills/beacon-money/notes.txt"])
    assert [(each["memory_id"], each["text"]) for each in ask("memory", "pins")["pins"]] == [
        (other, "Other: Old words.")
    ]


def test_a_retired_lesson_is_not_served_and_can_be_brought_back(everywhere, shop):
    run("memory", "retire", everywhere, "--reason", "We use decimals now", "--yes")
    assert ask("memory", "list") == ask("memory", "recall", "money cents")["context"] == []
    assert "--undo" in run("memory", "show", everywhere, code=1).stderr
    run("memory", "retire", everywhere, "--undo")
    assert [each["action"] for each in ask("memory", "show", everywhere)["history"]][-2:] == ["retired", "restored"]
    assert "stale" not in ask("memory", "recall", "money cents")["context"][0]
    assert len(ask("memory", "export")["written"]) == 1
    assert "is not retired" in run("memory", "retire", everywhere, "--undo", code=1).stderr


def test_a_replacement_takes_over_the_pin(session, everywhere, shop):
    better = remember(session, "Better", "Use decimals.")["id"]
    run("memory", "candidates", "supersede", everywhere, "--replacement", better)
    assert fix()["problems"] == []
    assert [each["memory_id"] for each in ask("memory", "pins")["pins"]] == [better]
    assert not (shop / ".agents/skills/beacon-money").exists()


def test_new_words_that_cannot_be_pinned_stay_a_problem(everywhere, shop):
    assert "over the budget" in run("memory", "edit", everywhere, "--body", "Long. " * 400, "--yes").stderr
    assert "over the budget" in fix(code=1)["problems"][0]["problem"]
    run("memory", "edit", everywhere, "--short", "Brief.", "--yes")
    assert f"({everywhere[:15]}) Brief.\n" in (shop / "AGENTS.md").read_text()
    run("memory", "check")


def test_ci_catches_the_pin_of_a_lesson_that_has_gone_and_not_one_whose_file_is_broken(everywhere, shop, home):
    shutil.rmtree(home / ".beacon")
    [shared] = (shop / ".agents/memory").iterdir()
    assert shared.name in run("memory", "show", everywhere[:15], code=1).stderr
    shared.write_text(f"<<<<<<< HEAD\n{shared.read_text()}")
    assert "changes" not in fix(code=1)
    shared.unlink()
    assert "its lesson has no file" in problems()[0]
    fix()
    assert not (shop / "AGENTS.md").exists()


def test_keeping_both_sides_of_a_merge_does_not_quietly_bring_back_an_unpinned_lesson(session, shop, home):
    first, second = sorted(remember(session, title)["id"] for title in ("One", "Two"))
    lay(shop, {"AGENTS.md": "Ours\n", ".gitattributes": "AGENTS.md merge=union\n"})
    pin(first)
    commit(shop)
    git(shop, "switch", "-c", "other")
    pin(second)
    commit(shop)
    both = (shop / "AGENTS.md").read_text()
    git(shop, "switch", "main")
    run("memory", "unpin", first, "--yes")
    commit(shop)
    git(shop, "merge", "other", "-m", "Merge")
    assert (shop / "AGENTS.md").read_text() == both
    shutil.rmtree(home / ".beacon")
    [problem] = problems()
    assert f"the pin of {first[:15]}: its shared file says that it is not pinned" in problem
    fix()
    assert [each["memory_id"] for each in ask("memory", "pins")["pins"]] == [second]


def test_a_pin_of_the_last_release_is_checked_and_upgraded(shop, home):
    git(shop, "remote", "add", "origin", "git@git.example.com:acme/invoice-api")
    release = ROOT / "tests/fixtures/formats/2"
    shutil.copytree(release / "instructions", shop, dirs_exist_ok=True)
    assert "scripts/integration.sh no longer exists" in problems()[0]
    lay(shop, {"scripts/integration.sh": ""})
    shutil.copytree(release / "endpoint", home / ".beacon/endpoint", dirs_exist_ok=True)
    assert "has gone; unpin" in run("memory", "check").stderr
    shutil.copytree(release / "agents/memory", shop / ".agents/memory")
    assert "to upgrade them" in run("memory", "check").stderr
    for path in (files := list(shop.glob("*.md"))):
        path.chmod(0o444)
    assert "is read-only" in spawn("memory", "check", prefix=without_root()).stderr
    for path in files:
        path.chmod(0o644)
    fix()
    [entry] = ask("memory", "pins")["pins"]
    assert entry["text"].endswith(ask("memory", "show", entry["memory_id"])["body"])
    assert run("memory", "check").stderr == ""


def test_installing_a_skill_makes_no_symbolic_link(everywhere, shop):
    git(shop, "add", "-A")
    assert b"120000" not in subprocess.check_output(["git", "-C", shop, "ls-files", "--stage"]).split()
    assert ".claude/skills/beacon-money/SKILL.md" in holding(shop, ADVICE)


PIECES = ["`", "```\n", "\n", "  ", "\\", "@a", "<!--", "- ", "x", "/home/ann/", "字", "---\n", "(memory_1) ", "<b>"]


@settings(max_examples=20)
@given(st.lists(st.sampled_from(PIECES), max_size=5).map("".join), st.sampled_from(["", "*"]))
def test_any_approved_text_is_pinned_unchanged_and_passes_check_or_nothing_is_written(session, shop, body, glob):
    lay(shop, {"a.txt": ""})
    memory = remember(session, "Title", f"a{body}z", "--path", glob)
    done = CliRunner().invoke(tree.root, ["memory", "pin", memory["id"], "--yes"], catch_exceptions=False)
    if done.exit_code:
        assert (done.stderr.startswith("error: "), holding(shop, memory["id"][:15])) == (True, [])
    else:
        [entry] = ask("memory", "pins")["pins"]
        assert entry["text"].endswith(memory["body"])
        run("memory", "check")
    run("memory", "forget", memory["id"], "--yes")


def test_a_reason_for_retiring_is_cleaned_as_any_other_reason_is(everywhere):
    token = fake_token()
    run("memory", "retire", everywhere, "--reason", f"It held {token[:20]}\u200b{token[20:]}", "--yes")
    run("memory", "retire", everywhere, "--undo", "--reason", "Mis\u200btake")
    retired, restored = ask("memory", "show", everywhere)["history"][-2:]
    assert (retired["reason"], restored["reason"]) == ("It held ghp_[REDACTED]", "Mistake")
