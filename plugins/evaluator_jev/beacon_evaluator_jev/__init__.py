"""Scores Beacon traces with TypeSafe's Jev."""

from collections.abc import Iterator

from beacon_core import Evaluator, hookimpl
from beacon_core.systemone import SystemOneEvaluator


class Jev(SystemOneEvaluator):
    name = "jev"
    endpoint = "https://api.typesafe.ai/v1/systemone"
    model = "jev-latest"
    key_variables = ("TYPESAFE_API_KEY", "BEACON_JEV_API_KEY")
    usd_per_million_tokens = 0.042  # List price for input in November 2026; output is free.
    hosted_retention = "TypeSafe says that it does not train on requests. How long it keeps them is not known."


@hookimpl
def beacon_evaluators() -> Iterator[Evaluator]:
    yield Jev()
