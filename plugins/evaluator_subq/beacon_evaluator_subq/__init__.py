"""Scores Beacon traces with SubQ's Decisions API."""

from collections.abc import Iterator

from beacon_core import Evaluator, hookimpl
from beacon_core.systemone import SystemOneEvaluator


class SubQ(SystemOneEvaluator):
    name = "subq"
    endpoint = "https://api.subq.ai/v1/systemone"
    model = "subq-snap-preview"
    key_variables = ("SUBQ_API_KEY", "BEACON_SUBQ_API_KEY")
    usd_per_million_tokens = 0.05  # List price for input in October 2026.
    retried_statuses = frozenset((429, *range(500, 600)))
    hosted_retention = "SubQ keeps requests indefinitely, unless your organisation has set a time limit there."


@hookimpl
def beacon_evaluators() -> Iterator[Evaluator]:
    yield SubQ()
