import json
from pathlib import Path

import pytest
from beacon_harness_pi import PiNormalizer
from recordings import assert_matches, lay

from beacon_core import Environment
from beacon_core.testing import check_normalizer, read_history

FIXTURES = Path(__file__).parent / "fixtures"
NORMALIZER = PiNormalizer()


@pytest.mark.parametrize("version", ["current", "older"])
def test_recordings_match_their_script(version, home):
    lay(FIXTURES / version / "pi", home / ".pi")
    expected = json.loads((FIXTURES / version / "expected.json").read_bytes())
    history = read_history(NORMALIZER, *NORMALIZER.locations(Environment(home=home)))
    assert history.skipped == []
    assert history.traces.keys() == {each["id"] for each in expected["sessions"]}
    for session in expected["sessions"]:
        assert_matches(history, session)
        info, events = history.traces[session["id"]].info, history.events[session["id"]]
        assert info.model == "mock-model"
        assert [e.path for e in events if e.type == "file" and e.status == "failed"] == session["failed_edits"]
        assert [e.text for e in events if e.type == "agent_message"][-1] == session["final_assistant_text"]
        assert all(e.diff for e in events if e.type == "file")
        assert not any("Command exited" in e.output for e in events)


@pytest.mark.parametrize("version", ["current", "older"])
def test_conformance(version):
    check_normalizer(NORMALIZER, FIXTURES / version / "pi")


def test_present_only_with_its_folder(home):
    assert not NORMALIZER.wiring(Environment(home=home)).present
    lay(FIXTURES / "older" / "pi", home / ".pi")
    assert NORMALIZER.wiring(Environment(home=home)).present


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_locations(platform, home):
    def found(**variables):
        places = NORMALIZER.locations(Environment(home=home, platform=platform, variables=variables))
        return [each.relative_to(home).as_posix() for each in places]

    assert found() == [".pi/agent/sessions"]
    assert found(PI_CODING_AGENT_DIR="~/a", PI_CODING_AGENT_SESSION_DIR="~/b") == ["a/sessions", "b"]
