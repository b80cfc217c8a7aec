"""Durations as Go spells them, which is how scripts for the original Beacon do."""

import re

import click

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "": 1}
_PART = re.compile(r"(\d*\.?\d+)(ms|s|m|h|$)")


class _Duration(click.ParamType[float]):
    name = "duration"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> float:
        seconds = sum(float(number) * _UNITS[unit] for number, unit in _PART.findall(str(value)))
        if _PART.sub("", str(value)) or not 0 < seconds <= 86400:
            self.fail(f"{value!r} is not a duration of up to a day, such as 500ms, 10s or 1m30s", param, ctx)
        return seconds


DURATION = _Duration()
