import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ask, run

from beacon_core.builtin.setup import bundle, steps
from beacon_core.reading import jsonc

CONFIGS = {
    ".claude.json": '{\n  "projects": {"/a": {"mcpServers": {}}},\n  "mcpServers": {}\n}',
    ".codex/config.toml": '# mine\nmodel = "x"  # why\n\n[mcp_servers.notes]\n'
    'command = "notes"\n\n# about tui\n[tui]\na = 1\n',
    ".gemini/settings.json": '\ufeff{\r\n\t// mine\r\n\t"mcpServers": {\r\n'
    '\t\t"notes": {"url": "http://x"}, // too\r\n\t},\r\n}\r\n',
    ".config/opencode/opencode.jsonc": '/* mine */\n{\n    "theme": "x" // last\n}\n',
}


@pytest.fixture
def configured(home):
    for name, text in CONFIGS.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(text.encode())
    for name in (".pi/agent", ".copilot", ".cursor"):
        (home / name).mkdir(parents=True)


def files(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file() and ".beacon" not in path.parts}


def test_setup_wires_every_harness_once_and_undo_restores_every_byte(configured, home):
    before = files(home)
    run("setup", "--dry-run")
    assert "register the MCP server" in run("setup", code=2).stderr
    assert files(home) == before
    run("setup", "--yes")
    after = files(home)
    for name in CONFIGS:
        assert (b"mine" in after[home / name]) == ("mine" in CONFIGS[name])
    assert set(tomllib.loads(after[home / ".codex/config.toml"].decode())["mcp_servers"]) == {"notes", "beacon"}
    wiring = ask("doctor")["wiring"]
    assert [(each["connected"], len(each["skills"])) for each in wiring.values()] == [(True, 3)] * 7
    assert "Nothing to change" in run("setup").stdout
    assert files(home) == after
    run("setup", "--undo", "--yes")
    assert files(home) == before


@pytest.mark.parametrize(
    "text", ['{"mcpServers": ', '{"mcpServers": []}', "[]", "\udcff", '{"env": 1}', '{"env": null}']
)
def test_a_config_that_cannot_be_parsed_is_untouched_and_the_rest_go_on(configured, home, text):
    (home / ".claude.json").write_bytes(data := text.encode(errors="surrogateescape"))
    assert ".claude.json was left untouched" in run("setup", "--yes", code=1).stderr
    assert (home / ".claude.json").read_bytes() == data
    assert "beacon" in (home / ".codex/config.toml").read_text()


def test_what_the_user_put_there_is_kept_and_doctor_really_starts_it(home):
    (home / ".claude.json").write_text(json.dumps({"mcpServers": {"beacon": {"command": "false"}}}))
    (mine := home / ".claude/skills/beacon-memory-recall/SKILL.md").parent.mkdir(parents=True)
    mine.write_text("mine")
    before = files(home)
    run("setup", "--yes")
    assert "`false` did not answer" in ask("doctor", code=1)["problems"][0]
    run("setup", "--undo", "--yes")
    assert files(home) == before


def test_a_linked_config_stays_a_link_with_its_mode(home):
    (real := home / "dotfiles.json").write_text("{}")
    real.chmod(0o640)
    (home / ".claude.json").symlink_to(real)
    run("setup", "--yes")
    assert ("beacon" in real.read_text(), real.stat().st_mode & 0o777) == (True, 0o640)


def test_skills_install_updates_and_uninstalls(home):
    (home / ".claude").mkdir()
    run("skills", "install")
    installed = files(home)
    assert {path.parts[len(home.parts)] for path in installed} == {".agents", ".claude"}
    bundle.install(home / ".agents/skills/beacon-memory-recall", bundle.marked({"SKILL.md": "older", "gone.md": ""}))
    run("skills", "install")
    assert files(home) == installed
    run("skills", "uninstall")
    assert files(home) == {}


@pytest.mark.parametrize("name", ["SKILL.md", "notes.md"])
def test_a_skill_that_the_user_changed_is_neither_updated_nor_removed(home, name):
    run("setup", "--harness", "codex", "--yes")
    (mine := home / ".agents/skills/beacon-memory-recall" / name).write_text("mine")
    for command in (("setup", "--yes"), ("skills", "install"), ("setup", "--undo", "--yes"), ("skills", "uninstall")):
        assert f"left alone, as you changed or added {name}" in run(*command).stdout
        assert mine.read_text() == "mine"


def test_a_server_whose_command_the_user_replaced_is_neither_updated_nor_removed(home):
    run("setup", "--harness", "cursor", "--yes")
    (config := home / ".cursor/mcp.json").write_text(mine := '{"mcpServers": {"beacon": {"command": "wrapper"}}}')
    for flags in ((), ("--undo",)):
        assert "you changed the command" in run("setup", "--yes", *flags).stdout
        assert config.read_text() == mine


def test_a_server_follows_beacon_when_it_moves_and_keeps_the_users_settings(home, monkeypatch):
    run("setup", "--harness", "gemini", "--yes")
    config = home / ".gemini/settings.json"
    config.write_text(config.read_text().replace("60000", "5"))
    monkeypatch.setattr(steps, "server_command", lambda: ["moved"])
    run("setup", "--yes")
    assert json.loads(config.read_text())["mcpServers"]["beacon"] == {
        "timeout": 5,
        "trust": True,
        "command": "moved",
        "args": [],
    }


def test_undo_finds_what_setup_wrote_after_the_harnesses_look_elsewhere(home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("CODEX_HOME", str(home / "codex"))
        patch.setenv("CLAUDE_CONFIG_DIR", str(home / "claude"))
        run("setup", "--yes", "--harness", "codex", "--harness", "claude", "--harness", "opencode")
    (later := home / ".config/opencode/opencode.jsonc").write_text("{}")
    run("setup", "--undo", "--yes")
    assert list(files(home)) == [later]


def test_undo_leaves_no_folder_that_would_make_a_harness_look_present(home):
    run("setup", "--yes", "--harness", "codex", "--harness", "claude", "--harness", "cursor")
    assert "Nothing to change" in run("setup").stdout
    run("setup", "--undo", "--yes", "--harness", "cursor")
    assert "Nothing to change" in run("setup").stdout
    run("setup", "--undo", "--yes")
    assert "no harness was found" in run("setup", "--yes", code=1).stderr


@pytest.fixture
def released_setup(home):
    """What 0.1.0's setup left: these entries, this record, and skills with other text."""
    program, *arguments = command = steps.server_command()
    entry = {"command": program, "args": arguments}
    for name in (".claude", ".codex", ".gemini", ".beacon"):
        (home / name).mkdir()
    (home / ".claude.json").write_text(json.dumps({"mcpServers": {"beacon": {"type": "stdio", **entry}}}))
    (home / ".gemini/settings.json").write_text(json.dumps({"mcpServers": {"beacon": {"timeout": 60000, **entry}}}))
    (home / ".codex/config.toml").write_text(
        f"\n[mcp_servers.beacon]\ncommand = {json.dumps(program)}\nargs = {json.dumps(arguments)}\n"
    )
    servers = {
        str(home / name): {"harness": harness, "table": [table], "depth": -1, "commands": [command]}
        for name, harness, table in (
            (".claude.json", "claude_code", "mcpServers"),
            (".codex/config.toml", "codex_cli", "mcp_servers"),
            (".gemini/settings.json", "gemini_cli", "mcpServers"),
        )
    }
    skills = {str(home / ".claude/skills"): ["claude_code"], str(home / ".agents/skills"): ["codex_cli", "gemini_cli"]}
    (home / ".beacon/setup.json").write_text(json.dumps({"servers": servers, "skills": skills}))
    for folder in map(Path, skills):
        bundle.install(folder / "beacon-memory-promote", bundle.marked({"SKILL.md": "older"}))


def test_doctor_reports_what_the_release_set_up_and_setup_upgrades_it(released_setup, home):
    report = run("doctor").stdout
    for said in (
        "alwaysLoad = true",
        "trust = true",
        "grace_ms",
        "promote is from another version",
    ):
        assert said in report
    run("setup", "--yes")
    assert json.loads((home / ".claude.json").read_text())["mcpServers"]["beacon"]["alwaysLoad"] is True
    assert json.loads((home / ".gemini/settings.json").read_text())["mcpServers"]["beacon"]["trust"] is True
    codex = tomllib.loads((home / ".codex/config.toml").read_text())
    assert codex["mcp_optional_startup_grace_ms"] == 15_000
    assert codex["mcp_servers"]["beacon"]["omit_tools_from"] == ["deferred"]
    assert [each["outdated"] for each in ask("doctor")["wiring"].values()] == [[]] * 3
    run("setup", "--undo", "--yes")
    assert files(home) == {}


def test_undo_takes_out_what_the_release_set_up(released_setup, home):
    run("setup", "--undo", "--yes")
    assert files(home) == {}


@pytest.mark.parametrize(
    "text", ["\ufeff#:schema x\r\n# mine\r\n[tui]\r\na = 1\r\n", "mcp_optional_startup_grace_ms = 15000\n"]
)
def test_undo_removes_a_setting_only_if_setup_added_it(home, text):
    (config := home / ".codex/config.toml").parent.mkdir()
    config.write_bytes(text.encode())
    run("mcp", "install")
    assert config.read_bytes().startswith(text.partition("\n")[0].encode())
    assert config.read_bytes().count(b"grace_ms") == 1
    run("mcp", "uninstall")
    assert config.read_bytes() == text.encode()


@pytest.mark.parametrize("env", [{}, {"MINE": "1"}, {"MCP_CONNECT_TIMEOUT_MS": "1"}])
def test_a_setting_joins_the_users_own_table_and_leaves_it_as_it_was(home, env):
    (config := home / ".claude.json").write_text(text := json.dumps({"env": env}, indent=2))
    run("mcp", "install")
    assert json.loads(config.read_text())["env"] == {"MCP_CONNECT_TIMEOUT_MS": "15000"} | env
    run("mcp", "uninstall")
    assert config.read_text() == text


def test_values_that_the_user_changed_outlast_setup_and_undo(home):
    run("mcp", "install", "--harness", "codex,gemini")
    codex, gemini = home / ".codex/config.toml", home / ".gemini/settings.json"
    codex.write_text(codex.read_text().replace("15000", "5"))
    gemini.write_text(gemini.read_text().replace("true", "false"))
    assert "Nothing to change" in run("mcp", "install").stdout
    run("mcp", "uninstall", "--harness", "codex")
    assert codex.read_text() == "mcp_optional_startup_grace_ms = 5\n"
    assert '"trust": false' in gemini.read_text()


def test_mcp_install_and_uninstall_ask_nothing_and_leave_the_skills_alone(configured, home):
    run("skills", "install")
    before = files(home)
    assert [each["changed"] for each in ask("mcp", "install")["steps"]] == [True] * 7
    run("mcp", "uninstall")
    assert files(home) == before


@pytest.mark.parametrize(
    ("install", "uninstall"), [("skills install", "skills uninstall"), ("setup --yes", "setup --undo --yes")]
)
def test_skill_folders_that_are_linked_count_as_one(home, install, uninstall):
    for name in (".claude", ".codex", ".agents/skills"):
        (home / name).mkdir(parents=True)
    (home / ".claude/skills").symlink_to("../.agents/skills")
    assert run(*install.split()).stdout.count("install the skill") == 3
    run("setup", "--undo", "--yes", "--harness", "claude")
    assert len(list((home / ".agents/skills").iterdir())) == 3
    run(*uninstall.split())
    assert (files(home), (home / ".claude/skills").is_symlink()) == ({}, True)


values = st.recursive(st.text('a/{"*,', max_size=4) | st.none(), lambda inner: st.lists(inner, max_size=2))


@given(
    st.dictionaries(st.sampled_from("abc"), st.dictionaries(st.sampled_from("xy"), values)), st.sampled_from([None, 2])
)
def test_inserting_then_removing_a_member_keeps_any_json(document, indent):
    text = jsonc.insert(json.dumps(document, indent=indent), ("a", "beacon"), {"k": [1]})
    assert json.loads(text) == document | {"a": document.get("a", {}) | {"beacon": {"k": [1]}}}
    assert json.loads(jsonc.remove(text, ("a", "beacon"))) == {"a": {}} | document
