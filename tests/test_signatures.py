import pytest

from beacon_core import error_signature
from beacon_core.learning.symptoms import key, signature_keys, symptom

MISSING = "ModuleNotFoundError: No module named 'shop'"
REFUSED = "Error: connect ECONNREFUSED 127.0.0.1:5432"
GRADLE = "FAILURE: Build failed with an exception.\n\n* What went wrong:\n{}\n\n* Try:\n> Run with --info"
NO_ZOD = "Error: Cannot find module 'zod'"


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
    assert error_signature(one) == error_signature(other) != ""


def test_different_problems_have_different_signatures():
    assert error_signature(MISSING) != error_signature(MISSING.replace("shop", "yaml"))


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("connect ECONNREFUSED localhost:{}", 5432, 6379),
        (GRADLE, "> Could not find a:b.", "> Could not find c:d."),
        (GRADLE, "Task 'lint' is ambiguous.", "Gradle daemon disappeared."),
        ("CMake Error at CMakeLists.txt:3 (find_package):\n  No configuration for {}", "Qt", "Boost"),
        ("npm error code EACCES\nnpm error syscall {}", "mkdir", "symlink"),
        ("Error: Cannot find module '{}'", "lodash/fp", "next/jest"),
        ("bash: {}: Permission denied", "./gradlew", "bin/setup"),
        ("KeyError: '{}'", "SECRET_KEY", "HOME"),
        ("Error: {}", "ENOSPC", "EMFILE"),
        ("--- FAIL: {} (0.01s)", "TestOpen", "TestClose"),
    ],
)
def test_the_detail_tells_problems_apart(template, one, other):
    assert len({error_signature(template.format(one)), error_signature(template.format(other)), ""}) == 3


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("{}" + REFUSED, "", "api-1  | "),
        ("{}" + REFUSED, "#7 0.512 ", "api:test: "),
        ("connect ECONNREFUSED {}", "127.0.0.1:5432", "::1:5432"),
        ("connect ECONNREFUSED localhost:{}", 41873, 50211),
        ("npm {} Missing script: lint", "ERR!", "error"),
        ("{}: " + NO_ZOD, "a.ts(1,2)", "src/b.ts:3:4"),
    ],
)
def test_where_an_error_was_printed_does_not_split_it(template, one, other):
    assert error_signature(template.format(one)) == error_signature(template.format(other)) != ""


def test_a_pasted_header_and_detail_match_their_signature():
    output = "npm error code EACCES\nnpm error syscall mkdir"
    assert key(error_signature(output)) in signature_keys(output)


def test_a_line_about_a_password_is_not_taken_for_a_pass():
    line = 'password authentication failed for user "app"'
    assert symptom(f"{line}\nsee the server log").line == line
