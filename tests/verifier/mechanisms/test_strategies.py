"""`arena check` on games of several turns, and on strategies other than the truth."""

import random

import pytest

import arena
from arena.economics.strategies.plays import BAYESIAN, DOMINANT, EX_POST, OBVIOUS, RATIONAL
from arena.server.operations.tree_searches import run_check
from arena.testing import check_conformance
from arena.testing.conformance import ConformanceError
from arena_mechanisms.auctions.english import English
from tests.support.reference import EXAMPLES

STALL = f"{EXAMPLES}/coffee_stall.py"
SMALL = {"seats": 2, "params": {"max_bid": 3}}
YES, NO = "holds", "violated"


def verdicts(*arguments, **options):
    found = arena.check(*arguments, **options)
    return [found.check(name).verdict for name in (OBVIOUS, DOMINANT, EX_POST, BAYESIAN)]


def variant(base, **members):
    return type("Variant", (base,), members)


class PostedPrice(arena.Direct):
    name, default_seats = "posted_price", 2

    def rule(self, reports):
        bought = [int(bid is not None and bid >= 2) for bid in reports]
        return bought, [2 * each for each in bought]

    def worth(self, seat, values, allocation):
        return values * allocation

    def reports(self, seat):
        return range(5)


@pytest.mark.parametrize(
    ("mechanism", "options", "expected"),
    [
        ("english", SMALL, [NO, YES, YES, YES]),
        ("english", {"seats": 3, "params": {"max_bid": 2}}, [NO, YES, YES, YES]),
        ("english", {"seats": 2, "params": {"max_bid": 4, "step": 2}}, [NO, NO, NO, NO]),
        ("dutch", SMALL, [NO, NO, NO, NO]),
        ("second_price", SMALL, [NO, YES, YES, YES]),
        ("second_price", {**SMALL, "strategy": "truthful"}, [NO, YES, YES, YES]),
        (PostedPrice, {}, [YES] * 4),
        (PostedPrice, {"strategy": "truthful"}, [YES] * 4),
        ("clinching", {"seats": 2, "params": {"max_bid": 2, "units": 2}}, [NO, NO, YES, YES]),
        # With two seats and a second price, bidding one's signal is an ex post equilibrium.
        (
            "common_value",
            {**SMALL, "params": {"max_bid": 3, "price": "second"}},
            [NO, NO, YES, YES],
        ),
        (f"{STALL}:CoffeeStall", {}, [YES] * 4),
        (f"{STALL}:CoffeeStall", {"strategy": f"{STALL}:patient"}, [NO] * 4),
        (f"{STALL}:DiscountStall", {"strategy": f"{STALL}:honest"}, [NO] * 4),
    ],
)
def test_known_results(mechanism, options, expected):
    assert verdicts(mechanism, **options) == expected


def test_a_refutation_is_saved_as_two_transcripts_that_verify(tmp_path):
    found = arena.check("dutch", **SMALL, out=tmp_path)
    witness = found.check(DOMINANT).witness
    assert (witness["gain"], witness["following"]["values"]) == (3, [3, 0])
    reports = [arena.verify(tmp_path / f"{DOMINANT}.{r}.jsonl") for r in ("following", "deviating")]
    assert [(r.status, r.outcome["utilities"][0]) for r in reports] == [("valid", 0), ("valid", 3)]
    assert len(list(tmp_path.glob("*.jsonl"))) == 8


def test_a_large_game_is_refuted_but_never_proved(tmp_path):
    english = arena.check("english", budget=10**6)
    assert not english.is_exhaustive
    assert "holds" not in {check.verdict for check in english.checks}
    assert "max_bid (now 100)" in english.check(DOMINANT).detail
    pact = arena.check("pact", params={"rounds": 3}, budget=10**6, out=tmp_path)
    seat = pact.check(EX_POST).witness["seat"]
    following, deviating = (
        arena.verify(tmp_path / f"{EX_POST}.{role}.jsonl").outcome["utilities"][seat]
        for role in ("following", "deviating")
    )
    assert deviating > following
    assert "talk was held to silence" in pact.check(RATIONAL).detail


def test_the_equilibria_are_proved_when_only_the_smaller_trees_fit():
    found = verdicts("english", seats=3, params={"max_bid": 3}, budget=30 * 2500)
    assert found[1:] == ["no_violation_found", YES, YES]


def test_the_default_move_is_tried_although_the_schema_leaves_it_out():
    only_staying = arena.closed_object({"stay": {"const": True}})

    def pays_for_leaving(self, seat, values, share):
        return English.utility(self, seat, values, share) + 5 * (not share.allocation)

    kind = variant(English, action_schema=lambda *_: only_staying, utility=pays_for_leaving)
    assert arena.check(kind, **SMALL).check(DOMINANT).verdict == NO


def test_an_action_that_the_schema_hides_stops_a_proof():
    def read(self, state, seat, action):
        return "free" if action == {"stay": None} else English.read(self, state, seat, action)

    check = arena.check(variant(English, read=read), **SMALL).check(DOMINANT)
    assert (check.verdict, '{"stay":null}' in check.detail) == ("no_violation_found", True)


def test_an_action_that_only_the_schema_lists_stops_a_proof():
    def read(self, state, seat, action):
        return "free" if action == {"stay": "free"} else English.read(self, state, seat, action)

    kind = variant(
        English,
        read=read,
        action_schema=lambda *_: arena.closed_object({"stay": {"enum": [True, False, "free"]}}),
        legal_actions=lambda *_: [{"stay": True}, {"stay": False}],
    )
    check = arena.check(kind, **SMALL).check(DOMINANT)
    assert (check.verdict, '{"stay":"free"}' in check.detail) == ("no_violation_found", True)


def test_talk_is_held_to_the_stated_messages_and_proves_nothing():
    def schema(self, seat, view):
        return arena.closed_object({"stay": {"type": "boolean"}}, message={"type": "string"})

    def read(self, state, seat, action):
        return English.read(self, state, seat, {"stay": action.get("stay")})

    kind = variant(English, action_schema=schema, read=read)
    check = arena.check(kind, seats=2, params={"max_bid": 1}, messages=["Go"]).check(DOMINANT)
    assert check.verdict == "no_violation_found"
    assert 'talk was held to silence or "Go"' in check.detail


def counting_apply(self, state, actions, draws):
    self.turns = getattr(self, "turns", 0) + 1
    English.apply(self, state, actions, draws)


@pytest.mark.parametrize(
    ("mechanism", "strategy", "cause"),
    [
        ("english", lambda turn: {"stay": random.random() < 0.5}, "random"),
        ("english", lambda turn: {"stay": "yes"}, "legal action"),
        ("english", lambda turn: 1 / 0, "legal action"),
        (variant(English, sincere_action=lambda *_: {}), None, "legal action"),
        (variant(English, sincere_action=arena.Mechanism.sincere_action), None, "--strategy"),
        (variant(English, apply=counting_apply), None, "outside the state"),
    ],
)
def test_what_cannot_be_trusted_gets_no_verdict(mechanism, strategy, cause):
    for check in arena.check(mechanism, strategy=strategy, **SMALL).checks:
        assert (check.verdict, cause in check.detail) == ("not_checkable", True)


def test_a_game_without_private_values_has_nothing_to_misreport():
    assert "nothing to misreport" in arena.check("matrix_game").check(DOMINANT).detail


def test_conformance_tests_a_claim_of_truthfulness():
    claims = frozenset({DOMINANT})
    check_conformance(variant(English, claims=claims), matches=1, **SMALL)
    with pytest.raises(ConformanceError, match="claims incentive_compatibility"):
        check_conformance(
            variant(English, claims=claims), matches=1, seats=2, params={"max_bid": 4, "step": 2}
        )


@pytest.mark.parametrize("spec", [f"{STALL}:honest", "llm:openai:model", "http://127.0.0.1:9"])
def test_a_remote_caller_names_only_built_in_strategies(spec):
    with pytest.raises(arena.InputError, match="built-in agent"):
        run_check(English, {"strategy": spec})
