import gzip
import json

import pytest
import zstandard

from beacon_core import Event, Skipped, find_sources, read_jsonl
from beacon_core.reading import jsonl

TWO = b'{"t":"a"}\n{"t":"b"}\n'


def read(tmp_path, data):
    (path := tmp_path / "session.jsonl").write_bytes(data)
    items = read_jsonl(path, lambda record: [Event(type="user_message", text=record["t"])])
    return [item.line if isinstance(item, Skipped) else item.text for item in items]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b'{"t":"a"}\n{"t":"b', ["a", 2]),
        (b'{"t":"a"}{"t":"b"}\n', ["a", "b"]),
        (b"\xef\xbb\xbf" + TWO, ["a", "b"]),
        (TWO.replace(b"\n", b"\r\n\r\n"), ["a", "b"]),
        (TWO.replace(b"\n", b"\r"), ["a", "b"]),
        (TWO.decode().encode("utf-16"), ["a", "b"]),
        (b'{"t":"a\xff"}\n', ["a\ufffd"]),
        ('{"t":"a\u2028b"}\n'.encode(), ["a\u2028b"]),
        (b'[1]\nnull\n{"t":7}\n{}\n{"t":"a"}\n', [1, 2, 3, 4, "a"]),
        (b"[" * 100_000 + b'\n{"t":"a"}\n', [1, "a"]),
        (gzip.compress(TWO, mtime=0), ["a", "b"]),
        (zstandard.compress(TWO) * 2, ["a", "b", "a", "b"]),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_bad_line_is_reported_and_the_rest_are_read(tmp_path, data, expected):
    assert read(tmp_path, data) == expected


@pytest.mark.parametrize("compress", [gzip.compress, zstandard.compress])
def test_a_compressed_file_that_is_cut_off_is_reported(tmp_path, compress):
    data = compress("".join(json.dumps({"t": str(n) * 9}) + "\n" for n in range(40_000)).encode())
    *texts, last = read(tmp_path, data[:-100])
    assert texts[0] == "000000000"
    assert last == len(texts) + 1


def test_a_line_over_the_limit_is_skipped(tmp_path):
    assert read(tmp_path, b'{"t":"' + b"x" * jsonl.MAX_LINE + b'"}\n' + TWO) == [1, "a", "b"]


def test_listing_survives_link_loops_and_prefers_a_plain_file_to_its_compressed_twin(tmp_path):
    for name in ("a.jsonl", "a.jsonl.zst", "b.jsonl.gz", "c.txt"):
        (tmp_path / name).write_text("{}")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "dangling.jsonl").symlink_to(tmp_path / "nowhere")
    found = list(find_sources(tmp_path, "*.jsonl"))
    assert [each.path.name for each in found if not isinstance(each, Skipped)] == ["a.jsonl", "b.jsonl.gz"]
    assert sum(isinstance(each, Skipped) for each in found) == 1
