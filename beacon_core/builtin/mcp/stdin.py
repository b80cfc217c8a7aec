"""Softening two edges of the SDK's stdio transport (mcp 2.4.1), by standing between it and standard input."""

import os
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress

_ESCAPE = re.compile(rb"\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.", re.IGNORECASE)
_QUIET_SECONDS = 0.3


def relay(is_busy: Callable[[], bool]) -> None:
    """The SDK rejects a lone surrogate, as pasted output can hold, and drops running calls when input ends."""
    source, (readable, writable) = os.dup(0), os.pipe()
    os.dup2(readable, 0)
    os.close(readable)

    def copy() -> None:
        active = 0.0
        with suppress(OSError), open(source, "rb") as lines, open(writable, "wb") as server:  # noqa: PTH123
            for line in filter(bytes.strip, lines):
                server.write(_ESCAPE.sub(lambda found: rb"\ufffd" if found[1] else found[0], line))
                server.flush()
                active = time.monotonic()
            while is_busy() or time.monotonic() - active < _QUIET_SECONDS:
                active = time.monotonic() if is_busy() else active
                time.sleep(0.01)

    threading.Thread(target=copy, daemon=True).start()
