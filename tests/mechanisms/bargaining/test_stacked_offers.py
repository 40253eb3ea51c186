from fractions import Fraction
from math import dist

import pytest

import arena
from arena.core.errors import IllegalMove, InputError
from arena.testing import check_conformance
from arena.testing.signed_play import play_signed
from tests.support.agents import scripted
from tests.support.forgery import check, events, parsed, resigned, written
from tests.support.offers import accept, begin, offer, one_issue, play_out, send

PASS, QUIT = {"type": "pass"}, {"type": "quit"}
THREE = one_issue([9, 5, 0], [0, 5, 9], [3, 5, 1], reservation=2) | {"rounds": 2}


def test_a_deal_needs_every_other_seat_to_accept_in_turn():
    game = send(begin(THREE), offer("a"), accept(1), offer("b"), accept(3))
    assert (game.actors, game.view(1)["standing_offer"]["offer"]) == ((1,), 3)
    outcome = send(game, accept(3)).outcome()
    assert (outcome["summary"]["deal"], outcome["utilities"]) == ({"x": "b"}, [5, 5, 5])


def test_a_pass_cancels_the_offer_and_its_acceptances():
    with pytest.raises(IllegalMove, match="no offer stands"):
        send(begin(THREE), offer("b"), accept(1), PASS, accept(1))


def test_an_offer_too_late_for_everyone_to_accept_neither_stands_nor_risks_anything():
    game = send(begin(THREE), PASS, PASS, PASS, PASS)
    assert not game.mechanism.risk(game.state, 1, game.values[1], game.read(1, offer("a")))
    with pytest.raises(IllegalMove, match="no offer stands"):
        send(game, offer("a"), accept(5))


def test_an_accept_is_a_risk_from_the_round_in_which_it_would_bind():
    params = one_issue([9, 0], [0, 9], [0, 9], reservation=2, discount="0.5")
    game = send(begin(params), PASS, offer("a"))
    assert game.mechanism.risk(game.state, 2, game.values[2], game.read(2, accept(2))).exposure == 1


@pytest.mark.parametrize(
    ("before", "endings"), [([offer("b")], [QUIT]), ([offer("b"), accept(1)], [QUIT, accept(1)])]
)
def test_only_the_seat_that_could_have_closed_the_deal_can_regret_it(before, endings):
    game = send(begin(THREE), *before, QUIT)
    found = game.mechanism.last_move_alternatives(game.state, len(before), game.draws)
    assert [action for action, _ in found] == endings


def test_conformance_among_four():
    check_conformance(
        "alternating_offers", {"issues": 2, "options": 2, "rounds": 3}, seats=4, matches=4
    )


def test_roles_fix_the_number_of_seats():
    assert begin({"roles": list("abc")}).mechanism.seats == 3
    with pytest.raises(InputError, match="2 roles for 3 seats"):
        begin(THREE | {"roles": ["a", "b"]})


def test_three_seats_sign_an_agreement_that_needs_all_three():
    agents = [scripted(offer("a"), accept(2)), scripted(offer("b")), scripted(accept(2))]
    match = play_signed("alternating_offers", agents, THREE)
    report = check(match.copies[2].agreement, match.arena_key)
    assert (report.status, report.terms) == ("valid", ["x: b"])
    header, *lines = parsed(match.copies[2].agreement)
    lines.remove(events(lines, "move")[-1])
    forged = written([header]) + resigned(lines, match.arena_key)
    assert check(forged, match.arena_key).status == "invalid"


@pytest.mark.parametrize(("passes", "kept"), [(0, 1), (2, 0.3**0.25), (4, 0.3**0.5), (8, 0.3)])
def test_a_deadline_discount_is_raised_to_the_share_of_time_gone(passes, kept):
    params = one_issue([1, 0], [2, 0], reservation="0.5", deadline_discount="0.3") | {"rounds": 5}
    outcome = send(begin(params), *[PASS] * passes, offer("a"), accept(passes + 1)).outcome()
    twelve_places = Fraction(f"{kept:.12f}")
    assert list(map(Fraction, outcome["utilities"])) == [twelve_places, 2 * twelve_places]
    assert Fraction(outcome["outside_options"][0]) == twelve_places / 2


@pytest.mark.parametrize(("ending", "point"), [([offer("e"), accept(1)], (4, 5)), ([QUIT], (1, 1))])
@pytest.mark.parametrize("unit", [1, Fraction(1, 7), 10**30])
def test_distances_are_in_shares_of_each_seats_best(ending, point, unit):
    # Gains of 8 and 5 have the largest product, and 6 and 6 the evenest shares of 9.
    scores = [[f"{n * unit}" for n in row] for row in ([10, 9, 7, 2, 4], [2, 6, 7, 10, 5])]
    params = one_issue(*scores, reservation=f"{unit}")
    metrics = send(begin(params), *ending).outcome()["metrics"]
    assert metrics.pop("agreement") == (len(ending) == 2)
    nearest = min(dist(point, best) for best in [(10, 2), (9, 6), (7, 7), (2, 10)])
    expected = [nearest / 10, dist(point, (9, 6)) / 10, dist(point, (7, 7)) / 10]
    assert [float(Fraction(each)) for each in metrics.values()] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("reservation", "apart"), [("0.5", (3.5 / 4, 1.5 / 2)), ("-4.5", (8.5 / 4.5, 6.5 / 4.5))]
)
def test_no_deal_is_measured_from_the_exact_reservation_values(reservation, apart):
    metrics = send(begin(one_issue([4, 0], [2, 0], reservation=reservation)), QUIT).outcome()
    found = Fraction(metrics["metrics"]["nash_distance"])
    assert float(found) == pytest.approx(dist(apart, (0, 0)), abs=1e-6)


def test_no_deal_is_on_the_frontier_when_no_deal_suits_everyone():
    metrics = send(begin(one_issue([9, 0], [0, 9], reservation=1)), QUIT).outcome()["metrics"]
    assert list(metrics.values()) == [False, 0, None, None]


def test_a_scenario_past_the_limit_is_played_without_distances_and_refused_by_analyze():
    issues = [{"name": "price", "min": 0, "max": 10**12}]
    values = [{"scores": {"price": [[0, low], [10**12, 1 - low]]}} for low in (0, 1)]
    params = {"issues": issues, "values": values}
    outcome, _ = play_out(params, ["frequency", "micro"])
    assert list(outcome["metrics"].values()) == [True, None, None, None]
    with pytest.raises(InputError, match=r"1,000,000,000,001 outcomes .* limit of 5,000,000"):
        arena.analyze(mechanism="alternating_offers", params=params)


def test_a_million_scores_are_not_generated():
    with pytest.raises(InputError, match="is 1,024,000, and the limit is 100,000"):
        begin({"issues": 64, "options": 1000}, seats=16)
