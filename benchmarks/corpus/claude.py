"""An invented session as Claude Code records it."""

from __future__ import annotations

from pathlib import Path

from corpus.session import Record, Session, skewed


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
