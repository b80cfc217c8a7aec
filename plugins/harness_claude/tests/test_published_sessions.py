"""Transcripts that other people published, from versions 1.0 to 2.1."""

import gzip
import re

import pytest
from beacon_harness_claude import ClaudeCodeNormalizer

from beacon_core import json_text
from beacon_core.testing import read_history

INJECTED = re.compile(
    r"<[a-z_-]+[ >]|\[Request interrupted|Caveat:|This session is being continued|Base directory for"
    r"|Operation stopped by hook|Implement the following plan|The user doesn't want"
)


@pytest.fixture(scope="module")
def corpus(shared):
    folder = shared / "corpus" / "interactive" / "claude-code"
    files = {path.name.partition(".")[0]: path for path in folder.rglob("*.jsonl.gz")}
    return files, read_history(ClaudeCodeNormalizer(), folder)


def test_every_file_is_one_trace_titled_with_its_first_prompt(corpus):
    files, history = corpus
    assert files
    assert history.skipped == []
    assert history.traces.keys() == files.keys()
    for session, trace in history.traces.items():
        text, is_subagent = gzip.decompress(files[session].read_bytes()).decode(), session.startswith("agent-")
        kinds = ("task",) if is_subagent else ("user_message", "task") if '"sdk-cli"' in text else ("user_message",)
        first = next(event.text for event in history.events[session] if event.type in kinds)
        assert " ".join(first.split()).startswith(trace.title[:40])
        assert json_text([first[:20].split()[0]])[2:-2] in text
        assert not INJECTED.match(trace.title)
        assert trace.info.cwd
        assert bool(trace.info.parent_id) == is_subagent


def test_no_user_message_is_injected_text(corpus):
    texts = [event.text for each in corpus[1].events.values() for event in each if event.type == "user_message"]
    assert len(texts) > len(corpus[0])
    assert [text for text in texts if INJECTED.match(text) or "<system-reminder>" in text] == []
