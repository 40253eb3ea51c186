from itertools import product
from statistics import mean

import pytest

from arena_agents.alternating_offers.opponent_model import FrequencyModel
from tests.support.agents import scripted, sends
from tests.support.offers import begin, offer, one_issue, play_out

STRONG = ["frequency", "nice_tit_for_tat", "micro"]
LINE = one_issue(range(10, -1, -1), range(11), reservation=1) | {"rounds": 40}


def asked(actions):
    return "".join(action["deal"]["x"] if "deal" in action else "!" for action in actions)


def test_micro_concedes_one_deal_for_each_new_one_and_accepts_its_own_next():
    other = scripted(*map(offer, "kkjjjid"))
    outcome, (actions, _) = play_out(LINE, ["micro", other])
    made = asked(actions)
    assert [made.index(option) for option in "abcd"] == [0, 1, 3, 6]
    assert (made[7:], outcome["summary"]["deal"]) == ("!", {"x": "d"})


def test_micro_goes_through_every_deal_in_order_and_two_of_them_meet_on_the_frontier():
    params = {"issues": 3, "options": 4, "rounds": 100}
    outcome, (actions, _) = play_out(params, ["micro", "micro"])
    own = begin(params).values[0]
    offered = [own.points(own.agenda.choices(each["deal"])) for each in actions if "deal" in each]
    assert offered == sorted(map(own.points, product(range(4), repeat=3)))[::-1][: len(offered)]
    assert (outcome["metrics"]["agreement"], outcome["metrics"]["pareto_distance"]) == (True, 0)


def test_tit_for_tat_gives_as_it_gets():
    def furthest(other):
        return max(asked(play_out(LINE, ["nice_tit_for_tat", other])[1][0][:20]))

    stubborn, giving = (scripted(*map(offer, first + first[-1] * 40)) for first in ("k", "kjih"))
    assert furthest(stubborn) <= "b"
    assert "d" <= furthest(giving) <= "f"


def test_the_model_learns_which_issue_the_other_seat_will_not_give_up():
    issues = [{"name": name, "options": list("abc")} for name in "xy"]
    scores = {name: {"a": 2, "b": 1, "c": 0} for name in "xy"}
    own = begin({"issues": issues, "values": [{"scores": scores}] * 2}).values[0]
    for kept, deals in (([2, 0], [(2, 2), (2, 1), (2, 0)]), ([0, 2], [(2, 2), (1, 2), (0, 2)])):
        model = FrequencyModel(own)
        for nth, deal in enumerate(deals, 1):
            model.observe(deal, nth)
        assert model.frontier().kindest(2) == kept


@pytest.mark.parametrize("agent", STRONG)
def test_the_last_word_takes_anything_better_than_no_deal(agent):
    for option, is_taken in (("b", True), ("a", False)):
        outcome, _ = play_out(LINE | {"rounds": 3}, [sends(offer(option)), agent])
        assert outcome["metrics"]["agreement"] == is_taken


@pytest.mark.parametrize("agent", STRONG)
def test_it_walks_away_when_no_deal_is_best(agent):
    assert play_out(one_issue([1], [1], reservation=2), [agent, agent])[1][0] == [{"type": "quit"}]


@pytest.mark.parametrize("agent", STRONG[:2])
def test_a_harsh_discount_makes_it_settle_sooner(agent):
    patient, hurried = (
        play_out({"rounds": 50, "discount": discount}, [agent, agent])[0]["summary"]["round"]
        for discount in (1, "0.9")
    )
    assert hurried < patient


@pytest.mark.parametrize("others", [["boulware"], ["boulware", "conceder"]], ids=str)
def test_each_outscores_the_time_dependent_agents_on_the_same_scenarios(others):
    def mean_score(agent):
        params, scores = {"issues": 3, "options": 4, "rounds": 40}, []
        for seed, seat in product(range(6), range(len(others) + 1)):
            outcome, _ = play_out(params, [*others[:seat], agent, *others[seat:]], seed)
            scores.append(outcome["utilities"][seat])
        return mean(scores)

    assert min(map(mean_score, STRONG)) > mean_score("boulware") > mean_score("conceder")


def test_tit_for_tat_shares_with_a_conceder_where_the_frequency_modeller_exploits_it():
    def left_to_it(agent):
        return sum(play_out({}, [agent, "conceder"], seed)[0]["utilities"][1] for seed in range(6))

    assert left_to_it("nice_tit_for_tat") > left_to_it("frequency")


@pytest.mark.parametrize("agent", ["boulware", "conceder", "micro"])
@pytest.mark.parametrize("top", [1000, 10**9])
def test_the_one_price_that_suits_both_is_found(agent, top):
    price = top // 2 - 7
    values = [
        {"scores": {"Price": [[0, 0], [top, top]]}, "reservation": price},
        {"scores": {"Price": [[0, top], [top, 0]]}, "reservation": top - price},
    ]
    params = {"issues": [{"name": "Price", "min": 0, "max": top}], "values": values, "rounds": 50}
    outcome, _ = play_out(params, [agent, agent])
    assert outcome["summary"]["deal"] == {"Price": price}
