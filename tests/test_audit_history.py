"""Instruction files against the history: `memory audit`, and suggestions that they already state."""

import shutil

import pytest
from mining import MISSING
from support import Session, ask, fake_token, repository, run

from beacon_core.memory.beacon import Beacon
from beacon_core.memory.patterns import stated
from beacon_core.memory.repository.passages import passages
from beacon_core.memory.repository.statements import statements, stating
from beacon_core.model.memory import Lesson
from beacon_core.model.pattern import Pattern


def sessions(folder, times=3, month=3):
    return [Session(folder, f"Task {month} {day}", day=f"2026-0{month}-0{day + 1}") for day in range(times)]


def miss(folder, path, times=3, month=3):
    for each in sessions(folder, times, month):
        each.tool("Read", {"file_path": str(folder / path)}, "File does not exist.", error=True)


def stumble(folder, failing="pytest tests/a.py", cure="PYTHONPATH=src pytest tests/a.py", error=MISSING):
    for each in sessions(folder):
        each.command(failing, error, 1).command(cure)


def audited(folder, text, code=1):
    (folder / "CLAUDE.md").write_text(text)
    found = ask("memory", "audit", code=code)["findings"]
    return [(each["line"], each["subject"], each["kind"], each["sessions"]) for each in found]


def test_a_missing_path_is_one_finding_with_the_sessions_that_missed_it(shop):
    (shop / "src/shop").mkdir(parents=True)
    miss(shop, "src/shop/jobs/mail.py", 2)
    miss(shop, "src/shop/jobs", 3, month=4)
    text = "See `src/gone.py`.\n\n## `src/`\n\nWorkers are in `shop/jobs/`."
    assert audited(shop, text) == [(5, "shop/jobs/", "missing_path", 5), (1, "src/gone.py", "missing_path", 0)]
    pattern_id = ask("memory", "audit", code=1)["findings"][0]["pattern_id"]
    assert f"(failed in 5 sessions, {pattern_id[:14]})" in run("memory", "audit", code=1).stdout
    assert "src/shop/jobs" in run("memory", "patterns", pattern_id[:14]).stdout


def test_the_history_shows_a_path_that_the_code_leaves_in_doubt_until_it_is_made(shop):
    miss(shop, "rules.json")
    assert audited(shop, "There is no `rules.json`.", code=0) == []
    assert audited(shop, "The linter takes `rules.json`.") == [(1, "rules.json", "failing_path", 3)]
    run("memory", "audit", "--code-only")
    (shop / "rules.json").write_text("")
    run("memory", "audit")


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("Run `pytest` often.", "pytest"),
        ("```sh\npytest tests/a.py  # Quick\n```", "pytest tests/a.py"),
        ("Tests are written for `pytest`.", None),
        ("Run `pytest --doctest-modules`.", None),
        ("Never run `pytest` by itself.", None),
        ("Run `pytest`.\n\nOn an import error, run `PYTHONPATH=src pytest`.", None),
    ],
)
def test_a_recommended_command_that_keeps_failing(shop, text, subject):
    stumble(shop)
    found = audited(shop, text, code=int(bool(subject)))
    assert [each[1:] for each in found] == [(subject, "failing_command", 3)] * bool(subject)


def test_an_option_that_agents_added_is_not_the_files_fault(shop):
    stumble(shop, "gh pr diff 7 --stat", "gh pr diff 7", "unknown flag: --stat")
    assert audited(shop, "Run `gh pr diff <number>`.", code=0) == []
    assert [each[2:] for each in audited(shop, "Run `gh pr diff <number> --stat`.")] == [("failing_command", 3)]


def test_a_command_that_never_works_is_a_finding_until_it_does(shop):
    for each in sessions(shop):
        each.command("shopctl seed", "bash: shopctl: command not found", 127)
    assert audited(shop, "Run `shopctl seed`.") == [(1, "shopctl seed", "failing_command", 3)]
    sessions(shop, 1, month=5)[0].command("shopctl seed | tail")
    run("memory", "audit", code=1)
    sessions(shop, 1, month=6)[0].command("shopctl seed && echo done")
    run("memory", "audit")


@pytest.mark.parametrize("failing", ["pnpm --filter web typecheck", "pnpm typecheck"])
@pytest.mark.parametrize("then", ["pnpm --filter web typecheck", "pnpm --filter api typecheck", "git status"])
def test_a_command_that_ran_and_found_errors_is_not_at_fault(shop, failing, then):
    (shop / "package.json").write_text('{"scripts": {"check": "x", "typecheck": "x"}}')
    stumble(shop, failing, then, "ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL web@1.0.0 typecheck: `tsc`\nExit status 2")
    assert audited(shop, "Run `pnpm check && pnpm typecheck`.", code=0) == []


def test_a_linter_that_finds_faults_is_doing_its_job(shop):
    for each in sessions(shop, 4):
        each.command("ruff check .", "a.py:1:1: E501 Line too long (130 > 120)\nFound 1 error.", 1)
        each.edit(shop / "a.py").command("ruff check .")
    assert ask("memory", "patterns")["patterns"][0]["sessions"] == 4
    assert audited(shop, "Run `ruff check .`.", code=0) == []


def test_a_stated_suggestion_says_where_and_ranks_lower(shop):
    stumble(shop)
    stumble(shop, "rspec", "bundle exec rspec", "zsh: command not found: rspec")
    first, second = ask("memory", "suggest")["suggestions"]
    (shop / "AGENTS.md").write_text(f"# Rules\n\n{first['title']}, with {fake_token()}.\n")
    after = ask("memory", "suggest")["suggestions"]
    assert [(each["id"], each.get("stated_at")) for each in after] == [
        (second["id"], None),
        (first["id"], "AGENTS.md:3"),
    ]
    assert "already stated at AGENTS.md:3" in run("memory", "suggest").stdout
    assert "stated at AGENTS.md:3" in run("memory", "patterns").stdout
    shown = run("memory", "patterns", first["pattern_id"]).stdout
    assert f"Instruction files say:\n  AGENTS.md:3: {first['title']}, with ghp_[REDACTED].\n" in shown


def test_the_files_are_those_of_the_clone_in_hand_or_else_of_the_last_one_seen(home):
    first, second = (repository(name, "https://example.com/acme/shop.git") for name in ("first", "second"))
    stumble(first)
    (first / "AGENTS.md").write_text("Run `PYTHONPATH=src pytest`.")
    (second / "CLAUDE.md").write_text("Run `PYTHONPATH=src pytest`.")
    assert ask("memory", "suggest", "--all-projects")["suggestions"][0]["stated_at"] == "AGENTS.md:1"
    assert ask("memory", "suggest", "--project", second)["suggestions"][0]["stated_at"] == "CLAUDE.md:1"


def test_projects_that_are_not_on_disk_cost_no_look_up(home, monkeypatch):
    for name in ("a", "b", "c"):
        stumble(folder := repository(name))
    run("endpoint", "sync")
    for folder in home.glob("[abc]"):
        shutil.rmtree(folder)
    for owner, name in ((stated, "layout"), (Beacon, "scope"), (Beacon, "project_at")):
        monkeypatch.setattr(owner, name, None)
    assert ask("memory", "suggest", "--all-projects")["total"] == 3


@pytest.mark.parametrize(
    ("title", "says", "does_not"),
    [
        ("Run `make lint` before you commit or call the work done",
"Before committing:\n```\nmake lint\n```", "- `make lint`: lints"),
        ("Do not pass `--stat` to `gh pr diff`", "`gh pr diff` has no `--stat`.", "Run `gh pr diff --stat`."),
        ("Use `uv run pytest`, not `pytest`", "Test with `uv run pytest -q`.", "Never use `uv run pytest`."),
        ("Run `go build` or `go test` from `src`", "```sh\ncd src && go test ./...\n```", "Run `go test ./...`."),
        ("`a.yml` does not exist: use `a.yaml`", "Rules are in `a.yaml`.", "Rules are in `a.yml`."),
        ("Heed the `unused` rule while writing: `make lint` enforces it", "Mind `unused`.", "Drop unused flags."),
        ("Create a feature branch", "Always work on feature branches.", "Never use a feature branch."),
    ],
)  # fmt: skip
def test_to_state_a_suggestion_is_to_give_its_advice(title, says, does_not):
    pattern = Pattern(kind="x", key="x", label="x", occurrences=(), draft=Lesson(kind="gotcha", title=title, body="x"))
    found = [stating(pattern, list(statements("AGENTS.md", passages(text)))) for text in (says, does_not)]
    assert [bool(each) for each in found] == [True, False]


@pytest.mark.parametrize("error", ["edit mode failed: unknown flag --all", "stray option is not valid: --all"])
def test_a_failing_command_is_found_however_its_error_starts(shop, error):
    stumble(shop, "gh pr list --all", "gh pr list", error)
    assert [each[2:] for each in audited(shop, "Run `gh pr list --all`.")] == [("failing_command", 3)]
