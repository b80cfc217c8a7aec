"""What Beacon and its plugins may know about the machine, passed in so that tests can replace it."""

import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from attrs import evolve, field, frozen

from beacon_core.errors import BeaconError, describe


@frozen(kw_only=True)
class Environment:
    home: Path
    variables: Mapping[str, str] = field(factory=dict, repr=False)
    platform: str = sys.platform
    """As `sys.platform`: `linux`, `darwin` or `win32`."""
    log_path: Path | None = None
    """The original Beacon's `runtime.jsonl`, when a flag or its `config.json` chose one."""

    @classmethod
    def current(cls, log_path: Path | None = None, *, system: bool = False) -> Self:
        """Return this process's environment. The arguments are the `--log-path` and `--system` flags."""
        environment = cls(home=Path.home(), variables=dict(os.environ))
        chosen = log_path.expanduser().absolute() if log_path else environment._configured_log(system)
        return evolve(environment, log_path=chosen)

    def _configured_log(self, system: bool) -> Path | None:
        folder, default = self.beacon_home / "endpoint", None
        if system and self.platform == "win32":
            folder = (self.path("PROGRAMDATA") or Path("C:/ProgramData")) / "Beacon" / "Endpoint"
            default = folder / "logs" / "runtime.jsonl"
        elif system:
            mac = self.platform == "darwin"
            folder = Path("/Library/Application Support/Beacon/Endpoint" if mac else "/etc/beacon/endpoint")
            default = Path("/var/log/beacon-agent/runtime.jsonl")
        path = folder / "config.json"
        try:
            configured = json.loads(path.read_bytes()).get("log_path")
            return Path(configured).expanduser().absolute() if configured else default
        except OSError:
            return default
        except (ValueError, AttributeError, TypeError) as error:
            raise BeaconError(f"cannot read log_path from {path} ({error}); correct it, or give --log-path") from error

    def path(self, variable: str) -> Path | None:
        """The path in an environment variable, with `~` expanded; None when it is unset or blank."""
        value = self.variables.get(variable, "").strip()
        if value == "~" or value.startswith(("~/", "~\\")):
            return self.home / value[2:]
        return Path(value).absolute() if value else None

    @property
    def beacon_home(self) -> Path:
        return self.path("BEACON_HOME") or self.home / ".beacon"

    @property
    def data_folder(self) -> Path:
        """Where the databases are: beside the chosen log, or above it when its folder is `logs`."""
        if self.log_path is None:
            return self.beacon_home / "endpoint"
        folder = self.log_path.parent
        return folder.parent if folder.name == "logs" else folder

    @property
    def config_path(self) -> Path:
        return self.beacon_home / "config.toml"

    def config(self, section: str) -> Mapping[str, Any]:
        """One table of `config.toml`; empty when the file or the table is absent.

        Beacon's own tables are refused while a setting seems to have missed its table, since it may be a
        pattern to hide. Other plugins' tables are always given.
        """
        try:
            data = self.config_path.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except OSError as error:
            raise BeaconError(f"cannot read the config file ({describe(error)}); fix its permissions") from error
        import tomllib

        from beacon_core.model import config

        try:
            document = tomllib.loads(data.decode("utf-8-sig"))
        except ValueError as error:
            raise BeaconError(f"{self.config_path} is not valid UTF-8 TOML ({error}); correct it") from error
        if not isinstance(table := document.get(section, {}), dict):
            raise BeaconError(f"{self.config_path}: `{section}` must be a table; write it as [{section}]")
        if section in config.OWN and (faults := config.faults(document)):
            raise BeaconError(f"{self.config_path}: {'; '.join(faults)}")
        return table
