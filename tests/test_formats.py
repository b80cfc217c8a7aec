"""What each release stored must open whole. The fixtures are frozen: never regenerate one."""

import json
import shutil

import pytest
from support import ROOT, ask, repository, run

RELEASES = sorted((ROOT / "tests/fixtures/formats").iterdir())
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


@pytest.fixture(autouse=True)
def clone(monkeypatch):
    monkeypatch.chdir(folder := repository("clone", "git@git.example.com:acme/invoice-api"))
    return folder


def assert_holds(found, expected):
    """Later releases may add keys."""
    if isinstance(expected, dict):
        for key in expected.keys() - {"score"}:
            assert_holds(found[key], expected[key])
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair)
    else:
        assert found == expected


def test_the_store_and_the_kept_traces_open_whole_and_can_be_written(release, home):
    shutil.copytree(release / "endpoint", home / ".beacon/endpoint")
    for command, expected in json.loads((release / "expected.json").read_text(encoding="utf-8")).items():
        assert_holds(ask(*command.split()), expected)
    [pending] = ask("memory", "candidates", "list", "--state", "candidate")
    run("memory", "candidates", "approve", pending["id"], "--body", "New")
    run("endpoint", "traces", "forget", "0b1a", "--yes")
    assert ask("endpoint", "traces", "search", "INVOICE_DB")["traces"] == []


def test_exported_files_and_skills_open_whole(release, clone):
    shutil.copytree(release / "agents", clone / ".agents")
    assert ["integration.sh" in each["problem"] for each in ask("memory", "check", code=1)["problems"]] == [True, True]
    run("memory", "import", "--approve")
    [expected] = json.loads((release / "expected.json").read_text(encoding="utf-8"))["memory list"]
    assert_holds(ask("memory", "list"), [{key: expected[key] for key in ("id", "title", "body", "tags", "cites")}])
