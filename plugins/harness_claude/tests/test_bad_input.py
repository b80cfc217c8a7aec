import json

import pytest


@pytest.fixture
def lines(log):
    log.user("one")
    log.user("two")
    return log.lines()


def read(log, data):
    history = log.read(data)
    return [event.text for event in history.events[log.id]], [each.line for each in history.skipped]


def test_half_a_surrogate_pair_in_output_is_replaced(log):
    log.run("cat latin1.txt", "Exit code 1\nm\udcb2 of floor", True)
    assert b"\\udcb2" in log.lines()[1]
    assert [event.output for event in log.events()] == ["m\ufffd of floor"]


def test_a_raw_unicode_line_separator_does_not_split_a_record(log):
    record = log.user("one\u2028two\u2029three")
    [text], skipped = read(log, json.dumps(record, ensure_ascii=False).encode() + b"\n")
    assert (text.split(), skipped) == (["one", "two", "three"], [])


def test_a_cut_off_last_line_is_reported(log, lines):
    assert read(log, lines[0] + lines[1][:40]) == (["one"], [2])


def test_two_objects_on_a_line_are_both_read(log, lines):
    assert read(log, lines[0].strip() + lines[1]) == (["one", "two"], [])


def test_a_byte_order_mark_and_crlf_are_accepted(log, lines):
    assert read(log, b"\xef\xbb\xbf" + b"".join(lines).replace(b"\n", b"\r\n")) == (["one", "two"], [])


def test_invalid_utf8_is_replaced(log, lines):
    assert read(log, lines[0].replace(b"one", b"o\xffe") + lines[1]) == (["o\ufffde", "two"], [])


def test_unknown_types_are_passed_over(log):
    log.user("one")
    log.add("hologram", colour="blue")
    log.add("attachment", attachment={"type": "hologram"})
    log.add("assistant", message={"content": [{"type": "hologram"}, {"type": "text", "text": "yes"}]})
    assert log.story() == [("user_message", "one"), ("agent_message", "yes")]


def test_messages_of_an_unknown_shape_are_reported(log):
    log.user("one")
    log.add("hologram", message={"content": "lost"})
    log.user([{"type": "input_text", "text": "lost"}])
    log.add("assistant", message={"content": [{"type": "function_call"}, {"type": "text", "text": "two"}]})
    log.add("assistant", message={"content": [{"type": "text", "value": "lost"}]})
    log.records.append({"type": "user", "message": {"content": "lost"}})
    assert read(log, None) == (["one", "two"], [2, 3, 4, 5, 6])


@pytest.mark.parametrize(
    "record",
    [
        {"type": "user"},
        {"type": "user", "message": "text"},
        {"type": "user", "message": {"content": 7}},
        {"type": "user", "message": {"content": [None]}},
        {"type": "user", "message": {"content": "x"}, "cwd": 7},
        {"type": "user", "message": {"content": "x"}, "sessionId": [1]},
        {"type": "user", "message": {"content": [{"type": "tool_result"}]}},
        {"type": "assistant", "message": {"content": [{"type": "tool_use", "name": None, "id": "1"}]}},
        {"type": "attachment", "attachment": None},
        {"type": "ai-title", "aiTitle": 7},
        {"type": "queue-operation", "operation": "enqueue", "content": 7},
        {"type": ["user"]},
    ],
)
def test_a_record_of_the_wrong_shape_is_reported_and_the_rest_is_read(log, lines, record):
    bad = json.dumps({"uuid": "bad", **record}).encode() + b"\n"
    assert read(log, bad + b"".join(lines)) == (["one", "two"], [1])
