import json
import tracemalloc

import pytest
import zstandard
from beacon_harness_codex import CodexNormalizer, beacon_normalizers

from beacon_core import Environment, Event, Source
from beacon_core.testing import read_history

THREAD = "019d0000-0000-7000-8000-000000000000"


def prompts(history, session="thread"):
    return [e.text for e in history.events[session] if e.type == "user_message"]


def line(codex, text):
    return json.dumps(codex.event("user_message", message=text)).encode()


@pytest.mark.parametrize("folder", [".codex", "elsewhere"])
def test_live_and_archived_sessions_are_found_in_the_codex_home(codex, folder):
    (normalizer,) = beacon_normalizers()
    variables = {} if folder == ".codex" else {"CODEX_HOME": "~/elsewhere"}
    environment = Environment(home=codex.folder, variables=variables)
    assert not normalizer.wiring(environment).present
    codex.write(codex.meta("live"), *codex.prompt("a"), name=f"{folder}/sessions/2026/03/01/rollout-a.jsonl")
    codex.write(codex.meta("old"), *codex.prompt("b"), name=f"{folder}/archived_sessions/rollout-b.jsonl")
    assert normalizer.wiring(environment).present
    assert read_history(normalizer, *normalizer.locations(environment)).traces.keys() == {"live", "old"}


@pytest.mark.parametrize(
    ("rollout", "others"),
    [("any/name.jsonl", []), ("sessions/rollout-a.jsonl", ["worktrees/app/data.jsonl"])],
)
def test_a_path_may_be_a_codex_home_or_any_folder(codex, rollout, others):
    path = codex.write(codex.meta(), name=rollout)
    for name in ("history.jsonl", "session_index.jsonl", *others):
        codex.write({"id": "thread"}, name=name)
    assert [source.path for source in CodexNormalizer().sources(codex.folder)] == [path]


def test_a_compressed_rollout_is_the_same_session(codex):
    path = codex.write(codex.meta(), *codex.prompt("go"), *codex.run("make", 2, "no rule"))
    plain = codex.history()
    path.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(path.read_bytes()))
    assert len(list(CodexNormalizer().sources(codex.folder))) == 1
    path.unlink()
    assert codex.history() == plain


def test_a_damaged_compressed_rollout_is_reported(codex):
    (codex.folder / "a.jsonl.zst").write_bytes(zstandard.compress(line(codex, "go"))[:-5])
    (skipped,) = codex.history().skipped
    assert skipped.path.endswith("a.jsonl.zst")
    assert "cut off" in skipped.reason


def test_a_long_rollout_is_streamed_in_bounded_memory(codex):
    running = "Chunk ID: 1a\nProcess running with session ID 7\nOutput:\n"
    records = [codex.meta(), codex.call("exec_command", "serve", cmd="serve"), codex.output(running, "serve")]
    for turn in range(600):
        text = f"{turn} " + "line of text " * 800
        records += [
            *codex.prompt(text), codex.event("agent_message", message=text),
            *codex.run(text, 1, text, f"run{turn}"),
            codex.call("write_stdin", f"poll{turn}", session_id=7), codex.output(running + text, f"poll{turn}"),
            codex.custom("exec", f"await tools.exec_command({{cmd: '{text}'}})", f"unanswered{turn}"),
        ]  # fmt: skip
    source = Source.of(codex.write(*records))
    items = CodexNormalizer().read(source)
    tracemalloc.start()
    try:
        count = sum(isinstance(item, Event) for item in items)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert count == 1 + 600 * 4
    assert peak < source.size / 20


@pytest.mark.parametrize(
    ("bad", "reported"),
    [
        (b"not json", True),
        (b"[1, 2]", True),
        (b'{"type": "event_msg"}', True),
        (b'{"type": "event_msg", "payload": 3}', True),
        (b'{"type": "session_meta", "payload": {"id": 3}}', True),
        (b'{"type": "event_msg", "payload": {"type": "user_message", "message": {}}}', True),
        (b'{"type": "event_msg", "payload": {"type": "item_completed", "item": null}}', True),
        (b'{"type": "response_item", "payload": {"type": "function_call", "name": "shell"}}', True),
        (b'{"type": "novel", "payload": {}}', False),
        (b'{"type": "event_msg", "payload": {"type": "novel"}}', False),
        (b'{"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": "Novel"}}}', False),
        (b"", False),
    ],
)
def test_a_bad_or_unknown_line_leaves_the_rest_readable(codex, bad, reported):
    path = codex.write(codex.meta())
    path.write_bytes(path.read_bytes() + b"\n".join([line(codex, "one"), bad, line(codex, "two"), b""]))
    history = codex.history()
    assert prompts(history) == ["one", "two"]
    assert [skipped.line for skipped in history.skipped] == [3] * reported


def test_odd_encodings_and_a_cut_off_end_lose_only_the_last_line(codex):
    lines = [
        b"\xef\xbb\xbf" + json.dumps(codex.meta()).encode(),
        line(codex, "one") + line(codex, "two"),
        line(codex, "bad X byte").replace(b"X", b"\xff"),
        line(codex, "half \udcb2 pair"),
        line(codex, "cut off")[:-9],
    ]
    (codex.folder / "a.jsonl").write_bytes(b"\r\n".join(lines))
    history = codex.history()
    assert [text.encode().split()[-1] for text in prompts(history)] == [b"one", b"two", b"byte", b"pair"]
    assert [(each.line, each.reason) for each in history.skipped] == [(5, "the last line is cut off")]


@pytest.mark.parametrize("is_fork", [False, True])
def test_a_rollout_with_a_damaged_first_line_is_named_after_its_file(codex, is_fork):
    path = codex.write(*[codex.meta("parent")] * is_fork, *codex.prompt("go"), name=f"rollout-1-{THREAD}.jsonl")
    path.write_bytes(b'{"type": "session_me\n' + path.read_bytes())
    assert prompts(codex.history(), THREAD) == ["go"]


def test_another_programs_file_names_no_session(codex):
    path = codex.write(
        {"type": "session", "id": "x", "timestamp": "2026-03-01T10:00:00Z"},
        {"type": "message", "role": "user", "content": "hello"},
        {"type": "novel", "payload": {}},
    )
    assert list(CodexNormalizer().read(Source.of(path))) == []
