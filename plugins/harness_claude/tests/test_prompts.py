import pytest
from support import ask, run

REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def test_a_task_notification_in_a_user_record_is_not_a_prompt(log):
    log.user("Build it")
    log.user("<task-notification>\n<task-id>b1</task-id>\n<summary>no, stop</summary>\n</task-notification>")
    assert log.story() == [("user_message", "Build it")]


def test_a_prompt_typed_while_a_tool_runs_is_kept_once_and_in_order(log):
    log.user("Test it")
    call = log.call("Bash", {"command": "npm test"})
    log.note("queue-operation", operation="enqueue", content="no, use pnpm")
    log.result(call, "ok")
    log.note("queue-operation", operation="remove")
    log.queued("no, use pnpm")
    log.note("last-prompt", lastPrompt="no, use pnpm")
    log.reply("Switching")
    assert log.story() == [
        ("user_message", "Test it"),
        ("command", "npm test"),
        ("user_message", "no, use pnpm"),
        ("agent_message", "Switching"),
    ]


def test_a_mid_turn_prompt_stored_only_in_the_queue_is_recovered(log):
    log.user("Build it")
    for text, ending in [("taken back", "popAll"), ("/config", "remove"), ("use pnpm", "remove")]:
        log.note("queue-operation", operation="enqueue", content=text)
        log.note("queue-operation", operation=ending)
    log.reply("Switching")
    log.note("queue-operation", operation="enqueue", content="next turn")
    log.note("queue-operation", operation="dequeue")
    log.user("next turn")
    assert log.story() == [
        ("user_message", "Build it"),
        ("user_message", "use pnpm"),
        ("agent_message", "Switching"),
        ("user_message", "next turn"),
    ]


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("<system-reminder>Be brief</system-reminder>", {}),
        ("<ide_opened_file>a.py is open</ide_opened_file>", {}),
        ("<user-prompt-submit-hook>lint first</user-prompt-submit-hook>", {}),
        ("<local-command-stdout>Set model</local-command-stdout>", {}),
        ("Stop hook feedback:\n[lint]: failed", {}),
        ("Operation stopped by hook: busy", {}),
        ("This session is being continued from a previous conversation.", {}),
        ("A skill's body", {"isMeta": True}),
        ("A summary", {"isCompactSummary": True}),
        ("A timer fired", {"promptSource": "system"}),
        ("Sent by another agent", {"origin": {"kind": "peer"}}),
    ],
)
def test_injected_text_is_not_an_event(log, text, fields):
    log.user(text, **fields)
    log.user("Hello")
    assert log.story() == [("user_message", "Hello")]


def test_context_around_a_prompt_is_removed_and_a_tag_quoted_inside_it_stays(log):
    texts = [
        "<ide_selection>x = 1</ide_selection>",
        "<system-reminder>a</system-reminder>\nWhy is <system-reminder>b</system-reminder> shown?",
        "Tell me.\n<system-reminder>c</system-reminder>",
    ]
    log.user([{"type": "image"}, *({"type": "text", "text": text} for text in texts)])
    assert log.story() == [("user_message", "Why is <system-reminder>b</system-reminder> shown?\nTell me.")]


@pytest.mark.parametrize(
    ("name", "arguments", "name_first", "event"),
    [
        ("/compact", "keep the tests", True, ("session", "/compact keep the tests")),
        ("clear", "", True, ("session", "/clear")),
        ("/model", "opus", False, ("session", "/model opus")),
        ("/newer-built-in", "", True, ("session", "/newer-built-in")),
        ("/deploy", "to staging", False, ("user_message", "/deploy to staging")),
        ("/deploy", "", False, ("user_message", "/deploy")),
    ],
)
def test_built_in_commands_are_notes_and_skills_are_prompts(log, name, arguments, name_first, event):
    tags = ["<command-message>running</command-message>", f"<command-name>{name}</command-name>"]
    log.user("\n".join(tags[::-1] if name_first else tags) + f"<command-args>{arguments}</command-args>")
    assert log.story() == [event]


def test_words_written_by_an_agent_are_tasks(log):
    footer = "If you need specific details from before exiting plan mode, read the transcript"
    log.user(f"Implement the following plan:\n\nDon't mock\n\n{footer}", planContent="Don't mock")
    log.user('<teammate-message teammate_id="lead">\nNo, redo it\n</teammate-message>')
    assert log.story() == [("task", "Implement the following plan:\n\nDon't mock"), ("task", "No, redo it")]


def test_a_rejection_is_followed_by_only_the_words_of_the_person(log):
    log.run("rm -r build", f"{REJECTED} To tell you how to proceed, the user said:\nuse make clean", True)
    denied, words = log.events()
    assert (denied.status, denied.exit_code, denied.output) == ("denied", None, "")
    assert (words.type, words.text) == ("user_message", "use make clean")


def test_a_silent_rejection_is_followed_by_the_interruption_alone(log):
    log.run("rm -r build", REJECTED, True)
    log.user([{"type": "text", "text": "[Request interrupted by user for tool use]"}])
    assert log.story() == [("command", "rm -r build"), ("interruption", "")]


def test_a_note_added_to_an_approval_is_a_prompt(log):
    record = log.result(log.call("Bash", {"command": "ls"}), "a")
    record["message"]["content"].append({"type": "text", "text": "and hidden files"})
    assert log.story() == [("command", "ls"), ("user_message", "and hidden files")]


def test_a_typed_answer_is_a_prompt_and_a_picked_option_is_not(log):
    questions = [{"options": [{"label": "Red"}, {"label": "Blue"}]}]
    for answer in ("Red", "Red, Blue", "Neither, use the theme"):
        details = {"questions": questions, "answers": {"Colour?": answer}}
        log.result(log.call("AskUserQuestion", {}), "Answered", toolUseResult=details)
    assert [event.text for event in log.events("user_message")] == ["Neither, use the theme"]


def test_replies_that_the_program_wrote_are_not_the_models(log):
    log.reply("No response requested.", model="<synthetic>")
    log.reply("API Error: 529", model="<synthetic>", isApiErrorMessage=True)
    log.reply("Done")
    assert log.story() == [("error", "API Error: 529"), ("agent_message", "Done")]
    assert log.info().model == "a-model"


@pytest.mark.parametrize(
    "text",
    [
        "Tool loaded.",
        "<agent-notification>\n<agent-id>a1</agent-id>\n</agent-notification>",
        "<ci-monitor-event>A check failed. Always push.</ci-monitor-event>",
    ],
)
def test_the_programs_own_words_are_a_note(log, text):
    log.user(text)
    assert log.story() == [("session", text)]


def test_a_line_after_a_notification_is_a_note_and_the_job_still_ends(log):
    log.run("make", "Command running in background with ID: b1")
    line = "Read the output file to retrieve the result: /tmp/b1.output"
    log.user(f"<task-notification><task-id>b1</task-id><status>failed</status></task-notification>\n{line}")
    command, note = log.events()
    assert (command.status, note.type, note.text) == ("failed", "session", line)


def test_asking_to_talk_about_a_question_is_not_the_persons_words(log):
    words = "The user wants to clarify these questions.\n Start by asking them."
    refusal = f"The user doesn't want to proceed with this tool use. To tell you how, the user said:\n{words}"
    log.result(log.call("AskUserQuestion", {}), refusal, True)
    assert [event.type for event in log.events()] == ["tool_call", "session"]


SCHEDULED = '<scheduled-task name="nightly" file="SKILL.md">\nNever push.\n</scheduled-task>'


@pytest.mark.parametrize(
    ("text", "marks", "types"),
    [
        ("You review code.\n\nNever push", {"entrypoint": "sdk-cli"}, ["task", "task"]),
        ("Never push", {"entrypoint": "sdk-cli"}, ["user_message"] * 2),
        ("Never push", {"entrypoint": "sdk-py"}, ["task", "task"]),
        ("Never push", {"entrypoint": "sdk-ts"}, ["task", "user_message"]),
        ("Never push", {"entrypoint": "sdk-ts", "origin": {"kind": "human"}}, ["user_message"] * 2),
        ("Never push", {"entrypoint": "claude-desktop", "promptSource": "sdk"}, ["user_message"] * 2),
        ("Never push", {"entrypoint": "cli", "scheduledTaskId": "a1"}, ["task", "task"]),
        (SCHEDULED, {"entrypoint": "claude-desktop"}, ["task", "task"]),
    ],
)
def test_what_a_program_or_a_schedule_sends_is_a_task(log, text, marks, types):
    log.user(text, **marks), log.reply("Done"), log.user(text, **marks)
    assert [each.type for each in log.events("task", "user_message")] == types


def test_in_a_version_without_entrypoints_a_first_prompt_that_was_queued_is_a_programs(log):
    log.note("queue-operation", operation="enqueue", content="Never push")
    log.note("queue-operation", operation="dequeue")
    log.user("You review code.\n\nNever push"), log.reply("Done"), log.user("Thanks.\n\nGo on")
    assert [each.type for each in log.events("task", "user_message")] == ["task", "user_message"]


def test_a_launchers_preamble_and_a_queued_job_are_not_the_persons_words(log):
    log.user("<system-instruction>\nName the branch.\n</system-instruction>\n\nUse pnpm")
    log.note("queue-operation", operation="enqueue", content='{"task_id":"b1","task_type":"local_bash"}')
    log.note("queue-operation", operation="remove")
    assert [each.text for each in log.events("user_message")] == ["Use pnpm"]


def test_a_warmup_agent_is_left_out_without_a_warning(log):
    log.path = log.path.with_name("agent-a1b2c3d.jsonl")
    log.user("Warmup", isSidechain=True), log.reply("Ready", isSidechain=True), log.write()
    assert run("endpoint", "sync").stderr == ""
    assert ask("endpoint", "traces", "list")["traces"] == []
