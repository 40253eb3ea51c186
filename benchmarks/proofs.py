"""What a match's incentive verdicts add to verifying it, and what a proof adds to its tree."""

import tempfile
from collections.abc import Iterator
from unittest.mock import patch

import arena
from arena.core.catalog import find_mechanism
from arena.core.mechanism import configure
from arena.economics.strategies.agents import sincere_policy
from arena.economics.trees.builder import build_tree
from arena.verifier.facts import MatchFacts
from arena.verifier.report import Check, Verdict
from arena_mechanisms.mediation import fitting
from benchmarks.measuring import Figure, cpu_seconds

GAMES = (
    *("alternating_offers", "clinching", "common_value", "conquest", "deal_or_no_deal"),
    *("debt_collection", "dutch", "english", "fair_division", "mediation", "pact"),
    *("stakeholders", "supply_chain"),
)
SEEDS = range(4)
SKIPPED = Check("incentive_compatibility", Verdict.NOT_CHECKABLE, "")


def _verifying(game: str) -> Figure:
    with tempfile.TemporaryDirectory() as data:
        matches = [arena.play(game, seed=seed, data=data) for seed in SEEDS]

    def verify() -> None:
        for match in matches:
            fitting._fit.cache_clear()  # or only the first repeat would pay for a mediation
            assert match.verify()

    def verify_without() -> None:
        with (
            patch("arena.verifier.incentives.judge_sincere_play", lambda *_: SKIPPED),
            patch.object(MatchFacts, "_note_alternatives", lambda *_: None),
        ):
            verify()

    whole, floor = (seconds * 1e3 / len(SEEDS) for seconds in cpu_seconds(verify, verify_without))
    return Figure(f"verifying {game}, to the same without its searches", whole, floor, "ms", 2)


def _proving() -> Figure:
    params = {"max_bid": 12}
    english = configure(find_mechanism("english"), params, 2)

    def prove() -> None:
        assert arena.check("english", params=params, seats=2).is_exhaustive

    def build() -> None:
        build_tree(english, dict.fromkeys(range(2), sincere_policy), range(2))

    whole, floor = cpu_seconds(prove, build, repeats=3)
    return Figure("proving six properties of english, to building its tree", whole, floor, "s", 2)


def measure() -> Iterator[Figure]:
    yield from map(_verifying, GAMES)
    yield _proving()
