"""A lesson's short form and paths, as flags set them and commands show them."""

import pytest
from support import ask, remember, run


def test_a_short_form_and_paths_are_stored_shown_and_cleared(session):
    flags = ("--short", "Use cents.", "--path", "./billing/**", "--path", "*.{sql,py}")
    lesson = remember(session, "Money", "Amounts are whole cents.", *flags)["id"]
    shown = ask("memory", "show", lesson)
    assert (shown["short"], shown["paths"]) == ("Use cents.", ["billing/**", "*.{sql,py}"])
    assert "Paths: billing/**, *.{sql,py}\nShort: Use cents." in run("memory", "show", lesson).stdout
    assert {"short", "paths"}.isdisjoint(ask("memory", "edit", lesson, "--short", "", "--path", ""))


@pytest.mark.parametrize("glob", ["/etc/**", "../other/**", "src\\billing", "a\nb"])
def test_a_path_that_is_not_from_the_root_is_refused(session, glob):
    assert "from the repository's root" in run("memory", "edit", remember(session)["id"], "--path", glob, code=2).stderr
