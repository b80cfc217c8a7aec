"""The conformance kit for plugin authors. It needs hypothesis, which the `testing` extra brings."""

from beacon_core.testing.miners import check_miner, mine
from beacon_core.testing.normalizers import check_normalizer
from beacon_core.testing.others import check_evaluator, check_redactor, check_renderer, check_writer
from beacon_core.testing.reading import History, read_history

__all__ = [
    "History",
    "check_evaluator",
    "check_miner",
    "check_normalizer",
    "check_redactor",
    "check_renderer",
    "check_writer",
    "mine",
    "read_history",
]
