"""When a file was made. Unlike its other times, nothing sets this later, and a copy does not inherit it."""

import os
import sys
from pathlib import Path

# From <fcntl.h> and <linux/stat.h>. `struct statx` is the same on every architecture.
_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_SIZE = 256
_STATX_LAYOUT = "=I76xqI"  # The mask of fields given, then the birth time's seconds and nanoseconds.


def birth_ns(path: Path) -> int:
    """Return when a file was made, or 0 if that is not recorded. Raises `OSError` if it cannot be reached."""
    stat = path.stat()
    if sys.platform == "linux":
        return _from_statx(path)
    return int(getattr(stat, "st_birthtime", stat.st_ctime if os.name == "nt" else 0) * 1e9)


def _from_statx(path: Path) -> int:
    """Return the birth time from `statx`, since `os.stat` leaves it out on Linux."""
    import ctypes
    import struct

    statx = getattr(ctypes.CDLL(None), "statx", None)
    answer = ctypes.create_string_buffer(_STATX_SIZE)
    if statx is None or statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, answer):
        return 0
    given, seconds, nanoseconds = struct.unpack_from(_STATX_LAYOUT, answer)
    return int(seconds * 10**9 + nanoseconds) if given & _STATX_BTIME else 0
