"""The small JSON files that describe a transcript and lie beside it. For normalizers."""

from collections.abc import Generator
from pathlib import Path

from beacon_core.errors import BeaconError
from beacon_core.model.trace import Skipped
from beacon_core.reading.jsonl import Record, read_json


def read_sidecar(path: Path) -> Generator[Skipped, None, Record]:
    """Use as `facts = yield from read_sidecar(path)`, so that a damaged one costs only its own facts.

    The result is empty if the file is missing. It is also empty, and reported, if the file cannot be read.
    """
    try:
        facts = read_json(path)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        reason = f"cannot read it ({error.strerror}); check the file"
    except BeaconError as error:
        reason = str(error)
    else:
        if isinstance(facts, dict):
            return facts
        reason = "not a JSON object"
    yield Skipped(path=str(path), reason=reason)
    return {}
