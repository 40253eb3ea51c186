"""Strong opponents for `alternating_offers`. Each is one offering part and one acceptance part."""

from collections.abc import Iterator
from functools import partial
from heapq import heappop, heappush
from math import log
from typing import Annotated

from pydantic import Field

from arena import JsonObject, Turn
from arena.core.agent import plays
from arena.economics.bargaining.issues import Choices
from arena.economics.bargaining.shortlist import Shortlist
from arena_agents.alternating_offers.concession import Exponent, demand_now
from arena_agents.negotiator import (
    Negotiator,
    beats_my_next,
    best_near_the_end,
    negotiate,
)

_LAST_MINUTE = 0.03  # the exponent of a demand that falls only just before the deadline
_MOST_LOST = 0.6  # a seat takes as its deadline the round by which discounting has cost this much


def _falling(me: Negotiator, turn: Turn, least: int, exponent: float) -> int:
    """Return the seat's demand in this round.

    The more that waiting would cost, the sooner a demand falls.
    """
    horizon = min(log(1 - _MOST_LOST) / log(me.kept), 1) if me.kept < 1 else 1
    return demand_now(turn, me.own.best, least, exponent + (1 - me.kept) / 2, horizon)


def _fair(me: Negotiator) -> int:
    """The guessed Nash point, but no less than half of what the seat could gain.

    The model knows little of choices that nobody has asked for, and so may guess far too low.
    """
    return max(me.model.frontier().nash(me.floor), (me.floor + me.own.best) // 2)


def _kindest(me: Negotiator, demand: int) -> Choices:
    """The others' guessed favourite among deals worth `demand`, unless they have backed better."""
    deal = me.model.frontier().kindest(demand) or me.best_deal
    agreed = me.best_agreed
    return agreed if agreed and me.own.points(agreed) >= demand else deal


def _last_minute(me: Negotiator, turn: Turn, fair: int) -> int:
    """Falls to the best that the others have backed, or else to a quarter of a fair gain."""
    agreed = me.own.points(me.best_agreed) if me.best_agreed else me.floor
    return _falling(me, turn, max(agreed, me.floor + (fair - me.floor) // 4), _LAST_MINUTE)


def by_the_clock(exponent: float, me: Negotiator, turn: Turn) -> Choices:
    """Concede to the guessed Nash point in good time, and below it only at the last minute."""
    fair = _fair(me)
    return _kindest(me, min(_falling(me, turn, fair, exponent), _last_minute(me, turn, fair)))


def in_kind(goodwill: float, me: Negotiator, turn: Turn) -> Choices:
    """Go as far towards the guessed Nash point as the least giving other has, and a bit more."""
    fair = _fair(me)
    given = [
        (me.most_backed[seat] - first) / (fair - first) if first < fair else 1
        for seat, first in me.first_backed.items()
    ]
    conceded = min(min(given) + goodwill + (1 - me.kept) / 2, 1) if given else 0
    demand = me.own.best - (me.own.best - fair) * round(conceded * 1000) // 1000
    return _kindest(me, min(demand, _last_minute(me, turn, fair)))


def _from_best_down(me: Negotiator) -> Iterator[Choices]:
    """Deals that are no worse than no deal, found only as they are needed."""
    if isinstance(me.own, Shortlist):
        yield from reversed(me.own.deals)
        return
    waiting = [(-me.own.best, (0,) * len(me.ranked), 0)]
    while waiting and -waiting[0][0] >= me.floor:
        _, ranks, first_free = heappop(waiting)
        yield [choices[rank] for choices, rank in zip(me.ranked, ranks, strict=True)]
        # Issues are lowered from left to right, so each deal is reached once.
        for issue in range(first_free, len(ranks)):
            if ranks[issue] + 1 < len(me.ranked[issue]):
                lower = (*ranks[:issue], ranks[issue] + 1, *ranks[issue + 1 :])
                deal = [choices[rank] for choices, rank in zip(me.ranked, lower, strict=True)]
                heappush(waiting, (-me.own.points(deal), lower, issue))


def one_for_one(me: Negotiator, turn: Turn) -> Choices:
    """Offer the next best deal once every other seat has backed as many as this one has."""
    offered: list[Choices] = turn.memory.setdefault("offered", [])
    unoffered = turn.memory.setdefault("unoffered", _from_best_down(me))
    if len(offered) <= min(map(len, me.backed.values())) and (deal := next(unoffered, None)):
        offered.append(deal)
        return offered[-1]
    return turn.chance().choice(offered)


def _as_good_as_any_offered(me: Negotiator, turn: Turn, worth: int, next_worth: int) -> bool:
    return beats_my_next(me, turn, worth, me.own.points(turn.memory["offered"][-1]))


@plays("offers")
def frequency(turn: Turn, exponent: Exponent = 0.15) -> JsonObject:
    """Learns what the others want from their offers, and holds out along the guessed frontier."""
    return negotiate(turn, partial(by_the_clock, exponent), best_near_the_end)


@plays("offers")
def nice_tit_for_tat(turn: Turn, goodwill: Annotated[float, Field(ge=0, le=1)] = 0.1) -> JsonObject:
    """Returns the others' concessions, towards the guessed Nash point. After Baarslag et al."""
    return negotiate(turn, partial(in_kind, goodwill), best_near_the_end)


@plays("offers")
def micro(turn: Turn) -> JsonObject:
    """Concedes by one deal for each new one that the others back. After de Jonge's MiCRO."""
    return negotiate(turn, one_for_one, _as_good_as_any_offered)
