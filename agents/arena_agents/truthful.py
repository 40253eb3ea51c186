from arena.core.agent import Turn, plays
from arena.core.data import JsonObject
from arena_agents.ladder import ladder_of


@plays("direct", "auction", "bundle_auction", "quotes", "offers")
def truthful(turn: Turn) -> JsonObject:
    """Reports its true values. Bargaining, it asks for its best and takes what beats no deal."""
    if turn.family == "offers":
        ladder = ladder_of(turn)
        return ladder.respond(turn, accept_from=ladder.floor, offer_from=ladder.best)
    if turn.family == "quotes":
        return {"message": ""} if turn.view["phase"] == "chat" else {"quote": turn.values}
    (report_key,) = turn.example_action
    return {report_key: turn.values}
