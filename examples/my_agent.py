"""Agents of your own. Each is one function from a turn to an action.

arena play second_price --agent examples/my_agent.py:bidder
arena play alternating_offers --agent examples/my_agent.py:haggler
"""

from arena import Turn


def bidder(turn: Turn) -> dict[str, object]:
    """In a second-price auction, nothing beats bidding your value."""
    return {"bid": turn.values}


def haggler(turn: Turn) -> dict[str, object]:
    """Asks for its favourite options, and from halfway takes anything that beats no deal."""
    scores, standing = turn.values["scores"], turn.view["standing_offer"]
    if standing and turn.view["round"] > turn.view["rounds"] // 2:
        worth = sum(scores[issue][option] for issue, option in standing["deal"].items())
        if worth >= turn.values["reservation"]:
            return {"type": "accept", "offer": standing["offer"], "message": "Done."}
    favourites = {issue: max(options, key=options.get) for issue, options in scores.items()}
    return {"type": "offer", "deal": favourites, "message": "This is what I need."}
