import pytest
from support import Session, ask, fake_token, run

ACME = """
    def convert(record):
        if "session" in record:
            yield TraceInfo(session_id=record["session"], cwd="/shop", started_at="2026-01-05")
        elif "raise" in record:
            raise RuntimeError(record["raise"])
        else:
            yield Event(**record) if "type" in record else Result(**record)

    class Acme(Normalizer):
        name = "acme"
        def locations(self, environment):
            return []
        def sources(self, location):
            return find_sources(location, "*.jsonl" if location.name != "trap" else 7)
        def read(self, source):
            return read_jsonl(source.path, convert)

    @hookimpl
    def beacon_normalizers():
        yield Acme()
"""
HEADER, PROMPT = '{"session": "a"}', '{"type": "user_message", "text": "Hello"}'


@pytest.fixture
def acme(plugin, home):
    """Writes a session's lines, and gives the command that tries them."""
    plugin("acme", ACME)

    def write(*lines):
        (home / "a.jsonl").write_text("\n".join(lines) + "\n")
        return "plugins", "try", "acme", home / "a.jsonl"

    return write


def test_it_prints_redacted_events_with_their_results_and_stores_nothing(shop, home):
    session = Session(shop, f"Use {fake_token()}").command("pytest", "No module named 'shop'", 1)
    printed = run("plugins", "try", "claude", session.path).stdout
    assert "text='Use ghp_[REDACTED]'" in printed
    assert "command='pytest' status='failed' exit_code=1" in printed
    assert printed.endswith("1 trace, 2 events, 0 skipped. Nothing was stored.\n")
    assert not (home / ".beacon").exists()


def test_the_limit_cuts_the_events_and_says_so(acme):
    command = acme(HEADER, PROMPT, PROMPT, PROMPT)
    [trace] = ask(*command, "--limit", 1)["sources"][0]["traces"]
    assert (trace["event_count"], trace["events"]) == (3, [{"type": "user_message", "text": "Hello", "number": 1}])
    assert "and 2 more" in run(*command, "--limit", 1).stdout


def test_a_record_of_the_wrong_shape_has_its_line_the_valid_values_and_one_traceback(acme):
    command = acme(HEADER, '{"type": "assistant"}', PROMPT, '{"type": "assistant"}')
    [source] = ask(*command, code=1)["sources"]
    assert [each["line"] for each in source["skipped"]] == [2, 4]
    assert "must be one of user_message, agent_message" in source["skipped"][0]["reason"]
    assert "yield Event(**record)" in source["skipped"][0]["traceback"]
    printed = run(*command, code=1).stdout
    assert printed.count("Traceback") == 1
    assert "1 trace, 1 event, 2 skipped" in printed


def test_an_error_that_ends_the_reading_has_a_redacted_traceback(acme):
    done = run(*acme(HEADER, PROMPT, f'{{"raise": "{fake_token()} {"and more " * 100}"}}'), code=1)
    assert 'raise RuntimeError(record["raise"])' in done.stdout
    assert fake_token() not in done.output


def test_what_the_core_would_drop_without_a_word_is_noted(acme):
    slips = '{"type": "agent_message", "output": "Hi"}', '{"call_id": "9", "status": "ok"}'
    notes = ask(*acme(HEADER, *slips, '{"type": "task", "text": "Go", "timestamp": "noon"}'))["sources"][0]["notes"]
    assert [each.partition(",")[0] for each in notes] == [
        "1 agent_message event had no `text`",
        "1 result had the `call_id` of no earlier event",
        "1 event had a `timestamp` that is not ISO 8601",
    ]


def test_finding_nothing_is_a_failure_with_its_cause(acme, home):
    assert "gave no TraceInfo" in run(*acme(PROMPT), code=1).stdout
    assert "holds messages" in run(*acme('{"session": "a", "role": "assistant"}'), code=1).stdout
    for name, said in (("empty", "lists no source"), ("trap", "Traceback")):
        (home / name).mkdir()
        assert said in run("plugins", "try", "acme", name, code=1).stdout
    assert "does not exist" in run("plugins", "try", "acme", "absent", code=1).stderr
    assert "one of acme, " in run("plugins", "try", "acne", ".", code=1).stderr


def test_a_plugin_that_cannot_be_imported_shows_where_it_failed(plugin):
    plugin("acme", "import missing_dependency")
    assert 'acme.py", line 2' in run("plugins", "try", "acme", ".", code=1).stderr
