"""A negotiator whose pace of conceding, stalling and opening is set by its persona."""

from fractions import Fraction
from math import ceil

from arena import JsonObject, Turn
from arena.core.agent import plays
from arena.core.personas import PLAIN, happens
from arena_agents.alternating_offers.ladder import ladder_of

_STEPS = 2**20


def ground_given(turn: Turn, exponent: Fraction) -> Fraction:
    """(t/N)^(1/exponent) in round t of N, rounded so that machines' last digits do not matter."""
    elapsed = turn.view["round"] / turn.view["rounds"]
    return Fraction(round(elapsed ** float(1 / exponent) * _STEPS), _STEPS)


@plays("offers")
def partner(turn: Turn) -> JsonObject:
    """Concedes, stalls and opens as its persona says. With none, it concedes at an even pace."""
    persona, chance = turn.persona or PLAIN, turn.chance()
    if happens(persona.stalls, chance):
        return {"type": "pass"}
    if not (turn.view["standing_offer"] or happens(persona.opens, chance)):
        return {"type": "pass"}
    ladder = ladder_of(turn)
    reserve = ladder.reservation_points
    demand = ceil(reserve + (ladder.best - reserve) * (1 - ground_given(turn, persona.exponent)))
    return ladder.respond(turn, demand, demand)
