"""The command tree. A command's module is imported only when the command is wanted."""

import errno
import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from functools import cache, partial
from importlib import import_module

import click

from beacon_core.environment import Environment
from beacon_core.errors import BeaconError, describe
from beacon_core.interfaces import Command
from beacon_core.registry import Registry
from beacon_core.system.output import fail, warn
from beacon_core.version import __version__

_GROUPS = {
    "endpoint": "Read and search the history that agents left on this machine.",
    "endpoint traces": "Browse and maintain the index of sessions.",
    "skills": "Install the skills that let an agent recall, distil and promote lessons.",
    "mcp": "Serve memory to agents.",
    "memory": "Review, look up and maintain lessons.",
    "memory candidates": "Lessons that wait for, or have had, a review.",
    "memory evaluations": "Score sessions, or draft lessons unattended.",
    "memory skills": "Turn an approved lesson into an Agent Skill.",
}
# Words, then the module of this package that defines each command under its last word.
_COMMANDS = {
    "": {"about": "version", "plugins": "plugins", "doctor": "doctor", "backups": "backup restore"},
    "plugins": {"trial": "try"},
    "endpoint": {"sync": "sync"},
    "endpoint traces": {"traces": "list search show", "index": "status reindex reset forget"},
    "memory": {
        "memories": "list show edit retire forget",
        "recall": "recall",
        "suggest": "suggest",
        "patterns": "patterns",
        "check": "check",
        "impact": "impact",
        "projects": "projects",
    },
    "memory candidates": {"candidates": "create list show approve reject reopen supersede"},
    "memory evaluations": {"evaluations_run": "run", "evaluations": "list show"},
    "memory skills": {"skills": "preview install"},
}
# What `--help` lists first, under which headings. Every other command follows.
_SECTIONS: dict[str, dict[str, Sequence[str]]] = {
    "": {"The loop": ("status", "memory distill", "memory review", "memory pin", "memory recall", "setup")},
    "memory": {
        "The loop": ("distill", "review", "pin", "recall"),
        "Lessons": ("list", "show", "edit", "retire", "forget", "candidates"),
        "Keeping them true": ("check", "audit", "impact"),
        "Sharing them": ("pins", "unpin", "skills", "export", "import"),
        "Evidence": ("digest", "patterns", "suggest", "evaluations"),
    },
}
# Commands of Beacon's own plugins, so that the core alone can say which plugin is missing.
_PLUGIN_COMMANDS = {"memory semantic": "recall_semantic", "endpoint dashboard": "dashboard"}
_EPILOG = (
    "Every command takes --json, and any id may be cut to a unique prefix. Beside the original Beacon, a command also "
    "takes --log-path PATH, --system or --user, which choose the folder of the databases."
)


@cache
def _plugin_commands(*, only_bundled: bool = False) -> dict[str, Command]:
    """Return plugins' commands by their words. `only_bundled` imports no other plugin, which may be slow."""
    with redirect_stdout(sys.stderr):
        return Registry(Environment.current(), warn, only_bundled=only_bundled).all(Command)


class Group(click.Group):
    """The core's commands below some words, and those that plugins add there."""

    @property
    def words(self) -> str:
        return self.name or ""

    def list_commands(self, ctx: click.Context) -> list[str]:
        prefix = f"{self.words} ".lstrip()
        below = (name.removeprefix(prefix) for name in (*_COMMANDS, *_plugin_commands()) if name.startswith(prefix))
        return sorted({*self._modules(), *(name.split()[0] for name in below if name)})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        words = f"{self.words} {cmd_name}".lstrip()
        if module := self._modules().get(cmd_name):
            members = vars(import_module(f"beacon_core.cli.{module}")).values()
            return next(each for each in members if isinstance(each, click.Command) and each.name == cmd_name)
        if words in _COMMANDS:
            return Group(words, help=_GROUPS[words])
        return _among(_plugin_commands(only_bundled=True), words) or _among(_plugin_commands(), words)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and not args[0].startswith("-") and self.get_command(ctx, args[0]) is None:
            _refuse_if_a_plugin_is_missing(f"{self.words} {args[0]}".lstrip())
            raise click.NoSuchCommand(args[0], possibilities=self.list_commands(ctx), ctx=ctx)
        name, command, rest = super().resolve_command(ctx, args)
        return name, command.load() if isinstance(command, _Deferred) else command, rest

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = dict(_SECTIONS.get(self.words, {}))
        placed = {name for names in sections.values() for name in names}
        rest = [name for name in self.list_commands(ctx) if name not in placed]
        sections["Other commands" if sections else "Commands"] = rest
        width = max(map(len, (*placed, *rest)))
        for heading, names in sections.items():
            found = {name: command for name in names if (command := self._below(ctx, name))}
            if rows := [(name.ljust(width), each.get_short_help_str(200)) for name, each in found.items()]:
                with formatter.section(heading):
                    formatter.write_dl(rows)

    def _modules(self) -> dict[str, str]:
        return {name: module for module, names in _COMMANDS.get(self.words, {}).items() for name in names.split()}

    def _below(self, ctx: click.Context, words: str) -> click.Command | None:
        first, _, rest = words.partition(" ")
        command = self.get_command(ctx, first)
        return command._below(ctx, rest) if rest and isinstance(command, Group) else command


class _Root(Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Bare `beacon` in a repository is `beacon status`."""
        if not args and not ctx.resilient_parsing and "status" in _plugin_commands(only_bundled=True):
            from beacon_core.app import App

            if App(Environment.current(), warn).root():
                args = ["status"]
        return super().parse_args(ctx, args)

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


def _among(commands: Mapping[str, Command], words: str) -> click.Command | None:
    """Return the plugin's command that has these words, or the group of those that start with them."""
    if command := commands.get(words):
        return _Deferred(command)
    below = [each for name, each in commands.items() if name.startswith(f"{words} ")]
    return Group(words, help=_GROUPS.get(words, below[0].help)) if below else None


def _refuse_if_a_plugin_is_missing(words: str) -> None:
    if plugin := _PLUGIN_COMMANDS.get(words):
        from beacon_core.system.catalogue import install_hint

        raise BeaconError(f"`beacon {words}` comes from a plugin; {install_hint(plugin)}")
    if disabled := Environment.current().variables.get("BEACON_DISABLE_PLUGINS"):
        warn(f"BEACON_DISABLE_PLUGINS turns off the commands of {disabled}")


def _advice(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return "free some disk space and try again"
    if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
        return "check its permissions, or run the command outside the sandbox"
    return "check that path"


def _load(command: Command) -> click.Command:
    from pkgutil import resolve_name

    try:
        return resolve_name(command.load) if isinstance(command.load, str) else command.load()
    except Exception as error:
        raise BeaconError(f"`beacon {command.name}` failed to load: {describe(error)}; reinstall its plugin") from error


root = click.version_option(__version__, message="beacon version %(version)s")(
    _Root(
        "",
        help="Local-first, review-gated memory for coding agents.",
        epilog=_EPILOG,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
)
