"""The `beacon` entry in a harness's MCP configuration, which is JSON or TOML."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from beacon_core import BeaconError, McpConfig
from beacon_core.toolkit.files import jsonc
from beacon_core.toolkit.text import describe

SERVER = "beacon"


class Config:
    """One file as it was read. Its methods return new text, and write nothing."""

    def __init__(self, spec: McpConfig) -> None:
        self._spec = spec
        self._is_toml = spec.path.suffix == ".toml"
        self.keys = (*spec.table, SERVER)
        try:
            self.text = spec.path.read_bytes().decode() if spec.path.exists() else None
            self.depth, self.entry = self._find(self.text or "")
        except (OSError, ValueError, RecursionError) as error:
            raise self._unusable(describe(error)) from error

    def wanted_entry(self, command: Sequence[str], variables: Mapping[str, str]) -> dict[str, Any]:
        start = (
            {"command": list(command)} if self._spec.one_list else {"command": command[0], "args": list(command[1:])}
        )
        return {**self._spec.extra, **start, **({self._spec.variables_key: dict(variables)} if variables else {})}

    def command(self) -> tuple[list[str], dict[str, str]]:
        """What the harness would start, and with which variables."""
        entry = self.entry if isinstance(self.entry, dict) else {}
        first, variables = entry.get("command") or [], entry.get(self._spec.variables_key) or {}
        words = [*(first if isinstance(first, list) else [first]), *(entry.get("args") or ())]
        return [str(word) for word in words], {str(name): str(value) for name, value in dict(variables).items()}

    def missing_extras(self) -> dict[str, object]:
        entry = self.entry if isinstance(self.entry, dict) else {}
        return {key: value for key, value in self._spec.extra.items() if key not in entry}

    def missing_settings(self) -> dict[str, object]:
        return {name: value for name, value in self._spec.settings.items() if self._setting(self.text, name) is None}

    def missing_tables(self) -> list[str]:
        """Return the tables that the missing settings would have to create."""
        tables = dict.fromkeys(name.rpartition(".")[0] for name in self.missing_settings() if "." in name)
        return [name for name in tables if self._setting(self.text, name) is None]

    def with_settings(self, text: str, settings: Mapping[str, object]) -> str:
        """`text` is this file, perhaps with its entry already edited."""
        for name, value in settings.items():
            keys = name.split(".")
            edited = _toml_with_setting(text, name, value) if self._is_toml else jsonc.insert(text, keys, value)
            text = self._proven(text, edited, keys, value)
        return text

    def without_settings(self, text: str, settings: Mapping[str, object]) -> str:
        """Return the text without these settings. One that now has another value is the person's, and stays."""
        for name, value in settings.items():
            if self._setting(text, name) == value:
                keys = name.split(".")
                edited = _toml_without_setting(text, name) if self._is_toml else jsonc.remove(text, keys)
                text = self._proven(text, edited, keys, None)
        return text

    def with_entry(self, entry: dict[str, Any]) -> str:
        text = (self.text or "") if self.entry is None else self._without(self.text or "", self.keys)
        text = _toml_with(text, self.keys, entry) if self._is_toml else jsonc.insert(text, self.keys, entry)
        return self._verified(text, entry)

    def without_entry(self, depth: int) -> str:
        """Return the text without Beacon's entry, and without any emptied tables below the first `depth`."""
        text = self._without(self.text or "", self.keys)
        for length in range(len(self.keys) - 1, depth, -1):
            if self._at(text, self.keys[:length]) == {}:
                text = self._without(text, self.keys[:length])
        return self._verified(text, None)

    def _load(self, text: str) -> Any:
        import tomllib

        return tomllib.loads(text.lstrip("\ufeff")) if self._is_toml else jsonc.load(text)

    def _at(self, text: str, keys: Sequence[str]) -> Any:
        value = self._load(text)
        for key in keys:
            value = value.get(key) if value is not None else None
        return value

    def _find(self, text: str) -> tuple[int, Any]:
        """How many of the tables that lead to the entry exist, and the entry."""
        value = self._load(text)
        for depth, key in enumerate(self.keys):
            if not isinstance(value, dict):
                raise ValueError(f"{'.'.join(self.keys[:depth]) or 'the file'} is not a table")
            if key not in value:
                return depth, None
            value = value[key]
        return len(self.keys) - 1, {} if value is None else value

    def _without(self, text: str, keys: Sequence[str]) -> str:
        return _toml_with(text, keys, None) if self._is_toml else jsonc.remove(text, keys)

    def _setting(self, text: str | None, name: str) -> Any:
        try:
            return self._at(text or "", name.split("."))
        except AttributeError:
            raise self._unusable(f"{name.rpartition('.')[0]} is not a table") from None

    def _verified(self, text: str, entry: object) -> str:
        return self._proven(self.text or "", text, self.keys, entry)

    def _proven(self, before: str, after: str, keys: Sequence[str], value: object) -> str:
        """This is someone's configuration: prove that the edit set the value at `keys` and changed nothing else."""
        with suppress(ValueError, AttributeError):
            if _others(self._load(before), keys) == _others(self._load(after), keys) and self._at(after, keys) == value:
                return after
        raise self._unusable("its layout could not be edited safely")

    def _unusable(self, cause: str) -> BeaconError:
        return BeaconError(f"{self._spec.path} was left untouched ({cause}); correct it, or add the server by hand")


def _others(table: dict[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    inner = _others(table.get(keys[0], {}), keys[1:]) if keys[1:] else {}
    return {key: value for key, value in table.items() if key != keys[0]} | ({keys[0]: inner} if inner else {})


def _toml_with_setting(text: str, key: str, value: Any) -> str:
    """Add a top-level key before every table, but after an editor's `#:schema` line."""
    import tomlkit

    line = f"{key} = {tomlkit.item(value).as_string()}" + ("\r\n" if "\r\n" in text else "\n")
    return re.sub(r"\A\ufeff?(?:#:.*\n)*", lambda start: start[0] + line, text)


def _toml_without_setting(text: str, key: str) -> str:
    return re.sub(rf"(?m)(?:^|(?<=\ufeff))[ \t]*{re.escape(key)}[ \t]*=.*\n?", "", text, count=1)


def _toml_with(text: str, keys: Sequence[str], entry: dict[str, Any] | None) -> str:
    import tomllib

    import tomlkit

    mark = "\ufeff" if text.startswith("\ufeff") else ""
    crlf = "\r\n" in text
    text = text.removeprefix(mark).replace("\r\n", "\n")
    document = tomlkit.parse(text)
    table: Any = document
    for key in keys[:-1]:
        table = table.get(key, {})
    nested: Any = entry or table[keys[-1]].unwrap()
    for key in reversed(keys):
        nested = {key: nested}
    # At the end of the file, because tomlkit would put it between the next table and that table's comment.
    block = "\n" + tomlkit.dumps(nested)
    if entry:
        try:
            tomllib.loads(edited := text + block)
        except ValueError:  # The parent is an inline table, which cannot be extended.
            table[keys[-1]] = tomlkit.inline_table()
            table[keys[-1]].update(entry)
            edited = tomlkit.dumps(document)
    elif block in text:
        edited = text.replace(block, "", 1)
    else:
        del table[keys[-1]]
        edited = tomlkit.dumps(document)
    return mark + (edited.replace("\n", "\r\n") if crlf else edited)
