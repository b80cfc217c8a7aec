from functools import partial

import mining
import pytest
from mining import MINERS, edit, no, ok

from beacon_core.builtin.miners.diagnostics import diagnostics
from beacon_core.testing import check_miner, mine

titles = partial(mining.titles, "named_checks")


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
}  # fmt: skip


@pytest.mark.parametrize("rule", LAYOUTS)
def test_a_rule_that_agents_keep_breaking_is_named_and_quoted(rule):
    [draft] = mining.drafts("named_checks", *habit(LAYOUTS[rule]))
    assert draft.title.startswith(f"Heed the `{rule}` rule while writing")
    assert "failed in 3 sessions, in 3 files" in draft.body and "`.go` files" in draft.applicability


def test_a_rule_that_a_pipe_hides_counts_and_one_in_a_search_result_does_not():
    line = LAYOUTS["errcheck"]
    for command, expected in (("make lint | tail", 1), ("grep -r errcheck logs", 0)):
        sessions = [
            [edit(f"{n}.go"), ok(command, line.replace("FILE", f"{n}.go")), edit(f"{n}.go"), ok("make lint")]
            for n in "abc"
        ]
        assert len(titles(*sessions)) == expected


def test_one_finding_seen_again_is_a_leftover_and_after_days_is_called_pre_existing():
    session = [edit("new.go"), no("make lint", LAYOUTS["errcheck"].replace("FILE", "old.go"))]
    assert titles(*[session] * 3) == []
    assert titles(*[session] * 4) == ["`make lint` already reports `Error return value is not checked` in `old.go`"]


def test_a_rule_shows_how_agents_satisfied_it_but_never_how_they_silenced_it():
    def body(*lines):
        sessions = habit(LAYOUTS["errcheck"])
        for session, line in zip(sessions, lines, strict=True):
            session[2] = edit(session[2].path.removeprefix("/project/"), f"-Close()\n+{line}")
        return mining.drafts("named_checks", *sessions)[0].body

    assert "such as `must(a)`" in body("must(a)", "must(bb)", "must(ccc)")
    assert "such as" not in body(*(f"{name}() //nolint:errcheck" for name in "abc"))


def test_an_edit_to_a_file_that_broke_two_rules_is_credited_to_neither():
    sessions = habit(f"{LAYOUTS['errcheck']}\n{LAYOUTS['gosec G304']}")
    for session, name in zip(sessions, "abc", strict=True):
        session[2] = edit(f"{name}.go", f"-Close()\n+must({name})")
    sessions += [broke(LAYOUTS["E501"], "d.go")] * 2
    for session in sessions[3:]:
        session[2] = edit("d.go", "\n".join(f"+wrapped({number})" for number in range(4)))
    found = mining.drafts("named_checks", *sessions, *[sessions[-1]] * 6)
    assert len(found) == 2 and not any("such as" in each.body for each in found)


def test_a_rule_that_was_already_broken_is_not_blamed_on_the_writing():
    line = LAYOUTS["errcheck"]
    assert titles(*[broke(line, "a.go"), broke(line, "b.go")] * 2) == []
    inherited = [[no("make lint", line.replace("FILE", f"{name}.go"))] for name in "cdef"]
    assert titles(broke(line, "a.go"), broke(line, "b.go"), *inherited) == [
        "Leave `make lint` passing: sessions keep inheriting `errcheck` failures"
    ]


@pytest.mark.parametrize(("why", "lessons"), [("got 2, want 3", 1), ("bind: operation not permitted", 0)])
def test_a_test_that_the_sandbox_stops_is_not_called_broken(why, lessons):
    assert len(titles(*[[no("go test", f"--- FAIL: TestA (0s)\n{why}")]] * 4)) == lessons


def test_a_rule_that_nobody_mends_is_no_lesson():
    assert titles(*(session[:2] for session in habit(LAYOUTS["E501"]))) == []


def test_warnings_in_other_peoples_files_are_passed_over():
    session = [no("dotnet build", "Old.cs(1,2): warning CS8618: Field 'a' is not set")]
    assert mine(MINERS["named_checks"], [session] * 5) == []


def test_a_compile_error_is_a_lesson_only_when_the_same_name_recurs():
    template = "FILE(1,2): error TS2339: Property 'NAME' does not exist on type 'Api'."
    assert titles(*(broke(template.replace("NAME", name), f"{name}.ts") for name in "abc")) == []
    [title] = titles(*habit(template, "ts"))
    assert title.startswith("Avoid the recurring compile error `Property 'NAME'")


@pytest.mark.parametrize(
    "line",
    ["--- FAIL: TestClock (0.1s)", "FAILED a.py::TestClock - x", "test TestClock ... FAILED", "(fail) TestClock [1ms]"],
)
def test_a_test_that_fails_for_days_unmended_is_called_pre_existing(line):
    unmended, mended = [no("make test", line)], [no("make test", line), edit("a.go"), ok("make test")]
    [title] = titles(*[unmended] * 4)
    assert title.endswith("TestClock` fails on its own, whatever the change")
    assert titles(*[mended] * 4) == []


def test_a_test_s_message_is_what_it_raised_and_never_a_ruled_line():
    output = (
        f"ERROR: test_it (tests.T.test_it)\n{'-' * 70}\nTraceback (most recent call last):\n"
        '  File "tests.py", line 3, in test_it\n    export()\nTypeError: no rows given\n'
    )
    assert [(each.name, each.message) for each in diagnostics(output)] == [("test_it", "TypeError: no rows given")]


def test_it_conforms():
    check_miner(MINERS["named_checks"], habit(LAYOUTS["errcheck"]), examples=5)


def test_a_test_that_passes_alone_with_nothing_changed_is_flaky():
    failed = ok("cargo test | tail -5", "    cart::totals\n\ntest result: FAILED. 9 passed; 1 failed")
    alone = ok("cargo test cart::totals", "test result: ok")
    assert titles(*[[failed, alone]] * 2) == ["`cart::totals` is flaky: rerun it alone"]
    assert titles(*[[failed, edit("cart.rs"), alone]] * 2) == []
    assert titles(*[[failed, ok("TZ=UTC cargo test cart::totals", "test result: ok")]] * 2) == []


def test_a_warning_is_not_said_to_fail_the_check():
    warning = "warning: unused import: `bail`\n --> FILE:3:9\n  = note: `#[warn(unused_imports)]` on by default"
    assert titles(*habit(warning, "rs")) == []
    msbuild = "tools/A.targets(1,2): warning : No content was found"
    assert titles(*[[no("dotnet build", msbuild)]] * 5) == []


def test_a_rule_whose_name_was_cut_off_counts_with_the_named_one():
    cut = "error: this borrow is needless\n --> FILE:3:9"
    sessions = [broke(LAYOUTS["needless_borrow"], "a.rs"), broke(cut, "b.rs"), broke(cut, "c.rs")]
    [draft] = mining.drafts("named_checks", *sessions)
    assert "`needless_borrow`" in draft.title and "failed in 3 sessions" in draft.body
