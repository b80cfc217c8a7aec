import pytest


def turn(log, text, parent):
    """A prompt and its reply. Gives the reply's uuid."""
    prompt = log.user(text, parentUuid=parent)
    return log.reply(f"did {text}", parentUuid=prompt["uuid"])["uuid"]


def rewound(log):
    return [event.text for event in log.events() if event.rewound]


def test_turns_that_a_later_prompt_skips_stay_and_are_marked(log):
    first = turn(log, "one", None)
    attachment = log.add("attachment", attachment={"type": "todo"}, parentUuid=first)
    turn(log, "three", turn(log, "two", attachment["uuid"]))
    turn(log, "five", turn(log, "four", first))
    assert rewound(log) == ["two", "did two", "three", "did three"]
    assert len(log.events()) == 10


@pytest.mark.parametrize("hooked", [False, True])
def test_the_first_prompt_can_be_rewound(log, hooked):
    root = log.add("progress", parentUuid=None)["uuid"] if hooked else None
    turn(log, "one", root)
    turn(log, "two", root)
    assert rewound(log) == ["one", "did one"]


def test_what_comes_between_the_rewind_and_the_next_prompt_stands(log):
    first = turn(log, "one", None)
    turn(log, "two", first)
    turn(log, "three", log.user("<command-name>/model</command-name>", parentUuid=first)["uuid"])
    assert rewound(log) == ["two", "did two"]


def test_parallel_calls_and_a_note_beside_a_result_are_no_rewind(log):
    prompt = log.user("one", parentUuid=None)["uuid"]
    calls = [(log.call("Bash", {"command": name}, parentUuid=prompt), log.records[-1]["uuid"]) for name in "ab"]
    for call, parent in calls:
        log.user([{"type": "tool_result", "tool_use_id": call}, {"type": "text", "text": "ok"}], parentUuid=parent)
    turn(log, "two", calls[0][1])
    assert rewound(log) == []


@pytest.mark.parametrize("fields", [{"kind": "system", "subtype": "compact_boundary"}, {"kind": "progress"}])
def test_a_chain_that_starts_afresh_is_no_rewind(log, fields):
    first = turn(log, "one", None)
    turn(log, "two", first)
    turn(log, "three", log.add(**fields, parentUuid=None)["uuid"])
    turn(log, "four", first)
    assert rewound(log) == []


def test_a_lost_parent_is_no_rewind(log):
    turn(log, "two", turn(log, "one", None))
    turn(log, "three", "lost")
    assert rewound(log) == []


def test_a_session_that_goes_on_in_two_terminals_is_no_rewind(log):
    left = right = turn(log, "start", None)
    for _ in range(3):
        left, right = turn(log, "left", left), turn(log, "right", right)
    assert rewound(log) == []
