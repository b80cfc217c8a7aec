import os
import subprocess

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support import git

from beacon_core.memory.repository.contents import Repository
from beacon_core.system.working_tree import Ignores, walk

FILES = ["a.md", "b.log", "src/a.md", "src/b.log", "src/gen/a.md", "src/gen/b.log", "gen/a.md", "docs/gen"]
PATTERNS = ["*", "/*", "*/", "*.md", "*.log", "src", "src/", "/src", "src/*", "src/**", "gen", "gen/", "**/gen", "["]
RULES = st.lists(st.tuples(st.sampled_from(["", "!"]), st.sampled_from(PATTERNS)).map("".join), max_size=4)


def test_the_files_that_are_ignored_are_those_that_git_ignores(shop):
    for name in FILES:
        (shop / name).parent.mkdir(parents=True, exist_ok=True)
        (shop / name).touch()

    @given(RULES, RULES, RULES)
    @example(["*", "!*/", "!*.md"], [], [])
    @example(["/*", "!/src"], [], [])
    @example(["src/*", "!gen/"], [], [])
    @example(["*.log", "gen/"], ["!*.log", "!gen/"], [])
    @example(["!*.log"], [], ["*.log", "src/"])
    def check(top, nested, excluded):
        for name, lines in ((".gitignore", top), ("src/.gitignore", nested), (".git/info/exclude", excluded)):
            (shop / name).write_text("\n".join(lines) + "\n")
        by_git = subprocess.run(["git", "check-ignore", *FILES], capture_output=True, text=True, check=False)
        ignored, ignores = by_git.stdout.split(), Ignores(shop)
        assert [name for name in FILES if ignores.cover(name)] == ignored
        walked = {
            (folder / name).relative_to(shop).as_posix() for folder, _, files in walk(shop, ignores) for name in files
        }
        assert set(FILES) - set(ignored) <= walked

    check()


def test_a_linked_worktree_follows_its_repositorys_exclude_file(shop, home):
    git(shop, "worktree", "add", home / "topic")
    (shop / ".git/info/exclude").write_text("notes/\n")
    assert Repository(home / "topic").ignores.cover("notes/a.md")


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_an_ignore_file_that_is_no_file_ignores_nothing(shop, make):
    make(shop / ".gitignore")
    assert not Ignores(shop).cover("a.md")
