from fractions import Fraction

import pytest

import arena
from arena.client.scenarios import read_scenario
from arena.core.errors import InputError
from arena.testing import check_conformance
from tests.support.agents import scripted
from tests.support.forgery import events, parsed
from tests.support.reference import EXAMPLES

LAPTOPS = EXAMPLES / "laptops.toml"
DEAL = {"Price": 702.5, "Delivery": 20, "Warranty": "2 years"}
PASS = {"type": "pass"}


def test_a_deal_is_scored_in_the_users_units_and_discounted_by_round():
    seen = []

    def supplier(turn):
        seen.append(turn)
        standing = turn.view["standing_offer"]
        return {"type": "accept", "offer": standing["offer"]} if standing else PASS

    district = scripted(PASS, PASS, {"type": "offer", "deal": DEAL, "message": "Final."})
    match = arena.play("alternating_offers", [district, supplier], scenario=LAPTOPS)
    assert match.outcome["summary"]["deal"] == {**DEAL, "Price": "702.50"}
    worth = (
        50 * Fraction(1175, 1800) + 30 - 4 * Fraction(10, 25) + 12,
        70 * Fraction(625, 1800) + 9 + 6,
    )
    decay = Fraction("0.98") ** 2, Fraction("0.99") ** 2
    assert list(map(Fraction, match.utilities)) == [worth[0] * decay[0], worth[1] * decay[1]]
    assert list(map(Fraction, match.outcome["outside_options"])) == [45 * decay[0], 35 * decay[1]]
    assert seen[-1].view["messages"] == [{"seat": 0, "text": "Final.", "round": 3}]
    assert "overtime" in seen[-1].values["brief"]
    assert "Term starts" not in seen[-1].rules + str(seen[-1].view) + str(seen[-1].params)


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ({"type": "accept", "offer": 2}, '"offer": 1'),
        ({"type": "accept", "offer": True}, '"offer": 1'),
        ({"type": "accept"}, '"offer": 1'),
        ({"type": "offer", "deal": {"Price": 700}}, "missing: Delivery, Warranty"),
        ({"type": "offer", "deal": {**DEAL, "Colour": "red"}}, "Price, Delivery, Warranty"),
        ({"type": "offer", "deal": {**DEAL, "Price": 701}}, "640.00 to 820.00 in steps of 2.50"),
        ({"type": "offer", "deal": {**DEAL, "Delivery": 65}}, "10 to 60"),
        ({"type": "offer", "deal": {**DEAL, "Warranty": "2 yrs"}}, "did you mean '2 years'"),
        ({"type": "pass", "deal": DEAL}, "only these keys"),
        ({"message": "I accept."}, "offer, accept, pass, quit"),
        ("accept", "JSON object"),
    ],
)
def test_a_refusal_says_what_to_send_instead(action, cause):
    refusals = []

    def supplier(turn):
        refusals.append(turn.refusal)
        return {"type": "quit"} if turn.refusal else action

    district = scripted({"type": "offer", "deal": DEAL})
    match = arena.play("alternating_offers", [district, supplier], scenario=LAPTOPS)
    assert cause in refusals[1]
    assert (match.moves, match.defaults) == (2, 0)


def test_a_pass_refuses_the_standing_offer():
    late = scripted(PASS, *[{"type": "accept", "offer": 1}] * 3)
    agents = [scripted({"type": "offer", "deal": DEAL}, PASS), late]
    match = arena.play("alternating_offers", agents, scenario=LAPTOPS, params={"rounds": 2})
    assert match.outcome["summary"] == {"ended": "out_of_rounds", "deal": None, "round": 2}


def test_generated_rankings_are_opposed_and_each_best_deal_scores_1000():
    match = arena.play(
        "alternating_offers", params={"issues": 4, "options": 6, "reservation": 0.25}
    )
    first, second = (line["opening"]["values"] for line in events(parsed(match.transcript), "deal"))
    for values in (first, second):
        assert sum(max(scores.values()) for scores in values["scores"].values()) == 1000
        assert values["reservation"] == 250
    for issue, scores in first["scores"].items():
        theirs = second["scores"][issue]
        assert sorted(scores, key=scores.get) == sorted(theirs, key=theirs.get, reverse=True)


def test_a_long_discounted_match_keeps_its_amounts_short():
    params = {"rounds": 3000, "discount": "0.999", "reservation": 1}
    match = arena.play("alternating_offers", params=params)
    assert float(Fraction(match.utilities[0])) == pytest.approx(1000 * 0.999**2999)
    assert len(match.utilities[0]) < 30


def test_conformance_on_a_users_scenario():
    check_conformance("alternating_offers", read_scenario("alternating_offers", LAPTOPS))


def test_a_scenario_saved_by_another_editor_reads_the_same(tmp_path):
    resaved = tmp_path / "LAPTOPS.TOML"
    resaved.write_bytes(b"\xef\xbb\xbf" + LAPTOPS.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert read_scenario("alternating_offers", resaved) == read_scenario(
        "alternating_offers", LAPTOPS
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("rounds = 12", "rouns = 12", "did you mean 'rounds'"),
        ("rounds = 12", "rounds = 12 12", "line 4"),
        ("step = 2.50", "step = 2,50", "line 11"),
        ("step = 2.50", 'step = "2,50"', "step: '2,50' is not a number"),
        ("step = 2.50", "step = 7", "do not reach 820"),
        ("step = 2.50", "step = 0", "step above 0"),
        ("step = 2.50", "step = nan", "finite"),
        ("max = 60", "", "either options, or min and max"),
        ('name = "Delivery"', 'name = "Price"', "same name"),
        ('"2 years", "3', '"1 year", "3', "an option twice"),
        ("[[640, 50], [820, 0]]", "[[640, 50], [800, 0]]", "seat 0.*both ends.*820.00"),
        ("[[640, 50], [820, 0]]", "[[640, 50], [640, 3], [820, 0]]", "two scores"),
        ("[[640, 50], [820, 0]]", "{ 640 = 50, 820 = 0 }", r"\[amount, score\]"),
        ('"2 years" = 6, ', "", "seat 1.*'2 years' has no score"),
        ('"2 years" = 6', '"2 yrs" = 6', "did you mean '2 years'"),
        ("Price = [[640, 0]", "price = [[640, 0]", "did you mean 'Price'"),
        ("discount = 0.98", "discount = 98", "at most 1"),
        ("reservation = 45", "reservaton = 45", "did you mean 'reservation'"),
        ("reservation = 45", "reservation = 2026-01-01", "is not a number"),
    ],
)
def test_a_fault_in_a_scenario_is_named(old, new, cause, tmp_path):
    text = LAPTOPS.read_text()
    assert old in text
    (tmp_path / "bad.toml").write_text(text.replace(old, new))
    with pytest.raises(InputError, match=cause):
        arena.play("alternating_offers", scenario=tmp_path / "bad.toml")


def test_a_parameter_that_a_scenario_would_ignore_is_refused():
    with pytest.raises(InputError, match="set them for each party"):
        arena.play("alternating_offers", scenario=LAPTOPS, params={"discount": 0.5})
