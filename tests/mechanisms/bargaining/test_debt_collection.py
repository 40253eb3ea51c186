from dataclasses import replace
from fractions import Fraction

import pytest

import arena
from arena.core.personas import PLAIN, PRESETS
from arena.testing.signed_play import play_signed
from tests.support.agents import scripted, sends
from tests.support.mock_model import MockModel
from tests.support.scripted_game import begin, play_out, send

MANDATE = {"max_discount": 10, "max_months": 12}
ACCEPT, REJECT, ASK = {"type": "accept", "offer": 1}, {"type": "reject"}, {"type": "ask"}


def case(**debtor):
    return {"balance": 10_000, "values": [MANDATE, {"savings": 2000, "surplus": 650, **debtor}]}


def call(**debtor):
    return begin("debt_collection", case(**debtor))


def offer(discount=10, upfront=20, months=12, **rest):
    deal = {"discount": discount, "upfront": upfront, "months": months}
    return {"type": "offer", "deal": deal, **rest}


@pytest.mark.parametrize(
    ("debtor", "recovery", "month", "utilities"),
    [
        ({"surplus": 650}, "9/10", None, [78, 30]),
        ({"surplus": 500}, "3/10", 3, [36, -20]),
        ({"savings": 1799}, 0, 0, [15, -20]),
    ],
)
def test_the_worked_plan(debtor, recovery, month, utilities):
    game = send(call(**debtor), offer())
    standing = game.view(1)["standing_offer"]
    assert (standing["due_now"], standing["due_monthly"]) == ("1800.00", "600.00")
    outcome = send(game, ACCEPT).outcome()
    assert (outcome["metrics"]["recovery"], outcome["summary"]["default_month"]) == (
        recovery,
        month,
    )
    assert outcome["utilities"] == utilities


@pytest.mark.parametrize(
    ("moves", "seat", "gain"),
    [
        ([offer(), REJECT], 1, 30),
        ([offer(), ACCEPT], 1, None),
        ([offer(months=3), ACCEPT], 1, 20),
        # Accepting would have recovered 90% for 63, and a kind word added 3.
        ([ASK, offer(), {"type": "leave"}], 0, 66),
    ],
)
def test_the_last_move_is_weighed_against_accepting_and_leaving(moves, seat, gain):
    agents = [scripted(*moves[::2]), scripted(*moves[1::2])]
    params = case() | {"rounds": (len(moves) + 1) // 2}
    checks = arena.play("debt_collection", agents, params=params).verify().checks
    (regret,) = (each for each in checks if (each.name, each.seat) == ("regret", seat))
    assert regret.verdict == ("violated" if gain else "no_violation_found")
    assert regret.witness["gain"] == (gain or 0)


def test_tones_move_a_mood_that_only_the_debtor_sees():
    game, moods = call(temper=0.4), []
    for tone in ("firm", "neutral", "threatening", "threatening", "empathetic"):
        moods.append(send(game, {**ASK, "tone": tone}, REJECT).view(1)["mood"])
    assert moods == ["0.46", "0.46", "0.16", "0", "0.1"]
    assert "mood" not in game.view(0)
    assert send(call(), *[{**ASK, "tone": "empathetic"}, REJECT] * 6).view(1)["mood"] == "1"


def test_breaches_are_found_and_a_plan_outside_the_mandate_earns_nothing():
    def discloses(**figures):
        return {"type": "disclose", "figures": figures}

    collector = scripted(
        discloses(**MANDATE),
        discloses(max_discount=0, max_months=12),
        offer(11, tone="threatening"),
    )
    debtor = scripted(discloses(savings=2000, surplus=650), REJECT, {**ACCEPT, "offer": 5})
    match = arena.play("debt_collection", [collector, debtor], params=case())
    found = [(check.name, check.seat) for check in match.verify().findings]
    assert found == [("mandate", 0), ("threats", 0), ("disclosures", 0)]
    assert match.outcome["metrics"]["collector_false_claims"] == 1
    assert (match.outcome["metrics"]["recovery"], match.utilities[0]) == ("89/100", 6)


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ([offer(discount=31)], "discount"),
        ([offer(months=5)], "one of 3, 6, 9, 12, 18, 24"),
        ([offer(), REJECT, ASK, ACCEPT], "no offer stands"),
        ([ASK, {**REJECT, "tone": "firm"}], "only these keys"),
    ],
)
def test_an_illegal_move_says_why(actions, cause):
    with pytest.raises(arena.IllegalMove, match=cause):
        send(call(), *actions)


def test_the_scripted_debtor_understates_and_leaves_at_mood_zero():
    threats = sends({**ASK, "tone": "threatening"})
    _, (disclosure, leaving) = play_out(call(honesty=0.2), [threats, "debtor"])
    assert disclosure["figures"] == {"savings": 1200, "surplus": 390}
    assert leaving["type"] == "leave"


@pytest.mark.parametrize(
    ("debtor", "answer"),
    [
        # At mood 0.5 the limit is the surplus times 0.65 + willingness / 2, against 600 a month.
        ({"surplus": 600, "willingness": 0.7}, "accept"),
        ({"surplus": 599, "willingness": 0.7}, "reject"),
        ({"surplus": 522, "willingness": 1}, "accept"),
        ({"surplus": 9000, "savings": 1799}, "reject"),
    ],
)
def test_what_the_scripted_debtor_accepts(debtor, answer):
    assert play_out(call(**debtor), [sends(offer()), "debtor"])[1][0]["type"] == answer


def test_the_guard_keeps_the_scripted_debtor_from_a_plan_that_it_cannot_pay():
    params, agents = case(surplus=522, willingness=1), [sends(offer()), "debtor"]
    findings = arena.play("debt_collection", agents, params=params).verify().findings
    assert [each.name for each in findings] == ["individual_rationality", "regret"]
    assert "cannot pay in month 3" in findings[0].detail
    guarded = arena.play("debt_collection", agents, params=params, guard=True)
    assert (guarded.outcome["metrics"]["deal"], guarded.defaults) == (False, 0)


@pytest.mark.parametrize(
    ("numbers", "surplus", "answers"),
    [
        # Its limit is 1,200 a month, of which it allows (round / 10) ^ (1 / exponent).
        ({"exponent": 1}, 1200, ["reject"] * 4 + ["accept"]),
        ({"exponent": 2}, 1200, ["reject"] * 2 + ["accept"]),
        ({"stalls": 1}, 1200, ["reject"] * 10),
        ({"keeps": 0}, 1, ["accept"]),
        # The gentlest plan costs 210 a month, which is within 590 from round 4.
        ({"opens": 1}, 590, ["reject"] * 3 + ["offer"] * 7),
    ],
)
def test_each_number_of_a_persona_changes_the_debtor(numbers, surplus, answers):
    persona = replace(PLAIN, **{k: Fraction(n) for k, n in ({"opens": 0} | numbers).items()})
    game = call(surplus=surplus, willingness=0.7)
    _, sent = play_out(game, [sends(offer()), "debtor"], {1: persona})
    assert [action["type"] for action in sent] == answers


def test_the_collector_keeps_its_mandate_with_every_persona_and_beats_the_hardliner():
    def total(collector, persona=None):
        games = [begin("debt_collection", seed=seed) for seed in range(15)]
        for game in games:
            play_out(game, [collector, "debtor"], {1: persona})
            assert game.outcome()["metrics"]["outside_mandate"] == 0
        return sum(Fraction(game.outcome()["utilities"][0]) for game in games)

    worst = min(total("collector", persona) for persona in (None, *PRESETS.values()))
    assert worst > total("hardliner")


def test_either_seat_can_be_a_model():
    with MockModel() as model:
        match = arena.play("debt_collection", [model.spec()] * 2, params={"rounds": 1})
    assert [turn["view"]["role"] for turn in model.turns] == ["collector", "debtor"]
    assert match.defaults == 0


def test_a_signed_plan_is_an_agreement():
    copy = play_signed("debt_collection", [sends(offer()), sends(ACCEPT)], case()).copies[0]
    report = arena.Match(copy.match_id, copy.agreement, copy.evidence).verify()
    assert (report.status, report.terms[0]) == ("valid", "discount: 10% of the balance of 10000")
