"""A retailer's expected revenue under normal demand. Decimals make it the same on any machine."""

from decimal import Context, Decimal, localcontext
from fractions import Fraction
from functools import lru_cache

from arena import Amount

HIGH, LOW = 80, 40
"""The two values that mean demand can have."""
DEVIATION = 10
UNIT_COST, RETAIL_PRICE = 30, 60

_PEAK_DENSITY = Decimal("0.3989422804014326779399460599343818684759")


def _unmet_demand(mean: int, stock: Decimal) -> Decimal:
    z = (stock - mean) / DEVIATION
    density = _PEAK_DENSITY * (-z * z / 2).exp()
    # The distribution function is 1/2 + density * (z + z^3/3 + z^5/(3*5) + ...).
    series, term, divisor = Decimal(0), z, 1
    while series + term != series:
        series, divisor = series + term, divisor + 2
        term *= z * z / divisor
    return DEVIATION * (density - z * (Decimal("0.5") - density * series))


@lru_cache(maxsize=1024)
def revenue(mean: int, quantity: Amount) -> Fraction:
    """Return the expected revenue, to the nearest cent.

    Demand below 0 counts as 0, and unsold stock is worthless.
    """
    with localcontext(Context(prec=40)):
        stock = Decimal(quantity.numerator) / quantity.denominator
        sold = _unmet_demand(mean, Decimal(0)) - _unmet_demand(mean, stock)
        return round(Fraction(RETAIL_PRICE * sold), 2)


def best_surplus(mean: int) -> Fraction:
    """Return the most that the two seats can earn together.

    The margin is half the price, so the best stock is the median demand.
    """
    return revenue(mean, mean) - UNIT_COST * mean
