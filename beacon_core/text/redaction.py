"""Applying every redactor to a text."""

from collections.abc import Iterable, Iterator

from beacon_core.errors import BeaconError
from beacon_core.interfaces import Redactor
from beacon_core.text.cleaning import plain

MARKER = "[REDACTED]"
MOST_FOLLOWED = 200
"""Secrets of one trace whose copies are looked for. Each costs a search of all its text."""


class RedactionError(BeaconError):
    """A redactor failed, so the text must go nowhere."""


class Redaction:
    """A callable that returns text fit to store or, with `outbound`, fit to leave the machine."""

    def __init__(self, redactors: Iterable[Redactor], *, outbound: bool = False) -> None:
        self._redactors = [each for each in redactors if outbound or not each.outbound_only]
        self.versions = frozenset(f"{each.name}={each.version}" for each in self._redactors)

    def __call__(self, text: str, followed: set[str] | None = None) -> str:
        """`followed` holds the secrets of this text's trace. Their copies are hidden, and this text's are added."""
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
                    if followed is not None and len(followed) < MOST_FOLLOWED and redactor.follows(text[start:end]):
                        followed.add(text[start:end])
            except Exception as error:
                # The exception's own message may quote the text.
                raise RedactionError(
                    f"redactor {redactor.name} raised {type(error).__name__}, so the text was withheld; "
                    "fix its plugin or turn it off with BEACON_DISABLE_PLUGINS"
                ) from None
        if followed:
            spans += _copies(text, followed)
        return _hide(text, spans) if spans else text


def without_copies(text: str, secrets: Iterable[str]) -> str:
    """Return `text` with each of `secrets` hidden."""
    return _hide(text, list(_copies(text, secrets)))


def _copies(text: str, secrets: Iterable[str]) -> Iterator[tuple[int, int]]:
    for secret in filter(None, secrets):
        end = 0
        while (start := text.find(secret, end)) >= 0:
            end = start + len(secret)
            yield start, end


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
