"""Which later run ends a failure."""

import pytest
from attrs import evolve
from mining import MISSING, edit, no, ok, read, reply, tool

from beacon_core.cli.event_lines import event_lines
from beacon_core.learning.endings import ending

BROKEN = "--- FAIL: TestSum (0.01s)"


def ended(*events):
    failure, *later = (evolve(event, number=number) for number, event in enumerate(events, 1))
    return ending(failure, later)


@pytest.mark.parametrize(
    ("failure", "other", "same"),
    [
        (no("E2E=1 go test ./a -run Sum -v", BROKEN), ok("go test ./..."), ok("E2E=1 go test ./a -run Sum")),
        (no("E2E=1 go test ./...", BROKEN), ok("go test ./..."), ok("env E2E=1 go test ./... -count=1")),
        (no("go test -race", BROKEN), ok("go test"), ok("go build && go test -race")),
        (no("pytest", MISSING), ok("pytest tests/test_a.py"), ok("uv run pytest")),
        (no("cd api && npm test", BROKEN), ok("cd web && npm test"), ok("cd /src/api && npm test")),
        (no("go test | tail", BROKEN), ok("go test | tail", BROKEN), ok("go test | tail", "ok shop")),
        (no("go build && go vet", BROKEN), ok("go build"), ok("go vet")),
        (no("git commit -m 'Add a'"), ok("git stash"), ok("git commit -m 'Add b'")),
        (no("gh pr diff 7 --stat", "unknown flag: --stat"), ok("gh pr diff 8"), ok("gh pr diff 7 --name-only")),
        (no("sqlite3 db 'select a'"), ok("sqlite3 db '.schema t'"), ok("sqlite3 ./db 'x' && sqlite3 db 'select a'")),
        (tool("query", "no table"), tool("list"), tool("query")),
        (evolve(edit("a.py"), status="failed"), edit("b.py"), edit("a.py")),
    ],
)
def test_only_a_pass_of_the_same_job_ends_a_failure(failure, other, same):
    assert ended(failure, other) is None
    assert ended(failure, other, same).passed.number == 3
    assert ended(failure, evolve(same, rewound=True)) is None


def test_the_changes_are_the_edits_and_the_commands_that_do_more_than_look_or_check():
    between = [read("a.py"), edit("a.py"), ok("git diff"), ok("pip install shop"), no("pytest"), ok("ruff check")]
    assert [each.number for each in ended(no("pytest"), *between, ok("pytest")).changes] == [3, 5]


def test_a_check_is_followed_to_the_end_and_other_work_only_for_a_while():
    gap = [edit("a.py"), reply("On it")] * 100
    assert ended(no("pytest"), *gap, ok("pytest")).passed.number == 202
    assert ended(no("git push"), *gap, ok("git push")) is None
    assert ended(no("git ls-files | grep x", ""), ok("git ls-files")) is None


def test_the_folder_and_the_sandbox_tell_a_fix_from_a_rerun():
    failure = no("go test", "bind: operation not permitted", cwd="/shop")
    found = ended(failure, ok("go test", cwd="/shop/api", escalated=True))
    *_, last = event_lines(failure, found, "/shop", whole=False)
    assert last == "    -> passed at #2: go test [in /shop/api, outside the sandbox]"
