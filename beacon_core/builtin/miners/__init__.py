"""Beacon's own miners. Each sync asks for their versions, so their code is imported only when it runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from beacon_core import Miner, hookimpl

if TYPE_CHECKING:
    from beacon_core import Event, Observation, Observed, Pattern, Trace


class _ModuleMiner(Miner):
    """Its module has `Note`, the class of its observations, and the functions `observe` and `patterns`."""

    def __init__(self, name: str, module: str, version: str) -> None:
        self.name, self.version = name, version
        self._module_name = f"{__name__}.{module}"

    @cached_property
    def _module(self) -> ModuleType:
        return import_module(self._module_name)

    def observation_type(self) -> type[Observation]:
        kind: type[Observation] = self._module.Note
        return kind

    def observe(self, trace: Trace, events: Sequence[Event]) -> Iterable[Observation]:
        return list(self._module.observe(trace, events))

    def patterns(self, history: Sequence[Observed[Any]]) -> Iterable[Pattern]:
        return list(self._module.patterns(history))


@hookimpl
def beacon_miners() -> Iterator[Miner]:
    yield _ModuleMiner("failing_calls", "failing", "8")
    yield _ModuleMiner("named_checks", "checks", "7")
    yield _ModuleMiner("paths", "paths", "7")
