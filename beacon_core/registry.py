"""Finding plugins, and keeping one plugin's fault from reaching the rest."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import pluggy
from attrs import Factory, define

from beacon_core import hookspecs
from beacon_core.environment import Environment
from beacon_core.errors import BeaconError, describe
from beacon_core.interfaces import Command, Evaluator, Miner, Normalizer, Ranker, Redactor, SkillRenderer
from beacon_core.model.evaluation import Setting
from beacon_core.text.redaction import Redaction
from beacon_core.version import __version__

GROUP = "beacon.plugins"
HOOKS: dict[type, str] = {
    Normalizer: "normalizer",
    Miner: "miner",
    Evaluator: "evaluator",
    Redactor: "redactor",
    SkillRenderer: "skill_renderer",
    Ranker: "ranker",
    Command: "command",
}
T = TypeVar("T", Normalizer, Miner, Evaluator, Redactor, SkillRenderer, Ranker, Command)


@define
class Plugin:
    entry_point: EntryPoint
    provides: list[str] = Factory(list)
    errors: list[str] = Factory(list)
    disabled: bool = False

    @property
    def name(self) -> str:
        return self.entry_point.name

    @property
    def distribution(self) -> str:
        return self.entry_point.dist.name if self.entry_point.dist else ""

    @property
    def version(self) -> str:
        return self.entry_point.dist.version if self.entry_point.dist else ""

    @property
    def requires_core(self) -> str:
        """The core versions that its distribution says it works with, such as `>=0.1,<1`."""
        requirements = (self.entry_point.dist.requires or ()) if self.entry_point.dist else ()
        found = (
            re.fullmatch(r"beacon[-_.]core *(?:\[.*\])? *\(?([<>=!~][^;)]*)\)?", each, re.I) for each in requirements
        )
        return next((each[1] for each in found if each), "")


class Registry:
    """Plugins are imported on first use, and each hook is called at most once."""

    def __init__(self, environment: Environment, warn: Callable[[str], None]) -> None:
        self._environment = environment
        self._warn = warn
        self._manager = pluggy.PluginManager("beacon")
        self._manager.add_hookspecs(hookspecs)
        self._provided: dict[type, dict[str, Any]] = {}
        self._redactor_fault = ""

    def all(self, kind: type[T]) -> dict[str, T]:
        """Everything of one kind that plugins provide, by name."""
        if kind not in self._provided:
            self._provided[kind] = self._collect(kind)
        return self._provided[kind]

    def survey(self) -> list[Plugin]:
        """Every installed plugin, with all of its hooks tried."""
        from packaging.specifiers import SpecifierSet

        # Installers enforce this too, so other commands do not spend time on it.
        for plugin in self._plugins:
            if not plugin.disabled and not plugin.errors:
                with self._isolated(plugin):
                    if not SpecifierSet(plugin.requires_core).contains(__version__, prereleases=True):
                        raise BeaconError(f"it needs beacon-core{plugin.requires_core}, and this is {__version__}")
        for kind in HOOKS:
            self.all(kind)
        return self._plugins

    def redaction(self, *, outbound: bool = False, lasting: bool = False) -> Redaction:
        """The index is redacted again once a plugin is mended; what is `lasting` or `outbound` cannot be."""
        redactors = self.all(Redactor).values()
        unloaded = (each for each in self._plugins if (lasting or outbound) and each.errors and _may_redact(each))
        if fault := self._redactor_fault or next((f"{each.name}: {each.errors[0]}" for each in unloaded), ""):
            raise BeaconError(f"nothing is stored or shared while a redactor is broken: {fault}")
        if all(each.outbound_only for each in redactors):
            raise BeaconError(
                "nothing is stored or shared without a redactor; take default_redactor out of "
                "BEACON_DISABLE_PLUGINS, or see `beacon plugins`"
            )
        return Redaction(redactors, outbound=outbound)

    @cached_property
    def _plugins(self) -> list[Plugin]:
        listed = self._environment.variables.get("BEACON_DISABLE_PLUGINS", "")
        off = {_canonical(name) for name in listed.split(",")} - {""}
        # The defaults come first, so that a plugin cannot displace one by taking its name.
        found = sorted(entry_points(group=GROUP), key=lambda e: (not e.value.startswith("beacon_core."), e.name))
        plugins = [Plugin(each) for each in found]
        for plugin in plugins:
            if off and off & {_canonical(plugin.name), _canonical(plugin.distribution)}:
                plugin.disabled = True
                continue
            with self._isolated(plugin):
                if self._manager.has_plugin(plugin.name):
                    raise BeaconError("another installed plugin has the same name")
                module = plugin.entry_point.load()
                self._manager.register(module, plugin.name)
                self._reject_unknown_hooks(module)
        return plugins

    def _reject_unknown_hooks(self, module: object) -> None:
        try:
            self._manager.check_pending()
        except pluggy.PluginValidationError:
            self._manager.unregister(module)
            raise

    def _collect(self, kind: type[T]) -> dict[str, T]:
        by_name = {plugin.name: plugin for plugin in reversed(self._plugins)}
        noun = HOOKS[kind]
        found: dict[str, T] = {}
        # pluggy's own call would stop at the first implementation that raises.
        for implementation in getattr(self._manager.hook, f"beacon_{noun}s").get_hookimpls():
            plugin = by_name[implementation.plugin_name]
            faults = len(plugin.errors)
            with self._isolated(plugin):
                arguments = [self._environment for _ in implementation.argnames]
                for each in implementation.function(*arguments) or ():
                    if not isinstance(each, kind) or not isinstance(getattr(each, "name", None), str):
                        raise BeaconError(f"beacon_{noun}s must yield {kind.__name__} objects that have a name")
                    if isinstance(each, Evaluator) and not all(isinstance(s, Setting) for s in each.settings):
                        raise BeaconError("an evaluator's `settings` must be a tuple of Setting")
                    if each.name in found:
                        self._fault(plugin, f"another plugin already provides the {noun} {each.name}")
                    else:
                        found[each.name] = each
                        plugin.provides.append(f"{noun}:{each.name}")
            if noun == "redactor" and len(plugin.errors) > faults:
                self._redactor_fault = f"{plugin.name}: {plugin.errors[-1]}"
        return found

    @contextmanager
    def _isolated(self, plugin: Plugin) -> Iterator[None]:
        try:
            # A banner printed on import would corrupt JSON output and the MCP stream.
            with redirect_stdout(sys.stderr):
                yield
        except (Exception, SystemExit) as error:
            self._fault(plugin, describe(error))

    def _fault(self, plugin: Plugin, message: str) -> None:
        plugin.errors.append(message)
        self._warn(
            f"plugin {plugin.name} failed: {message}; fix or uninstall it, or set BEACON_DISABLE_PLUGINS={plugin.name}"
        )


def _may_redact(plugin: Plugin) -> bool:
    """A package that cannot be imported can still be read. Finding a top-level one runs none of its code."""
    if "redact" in f"{plugin.name} {plugin.distribution}".lower():
        return True
    try:
        if not (spec := find_spec(plugin.entry_point.module.partition(".")[0])):
            return False
        files = [path for folder in spec.submodule_search_locations or () for path in Path(folder).rglob("*.py")]
        if not files and spec.origin:
            files = [Path(spec.origin)]
        return any(b"beacon_redactors" in path.read_bytes() for path in files)
    except (OSError, ValueError, ImportError):
        return True


def _canonical(name: str) -> str:
    return name.strip().lower().replace("-", "_")
