"""The `--since` and `--until` flags, and durations as Go spells them, as scripts for the original Beacon do."""

import re
from datetime import UTC, datetime, timedelta

import click

from beacon_core.cli.command import options
from beacon_core.model.times import timestamp

_HOURS = {"h": 1, "d": 24, "w": 7 * 24}
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "": 1}
_PART = re.compile(r"(\d*\.?\d+)(ms|s|m|h|$)")


def _time(ctx: click.Context, param: click.Parameter, value: str) -> str:
    if ago := re.fullmatch(r"(\d{1,4})([hdw])", value):
        return timestamp((datetime.now(UTC) - timedelta(hours=int(ago[1]) * _HOURS[ago[2]])).isoformat())
    whole_day = param.name == "until" and len(value) == len("2026-01-31")
    if value and not (value := timestamp(f"{value}T23:59:59.999Z" if whole_day else value)):
        raise click.BadParameter("give a time such as 2026-01-31 or 2026-01-31T09:00:00Z, or an age such as 30d")
    return value


period_options = options(
    click.option(
        "--since", default="", callback=_time, help="Only sessions that ended at or after this: 2026-01-31, 30d."
    ),
    click.option("--until", default="", callback=_time, help="Only sessions that ended at or before this."),
)


class _Duration(click.ParamType[float]):
    name = "duration"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> float:
        seconds = sum(float(number) * _UNITS[unit] for number, unit in _PART.findall(str(value)))
        if _PART.sub("", str(value)) or not 0 < seconds <= 86400:
            self.fail(f"{value!r} is not a duration of up to a day, such as 500ms, 10s or 1m30s", param, ctx)
        return seconds


DURATION = _Duration()
