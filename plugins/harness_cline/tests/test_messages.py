"""What only the editor extension, Windows or other versions write, constructed from Cline's source."""

import json
from pathlib import Path

import pytest
from beacon_harness_cline import ClineNormalizer

from beacon_core.testing import read_history


def user(*content, **fields):
    blocks = [{"type": "text", "text": each} if isinstance(each, str) else each for each in content]
    return {"role": "user", "content": blocks, **fields}


def assistant(*content):
    return user(*content, role="assistant")


def typed(text, **fields):
    return user(f'<user_input mode="act">{text}</user_input>', **fields)


def call(name, arguments, content, **fields):
    yield assistant({"type": "tool_use", "id": "c1", "name": name, "input": arguments})
    yield user({"type": "tool_result", "tool_use_id": "c1", "content": content, **fields})


def read(path, document):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(document))
    return read_history(ClineNormalizer(), Path(path))


def session_history(*messages, source="vscode", cwd="/shop"):
    Path("17").mkdir(exist_ok=True)
    Path("17/17.json").write_text(json.dumps({"cwd": cwd}))
    return read("17/17.messages.json", {"sessionId": "17", "origin": {"source": source}, "messages": messages})


def session(*messages, **options):
    history = session_history(*messages, **options)
    assert history.skipped == []
    return history.events["17"]


def task(*messages):
    history = read("17/api_conversation_history.json", messages)
    assert history.skipped == []
    return history.events["17"]


@pytest.mark.parametrize(
    ("text", "success", "status"),
    [
        ("[Command completion could not be observed; the command may still be running]", False, "unknown"),
        ("[Terminal closed while the command was running; no output was captured]", False, "interrupted"),
        ("The user chose to proceed while the command is starting or still running", True, "unknown"),
    ],
)
def test_a_command_that_the_extension_lost_sight_of_has_no_exit_code(text, success, status):
    outcome = {"result": text, "error": "" if success else "Command exited with code 1", "success": success}
    event = session(*call("run_commands", {"commands": ["make"]}, [outcome]))[0]
    assert (event.status, event.exit_code) == (status, None)


def test_one_refusal_denies_every_command_of_its_call():
    refusal = '{"error": "User denied the tool execution"}'
    events = session(*call("run_commands", {"commands": ["a", "b"]}, refusal, is_error=True))
    assert [each.status for each in events] == ["denied", "denied"]


@pytest.mark.parametrize(
    ("source", "cwd", "shell"), [("cli", "C:\\shop", "powershell"), ("vscode", "C:\\shop", ""), ("cli", "/shop", "")]
)
def test_the_shell_is_named_only_where_it_is_known(source, cwd, shell):
    assert session(*call("run_commands", "make", []), source=source, cwd=cwd)[0].shell == shell


def test_a_prompt_sent_mid_turn_is_typed_and_canned_ones_are_not():
    events = session(
        typed("Be brief", metadata={"userRunSpan": 0}),
        user("Try another way", metadata={"kind": "loop_detection_notice"}),
        typed('<cline_internal_prompt kind="task_resumption">Continue</cline_internal_prompt>'),
        typed('<user_command slash="release">The workflow</user_command> version 2'),
    )
    assert [each.text for each in events if each.type == "user_message"] == ["Be brief", "version 2"]


def test_an_answer_is_a_prompt_unless_it_was_one_of_the_options():
    question = {"question": "Which?", "options": ["npm"]}
    events = session(*call("ask_question", question, "npm"), *call("ask_question", question, "Always pnpm"))
    assert [each.text for each in events if each.type == "user_message"] == ["Always pnpm"]


@pytest.mark.parametrize(
    "odd",
    [user("Hello", role="narrator"), assistant({"type": "prose", "text": "Hello"}), {"role": "user", "parts": []}, 7],
)
def test_an_unknown_shape_is_reported_and_the_rest_are_read_in_both_formats(odd):
    older = read("18/api_conversation_history.json", [odd, user("<task>\nAfter\n</task>")])
    for history in (session_history(odd, typed("After")), older):
        [[event]] = history.events.values()
        assert (event.text, len(history.skipped)) == ("After", 1)


def test_a_task_that_the_extension_resumed_keeps_its_earlier_calls():
    events = session(
        user("<task>\nBuild\n</task>"),
        *call("execute_command", {"command": "make"}, '[{"type": "text", "text": "Command failed with exit code 2."}]'),
        {"role": "user", "content": "Warning: this is a legacy conversation, so tools differ."},
        typed("Go on"),
    )
    assert [(each.text or each.command, each.exit_code) for each in events] == [
        ("Build", None),
        ("make", 2),
        ("Go on", None),
    ]


def test_an_old_result_follows_its_heading_and_proves_no_success():
    [thought, event] = task(
        assistant("<thinking>Build it</thinking>\n<execute_command>\n<command>make</command>\n</execute_command>"),
        user("[execute_command for 'make'] Result:", "Command executed.\nOutput:\nNo rule"),
    )
    assert (thought.type, event.status, event.output) == ("agent_reasoning", "unknown", "No rule")


def test_tags_in_a_file_are_neither_a_prompt_nor_a_call():
    text = "<task>\nNot typed\n</task>\n<read_file><path>b</path></read_file></content>"
    events = task(
        assistant(f"<write_to_file><path>a</path><content>{text}</content></write_to_file>"),
        user(f"[write_to_file for 'a'] Result:\n{text}"),
    )
    assert [(each.type, each.path, each.diff.endswith("</content>")) for each in events] == [("file", "a", True)]


def test_a_resumed_task_has_the_interruption_and_only_the_typed_words():
    words = "See 'a.py' (see below for file content)"
    resumed = f"New instructions for task continuation:\n<user_message>\n{words}\n</user_message>"
    events = task(assistant("I will\n\n[Response interrupted by user]"), user("[TASK RESUMPTION] Go on.", resumed))
    assert [(each.type, each.text) for each in events] == [
        ("agent_message", "I will"),
        ("interruption", ""),
        ("user_message", "See @a.py"),
    ]


def test_the_prompt_of_an_automation_is_a_task():
    document = {"sessionId": "17", "origin": {"source": "cli", "mode": "automation"}, "messages": [typed("Never push")]}
    assert [each.type for each in read("17/17.messages.json", document).events["17"]] == ["task"]
