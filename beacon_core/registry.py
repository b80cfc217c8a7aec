"""Finding plugins, and keeping one plugin's fault from reaching the rest."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from importlib.metadata import EntryPoint, entry_points
from typing import Any, NamedTuple, TypeVar, cast

import pluggy
from attrs import Factory, define

from beacon_core import hookspecs
from beacon_core.environment import Environment
from beacon_core.errors import BeaconError, describe
from beacon_core.interfaces import (
    Check,
    Command,
    Evaluator,
    Miner,
    Normalizer,
    Ranker,
    Redactor,
    ReviewAction,
    SkillRenderer,
    Writer,
)
from beacon_core.text.redaction import Redaction
from beacon_core.version import __version__

GROUP = "beacon.plugins"
REDACTS_GROUP = "beacon.redacts"
"""Holds `yes` or `no` under a plugin's name. Entry points can be read when the plugin cannot be imported."""
PROVIDES_GROUP = "beacon.provides"
"""May hold the nouns of a plugin's hooks, such as `ranker.command`, so that it is imported only when one is wanted."""
HOOKS: dict[type, str] = {
    Normalizer: "normalizer",
    Miner: "miner",
    Evaluator: "evaluator",
    Writer: "writer",
    Redactor: "redactor",
    SkillRenderer: "skill_renderer",
    Ranker: "ranker",
    Command: "command",
    Check: "check",
    ReviewAction: "review_action",
}
Provided = TypeVar(
    "Provided", Normalizer, Miner, Evaluator, Writer, Redactor, SkillRenderer, Ranker, Command, Check, ReviewAction
)


class Fault(NamedTuple):
    error: BaseException
    in_config: bool
    """The plugin works, and refuses what the person wrote in `config.toml`."""
    stops_redaction: bool
    """It was met while asking for the plugin's redactors."""


@define
class Plugin:
    entry_point: EntryPoint
    redacts: str = ""
    """As declared: `yes`, `no`, or "" by a plugin that does not say."""
    nouns: tuple[str, ...] = ()
    """Of the hooks that it declares; empty if it does not say."""
    provides: list[str] = Factory(list)
    faults: list[Fault] = Factory(list)
    disabled: bool = False
    loaded: bool = False

    @property
    def errors(self) -> list[str]:
        return [describe(each.error) for each in self.faults]

    def may_provide(self, kind: type) -> bool:
        return not self.nouns or HOOKS[kind] in self.nouns or (kind is Redactor and self.redacts != "no")

    @property
    def may_be_a_missing_redactor(self) -> bool:
        return not (self.loaded or self.disabled or self.redacts == "no")

    @property
    def is_bundled(self) -> bool:
        return self.entry_point.value.startswith("beacon_core.")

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

    def __init__(self, environment: Environment, warn: Callable[[str], None], *, only_bundled: bool = False) -> None:
        self._environment = environment
        self._only_bundled = only_bundled
        self._warn = warn
        self._manager = pluggy.PluginManager("beacon")
        self._manager.add_hookspecs(hookspecs)
        self._provided: dict[type, dict[str, Any]] = {}

    def all(self, kind: type[Provided]) -> dict[str, Provided]:
        """Return everything of one kind that plugins provide, by name."""
        if kind not in self._provided:
            self._provided[kind] = self._collect(kind)
        return self._provided[kind]

    def load_all(self) -> list[Plugin]:
        """Return every installed plugin, having loaded it and called all of its hooks."""
        self._load_each(self._plugins)
        # Installers enforce this too, so other commands do not spend time on it.
        for plugin in self._plugins:
            if plugin.loaded and not plugin.faults:
                self._attempt(plugin, partial(_check_core_version, plugin))
        for kind in HOOKS:
            self.all(kind)
        return self._plugins

    def redaction(self, *, outbound: bool = False, lasting: bool = False) -> Redaction:
        """Return the function that redacts text, or raise if a redactor is broken.

        `lasting` and `outbound` text cannot be redacted again later, so for those a plugin that failed to load and may
        redact is an error too.
        """
        redactors = self.all(Redactor).values()
        for plugin in self._plugins:
            if fault := next((each for each in plugin.faults if each.stops_redaction), None):
                raise _broken_redactor(plugin, fault)
            if (lasting or outbound) and plugin.may_be_a_missing_redactor:
                raise _unloaded_redactor(plugin)
        if all(each.outbound_only for each in redactors):
            raise BeaconError(
                "nothing is stored or shared without a redactor; take default_redactor out of "
                "BEACON_DISABLE_PLUGINS, or see `beacon plugins`"
            )
        return Redaction(redactors, outbound=outbound)

    def check_before_sending(self) -> None:
        """Raise if any plugin has a fault, whatever it declares. Nothing leaves the machine then."""
        broken = [each for each in self.load_all() if each.faults]
        if refusal := next((fault for each in broken for fault in each.faults if fault.in_config), None):
            raise BeaconError(f"nothing was sent, because the config has a fault: {describe(refusal.error)}")
        if broken:
            raise BeaconError(
                f"nothing was sent, because the plugin {broken[0].name} cannot be loaded; "
                f"fix it, or set BEACON_DISABLE_PLUGINS={','.join(each.name for each in broken)}"
            )

    @cached_property
    def _plugins(self) -> list[Plugin]:
        listed = self._environment.variables.get("BEACON_DISABLE_PLUGINS", "")
        off = {_canonical(name) for name in listed.split(",")} - {""}
        plugins = [each for each in _installed() if each.is_bundled or not self._only_bundled]
        for plugin in plugins:
            plugin.disabled = bool(off and off & {_canonical(plugin.name), _canonical(plugin.distribution)})
        return plugins

    def _load_each(self, wanted: Iterable[Plugin]) -> None:
        """Import these plugins and their namesakes, so that the same one wins a name whichever hook is first."""
        names = {plugin.name for plugin in wanted}
        for plugin in self._plugins:
            if plugin.name in names and not (plugin.disabled or plugin.loaded or plugin.faults):
                self._attempt(plugin, partial(self._load, plugin))

    def _load(self, plugin: Plugin) -> None:
        if self._manager.has_plugin(plugin.name):
            raise BeaconError("another installed plugin has the same name")
        module = plugin.entry_point.load()
        try:
            self._manager.register(module, plugin.name)
            self._manager.check_pending()
            _check_nouns(plugin, {hook.name for hook in self._manager.get_hookcallers(module) or ()})
        except (pluggy.PluginValidationError, BeaconError):
            self._manager.unregister(module)
            raise
        plugin.loaded = True

    def _collect(self, kind: type[Provided]) -> dict[str, Provided]:
        self._load_each(plugin for plugin in self._plugins if plugin.may_provide(kind))
        loaded = [plugin for plugin in self._plugins if plugin.loaded]
        # pluggy's own call would stop at the first implementation that raises.
        implementations = getattr(self._manager.hook, f"beacon_{HOOKS[kind]}s").get_hookimpls()
        found: dict[str, Provided] = {}
        for plugin in loaded:
            own = [each for each in implementations if each.plugin_name == plugin.name]
            if kind is Redactor:
                self._attempt(plugin, partial(_check_declaration, plugin, has_hook=bool(own)), kind)
            for implementation in own:
                self._attempt(plugin, partial(self._call_hook, plugin, implementation, kind, found), kind)
        return found

    def _call_hook(
        self, plugin: Plugin, implementation: pluggy.HookImpl, kind: type[Provided], found: dict[str, Provided]
    ) -> None:
        """Add what one plugin's hook yields to `found`."""
        noun = HOOKS[kind]
        arguments = [self._environment for _ in implementation.argnames]
        for each in cast(Iterable[Provided], implementation.function(*arguments) or ()):
            if not isinstance(each, kind) or not isinstance(getattr(each, "name", None), str):
                hint = f"; write `{each.__name__}()`" if isinstance(each, type) else ""
                raise BeaconError(f"beacon_{noun}s must yield {kind.__name__} objects that have a name{hint}")
            if isinstance(each, Evaluator | Writer):
                _check_settings(each)
            if each.name in found:
                self._report(plugin, BeaconError(f"another plugin already provides the {noun} {each.name}"), kind)
            else:
                found[each.name] = each
                plugin.provides.append(f"{noun}:{each.name}")

    def _attempt(self, plugin: Plugin, step: Callable[[], None], kind: type | None = None) -> None:
        try:
            step()
        except (Exception, SystemExit) as error:
            self._report(plugin, error, kind)

    def _report(self, plugin: Plugin, error: BaseException, kind: type | None) -> None:
        # Known by the file's path, which a plugin written for any release gives when it refuses a setting.
        in_config = isinstance(error, BeaconError) and str(self._environment.config_path) in str(error)
        plugin.faults.append(Fault(error=error, in_config=in_config, stops_redaction=kind is Redactor))
        if not in_config:
            self._warn(f"plugin {plugin.name} failed: {describe(error)}; {_remedy(plugin)}")
        elif kind is not Redactor:  # That one is the error of whatever needs redaction.
            self._warn(f"plugin {plugin.name} is not in use: {describe(error)}")


def _installed() -> list[Plugin]:
    """Return the installed plugins, the bundled ones first so that no other can take their names."""
    everything = entry_points()
    declarations = (*everything.select(group=REDACTS_GROUP), *everything.select(group=PROVIDES_GROUP))
    # By distribution too, so that none can speak for another's plugin.
    declared = {(each.group, each.dist, each.name): each.value for each in declarations}
    found = sorted(everything.select(group=GROUP), key=lambda e: (not e.value.startswith("beacon_core."), e.name))
    return [
        Plugin(
            each,
            redacts=declared.get((REDACTS_GROUP, each.dist, each.name), ""),
            nouns=tuple(declared.get((PROVIDES_GROUP, each.dist, each.name), "").replace(".", " ").split()),
        )
        for each in found
    ]


def _check_nouns(plugin: Plugin, hooks: set[str]) -> None:
    truth = [noun for noun in HOOKS.values() if f"beacon_{noun}s" in hooks]
    if plugin.nouns and set(plugin.nouns) != set(truth):
        raise BeaconError(
            f'its entry point in {PROVIDES_GROUP} must name its hooks, as "{".".join(truth)}" does, '
            f'not "{".".join(plugin.nouns)}"'
        )


def _check_settings(plugin: Evaluator | Writer) -> None:
    from beacon_core.model.evaluation import Setting

    if not all(isinstance(each, Setting) for each in plugin.settings):
        raise BeaconError("an evaluator's or a writer's `settings` must be a tuple of Setting")


def _check_core_version(plugin: Plugin) -> None:
    from packaging.specifiers import SpecifierSet

    if not SpecifierSet(plugin.requires_core).contains(__version__, prereleases=True):
        raise BeaconError(f"it needs beacon-core{plugin.requires_core}, and this is {__version__}")


def _check_declaration(plugin: Plugin, *, has_hook: bool) -> None:
    """Raise if a plugin's `beacon.redacts` is wrong. It has to be trusted whenever the plugin cannot load."""
    truth = "yes" if has_hook else "no"
    if plugin.redacts not in ("", truth):
        raise BeaconError(
            f"it has {'a' if has_hook else 'no'} beacon_redactors hook, so its entry point in {REDACTS_GROUP} "
            f'must be "{truth}", not "{plugin.redacts}"'
        )


def _broken_redactor(plugin: Plugin, fault: Fault) -> BeaconError:
    if fault.in_config:
        return BeaconError(f"nothing is stored or shared while the config has a fault: {describe(fault.error)}")
    return BeaconError(
        f"nothing is stored or shared while a redactor is broken: {plugin.name}: {describe(fault.error)}"
    )


def _unloaded_redactor(plugin: Plugin) -> BeaconError:
    if plugin.redacts == "yes" or plugin.faults[0].in_config:
        return _broken_redactor(plugin, plugin.faults[0])
    return BeaconError(
        f"nothing is stored or shared while a possible redactor is broken: {plugin.name} cannot be loaded, "
        f"and does not declare whether it redacts; {_remedy(plugin)}"
    )


def _remedy(plugin: Plugin) -> str:
    return f"fix or uninstall it, or set BEACON_DISABLE_PLUGINS={plugin.name}"


def _canonical(name: str) -> str:
    return name.strip().lower().replace("-", "_")
