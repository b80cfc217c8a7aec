"""Recalls Beacon lessons by meaning, with a small ONNX model."""

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING

from beacon_core import Command, Environment, Ranker, hookimpl

if TYPE_CHECKING:
    import click


@hookimpl
def beacon_rankers(environment: Environment) -> Iterator[Ranker]:
    from beacon_recall_semantic.ranker import SemanticRanker

    yield SemanticRanker(environment)


@hookimpl
def beacon_commands(environment: Environment) -> Iterator[Command]:
    def command(word: str, help: str) -> Command:
        def load() -> "click.Command":
            loaded: click.Command = getattr(import_module("beacon_recall_semantic.commands"), word)
            loaded.help = help
            loaded.context_settings["obj"] = environment
            return loaded

        return Command(name=f"memory semantic {word}", help=help, load=load)

    yield command("download", "Download the model that recalls lessons by meaning.")
    yield command("status", "Say whether recall by meaning works, and with which model.")
