"""Tabular Q-learning for `bertrand`. The state is the other firm's last price."""

from collections import defaultdict
from math import exp
from typing import Annotated

from pydantic import Field

from arena import JsonObject, Turn, read_amount
from arena.core.agent import plays
from arena_agents.bertrand.pricing import speak

Proportion = Annotated[float, Field(ge=0, le=1)]

_LOTS = 2**30


@plays("prices")
def q_learner(
    turn: Turn,
    prices: Annotated[int, Field(ge=2, le=100)] = 13,
    rate: Proportion = 0.15,
    discount: Proportion = 0.95,
    decay: Proportion = 0.005,
) -> JsonObject:
    """Learns the worth of evenly spaced prices, and explores with chance exp(-decay * round)."""
    if turn.view["phase"] != "price":
        return speak(turn, "I try prices, and come back to those that have paid.")
    cost, span = turn.values, turn.params["max_price"] - turn.values
    grid = [cost + span * step // (prices - 1) for step in range(prices)]
    last, memory = turn.view["history"][-1], turn.memory
    table: defaultdict[int, list[float]] = memory.setdefault(
        "worth", defaultdict(lambda: [0.0] * prices)
    )
    state = min(grid, key=lambda price: abs(price - last["other_price"]))
    if "tried" in memory:
        before, step = memory["tried"]
        # Profit counted from 0 would make any price once tried look better than the untried.
        profit, usual = float(read_amount(last["profit"])), memory.get("mean profit", 0.0)
        usual += (profit - usual) / (last["round"] - 1)
        memory["mean profit"] = usual
        earned = profit - usual + discount * max(table[state])
        table[before][step] += rate * (earned - table[before][step])
    chance, worth = turn.chance(), table[state]
    if chance.integer(0, _LOTS - 1) < _LOTS * exp(-decay * turn.view["round"]):
        step = chance.integer(0, prices - 1)
    else:
        step = worth.index(max(worth))
    memory["tried"] = state, step
    return {"price": grid[step]}
