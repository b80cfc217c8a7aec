"""Applying every redactor to a text."""

from collections.abc import Iterable

from beacon_core.errors import BeaconError
from beacon_core.interfaces import Redactor
from beacon_core.text.cleaning import plain

MARKER = "[REDACTED]"


class RedactionError(BeaconError):
    """A redactor failed, so the text must go nowhere."""


class Redaction:
    """A callable that returns text fit to store or, with `outbound`, fit to leave the machine."""

    def __init__(self, redactors: Iterable[Redactor], *, outbound: bool = False) -> None:
        self._redactors = [each for each in redactors if outbound or not each.outbound_only]
        self.versions = frozenset(f"{each.name}={each.version}" for each in self._redactors)

    def __call__(self, text: str) -> str:
        if not text:
            return text
        # Colour codes go first, since they can split a secret.
        text = plain(text)
        spans: list[tuple[int, int]] = []
        for redactor in self._redactors:
            try:
                for start, end in redactor.spans(text):
                    if not (type(start) is type(end) is int and 0 <= start <= end <= len(text)):
                        raise IndexError
                    spans.append((start, end))
            except Exception as error:
                # The exception's own message may quote the text.
                raise RedactionError(
                    f"redactor {redactor.name} raised {type(error).__name__}, so the text was withheld; "
                    "fix its plugin or turn it off with BEACON_DISABLE_PLUGINS"
                ) from None
        return _hide(text, spans) if spans else text


def _hide(text: str, spans: list[tuple[int, int]]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start == end:
            continue
        if start > position or not pieces:
            pieces += (text[position:start], MARKER)
        position = max(position, end)
    return "".join(pieces) + text[position:]
