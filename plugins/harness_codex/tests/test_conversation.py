import pytest


def said(events):
    return [(event.type, event.text) for event in events]


@pytest.mark.parametrize(
    "text",
    [
        "# AGENTS.md instructions for /home/dev/shop\n\n<INSTRUCTIONS>\nBe brief\n</INSTRUCTIONS>",
        "<environment_context>\n  <cwd>/home/dev/shop</cwd>\n</environment_context>",
        "<user_instructions>\nBe brief\n</user_instructions>",
        "<skill>\n<name>deploy</name>\n</skill>",
        '<subagent_notification>{"status": "done"}</subagent_notification>',
        "<turn_aborted>\nStopped.\n</turn_aborted>",
        '<some_future_context kind="new">x</some_future_context>',
        "Warning: apply_patch was requested via exec_command.",
    ],
)
def test_injected_text_is_not_a_prompt(codex, text):
    assert said(codex.read(codex.message("user", text), codex.message("assistant", "Hi"))) == [("agent_message", "Hi")]


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nFix it\n", "Fix it"),
        ("\n# Files mentioned by the user:\n\n## a.png: /a.png\n\n## My request for Codex:\nFix it", "Fix it"),
        ("<div>why is this not centred?</div>", "<div>why is this not centred?</div>"),
    ],
)
def test_a_prompt_is_the_part_that_was_typed(codex, stored, typed):
    assert said(codex.read(*codex.prompt(stored))) == [("user_message", typed)]


def test_prompts_that_codex_writes_for_slash_commands_are_notes(codex):
    canned = codex.event("user_message", message="Review the current code changes.")
    init = "Generate a file named AGENTS.md that serves as a contributor guide for this repository.\nBe clear."
    events = codex.read(
        *codex.prompt(init),
        codex.event("entered_review_mode", user_facing_hint="current changes"), canned, canned,
        codex.event("exited_review_mode"),
        *codex.prompt("Fix those"),
    )  # fmt: skip
    assert said(events) == [("session", "/init"), ("session", "/review current changes"), ("user_message", "Fix those")]


def test_a_prompt_typed_twice_counts_twice(codex):
    events = codex.read(*codex.prompt("go"), *codex.prompt("go"), *codex.run("ls"), *codex.prompt("go"))
    assert [e.text or e.command for e in events] == ["go", "go", "ls", "go"]


def test_a_mid_turn_prompt_with_no_event_is_kept_in_order(codex):
    events = codex.read(*codex.prompt("go"), *codex.run("a"), codex.message("user", "use b"), *codex.run("b"))
    assert [e.text or e.command for e in events] == ["go", "a", "use b", "b"]


def test_a_file_may_change_format_at_each_resume(codex):
    bare = [
        codex.message("user", "<environment_context>\n<cwd>/home/dev/old</cwd>\n</environment_context>"),
        codex.message("user", "one"),
        codex.call("shell", command=["bash", "-lc", "a"]),
        codex.output('{"output": "", "metadata": {"exit_code": 1}}'),
        codex.message("assistant", "Done"),
    ]
    codex.write(
        {"id": "thread", "timestamp": "2025-08-01T10:00:00Z", "instructions": None, "git": {"branch": "dev"}},
        {"record_type": "state"}, *(record["payload"] for record in bare),
        codex.meta(), *codex.prompt("two"), *codex.run("b"),
        codex.event("agent_message", message="Done"), codex.message("assistant", "Done"),
        codex.message("user", "three"), codex.item("UserMessage", content=[{"text": "three"}]),
        codex.item("CommandExecution", id="exec-1", command=["c"], exit_code=0),
        codex.item("AgentMessage", content=[{"text": "Done"}]), codex.message("assistant", "Done"),
    )  # fmt: skip
    history = codex.history()
    info = history.traces["thread"].info
    assert [e.text or e.command for e in history.events["thread"]] == [
        "one", "a", "Done", "two", "b", "Done", "three", "c", "Done",
    ]  # fmt: skip
    assert (info.cwd, info.branch, history.skipped) == ("/home/dev/old", "dev", [])


def test_an_encrypted_task_is_named_and_not_stored(codex):
    content = [{"text": "Message Type: NEW_TASK\nPayload:\n"}, {"encrypted_content": "Ab_-" * 30}]
    events = codex.read(codex.response("agent_message", recipient="/lead/review", content=content))
    assert said(events) == [("task", "Encrypted task for /lead/review")]


@pytest.mark.parametrize(
    ("text", "kind"), [("Never stop. [ACME_TMUX_INJECT]", "session"), ("PLEASE IMPLEMENT THIS PLAN:\n# Cart", "task")]
)
def test_what_an_orchestrator_or_a_button_sent_is_no_prompt(codex, text, kind):
    assert [(each.type, each.text) for each in codex.read(*codex.prompt(text))] == [(kind, text)]


def test_messages_of_an_unknown_shape_are_reported(codex):
    codex.write(
        codex.meta(),
        codex.record("turn_item", role="user"),
        codex.event("user_input", text="lost"),
        codex.item("AssistantMessage"),
        codex.response("shell_call"),
        codex.message("human", "lost"),
        codex.response("message", role="user", content=[{"type": "input_text", "value": "lost"}]),
        codex.item("AgentMessage", content=[{"type": "Text", "value": "lost"}]),
        codex.response("message", role="user", content=[{"type": "input_image", "image_url": "a.png"}]),
    )
    assert [each.line for each in codex.history().skipped] == [2, 3, 4, 5, 6, 7, 8]


def test_a_scheduled_prompt_is_a_task_and_a_reply_to_it_is_the_persons(codex):
    scheduled = "Automation: Nightly\nAutomation ID: nightly\n\nNever push."
    events = codex.read(*codex.prompt(scheduled), codex.message("assistant", "Done"), *codex.prompt("Do push"))
    assert [each.type for each in events] == ["task", "agent_message", "user_message"]


def test_a_custom_prompt_is_the_command_that_was_typed(codex):
    (codex.folder / "prompts").mkdir()
    (codex.folder / "prompts/explain.md").write_text("Explain $FILE to a newcomer. Never push.")
    codex.write(codex.meta(), *codex.prompt("Explain a.py to a newcomer. Never push."), name="sessions/rollout.jsonl")
    assert said(codex.history().events["thread"]) == [("user_message", "/prompts:explain a.py")]


def test_under_exec_only_a_prompt_of_several_paragraphs_is_a_programs(codex):
    prompts = (*codex.prompt("You review code.\n\nNever push."), *codex.prompt("Never push"))
    codex.write(codex.meta(source="exec"), *prompts)
    assert [each.type for each in codex.history().events["thread"]] == ["task", "user_message"]
