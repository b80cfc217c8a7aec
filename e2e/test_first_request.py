"""What the real CLIs show a model that asks for nothing: pinned lessons, and Beacon's tools."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from real_agents import Claude, Codex, Copilot, Gemini, OpenCode, Pi
from scripted_model import text_of
from support import Session, ask, remember, repository, run

from beacon_core.builtin.setup import steps

HARNESSES = [Claude, Codex, Copilot, Gemini, OpenCode, Pi]
TOOLS = ("get_memory_context", "search_memory", "get_memory")
ADVICE = "Run `make quince` before the tests."
LAYOUTS = {"agents": ["AGENTS.md"], "claude": ["CLAUDE.md"], "both": ["AGENTS.md", "CLAUDE.md"], "neither": []}
# Which of the people's files each showed before there were pins: the first that exists, or for Copilot CLI both.
PREFERS = {
    Claude: ["CLAUDE.md", "AGENTS.md"],
    Codex: ["AGENTS.md"],
    Gemini: [],
    OpenCode: ["AGENTS.md", "CLAUDE.md"],
    Pi: ["AGENTS.md", "CLAUDE.md"],
}


@pytest.fixture
def project(monkeypatch):
    monkeypatch.chdir(folder := repository())
    return folder


@pytest.fixture
def agents(model, project):
    """All six on one machine, so that a file written for one can hide a file from another."""
    return {harness: harness(model, project) for harness in HARNESSES}


def pin(project, body=ADVICE, *flags):
    memory = remember(Session(project).command("make quince"), "Generate first", body)
    run("memory", "pin", memory["id"], "--yes", *flags)
    return memory["id"]


def first_request(agent):
    """The first that offers tools, since OpenCode asks for a title beforehand."""
    return next(each for each in agent.work("Say hello").requests if tools_in(each))


def tools_in(request):
    """The text of the tools' definitions, apart from the instructions, which name Beacon's tools too."""
    return text_of(request.get("tools") or [e for e in request.get("input", ()) if e.get("type") == "additional_tools"])


def assert_offers_the_tools(request):
    names = set(tools_in(request).replace("(", " ").split())
    assert [tool for tool in TOOLS if not any(name.endswith(tool) and "beacon" in name for name in names)] == []


@pytest.mark.parametrize("harness", HARNESSES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_first_request_holds_the_pin_and_offers_the_tools(agents, project, layout, harness):
    if (layout, harness) == ("claude", Codex):  # Its AGENTS.md is made only if that hides CLAUDE.md from no harness.
        for folder in (".pi", ".config/opencode"):
            shutil.rmtree(Path.home() / folder)
    for name in LAYOUTS[layout]:
        (project / name).write_text(f"The team wrote this in {name}.\n")
    run("setup", "--yes")
    memory_id = pin(project)

    request = first_request(agents[harness])
    assert f"({memory_id[:15]}) Generate first: {ADVICE}" in text_of(request)
    assert_offers_the_tools(request)
    shown = (
        LAYOUTS[layout] if harness is Copilot else [each for each in PREFERS[harness] if each in LAYOUTS[layout]][:1]
    )
    assert [name for name in shown if f"The team wrote this in {name}" not in text_of(request)] == []


@pytest.mark.parametrize("harness", HARNESSES)
def test_a_user_pin_arrives(agents, project, harness):
    pin(project, ADVICE, "--user")
    assert [each.name for each in project.iterdir()] == [".git"]
    assert ADVICE in text_of(first_request(agents[harness]))


@pytest.mark.parametrize("harness", [Claude, Codex])
def test_setup_makes_an_impatient_harness_wait_for_a_slow_server(agents, monkeypatch, harness):
    slow = ["sh", "-c", f"sleep 5; exec {shlex.join(steps.server_command())}"]
    monkeypatch.setattr(steps, "server_command", lambda: slow)
    run("setup", "--yes")
    assert_offers_the_tools(first_request(agents[harness]))


@pytest.mark.parametrize("harness", [Claude, Copilot, Gemini])
def test_code_in_a_pin_arrives_unchanged_and_imports_nothing(agents, project, harness):
    for name in ("CLAUDE.md", "GEMINI.md"):
        (project / name).write_text("Text.\n")
    (project / "private.md").write_text("Not for the model.\n")
    body = "Run `cat @private.md x`, not !`pwd` or `<!-- a -->`:\n\n- `@private.md`\n\n```\ncat @private.md x\n```"
    pin(project, body)

    request = text_of(first_request(agents[harness]))
    assert body in request
    assert "Not for the model" not in request


def test_codex_sees_a_pin_in_a_file_whose_end_it_cuts(agents, project):
    (project / "AGENTS.md").write_text("A rule of the team's.\n" * 2000 + "The last rule.\n")
    pin(project)
    request = text_of(first_request(agents[Codex]))
    assert (ADVICE in request, "The last rule" in request) == (True, False)


def test_claude_code_sees_a_pin_beside_a_personal_file_that_hides_agents_md(agents, project):
    for name in ("AGENTS.md", "CLAUDE.local.md"):
        (project / name).write_text("Text.\n")
    pin(project)
    assert ADVICE in text_of(first_request(agents[Claude]))


def test_gemini_sees_a_pin_in_the_file_that_its_settings_name(agents, project):
    (project / ".gemini").mkdir()
    (project / ".gemini/settings.json").write_text(json.dumps({"context": {"fileName": "AGENTS.md"}}))
    pin(project)
    assert not (project / "GEMINI.md").exists()
    assert ADVICE in text_of(first_request(agents[Gemini]))


@pytest.mark.parametrize("harness", [Claude, Copilot])
def test_the_plugin_alone_offers_the_tools(agents, harness):
    agents[harness].install_plugin()
    assert_offers_the_tools(first_request(agents[harness]))


def test_codex_can_call_the_tools_that_setup_registered(agents, project):
    run("setup", "--yes")
    remember(Session(project).command("make quince"), "Generate first", ADVICE)
    codex = agents[Codex]
    [result] = codex.work("Look it up", codex.mcp("search_memory", q="quince", project=str(project))).results
    assert ADVICE in result


@pytest.mark.parametrize(
    ("harness", "name", "text"),
    [
        (OpenCode, "CONTEXT.md", ADVICE),
        (OpenCode, "rules/a.md", ADVICE),
        (OpenCode, "~/moved/AGENTS.md", ADVICE),
        (Pi, "AGENTS.MD", ADVICE),
        (Copilot, "~/.copilot/instructions/a.instructions.md", f'---\napplyTo: "**"\n---\n{ADVICE}'),
    ],
)
def test_a_less_usual_file_that_is_declared_is_loaded(agents, project, home, harness, name, text):
    (path := project / name.replace("~", str(home))).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    (project / "opencode.json").write_text('{"instructions": ["rules/*.md"]}')
    agents[OpenCode].variables["OPENCODE_CONFIG_DIR"] = str(home / "moved")
    assert ADVICE in text_of(first_request(agents[harness]))


def test_a_template_that_pi_expands_is_read_as_its_command(agents, home):
    (home / ".pi/agent/prompts").mkdir()
    (home / ".pi/agent/prompts/explain.md").write_text("---\ndescription: x\n---\nExplain $@ and never push.\n")
    agents[Pi].model.expect("Explain the cart and never push.", ())
    agents[Pi].run(*Pi.start, "/explain the cart")
    assert [each["title"] for each in ask("endpoint", "traces", "list")["traces"]] == ["/explain the cart"]
