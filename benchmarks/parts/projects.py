"""`suggest --all-projects`, from 200 to 2,000 repositories of three short sessions each."""

from measure import cold_then_suggest, middle
from stage import ask
from table import linear
from workplace import Workplace


def run(place: Workplace) -> None:
    few, many = place.sized(200), 10 * place.sized(200)
    homes = {size: place.wide_history(f"projects-{size}", 3 * size, size) for size in (few, many)}
    rounds = [{size: cold_then_suggest(home) for size, home in homes.items()} for _ in range(3)]
    small, large = ([*map(middle, zip(*(each[size] for each in rounds), strict=True))] for size in homes)
    found = ask(homes[many], "memory", "patterns", "--all-projects")["total"]
    assert found >= many / 2, "too few projects have a pattern for a fair measure"
    names = ("Cold index", "`suggest --all-projects`, first", "`suggest --all-projects`, later")
    for name, less, more in zip(names, small, large, strict=True):
        linear(f"{name}, {many:,} projects", more.seconds, few, less.seconds)
