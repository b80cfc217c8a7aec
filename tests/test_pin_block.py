"""The text of a pin, and the block that holds it."""

import textwrap
from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from beacon_core import BeaconError, Lesson, Reference
from beacon_core.builtin.pins import block, pin_text, placement
from beacon_core.builtin.pins.block import Contents
from beacon_core.builtin.pins.records import Pin

PIN = Pin(memory_id="memory_3e3abefa", text="Seed *first*\n\n- Run `make seed`.\n- See https://example.com/a.")
STORED = f"""\
<!-- beacon:pins:begin (do not edit) new-file -->

Approved lessons. Each is whole in the file under `.agents/memory/` that holds its id. \
Before a task, or on an error, look for more there or with `beacon memory recall TEXT`.

- Before working on `db/**`, read `.agents/memory/a.md`.

(memory_3e3abefa) {PIN.text}

<!-- beacon:pins:end -->"""
CONTENTS = Contents(pins=(PIN,), pointers=("Before working on `db/**`, read `.agents/memory/a.md`.",), new_file=True)
OLD_PIN = Pin(
    memory_id="memory_1",
    text="Seed *first*: Run `make seed`.",
    digest="abcdef",
    cites=(Reference(kind="make", name="seed", folder="db"),),
)
# As it stands in people's repositories: this must keep parsing.
OLD_STORED = """\
<!-- beacon:pins:begin (written by `beacon memory pin`; do not edit) new-file new-link=AGENTS.md -->

Lessons from earlier sessions, approved by a person. `beacon memory show ID` prints one whole.

- Seed *first*: Run `make seed`. (memory_1) <!-- abcdef 903aef; make seed db -->

<!-- beacon:pins:end -->"""


def lesson(title, body, **more):
    return Lesson(kind="gotcha", title=title, body=body, **more)


def texts(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=12).map("".join)


def test_the_stored_format_is_read_and_written():
    assert block.find(STORED) == block.Block(lines=range(1, 13), contents=CONTENTS)
    assert block.render(CONTENTS) == STORED


def test_a_pin_of_the_last_release_is_read_and_kept_beside_new_ones():
    assert block.find(OLD_STORED).contents == Contents(pins=(OLD_PIN,), new_file=True, new_links=("AGENTS.md",))
    both = Contents(pins=(OLD_PIN, PIN))
    assert block.find(block.render(both)).contents == both
    linked = Pin(memory_id="memory_1", text="See https://example.com/a", digest="abcdef")
    linted = block.render(Contents(pins=(linked,))).replace("https://example.com/a", "<https://example.com/a>")
    assert block.find(linted).contents.pins == (linked,)


@pytest.mark.parametrize("stored", [STORED, OLD_STORED])
@pytest.mark.parametrize("width", [17, 24, 33])
def test_a_formatter_is_not_an_edit(stored, width):
    text = (
        stored.replace("*first*", "_first_")
        .replace("\n- ", "\n* ")
        .replace("https://example.com/a", "<https://example.com/a>")
    )
    fill = textwrap.TextWrapper(width, subsequent_indent="  ", break_long_words=False).fill
    found = block.find(
        "\r\n".join(line if "beacon:pins" in line else fill(line).replace("\n", "\r\n") for line in text.split("\n"))
    )
    [before], [after] = block.find(stored).contents.pins, found.contents.pins
    assert (found.faults, found.contents.pointers) == ((), block.find(stored).contents.pointers)
    assert pin_text.reads_the_same(before.text, after.text)


@pytest.mark.parametrize(
    ("one", "other"), [("`rm a b`", "`rm ab`"), ("`a*`", "`a_`"), ("a\n```\nb\n c\n```", "a\n```\nb\nc\n```")]
)
def test_a_change_to_code_is_an_edit(one, other):
    assert not pin_text.reads_the_same(one, other)


def test_twelve_pins_of_125_bytes_fit_the_budget():
    pins = tuple(Pin(memory_id=f"memory_{number:x}{'0' * 31}", text="x" * 125) for number in range(12))
    assert len(block.render(Contents(pins=pins, new_file=True))) <= 2048


def test_a_block_shown_as_an_example_is_peoples_text():
    assert block.find(f"For example:\n\n```markdown\n{STORED}\n```\n") is None


@settings(max_examples=300)
@given(
    st.sampled_from(["", "\ufeff"]), texts("a", "\n", "\r\n", "\r", "---\n", "```\n", "<!--", "\udce9"), st.booleans()
)
@example("", "---\n```\n---\n", False)
def test_adding_then_removing_the_block_keeps_any_text(mark, text, cut):
    text, contents = mark + text, Contents(pins=(PIN,))
    added = block.with_block(text, contents, 500 if cut else None)
    assert block.find(added).contents == contents
    assert block.without_block(added) == text


HOSTILE = texts(
    *("<!-- beacon:pins:end -->", "-->", "<!--", "-", ">", "<b>", "@a.md", "@", "`", "``", "```\n", "~~~", "\\"),
    *(" ", "\n", "\u2028", "x", "(", "**", "# ", "(memory_2) ", "=======", "- ", "    ", "字"),
)


@settings(max_examples=400)
@given(HOSTILE, st.sampled_from(["\n", "\r\n"]))
def test_any_text_comes_back_unchanged_from_between_other_pins_or_is_refused(body, newline):
    body = f"a{body}z"
    with suppress(BeaconError):
        text = pin_text.of("memory_5", lesson("Title", body))
        pins = (
            Pin(memory_id="memory_0", text="First."),
            Pin(memory_id="memory_5", text=text),
            Pin(memory_id="memory_9", text="Last."),
        )
        found = block.find(block.render(Contents(pins=pins), newline))
        assert (found.contents.pins, found.faults) == (pins, ())
        assert text.endswith(body)
        assert not pin_text.outside_backticks(text)


@pytest.mark.parametrize(
    "body",
    [
        "Only on a throwaway checkout.\nFix: run `git clean -fdx`.\nWarning: this deletes your .env",
        "Run:\n```sh\nmake a \\\n  b @c\n```",
        "Run `npm i @types/node`, keep `<!-- a -->` and `a  b`, and mail a@example.com.",
        "Do this. " + "Then more. " * 40 + "字",
    ],
)
def test_a_pin_is_the_whole_lesson_or_its_short_form(body):
    text = pin_text.of("memory_1", lesson("Title", body, applicability="when it fails"))
    assert text in (f"Title (when it fails): {body}", f"Title (when it fails)\n\n{body}")
    assert pin_text.of("memory_1", lesson("Title", body, short="One line.")) == "One line."
    assert pin_text.of("memory_1", lesson("Title", body, short="One line.", paths=("a/**",))).endswith(body)


@pytest.mark.parametrize(
    ("body", "said"),
    [
        *((each, "@a.md") for each in ("See @a.md", "(@a.md)", "\\@a.md", "`cat\n@a.md x`", "x\n- `cat @a.md x`")),
        *((each, "@a.md") for each in ("x\n\n    cat @a.md", "x\n~~~\ncat @a.md\n~~~")),
        ("x\n\n<!-- hidden -->", "HTML comment"),
        ("x\n```\nopen", "code block open"),
    ],
)
def test_live_syntax_is_refused_and_a_short_form_gets_round_it(body, said):
    with pytest.raises(BeaconError, match=said):
        pin_text.of("memory_1", lesson("Title", body))
    assert pin_text.of("memory_1", lesson("Title", body, short="Safe.", paths=("a/**",))) == "Safe."


@pytest.mark.parametrize(
    ("text", "generated"),
    [
        ("<!-- Generated by Ruler -->\n\nText", True),
        ("---\na: b\n---\n<!--\nDO NOT EDIT\n-->", True),
        ("# Agents\n\n> This file is auto-generated from rules/.", True),
        ("# Agents\n\nDo not edit generated files.", False),
        ("<!-- BEGIN generated section -->\nText\n<!-- END -->", False),
        ("<!-- markdownlint-disable -->\nThe client is generated.", False),
        (STORED, False),
    ],
)
def test_a_generated_file_is_known_by_how_it_opens(text, generated):
    assert placement.is_generated(text) == generated
