import pytest
from hypothesis import given
from hypothesis import strategies as st

from beacon_core import Event, exit_status, find_episodes, true_status
from beacon_core.learning.symptoms import output_signature

MISSING = "ModuleNotFoundError: No module named 'shop'"


def sh(command, output="", code=0):
    return Event(type="command", command=command, output=output, exit_code=code, status=exit_status(code))


def edit(path):
    return Event(type="file", path=path, diff="+x", status="ok")


def said(text):
    return Event(type="user_message", text=text)


def titles(*events):
    return [each.draft.title for each in find_episodes(events) if each.score >= 0.45]


@pytest.mark.parametrize(
    ("events", "title"),
    [
        (
            [sh("pytest", MISSING, 1), sh("ls"), sh("PYTHONPATH=src pytest")],
            "Set `PYTHONPATH=src` when running `pytest`",
        ),
        ([sh("pytest -q", MISSING, 1), sh("uv run pytest -q")], "Use `uv run pytest`, not `pytest`"),
        (
            [sh("python a.py", "bash: python: command not found", 127), sh("python3 a.py")],
            "Use `python3 a.py`, not `python a.py`",
        ),
        ([sh("pytest", "", 1), sh("make schemas"), sh("pytest")], "Run `make schemas` when `pytest` fails"),
        ([sh("pytest", MISSING, 1), sh("make generate"), sh("pytest")], "Run `make generate` before `pytest`"),
        ([sh("pytest", MISSING, 1), sh("pip install -e . && pytest")], "Run `pip install -e .` before `pytest`"),
        (
            [sh("pytest", MISSING, 1), edit("pyproject.toml"), sh("pytest")],
            "Update `pyproject.toml` to make `pytest` work",
        ),
        (
            [sh("npm install", "npm error code ERESOLVE", 1), sh("npm install --legacy-peer-deps")],
            "Pass `--legacy-peer-deps` to `npm install`",
        ),
        (
            [sh("npm install", 'npm error Unsupported URL Type "workspace:"', 1), sh("pnpm install")],
            "Use `pnpm install`, not `npm install`",
        ),
        (
            [sh("make schemas", "make: *** No rule to make target 'schemas'.  Stop.", 2), sh("make generate")],
            "Use `make generate`, not `make schemas`",
        ),
        (
            [sh("npm test", "npm error enoent Could not read package.json", 254), sh("cd web && npm test")],
            "Run `npm test` from `web`",
        ),
        (
            [sh("cargo test", "error: DATABASE_URL must be set", 101), sh("export DATABASE_URL=x"), sh("cargo test")],
            "Run `export DATABASE_URL=x` when `cargo test` fails",
        ),
        (
            [sh("pytest 2>&1 | tail", f"E   {MISSING}\n1 error"), sh("PYTHONPATH=. pytest | tail", "3 passed")],
            "Set `PYTHONPATH=.` when running `pytest`",
        ),
    ],
)
def test_a_changed_invocation_set_up_step_or_build_file_is_a_fix(events, title):
    assert titles(*events) == [title]


NOISE = {
    "red-green": [sh("pytest", "AssertionError: 1 is not 2", 1), edit("a.py"), sh("pytest -q")],
    "a module being written": [sh("pytest", MISSING, 1), edit("shop.py"), sh("pytest")],
    "unchanged rerun": [sh("make test", "connection refused by host", 1), sh("sleep 5"), sh("make test")],
    "polling": [sh("curl localhost:80", "Failed to connect to localhost", 7), sh("sleep 9 && curl localhost:80")],
    "probe": [sh("grep -r x src", "grep: src: No such file or directory", 2), sh("grep -r x lib")],
    "mistyped program": [sh("pytets -q a", "bash: pytets: command not found", 127), sh("pytest -q a")],
    "mistyped flag": [sh("tsc --noemti", "error: unknown option --noemti", 1), sh("tsc --noemit")],
    "scratch script": [sh("python /tmp/a.py", "KeyError: no such key x", 1), sh("X=1 python /tmp/a.py")],
    "a narrower run": [sh("pytest tests", MISSING, 1), sh("pytest tests/unit")],
    "hidden by a pipe": [sh("pytest", MISSING, 1), sh("A=1 pytest | tail", "2 failed, 1 passed")],
    "hidden by or-true": [sh("pytest", MISSING, 1), sh("A=1 pytest || true")],
    "no recorded result": [sh("pytest", MISSING, 1), sh("A=1 pytest", code=None)],
    "another job": [sh("pytest", MISSING, 1), sh("A=1 make docs")],
}


@pytest.mark.parametrize("name", NOISE)
def test_noise_is_no_fix(name):
    assert titles(*NOISE[name]) == []


def test_reading_a_log_is_no_failure():
    assert true_status(sh("cat build.log | tail", "error: old news")) == "ok"
    assert true_status(sh("make || true", "error: fresh news")) == "failed"


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("No, use pnpm instead of npm.", "Use pnpm instead of npm"),
        ("please never commit to main", "Never commit to main"),
        ("We use pnpm in this repo, not npm", "Use pnpm in this repo, not npm"),
        ("wait, why does the test fail?", None),
        ("No, make the button blue", None),
        ("Don't run the tests for now", None),
        ("Great, now add a footer", None),
    ],
)
def test_a_correction_is_a_rule_about_the_work(text, title):
    assert titles(said("Add a page"), sh("npm install"), said(text), sh("pnpm install")) == [title] * bool(title)


def test_the_first_prompt_corrects_nothing_and_a_rejection_does():
    assert titles(said("Never commit to main"), sh("ls")) == []
    denied = Event(type="command", command="pip install x", status="denied")
    assert titles(said("Go"), denied, said("use uv add for dependencies"), sh("uv add x")) == [
        "Use uv add for dependencies"
    ]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/home/a/x/app.c:12:3: fatal error: z.h: No such file", "/Users/b/app.c:99:1: fatal error: z.h: No such file"),
        ("bash: line 1: jq: command not found", "zsh:1: command not found: jq"),
        ("sh: 1: jq: not found", "/bin/bash: jq: command not found"),
        (f"E   {MISSING}\n1 error in 0.1s", f"Traceback (most recent call last):\n  File 'a'\n{MISSING}"),
        ("Error: cannot lock /tmp/tmpab12cd/db after 1.5s", r"Error: cannot lock C:\Temp\tmpzz9_x1\db after 30ms"),
    ],
)
def test_one_problem_has_one_signature(one, other):
    assert output_signature(one) == output_signature(other) != ""


def test_different_problems_have_different_signatures():
    assert output_signature(MISSING) != output_signature(MISSING.replace("shop", "yaml"))


WORDS = [
    *[
        "pytest",
        "git",
        "-C",
        "-m",
        "--x",
        "cd",
        "a=1",
        "sudo",
        "timeout",
        "5",
        "''",
        '"',
        "|",
        "||",
        "&&",
        ";",
        "&",
        "<<EOF",
    ],
    "\n",
    ">",
    "$(",
    ")",
]
WORDS += ["uv run", "python", "-c", "/tmp/x", "export"]
commands = st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join)
outputs = st.sampled_from(["", MISSING, "unknown flag: --x here", "git: permission denied"])


@given(st.lists(st.builds(sh, commands, outputs, st.sampled_from([0, 1])) | st.builds(said, st.text()), max_size=30))
def test_any_events_give_well_formed_episodes(events):
    for episode in find_episodes(events):
        assert episode.draft.title and 0 < episode.score <= 1
