"""What `benchmarks/fuzz.py` found in the harness plugins, and other inputs of the same kinds.

The long inputs take milliseconds to scan once, and minutes to scan again from every repeat.
"""

import json

import pytest
from beacon_harness_atif.trajectory import read_trajectory
from beacon_harness_codex import CodexNormalizer
from beacon_harness_codex.outcomes import Outcome
from beacon_harness_copilot import CopilotNormalizer
from beacon_harness_cursor.messages import message_items as cursor_items
from beacon_harness_gemini import GeminiNormalizer
from beacon_harness_gemini.shell import user_command
from beacon_harness_pi.messages import message_items as pi_items

from beacon_core.testing import read_history

MANY = 200_000


def history(normalizer, path, *records):
    path.write_text("".join(json.dumps(each) + "\n" for each in records))
    return read_history(normalizer, path)


def test_cursor_keeps_a_prompt_of_unclosed_queries():
    text = "<user_query>\n" * MANY + "go"
    (event,) = cursor_items("chat", False, {"role": "user", "content": text})
    assert event.text == text


def test_cursor_reads_output_with_many_fences_and_a_long_tail():
    output = "```\n" * MANY + "end"
    result = f"Exit code: 0\nCommand output:\n```\n{output}\n```" + "." * MANY
    (found,) = cursor_items("chat", False, {"role": "tool", "tool_call_id": "a", "content": result})
    assert found.output == output


@pytest.mark.parametrize(
    ("start", "piece"), [("Please solve this issue: ", "\n"), ("You are an AI assistant ", "\nTask Description:\n")]
)
def test_atif_keeps_a_prompt_whose_template_never_ends(home, start, piece):
    text = start + piece * MANY + "go"
    (home / "run.json").write_text(json.dumps({"steps": [{"source": "user", "message": text}]}))
    assert list(read_trajectory(home / "run.json"))[-1].text == text


def test_codex_reads_an_objection_full_of_backslashes():
    words = "no " + "\\" * MANY + " thanks"
    assert Outcome(status="denied", output=f'rejected by user: {words}\\")').objection() == words


@pytest.mark.parametrize(
    ("start", "piece"), [("<environment_context>", "<cwd>"), ("<user_shell_command><command>", "</command><result>")]
)
def test_codex_goes_on_after_unclosed_elements(home, start, piece):
    def message(role, kind, text):
        payload = {"type": "message", "role": role, "content": [{"type": kind, "text": text}]}
        return {"type": "response_item", "payload": payload}

    records = message("user", "input_text", start + piece * MANY), message("assistant", "output_text", "Done")
    found = history(CodexNormalizer(), home / "a.jsonl", {"type": "session_meta", "payload": {"id": "a"}}, *records)
    assert [each.text for each in found.events["a"]] == ["Done"]


def test_copilot_keeps_an_unclosed_shell_note_as_output(home):
    note = "<command with shellId: " + "a" * 5 * MANY
    found = history(
        CopilotNormalizer(),
        home / "events.jsonl",
        {"type": "session.start", "data": {"sessionId": "a"}},
        {
            "type": "tool.execution_start",
            "data": {"toolCallId": "b", "toolName": "bash", "arguments": {"command": "ls"}},
        },
        {"type": "tool.execution_complete", "data": {"toolCallId": "b", "success": True, "result": {"content": note}}},
    )
    assert found.events["a"][0].output.startswith(note[:50])


def test_gemini_finds_no_command_in_a_report_that_never_ends():
    middle = "\n```\n\nThis produced the following result:\n```\nx"
    assert user_command("I ran the following shell command:\n```sh\n" + middle * MANY, "") is None


def test_pi_keeps_a_prompt_with_an_unclosed_file():
    text = '<file name="' + '">' * MANY
    assert [each.text for each in pi_items({"role": "user", "content": text})] == [text]


def test_pi_drops_many_files_that_close_on_their_last_line():
    text = '<file name="a">\nx</file>\n' * MANY + "go"
    assert [each.text for each in pi_items({"role": "user", "content": text})] == ["go"]


GEMINI_HEADER = {"sessionId": "a", "projectHash": "b"}


@pytest.mark.parametrize("result", [0.5, [None], [{"functionResponse": 0}], [{"functionResponse": {"response": []}}]])
def test_gemini_keeps_a_call_whose_result_is_garbled(home, result):
    call = {"name": "run_shell_command", "args": {"command": "make"}, "status": "success", "result": result}
    reply = {"id": "c", "type": "gemini", "content": "", "toolCalls": [call]}
    found = history(GeminiNormalizer(), home / "session-a.jsonl", GEMINI_HEADER, reply)
    assert [(each.command, each.status) for each in found.events["a"]] == [("make", "unknown")]


@pytest.mark.parametrize("bad", [None, {}, {"id": []}])
def test_gemini_keeps_the_good_messages_of_a_replaced_history(home, bad):
    update = {"$set": {"messages": [bad, {"id": "c", "type": "user", "content": "go"}]}}
    found = history(GeminiNormalizer(), home / "session-a.jsonl", GEMINI_HEADER, update)
    assert ([each.text for each in found.events["a"]], len(found.skipped)) == (["go"], 1)


def test_gemini_keeps_a_call_whose_later_version_is_garbled(home):
    calls = [{"name": name, "args": {"command": "make"}} for name in ("run_shell_command", None)]
    versions = [{"id": "c", "type": "gemini", "content": "", "toolCalls": [call]} for call in calls]
    found = history(GeminiNormalizer(), home / "session-a.jsonl", GEMINI_HEADER, *versions)
    assert ([each.command for each in found.events["a"]], len(found.skipped)) == (["make"], 1)
