"""The miner of failing calls: errors that recur, and the cures that the whole history bears out."""

from beacon_core.builtin.miners.failing.observing import Note, observe
from beacon_core.builtin.miners.failing.patterns import patterns

__all__ = ["Note", "observe", "patterns"]
