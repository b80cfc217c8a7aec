"""The plugin, on a tiny model that knows a few synonyms, served from loopback or kept in a folder."""

import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from attrs import evolve
from beacon_recall_semantic.encoder import Encoder
from beacon_recall_semantic.ranker import SemanticRanker
from beacon_recall_semantic.scoring import blend
from onnx import TensorProto, helper, numpy_helper
from support import Session, ask, remember, repository, run, spawn, without_root

from beacon_core import BeaconError, Environment, Lesson, Match, Memory, Project

REAL_MODEL = os.environ.get("BEACON_TEST_MODEL") and Path(os.environ["BEACON_TEST_MODEL"]).absolute()
TOPICS = ("database postgres", "slow treacly", "colour palette", "banana bread")
DOWNLOAD = ("memory", "semantic", "download")


def build_model(folder, topics=TOPICS):
    """The words of a topic share an axis, and every other word is zero."""
    words = [(word, axis) for axis, topic in enumerate(topics) for word in topic.split()]
    table = np.zeros((len(words) + 1, len(topics)), np.float32)
    table[range(1, len(table)), [axis for _, axis in words]] = 1
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
        "tiny",
        [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "n"]) for name in ("input_ids", "attention_mask")],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, [1, "n", len(topics)])],
        [numpy_helper.from_array(table, "table")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    vocabulary = {"[UNK]": 0} | {word: number for number, (word, _) in enumerate(words, 1)}
    pieces = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {"type": "WordPiece", "vocab": vocabulary, **pieces},
    }
    folder.mkdir(exist_ok=True)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


def memory(name, title, kind="gotcha", project="shop"):
    lesson = Lesson(kind=kind, title=title, body="Ask the team first.")
    return Memory(id=name, candidate_id="", lesson=lesson, project=Project(id=project), created_at="", updated_at="")


MEMORIES = [memory("db", "Vacuum postgres when treacly"), memory("css", "Keep to the palette", "convention")]


def rank(query, memories=MEMORIES):
    return SemanticRanker(Environment.current()).rank(query, memories)


def names(query, memories=MEMORIES):
    return [match.memory_id for match in rank(query, memories)]


def cached():
    return {path: path.read_bytes() for path in Path.home().glob(".beacon/semantic/vectors/*")}


@pytest.fixture
def model(home, monkeypatch):
    monkeypatch.setenv("BEACON_SEMANTIC_MODEL", str(home / "tiny"))
    return build_model(home / "tiny")


@pytest.fixture
def shop(home):
    folder = repository()
    remember(Session(folder), "Vacuum postgres when treacly", "Ask the team first.")
    return folder


@pytest.fixture
def hub(home, monkeypatch):
    """The files that a loopback hub serves, after a redirect. One with a `.cut` entry breaks off halfway."""
    folder = build_model(home / "served")
    files = {
        "onnx/model_quantized.onnx": (folder / "model.onnx").read_bytes(),
        "tokenizer.json": (folder / "tokenizer.json").read_bytes(),
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.removeprefix("/Xenova/all-MiniLM-L6-v2/resolve/main/").removeprefix("/blob/")
            moved = not self.path.startswith("/blob/")
            body = b"" if moved else files.get(name, b"")
            self.send_response(302 if moved else 200 if name in files else 404)
            self.send_header("Location", f"/blob/{name}")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if f"{name}.cut" in files else body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}/")
        yield files
        server.shutdown()


def test_a_paraphrase_is_found_and_an_unrelated_query_is_not(model):
    assert [(m.memory_id, m.strong, m.why) for m in rank("slow database")] == [("db", True, "close in meaning")]
    assert rank("banana bread") == rank("slow", []) == []


def test_words_unknown_to_the_model_still_match(model):
    assert [(m.memory_id, m.why) for m in rank("vacuum")] == [("db", "shares vacuum")]


def test_a_match_by_signature_stays_first_and_strong():
    sure = Match(memory_id="same", score=1000, strong=True, why="it is about this same error")
    matches = blend("boom", {"close": 1, "same": -0.1}, [sure])
    assert matches[0] == sure
    assert [(m.memory_id, m.strong) for m in matches[1:]] == [("close", False)]


def test_long_and_odd_text(model):
    assert names("slow 慢 " * 5000, [memory("db", "treacly \ud800 " * 5000)]) == ["db"]


def test_the_cache_is_private_holds_no_text_and_is_reused(model, monkeypatch):
    first = rank("slow")
    assert len(cached()) == 2
    for path, data in cached().items():
        assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
        assert b"postgres" not in data
    encoded, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, text: encoded.append(text) or encode(self, text))
    assert rank("slow") == first
    assert encoded == ["slow"]


def test_only_the_vectors_of_forgotten_lessons_are_dropped(model):
    rank("slow", [memory("other", "Postgres", project="blog")])
    rank("slow")
    before = cached()
    rank("slow", [*MEMORIES, memory("a", "Banana"), memory("b", "Bread", "workflow")])
    assert cached() != before
    rank("slow")
    rank("slow", MEMORIES[:1])
    assert cached() == before
    assert len(before) == 3


def test_long_unused_vectors_are_dropped(model):
    rank("slow", [memory("other", "Postgres", project="blog")])
    (old,) = cached()
    os.utime(old, (0, 0))
    rank("slow")
    assert not old.exists()


def test_an_edit_or_another_model_gives_new_vectors(model):
    assert names("slow") == ["db"]
    assert names("slow", [evolve(MEMORIES[0], lesson=MEMORIES[1].lesson)]) == []
    build_model(model, ("slow palette", "postgres", "treacly", "bread"))
    assert names("slow") == ["css"]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-3], lambda data: data[:-8] + b"\xff" * 8])
def test_a_corrupt_cache_is_rebuilt(model, damage):
    first, before = rank("slow"), cached()
    for path, data in before.items():
        path.write_bytes(damage(data))
    assert (rank("slow"), cached()) == (first, before)


def test_recall_with_a_read_only_cache(model, shop, home):
    (home / ".beacon/semantic").mkdir(mode=0o500)
    done = spawn("memory", "recall", "slow database", cwd=shop, prefix=without_root())
    assert "Vacuum postgres" in done.stdout
    assert (done.stderr, cached()) == ("", {})


def test_recall_leaves_no_telemetry_files(model, shop, home):
    before = set(home.iterdir())
    assert "Vacuum postgres" in spawn("memory", "recall", "slow database", cwd=shop).stdout
    assert set(home.iterdir()) == before


def test_without_a_model_recall_uses_keywords(shop):
    result = run("memory", "recall", "vacuum", "--project", shop)
    assert "Vacuum postgres" in result.stdout
    assert result.stderr.count("beacon memory semantic download") == 1
    assert not ask("memory", "semantic", "status")["ready"]


def test_without_a_model_nothing_heavy_is_imported():
    code = (
        "import sys, beacon_core, beacon_recall_semantic as plugin\n"
        "(ranker,) = plugin.beacon_rankers(beacon_core.Environment.current())\n"
        "try: ranker.rank('slow', [])\n"
        "except beacon_core.BeaconError: print({'numpy', 'onnxruntime', 'tokenizers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_folder_in_the_config_file(home):
    build_model(home / "tiny")
    (home / ".beacon").mkdir()
    (home / ".beacon/config.toml").write_text('[semantic]\nmodel = "~/tiny"')
    assert names("slow") == ["db"]
    (home / ".beacon/config.toml").write_text("[semantic]\nmodel = 3")
    with pytest.raises(BeaconError, match="must be a folder"):
        rank("slow")


def test_a_broken_folder_names_the_setting(model):
    (model / "model.onnx").write_text("junk")
    with pytest.raises(BeaconError, match=r"does not work.*BEACON_SEMANTIC_MODEL"):
        rank("slow")
    shutil.rmtree(model)
    with pytest.raises(BeaconError, match=r"lacks.*BEACON_SEMANTIC_MODEL"):
        rank("slow")


def test_download_once_and_again_when_damaged(hub, home):
    assert ask(*DOWNLOAD)["downloaded"]
    assert ask("memory", "semantic", "status")["ready"]
    assert not ask(*DOWNLOAD)["downloaded"]
    (home / ".beacon/semantic/model/tokenizer.json").write_text("{")
    assert "is now in" in run(*DOWNLOAD).stdout
    assert names("slow") == ["db"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda files: files.pop("tokenizer.json"), "answered 404"),
        (lambda files: files.update({"tokenizer.json.cut": b""}), "cannot download tokenizer.json"),
        (lambda files: files.update({"onnx/model_quantized.onnx": b"<html>"}), "not a working model"),
    ],
)
def test_a_failed_download_changes_nothing(hub, home, change, message):
    run(*DOWNLOAD)
    change(hub)
    assert message in run(*DOWNLOAD, "--force", code=1).stderr
    assert [path.name for path in (home / ".beacon/semantic").iterdir()] == ["model"]
    assert names("slow") == ["db"]


@pytest.mark.parametrize("variable", ["HF_ENDPOINT", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_a_bad_variable_is_named(hub, monkeypatch, variable):
    monkeypatch.setenv(variable, "/nowhere")
    assert variable in run(*DOWNLOAD, code=1).stderr


@pytest.mark.skipif(not REAL_MODEL, reason="BEACON_TEST_MODEL does not name a real model's folder")
def test_the_real_model(monkeypatch):
    monkeypatch.setenv("BEACON_SEMANTIC_MODEL", str(REAL_MODEL))
    memories = [memory("db", "Vacuum postgres when sluggish"), MEMORIES[1]]
    assert names("database queries are slow", memories)[0] == "db"
    assert names("who won the world cup", memories) == []
