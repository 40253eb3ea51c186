"""The ways to split a pool of books, hats and balls between two seats, and how fair each is."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from operator import mul, sub

from arena import Analysis, JsonObject

ITEMS = ("books", "hats", "balls")
MOST_OF_AN_ITEM = 4
POOL_WORTH = 10
FAIR_SHARE = POOL_WORTH // 2

PerItem = tuple[int, ...]
"""A pool, a bundle or the worth of one unit, in the order of ITEMS."""

USUAL_POOLS = [
    pool for pool in product(range(1, MOST_OF_AN_ITEM + 1), repeat=3) if 5 <= sum(pool) <= 7
]


def named(bundle: PerItem) -> JsonObject:
    return dict(zip(ITEMS, bundle, strict=True))


def unnamed(bundle: JsonObject) -> PerItem:
    return tuple(bundle[item] for item in ITEMS)


def worth(values: Sequence[int], bundle: PerItem) -> int:
    return sum(map(mul, values, bundle))


def rest(pool: PerItem, bundle: PerItem) -> PerItem:
    return tuple(map(sub, pool, bundle))


def bundles(pool: PerItem) -> list[PerItem]:
    return list(product(*(range(count + 1) for count in pool)))


@cache
def possible_values(pool: PerItem) -> tuple[PerItem, ...]:
    every = product(range(POOL_WORTH + 1), repeat=len(pool))
    return tuple(values for values in every if worth(values, pool) == POOL_WORTH)


def contested_pairs(pool: PerItem) -> list[tuple[PerItem, PerItem]]:
    """Two seats' values, where someone wants each item and both want one of them."""
    return [
        (first, second)
        for first, second in product(possible_values(pool), repeat=2)
        if all(map(max, first, second)) and any(map(min, first, second))
    ]


def judge_split(
    pool: PerItem, values: Sequence[PerItem], taken: Sequence[PerItem] | None
) -> JsonObject:
    """Return the measures of Hua et al. (2024). No deal, given as None, is not fair."""
    first, second = values
    reachable = {(worth(first, each), worth(second, rest(pool, each))) for each in bundles(pool)}
    fair_totals = [sum(scores) for scores in reachable if min(scores) >= FAIR_SHARE]
    scores = tuple(map(worth, values, taken)) if taken else (0, 0)
    is_whole = taken is not None and rest(pool, taken[0]) == taken[1]
    is_beaten = any(a >= scores[0] and b >= scores[1] for a, b in reachable - {scores})
    return {
        "total_score": sum(scores),
        "envy_free": is_whole and min(scores) >= FAIR_SHARE,
        "pareto_optimal": not is_beaten,
        "envy_free_exists": bool(fair_totals),
        "best_envy_free_total": max(fair_totals, default=None),
        "difficulty": -sum(map(abs, map(sub, first, second))),
    }


def analyze_splits(pool: PerItem, values: Sequence[PerItem]) -> Analysis:
    """Describe the splits of the whole pool. Leaving items untaken never gives a better outcome."""
    from arena.economics.frontier import describe

    first, second = values
    splits = [(worth(first, each), worth(second, rest(pool, each))) for each in bundles(pool)]
    found, judged = describe(splits, reserved=(0, 0)), judge_split(pool, values, None)
    own = {"pool": named(pool), "values": [named(each) for each in values]}
    kept = ("envy_free_exists", "best_envy_free_total", "difficulty")
    return found._replace(facts=found.facts | own | {key: judged[key] for key in kept})
