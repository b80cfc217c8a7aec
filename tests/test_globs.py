"""The globs in a lesson's `paths`."""

import pytest

from beacon_core.text import globs


@pytest.mark.parametrize(
    ("glob", "covered", "other", "spelt"),
    [
        ("billing/**", "billing/a/b.py", "lib/billing/b.py", ["billing/**/*"]),
        ("billing", "billing/b.py", "lib/billing/b.py", ["billing/**/*"]),
        ("./web/", "web/a.ts", "webs/a.ts", ["web/**/*"]),
        ("*.{sql,py}", "db/a.sql", "db/a.ts", ["**/*.sql", "**/*.py"]),
        ("src/*.[ch]", "src/a.h", "src/lib/a.h", ["src/*.[ch]"]),
        ("app/(tabs)/[id]/*", "app/(tabs)/[id]/a.ts", "app/tabs/i/a.ts", ["app/?tabs?/?id?/*"]),
    ],
)
def test_a_glob_is_from_the_root_and_is_spelt_so_that_harnesses_agree(tmp_path, glob, covered, other, spelt):
    (tmp_path / "billing").mkdir()
    assert globs.portable([glob], tmp_path) == spelt
    for each in ([glob], spelt):
        assert (globs.matches(each, covered), globs.matches(each, other)) == (True, False)
