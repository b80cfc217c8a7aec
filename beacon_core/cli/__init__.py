"""The `beacon` command. Each command parses its arguments, calls the core and prints."""

import gc
import io
import sys


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Start-up makes many objects and little garbage: collect less often, and not at all on the way out.
    gc.set_threshold(150_000)
    from beacon_core.cli.tree import root

    try:
        root(prog_name="beacon")
    finally:
        sys.stdout = sys.stderr  # A plugin's thread may outlive the command.
        gc.freeze()
