"""The public surface as data. `python tests/surface.py` prints it, to pin a new release in `fixtures/surface/`."""

import asyncio
import inspect
import json
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

import attrs
import click

COMMANDS_PAGE = "docs/plugins-commands.md"
PUBLIC_MODULES = ("beacon_core", "beacon_core.browse", "beacon_core.systemone", "beacon_core.testing")


def parameters(function):
    """Each as `name kind` or `name kind optional`, in order."""
    return [
        f"{each.name} {each.kind.name.lower()}{' optional' * (each.default is not each.empty)}"
        for each in inspect.signature(function).parameters.values()
    ]


def names():
    """The parameters of every public function, class and method; None for what cannot be called."""
    found = {}
    for module in map(import_module, PUBLIC_MODULES):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            is_class = inspect.isclass(value)
            constructed = is_class and inspect.isfunction(value.__init__)
            found[path] = parameters(value) if inspect.isfunction(inspect.unwrap(value)) or constructed else None
            if is_class and value.__module__.startswith("beacon_core"):
                found |= {f"{path}.{member}": signature for member, signature in members(value)}
    return found


def members(kind):
    for name in dir(kind):
        # What the App has beyond its documented members is the toolkit's, which may change.
        if kind.__name__ == "App" and f"def {name}(" not in (Path(__file__).parents[1] / COMMANDS_PAGE).read_text():
            continue
        if not name.startswith("_") and not hasattr(Exception, name):
            member = getattr(kind, name)
            yield name, parameters(member) if inspect.isfunction(member) or inspect.ismethod(member) else None
    if attrs.has(kind):
        yield from ((each.name, None) for each in attrs.fields(kind) if not each.name.startswith("_"))


def hooks():
    specifications = vars(import_module("beacon_core.hookspecs"))
    return {name: parameters(each) for name, each in specifications.items() if name.startswith("beacon_")}


def commands(command=None, words="beacon"):
    """The flags of every command."""
    command = command or import_module("beacon_core.cli.tree").root
    command = command.load() if hasattr(command, "load") else command
    context = click.Context(command)
    options = (each for each in command.get_params(context) if isinstance(each, click.Option))
    found = {words: sorted({flag for each in options for flag in (*each.opts, *each.secondary_opts)} - {"-h"})}
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        found |= commands(command.get_command(context, name), f"{words} {name}")
    return found


def mcp_tools():
    """The arguments of every tool."""
    import sys

    from mcp import Client, StdioServerParameters, stdio_client

    async def listed():
        server = StdioServerParameters(command=sys.executable, args=["-m", "beacon_core", "mcp", "serve"])
        async with Client(stdio_client(server, sys.__stderr__)) as client:
            return (await client.list_tools()).tools

    return {tool.name: sorted(tool.input_schema["properties"]) for tool in asyncio.run(listed())}


def routes():
    from beacon_dashboard.app import create_app

    guard = create_app(None, token="", port=0, hosts=(), flags=(), warn=print)
    [application] = [each for each in vars(guard).values() if hasattr(each, "routes")]
    return sorted(route.path for route in application.routes)


def plugins():
    return sorted(f"{each.name} = {each.value}" for each in entry_points(group="beacon.plugins"))


if __name__ == "__main__":
    parts = (names, hooks, commands, mcp_tools, routes, plugins)
    print(json.dumps({part.__name__: part() for part in parts}, indent=1))
