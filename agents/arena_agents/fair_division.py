"""An agent for `fair_division` that tells everyone its values."""

import re

from arena import JsonObject, Turn
from arena.core.agent import plays
from arena_mechanisms.division.bundles import bundle_worth, bundles_of, envied
from arena_mechanisms.division.nash import nash_owners

_OPENING = "My values are "
_STATED = re.compile(rf"{_OPENING}([0-9]{{1,10}}(?:, [0-9]{{1,10}})*)\.")


def _heard(turn: Turn) -> dict[int, list[int]]:
    """The values that each seat has stated, which need not be true."""
    heard: dict[int, list[int]] = turn.memory.setdefault("heard", {})
    for message in turn.view["messages"]:
        if stated := _STATED.search(message["text"]):
            values = [int(value) for value in stated[1].split(", ")]
            if len(values) == len(turn.values):
                heard[message["seat"]] = values
    return {**heard, turn.seat: turn.values}


def _fairest(turn: Turn, heard: dict[int, list[int]]) -> list[int]:
    """Return each item's owner in the division with the largest Nash welfare.

    A seat that has not spoken is taken to value all items alike.
    """
    return nash_owners([heard.get(seat, [1] * len(turn.values)) for seat in range(turn.seats)])


def _is_acceptable(turn: Turn, heard: dict[int, list[int]], owners: list[int]) -> bool:
    seat, values, bundles = turn.seat, turn.values, bundles_of(owners, turn.seats)
    proposals_left = turn.view["proposals"] - turn.view["proposal"]
    if not proposals_left:
        return True  # no bundle is worse than no deal
    if len(heard) == turn.seats:
        due = bundles_of(_fairest(turn, heard), turn.seats)[seat]
        if bundle_worth(values, bundles[seat]) >= bundle_worth(values, due):
            return True
    return envied(seat, values, bundles, up_to_one=proposals_left < turn.seats) is None


@plays("division")
def divider(turn: Turn) -> JsonObject:
    """States its values, proposes the best Nash product on what it has heard, accepts if fair."""
    heard, items, standing = _heard(turn), turn.view["items"], turn.view["standing_offer"]
    action: JsonObject = {"type": "pass"}
    if not standing:
        action = {"type": "offer", "deal": dict(zip(items, _fairest(turn, heard), strict=True))}
    elif _is_acceptable(turn, heard, [standing["deal"][item] for item in items]):
        action = {"type": "accept", "offer": standing["offer"]}
    return {**action, "message": f"{_OPENING}{', '.join(map(str, turn.values))}."}
