"""The settings of an evaluator or a writer, from flags, the environment and their defaults."""

from collections.abc import Mapping

from beacon_core.errors import BeaconError
from beacon_core.interfaces import Evaluator, Writer
from beacon_core.memory.beacon import Beacon
from beacon_core.model.evaluation import Setting
from beacon_core.text.redaction import MARKER

Flags = Mapping[tuple[str, str], str]
"""What the command line gave, by plugin and setting."""


def variables_of(plugin: Evaluator | Writer, setting: Setting) -> tuple[str, ...]:
    return setting.variables or (f"BEACON_{plugin.name}_{setting.name}".upper().replace("-", "_"),)


class Settings:
    def __init__(self, beacon: Beacon, plugin: Evaluator | Writer, flags: Flags) -> None:
        self._beacon, self._plugin = beacon, plugin
        self._redact = beacon.registry.redaction()
        self.values: dict[str, str] = {}
        for setting in plugin.settings:
            from_variables = map(beacon.environment.variables.get, variables_of(plugin, setting))
            given = (flags.get((plugin.name, setting.name)), *from_variables)
            self.values[setting.name] = next((each.strip() for each in given if each and each.strip()), setting.default)
        self._secrets = {self.values[each.name] for each in plugin.settings if each.secret} - {""}

    def check(self) -> None:
        """Raise unless the plugins and these settings allow a run to start."""
        if self._plugin.remote:
            self._beacon.registry.check_before_sending()
        self._plugin.check(self.values)

    def readiness(self) -> dict[str, object]:
        """Return for a dry run whether a key is set, what the vendor keeps, and whether a real run would start."""
        facts: dict[str, object] = {"key_configured": bool(self._secrets)}
        if self._plugin.remote:
            facts["retention"] = self._plugin.retention(self.values) or "Unknown; ask whoever runs the endpoint."
        try:
            self.check()
        except BeaconError as error:
            return facts | {"ready": False, "not_ready_reason": str(error)}
        return facts | {"ready": True}

    def safe(self, text: str) -> str:
        """Return what a plugin or its server said, without these settings' secrets or any others."""
        for secret in self._secrets:
            # A very short key would also match ordinary words, and is no secret anyway.
            text = text.replace(secret, MARKER) if len(secret) > 4 else text
        try:
            return self._redact(text)
        except BeaconError as error:
            return str(error)

    def failure(self, error: BaseException, role: str) -> str:
        """Return what to say of an error that the plugin raised. An unexpected one's text may quote the request."""
        if isinstance(error, BeaconError):
            return self.safe(str(error))
        return f"the {role} raised {type(error).__name__}; upgrade it"
