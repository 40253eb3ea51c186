"""Bundles of items under additive values: what they are worth, and who envies whom."""

from collections.abc import Sequence

Bundle = Sequence[int]


def bundles_of(owners: Sequence[int], seats: int) -> list[list[int]]:
    bundles: list[list[int]] = [[] for _ in range(seats)]
    for item, owner in enumerate(owners):
        bundles[owner].append(item)
    return bundles


def bundle_worth(values: Sequence[int], bundle: Bundle) -> int:
    return sum(values[item] for item in bundle)


def envied(
    seat: int, values: Sequence[int], bundles: Sequence[Bundle], up_to_one: bool = False
) -> int | None:
    """Find a seat whose bundle this seat prefers to its own.

    With `up_to_one`, the bundle must be better even without its best item.
    """
    own = bundle_worth(values, bundles[seat])
    for other, bundle in enumerate(bundles):
        forgiven = max((values[item] for item in bundle), default=0) if up_to_one else 0
        if bundle_worth(values, bundle) - forgiven > own:
            return other
    return None


def envy(
    values: Sequence[Sequence[int] | None], bundles: Sequence[Bundle], up_to_one: bool = False
) -> str | None:
    for seat, own in enumerate(values):
        if own is not None and (other := envied(seat, own, bundles, up_to_one)) is not None:
            even = ", even without any one of its items" if up_to_one else ""
            return f"seat {seat} would rather have the bundle of seat {other}{even}"
    return None
