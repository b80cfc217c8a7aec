"""Telling a prefix that fits several records from any other failure to find one."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from beacon_core.errors import BeaconError

_SORT = re.compile(r"session:[^:]*:|[a-z]+_")


class AmbiguousError(BeaconError):
    """A prefix fits each of `matches`."""

    def __init__(self, wanted: str, matches: Sequence[str]) -> None:
        super().__init__(f"{wanted} is the start of {len(matches):,} ids; give more of it")
        self.matches = list(matches)


@contextmanager
def among(wanted: str, ids: Callable[[], Iterable[str]]) -> Iterator[None]:
    """Turn a failed look-up of `wanted` into an error that lists the `ids` that it could mean."""
    try:
        yield
    except BeaconError as error:
        if type(error) is not BeaconError:  # Such as `NotFoundError`, or a damaged file.
            raise
        start = wanted.strip()
        matches = sorted(each for each in ids() if each.startswith(start) or _SORT.sub("", each, 1).startswith(start))
        if len(matches) < 2:
            raise
        raise AmbiguousError(start, matches) from None
