"""An agent for `deal_or_no_deal` that ignores the other side's values, unlike `workflow`."""

from fractions import Fraction
from typing import Annotated

from pydantic import Field

from arena import JsonObject, Turn
from arena.core.agent import plays
from arena_mechanisms.bargaining.deal_or_no_deal.splits import (
    POOL_WORTH,
    bundles,
    named,
    rest,
    unnamed,
    worth,
)


@plays("claims")
def haggler(turn: Turn, least: Annotated[int, Field(ge=0, le=POOL_WORTH)] = 4) -> JsonObject:
    """Asks for a little less each round, down to a score of `least`, and agrees to as much."""
    pool, view = unnamed(turn.view["pool"]), turn.view
    claims = [(each["seat"], unnamed(each["claim"])) for each in view["claims"]]
    offered = rest(pool, claims[-1][1]) if claims and claims[-1][0] != turn.seat else None
    own = [bundle for seat, bundle in claims if seat == turn.seat]
    if view["phase"] == "take":
        gives_way = offered is not None and worth(turn.values, offered) >= least
        return {"take": named(offered if offered and gives_way else own[-1] if own else pool)}
    demand = POOL_WORTH - (POOL_WORTH - least) * Fraction(view["round"], view["rounds"])
    if offered and worth(turn.values, offered) >= demand:
        return {"message": "Agreed.", "claim": named(offered), "done": True}
    enough = [each for each in bundles(pool) if worth(turn.values, each) >= demand]
    claim = min(enough, key=lambda each: (worth(turn.values, each), sum(each), each))
    return {"message": "This is what I need.", "claim": named(claim)}
