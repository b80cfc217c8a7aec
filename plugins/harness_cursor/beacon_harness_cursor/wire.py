"""Cursor's protobuf messages, read by field number. The numbers are those of `agent.v1` in @cursor/sdk 1.5.3."""

from collections import defaultdict
from typing import Any

from google.protobuf.empty_pb2 import Empty  # type: ignore[import-untyped]
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from google.protobuf.unknown_fields import UnknownFieldSet  # type: ignore[import-untyped]

# ConversationStateStructure: a chat's root.
ROOT_MESSAGES, ROOT_TURNS, ROOT_ONLY_ARCHIVE, ROOT_ARCHIVES = 1, 8, 11, 13
# ConversationSummaryArchive
ARCHIVE_MESSAGES, ARCHIVE_WINDOW_TAIL, ARCHIVE_SUMMARY = 1, 3, 4
# ConversationTurnStructure, and the AgentConversationTurnStructure in it
TURN_OF_AGENT, TURN_PROMPT = 1, 1
# UserMessage
PROMPT_TEXT, PROMPT_SIMULATED, PROMPT_REASON, PROMPT_TEXT_BLOB = 1, 5, 9, 18


class Message:
    """Raises `ValueError` if `data` is not protobuf, and `TypeError` when a field is of another type."""

    def __init__(self, data: bytes) -> None:
        try:
            parsed = Empty.FromString(data)
        except DecodeError as error:
            raise ValueError("not a protobuf message") from error
        self._fields: dict[int, list[Any]] = defaultdict(list)
        for field in UnknownFieldSet(parsed):
            self._fields[field.field_number].append(field.data)

    def ids(self, field: int) -> list[str]:
        """The blobs that a field names."""
        return [bytes.hex(each) for each in self._fields[field] if each]

    def data(self, field: int) -> bytes:
        return b"".join(self._fields[field][-1:])

    def number(self, field: int) -> int:
        return int(sum(self._fields[field][-1:]))
