"""The skills, manifests and manual, checked against the real CLI and each other."""

import json
import os
import re
import subprocess
import sys
import textwrap
import tomllib
from pathlib import Path

import click
import jsonschema
import pytest
import skills_ref
from support import ROOT, Session, ask, propose, remember

import beacon_core
from beacon_core.cli import tree

SKILLS = sorted((ROOT / "agent-skills/skills").iterdir())
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("agent-skills/**/*.md"), *ROOT.glob("plugins/*/*.md")]
MANIFESTS = [
    *("package.json", ".claude-plugin/marketplace.json", ".cursor-plugin/marketplace.json"),
    *(f"agent-skills/{name}.json" for name in ("plugin", "kimi.plugin", "gemini-extension")),
    *(f"agent-skills/.{name}-plugin/plugin.json" for name in ("claude", "cursor")),
]


def resolve(words):
    """The command that `words` start with, and the rest of them."""
    command = tree.root
    while words and isinstance(command, click.Group) and re.fullmatch("[a-z]+", words[0]):
        command, words = command.get_command(click.Context(command), words[0]), words[1:]
        command = command.load() if hasattr(command, "load") else command
    return command, words


def flags(command):
    return {
        flag for each in command.get_params(click.Context(command)) for flag in (*each.opts, *each.secondary_opts)
    } | {"--help"}


def every_command(command=tree.root, words=()):
    yield words, command
    for name in command.list_commands(click.Context(command)) if isinstance(command, click.Group) else ():
        yield from every_command(resolve([*words, name])[0], (*words, name))


def mistakes(text):
    for line in re.findall(r"(?:`|^ *(?:\$ )?)beacon ([^`\n#]*)", text, re.M):
        command, rest = resolve(line.split())
        used = set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", re.sub(r"'.*?'|\".*?\"", "", " ".join(rest))))
        if command is None or used - flags(command):
            yield line


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not anchor or not target.exists():
        return target.exists()
    headings = re.findall(r"^#+ (.+)", target.read_text(), re.M)
    return anchor in {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_command_flag_and_link_in_a_page_is_real(page):
    text = page.read_text()
    assert list(mistakes(text)) == []
    known = set().union(*(flags(command) for _, command in every_command()))
    if "agent-skills/README" not in page.as_posix():  # It quotes other programs' flags.
        assert set(re.findall(r"`(--[a-z][a-z-]*)[` ]", text)) <= known | {"--session-dir", "--seed"}
    assert [link for link in re.findall(r"\]\((?!http)([^)]+)\)", text) if not leads_somewhere(page, link)] == []


def test_the_check_notices_a_wrong_command_or_flag():
    assert len(list(mistakes("`beacon memory lists`, `beacon memory list --state x`, `beacon memory list -q x`"))) == 2


def test_every_command_is_in_the_reference():
    reference = (ROOT / "docs/cli.md").read_text()
    names = [" ".join(words) for words, _ in every_command()]
    assert [name for name in names if f"`beacon {name}" not in reference] == []


@pytest.mark.parametrize("skill", SKILLS, ids=lambda skill: skill.name)
def test_each_skill_is_valid_and_its_commands_run_as_written(skill, monkeypatch, evaluator, shop):
    assert skills_ref.validate(skill) == []
    session = Session(shop).command("pytest", "No module named 'shop'", 1).command("PYTHONPATH=src pytest")
    ids = {"TRACE_ID": session.id, "PATTERN_ID": ask("memory", "patterns")["patterns"][0]["id"]}
    ids |= {name: remember(Session(shop), name, "Text")["id"] for name in ("OLD_MEMORY_ID", "MEMORY_ID")}
    propose(Session(shop), "Waiting", "Text")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    for block in re.findall(r"```sh\n(.*?)```", (skill / "SKILL.md").read_text(), re.S):
        pending = [each["id"] for each in ask("memory", "candidates", "list", "--state", "candidate")]
        ids["PART_ID"] = ask("memory", "digest")["part"]
        ids.update(zip(("CANDIDATE_ID", "OTHER_CANDIDATE_ID"), pending, strict=False))
        script = re.sub(r"\b[A-Z_]+_ID\b", lambda found: ids[found[0]], textwrap.dedent(block))
        subprocess.run(["sh", "-e"], input=script, text=True, check=True)


def test_manifests_and_distributions_agree_on_name_version_and_server():
    documents = [json.loads((ROOT / name).read_text()) for name in MANIFESTS]
    documents += [entry for each in documents for entry in each.get("plugins", ())]
    assert {each["name"] for each in documents} == {"beacon"}
    projects = [
        tomllib.loads(path.read_text())["project"]
        for path in (ROOT / "pyproject.toml", *ROOT.glob("plugins/*/pyproject.toml"))
    ]
    assert {each["version"] for each in (*documents, *projects) if "version" in each} == {beacon_core.__version__}
    documents += [json.loads((ROOT / "agent-skills" / name).read_text()) for name in ("mcp.json", ".mcp.json")]
    servers = [each["mcpServers"]["beacon"] for each in documents if "mcpServers" in each]
    assert [[each["command"], *each["args"]] for each in servers] == [["beacon", "mcp", "serve"]] * 5


@pytest.mark.parametrize(
    ("manifest", "schema"),
    [
        ("agent-skills/plugin.json", "agent-plugins-1.0.0/plugin"),
        ("agent-skills/mcp.json", "agent-plugins-1.0.0/mcp"),
        ("agent-skills/.cursor-plugin/plugin.json", "cursor/plugin"),
        (".cursor-plugin/marketplace.json", "cursor/marketplace"),
    ],
)
def test_manifests_fit_their_vendors_schemas(shared, manifest, schema):
    schema = json.loads((shared / f"schemas/{schema}.schema.json").read_text())
    jsonschema.validate(json.loads((ROOT / manifest).read_text()), schema)
