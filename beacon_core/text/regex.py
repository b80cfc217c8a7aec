"""Regular expressions that cost nothing until they are used.

Beacon has hundreds, a command uses a few, and compiling them all would take a quarter of its time.
"""

import re
from typing import Any, cast


class LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self._arguments = source, flags

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        # Kept on the instance, so that later calls go straight to the compiled pattern.
        found = self.__dict__[name] = getattr(re.compile(*self._arguments), name)
        return found


def lazy(source: str, flags: int = 0) -> re.Pattern[str]:
    """As `re.compile`. Use the result's methods: the functions of `re` do not accept it."""
    return cast(re.Pattern[str], LazyPattern(source, flags))
