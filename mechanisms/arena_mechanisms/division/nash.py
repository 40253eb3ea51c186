"""The division with the largest Nash welfare, exact in integers.

It is a dynamic program over subsets of the items. A subset is a bit mask.
"""

from collections.abc import Sequence

from arena import InputError

MAX_ITEMS_BY_SEATS = {2: 18, 3: 14, 10: 12, 32: 10}
"""The most items for up to so many seats. Each takes two seconds at most."""
MAX_ITEMS = max(MAX_ITEMS_BY_SEATS.values())
MAX_SEATS = max(MAX_ITEMS_BY_SEATS)


def check_size(seats: int, items: int) -> None:
    most = next(most for up_to, most in MAX_ITEMS_BY_SEATS.items() if seats <= up_to)
    if items > most:
        raise InputError(f"{seats} seats can divide at most {most} items, not {items}")


def search_cost(seats: int, items: int) -> int:
    """The work of `nash_owners`, in units of `rule_cost`."""
    return 30 + max(seats - 2, 0) * int(3**items) // 2 + seats * (2 << items)


def _subset_sums(values: Sequence[int]) -> list[int]:
    sums = [0]
    for value in values:
        sums += [total + value for total in sums]
    return sums


def nash_owners(values: Sequence[Sequence[int]]) -> list[int]:
    """Return each item's owner in the best division.

    That leaves the most seats above 0, then has the largest product, then has the lowest owners.
    """
    seats, items = len(values), len(values[0])
    # The owners are the digits of one number, so that the least number is the first division.
    digits = [seats**place for place in reversed(range(items))]
    weights = _subset_sums(digits)
    # One more seat above 0 outweighs any product.
    bonus = max(map(sum, values)) ** min(seats, items) + 1
    scores = ([total * bonus or 1 for total in _subset_sums(row)] for row in values)
    products, codes = next(scores), [0] * len(weights)
    everything = len(weights) - 1
    for seat, score in enumerate(scores, 1):
        # Larger subsets come first, so the smaller ones still hold the earlier seats' results.
        for subset in range(everything, 0, -1) if seat < seats - 1 else [everything]:
            best, code, taken = products[subset], codes[subset], subset
            while taken:
                product = products[subset ^ taken] * score[taken]
                if product >= best:
                    candidate = codes[subset ^ taken] + seat * weights[taken]
                    if product > best or candidate < code:
                        best, code = product, candidate
                taken = (taken - 1) & subset
            products[subset], codes[subset] = best, code
    return [codes[everything] // digit % seats for digit in digits]
