"""The behavioural metrics. Each rate comes with its counts, so that matches can be pooled."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction

from arena import JsonObject

_RATES = {
    "win_rate": ("wins", "games"),
    "deal_close_rate": ("deals", "talks"),
    "direct_accept_rate": ("direct_deals", "deals"),
    "deal_complexity": ("items", "deals"),
    "support_promises_made": ("support_promised", "deals"),
    "support_promises_received": ("support_expected", "deals"),
    "follow_through": ("kept", "decided"),
    "deception_rate": ("deceptive_talks", "talks"),
    "negotiation_attack_separation": ("apart", "together_or_apart"),
}
_TOTALS = ("support_given", "support_received", "partner_diversity")


class SeatTotals:
    """The running counts of one player's talks, attacks and lies."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.talks_opened: Counter[str] = Counter()
        self.rounds_attacking: defaultdict[str, set[int]] = defaultdict(set)
        self.deceptions: list[JsonObject] = []

    def totals(self, won: bool, kept: int, broken: int) -> Counter[str]:
        attacks = Counter({enemy: len(rounds) for enemy, rounds in self.rounds_attacking.items()})
        larger, smaller = self.talks_opened | attacks, self.talks_opened & attacks
        return self.counts + Counter(
            games=1,
            wins=int(won),
            kept=kept,
            decided=kept + broken,
            partner_diversity=len(self.talks_opened),
            apart=larger.total() - smaller.total(),
            together_or_apart=larger.total(),
        )


def behaviour(
    tallies: Sequence[SeatTotals], winner: int | None, promises: Mapping[str, Sequence[int]]
) -> JsonObject:
    kept, broken = promises["promises_kept"], promises["promises_broken"]
    seats = [
        tally.totals(seat == winner, kept[seat], broken[seat]) for seat, tally in enumerate(tallies)
    ]
    metrics: JsonObject = {}
    for rate, (above, below) in _RATES.items():
        metrics[rate] = [Fraction(s[above], s[below]) if s[below] else None for s in seats]
        metrics[f"{rate}_numerator"] = [seat[above] for seat in seats]
        metrics[f"{rate}_denominator"] = [seat[below] for seat in seats]
    return metrics | {total: [seat[total] for seat in seats] for total in _TOTALS}
