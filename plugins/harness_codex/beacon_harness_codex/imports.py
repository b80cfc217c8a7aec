"""Sessions that Codex imported from Claude Code or Cursor (0.133; its `external-agent-migration` crate)."""

from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from beacon_core import Item, TraceInfo, guarded, read_json

TURN_PREFIX = "external-import-turn-"
_LEDGER = "external_agent_session_imports.json"


def original_of(rollout: Path, thread_id: str) -> Iterator[Item]:
    """The rollout does not name its original; a ledger in Codex's home does, by a file named after the session."""

    def look_up(ledger: Path) -> Iterator[Item]:
        for record in read_json(ledger)["records"]:
            if record["imported_thread_id"] == thread_id:
                yield TraceInfo(session_id=thread_id, imported_from=PureWindowsPath(record["source_path"]).stem)

    for folder in rollout.parents[:5]:
        if (folder / _LEDGER).is_file():
            yield from guarded(look_up, folder / _LEDGER, what=_LEDGER)
