"""Prompts typed mid-turn, in versions that store them nowhere but in `queue-operation` records.

From 2.1.6 to 2.1.36 at least, a prompt handed to the running turn is an `enqueue` with the text and then a
bare `remove`. One that waits for the next turn is a `dequeue`, and gets a `user` record. Later versions
also store a `queued_command` attachment, which is the better evidence.
"""

from collections import deque

from beacon_core import Event, Record, content_text
from beacon_harness_claude.prompts import classify, person_event

_LIMIT = 100


class PromptQueue:
    def __init__(self) -> None:
        self.delivered: list[Event] = []
        """Handed to the agent, and held back in case a record of their own follows."""
        self.was_used = False
        self._waiting: deque[tuple[str, str]] = deque(maxlen=_LIMIT)

    def apply(self, record: Record) -> None:
        operation, text = record["operation"], content_text(record.get("content"))
        if operation == "enqueue":
            self.was_used = True
            self._waiting.append((text, record.get("timestamp") or ""))
        elif operation == "popAll":  # The person took the text back to edit it.
            self._waiting.clear()
        elif operation in ("dequeue", "remove") and self._waiting:
            entry = next((each for each in self._waiting if each[0] == text), self._waiting[0])
            self._waiting.remove(entry)
            if operation == "remove":
                self._deliver(*entry)

    def recorded(self, text: str) -> None:
        """Forget a prompt that turned out to have a record of its own."""
        self.delivered = [event for event in self.delivered if event.text != text]

    def flush(self) -> list[Event]:
        events, self.delivered = self.delivered, []
        return events

    def _deliver(self, text: str, timestamp: str) -> None:
        meaning = classify(text)
        is_slash_command = text.startswith("/") and "/" not in text.split(maxsplit=1)[0][1:]
        if meaning and meaning[0] == "user_message" and not is_slash_command:
            self.delivered.append(person_event(meaning[1], timestamp, _key(text, timestamp)))


def _key(text: str, timestamp: str) -> str:
    """These records have no uuid; the time to the millisecond and the text identify a copy as well."""
    return f"queued:{timestamp}:{text}" if timestamp else ""
