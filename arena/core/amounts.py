"""Exact amounts: integers and fractions in Python, integers and strings in JSON."""

import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Annotated

from pydantic import PlainValidator, WithJsonSchema

from arena.core.errors import ArenaError, InputError, quoted

Amount = int | Fraction

MAX_SAFE_INTEGER = 2**53 - 1
"""The largest integer that every JSON reader keeps exactly."""

_WRITTEN_AMOUNT = re.compile(r"-?[0-9]{1,200}(\.[0-9]{1,30}|/[1-9][0-9]{0,199})?")
_SHOWN_PLACES = 4


def read_amount(written: object) -> Amount:
    """Read an integer, a decimal string such as "12.50", or a "p/q" string."""
    if type(written) is int:
        return written
    if isinstance(written, str) and _WRITTEN_AMOUNT.fullmatch(written):
        amount = Fraction(written)
        return amount.numerator if amount.denominator == 1 else amount
    raise InputError(f"{quoted(written)} is not a number such as 12, 12.50 or 25/2")


def require_exact(amounts: Iterable[object]) -> None:
    if not set(map(type, amounts)) <= {int, bool, Fraction}:
        raise ArenaError(
            "a mechanism's amounts must be int or Fraction: write Fraction(x, 2), not x / 2"
        )


def write_amount(amount: Amount) -> int | str:
    """An integer where that is safe, and otherwise a reduced "p/q" string."""
    if amount.denominator == 1 and abs(amount.numerator) <= MAX_SAFE_INTEGER:
        return int(amount)
    return f"{amount.numerator}/{amount.denominator}"


def write_decimal(amount: Amount, places: int) -> str:
    """The amount, rounded to a number of decimal places."""
    return format(Decimal(f"{round(amount * 10**places)}e-{places}"), "f")


def show_amount(amount: Amount) -> str:
    """The amount for a person: exact if four places hold it, and marked if not."""
    text = write_decimal(amount, _SHOWN_PLACES).rstrip("0").rstrip(".")
    if (amount * 10**_SHOWN_PLACES).denominator == 1:
        return text
    return f"about {text}" if text != "0" else f"about {float(amount):.2g}"


def _check_written(written: object) -> object:
    read_amount(written)
    return written


Number = Annotated[
    int | str, PlainValidator(_check_written), WithJsonSchema({"type": ["number", "string"]})
]
"""A field that holds an exact amount as it was written. `read_amount` gives its value."""
