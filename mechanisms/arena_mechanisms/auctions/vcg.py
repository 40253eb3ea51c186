"""The Vickrey-Clarke-Groves auction of several items, with exclusive (XOR) bids on bundles."""

from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import Field

from arena.core.data import Json, JsonObject, Model
from arena.core.direct import Clearing, Direct, Sealed, Space
from arena.core.draws import Draws
from arena.core.errors import InputError
from arena.core.mechanism import Params, Risk
from arena_mechanisms.auctions.single_item import MAX_BID

MAX_ITEMS = 16
MAX_BUNDLES = 32
_BUNDLES_DEALT = 3

Report = list[JsonObject]


class VcgParams(Params):
    items: int = Field(default=3, ge=1, le=MAX_ITEMS, description="Items are numbered from 0.")
    max_bid: int = Field(
        default=100, ge=1, le=MAX_BID, description="Bids and values are integers from 0 to this."
    )


class BundleBid(Model):
    items: Annotated[list[int], Field(min_length=1)]
    value: int


def _items_in(bundle: int) -> list[int]:
    return [item for item in range(bundle.bit_length()) if bundle >> item & 1]


def _bundle_of(items: Iterable[int]) -> int:
    return sum(1 << item for item in items)


class Vcg(Direct[VcgParams, Report]):
    """A sealed auction of bundles, in which each winner pays the harm it does to the others."""

    name = "vcg"
    params_type = VcgParams
    family = "bundle_auction"
    seat_range = (1, 32)
    report_key = "bids"
    claims = frozenset({"incentive_compatibility", "individual_rationality", "budget_balance"})

    def rule(self, reports: Sequence[Report | None]) -> Clearing:
        from arena_mechanisms.auctions.winners import Bid, clarke_awards  # NumPy is slow to load

        bidders = [
            [Bid(_bundle_of(bid["items"]), bid["value"]) for bid in report or ()]
            for report in reports
        ]
        awards = clarke_awards(bidders, self.params.items)
        return [_items_in(bundle) for bundle, _ in awards], [payment for _, payment in awards]

    def worth(self, seat: int, values: Report, allocation: Json) -> int:
        won = set(allocation)
        return max((bid["value"] for bid in values if won.issuperset(bid["items"])), default=0)

    def reports(self, seat: int) -> Space[Report]:
        """No bid, or one bid on any bundle. Several bids can do no better than the best one."""
        max_bid = self.params.max_bid

        def report_at(index: int) -> Report:
            bundle, value = divmod(index - 1, max_bid)
            return [{"items": _items_in(bundle + 1), "value": value + 1}] if index else []

        return Space(1 + (2**self.params.items - 1) * max_bid, report_at)

    def rule_cost(self, reports: Sequence[Report | None]) -> int:
        steps = sum(len(report or ()) + 1 for report in reports)
        return steps * (40 + (1 << self.params.items) // 64)

    def read_report(self, seat: int, report: Json) -> Report:
        items, max_bid = self.params.items, self.params.max_bid
        if type(report) is not list or len(report) > MAX_BUNDLES:
            raise InputError(f'expected a list of at most {MAX_BUNDLES} {{"items", "value"}}')
        for bid in map(BundleBid.read, report):
            if len(set(bid.items).intersection(range(items))) < len(bid.items):
                raise InputError(f"a bundle lists distinct items from 0 to {items - 1}")
            if not 0 <= bid.value <= max_bid:
                raise InputError(f"a value is an integer from 0 to {max_bid}")
        return report

    def report_schema(self, seat: int) -> JsonObject:
        item = {"type": "integer", "enum": list(range(self.params.items))}
        bid = {
            "type": "object",
            "properties": {
                "items": {"type": "array", "items": item, "minItems": 1, "uniqueItems": True},
                "value": {"type": "integer", "minimum": 0, "maximum": self.params.max_bid},
            },
            "required": ["items", "value"],
            "additionalProperties": False,
        }
        return {"type": "array", "items": bid, "maxItems": MAX_BUNDLES}

    def example_action(self, seat: int, view: JsonObject) -> JsonObject:
        return {"bids": [{"items": [0], "value": 0}]}

    def deal(self, draws: Draws) -> Sequence[Report]:
        """Up to three bundles each, with larger ones tending to be worth more."""
        items, max_bid = self.params.items, self.params.max_bid
        dealt = []
        for seat in range(self.seats):
            stream = draws.private(f"values/{seat}")
            bundles = {stream.integer(1, 2**items - 1) for _ in range(_BUNDLES_DEALT)}
            dealt.append(
                [
                    {
                        "items": _items_in(bundle),
                        "value": stream.integer(1, max(1, max_bid * bundle.bit_count() // items)),
                    }
                    for bundle in sorted(bundles)
                ]
            )
        return dealt

    def risk(
        self, state: Sealed[Report], seat: int, values: Report, action: Report | None
    ) -> Risk | None:
        """A rival who wants the same bundle can push its price up to the bid."""
        if self.seats == 1:
            return None
        worst = None
        for index, bid in enumerate(action or ()):
            worth = self.worth(seat, values, bid["items"])
            loses_ties = seat == self.seats - 1 and len(bid["items"]) == self.params.items
            price = bid["value"] - loses_ties
            if price > worth and not self._is_shadowed(action or [], index):
                words = f"bid {bid['value']} for items {bid['items']} on a value of {worth}"
                worst = max(worst or Risk(0, ""), Risk(price - worth, words))
        return worst

    @staticmethod
    def _is_shadowed(report: Report, index: int) -> bool:
        """A bid never wins over the same seat's better one on a part of its bundle."""
        items, value = set(report[index]["items"]), report[index]["value"]
        return any(
            items.issuperset(other["items"]) and (other["value"], -rank) > (value, -index)
            for rank, other in enumerate(report)
        )

    def rules(self) -> str:
        items, max_bid = self.params.items, self.params.max_bid
        return (
            f"{self.summary()} There are {self.seats} seats, and items numbered 0 to {items - 1}. "
            "`values` in your view lists bundles and their worth to you, and nobody else sees it. "
            "What you win is worth the best listed bundle that it contains, less your payment. "
            'Send one sealed action, {"bids": [{"items": [...], "value": N}, ...]}, with at most '
            f"{MAX_BUNDLES} bids and N an integer from 0 to {max_bid}. At most one bid of each "
            "seat wins, a bid of 0 never does, and the winners are chosen to make the total bid "
            "as large as possible. Ties go to the lower seat, then to its earlier bid. A winner "
            "pays what the others' winning bids would have been without it, less what they are."
        )
