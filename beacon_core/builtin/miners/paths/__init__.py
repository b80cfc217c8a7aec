"""The miner of paths: those that agents keep asking for and that are missing, too large, folders or ignored."""

from beacon_core.builtin.miners.paths.observing import Note, observe
from beacon_core.builtin.miners.paths.patterns import patterns

__all__ = ["Note", "observe", "patterns"]
