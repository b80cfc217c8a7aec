"""The default redactors. Every CLI call loads this module, so patterns are compiled only on first use."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from beacon_core import Environment, Redactor, hookimpl
from beacon_core.builtin.redactor.config import Config, read_config

RULES_VERSION = "6"
"""Change it whenever the rules change what is hidden."""


class PatternRedactor(Redactor):
    def __init__(self, name: str, config: Config, *, outbound_only: bool = False) -> None:
        self.name = name
        self.version = f"{RULES_VERSION}+{config.digest()}" if config != Config() else RULES_VERSION
        self.outbound_only = outbound_only
        self._config = config

    def spans(self, text: str) -> Sequence[tuple[int, int]]:
        return self._find(text)

    def follows(self, secret: str) -> bool:
        from beacon_core.builtin.redactor.copies import is_telling

        # What its own shape gives away is found without help.
        return is_telling(secret) and not self._find(secret)

    @cached_property
    def _find(self) -> Callable[[str], Sequence[tuple[int, int]]]:
        from beacon_core.builtin.redactor.rulebook import RULES
        from beacon_core.builtin.redactor.scanner import Scanner

        return Scanner(RULES[self.name], self._config).spans


@hookimpl
def beacon_redactors(environment: Environment) -> Iterator[Redactor]:
    config = read_config(environment)
    yield PatternRedactor("secrets", config)
    yield PatternRedactor("personal", Config(allow=config.allow), outbound_only=True)
