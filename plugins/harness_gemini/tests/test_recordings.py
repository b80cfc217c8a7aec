import gzip
import json
import shutil
from pathlib import Path

import pytest
from beacon_harness_gemini import GeminiNormalizer
from recordings import assert_matches, lay

from beacon_core import Environment
from beacon_core.testing import check_normalizer, read_history

FIXTURES = Path(__file__).parent / "fixtures"
SETS = ["v0.72.0", "v0.36.0", "interactive"]
NORMALIZER = GeminiNormalizer()


def install(home, *names):
    for name in names:
        lay(FIXTURES / name / "gemini", home / ".gemini")
    return home / ".gemini" / "tmp"


def sessions(name):
    return json.loads((FIXTURES / name / "expected.json").read_bytes())["sessions"]


@pytest.mark.parametrize("name", SETS)
def test_recordings_match_their_scripts(home, name):
    install(home, name)
    history = read_history(NORMALIZER, *NORMALIZER.locations(Environment(home=home)))
    assert not history.skipped
    assert history.traces.keys() == {each["id"] for each in sessions(name)}
    for expected in sessions(name):
        assert_matches(history, expected)
        events = history.events[expected["id"]]
        assert history.traces[expected["id"]].info.parent_id == expected.get("parent_id", "")
        assert any(each.type == "task" for each in events) == ("parent_id" in expected)
        assert [e.path for e in events if e.type == "file" and e.status == "failed"] == expected["failed_edits"]
        assert [
            {"command": e.command, "exit_code": e.exit_code, "failed": e.status == "failed"}
            for e in events
            if e.by_user
        ] == expected.get("user_shell_commands", [])
        replies = [None] + [each.text for each in events if each.type == "agent_message"]
        assert replies[-1] == expected.get("final_assistant_text")
        assert not any("PGID" in each.output or "untrusted_context" in each.output for each in events)


@pytest.mark.parametrize("name", SETS)
def test_conformance(home, name):
    check_normalizer(NORMALIZER, install(home, name))


def test_documents_and_logs_in_one_folder_are_all_read(home):
    location = install(home, "v0.36.0", "v0.72.0")
    assert {each.suffix for each in (location / "invoice-api/chats").iterdir()} == {".json", ".jsonl"}
    history = read_history(NORMALIZER, location)
    for expected in sessions("v0.36.0") + sessions("v0.72.0"):
        assert_matches(history, expected)


@pytest.mark.parametrize("folder", ["invoice-api", "8d301984ef97"])
def test_without_a_marker_the_cwd_comes_from_the_list_of_projects(home, folder):
    location = install(home, "v0.36.0")
    (location / "invoice-api/.project_root").unlink()
    (location / "invoice-api").rename(location / folder)
    assert_matches(read_history(NORMALIZER, location), *sessions("v0.36.0"))


def test_renamed_and_compressed_files_are_read(home, tmp_path):
    for number, path in enumerate(install(home, "v0.36.0", "v0.72.0").glob("*/chats/*")):
        (tmp_path / f"{number}.json.gz").write_bytes(gzip.compress(path.read_bytes()))
    history = read_history(NORMALIZER, tmp_path)
    assert ([each.info.cwd for each in history.traces.values()], history.skipped) == ([""] * 4, [])


def test_only_sessions_are_sources(home):
    install(home, "interactive")
    (home / ".gemini/oauth_creds.json").write_text("{}")
    shutil.copytree(home / ".gemini", home / "backup")
    for name in (".gemini", "backup"):
        assert [each.path.suffix for each in NORMALIZER.sources(home / name)] == [".jsonl"] * 2


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
@pytest.mark.parametrize("moved", [False, True])
def test_locations_and_wiring(home, platform, moved):
    base = home / "other" if moved else home
    environment = Environment(home=home, platform=platform, variables={"GEMINI_CLI_HOME": "~/other"} if moved else {})
    sandboxed = [base / ".cache/.gemini/tmp"] if platform == "darwin" else []
    assert NORMALIZER.locations(environment) == [base / ".gemini/tmp", *sandboxed]
    assert not NORMALIZER.wiring(environment).present
    (base / ".gemini").mkdir(parents=True)
    assert NORMALIZER.wiring(environment).present


def test_public_sessions_are_titled_by_their_first_prompt(shared):
    paths = list((shared / "corpus/interactive/gemini").rglob("*.gz"))
    assert paths
    for path in paths:
        history = read_history(NORMALIZER, path)
        [trace] = history.traces.values()
        assert not history.skipped
        prompts = [
            each for each in json.loads(gzip.decompress(path.read_bytes()))["messages"] if each["type"] == "user"
        ]
        for prompt in prompts[:1]:
            content = prompt.get("displayContent") or prompt["content"]
            text = content if isinstance(content, str) else content[0]["text"]
            assert trace.title.startswith(" ".join(text.split())[:60])
