from functools import partial

import pytest
from mining import MINERS, edit, mine_sessions, no, ok, read

from beacon_core.testing import check_miner

found = partial(mine_sessions, "paths")
ABSENT = "File does not exist."
LARGE = "File content (30000 tokens) exceeds maximum allowed tokens (25000)."
WRONG_ENDING = [read(".lint.yml", ABSENT), ok("ls -a"), read(".lint.yaml")]


def labels(*sessions):
    return [each.label for each in found(*sessions)]


def test_a_wrong_path_is_one_pattern_across_tools_and_cites_what_was_read_next():
    by_shell = [no("cat .lint.yml", "cat: .lint.yml: No such file or directory"), ok("cat .lint.yaml")]
    [pattern] = found(WRONG_ENDING, by_shell)
    assert pattern.label == "`.lint.yml` is looked for and not found" and not pattern.draft
    assert sorted(each.events[-1] - each.events[0] for each in pattern.occurrences) == [1, 2]


def test_a_path_that_is_about_to_be_made_is_no_pattern():
    making = [*WRONG_ENDING, edit(".lint.yml")]
    assert labels(making, making, making) == []


def test_files_in_a_folder_that_never_existed_are_one_pattern():
    sessions = [[read(f"src/commands/{name}.go", ABSENT), read(f"src/{name}.go")] for name in "abc"]
    assert labels(*sessions) == ["`src/commands` is looked for and not found"]


def test_a_path_that_only_the_main_checkout_has_is_named():
    sessions = [[read(f"/project/.worktrees/{n}/plans/{n}.md", ABSENT), read(f"plans/{n}.md")] for n in "ab"]
    assert labels(*sessions) == ["`plans/` is looked for and not found in worktrees"]
    paths = ["notes/plans/a.md", "notes/specs/b.md"]
    sessions = [[read(f"/project/.worktrees/{n}/{path}", ABSENT), read(path)] for n in "ab" for path in paths]
    assert labels(*sessions) == ["`notes/` is looked for and not found in worktrees"]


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


def test_an_ignored_path_is_a_pattern():
    output = "The following paths are ignored by one of your .gitignore files:\nplans\nhint: Use -f if you really want"
    assert labels(*[[no("git add plans/a.md", output)]] * 2) == ["`plans` is added to git, which ignores it"]


def test_a_worktree_that_was_removed_is_no_missing_path():
    assert found(*([read(f"/project/.worktrees/{name}", ABSENT)] for name in "ab")) == []


def test_it_conforms():
    check_miner(MINERS["paths"], [WRONG_ENDING, WRONG_ENDING], examples=5)
