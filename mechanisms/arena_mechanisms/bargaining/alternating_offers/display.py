"""The picture of `alternating_offers`."""

from typing import Any

from arena import Amount, JsonObject
from arena_mechanisms.bargaining.offer_display import OffersDisplay


class ScoresDisplay(OffersDisplay):
    """Shows offers, and at the end what each scores for each seat."""

    def worth(self, seat: int, values: Any, deal: JsonObject | None) -> Amount:
        score: Amount = values.score(values.agenda.choices(deal)) if deal else values.reservation
        return score
