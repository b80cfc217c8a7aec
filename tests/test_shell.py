import pytest
from hypothesis import given
from hypothesis import strategies as st

from beacon_core import only_looks
from beacon_core.text.shell import steps


def programs(line, shell=""):
    return [step.program for step in steps(line, shell) if step.words]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("sudo -u postgres psql app", ["psql"]),
        ("timeout -s KILL 30 env A=1 nice -n 5 make", ["make"]),
        ("printf $'one; rm x\\n it\\'s | two' | wc -l", ["printf", "wc"]),
        ("git commit -m \"$(cat <<'EOF'\nit's; done\nEOF\n)\" && git push", ["git", "cat", "git"]),
        ("cat > a <<EOF && make\nrm b\nEOF\nls", ["cat", "make", "ls"]),
        ("for f in *.go; do gofmt -w $f; done", ["gofmt"]),
        ("if [ -f x ]; then (cd y; make); fi # rm z", ["test", "cd", "make"]),
        ("command -v git", ["command"]),
    ],
)
def test_the_programs_of_a_line_are_found(line, expected):
    assert programs(line) == expected


def test_a_step_keeps_its_variables_wrappers_operator_and_output_file():
    _, test, tail = steps("cd a && X=1 timeout 9 go test 2>&1 ./... | tail -3 > log")
    assert (test.variables, test.wrappers, test.words) == (("X=1",), ("timeout", "9"), ("go", "test", "./..."))
    assert (test.then, test.writes, tail.piped, tail.writes) == ("|", "", True, "log")


@pytest.mark.parametrize(
    "line",
    [
        "find . -name '*.o' | xargs rm",
        "find . -name x -delete",
        "find . -exec rm {} +",
        "sed -Ei 's/a/b/' x",
        "sed --in-place 1d x",
        "echo a | tee x",
        "sort -o x x",
        "echo $(rm x)",
        "cat a > b",
        "git config user.name x",
        "git branch -D x",
        "git -C a stash",
    ],
)
def test_a_command_that_changes_something_does_not_only_look(line):
    assert not only_looks(line)


@pytest.mark.parametrize(
    "line",
    [
        "find . -name x -exec grep a {} + | xargs -n 1 cat",
        "sed -n 1,9p x 2>/dev/null",
        "git config --show-origin --get-regexp '^remote'",
        "git -C a branch --show-current; git stash list",
        "echo $'rm x; y'",
        "Get-ChildItem src",
    ],
)
def test_a_command_that_reads_only_looks(line):
    assert only_looks(line)


def test_powershell_is_read_as_powershell():
    line = "$env:A = '1'; & 'C:\\my tools\\go.exe' test --run=X -v 2>&1 | Select-Object -Last 5 > C:\\log"
    export, test, select = steps(line, "powershell")
    assert (export.words, test.program, test.words[1:]) == (("export", "A='1'"), "go", ("test", "--run=X", "-v"))
    assert (select.piped, select.writes) == (True, "C:\\log")
    assert only_looks("Get-Content a\\b.txt | Where-Object { $_ -match 'x' }", "powershell")
    assert not only_looks("gci | % { Remove-Item $_ }", "powershell")
    assert not only_looks("[IO.File]::Delete('x')", "powershell")


PIECES = [
    "a",
    "sudo",
    "-u",
    "'",
    '"',
    "|",
    "&&",
    ";",
    "<<E",
    "\n",
    ">",
    "$(",
    ")",
    "`",
    "{",
    "}",
    "x=",
    "$env:",
    "\udc80",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join), st.sampled_from(["", "powershell"]))
def test_any_line_gives_steps_that_have_words_or_variables(line, shell):
    assert all(step.words or step.variables for step in steps(line, shell))


def test_deep_nesting_is_read():
    assert programs("echo " + "$(" * 1500 + "rm x" + ")" * 1500)[-1] == "rm"


def test_no_character_after_a_brace_crashes_the_parser():
    for point in range(0x10000, 0x110000, 0x1001):
        assert steps(f"echo {{{chr(point)}; make")[0].words == ("echo", f"{{{chr(point)}")
