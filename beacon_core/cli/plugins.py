"""`beacon plugins`."""

from typing import Any

import click

from beacon_core.app import App
from beacon_core.cli.command import command
from beacon_core.cli.tree import Group
from beacon_core.model.codec import present
from beacon_core.registry import Plugin
from beacon_core.system import catalogue
from beacon_core.system.output import note, row
from beacon_core.traces.views import Json


class _OptionalGroup(Group):
    def __init__(self, **settings: Any) -> None:
        super().__init__(invoke_without_command=True, **settings)


@command("plugins", cls=_OptionalGroup)
def plugins(app: App) -> None:
    """List the installed plugins and what each provides."""
    if click.get_current_context().invoked_subcommand:
        return
    found = app.registry.load_all()
    app.emit(
        [plugin_json(each) for each in found],
        (row(each.name, each.distribution, each.version, plugin_state(each)) for each in found),
    )
    if not app.normalizers():
        note(f"No harness plugin is installed; {catalogue.harness_hint()}.")


def plugin_json(plugin: Plugin) -> Json:
    return {
        "name": plugin.name,
        "distribution": plugin.distribution,
        "version": plugin.version,
        "provides": plugin.provides,
    } | present(requires_core=plugin.requires_core, error="; ".join(plugin.errors), disabled=plugin.disabled)


def plugin_state(plugin: Plugin) -> str:
    if plugin.errors:
        return f"error: {'; '.join(plugin.errors)}"
    if plugin.disabled:
        return "disabled"
    return ", ".join(plugin.provides) or "provides nothing (does its hook have `@hookimpl`?)"
