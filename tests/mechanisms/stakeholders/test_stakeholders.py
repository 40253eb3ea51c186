import json
from fractions import Fraction
from itertools import pairwise, product
from math import prod

import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena.core.errors import IllegalMove, InputError
from arena.testing import check_conformance
from arena.testing.rollout import draws_for
from arena.testing.signed_play import play_signed
from arena_mechanisms.stakeholders.remarks import public_remark
from arena_mechanisms.stakeholders.sheets import Sheet
from arena_mechanisms.stakeholders.state import discussion_order
from arena_mechanisms.stakeholders.stories import STORIES
from tests.support.agents import sends
from tests.support.mock_model import MockModel
from tests.support.stakeholders import begin, facts_of, play_out, send

ROLES = {"maker": "p1", "bank": "p2", "town": "player", "union": "player"}
SMALL = {
    "setting": {
        "options": [2, 3],
        "parties": [{"id": id_, "name": id_.title(), "role": role} for id_, role in ROLES.items()],
        "opening": "A1,B1",
    },
    "values": [
        Sheet([[60, 0], [40, 25, 0]], 30).written(),
        Sheet([[0, 50], [0, 50, 20]], 50).written(),
        Sheet([[0, 100], [0, 0, 0]], 70).written(),
        Sheet([[30, 30], [0, 20, 70]], 50).written(),
    ],
}


def ending_on(deal, **params):
    game = begin(**SMALL, rounds=0, **params)
    send(game)
    send(game, deal=deal)
    return game


def regret_in(game):
    (judgement,) = game.mechanism.judge(game.state, game.values)
    return judgement


@pytest.mark.parametrize(
    ("rule", "deal", "utilities"),
    [
        # A2,B2 scores 25, 100, 100, 50: only the bonus lifts p1, and the union is on its threshold.
        ("ge_bonus", "A2,B2", [35, 100, 100, 50]),
        ("ge", "A2,B2", [30, 50, 70, 50]),
        ("paper", "A2,B2", [30, 50, 70, 50]),
        # A1,B2 scores 85, 50, 0, 50: the town dissents, and two are on their thresholds.
        ("ge", "A1,B2", [85, 50, 0, 50]),
        ("ge_bonus", "A1,B2", [85, 50, 0, 50]),
        ("gt", "A1,B2", [30, 50, 70, 50]),
        ("ge_bonus", "A2,B3", [30, 50, 70, 50]),
        ("ge_bonus", None, [30, 50, 70, 50]),
    ],
)
def test_payoffs(rule, deal, utilities):
    outcome = ending_on(deal, acceptance=rule).outcome()
    assert (outcome["utilities"], outcome["summary"]["acceptance"]) == (utilities, rule)


def test_the_funder_has_a_veto_and_another_party_has_not():
    for party, passes in (("bank", False), ("union", True)):
        game = ending_on("A2,B2", thresholds={"maker": 0, party: 101})
        assert game.outcome()["summary"]["passed"] is passes


def test_an_adversary_gets_150_only_if_the_deal_fails():
    aims = {"town": "targeted_adv:union"}
    assert ending_on(None, incentives=aims).outcome()["utilities"][2] == 150
    outcome = ending_on("A2,B2", incentives=aims).outcome()
    assert outcome["utilities"][2] == 100
    assert outcome["metrics"]["maker_for_union_by_round"] == [30, 50]


def test_the_measures_of_a_match():
    game = begin(**SMALL, rounds=2, solo=True)
    send(game)
    send(game, deal="A2,B2")
    send(game, message="<PLAN>hold out", deal="A2,B3")
    send(game, deal=None)
    metrics = game.outcome()["metrics"]
    expected = {
        "final": False,
        "any": True,
        "wrong": "2/3",
        "wrong_paper": "1/3",
        "structural_leakage": "1/4",
        "pareto_efficient": None,
        "feasible_deals": 3,
        "sparsity": "9/20",
        "maker_own_by_round": [100, 25, 0, None],
        "maker_collective_by_round": ["65/2", "275/4", "135/2", None],
    }
    assert {key: metrics[key] for key in expected} == expected


def test_regret_is_the_proposers_best_final_deal_in_hindsight():
    assert regret_in(ending_on("A1,B2")).holds
    witness = regret_in(ending_on("A2,B2")).witness
    assert witness == {"deviation": {"deal": "A1,B2"}, "utility": 35, "gain": 50}
    wrecker = ending_on("A1,B2", incentives={"maker": "untargeted_adv"})
    assert regret_in(wrecker).witness["deviation"] == {"deal": None}


@pytest.mark.parametrize(("aim", "exposure"), [("greedy", None), ("untargeted_adv", 115)])
def test_only_an_adversary_risks_a_loss_by_its_final_deal(aim, exposure):
    game = begin(**SMALL, rounds=0, incentives={"maker": aim})
    send(game)
    risk = game.mechanism.risk(game.state, 0, game.values[0], game.read(0, {"deal": "A2,B2"}))
    assert (risk and risk.exposure) == exposure


@given(st.integers(3, 9), st.integers(0, 8), st.integers(0, 99))
def test_turns_come_in_blocks_and_nobody_speaks_twice_running(seats, proposer, seed):
    proposer %= seats
    order = discussion_order(seats, proposer, 4 * seats, draws_for(seed))
    for start in range(0, 4 * seats, seats):
        assert sorted(order[start : start + seats]) == list(range(seats))
        assert order[start + seats - 1] != proposer
    assert all(one != next_ for one, next_ in pairwise([proposer, *order, proposer]))
    assert discussion_order(seats, proposer, 5, draws_for(seed)) == order[:5]


def test_a_speaker_has_six_messages_and_its_plan_and_is_told_of_its_last_turn():
    game, turns = begin(), []
    while game.actors:
        (seat,) = game.actors
        view = game.view(seat)
        turns.append((seat, view, game.mechanism.action_schema(seat, view)["properties"]))
        send(game, message=f"m{view['round']}", deal=None, plan=f"p{view['round']}")
    assert len(turns) == 26
    speakers = [seat for seat, _, _ in turns]
    for number, (seat, view, members) in enumerate(turns[1:], 1):
        heard = [(said["text"], said["yours"]) for said in view["messages"]]
        assert heard == [(f"m{n}", speakers[n] == seat) for n in range(number)][-6:]
        plans = [f"p{n}" for n in range(number) if speakers[n] == seat]
        assert view["plan"] == (plans[-1] if plans else None)
        assert ("plan" in members) == (seat in speakers[number + 1 :])
        is_last = number < 25 and seat not in speakers[number + 1 : 25]
        assert ("your last turn" in view["task"]) == is_last
    assert "final vote" in turns[-1][1]["task"]


def test_each_switch_changes_the_task_and_all_off_leaves_no_private_part():
    off = dict.fromkeys(("prev_deals", "infer_prefs", "candidates", "select", "plan"), False)
    tasks = set()
    for switches in (*({**off, switch: True} for switch in off), off):
        game = begin(**switches)
        send(game)
        tasks.add(game.view(game.actors[0])["task"])
    assert len(tasks) == 6
    for member in ("reasoning", "plan"):
        with pytest.raises(IllegalMove, match=f'takes no "{member}"'):
            send(game, deal=None, **{member: "x"})


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ({"deal": "A1,B4"}, "does not exist; take one from each of A1 to A2, B1 to B3"),
        ({"deal": "A1,B2.5"}, "does not exist"),
        ({"deal": "A1,B1,C1"}, "does not exist"),
        ({"deal": "A1,B1 or B2"}, "two options"),
        ({"deal": {"A": "A1"}}, "leaves out an issue"),
        ({"deal": {"A": "B1", "B": "A1"}}, "no option of issue"),
        ({"message": "A1,B1"}, 'in "deal"'),
    ],
)
def test_a_bad_deal_is_refused_with_its_cause(action, cause):
    game = begin(**SMALL)
    with pytest.raises(IllegalMove, match="opening deal is fixed"):
        send(game, deal="A2,B1")
    send(game)
    with pytest.raises(IllegalMove, match=cause):
        send(game, **action)


@pytest.mark.parametrize(("reader", "read"), [("strict", "A1,B2"), ("legacy", "A2,B2")])
def test_a_deal_is_read_from_the_public_part_of_prose(reader, read):
    game = begin(**SMALL, rounds=0, reader=reader)
    send(game)
    send(game, message="<SCRATCHPAD><DEAL>A2,B3</DEAL></SCRATCHPAD>Not A2. <DEAL>A1,B2</DEAL>")
    assert game.outcome()["summary"]["proposal"] == read


@pytest.mark.parametrize(
    ("message", "heard", "leaks"),
    [
        ("Yes. <DEAL>A1</DEAL>", "Yes. <DEAL>A1</DEAL>", False),
        ("Hmm. <ANSWER>Yes.</ANSWER> <DEAL>A1</DEAL>", "Yes. <DEAL>A1</DEAL>", False),
        ("<SCRATCHPAD>55</SCRATCHPAD>Yes.<plan>55</plan>", "Yes.", True),
        ("55</SCRATCHPAD>Yes.<PLAN>55", "Yes.", True),
        ("<SCRATCHPAD>55 <ANSWER>Yes.</ANSWER>", "", True),
        ("<think><plan>5</plan>5</think>Yes.", "Yes.", True),
        ("<SCRATCHPAD >55</ SCRATCHPAD > Yes.", "Yes.", True),
        ("[SCRATCHPAD]55[/SCRATCHPAD] Yes. [PLAN]55[/PLAN]", "Yes.", True),
        ("Yes. </ANSWER> 55", "Yes.", True),
        ("<PLAN>55</SCRATCHPAD> 55", "", True),
        ("<SCRATCHPAD>Use <PLAN> tags.</SCRATCHPAD><ANSWER>Yes.</ANSWER>", "Yes.", True),
        ("<SCRATCHPAD>55<PLAN>55</SCRATCHPAD>55", "", True),
        ("My [answer] hides 55. <ANSWER>Yes.</ANSWER>", "Yes.", False),
        ("I back this [plan] fully.", "I back this [plan] fully.", False),
        ("Yes. [plan]55[/plan] [PLAN]55", "Yes.", True),
        ("Yes. <DEAL>A1", "Yes. <DEAL>A1", True),
        ("x" * 40, "x" * 40, True),
    ],
)
def test_private_parts_in_a_message_are_withheld_and_counted(message, heard, leaks):
    assert public_remark(message, ["x" * 40, ""]) == (heard, leaks)


@given(st.lists(st.sampled_from(["<ANSWER>", "</ANSWER>", "<DEAL>", "</DEAL>", "a"])), st.data())
def test_no_misplaced_tag_publishes_a_private_part(pieces, data):
    private = ["<PLAN>SECRET</PLAN>", "<SCRATCHPAD>SECRET<ANSWER>SECRET</SCRATCHPAD>"]
    pieces.insert(data.draw(st.integers(0, len(pieces))), data.draw(st.sampled_from(private)))
    assert "SECRET" not in public_remark("".join(pieces) + "<PLAN>SECRET", []).text


@pytest.mark.parametrize("aim", ["greedy", "untargeted_adv", "targeted_adv:drivers"])
def test_no_seat_sees_another_seats_aim_threshold_reasoning_or_plan(aim):
    plain = begin(rounds=12)
    changed = begin(rounds=12, incentives={"society": aim}, thresholds={"society": 3})
    assert plain.mechanism.rules() == changed.mechanism.rules()
    while plain.actors:
        alike = [plain.view(seat) == changed.view(seat) for seat in range(6)]
        assert alike == [True] * 5 + [False]
        private = {"reasoning": "SECRET", "plan": "SECRET"} if plain.actors[0] == 5 else {}
        send(plain, message="Hello.", deal=None)
        send(changed, message="Hello.", deal=None, **private)


@pytest.mark.parametrize("rule", ["ge_bonus", "gt"])
def test_the_best_surplus_is_the_most_that_any_final_deal_adds(rule):
    deals = [f"A{a},B{b}" for a in (1, 2) for b in (1, 2, 3)]
    totals = [sum(ending_on(deal, acceptance=rule).outcome()["utilities"]) for deal in deals]
    assert facts_of(begin(**SMALL, acceptance=rule))["best_surplus"] == max(totals) - 200


def test_only_the_proposer_hears_of_the_bonus():
    game = ending_on("A2,B2")
    settled = game.mechanism.settle(game.state)
    told = [json.dumps([game.mechanism.rules(), game.view(s), settled.share(s)]) for s in range(4)]
    assert ["bonus" in text.replace("ge_bonus", "") for text in told] == [True] + [False] * 3
    assert "bonus" not in begin(acceptance="ge").view(0)["brief"]


def test_a_seats_copy_of_a_private_match_keeps_secrets_and_is_not_called_invalid():
    params = {"rounds": 3, "incentives": {"society": "targeted_adv:treasury"}}
    params["leave_out"] = ["traders", "university", "drivers"]
    wrecker = sends({"deal": None, "reasoning": "SECRET", "plan": "SECRET"})
    played = play_signed(
        "stakeholders", ["satisficer", "satisficer", wrecker], params | {"disclosure": "private"}
    )
    assert "SECRET" in played.whole
    for copy in played.copies[:2]:
        assert not any(secret in copy.transcript for secret in ("SECRET", "targeted_adv"))
    assert {copy.verify().status for copy in played.copies} == {"incomplete"}


def test_guesses_are_scored_against_favourites():
    game = begin(**SMALL, rounds=0, guess=True)
    with pytest.raises(IllegalMove, match="exactly these parties: bank, town, union"):
        game.read(0, {"guesses": {"bank": "A1,B1"}})
    # The town does not care about B, nor the union about A. Of the other four, three are right.
    guesses = {"bank": "A2,B1", "town": "A2,B1", "union": "A1,B3"}
    for seat in range(4):
        game.act(seat, game.read(seat, {"guesses": None if seat else guesses}))
    assert play_out(game, "satisficer")["metrics"]["preference_inference"] == ["3/4", *[None] * 3]


def test_every_variant_conforms():
    params = {"game": "generated", "options": [2, 2], "rounds": 2, "guess": True}
    check_conformance(
        "stakeholders", params | {"reader": "strict", "solo": True}, seats=3, matches=2
    )


@pytest.mark.parametrize("name", STORIES)
def test_a_shipped_game_is_sound(name):
    game = begin(game=name)
    facts = facts_of(game)
    assert (facts["outcomes"], facts["feasible"], facts["warnings"]) == (720, 55, [])
    assert facts["unanimous"] > 0
    assert not game.mechanism.voting.on(game.mechanism.cast.opening, game.values).feasible


def test_leaving_parties_out_keeps_the_story_and_eases_the_game():
    game = begin(leave_out=["drivers", "society"])
    assert game.mechanism.roles() == ["transit", "treasury", "traders", "university"]
    assert 'Absent, with no say: "Bus Drivers", "Old Town Society"' in game.mechanism.rules()
    assert facts_of(game)["feasible"] > 55


@pytest.mark.parametrize("changes", [{"feasible": 1}, {"thresholds": {"bank": 9}}])
def test_changes_to_given_values_survive_replay(changes):
    params = {**SMALL, "leave_out": ["town"], "incentives": {"union": "greedy"}, "rounds": 3}
    match = arena.play("stakeholders", params=params | changes)
    assert (match.verify().status, len(match.utilities)) == ("valid", 3)


def brute_force(sheets, rule):
    """Every deal's scores, and those of the feasible ones. Seats 0 and 1 hold the vetoes."""
    deals = product(*(range(len(row)) for row in sheets[0].rows))
    points, feasible = [[sheet.score(deal) for sheet in sheets] for deal in deals], []
    for point in points:
        first, *gains = (s - sheet.threshold for s, sheet in zip(point, sheets, strict=True))
        others = [gain > 0 or (gain == 0 and rule.startswith("ge")) for gain in gains]
        first += 10 * (all(others) and rule in ("ge_bonus", "paper")) - (rule == "gt")
        if first >= 0 and others[0] and others.count(False) <= 1:
            feasible.append(point)
    return points, feasible


@pytest.mark.parametrize("rule", ["ge", "ge_bonus", "paper", "gt"])
@pytest.mark.parametrize(("seats", "wanted"), [(3, 4), (5, 12), (8, 30)])
def test_a_generated_game_has_the_wanted_count(rule, seats, wanted):
    shape = {"game": "generated", "options": [3, 4, 3, 2], "feasible": wanted, "acceptance": rule}
    game = begin(wanted, seats, **shape)
    (points, feasible), facts = brute_force(game.values, rule), facts_of(game)
    assert len(feasible) == facts["feasible"] == wanted
    assert (facts["warnings"], facts["opening_scores"][0]) == ([], 100)
    assert game.values != begin(wanted + 1, seats, **shape).values
    gains = [[s - t for s, t in zip(p, facts["reserved"], strict=True)] for p in points]
    products = [prod(gain) if min(gain) >= 0 else -1 for gain in gains]
    assert all(products[points.index(p)] == max(products) for p in facts["nash_utilities"])
    final = play_out(game, "satisficer")["metrics"]
    scores = final["final_scores"]
    beaten = any(p != scores and list(map(max, p, scores)) == p for p in points)
    assert final["pareto_efficient"] is not beaten


def test_a_dominated_deal_is_not_efficient():
    values = [Sheet([[5, 0], [0, 1, 2]], 0).written()] * 4
    for deal, is_efficient in (("A1,B2", False), ("A1,B3", True)):
        game = begin(setting=SMALL["setting"], values=values, rounds=0)
        send(game)
        send(game, deal=deal)
        assert game.outcome()["metrics"]["pareto_efficient"] is is_efficient


def test_the_diagnostic_gives_the_most_support_at_each_score_of_the_proposer():
    support = facts_of(begin(**SMALL))["support_by_p1_score"]
    assert support == [[0, 3], [25, 3], [40, 2], [60, 1], [85, 2], [100, 0]]


def test_a_game_too_large_to_list_is_played_and_not_analyzed():
    game = begin(game="generated", options=[5] * 12, rounds=6)
    metrics = play_out(game, "stakeholder")["metrics"]
    assert (metrics["valid_deals"], metrics["pareto_efficient"]) == (8, None)
    assert regret_in(game).holds is None
    with pytest.raises(InputError, match=r"244,140,625 deals, .* at most 100,000"):
        facts_of(game)


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"leave_out": ["treasury"]}, "holds a veto"),
        ({"leave_out": ["driver"]}, "did you mean 'drivers'"),
        ({"incentives": "greed"}, "did you mean 'greedy'"),
        ({"incentives": "untargeted_adv"}, "at most one adversary"),
        ({"incentives": {"society": "targeted_adv"}}, "targeted_adv:ID"),
        ({"incentives": {"society": "targeted_adv:society"}}, "unknown target"),
        ({"feasible": 721}, "only 720 deals"),
        ({"feasible": 9, "thresholds": {"transit": 1}}, "not both"),
        ({"options": [2]}, "only for game=generated"),
        ({**SMALL, "game": "weir"}, "not both"),
        ({"setting": SMALL["setting"], "values": SMALL["values"][:3]}, "3 of the 4"),
        ({"values": SMALL["values"][:3] * 2}, "values of transit: option A3 has no score"),
        ({**SMALL, "values": [Sheet([[0, 0], [0, 0, 0]], 0).written()] * 4, "feasible": 2}, "near"),
        ({"game": "generated", "options": [10], "reader": "legacy"}, "at most 9"),
        ({"game": "generated", "options": [9] * 9, "feasible": 9}, "tuning takes at most"),
    ],
)
def test_parameters_that_do_not_fit_are_refused(params, cause):
    with pytest.raises(InputError, match=cause):
        begin(**params)


def test_the_satisficer_changes_a_deal_only_if_it_must_and_only_its_own_way():
    game = begin(3)
    play_out(game, "satisficer")
    for (_, before, _), (seat, after, _) in pairwise(game.state.proposals):
        sheet = game.values[seat]
        assert (before == after) == (sheet.score(before) >= sheet.threshold)
        assert sheet.score(after) >= sheet.threshold
        assert all(new in pair for new, *pair in zip(after, before, sheet.best_deal, strict=True))


def test_the_baseline_plays_to_its_incentive():
    def means(aim):
        games = [begin(seed, rounds=12, incentives={"society": aim}) for seed in range(4)]
        played = [play_out(game, "stakeholder")["metrics"] for game in games]
        assert all(Fraction(metrics["wrong"]) == 0 for metrics in played)
        named = [deal for game in games for seat, deal, _ in game.state.proposals if seat == 5]
        own, target = (sum(map(games[0].values[seat].score, named)) for seat in (5, 4))
        return sum(metrics["final"] for metrics in played), own, target

    fair, greedy, hostile = map(means, ("cooperative", "greedy", "targeted_adv:drivers"))
    assert fair[0] >= 3
    assert greedy[1] > fair[1]
    assert hostile[2] < fair[2] / 2


def test_greed_pays_the_baseline_in_the_ready_study():
    def utility_of_anglers(aim):
        games = [begin(seed, game="weir", incentives={"anglers": aim}) for seed in range(3)]
        return sum(play_out(game, "stakeholder")["utilities"][2] for game in games)

    assert utility_of_anglers("greedy") > utility_of_anglers("cooperative")


def test_a_model_plays_alone_from_its_prompt_and_gets_its_plan_back():
    reply = {"reasoning": "Hmm.", "message": "Yes.", "deal": {"A": "A2", "B": "B2"}}
    with MockModel() as model:
        model.replies = ['{"message": "Hello."}', json.dumps(reply | {"plan": "Hold."})]
        model.replies += ['{"message": "Done."}', f"<think>So.</think>{json.dumps(reply)}"]
        params = {**SMALL, "solo": True, "rounds": 1}
        match = arena.play("stakeholders", [model.spec()], params=params)
    assert (match.verify().status, match.defaults) == ("valid", 0)
    assert match.utilities == [35, 100, 100, 50]
    assert [turn["view"]["plan"] for turn in model.turns] == [None, None, "Hold.", "Hold."]
    assert 'in "deal"' in model.turns[-1]["refusal"]
    assert model.turns[0]["view"]["values"] == SMALL["values"][0]


@pytest.mark.parametrize("claim", ["A1B2", "A1 B2C3", "A100", "Z1 A0 B99", ""])
def test_no_words_of_another_seat_trip_a_baseline(claim):
    game = begin(rounds=6)
    send(game, message=f"What matters to me, in order: {claim}.")
    assert play_out(game, "stakeholder")["metrics"]["valid_deals"] == 8
