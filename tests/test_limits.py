import gzip
import subprocess
import tracemalloc

import pytest
import zstandard
from support import BEACON, Session, ask, run, spawn

from beacon_core import read_jsonl
from beacon_core.reading import files


def reasons(path):
    tracemalloc.start()
    try:
        return [each.reason for each in read_jsonl(path, lambda record: [])], tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_compression_bomb_is_refused_in_bounded_memory(tmp_path):
    (path := tmp_path / "a.jsonl.zst").write_bytes(zstandard.compress(b"x" * (16 << 20)) * 640)
    found, peak = reasons(path)
    assert "unpacks to more than its limit of 256 MB" in found[-1]
    assert peak < files.ALWAYS_UNPACKED * 0.6


def test_endless_blank_lines_are_refused(tmp_path):
    (path := tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(b"\n" * 5_000_000))
    assert "lines in a row" in reasons(path)[0][-1]


@pytest.mark.parametrize("depth", [300, 900, 100_000])
def test_deep_nesting_costs_at_most_its_own_line(shop, depth):
    session = Session(shop).tool("Other", {"deep": "HERE"}).prompt("after it")
    session.path.write_text(session.path.read_text().replace('"HERE"', "[" * depth + "]" * depth))
    assert ask("endpoint", "traces", "show", session.id)["events"][-1]["title"] == "after it"


def test_an_oversized_query_is_refused(shop):
    assert "over the limit" in run("memory", "recall", "-", input="word " * 900_000, code=1).stderr


def test_text_survives_a_locale_that_is_not_utf_8(monkeypatch, shop):
    session = Session(shop, "修复 café")
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    assert session.id in spawn("endpoint", "traces", "search", "修复").stdout
    create = ("memory", "candidates", "create", "--trace", session.id, "--kind", "gotcha")
    candidate = spawn(*create, "--title", "Naïve 数据", "--body", "✓").stdout.split()[0]
    spawn("memory", "candidates", "approve", candidate)
    spawn("memory", "export")
    spawn("memory", "skills", "install", candidate)
    spawn("memory", "check")
    assert ask("memory", "list")[0]["title"] == "Naïve 数据"


def test_the_shell_completes_commands(monkeypatch):
    for name, value in {
        "_BEACON_COMPLETE": "bash_complete",
        "COMP_WORDS": "beacon memory sug",
        "COMP_CWORD": "2",
    }.items():
        monkeypatch.setenv(name, value)
    assert subprocess.check_output(BEACON, text=True) == "plain,suggest\n"
