"""An invented session as Codex records it, in the older format and the newer."""

from __future__ import annotations

import json
import random
from pathlib import Path
from typing import ClassVar

from corpus.session import Record, Session, skewed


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
