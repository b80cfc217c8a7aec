"""Beacon beside its floors and agentsview, as a Markdown table. Use `make bench`."""

import argparse
import sys
import time
from pathlib import Path

import table
from parts import (
    commands,
    dashboard,
    dense,
    growing,
    history,
    mcp,
    one_project,
    projects,
    real,
    recall,
    scale,
    team,
    watch,
)
from workplace import Workplace

PARTS = {
    module.__name__.rpartition(".")[2]: module
    for module in (
        history,
        real,
        one_project,
        growing,
        dense,
        commands,
        recall,
        mcp,
        projects,
        team,
        dashboard,
        watch,
        scale,
    )
}


def main() -> None:
    listed = "\n".join(f"  {name:12} {module.__doc__.splitlines()[0]}" for name, module in PARTS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"parts:\n{listed}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="where to keep generated histories")
    parser.add_argument("agentsview", type=Path, help="its executable")
    parser.add_argument("parts", nargs="*", help="the default is all of them")
    parser.add_argument("--shrink", type=int, default=1, metavar="N", help="divide sizes by N, to try the script")
    arguments = parser.parse_intermixed_args()
    if unknown := [name for name in arguments.parts if name not in PARTS]:
        parser.error(f"there is no part {unknown[0]}; choose from {', '.join(PARTS)}")
    if arguments.shrink < 1:
        parser.error("--shrink must be at least 1")
    place = Workplace(arguments.folder.absolute(), arguments.agentsview.absolute(), arguments.shrink)
    print(table.HEADING, flush=True)
    taken = []
    for name in arguments.parts or PARTS:
        start = time.perf_counter()
        PARTS[name].run(place)
        taken.append(f"{name} {time.perf_counter() - start:.0f} s")
    print(f"\nTook: {', '.join(taken)}", file=sys.stderr)


if __name__ == "__main__":
    main()
