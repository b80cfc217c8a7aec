"""The text of a pin, and the block that holds it."""

import re
import textwrap

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from beacon_core import Lesson, Memory, Project, Reference
from beacon_core.memory.pins import pin_of
from beacon_core.model.pin import Pin
from beacon_core.wiring import block
from beacon_core.wiring.block import Contents

PIN = Pin(
    memory_id="memory_1",
    text="Seed *first*: Run `make seed`.",
    digest="abcdef",
    cites=(Reference(kind="make", name="seed", folder="db"),),
)
# As it stands in people's repositories: this must keep parsing.
STORED = """\
<!-- beacon:pins:begin (written by `beacon memory pin`; do not edit) new-file new-link=AGENTS.md -->

Lessons from earlier sessions, approved by a person. `beacon memory show ID` prints one whole.

- Seed *first*: Run `make seed`. (memory_1) <!-- abcdef 903aef; make seed db -->

<!-- beacon:pins:end -->"""
CONTENTS = Contents(pins=(PIN,), new_file=True, new_links=("AGENTS.md",))


def pinned(title, body, applicability=""):
    lesson = Lesson(kind="gotcha", title=title, body=body, applicability=applicability)
    memory = Memory(id="memory_1", candidate_id="c", lesson=lesson, project=Project(), created_at="", updated_at="")
    return pin_of(memory, lesson.digest)


def texts(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=12).map("".join)


def test_the_stored_format_is_read_and_written():
    assert block.find(STORED) == block.Block(lines=range(1, 8), contents=CONTENTS)
    assert block.render(CONTENTS) == STORED


def test_a_formatter_is_not_an_edit():
    lines = STORED.replace("*first*", "_first_").replace("- Seed", "* Seed").split("\n")
    wrapped = [line if "beacon:pins" in line else textwrap.fill(line, 24, subsequent_indent="  ") for line in lines]
    found = block.find("\r\n".join(wrapped))
    assert (found.faults, [each.memory_id for each in found.contents.pins]) == ((), ["memory_1"])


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
    *(" ", "\n", "\u2028", "x", "(", "**", "# ", " (memory_2)"),
)


@settings(max_examples=300)
@given(HOSTILE, HOSTILE, HOSTILE)
@example("`", "` @a.md", "")
@example("x", "`cat @a.md x`@a.md`x`", "\\`@a.md`")
def test_lesson_text_stays_one_item_of_text(title, body, applicability):
    pin = pinned(f"{title}t", body, applicability)
    found = block.find(block.render(Contents(pins=(pin,))))
    assert (found.contents.pins, found.faults) == ((pin,), ())
    assert not re.search(r"(?:^|\s)@|<!--|-->", pin.text)
    tokens = MarkdownIt().parse(f"- {pin.text} (memory_1)")
    [inline] = [each for each in tokens if each.type == "inline"]
    assert "heading_open" not in [each.type for each in tokens]
    outside_code = [each for each in inline.children if each.type != "code_inline"]
    assert [each for each in outside_code if "@" in each.content or each.type == "html_inline"] == []


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("Error: `a` failed\nFix: Run `b` first.\nConfirmed: it passed.", "Title (when it fails): Run `b` first."),
        ("Check: `a` fails.\nDo: heed it.\nAn agent's note: “Hm”\nEvidence: 2.", "Title (when it fails): heed it."),
        ("Said: “add a test”.\nEvidence: asked in 3 sessions.", "Title (when it fails)"),
        ("Run:\n```sh\nmake a \\\n  b\nmake c\n```", "Title (when it fails): Run: `make a b` `make c`"),
        ("Do this. " + "Then more " * 40, "Title (when it fails): Do this. …"),
        ("Run `rm -r " + "a/" * 200 + "` now", "Title (when it fails): Run…"),
        ("字" * 200, f"Title: {'字' * 98}…"),
        (
            "Add @types/node, or `npm i @types/node`",
            r"Title (when it fails): Add `@types/node`, or `npm i \@types/node`",
        ),
        ("Title.", "Title (when it fails)"),
    ],
)
def test_a_pin_keeps_the_advice_and_never_half_a_command(body, text):
    assert pinned("Title", body, "when it fails").text == text
