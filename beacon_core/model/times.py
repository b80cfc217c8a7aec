"""Times are UTC RFC 3339 strings of one width, so that they sort as text."""

from datetime import UTC, datetime


def timestamp(value: object) -> str:
    """Spell an ISO 8601 string, or epoch seconds or milliseconds, Beacon's way; "" for anything else."""
    try:
        if isinstance(value, str):
            moment = datetime.fromisoformat(value)
            if len(value) == 24 and value[23] == "Z" and value[10] == "T" and value[19] == ".":
                return value
        elif isinstance(value, int | float) and not isinstance(value, bool) and value > 0:
            moment = datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
        else:
            return ""
        return _spell(moment.astimezone(UTC) if moment.tzinfo else moment)
    except (ValueError, OverflowError, OSError):
        return ""


def now() -> str:
    return _spell(datetime.now(UTC))


def _spell(moment: datetime) -> str:
    return moment.replace(tzinfo=None).isoformat(timespec="milliseconds") + "Z"
