"""Converts dates and times between text and numbers. It never reads the clock."""

import re
from datetime import UTC, date, datetime

from arena.core.errors import InputError, quoted

DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"


def day_of(written: str) -> int:
    """Return the number of the day that a date such as "2027-03-01" names."""
    try:
        if re.fullmatch(DATE, written):
            return date.fromisoformat(written).toordinal()
    except ValueError:
        pass
    raise InputError(f"{quoted(written)} is not a date such as 2027-03-01")


def write_day(day: int) -> str:
    return date.fromordinal(day).isoformat()


def written_if_a_date(value: object) -> str | None:
    """Return one of Python's dates, with or without a time, as text. Anything else gives None."""
    return value.isoformat() if isinstance(value, date) else None


def seconds_of(written: str) -> int:
    """Return the Unix time of a time with its zone, or of the start of a date in UTC."""
    try:
        moment = datetime.fromisoformat(written + "T00:00Z" * bool(re.fullmatch(DATE, written)))
        if moment.tzinfo and moment.astimezone(UTC).year >= 1970:
            return int(moment.timestamp())
    except (ValueError, OverflowError):
        pass
    raise InputError(
        f"{quoted(written)} is not a date such as 2027-03-01, "
        "or a time with its zone such as 2027-03-01T17:00:00+01:00"
    )


def show_seconds(seconds: int) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S} UTC"
