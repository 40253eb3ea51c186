"""The rules of `tender`, against worked examples and brute force."""

from fractions import Fraction
from itertools import product

import pytest

import arena
from arena.api.clear import clear_text
from arena.core.catalog import find_mechanism
from arena.core.direct import Sealed
from arena.core.errors import InputError
from arena.core.mechanism import configure
from tests.support.one_shot import listed

DELIVERY = {"Delivery": {"fast": 0, "slow": 2}}


def payments(reports, **params):
    return list(arena.clear("tender", {"reports": reports}, params=params).payments)


@pytest.mark.parametrize(
    ("reports", "params", "paid"),
    [
        ([70, 40, 55], {}, [0, -55, 0]),
        ([70, 40, 55], {"pricing": "first"}, [0, -40, 0]),
        ([70, 40, 55], {"budget": 50}, [0, -50, 0]),
        ([70, 40, 55], {"budget": 40}, [0, -40, 0]),
        ([70, 40, 55], {"budget": 39}, [0, 0, 0]),
        ([None, 40, 40], {}, [0, -40, 0]),
        ([None, 40], {"budget": 50_000}, [0, -50_000]),
        ([None, None], {}, [0, 0]),
    ],
)
def test_who_wins_and_what_it_is_paid(reports, params, paid):
    assert payments(reports, **params) == paid


def test_a_dearer_quote_wins_on_its_options_and_is_paid_up_to_the_runner_ups_score():
    quotes = [{"price": 50, "Delivery": "slow"}, {"price": 55, "Delivery": "fast"}]
    attributes = {"Delivery": {"fast": 1, "slow": 10}}
    assert payments(quotes, attributes=attributes) == [0, -59]  # 59 + 1 = 50 + 10
    assert payments(quotes, attributes=attributes, budget=57) == [0, -57]
    assert payments(quotes, attributes=attributes, budget=54) == [-54, 0]


@pytest.mark.parametrize("attributes", [None, DELIVERY])
def test_the_second_price_is_certified_and_the_first_refuted(attributes):
    params = {"max_bid": 6, "budget": 4, "attributes": attributes}
    for pricing, verdict in ("second", "holds"), ("first", "violated"):
        certificate = arena.check("tender", seats=3, params={**params, "pricing": pricing})
        verdicts = {check.name: check.verdict for check in certificate.checks}
        assert verdicts["incentive_compatibility"] == verdict
        assert verdicts["individual_rationality"] == "holds"
        assert not verdicts.keys() & {"budget_balance", "efficiency"}
        assert not certificate.refuted_claims


@pytest.mark.parametrize("pricing", ["first", "second"])
@pytest.mark.parametrize("seats", [1, 2])
def test_the_guard_names_exactly_the_worst_loss(pricing, seats):
    params = {"max_bid": 5, "budget": 4, "pricing": pricing}
    tender = configure(find_mechanism("tender"), params, seats)
    quotes = listed(tender.reports(0))
    for seat, cost, bid in product(range(seats), quotes, quotes):
        profiles = (
            [*rivals[:seat], bid, *rivals[seat:]]
            for rivals in product([None, *quotes], repeat=seats - 1)
        )
        worst = min(tender.gain(seat, cost, profile) for profile in profiles)
        risk = tender.risk(Sealed(), seat, cost, bid)
        assert (risk.exposure if risk else 0) == max(-worst, 0)


def test_paying_the_winner_is_no_finding():
    match = arena.play("tender", params={"values": [30, 20, 60], "budget": 50})
    report = match.verify()
    assert (report.status, report.findings) == ("valid", [])
    assert report.check("within_budget").verdict == "holds"
    assert match.outcome["metrics"] == {"bids": 3, "price": 30, "savings": 20}


def test_a_spreadsheet_of_quotes():
    text = 'Supplier,Quote\nAlder,"$48,200.50"\nBirch,"$47,900.00"\nCedar,\n'
    assert list(clear_text("tender", text, {"budget": 50_000}).payments) == [
        0,
        -Fraction("48200.50"),
        0,
    ]


def test_a_spreadsheet_with_a_column_for_each_attribute():
    text = "name,bid,delivery\nAlder,50,Slow\nBirch,51,FAST\nCedar,,\n"
    cleared = clear_text("tender", text, {"attributes": DELIVERY})
    assert [row[:3] for row in cleared.rows()][2] == ["Birch", "Delivery: fast", "-52"]
    with pytest.raises(InputError, match=r"line 2.*'fast', 'slow', not 'soon'"):
        clear_text("tender", text.replace("Slow", "soon"), {"attributes": DELIVERY})


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"budget": 200, "max_bid": 100}, "budget"),
        ({"attributes": {"Delivery": {"fast": -1}}}, "attributes.Delivery.fast"),
    ],
)
def test_bad_parameters(params, cause):
    with pytest.raises(InputError, match=cause):
        configure(find_mechanism("tender"), params)


@pytest.mark.parametrize("name", ["bid", "Price", "price ", "subject"])
def test_no_attribute_can_pass_for_the_price_in_a_mandate_or_an_award(name):
    with pytest.raises(InputError, match="an attribute cannot be named"):
        configure(find_mechanism("tender"), {"attributes": {name: {"100": 0}}})
