"""Tools for testing a plugin."""

from beacon_core.testing.reading import History, read_history

__all__ = ["History", "read_history"]
