import pytest

from beacon_core import (
    Event,
    Rewind,
    ShellTool,
    TraceInfo,
    as_typed,
    call_events,
    prompt_event,
    shell_name,
    split_mcp_name,
)
from beacon_core.text.hashing import stable_hash
from beacon_core.text.redaction import Redaction
from beacon_core.traces import chunks
from beacon_core.traces.assemble import assemble


@pytest.mark.parametrize(
    "text",
    [
        "<system-reminder>\nAlways test.\n</system-reminder>",
        '<build_event id="1">It failed.</build_event>',
        "<job-notification>a</job-notification>\n<job-notification>b</job-notification>\n<!-- ACME_INTERNAL -->",
        "[SYSTEM DIRECTIVE: GO ON]\nNever ask.",
        "Worker 2 is idle. [ACME_TMUX_INJECT]",
    ],
)
def test_text_that_a_program_wrote_is_a_note(text):
    assert prompt_event(text, key="k") == Event(type="session", text=text, key="k")


@pytest.mark.parametrize(
    "text",
    [
        "<task>Mend the parser</task>",
        "<my-button>Save</my-button>",
        "<project_context>a shop</project_context> Add a cart",
        "Why does <system-reminder>x</system-reminder> show up?",
        "<system-reminder> is never closed",
        "[lint:go] failed with [ERR_INTERNAL_ASSERTION] again",
        "it says [ERR_INTERNAL_ASSERTION]",
        "The key is [REDACTED]",
    ],
)
def test_a_persons_own_markup_stays_a_prompt(text):
    assert prompt_event(text) == Event(type="user_message", text=text)


def test_reminders_around_a_prompt_are_removed():
    reminder = "<system-reminder>Be brief.</system-reminder>"
    assert prompt_event(f"{reminder}use pnpm{reminder}") == Event(type="user_message", text="use pnpm")


def test_a_shell_tool_gives_its_shell_and_whether_the_call_escalated():
    tools = {"run": ShellTool(shell="cmd", escalated="admin")}
    events = [event for admin in (True, False) for event in call_events(tools, "run", {"command": "x", "admin": admin})]
    assert [(each.shell, each.escalated) for each in events] == [("cmd", True), ("cmd", False)]


def test_names_of_shells_and_mcp_tools():
    programs = ["C:\\Program Files\\PowerShell\\7\\pwsh.EXE", "PowerShell", "cmd.exe", "/bin/bash", "mycmd"]
    assert list(map(shell_name, programs)) == ["powershell", "powershell", "cmd", "", ""]
    assert [split_mcp_name(name) for name in ("mcp__db__ask__all", "a__b")] == [("db", "ask__all"), ("", "a__b")]


def rewound(items, copies=()):
    [trace] = assemble(lambda: [TraceInfo(session_id="s"), *items], "acme", Redaction([]), copies).traces
    return [each.text for each in chunks.join(trace.blobs) if each.rewound]


@pytest.mark.parametrize(("start", "stop"), [(-3, None), (5, 700), (255, 257), (-900, -2), (9, 2), (2000, None)])
def test_a_rewind_slices_the_events_so_far_even_those_already_packed(start, stop):
    texts = [str(number) for number in range(1000)]
    events = [Event(type="agent_message", text=text) for text in texts]
    assert rewound([*events, Rewind(start=start, stop=stop), events[0]]) == texts[start:stop]


def test_a_rewind_counts_events_that_were_left_out():
    events = [Event(type="agent_message", text=text, key=text) for text in ("copy", "a", "", "b", "c")]
    assert rewound([*events, Rewind(start=2, stop=4)], {stable_hash("acme\0copy")}) == ["b"]


@pytest.mark.parametrize(
    ("template", "text", "typed"),
    [
        ("Compare $1 with $2, then test $1.", "Compare a with b, then test a.", "/go a b"),
        ("Review this diff:\n!`git diff`\nMind $ARGUMENTS", "Review this diff:\n+x\nMind tax", "/go tax"),
        ("Clear out $HOME and then the caches.", "Clear out $HOME and then the caches.\n\nnow", "/go now"),
        ("Compare $1 with $2, then test it well.", "Compare a with b please", "Compare a with b please"),
        ("Fix $ARGUMENTS", "Fix the cart", "Fix the cart"),
    ],
)
def test_an_expanded_template_gives_back_its_command(template, text, typed):
    assert as_typed(text, {"go": template}) == typed


def test_rewinds_over_the_same_events_pack_them_again_only_once(monkeypatch):
    packed, pack = [], chunks.pack
    monkeypatch.setattr(chunks, "pack", lambda rows: packed.append(rows) or pack(rows))
    events = [Event(type="agent_message", text="a")] * (4 * chunks.SIZE)
    assert rewound([*events, *[Rewind(start=0)] * 50]) == ["a"] * len(events)
    assert len(packed) < 10
