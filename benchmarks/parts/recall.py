"""`memory recall` with 100 memories, beside importing the libraries that it needs."""

import sys
from functools import partial

from measure import timed
from stage import BEACON
from table import race
from workplace import QUERIES, Workplace, add_memories

_IMPORTS = "import click, sqlite3, attrs, pluggy, msgspec, importlib.metadata"


def run(place: Workplace) -> None:
    project = add_memories(home := place.empty_home("recall"), 100)
    recall = partial(timed, home, *BEACON, "memory", "recall", QUERIES[0], "--project", project)
    imports = partial(timed, home, sys.executable, "-c", _IMPORTS)
    race("`memory recall`, 100 memories", recall, "importing its libraries", imports, 1.5, runs=31)
