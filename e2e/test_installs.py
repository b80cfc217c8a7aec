"""Installing Beacon into the real harness CLIs, and asking each what it then sees. No test needs a model."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from support import ROOT, Session, git, remember, repository

SKILLS = {"beacon-memory-recall", "beacon-memory-distill", "beacon-memory-promote"}
FOLDERS = {
    "claude": ".claude",
    "codex": ".codex",
    "copilot": ".copilot",
    "gemini": ".gemini",
    "opencode": ".config/opencode",
    "pi": ".pi/agent",
}
SETTINGS = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "COPILOT_AUTO_UPDATE": "false",
    "DO_NOT_TRACK": "1",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "NO_COLOR": "1",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "PI_OFFLINE": "1",
}
# Codex and Copilot list a server without starting it. The others exit 0 or print its name even when it fails.
WORKING_SERVER = {
    "claude": r"beacon: .*mcp serve - . Connected",
    "codex": r"(?m)^beacon .*mcp serve .* enabled",
    "copilot": r"(?m)^\s*beacon \((local|stdio)\)",
    "gemini": r"beacon\b.*mcp serve \(stdio\) - Connected",
    "opencode": r"beacon connected",
    "pi": r"beacon\b.*\bconnected",
}
CLAUDE_INITIALIZE = {"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}}
LIST_SKILLS = {
    "claude": ("-p --verbose --input-format stream-json --output-format stream-json", CLAUDE_INITIALIZE),
    "codex": ("debug prompt-input", None),
    "copilot": ("skill list", None),
    "gemini": ("skills list", None),
    "opencode": ("debug skill", None),
    "pi": ("--mode rpc --no-session", {"type": "get_commands"}),
}


@pytest.fixture(autouse=True)
def project(home, monkeypatch):
    """The working directory: a repository that Claude Code and Gemini CLI trust."""
    folder = repository()
    monkeypatch.chdir(folder)
    for name, value in SETTINGS.items():
        monkeypatch.setenv(name, value)
    (home / ".claude.json").write_text(json.dumps({"projects": {str(folder): {"hasTrustDialogAccepted": True}}}))
    return folder


@pytest.fixture
def clone(home, tmp_path):
    """What a user gets: committed files only."""
    git(tmp_path, "clone", ROOT, "clone")
    return tmp_path / "clone"


def call(*command, input=""):
    done = subprocess.run(list(map(str, command)), input=input, capture_output=True, encoding="utf-8", timeout=180)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def said(*command, input=""):
    """Both streams, without colours: the CLIs disagree on where a list belongs."""
    done = call(*command, input=input)
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", done.stdout + done.stderr)


def skills_in(text):
    """The skills that start an entry of a list. One skill's text may mention another, which does not count."""
    entry = r"""(?m)(?:^\W*|"name": ?"|\\n- )(?:beacon:|skill:)?(beacon-memory-[a-z]+)"""
    return set(re.findall(entry, text))


def skills_seen(harness):
    arguments, request = LIST_SKILLS[harness]
    return skills_in(said(harness, *arguments.split(), input=json.dumps(request) + "\n" if request else ""))


def assert_server(harness):
    listing = said(harness, "mcp", "list")
    assert re.search(WORKING_SERVER[harness], listing), listing


def assert_no_server(harness):
    listing = said(harness, "mcp", "list").replace(str(Path.home()), "~")
    assert "beacon" not in listing


@pytest.mark.parametrize("folder", [".", "agent-skills"])
def test_claude_accepts_the_manifests(clone, folder):
    assert "Validation passed" in said("claude", "plugin", "validate", "--strict", clone / folder)


def test_gemini_accepts_the_extension(clone):
    assert "successfully validated" in said("gemini", "extensions", "validate", clone / "agent-skills")


def test_every_skill_meets_the_specification(clone):
    folders = list((clone / "agent-skills/skills").iterdir())
    assert {folder.name for folder in folders} == SKILLS
    for folder in folders:
        assert "Valid skill" in said("agentskills", "validate", folder)


def test_the_skills_cli_installs_into_a_project(clone, project):
    call("skills", "add", clone, "-a", "claude-code", "-a", "codex", "-y")
    assert skills_in(said("skills", "list")) == SKILLS
    for name in SKILLS:
        source = (clone / "agent-skills/skills" / name / "SKILL.md").read_bytes()
        assert (project / ".agents/skills" / name / "SKILL.md").read_bytes() == source
    assert skills_seen("claude") == skills_seen("codex") == SKILLS


@pytest.mark.parametrize(("harness", "verb"), [("claude", "install"), ("codex", "add"), ("copilot", "install")])
def test_the_plugin_installs_from_the_marketplace(clone, harness, verb):
    call(harness, "plugin", "marketplace", "add", clone)
    call(harness, "plugin", verb, "beacon@beacon")
    assert "beacon@beacon" in said(harness, "plugin", "list")
    assert skills_seen(harness) == SKILLS
    assert_server(harness)


def test_gemini_installs_the_extension(clone):
    call("gemini", "extensions", "install", clone / "agent-skills", "--consent", input="y\n")
    assert re.search(r"beacon \(\d", said("gemini", "extensions", "list"))
    assert skills_seen("gemini") == SKILLS
    assert_server("gemini")


def test_gemini_installs_the_skills_alone(clone):
    call("gemini", "skills", "install", clone / "agent-skills/skills", "--consent")
    assert skills_seen("gemini") == SKILLS
    assert_no_server("gemini")


def test_pi_installs_the_package(clone):
    call("pi", "install", clone)
    assert str(clone) in said("pi", "list")
    assert skills_seen("pi") == SKILLS
    assert_no_server("pi")


@pytest.mark.parametrize("harness", FOLDERS)
def test_setup_reaches_the_harness_and_undo_leaves_it(home, harness):
    (home / FOLDERS[harness]).mkdir(parents=True)

    call("beacon", "setup", "--yes")
    assert_server(harness)
    assert skills_seen(harness) == SKILLS

    call("beacon", "setup", "--undo", "--yes")
    assert_no_server(harness)
    assert skills_seen(harness) == set()


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_the_inspector_gets_an_approved_lesson(project, era):
    memory = remember(Session(project).command("make generate"))
    done = call(
        "mcp-inspector", "--cli", "beacon", "mcp", "serve", "--protocol-era", era, "--method", "tools/call",
        "--tool-name", "get_memory_context", "--tool-arg", "task=pytest cannot import generated code",
        "--tool-arg", f"project={project}",
    )  # fmt: skip
    (lesson,) = json.loads(done.stdout)["structuredContent"]["context"]
    assert (lesson["id"], lesson["body"]) == (memory["id"], "The tests import generated code.")
