from arena.core.agent import Turn, plays
from arena.core.amounts import read_amount
from arena.core.data import JsonObject
from arena_agents.alternating_offers.ladder import ladder_of
from arena_agents.auctions import ONE_ITEM, bid_up_to


@plays("direct", "bundle_auction", "quotes", "offers", *ONE_ITEM)
def truthful(turn: Turn) -> JsonObject:
    """Reports its true values. Bargaining, it asks for its best and takes what beats no deal."""
    if turn.family == "offers":
        ladder = ladder_of(turn)
        return ladder.respond(turn, accept_from=ladder.floor, offer_from=ladder.best)
    if turn.family == "quotes":
        return {"message": ""} if turn.view["phase"] == "chat" else {"quote": turn.values}
    if turn.family in ONE_ITEM:
        return bid_up_to(turn, read_amount(turn.values))
    (report_key,) = turn.example_action
    return {report_key: turn.values}
