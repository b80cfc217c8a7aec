"""What `opencode export` prints: `{info, messages: [{info, parts}]}`."""

from collections.abc import Iterator
from pathlib import Path

from beacon_core import Item, Record, guarded, read_json
from beacon_harness_opencode.conversation import Conversation


def read_export(path: Path) -> Iterator[Item]:
    match read_json(path):
        case {"info": {"id": _} as session, "messages": list(messages)}:
            conversation = Conversation(session)
        case _:
            return

    def convert(message: Record) -> Iterator[Item]:
        return conversation.message(message["info"].get("id"), message["info"], message["parts"])

    yield from conversation.opening()
    for number, message in enumerate(messages, 1):
        yield from guarded(convert, message, what=f"message {number}")
