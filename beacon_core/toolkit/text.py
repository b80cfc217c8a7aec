"""Cleaning and reading outside text."""

from typing import Any

from beacon_core.errors import describe
from beacon_core.text import globs, markdown
from beacon_core.text.anonymising import anonymous
from beacon_core.text.cleaning import count, one_line, plain
from beacon_core.text.regex import lazy
from beacon_core.text.shell.step import unquoted

Json = dict[str, Any]

__all__ = ["Json", "anonymous", "count", "describe", "globs", "lazy", "markdown", "one_line", "plain", "unquoted"]
