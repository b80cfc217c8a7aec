"""A cold index of sessions in which every tenth word is "token", which the redactor must look at."""

import shutil
from functools import partial

from measure import cold
from table import race
from workplace import Workplace


def run(place: Workplace) -> None:
    dense, usual = place.dense_history("token"), place.dense_history("taken")
    work = 'Cold index, every tenth word "token"'
    race(work, partial(cold, dense), 'with "taken"', partial(cold, usual), 1.5, runs=5)
    for home in (dense, usual):
        shutil.rmtree(home)
