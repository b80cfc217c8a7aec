import json
from pathlib import Path

import pytest
from beacon_harness_kimi import KimiNormalizer

from beacon_core import Event, Source
from beacon_core.testing import read_history


def write(*records, session="s1", state='{"cwd": "/shop"}', created=1_800_000_000_000):
    path = Path(f"sessions/shop/{session}/agents/main/wire.jsonl")
    path.parent.mkdir(parents=True)
    (path.parents[2] / "state.json").write_text(state)
    path.write_text(
        "".join(json.dumps(each) + "\n" for each in ({"type": "metadata", "created_at": created}, *records))
    )
    return path


def read(*records, **options):
    history = read_history(KimiNormalizer(), write(*records, **options))
    return history.events.get("s1", []), history.skipped


def message(*texts, role="user", **fields):
    content = [{"type": "text", "text": each} for each in texts]
    return {"type": "context.append_message", "message": {"role": role, "content": content, **fields}}


def loop(kind, **fields):
    return {"type": "context.append_loop_event", "event": {"type": kind, **fields}}


def command(output, failed=True):
    yield loop("tool.call", toolCallId="Bash:0", name="Bash", args={"command": "make"})
    yield loop("tool.result", toolCallId="Bash:0", result={"output": output, "isError": failed})


@pytest.mark.parametrize(
    ("output", "failed", "status", "code"),
    [
        ("Command failed with exit code: 9.\nCommand failed with exit code: 2.", True, "failed", 2),
        ("Command failed with exit code: 9.", False, "ok", 0),
        ("Interrupted by user\nCommand failed with exit code: 1.", True, "failed", 1),
        ("Command killed by timeout (60s)", True, "failed", None),
        ('Tool "Bash" was denied by permission rule.', True, "denied", None),
        ('The user manually interrupted "Bash" (and anything else)', True, "interrupted", None),
        ("task_id: bash-1\npid: 7\nstatus: running\nautomatic_notification: true\n", False, "unknown", None),
    ],
)
def test_a_commands_status_comes_from_kimis_words_and_not_its_own_output(output, failed, status, code):
    [event], _ = read(*command(output, failed))
    assert (event.status, event.exit_code) == (status, code)


def test_undo_counts_typed_turns_but_not_steering_or_turns_already_undone():
    undo = {"type": "context.undo", "count": 1}
    steering = message("steer", origin={"kind": "user", "inTurn": True})
    events, _ = read(
        message("a"), message("b"), message("c"), steering, undo, message("d"), undo | {"count": 2}, message("e")
    )
    assert [each.text for each in events if not each.rewound] == ["a", "e"]


def test_skill_bodies_and_scheduled_prompts_are_not_the_persons_words():
    events, skipped = read(
        message("The skill's body", "Tidy it", origin={"kind": "user", "skillActivations": [{}]}),
        message("The skill's body", origin={"kind": "skill_activation", "trigger": "model-tool"}),
        message("Check the build", origin={"kind": "cron_job"}),
        message("Go on", origin={"kind": "system_trigger", "name": "goal_continuation"}),
    )
    assert ([each.text for each in events], skipped) == (["Tidy it"], [])


def test_a_command_of_the_persons_is_unescaped():
    [event], _ = read(
        message("<bash-input>\na &amp;&amp; b\n</bash-input>", origin={"kind": "shell_command", "phase": "input"})
    )
    assert event.command == "a && b"


def test_a_session_migrated_from_kimi_cli_has_its_calls_in_messages():
    call = {"id": "1", "function": {"name": "Shell", "arguments": '{"command": "make"}'}}
    outcome = "<system>ERROR: Command failed with exit code: 2.</system>"
    [event], _ = read(
        message(role="assistant", toolCalls=[call]), message(outcome, "No rule", role="tool", toolCallId="1")
    )
    assert (event.command, event.status, event.exit_code, event.output) == ("make", "failed", 2, "No rule")


def test_migrated_sessions_with_the_same_words_are_not_taken_for_copies():
    paths = [write(message("Go on"), session=f"s{number}", created=1_800_000_000_000 + number) for number in (1, 2)]
    items = [item for path in paths for item in KimiNormalizer().read(Source.of(path))]
    assert len({each.key for each in items if isinstance(each, Event)}) == 2


@pytest.mark.parametrize(
    "record",
    [
        message("Hello", role="narrator"),
        message("Hello", origin={"kind": "telepathy"}),
        loop("content.delta", text="Hello"),
        loop("content.part", part={"type": "prose", "text": "Hello"}),
        {"type": "context.add", "message": {"role": "user", "content": "Hello"}},
        {"timestamp": 1, "message": {"type": "TurnBegin"}},
    ],
)
def test_an_unknown_shape_of_message_is_reported_and_the_rest_are_read(record):
    events, skipped = read(record, {"type": "new.bookkeeping", "count": 1}, message("After"))
    assert [each.text for each in events] == ["After"]
    assert len(skipped) == 1


def test_a_damaged_state_file_is_reported_and_the_log_is_still_read():
    events, [skipped] = read(message("Hello"), state='{"cw')
    assert (events[0].text, Path(skipped.path).name) == ("Hello", "state.json")
