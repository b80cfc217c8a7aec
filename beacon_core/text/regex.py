"""Regular expressions that cost nothing until they are used.

Beacon has hundreds, a command uses a few, and compiling them all would take a quarter of its time.
"""

import re
from collections.abc import Iterator
from functools import cache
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
    """Return a pattern that is compiled on first use. Call its methods: the functions of `re` do not accept it."""
    return cast(re.Pattern[str], LazyPattern(source, flags))


@cache
def linear(source: str) -> re.Pattern[bytes]:
    """Compile with RE2, which takes linear time on whole outputs and is quick with many alternatives.

    It matches bytes, and `^` and `$` match at each line.
    """
    import re2

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.never_capture = True
    return cast(re.Pattern[bytes], re2.compile(f"(?m){source}".encode(), options))


def matching_lines(source: str, text: str) -> Iterator[tuple[str, str]]:
    """Yield each line of `text` in which `linear(source)` finds a match, with the line after it."""
    data, search, end = text.encode(errors="replace") + b"\n\n", linear(source).search, 0
    while found := search(data, end):
        start, end = data.rfind(b"\n", 0, found.start()) + 1, data.find(b"\n", found.start()) + 1
        yield data[start : end - 1].decode(), data[end : data.find(b"\n", end)].decode()
