"""The two agents that play many games: one at random, and one truthfully."""

from arena import JsonObject, Turn, read_amount
from arena.core.agent import plays
from arena.core.schemas import sample
from arena_agents.alternating_offers.ladder import ladder_of
from arena_agents.auctions import ONE_ITEM, bid_up_to


def random(turn: Turn) -> JsonObject:
    """Sends any action that fits the schema, whatever it is worth."""
    if turn.attempt:
        return turn.example_action  # the rules forbid more than the schema says
    action: JsonObject = sample(turn.action_schema, turn.chance())
    return action


@plays("direct", "bundle_auction", "quotes", "offers", "unit_clock", *ONE_ITEM)
def truthful(turn: Turn) -> JsonObject:
    """Reports its true values. Bargaining, it asks for its best and takes what beats no deal."""
    if turn.family == "offers":
        ladder = ladder_of(turn)
        return ladder.respond(turn, accept_from=ladder.floor, offer_from=ladder.best)
    if turn.family == "quotes":
        return {"message": ""} if turn.view["phase"] == "chat" else {"quote": turn.values}
    if turn.family == "unit_clock":
        view = turn.view
        wanted = sum(read_amount(value) >= read_amount(view["price"]) for value in turn.values)
        return {"demand": max(view["clinched"], min(wanted, view["demand"]))}
    if turn.family in ONE_ITEM:
        return bid_up_to(turn, read_amount(turn.values))
    (report_key,) = turn.example_action
    return {report_key: turn.values}
