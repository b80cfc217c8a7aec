"""Real harness CLIs, set up in the test's HOME to talk to a scripted model."""

import json
import os
import shlex
import subprocess
from pathlib import Path

from scripted_model import GEMINI_MODEL, Call
from support import ROOT


class Agent:
    def __init__(self, model, repository, variables):
        self.model = model
        self.repository = repository
        # Codex's sandbox may write to TMPDIR, so that must not contain HOME.
        scratch = Path.home() / "scratch"
        scratch.mkdir(exist_ok=True)
        self.variables = {"PATH": os.environ["PATH"], "HOME": str(Path.home()), "SHELL": "/bin/bash"}
        self.variables |= {"TMPDIR": str(scratch), "CLAUDE_CODE_TMPDIR": str(scratch), **variables}
        # Agents run commands in a login shell, and some systems' /etc/profile resets PATH.
        (Path.home() / ".profile").write_text(f"export PATH={shlex.quote(os.environ['PATH'])}\n")

    def run(self, *command):
        done = subprocess.run(
            command, cwd=self.repository, env=self.variables, stdin=subprocess.DEVNULL,
            capture_output=True, encoding="utf-8", timeout=180,
        )  # fmt: skip
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def work(self, prompt, *calls):
        """Run one session in which the model makes these calls, and return what the model received."""
        turn = self.model.expect(prompt, calls)
        printed = self.run(*self.start, prompt)
        assert turn.requests, printed
        assert turn.received.keys() == {call.id for call in calls}, printed
        return turn


class Claude(Agent):
    start = ("claude", "--output-format", "json", "-p")

    def __init__(self, model, repository):
        switches = (
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
            "DISABLE_AUTOUPDATER",
            "DISABLE_ERROR_REPORTING",
            "DISABLE_TELEMETRY",
        )
        variables = {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "unused"}
        super().__init__(model, repository, variables | dict.fromkeys(switches, "1"))
        settings = Path.home() / ".claude/settings.json"
        settings.parent.mkdir()
        permissions = {"defaultMode": "acceptEdits", "allow": ["Bash", "Skill", "mcp__plugin_beacon_beacon"]}
        settings.write_text(json.dumps({"permissions": permissions}))

    def install_plugin(self):
        self.run("claude", "plugin", "marketplace", "add", ROOT)
        self.run("claude", "plugin", "install", "beacon@beacon")
        # Unlike `beacon setup`, a plugin cannot make it wait more than about 5 s, and the machine may be busy.
        self.variables["MCP_CONNECT_TIMEOUT_MS"] = "30000"

    def shell(self, line):
        return Call("Bash", {"command": line})

    def read(self, name):
        return Call("Read", {"file_path": str(self.repository / name)})

    def mcp(self, tool, **arguments):
        return Call(f"mcp__plugin_beacon_beacon__{tool}", arguments)

    def skill(self, name):
        return Call("Skill", {"skill": name})

    def fork(self, session, prompt):
        self.run(*self.start, prompt, "--resume", session, "--fork-session")


class Codex(Agent):
    """In code mode, its default, the model calls tools from JavaScript and sees what that prints."""

    start = ("codex", "exec", "--json")

    def __init__(self, model, repository):
        super().__init__(model, repository, {"MOCK_API_KEY": "unused"})
        config = Path.home() / ".codex/config.toml"
        config.parent.mkdir()
        config.write_text(f"""\
model_provider = "mock"
approval_policy = "never"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false

[features]
apps = false
remote_plugin = false
daemon_auto_start = false
daemon_updates = false

[model_providers.mock]
name = "mock"
base_url = "{model.url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[projects.{json.dumps(str(repository))}]
trust_level = "trusted"
""")

    def install_plugin(self):
        self.run("codex", "plugin", "marketplace", "add", ROOT)
        self.run("codex", "plugin", "add", "beacon@beacon")
        # Unlike `beacon setup`, a plugin cannot make Codex wait for its server, and this model replies at once.
        config = Path.home() / ".codex/config.toml"
        config.write_text("mcp_optional_startup_grace_ms = 30000\n" + config.read_text())

    def shell(self, line):
        return self._call("exec_command", {"cmd": line, "yield_time_ms": 30000})

    def mcp(self, tool, **arguments):
        return self._call(f"mcp__beacon__{tool}", arguments)

    def fork(self, session, prompt):
        self.run(*self.start, "fork", session, prompt)

    def _call(self, tool, arguments):
        pragma = '// @exec: {"yield_time_ms": 60000}'
        return Call("exec", f"{pragma}\ntext(JSON.stringify(await tools.{tool}({json.dumps(arguments)})))")


class Copilot(Agent):
    start = ("copilot", "-p")

    def __init__(self, model, repository):
        variables = {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_MODEL": "mock-model"}
        variables |= {"COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1", "COPILOT_PROVIDER_API_KEY": "unused"}
        super().__init__(model, repository, variables)
        (Path.home() / ".copilot").mkdir()

    def install_plugin(self):
        self.run("copilot", "plugin", "marketplace", "add", ROOT)
        self.run("copilot", "plugin", "install", "beacon@beacon")

    def read(self, name):
        return Call("view", {"path": str(self.repository / name)})


class Gemini(Agent):
    """Without `--yolo`, which would offer the tools of any server."""

    start = ("gemini", "-m", GEMINI_MODEL, "-p")

    def __init__(self, model, repository):
        variables = {"GEMINI_API_KEY": "unused", "GOOGLE_GEMINI_BASE_URL": model.url}
        super().__init__(model, repository, variables | {"GEMINI_CLI_TRUST_WORKSPACE": "true"})
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "telemetry": {"enabled": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        config = Path.home() / ".gemini/settings.json"
        config.parent.mkdir()
        config.write_text(json.dumps(settings))


class OpenCode(Agent):
    start = ("opencode", "run")

    def __init__(self, model, repository):
        switches = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        variables = {f"OPENCODE_DISABLE_{name}": "1" for name in switches}
        super().__init__(model, repository, variables | {"npm_config_registry": f"{model.url}/npm/"})
        options = {"baseURL": f"{model.url}/v1", "apiKey": "unused"}
        provider = {"npm": "@ai-sdk/anthropic", "options": options, "models": {"model": {}}}
        config = Path.home() / ".config/opencode/opencode.json"
        config.parent.mkdir(parents=True)
        config.write_text(json.dumps({"model": "mock/model", "share": "disabled", "provider": {"mock": provider}}))

    def shell(self, line):
        return Call("bash", {"command": line, "description": "Run it"})

    def fork(self, session, prompt):
        self.run(*self.start, "--session", session, "--fork", prompt)


class Pi(Agent):
    start = ("pi", "--provider", "mock", "--model", "model", "-p")

    def __init__(self, model, repository):
        super().__init__(model, repository, {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0"})
        provider = {"baseUrl": model.url, "api": "anthropic-messages", "apiKey": "unused", "models": [{"id": "model"}]}
        config = Path.home() / ".pi/agent/models.json"
        config.parent.mkdir(parents=True)
        config.write_text(json.dumps({"providers": {"mock": provider}}))

    def shell(self, line):
        return Call("bash", {"command": line})

    def fork(self, session, prompt):
        self.run(*self.start, prompt, "--fork", session)
