import gzip
import json
from pathlib import Path

import pytest
from beacon_harness_copilot import CopilotNormalizer
from recordings import assert_matches, lay

from beacon_core import Environment
from beacon_core.testing import check_normalizer, read_history

FIXTURES = Path(__file__).parent / "fixtures"
NORMALIZER = CopilotNormalizer()


@pytest.mark.parametrize("version", ["current", "older"])
def test_recordings_match_their_script(version, home):
    lay(FIXTURES / version / "copilot", home / ".copilot")
    expected = json.loads((FIXTURES / version / "expected.json").read_bytes())
    history = read_history(NORMALIZER, *NORMALIZER.locations(Environment(home=home)))
    assert history.skipped == []
    assert history.traces.keys() == {each["id"] for each in expected["sessions"]}
    for session in expected["sessions"]:
        assert_matches(history, session)
        info, events = history.traces[session["id"]].info, history.events[session["id"]]
        assert info.model == "mock-model"
        assert (info.root or info.cwd, info.harness_version) == (session["repo_root"], expected["version"])
        assert [e.path for e in events if e.type == "file" and e.status == "failed"] == session["failed_edits"]
        assert [e.text for e in events if e.type == "agent_message"][-1] == session["final_assistant_text"]
        assert all(e.diff for e in events if e.type == "file")
        assert not any("with exit code" in e.output for e in events)


@pytest.mark.parametrize("version", ["current", "older"])
def test_conformance(version):
    check_normalizer(NORMALIZER, FIXTURES / version / "copilot")


def test_present_only_with_its_folder(home):
    assert not NORMALIZER.wiring(Environment(home=home)).present
    lay(FIXTURES / "older" / "copilot", home / ".copilot")
    assert NORMALIZER.wiring(Environment(home=home)).present


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_locations(platform, home):
    def found(**variables):
        places = NORMALIZER.locations(Environment(home=home, platform=platform, variables=variables))
        return [each.relative_to(home).as_posix() for each in places]

    assert found() == [".copilot/session-state", ".copilot/history-session-state"]
    assert found(COPILOT_HOME="~/a") == ["a/session-state", "a/history-session-state"]


def test_published_sessions_load_or_are_reported(shared):
    paths = sorted((shared / "corpus/interactive/copilot").rglob("*.gz"))
    assert paths
    for path in paths:
        records = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
        history = read_history(NORMALIZER, path)
        if "kind" in records[0]:
            assert not history.traces
            assert "VS Code" in history.skipped[0].reason
            continue
        prompt = next(each["data"]["content"] for each in records if each["type"] == "user.message")
        assert history.skipped == []
        assert history.traces[records[0]["data"]["sessionId"]].title[:60] == " ".join(prompt.split())[:60]
