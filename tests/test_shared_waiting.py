"""The count of shared lessons that have never been imported."""

import pytest
from support import Session, ask, remember, repository, run
from teammates import lesson_file

from beacon_core import Environment
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.team import standing


def waiting(root):
    beacon = Beacon(Environment.current(), print)
    with beacon.store() as store:
        return standing.waiting(store, beacon.scope(beacon.project_at(root), store), root).count


def test_a_fresh_clone_counts_what_import_would_offer_and_writes_nothing(shop, home):
    assert waiting(shop) == 0
    lesson_file(shop, "web/setup.md", body="id: memory_aaaa\nsuperseded_by: memory_aaaa")
    lesson_file(shop, "api/setup.markdown")
    lesson_file(shop, "new.md", id="memory_aaaa")
    lesson_file(shop, "old.md", id="memory_bbbb", superseded_by="memory_aaaa")
    lesson_file(shop, "README.md")
    assert waiting(shop) == 3 and not (home / ".beacon").exists()
    assert len(ask("memory", "import")["candidates"]) == 3
    assert waiting(shop) == 0


@pytest.mark.parametrize("decision", [("candidates", "approve"), ("candidates", "reject"), ("forget", "--yes")])
@pytest.mark.parametrize("keys", [{}, {"id": "memory_aaaa"}])
def test_only_a_new_file_waits_after_a_decision_or_an_export(shop, decision, keys):
    remember(Session(shop))
    run("memory", "export")
    lesson_file(shop, **keys)
    run("memory", *decision, ask("memory", "import")["candidates"][0]["id"])
    assert waiting(shop) == 0
    lesson_file(shop, "pulled.md")
    lesson_file(blog := repository("blog"))
    assert waiting(shop) == waiting(blog) == 1
