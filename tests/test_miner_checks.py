from functools import partial

import pytest
from mining import MINERS, edit, mine_sessions, no, ok

from beacon_core.builtin.miners.diagnostics import diagnostics
from beacon_core.testing import check_miner, mine

found = partial(mine_sessions, "named_checks")


def broke(template, file, command="make lint"):
    return [edit(file), no(command, template.replace("FILE", file)), edit(file), ok(command)]


def habit(template, ending="go"):
    return [broke(template, f"{name}.{ending}") for name in "abc"]


LAYOUTS = {
    "errcheck": "FILE:3:9: Error return value is not checked (errcheck)",
    "gosec G304": "[lint:go] FILE:3:9: G304: Potential file inclusion via variable (gosec)",
    "arg-type": 'FILE:3: error: Argument 1 has an incompatible type  [arg-type]',
    "E501": "FILE:3:121: E501 Line too long",
    "B904": "B904 Raise with `from` inside `except`\n --> FILE:3:9",
    "no-console": "FILE\n  3:9  error  Unexpected console statement  no-console",
    "lint/style/noVar": "FILE:3:9 lint/style/noVar ━━━━━━\n\n  × Use let or const instead of var.",
    "needless_borrow": "error: this borrow is needless\n --> FILE:3:9\n  = note: `-D clippy::needless-borrow` implied",
    "CA1822": "FILE(3,9): error CA1822: Member can be static [/project/A.csproj]",
    "Style/Next": "FILE:3:9: C: Style/Next: Use next to skip iteration.",
    "formatting": "Diff in FILE:3:\n-a\n+b",
}  # fmt: skip


@pytest.mark.parametrize("rule", LAYOUTS)
def test_a_rule_is_one_pattern_across_files_that_cites_the_edit_and_the_next_run(rule):
    [pattern] = found(*habit(LAYOUTS[rule]))
    assert pattern.label.startswith(f"`make lint`: {rule}: ") and pattern.draft is None
    assert [(each.events[0], each.events[-1], each.calls) for each in pattern.occurrences] == [(2, 4, 2)] * 3


def test_a_rule_that_a_pipe_hides_counts_and_one_in_a_search_result_does_not():
    line = LAYOUTS["errcheck"]
    for command, expected in (("make lint | tail", 1), ("grep -r errcheck logs", 0)):
        sessions = [
            [edit(f"{n}.go"), ok(command, line.replace("FILE", f"{n}.go")), edit(f"{n}.go"), ok("make lint")]
            for n in "abc"
        ]
        assert len(found(*sessions)) == expected


def test_the_first_occurrence_has_the_message_that_the_label_quotes():
    rare = LAYOUTS["errcheck"].replace("Error return value is not checked", "Type assertion is unchecked")
    [pattern] = found(*habit(LAYOUTS["errcheck"]), broke(rare, "d.go"))
    assert pattern.label == "`make lint`: errcheck: Error return value is not checked"
    assert pattern.occurrences[0].text == "c.go: Error return value is not checked"


def test_warnings_in_other_peoples_files_are_passed_over():
    session = [no("dotnet build", "Old.cs(1,2): warning CS8618: Field 'a' is not set")]
    assert mine(MINERS["named_checks"], [session] * 5) == []


@pytest.mark.parametrize(
    "line",
    ["--- FAIL: TestClock (0.1s)", "FAILED a.py::TestClock - x", "test TestClock ... FAILED", "(fail) TestClock [1ms]"],
)
def test_a_test_that_keeps_failing_is_named(line):
    [pattern] = found(*[[no("make test", line)]] * 2)
    assert pattern.label.endswith("TestClock")


def test_tests_that_fail_together_are_one_pattern():
    together = [no("go test", "--- FAIL: TestA (0s)\n--- FAIL: TestB (0s)\n--- FAIL: TestC (0s)")]
    alone = [no("go test", "--- FAIL: TestD (0s)")]
    labels = {each.label for each in found(together, together, alone, alone)}
    assert labels == {"`go test`: TestC and 2 other tests", "`go test`: TestD"}


def test_a_test_s_message_is_what_it_raised_and_never_a_ruled_line():
    output = (
        f"ERROR: test_it (tests.T.test_it)\n{'-' * 70}\nTraceback (most recent call last):\n"
        '  File "tests.py", line 3, in test_it\n    export()\nTypeError: no rows given\n'
    )
    assert [(each.name, each.message) for each in diagnostics(output)] == [("test_it", "TypeError: no rows given")]


def test_it_conforms():
    check_miner(MINERS["named_checks"], habit(LAYOUTS["errcheck"]), examples=5)


def test_a_rule_whose_name_was_cut_off_counts_with_the_named_one():
    cut = "error: this borrow is needless\n --> FILE:3:9"
    sessions = [broke(LAYOUTS["needless_borrow"], "a.rs"), broke(cut, "b.rs"), broke(cut, "c.rs")]
    [pattern] = found(*sessions)
    assert (pattern.key, len(pattern.occurrences)) == ("needless_borrow", 3)


def test_a_compiler_that_gives_up_names_no_check():
    assert mine_sessions("named_checks", *[[no("go build", "cart/total.go:9:2: too many errors")]] * 2) == []
