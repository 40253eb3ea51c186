from collections.abc import Sequence

import arena


class TwoTickets(arena.Direct):
    """The two highest bids each win a ticket, and both pay the highest bid that lost."""

    name = "two_tickets"
    version = 2
    claims = frozenset({"incentive_compatibility", "individual_rationality"})

    def rule(self, reports: Sequence[int | None]) -> tuple[list[int], list[int]]:
        bids = sorted((-bid, seat) for seat, bid in enumerate(reports) if bid is not None)
        winners = [seat for _, seat in bids[:2]]
        price = -bids[2][0] if len(bids) > 2 else 0
        allocation = [int(seat in winners) for seat in range(self.seats)]
        return allocation, [price * won for won in allocation]

    def worth(self, seat: int, values: int, allocation: int) -> int:
        return values * allocation

    def reports(self, seat: int) -> range:
        return range(21)
