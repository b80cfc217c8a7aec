"""The `beacon` command. Each command parses its arguments, calls the core and prints."""

import io
import sys

from beacon_core.cli.tree import root


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    root(prog_name="beacon")
