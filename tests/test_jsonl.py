import gzip
import json

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from beacon_core import BeaconError, Event, Skipped, find_sources, guarded, read_json, read_jsonl, report_unknown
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


STUMP = json.dumps({"t": 'é "x" \\ {"t": "quoted"}', "n": [1.5, True, {"t": "inner"}], "m": {"k": None}}).encode()


def test_a_whole_record_is_recovered_wherever_the_one_before_it_was_cut(tmp_path):
    whole = json.dumps({"t": 'b "}" \\', "m": {"t": "{"}}).encode()
    for size in range(1, len(STUMP)):
        assert read(tmp_path, STUMP[:size] + whole + b"\n" + TWO) == [1, 'b "}" \\', "a", "b"], size


def test_several_records_and_padding_may_follow_a_cut_off_one(tmp_path):
    assert read(tmp_path, b'{"t":"a"}{"t":"lo\0\0{"t":"b"}\0{"t":"c"}') == ["a", 1, "b", "c"]


def test_a_part_of_a_cut_off_record_is_not_taken_for_a_record(tmp_path):
    for size in range(1, len(STUMP)):
        assert read(tmp_path, STUMP[:size]) == [1], size
    assert read(tmp_path, b'{"id":1,"inner":{"t":"x"}\n') == [1]


@given(st.text('{}[]":,\\t1 ', max_size=30))
def test_the_line_after_any_damage_is_read(tmp_path_factory, damage):
    assert read(tmp_path_factory.getbasetemp(), damage.encode() + b"\n" + TWO)[-2:] == ["a", "b"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_document_is_read_in_any_marked_encoding(tmp_path, encoding):
    (path := tmp_path / "a.json").write_text('{"t": "é"}', encoding=encoding)
    assert read_json(path) == {"t": "é"}


def refuse(record):
    raise ValueError("its role is unknown")


def quote(record):
    raise ValueError(f"bad value {record['t']}")


@pytest.mark.parametrize(
    ("convert", "cause"),
    [
        (lambda record: record["content"], "it has no `content` (KeyError"),
        (lambda record: {}[record["t"]], "a value is missing or unknown (KeyError"),
        (lambda record: int(record["t"]), "a value is not valid (ValueError"),
        (lambda record: getattr(record, record["t"]), "a value has the wrong type (AttributeError"),
        (lambda record: Event(type="user_message", text=[record["t"]]), "expected text, found list (TypeError"),
        (lambda record: Event(type=record["t"]), "type"),
        (refuse, "its role is unknown (ValueError"),
        (quote, "a value is not valid (ValueError"),
    ],
)
def test_a_reason_names_the_cause_and_the_plugins_line_but_never_quotes_the_record(convert, cause):
    [skipped] = guarded(convert, {"t": "hunter2"})
    assert cause in skipped.reason
    assert " at test_jsonl.py:" in skipped.reason
    assert "hunter2" not in skipped.reason


def test_an_unknown_record_is_reported_with_its_line_only_if_it_looks_like_a_message(tmp_path):
    records = [
        {"type": "usage", "tokens": 3},
        {"type": "turn", "message": {"role": "user"}},
        {"type": "turn_context", "content": ""},
        {"type": "UserMessageV2"},
    ]
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert [each.line for each in read_jsonl(path, report_unknown)] == [2, 4]


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("*/x.json", ["a/chats/x.json.gz", "a/x.json"]),
        ("chats/*.json", ["a/chats/x.json.gz"]),
        ("**/x.json", ["a/chats/x.json.gz", "a/x.json", "x.json"]),
    ],
)
def test_a_pattern_may_name_folders(tmp_path, pattern, found):
    for name in ("x.json", "a/x.json", "a/y.json", "a/chats/x.json.gz", "a/chats/deep/z.json"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert sorted(each.path.relative_to(tmp_path).as_posix() for each in find_sources(tmp_path, pattern)) == found


@pytest.mark.parametrize("pattern", ["/x.json", "../x.json", "a/**/x.json", "a/"])
def test_a_pattern_that_cannot_match_is_refused(tmp_path, pattern):
    with pytest.raises(BeaconError, match="give only the end of the path"):
        list(find_sources(tmp_path, pattern))
