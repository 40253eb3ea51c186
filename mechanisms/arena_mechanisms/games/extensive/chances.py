"""Reading the chances of a move by chance, which programs often write as rounded decimals."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from math import isqrt, lcm

from arena.core.errors import InputError

FEWEST_ROUNDED_PLACES = 6
"""A decimal with fewer places is taken to mean exactly what it says."""

_MOST_TRUSTED_PLACES = 15  # a float holds no more
_MAX_DENOMINATOR = 10**100


def _rounding_unit(written: str) -> Fraction:
    """Return how far the number may be from what was meant, which is 0 if it is not rounded."""
    digits, _, exponent = written.lower().partition("e")
    places = len(digits.partition(".")[2]) - int(exponent or 0)
    if places < FEWEST_ROUNDED_PLACES:
        return Fraction(0)
    return Fraction(1, 10 ** min(places, _MOST_TRUSTED_PLACES))


def _meant(chance: Fraction, unit: Fraction) -> Fraction:
    """Return the fraction that rounds to `chance`, if it is too simple to be a coincidence."""
    if not unit:
        return chance
    simple = chance.limit_denominator(isqrt(unit.denominator // 100))
    return simple if simple and abs(simple - chance) < unit else chance


@lru_cache(maxsize=1024)
def read_weights(numerals: Sequence[str]) -> tuple[int, ...]:
    """Return whole numbers in proportion to the chances, or raise InputError if they are none."""
    written = [Fraction(numeral) for numeral in numerals]
    if min(written) < 0:
        raise InputError("a chance cannot be negative")
    units = [_rounding_unit(numeral) for numeral in numerals]
    chances = list(map(_meant, written, units))
    if sum(chances) != 1:
        chances = written
    common = 1
    for chance in chances:
        if (common := lcm(common, chance.denominator)) > _MAX_DENOMINATOR:
            raise InputError("the chances have no common denominator of 100 digits or fewer")
    total = sum(chances, Fraction(0))
    if abs(total - 1) > sum(units, Fraction(0)):
        raise InputError(
            f"the chances add up to {float(total):.10g} and not to 1; "
            "if they are rounded, write fractions such as 1/3"
        )
    return tuple(int(chance * common) for chance in chances)
