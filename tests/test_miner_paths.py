from functools import partial

import mining
import pytest
from mining import MINERS, edit, mine_sessions, no, ok, read

from beacon_core.testing import check_miner

titles = partial(mining.titles, "paths")
found = partial(mine_sessions, "paths")
ABSENT = "File does not exist."
LARGE = "File content (30000 tokens) exceeds maximum allowed tokens (25000)."
WRONG_ENDING = [read(".lint.yml", ABSENT), ok("ls -a"), read(".lint.yaml")]


def test_a_wrong_path_is_one_pattern_across_tools_and_names_what_was_read_next():
    by_shell = [no("cat .lint.yml", "cat: .lint.yml: No such file or directory"), ok("cat .lint.yaml")]
    assert titles(WRONG_ENDING, WRONG_ENDING) == []
    assert titles(WRONG_ENDING, WRONG_ENDING, by_shell) == ["`.lint.yml` does not exist: use `.lint.yaml`"]


def test_a_path_that_has_since_been_made_or_is_about_to_be_is_no_lesson():
    assert titles(*[WRONG_ENDING] * 3, [read(".lint.yml")]) == []
    making = [*WRONG_ENDING, edit(".lint.yml")]
    assert titles(making, making, making) == []


def test_files_in_a_folder_that_never_existed_are_one_lesson():
    sessions = [[read(f"src/commands/{name}.go", ABSENT), read(f"src/{name}.go")] for name in "abc"]
    assert titles(*sessions) == ["`src/commands` does not exist: look in `src/`"]


def test_a_path_that_only_the_main_checkout_has_is_named():
    sessions = [[read(f"/project/.worktrees/{n}/plans/{n}.md", ABSENT), read(f"plans/{n}.md")] for n in "ab"]
    assert titles(*sessions) == ["`plans/` is missing from worktrees: read it in the main checkout"]
    paths = ["notes/plans/a.md", "notes/specs/b.md"]
    sessions = [[read(f"/project/.worktrees/{n}/{path}", ABSENT), read(path)] for n in "ab" for path in paths]
    assert titles(*sessions) == ["`notes/` is missing from worktrees: read it in the main checkout"]


def test_large_files_are_named_by_file_or_else_by_folder():
    [file], [folder] = (
        found(*[[read("src/big.go", LARGE)]] * 2),
        found(*([read(f"specs/{n}.md", LARGE)] for n in "abc")),
    )
    assert (file.label, folder.label) == (
        "`src/big.go` is too large to read whole",
        "`specs/` is too large to read whole",
    )
    assert not file.draft and not folder.draft


@pytest.mark.parametrize("path", ["src/worktree/manager.rs", "src/worktrees/git/list.rs"])
def test_source_code_about_worktrees_is_no_worktree(path):
    [pattern] = found([read(path, LARGE)], [read(f"/project/.claude/worktrees/fix/{path}", LARGE)])
    assert pattern.subject == path


def test_an_ignored_path_is_left_out_and_never_forced_in():
    output = "The following paths are ignored by one of your .gitignore files:\nplans\nhint: Use -f if you really want"
    [draft] = mining.drafts("paths", *[[no("git add plans/a.md", output), ok("git add -f plans/a.md")]] * 3)
    assert draft.title == "`plans` is git-ignored: do not try to commit it" and " -f" not in draft.body


def test_a_worktree_that_was_removed_is_no_missing_path():
    assert found(*([read(f"/project/.worktrees/{name}", ABSENT)] for name in "ab")) == []


def test_it_conforms():
    check_miner(MINERS["paths"], [WRONG_ENDING, WRONG_ENDING], examples=5)
