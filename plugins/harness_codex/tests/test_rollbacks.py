import pytest


def turn(codex, text):
    return [codex.event("task_started", turn_id=text), *codex.prompt(text), *codex.run(f"do {text}")]


def back(codex, count):
    return codex.event("thread_rolled_back", num_turns=count)


def rewound(codex, *records):
    return [each.text or each.command for each in codex.read(*records) if each.rewound and each.type != "session"]


@pytest.mark.parametrize(("count", "expected"), [(0, []), (1, ["b", "do b"]), (9, ["a", "do a", "b", "do b"])])
def test_rolled_back_turns_stay_and_are_marked(codex, count, expected):
    assert rewound(codex, *turn(codex, "a"), *turn(codex, "b"), back(codex, count), *turn(codex, "c")) == expected


def test_a_second_rollback_counts_only_the_turns_that_stand(codex):
    records = [*turn(codex, "a"), *turn(codex, "b"), *turn(codex, "c"), back(codex, 1), back(codex, 1)]
    assert rewound(codex, *records) == ["b", "do b", "c", "do c"]


def test_a_prompt_that_no_event_repeats_is_a_turn(codex):
    assert rewound(codex, *turn(codex, "a"), codex.message("user", "b"), back(codex, 1)) == ["b"]


def test_an_image_alone_is_a_turn_and_context_is_not(codex):
    image = [codex.event("user_message", message="", images=["a.png"]), *codex.run("look")]
    context = codex.message("user", "<environment_context></environment_context>")
    assert rewound(codex, *turn(codex, "a"), *image, context, back(codex, 1)) == ["look"]


def test_a_rollback_without_a_count_is_reported_and_still_noted(codex):
    codex.write(codex.meta(), *turn(codex, "a"), back(codex, None))
    history = codex.history()
    assert [each.line for each in history.skipped] == [7]
    assert history.events["thread"][-1].type == "session"
