"""When no lesson answers a query: counting the past sessions that might, and giving the search that finds them."""

import re
import shlex
from contextlib import closing
from pathlib import Path

from beacon_core.errors import BeaconError
from beacon_core.learning import symptoms
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.ranking.vocabulary import telling_terms
from beacon_core.memory.recall.replies import Json
from beacon_core.text.redaction import MARKER
from beacon_core.traces import search
from beacon_core.traces.failures import shows_error
from beacon_core.traces.index import Index, Selection
from beacon_core.traces.projects import Scope

_MOST_WORDS = 12
_FEW_WORDS = 4
_WORD = re.compile(r"\w(?:[\w.-]*\w)?")


def past_sessions(beacon: Beacon, scope: Scope, root: Path | None, query: str) -> Json | None:
    """Return `count` and `command`, or None if no session matches. The index is read as it stands, and never quoted."""
    query = beacon.registry.redaction()(query)
    is_error = shows_error(query) or symptoms.symptom(query).cause != "other"
    words = _error_words(query) if is_error else [each for each in _words(query) if telling_terms(each)]
    if not words:
        return None
    try:
        with closing(Index.open(beacon.index_path)) as index:
            ids = set(index.ids(Selection(project_ids=scope.ids)))
            holders = {word: search.traces_with(index, word) & ids for word in words[:_MOST_WORDS]} if ids else {}
    except BeaconError as error:
        beacon.warn(f"past sessions were not counted: {error}")
        return None
    chosen = list(holders) if is_error or len(holders) <= _FEW_WORDS else _rarest(holders)
    if not chosen or not (found := ids.intersection(*(holders[word] for word in chosen))):
        return None
    project = str(root or scope.project.path)
    command = shlex.join(["beacon", "endpoint", "traces", "search", " ".join(chosen), "--project", project])
    return {"count": len(found), "command": command}


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(_WORD.findall(text.replace(MARKER, " ").lower())))


def _error_words(query: str) -> list[str]:
    """Return the words of the line that says what went wrong, less those that differ each time that it happens."""
    line = symptoms.symptom(query).line
    lasting = set(_words(symptoms.signature(line)))
    return [word for word in _words(line) if word in lasting]


def _rarest(holders: dict[str, set[str]]) -> list[str]:
    """No session holds every word of a long task. Return the rarest few that occur, or none if most are new."""
    seen = sorted((word for word in holders if holders[word]), key=lambda word: len(holders[word]))
    return seen[: _FEW_WORDS - 1] if 2 * len(seen) > len(holders) else []
