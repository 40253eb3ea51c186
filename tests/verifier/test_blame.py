"""Whose fault a loss is, in mechanisms of a user's own."""

from fractions import Fraction

import pytest

import arena
from arena_mechanisms.auctions.english import English
from arena_mechanisms.auctions.first_price import FirstPrice
from tests.support.agents import sends
from tests.verifier.mechanisms.test_false_verdicts import (
    IC,
    IR,
    Vickrey,
    match,
    unhashed_source,  # noqa: F401
    variant,
)


def with_a_fee(self, bids):
    won, paid = self.sale(bids)
    return won, [each + 1 for each in paid]


def test_a_fee_does_not_excuse_an_overbid():
    report = match(variant(rule=with_a_fee), [4, 4], [0, 4]).verify()
    assert [report.check(IR, seat).witness["fault"] for seat in (0, 1)] == ["seat", "mechanism"]
    assert "lost 5, of which its own moves explain only 4" in report.check(IR, 0).detail


def test_an_absent_seat_that_pays_is_not_said_to_be_unharmed():
    assert arena.clear(variant(rule=with_a_fee), {"reports": [4, None]}).ex_post_ir == [True, None]
    assert arena.clear(Vickrey, {"reports": [4, None]}).ex_post_ir == [True, True]


@pytest.mark.parametrize(
    ("members", "fault"), [({}, "seat"), ({"risk": arena.Mechanism.risk}, "undecided")]
)
def test_a_game_that_names_no_risks_is_not_blamed_for_an_overbid(members, fault):
    kind, params = variant(English, name="clock", **members), {"values": [1, 9], "max_bid": 9}
    report = arena.play(kind, [sends({"stay": True})] * 2, params=params).verify()
    assert report.check(IR, 0).witness["fault"] == fault


def test_a_risk_of_the_built_in_rule_is_not_held_against_a_changed_one():
    def half_price(self, bids):
        won, paid = FirstPrice.rule(self, bids)
        return won, [Fraction(each, 2) for each in paid]

    def verdict(**members):
        kind = variant(FirstPrice, name="changed", **members)
        return match(kind, [90, 10], [60, 10]).verify().check(IR, 0).verdict

    assert verdict(rule=half_price) == "holds"
    assert verdict(rule=half_price, exposure=lambda self, seat, value, bid: 1) == "violated"


def test_a_risk_of_nothing_is_no_finding():
    kind = variant(risk=lambda self, state, seat, value, bid: arena.Risk(bid - value, "overbid"))
    report = match(kind, [1, 2], [1, 4]).verify()
    assert [report.check(IR, seat).verdict for seat in (0, 1)] == ["holds", "holds"]


@pytest.mark.parametrize(
    ("claims", "bid", "fault"),
    [({IC}, 0, "ordinary_risk"), ({IC}, 4, "seat"), (set(), 4, "undecided")],
)
def test_that_losses_are_ordinary_does_not_excuse_every_report(claims, bid, fault):
    kind = variant(rule=with_a_fee, losses_are_ordinary=True, claims=frozenset(claims))
    assert match(kind, [bid, 3], [0, 3]).verify().check(IR, 0).witness["fault"] == fault


@pytest.mark.parametrize(("fee", "verdict"), [(0, "violated"), (1, "not_checkable")])
def test_a_better_last_move_is_played_before_it_is_believed(fee, verdict):
    """Seat 1 drops out at once, though staying would have won at a price of 0."""

    def settle(self, state):
        sold = English.settle(self, state)
        return arena.Settlement(sold.allocation, [paid + fee for paid in sold.payments])

    kind, params = variant(English, name="clock", settle=settle), {"values": [0, 9], "max_bid": 9}
    report = arena.play(kind, [sends({"stay": False})] * 2, params=params).verify()
    assert report.check("regret", 1).verdict == verdict
