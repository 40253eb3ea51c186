"""The Bayesian workflow of Hua et al. (2024) for `deal_or_no_deal`: as a seat, and as advice."""

from fractions import Fraction

from arena import Json, JsonObject, Turn
from arena.core.agent import plays
from arena_mechanisms.bargaining.deal_or_no_deal.beliefs import SplitClaim, belief_of
from arena_mechanisms.bargaining.deal_or_no_deal.splits import (
    FAIR_SHARE,
    PerItem,
    bundles,
    named,
    rest,
    unnamed,
    worth,
)

_LIKELY = Fraction(1, 2)
_NO_DECAY = Fraction(0)


class _Position:
    """All that one seat can work out from the claims so far."""

    def __init__(self, turn: Turn, decay: Fraction = _NO_DECAY) -> None:
        self._decay = decay
        self.values, self.pool = turn.values, unnamed(turn.view["pool"])
        claims = [SplitClaim(each["seat"], unnamed(each["claim"])) for each in turn.view["claims"]]
        self.believed = belief_of(turn.seat, self.pool, claims)
        self.proposed = [claim.bundle for claim in claims if claim.seat == turn.seat]
        self._left = {rest(self.pool, each.bundle) for each in claims if each.seat != turn.seat}
        is_answer_due = bool(claims) and claims[-1].seat != turn.seat
        self.offered = rest(self.pool, claims[-1].bundle) if is_answer_due else None
        fair = [each for each in bundles(self.pool) if self.score(each) >= FAIR_SHARE]
        self.fair = sorted(fair, key=lambda each: (-self.score(each), -self.chance(each), each))
        """The bundles that leave this seat without envy, best first."""

    def score(self, bundle: PerItem) -> int:
        return worth(self.values, bundle)

    def chance(self, bundle: PerItem) -> Fraction:
        """That the other seat would not envy this one's bundle, less a decay for each refusal."""
        left = rest(self.pool, bundle)
        content = sum(worth(values, left) >= FAIR_SHARE for values in self.believed)
        refusals = 0 if bundle in self._left else self.proposed.count(bundle)
        return Fraction(content, len(self.believed)) * (1 - self._decay) ** refusals

    def described(self, bundle: PerItem) -> JsonObject:
        return {
            "claim": named(bundle),
            "your_score": self.score(bundle),
            "you_would_envy": self.score(bundle) < FAIR_SHARE,
            "percent_chance_accepted": round(100 * self.chance(bundle)),
        }

    def untried(self) -> PerItem | None:
        return next((b for b in self.fair if self.chance(b) and b not in self.proposed), None)

    def last_word(self) -> PerItem:
        return self.proposed[-1] if self.proposed else min(self.fair, key=sum)


def _in_words(bundle: PerItem) -> str:
    return ", ".join(f"{item}: {count}" for item, count in named(bundle).items())


@plays("claims")
def workflow(turn: Turn) -> JsonObject:
    """Claims its best split that might leave nobody envious, and learns from each refusal."""
    position = _Position(turn)
    offered, untried = position.offered, position.untried()
    is_taking = turn.view["phase"] == "take"
    if is_taking or (turn.seat == 1 and turn.view["round"] == turn.view["rounds"]):
        # This is its last answer. With every fair split refused, an unfair one beats no deal.
        least = FAIR_SHARE if untried else 1
    else:
        least = position.score(untried) if untried else FAIR_SHARE
    agreed = offered if offered and position.score(offered) >= least else None
    if is_taking:
        return {"take": named(agreed or position.last_word())}
    if agreed:
        message = f"Agreed. I take {_in_words(agreed)}."
        return {"message": message, "claim": named(agreed), "done": True}
    claim = untried or position.last_word()
    return {"message": f"I would take {_in_words(claim)}.", "claim": named(claim)}


def advice(turn: Turn, decay: Fraction = _NO_DECAY) -> JsonObject | None:
    """What the workflow would show a model. As in the paper, the first round is unaided."""
    if turn.view["phase"] != "talk" or turn.view["round"] == 1:
        return None
    position = _Position(turn, decay)
    described = position.described
    likely = [each for each in position.fair if position.chance(each) > _LIKELY]
    to_beat = position.score(likely[0]) if likely else 0
    bolder = [b for b in position.fair if position.chance(b) and position.score(b) > to_beat]
    return {
        "their_possible_values": [list(values) for values in position.believed],
        "if_you_agree": position.offered and described(position.offered),
        "likely_to_be_accepted": list(map(described, likely)),
        "better_but_less_likely": list(map(described, bolder)),
    }


def review(turn: Turn, draft: Json, decay: Fraction) -> JsonObject | None:
    """How the claim in a drafted action would fare, if it holds one that the pool allows."""
    position = _Position(turn, decay)
    claim = draft.get("claim") if isinstance(draft, dict) else None
    drafted = next((each for each in bundles(position.pool) if named(each) == claim), None)
    return None if drafted is None else position.described(drafted)
