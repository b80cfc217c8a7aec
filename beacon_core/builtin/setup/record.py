"""What `beacon setup` has done, kept in `setup.json` because where a harness looks can change before an undo."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from attrs import Factory, define

from beacon_core import BeaconError, Environment
from beacon_core.toolkit.files import atomic, database, decode, encode


@define(kw_only=True)
class Registration:
    harness: str
    table: tuple[str, ...]
    depth: int
    """How many of the tables the file already had; -1 if the file itself is ours."""
    commands: list[list[str]] = Factory(list)
    """Every one that setup wrote, as it is noted before a write that may fail."""
    settings: dict[str, Any] = Factory(dict)
    """The other keys that setup added, by dotted name, with the values that it gave them."""
    tables: list[str] = Factory(list)
    """Those that it created for the settings."""


@define(kw_only=True)
class Record:
    servers: dict[str, Registration] = Factory(dict)
    """By the path of the config."""
    skills: dict[str, list[str]] = Factory(dict)
    """For each folder of skills, the harnesses that it was filled for."""
    created: list[str] = Factory(list)
    """Folders. One that is left behind would make its harness look present."""

    def note_folders_for(self, path: Path) -> None:
        self.created += [str(each) for each in path.parents if not each.exists() and str(each) not in self.created]

    def remove_empty_folders(self) -> None:
        for folder in sorted(self.created, reverse=True):
            with suppress(OSError):
                Path(folder).rmdir()
        self.created = [each for each in self.created if Path(each).exists()]


def read(environment: Environment) -> Record:
    path = environment.beacon_home / "setup.json"
    try:
        return decode(path.read_bytes(), Record) if path.exists() else Record()
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise BeaconError(f"{path} is damaged; delete it and run `beacon setup` again") from error


@contextmanager
def changing(environment: Environment) -> Iterator[Record]:
    record = read(environment)
    before = encode(record)
    yield record
    if encode(record) != before:
        database.make_private_folder(environment.beacon_home)
        atomic.write_file(environment.beacon_home / "setup.json", encode(record), 0o600)
