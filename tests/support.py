"""Building histories, repositories and plugins for tests, and running Beacon on them."""

import json
import os
import random
import shutil
import string
import subprocess
import sys
import textwrap
import uuid
from pathlib import Path

from click.testing import CliRunner

from beacon_core.cli import tree
from beacon_core.system import output

ROOT = Path(__file__).parent.parent
BEACON = [sys.executable, "-m", "beacon_core"]


def run(*arguments, input=None, code=0):
    """Run a command in this process."""
    output._said.clear()
    tree._plugin_commands.cache_clear()
    result = CliRunner().invoke(tree.root, [str(each) for each in arguments], input=input, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def ask(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


def spawn(*arguments, code=0, prefix=(), **options):
    """Run a command in a new process, which also sees plugins made by `install_plugin`."""
    done = subprocess.run(
        [*prefix, *BEACON, *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=120, **options
    )
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done


def without_root():
    """A command prefix under which file permissions apply even to root."""
    if os.geteuid():
        return []
    return ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"]


def install_plugin(monkeypatch, name, source, requires="beacon-core"):
    site = Path.home() / "site"
    info = site / f"{name}-1.0.dist-info"
    info.mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\nRequires-Dist: {requires}\n")
    (info / "entry_points.txt").write_text(f"[beacon.plugins]\n{name} = {name}\n")
    (site / f"{name}.py").write_text("from beacon_core import *\n" + textwrap.dedent(source))
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


def git(folder, *arguments):
    identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
    subprocess.run(["git", "-C", folder, *identity, *map(str, arguments)], check=True, capture_output=True)


def repository(name="shop", remote=None):
    folder = Path.home() / name
    folder.mkdir(parents=True)
    git(folder, "init", "-b", "main")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def fake_token(seed=0):
    return "gh" + "p_" + "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=36))


def lay_recordings(*harnesses):
    for harness in harnesses:
        folder = {"claude": "projects", "codex": "sessions"}[harness]
        fixtures = ROOT / "plugins" / f"harness_{harness}" / "tests" / "fixtures" / "current"
        shutil.copytree(fixtures / folder, Path.home() / f".{harness}" / folder)


def stored_bytes():
    """Everything under ~/.beacon but the person's own config, with the index's compressed events unpacked too."""
    from beacon_core.traces import chunks
    from beacon_core.traces.index import Index

    paths = (Path.home() / ".beacon").rglob("*")
    data = b"".join(path.read_bytes() for path in paths if path.is_file() and path.name != "config.toml")
    index = Index.open(Path.home() / ".beacon/endpoint/trace-index.db")
    data += repr([chunks.unpack(blob) for (blob,) in index.query("SELECT data FROM chunks")]).encode()
    index.close()
    return data


class Session:
    """A Claude Code transcript, written a record at a time."""

    def __init__(self, cwd, prompt="Fix the build", name=None, day="2026-03-01", branch="main"):
        self.name = name or str(uuid.uuid4())
        self.id = f"session:claude_code:{self.name}"
        self.path = Path.home() / ".claude/projects/any" / f"{self.name}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._common = {"sessionId": self.name, "gitBranch": branch} | ({"cwd": str(cwd)} if cwd else {})
        self._day = day
        self._count = 0
        self.prompt(prompt)

    def prompt(self, text):
        return self._write("user", text)

    def reply(self, text):
        return self._write("assistant", [{"type": "text", "text": text}])

    def tool(self, name, arguments, output="", error=False):
        call = f"toolu_{uuid.uuid4().hex}"
        self._write("assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}])
        return self._write("user", [{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": error}])

    def command(self, line, output="", code=0):
        return self.tool("Bash", {"command": line}, f"Exit code {code}\n{output}" if code else output, bool(code))

    def edit(self, path, old="a", new="b"):
        return self.tool("Edit", {"file_path": str(path), "old_string": old, "new_string": new}, "Updated.")

    def _write(self, role, content):
        self._count += 1
        record = self._common | {
            "type": role,
            "uuid": str(uuid.uuid4()),
            "timestamp": f"{self._day}T10:{self._count // 60 % 60:02}:{self._count % 60:02}.000Z",
            "message": {"role": role, "content": content},
        }
        with self.path.open("a") as stream:
            stream.write(json.dumps(record) + "\n")
        return self


def propose(session, title="Run make generate before pytest", body="The tests import generated code.", *more):
    arguments = ("--trace", session.id, "--kind", "workflow", "--title", title, "--body", body, *more)
    return ask("memory", "candidates", "create", *arguments)


def remember(session, *lesson):
    return ask("memory", "candidates", "approve", propose(session, *lesson)["id"])["memory"]
