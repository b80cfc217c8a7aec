import errno
import os

import pytest

from beacon_core import BeaconError
from beacon_core.system.files import write_through

OLD = "A rule that a person wrote.\n" * 300


@pytest.fixture
def names(shop):
    (shop / "AGENTS.md").write_text(OLD)
    (shop / "CLAUDE.md").hardlink_to(shop / "AGENTS.md")
    return [shop / "AGENTS.md", shop / "CLAUDE.md"]


@pytest.mark.parametrize("new", [OLD + "A pin.\n", "Short.\n"], ids=["longer", "shorter"])
def test_both_names_get_the_new_text(names, shop, new):
    write_through(names[0], new)
    assert [each.read_text() for each in names] == [new, new]
    assert sorted(shop.glob("*.md*")) == names


@pytest.mark.parametrize("limit", [4096, len(OLD) + 5])
def test_a_write_that_fails_part_way_leaves_both_names_as_they_were(names, shop, limit):
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, usual[1]))
    try:
        with pytest.raises(OSError, match=os.strerror(errno.EFBIG)):
            write_through(names[0], "A pin at the top.\n" + OLD)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert [each.read_text() for each in names] == [OLD, OLD]
    assert sorted(shop.glob("*.md*")) == names


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_after_a_kill_the_old_text_is_kept_and_the_next_write_names_it(names, shop):
    if not (child := os.fork()):
        os.ftruncate = lambda *_: os._exit(0)
        write_through(names[0], "Short.\n")
        os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert (shop / "AGENTS.md.beacon-saved").read_text() == OLD
    with pytest.raises(BeaconError, match=r"AGENTS\.md\.beacon-saved"):
        write_through(names[0], "Again.\n")
