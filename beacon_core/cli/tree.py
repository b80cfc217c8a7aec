"""The command tree. A command's module is imported only when the command is wanted."""

import errno
from functools import cache, partial
from importlib import import_module

import click

from beacon_core.cli.output import fail, warn
from beacon_core.environment import Environment
from beacon_core.errors import BeaconError, describe
from beacon_core.interfaces import Command
from beacon_core.registry import Registry
from beacon_core.version import __version__

_GROUPS = {
    "endpoint": "Read and search the history that agents left on this machine.",
    "endpoint traces": "Browse and maintain the index of sessions.",
    "skills": "Install the skills that let an agent recall, distil and promote lessons.",
    "mcp": "Serve memory to agents.",
    "memory": "Review, look up and maintain lessons.",
    "memory candidates": "Lessons that wait for, or have had, a review.",
    "memory evaluations": "Score sessions, to choose which are worth a review.",
    "memory skills": "Turn an approved lesson into an Agent Skill.",
}
# Words, then the module of this package that defines each command under its last word.
_COMMANDS = {
    "": {"about": "version", "plugins": "plugins", "doctor": "doctor", "demo": "demo", "setup": "setup"}
    | {"backups": "backup restore", "status": "status"},
    "skills": {"setup": "install uninstall"},
    "endpoint": {"sync": "sync"},
    "endpoint traces": {"traces": "list search show", "index": "status reindex reset forget"},
    "mcp": {"mcp": "serve doctor", "mcp_install": "install uninstall"},
    "memory": {
        "memories": "list show edit retire forget",
        "recall": "recall",
        "distill": "digest distill",
        "suggest": "suggest",
        "patterns": "patterns",
        "review": "review",
        "team": "export import",
        "check": "check",
        "audit": "audit",
        "impact": "impact",
        "projects": "projects",
        "pins": "pin unpin pins",
    },
    "memory candidates": {"candidates": "create list show approve reject reopen supersede"},
    "memory evaluations": {"evaluations_run": "run", "evaluations": "list show"},
    "memory skills": {"skills": "preview install"},
}
# Commands of Beacon's own plugins, so that the core alone can say which plugin is missing.
_PLUGIN_COMMANDS = {"memory semantic": "recall_semantic", "endpoint dashboard": "dashboard"}


@cache
def _plugin_commands() -> dict[str, Command]:
    return Registry(Environment.current(), warn).all(Command)


class Group(click.Group):
    def __init__(self, words: str, help: str) -> None:
        super().__init__(words.rpartition(" ")[2] or "beacon", help=help)
        self.context_settings["help_option_names"] = ["-h", "--help"]
        self._words = words
        self._modules = {name: module for module, names in _COMMANDS.get(words, {}).items() for name in names.split()}

    def list_commands(self, ctx: click.Context) -> list[str]:
        prefix = f"{self._words} ".lstrip()
        below = (name.removeprefix(prefix) for name in (*_GROUPS, *_plugin_commands()) if name.startswith(prefix))
        return sorted({*self._modules, *(name.split()[0] for name in below)})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        words = f"{self._words} {cmd_name}".lstrip()
        if words in _GROUPS:
            return Group(words, _GROUPS[words])
        if cmd_name in self._modules:
            members = vars(import_module(f"beacon_core.cli.{self._modules[cmd_name]}")).values()
            return next(each for each in members if isinstance(each, click.Command) and each.name == cmd_name)
        if command := _plugin_commands().get(words):
            return _Deferred(command)
        below = [each for name, each in _plugin_commands().items() if name.startswith(f"{words} ")]
        return Group(words, below[0].help) if below else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and not args[0].startswith("-") and self.get_command(ctx, args[0]) is None:
            _refuse_if_a_plugin_is_missing(f"{self._words} {args[0]}")
            raise click.NoSuchCommand(args[0], possibilities=self.list_commands(ctx), ctx=ctx)
        name, command, rest = super().resolve_command(ctx, args)
        return name, command.load() if isinstance(command, _Deferred) else command, rest

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (BeaconError, OSError) as error:
            fail(describe(error) if isinstance(error, BeaconError) else f"{describe(error)}; {_advice(error)}")


class _Deferred(click.Command):
    """A plugin's command as `--help` lists it, without importing it."""

    def __init__(self, command: Command) -> None:
        super().__init__(command.name.rpartition(" ")[2], help=command.help)
        self.load = partial(_load, command)


def _refuse_if_a_plugin_is_missing(words: str) -> None:
    if plugin := _PLUGIN_COMMANDS.get(words):
        from beacon_core.services.installation import install_hint

        raise BeaconError(f"`beacon {words}` comes from a plugin; {install_hint(plugin)}")


def _advice(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return "free some disk space and try again"
    if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
        return "check its permissions, or run the command outside the sandbox"
    return "check that path"


def _load(command: Command) -> click.Command:
    try:
        return command.load()
    except Exception as error:
        raise BeaconError(f"`beacon {command.name}` failed to load: {describe(error)}; reinstall its plugin") from error


root = click.version_option(__version__, message="beacon version %(version)s")(
    Group("", "Local-first, review-gated memory for coding agents.")
)
