#!/usr/bin/env python3
"""Write a synthetic Claude Code and Codex history for benchmarks.

    make_corpus.py HOME --sessions N [--seed S] [--projects P] [--word W]

Half the sessions go to HOME/.claude/projects and half to HOME/.codex/sessions, the latter split
evenly between the older and the newer rollout format. Sizes are log-normal with a mean of about
500 kB. They ran in ten repositories, which are made in HOME/code. The same arguments give the same
bytes. A JSON summary goes to standard output, with planted terms that each occur in exactly one session.
With --word, a tenth of all words and identifiers are W.

With --projects the history is wide instead: short Claude Code sessions, shared evenly between P
repositories in HOME/code, in which a command fails and is repaired.

The record shapes follow real recordings, but the text is nonsense with a Zipf word distribution:
use it to measure speed, size and coverage, never ranking or lesson quality.
"""

from __future__ import annotations

import argparse
import base64
import json
import os
import random
import uuid
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import ClassVar, Literal

Record = dict[str, object]
Place = Literal["prompt", "error"]

MEAN_BYTES = 500_000
SIZE_SIGMA = 1.3
FIRST_DAY = datetime(2026, 3, 2, tzinfo=UTC)
SPAN_DAYS = 180
FAILURE_RATE = 0.25  # of test and build runs; reads and searches do not fail

COMMON = """the to a in of and is it for that this with not on be if we from as but when so then
should now test file error value name data type return result config user request path list check
update run add use set get new fix call function module string index key state client server
response query cache token session event handler context message field table schema build import
default option item count status time order service model route worker queue job retry timeout
batch stream buffer parse load save create delete read write send open close start stop init
validate format render fetch merge filter sort limit offset cursor page account invoice payment
customer migration column record payload header body version branch commit lock pool connection
socket thread task metric span logger fixture mock assert expected missing invalid empty before
after because instead only still already first last each every without between""".split()  # noqa: SIM905
SYLLABLES = [c + v + e for c in "bcdfghklmnprstv" for v in "aeiou" for e in ("", "n", "r", "l")]
DIRECTORIES = ["api", "auth", "core", "db", "jobs", "models", "net", "store", "sync", "ui", "util", "worker"]


@dataclass(frozen=True)
class Stack:
    """What one language's files, commands and failures look like. Each ``%s`` takes a word."""

    suffix: str
    code: tuple[str, ...]
    checks: tuple[str, ...]
    log: tuple[str, ...]
    failures: tuple[tuple[str, str], ...]  # (error text, command that repairs it)


PYTHON = Stack(
    ".py",
    ("def %s(%s, %s=None):", "    %s = self.%s(%s)", "    if not %s.%s:", "        return %s",
     "    for %s in %s.%s():", "from %s.%s import %s", "    # %s %s %s %s %s",
     '        raise ValueError("%s %s %s")', ""),
    ("uv run pytest -x tests/test_%s.py", "uv run pytest -k %s", "uv run mypy src/%s"),
    ("tests/test_%s.py::test_%s PASSED", "INFO     %s.%s: %s %s %s", "DEBUG    %s %s=%s"),
    (("E   ModuleNotFoundError: No module named '%s'", "uv sync --all-extras"),
     ('psycopg.errors.UndefinedTable: relation "%s" does not exist', "uv run alembic upgrade head"),
     ("E   AttributeError: 'NoneType' object has no attribute '%s'", "")),
)  # fmt: skip
TYPESCRIPT = Stack(
    ".ts",
    ("export async function %s(%s: %s) {", "  const %s = await %s.%s(%s);", "  if (!%s?.%s) {",
     "    return { %s, %s };", "  }", "}", 'import { %s } from "../%s/%s";', "  // %s %s %s %s",
     '    throw new Error("%s %s");', ""),
    ("pnpm vitest run %s", "pnpm tsc --noEmit -p packages/%s", "pnpm --filter %s build"),
    (" ✓ src/%s/%s.test.ts > %s %s", "transforming %s/%s.ts", "stdout | %s %s %s"),
    (("Error: Cannot find module '@app/%s'", "pnpm install --frozen-lockfile"),
     ("error TS2305: Module './generated' has no exported member '%s'.", "pnpm codegen"),
     ("TypeError: Cannot read properties of undefined (reading '%s')", "")),
)  # fmt: skip
GO = Stack(
    ".go",
    ("func (s *%s) %s(ctx context.Context, %s string) error {", "\t%s, err := s.%s.%s(ctx)",
     "\tif err != nil {", '\t\treturn fmt.Errorf("%s %s: %%w", err)', "\t}", "}",
     "\tfor _, %s := range %s.%s {", "// %s %s %s %s %s", ""),
    ("go test ./internal/%s/...", "go test -race -run %s ./...", "make build-%s"),
    ("=== RUN   Test_%s/%s", "--- PASS: Test_%s (0.01s)", "    %s_test.go:41: %s %s %s"),
    (("missing go.sum entry for module providing package example.com/%s", "go mod tidy"),
     ("%s: dial tcp 127.0.0.1:5432: connect: connection refused", "docker compose up -d db"),
     ("./server.go:88:14: undefined: %s", "")),
)  # fmt: skip
PROJECTS = {
    "billing-api": PYTHON, "storefront": TYPESCRIPT, "gateway": GO, "etl": PYTHON,
    "admin-ui": TYPESCRIPT, "scheduler": GO, "ranker": PYTHON, "design-kit": TYPESCRIPT,
    "infra-cli": GO, "docs-tools": PYTHON,
}  # fmt: skip


def zipf_table(items: Sequence[str], scale: int) -> list[str]:
    """Repeat item ``r`` about ``scale / r`` times, so that a uniform draw follows Zipf's law."""
    table: list[str] = []
    for rank, item in enumerate(items, 1):
        table += [item] * max(1, round(scale / rank))
    return table


def skewed(rng: random.Random, median: float, cap: int) -> int:
    """Draw a log-normal count between 1 and ``cap``."""
    return max(1, min(cap, round(median * rng.lognormvariate(0, 0.9))))


@dataclass(frozen=True)
class Project:
    """One repository; the three lists are Zipf tables."""

    name: str
    stack: Stack
    words: list[str]
    names: list[str]
    files: list[str]
    parent: str = "/home/dev"

    @property
    def cwd(self) -> str:
        return f"{self.parent}/{self.name}"


def make_projects(rng: random.Random) -> list[Project]:
    """Build projects that share prose words but have their own identifiers and paths."""
    coined = ["".join(rng.choices(SYLLABLES, k=rng.randint(2, 3))) for _ in range(30_000)]
    vocabulary = list(dict.fromkeys(COMMON + coined))
    words = zipf_table(vocabulary, 30_000)
    stems = vocabulary[COMMON.index("test") :]
    stem_table = zipf_table(stems, 30_000)
    projects = []
    for name, stack in PROJECTS.items():
        names = []
        for _ in range(20_000):
            head, *rest = rng.choices(stem_table, k=rng.choice((1, 2, 2, 3)))
            tail = [f"_{part}" if stack is PYTHON else part.title() for part in rest]
            names.append(head + "".join(tail))
        names = list(dict.fromkeys(names))
        files = [f"src/{rng.choice(DIRECTORIES)}/{stem}{stack.suffix}" for stem in names[:400]]
        projects.append(Project(name, stack, words, zipf_table(names, 15_000), zipf_table(files, 400)))
    return projects


@dataclass
class Plant:
    """A term found in one session only; ``offset`` is its position in the prompt or output."""

    term: str
    where: Place
    deep: bool  # whether a long stretch of text comes before it
    harness: str = ""
    session: str = ""
    cwd: str = ""
    file: str = ""
    offset: int = -1


@dataclass
class Summary:
    """What was written. ``tool_output_bytes`` counts whole lines that hold a tool's result."""

    seed: int
    sessions: int = 0
    bytes: int = 0
    tool_output_bytes: int = 0
    records: int = 0
    prompts: int = 0
    commands: int = 0
    failed_commands: int = 0
    planted: list[Plant] = field(default_factory=list)
    by_folder: dict[str, int] = field(default_factory=dict)  # sessions in each repository


class Session(ABC):
    """Plays one invented session; a subclass records it in a harness's format."""

    harness: str

    def __init__(self, rng: random.Random, project: Project, summary: Summary) -> None:
        self.rng, self.project, self.summary = rng, project, summary
        self.start = self.now = FIRST_DAY + timedelta(seconds=rng.uniform(0, SPAN_DAYS * 86_400))
        self.id = self.new_uuid()
        self.branch = rng.choice(("main", "main", self.fill("fix/%s"), self.fill("feat/%s")))
        self.lines: list[bytes] = []
        self.size = 0

    @abstractmethod
    def path(self) -> Path:
        """Return the transcript's path, relative to HOME."""

    @abstractmethod
    def prompt(self, text: str) -> None: ...

    @abstractmethod
    def think(self) -> None: ...

    @abstractmethod
    def say(self, text: str, *, final: bool = False) -> None: ...

    @abstractmethod
    def shell(self, command: str, output: str, exit_code: int) -> None: ...

    @abstractmethod
    def read(self, file: str, content: str) -> None: ...

    @abstractmethod
    def edit(self, file: str, old: str, new: str) -> None: ...

    def emit(self, record: Record, *, tool_output: bool = False) -> None:
        line = json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
        self.lines.append(line)
        self.size += len(line)
        self.summary.tool_output_bytes += len(line) * tool_output

    def save(self, home: Path) -> None:
        path = home / self.path()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(self.lines))
        os.utime(path, (self.now.timestamp(),) * 2)

    def tick(self) -> str:
        self.now += timedelta(seconds=self.rng.expovariate(0.4))
        return self.now.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def new_uuid(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))

    def opaque(self, length: int) -> str:
        return base64.b64encode(self.rng.randbytes(length), b"Aa").decode()[:length]

    def fill(self, template: str) -> str:
        return template % tuple(self.rng.choices(self.project.names, k=template.count("%s")))

    def block(self, templates: Sequence[str], lines: int) -> str:
        return self.fill("\n".join(self.rng.choices(templates, k=lines)))

    def file(self) -> str:
        return self.rng.choice(self.project.files)

    def prose(self, length: int) -> str:
        words = self.rng.choices(self.project.words, k=length + 3)
        for at in range(7, len(words), 13):
            words[at] = self.fill("`%s`.") if at % 3 else self.file()
        return words[0].title() + " " + " ".join(words[1:]).rstrip(".") + "."

    def run(self, command: str, output: str, exit_code: int = 0) -> None:
        self.summary.commands += 1
        self.summary.failed_commands += exit_code != 0
        self.shell(command, output, exit_code)

    def ask(self, plant: Plant | None = None) -> None:
        text = self.prose(600 if plant and plant.deep else skewed(self.rng, 22, 600))
        if plant:
            text += f" Also look at {plant.term} please."
            plant.offset = text.index(plant.term)
        self.summary.prompts += 1
        self.now += timedelta(seconds=self.rng.expovariate(1 / 120))
        self.prompt(text)

    def change(self) -> None:
        old, new = (self.block(self.project.stack.code, skewed(self.rng, 6, 80)) for _ in "ab")
        self.edit(self.file(), old, new)

    def check(self, plant: Plant | None = None) -> None:
        """Run a test or build. A failure is followed by its repair and a passing rerun."""
        rng, stack = self.rng, self.project.stack
        command = self.fill(rng.choice(stack.checks))
        if plant or rng.random() < FAILURE_RATE:
            error, repair = rng.choice(stack.failures)
            length = (300 if plant.deep else 2) if plant else skewed(rng, 30, 500)
            message = error % plant.term if plant else self.fill(error)
            output = f"{self.block(stack.log, length)}\n{self.file()}:{rng.randint(1, 400)}:\n"
            output += f"{message}\nFAIL"
            if plant:
                plant.offset = output.index(plant.term)
            self.run(command, output, rng.choice((1, 1, 1, 2)))
            self.say(self.prose(skewed(rng, 18, 120)))
            if repair:
                self.run(repair, self.prose(12))
            else:
                self.change()
        count = skewed(rng, 35, 500)
        self.run(command, f"{self.block(stack.log, count)}\n{count} passed in {rng.random():.2f}s")

    def step(self) -> None:
        rng, code = self.rng, self.project.stack.code
        if rng.random() < 0.3:
            self.think()
        if rng.random() < 0.25:
            self.say(self.prose(skewed(rng, 18, 120)))
        roll = rng.random()
        if roll < 0.42:
            self.read(self.file(), self.block(code, skewed(rng, 160, 1_200)))
        elif roll < 0.60:
            hits = self.block(code, skewed(rng, 30, 350)).splitlines()
            listing = "\n".join(f"{self.file()}:{rng.randint(1, 600)}:{hit}" for hit in hits)
            self.run(self.fill("rg -n '%s|%s' src"), listing)
        elif roll < 0.66:
            count = skewed(rng, 15, 100)
            log = "\n".join(f"{rng.getrandbits(28):07x} {self.prose(4)}" for _ in range(count))
            self.run(f"git log --oneline -{count}", log)
        elif roll < 0.82:
            self.change()
        else:
            self.check()

    def play(self, target_bytes: int, plants: Sequence[Plant]) -> None:
        """Record turns until the transcript reaches about ``target_bytes``."""
        waiting = list(plants)
        while True:
            plant = waiting.pop() if waiting else None
            self.ask(plant if plant and plant.where == "prompt" else None)
            for _ in range(skewed(self.rng, 7, 80)):
                self.step()
                if self.size >= target_bytes:
                    break
            if plant and plant.where == "error":
                self.check(plant)
            self.say(self.prose(skewed(self.rng, 90, 700)), final=True)
            if self.size >= target_bytes and not waiting:
                return


class ClaudeSession(Session):
    """Claude Code 2.1: one content block a line, tool output repeated in ``toolUseResult``."""

    harness = "claude"
    parent: str | None = None
    reply_id = ""  # shared by the lines of one model reply

    def path(self) -> Path:
        return Path(".claude/projects", self.project.cwd.replace("/", "-"), f"{self.id}.jsonl")

    def entry(self, kind: str, body: Record, own_id: str = "") -> None:
        parent, self.parent = self.parent, own_id or self.new_uuid()
        record: Record = {
            "parentUuid": parent, "isSidechain": False, "type": kind, **body,
            "uuid": self.parent, "timestamp": self.tick(), "userType": "external",
            "entrypoint": "cli", "cwd": self.project.cwd, "sessionId": self.id,
            "version": "2.1.128", "gitBranch": self.branch,
        }  # fmt: skip
        self.emit(record, tool_output="toolUseResult" in body)

    def assistant(self, block: Record, stop_reason: str = "tool_use") -> None:
        self.reply_id = self.reply_id or self.opaque(22)
        usage = {
            "input_tokens": 3, "cache_creation_input_tokens": self.rng.randint(100, 4_000),
            "cache_read_input_tokens": 15_000 + self.size // 12 % 160_000,
            "output_tokens": self.rng.randint(20, 900), "service_tier": "standard",
        }  # fmt: skip
        message = {
            "model": "claude-sonnet-4-6", "id": f"msg_01{self.reply_id}", "type": "message",
            "role": "assistant", "content": [block], "stop_reason": stop_reason,
            "stop_sequence": None, "usage": usage,
        }  # fmt: skip
        self.entry("assistant", {"message": message, "requestId": f"req_01{self.reply_id[::-1]}"})

    def tool(self, name: str, arguments: Record, result: Record, detail: object) -> None:
        call = f"toolu_01{self.opaque(22)}"
        self.assistant({"type": "tool_use", "id": call, "name": name, "input": arguments})
        self.reply_id = ""
        content = [{"tool_use_id": call, "type": "tool_result", **result}]
        self.entry("user", {
            "message": {"role": "user", "content": content},
            "toolUseResult": detail, "sourceToolAssistantUUID": self.parent,
        })  # fmt: skip

    def prompt(self, text: str) -> None:
        own_id, self.reply_id = self.new_uuid(), ""
        snapshot = {"messageId": own_id, "trackedFileBackups": {}, "timestamp": self.tick()}
        self.emit({
            "type": "file-history-snapshot", "messageId": own_id, "snapshot": snapshot,
            "isSnapshotUpdate": False,
        })  # fmt: skip
        body: Record = {"message": {"role": "user", "content": text}, "permissionMode": "default"}
        self.entry("user", body, own_id)

    def think(self) -> None:
        text = self.prose(skewed(self.rng, 45, 600))
        self.assistant({"type": "thinking", "thinking": text, "signature": self.opaque(400)})

    def say(self, text: str, *, final: bool = False) -> None:
        self.assistant({"type": "text", "text": text}, "end_turn" if final else "tool_use")
        if final:
            duration = self.rng.randint(5_000, 400_000)
            self.entry("system", {"subtype": "turn_duration", "durationMs": duration})

    def shell(self, command: str, output: str, exit_code: int) -> None:
        detail: object = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
        if exit_code:
            output = f"Exit code {exit_code}\n{output}"
            detail = f"Error: {output}"
        arguments: Record = {"command": command, "description": self.prose(2)}
        self.tool("Bash", arguments, {"content": output, "is_error": exit_code != 0}, detail)

    def read(self, file: str, content: str) -> None:
        path, lines = f"{self.project.cwd}/{file}", content.split("\n")
        numbered = "\n".join([f"{number}\t{line}" for number, line in enumerate(lines, 1)])
        detail = {
            "filePath": path, "content": content, "numLines": len(lines), "startLine": 1,
            "totalLines": len(lines),
        }  # fmt: skip
        self.tool("Read", {"file_path": path}, {"content": numbered}, {"type": "text", "file": detail})

    def edit(self, file: str, old: str, new: str) -> None:
        path, removed, added = f"{self.project.cwd}/{file}", old.split("\n"), new.split("\n")
        rest = self.block(self.project.stack.code, skewed(self.rng, 140, 1_200))
        hunk = {
            "oldStart": 1, "oldLines": len(removed), "newStart": 1, "newLines": len(added),
            "lines": [f"-{line}" for line in removed] + [f"+{line}" for line in added],
        }  # fmt: skip
        self.tool(
            "Edit",
            {"replace_all": False, "file_path": path, "old_string": old, "new_string": new},
            {"content": f"The file {path} has been updated successfully."},
            {"filePath": path, "oldString": old, "newString": new, "originalFile": f"{old}\n{rest}",
             "structuredPatch": [hunk], "userModified": False, "replaceAll": False},
        )  # fmt: skip


class CodexSession(Session):
    """Older Codex rollout: messages appear twice; the exit code is only in the output text."""

    harness = "codex"
    meta: ClassVar[Record] = {"cli_version": "0.128.0"}
    turn = ""
    tokens = 0

    def path(self) -> Path:
        name = f"rollout-{self.start:%Y-%m-%dT%H-%M-%S}-{self.id}.jsonl"
        return Path(".codex/sessions", f"{self.start:%Y/%m/%d}", name)

    def new_uuid(self) -> str:
        """Return a version 7 UUID, whose first 48 bits are the time."""
        clock = f"{int(self.now.timestamp() * 1000):012x}"
        return f"{clock[:8]}-{clock[8:]}-7{super().new_uuid()[15:]}"

    def envelope(self) -> Record:
        return {"timestamp": self.tick()}

    def entry(self, kind: str, payload: Record, *, tool_output: bool = False) -> None:
        self.emit({**self.envelope(), "type": kind, "payload": payload}, tool_output=tool_output)

    def echo_prompt(self, text: str) -> None:
        self.entry("event_msg", {"type": "user_message", "message": text, "images": []})

    def echo_reply(self, text: str, phase: str) -> None:
        self.entry("event_msg", {"type": "agent_message", "message": text, "phase": phase})

    def echo_tool(self, item: Record) -> None:
        """Record nothing: this format has no second copy of a tool's result."""

    def message(self, role: str, text: str, **extra: object) -> None:
        content = [{"type": "output_text" if role == "assistant" else "input_text", "text": text}]
        self.entry("response_item", {"type": "message", "role": role, "content": content, **extra})

    def count_tokens(self) -> None:
        def usage(tokens: int) -> Record:
            return {
                "input_tokens": tokens, "cached_input_tokens": tokens * 9 // 10,
                "output_tokens": tokens // 200, "reasoning_output_tokens": tokens // 500,
                "total_tokens": tokens + tokens // 200,
            }  # fmt: skip

        last = 9_000 + self.size // 6 % 220_000
        self.tokens += last
        info = {
            "total_token_usage": usage(self.tokens), "last_token_usage": usage(last),
            "model_context_window": 258_400,
        }  # fmt: skip
        self.entry("event_msg", {"type": "token_count", "info": info, "rate_limits": None})

    def open(self) -> None:
        project = self.project
        git = {
            "commit_hash": self.rng.randbytes(20).hex(), "branch": self.branch,
            "repository_url": f"https://example.com/acme/{project.name}.git",
        }  # fmt: skip
        instructions = " ".join(random.Random(0).choices(project.words, k=1_800))
        self.entry("session_meta", {
            "id": self.id, "timestamp": self.tick(), "cwd": project.cwd, "originator": "codex-tui",
            **self.meta, "source": "cli", "model_provider": "openai",
            "base_instructions": {"text": instructions}, "git": git,
        })  # fmt: skip

    def prompt(self, text: str) -> None:
        first, cwd = not self.lines, self.project.cwd
        if first:
            self.open()
        self.turn = self.new_uuid()
        self.entry("event_msg", {
            "type": "task_started", "turn_id": self.turn, "model_context_window": 258_400,
        })  # fmt: skip
        if first:  # text the harness injects; none of it is a prompt
            tag = "permissions instructions"
            self.message("developer", f"<{tag}>\n{self.prose(60)}\n</{tag}>")
            tag = "environment_context"
            self.message("user", f"<{tag}>\n  <cwd>{cwd}</cwd>\n  <shell>bash</shell>\n</{tag}>")
        self.entry("turn_context", {
            "turn_id": self.turn, "cwd": cwd, "approval_policy": "on-request",
            "sandbox_policy": {"type": "workspace-write", "network_access": False},
            "model": "gpt-5.4", "effort": "medium", "summary": "auto",
        })  # fmt: skip
        self.message("user", text)
        self.echo_prompt(text)

    def think(self) -> None:
        secret = "gAAAAAB" + self.opaque(skewed(self.rng, 1_100, 9_000))
        self.entry("response_item", {
            "type": "reasoning", "summary": [], "content": None, "encrypted_content": secret,
        })  # fmt: skip

    def say(self, text: str, *, final: bool = False) -> None:
        phase = "final_answer" if final else "commentary"
        self.echo_reply(text, phase)
        self.message("assistant", text, phase=phase)
        if final:
            self.count_tokens()
            self.entry("event_msg", {
                "type": "task_complete", "turn_id": self.turn, "last_agent_message": text,
            })  # fmt: skip

    def tool(self, kind: str, request: Record, output: object, item: Record) -> None:
        call = f"call_{self.opaque(24)}"
        self.entry("response_item", {"type": kind, **request, "call_id": call})
        self.echo_tool({"id": call, **item})
        result: Record = {"type": f"{kind}_output", "call_id": call, "output": output}
        self.entry("response_item", result, tool_output=True)
        self.count_tokens()

    def shell(self, command: str, output: str, exit_code: int) -> None:
        arguments = {"cmd": command, "workdir": self.project.cwd, "yield_time_ms": 1_000}
        banner = (
            f"Chunk ID: {self.rng.getrandbits(24):06x}\n"
            f"Wall time: {self.rng.random():.4f} seconds\n"
            f"Process exited with code {exit_code}\n"
            f"Original token count: {len(output) // 4}\nOutput:\n"
        )
        encoded = json.dumps(arguments, separators=(",", ":"))
        request: Record = {"name": "exec_command", "arguments": encoded}
        self.tool("function_call", request, banner + output, {})

    def read(self, file: str, content: str) -> None:
        lines = content.count("\n") + 1
        self.run(f"sed -n '1,{lines}p' {file}", content)

    def edit(self, file: str, old: str, new: str) -> None:
        removed, added = old.replace("\n", "\n-"), new.replace("\n", "\n+")
        patch = f"*** Begin Patch\n*** Update File: {file}\n@@\n-{removed}\n+{added}\n*** End Patch"
        report = f"Success. Updated the following files:\nM {file}\n"
        diff = f"@@\n-{removed}\n+{added}\n"
        change = {"type": "update", "unified_diff": diff, "move_path": None}
        item: Record = {
            "type": "FileChange", "changes": {f"{self.project.cwd}/{file}": change},
            "status": "completed", "stdout": report, "stderr": "",
        }  # fmt: skip
        request: Record = {"status": "completed", "name": "apply_patch", "input": patch}
        output = f"Exit code: 0\nWall time: 0 seconds\nOutput:\n{report}"
        self.tool("custom_tool_call", request, output, item)


class PaginatedCodexSession(CodexSession):
    """Newer Codex rollout: ``item_completed`` events repeat every message and tool result."""

    meta: ClassVar[Record] = {"cli_version": "0.177.3", "history_mode": "paginated"}

    def envelope(self) -> Record:
        return {**super().envelope(), "ordinal": len(self.lines)}

    def completed(self, item: Record, *, tool_output: bool = False) -> None:
        clock = int(self.now.timestamp() * 1000)
        payload: Record = {
            "type": "item_completed", "thread_id": self.id, "turn_id": self.turn, "item": item,
            "started_at_ms": clock, "completed_at_ms": clock,
        }  # fmt: skip
        self.entry("event_msg", payload, tool_output=tool_output)

    def echo_prompt(self, text: str) -> None:
        content = [{"type": "text", "text": text, "text_elements": []}]
        self.completed({"type": "UserMessage", "id": self.new_uuid(), "content": content})

    def echo_reply(self, text: str, phase: str) -> None:
        self.completed({
            "type": "AgentMessage", "id": f"msg_{self.rng.randbytes(12).hex()}",
            "content": [{"type": "Text", "text": text}], "phase": phase,
        })  # fmt: skip

    def echo_tool(self, item: Record) -> None:
        self.completed(item, tool_output=True)

    def shell(self, command: str, output: str, exit_code: int) -> None:
        """Run the command from a script: only the event, not the output, has the exit code."""
        arguments = json.dumps({"cmd": command, "workdir": self.project.cwd})
        script = f"const r = await tools.exec_command({arguments});\ntext(r.output);"
        banner = f"Script completed\nWall time {self.rng.random():.1f} seconds\nOutput:\n"
        parts = [{"type": "input_text", "text": text} for text in (banner, output)]
        item: Record = {
            "type": "CommandExecution", "id": f"exec-{self.new_uuid()}",
            "command": ["/bin/bash", "-lc", command],
            "cwd": f"file://{self.project.cwd}", "source": "unified_exec_startup",
            "parsed_cmd": [{"type": "unknown", "cmd": command}],
            "status": "failed" if exit_code else "completed", "aggregated_output": output,
            "exit_code": exit_code, "duration": {"secs": 0, "nanos": self.rng.randrange(10**9)},
        }  # fmt: skip
        request: Record = {"status": "completed", "name": "exec", "input": script}
        self.tool("custom_tool_call", request, parts, item)


def plan_plants(rng: random.Random, sessions: int) -> dict[int, list[Plant]]:
    """Map session numbers to terms: per harness, a shallow and a deep one in each place.

    Terms start with "zq", which no other word does.
    """
    places: tuple[Place, ...] = ("prompt", "error")
    plan: dict[int, list[Plant]] = {}
    syllables = iter(rng.sample(SYLLABLES, 32))
    for parity in range(min(2, sessions)):
        for where in places:
            for deep in (False, True):
                term = "zq" + "".join(next(syllables) for _ in range(4))
                number = rng.randrange(parity, sessions, 2)
                plan.setdefault(number, []).append(Plant(term, where, deep))
    return plan


def on_disk(project: Project, home: Path) -> Project:
    """Make a repository for the project in ``home``, and return the project as it is there."""
    project = replace(project, parent=str(home.absolute() / "code"))
    (git := Path(project.cwd, ".git")).mkdir(parents=True)
    (git / "HEAD").write_text("ref: refs/heads/main\n")
    (git / "config").write_text(f'[remote "origin"]\n\turl = https://example.com/acme/{project.name}.git\n')
    return project


def dense_in(word: str, project: Project) -> Project:
    """Return the project with ``word`` as a tenth of its words and identifiers."""
    words, names = ([*table, *[word] * (len(table) // 9)] for table in (project.words, project.names))
    return replace(project, words=words, names=names)


def write_corpus(home: Path, sessions: int, seed: int, word: str) -> Summary:
    """Write ``sessions`` transcripts under ``home`` and describe them."""
    rng = random.Random(seed)
    summary = Summary(seed)
    projects = [on_disk(dense_in(word, each) if word else each, home) for each in make_projects(rng)]
    popularity = [1 / rank for rank in range(1, len(projects) + 1)]
    weights = [rng.lognormvariate(0, SIZE_SIGMA) for _ in range(sessions)]
    scale = MEAN_BYTES * sessions / sum(weights)
    plan = plan_plants(rng, sessions)
    formats = (ClaudeSession, PaginatedCodexSession, ClaudeSession, CodexSession)
    for number, weight in enumerate(weights):
        session = formats[number % len(formats)](rng, rng.choices(projects, popularity)[0], summary)
        plants = plan.get(number, [])
        session.play(round(weight * scale), plants)
        session.save(home)
        for plant in plants:
            plant.harness, plant.session = session.harness, session.id
            plant.cwd, plant.file = session.project.cwd, session.path().as_posix()
        summary.planted += plants
        summary.by_folder[session.project.cwd] = summary.by_folder.get(session.project.cwd, 0) + 1
        summary.sessions += 1
        summary.bytes += session.size
        summary.records += len(session.lines)
    return summary


def write_wide_corpus(home: Path, sessions: int, seed: int, repositories: int) -> Summary:
    """All of a repository's sessions meet the same failure, so each repository has something to suggest."""
    rng = random.Random(seed)
    summary = Summary(seed)
    kinds = make_projects(rng)
    for number in range(repositories):
        kind = kinds[number % len(kinds)]
        project = on_disk(replace(kind, name=f"{kind.name}{number}"), home)
        word = rng.choice(project.names)
        command = project.stack.checks[0].replace("%s", word)
        error, repair = next(each for each in project.stack.failures if each[1])
        for _ in range(number, sessions, repositories):
            session = ClaudeSession(rng, project, summary)
            session.ask()
            session.run(command, f"{error % word}\nFAIL", 1)
            session.run(repair, "done")
            session.run(command, "12 passed in 0.31s")
            session.say(session.prose(10), final=True)
            session.save(home)
            summary.sessions += 1
            summary.bytes += session.size
            summary.records += len(session.lines)
    return summary


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a synthetic Claude Code and Codex history.")
    parser.add_argument("home", type=Path, metavar="HOME", help="a throwaway home directory")
    parser.add_argument("--sessions", type=int, required=True, metavar="N")
    parser.add_argument("--seed", type=int, default=1, metavar="S")
    parser.add_argument("--projects", type=int, metavar="P")
    parser.add_argument("--word", default="", metavar="W")
    args = parser.parse_args()
    if args.sessions < 1 or (args.projects is not None and args.projects < 1):
        parser.error("--sessions and --projects must be at least 1")
    for store in (".claude", ".codex"):
        if (args.home / store).exists():
            parser.error(f"{args.home / store} exists; refusing to mix with another history")
    if args.projects:
        summary = write_wide_corpus(args.home, args.sessions, args.seed, args.projects)
    else:
        summary = write_corpus(args.home, args.sessions, args.seed, args.word)
    print(json.dumps(asdict(summary), indent=2))


if __name__ == "__main__":
    main()
