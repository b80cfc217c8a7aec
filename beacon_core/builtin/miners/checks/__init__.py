"""The miner of named checks: linter rules, compiler messages and tests that keep failing."""

from beacon_core.builtin.miners.checks.observing import Note, observe
from beacon_core.builtin.miners.checks.patterns import patterns

__all__ = ["Note", "observe", "patterns"]
