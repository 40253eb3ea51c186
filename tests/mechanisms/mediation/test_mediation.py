import json
from fractions import Fraction
from itertools import product
from math import prod

import numpy as np
import pytest
from scipy.optimize import minimize

import arena
from arena.client.scenarios import read_scenario
from arena.core.draws import Stream
from arena.core.errors import InputError
from arena.ledger.disclosure import export
from arena.testing import check_conformance
from arena.testing.signed_play import play_signed
from arena_mechanisms.mediation.comparisons import ANSWERS, Interview
from arena_mechanisms.mediation.drafting import Utility, best_found, merit, nash_draft
from arena_mechanisms.mediation.fitting import UNIT, fit
from arena_mechanisms.mediation.game import Mediation
from tests.support.mock_model import MockModel
from tests.support.reference import EXAMPLES
from tests.support.scripted_game import begin, play_out, send

FLAT, BAKERY = EXAMPLES / "mediation/flat.toml", EXAMPLES / "mediation/bakery.toml"
WORKED = [Utility([[90, 70, 50, 25]], 30), Utility([[35, 60, 80, 100]], 20)]


def stream(label="test"):
    return Stream(b"key", str(label))


def test_the_worked_drafts():
    gains = zip(*(party.gains() for party in WORKED), strict=True)
    assert list(map(merit, gains)) == [900, 1600, 1200, -5]
    assert nash_draft(WORKED, stream()) == (1,)


def test_a_draft_must_beat_no_deal_for_everyone():
    assert nash_draft([Utility([[1, 2]], 0), Utility([[5, 4]], 5)], stream()) is None
    assert nash_draft([Utility([[-9, 1]], 0), Utility([[-9, 1]], 0)], stream()) == (1,)


def random_parties(sizes, seed, count=2):
    draw = stream(seed)
    tables = [[[draw.integer(0, 99) for _ in range(n)] for n in sizes] for _ in range(count)]
    return [Utility(table, 45 * len(sizes)) for table in tables]


@pytest.mark.parametrize("seed", range(4))
def test_enumeration_is_exact_and_the_search_comes_close(seed):
    sizes = [4] * 6
    parties = random_parties(sizes, seed, count=3)

    def worth(draft):
        scores = [sum(row[c] for row, c in zip(p.weights, draft, strict=True)) for p in parties]
        return prod(max(score - 270, 0) for score in scores)

    best = max(map(worth, product(range(4), repeat=6)))
    assert worth(nash_draft(parties, stream())) == best
    assert worth(best_found(sizes, parties, stream())) >= 0.9 * best


def test_the_search_climbs_out_of_infeasible_drafts_in_a_huge_space():
    party = Utility([[0, 0, 0, 1]] * 20, 17)  # about 1 draft in 600 million beats no deal
    draft = nash_draft([party, party], stream())
    assert draft.count(3) > 17
    assert draft == nash_draft([party, party], stream())


def test_sixty_pairs_are_asked_in_both_orders_and_conflicts_count_half():
    interview = Interview([5, 5, 5], 60, 25, stream())
    asked = [pair for page in range(interview.pages) for pair in interview.questions(page)]
    assert sorted(asked[:60], key=str) == sorted(((b, a) for a, b in asked[60:]), key=str)
    assert (len(asked), sum(None in pair for pair in asked[:60])) == (120, 15)
    for page in range(interview.pages):
        interview.record(page, ["a"] * len(interview.questions(page)))
    assert {win for _, win in interview.observations()} == {Fraction(1, 2)}
    assert interview.consistency() == 0


def answered(sizes, pairs, is_noise):
    interview, draw = Interview(sizes, pairs, pairs, stream()), stream("answers")
    party = random_parties(sizes, 0)[0]
    for page in range(2):
        gains = [[party.gain(o) if o else 0 for o in pair] for pair in interview.questions(page)]
        interview.record(
            page, [draw.choice(ANSWERS) if is_noise else "ba"[a > b] for a, b in gains]
        )
    return list(interview.observations())


@pytest.mark.parametrize(
    ("sizes", "pairs", "is_noise"),
    [([4, 4, 4], 60, False), ([2], 200, False), ([20, 1, 3], 60, True), ([2] * 12, 200, False)],
)
def test_the_integer_fit_finds_the_minimum_that_scipy_does(sizes, pairs, is_noise):
    def features(outcome):
        parts = [np.eye(n)[c] for n, c in zip(sizes, outcome or (), strict=False)]
        return np.concatenate([*(parts or [np.zeros(sum(sizes))]), [outcome is None]])

    observations = answered(sizes, pairs, is_noise)
    rows = np.array([features(a) - features(b) for (a, b), _ in observations])
    wins = np.array([float(win) for _, win in observations])

    def loss(weights):
        margins = rows @ weights
        return (np.logaddexp(0, margins) - wins * margins).sum() + 0.1 * weights @ weights

    fitted = fit(sizes, observations)
    flat = [weight / UNIT for row in (*fitted.weights, [fitted.no_deal]) for weight in row]
    assert flat == pytest.approx(minimize(loss, np.zeros(len(flat)), tol=1e-8).x, abs=0.001)


def test_the_fit_is_the_same_on_every_machine():
    # Replay rests on these very integers, so other ones need a new version of the mechanism.
    recorded = Utility([[18774, -15438], [-1220, -11312, 15867]], -3335)
    assert fit([2, 3], answered([2, 3], 12, False)) == recorded


def test_the_flatmates_reach_their_nash_deal():
    # Of the 45 drafts, this one has the largest product of gains: (70 - 45) * (75 - 45).
    (facts,) = [scenario.facts for scenario in arena.analyze(FLAT)]
    assert (facts["outcomes"], facts["nash_utilities"]) == (45, [[70, 75]])
    game = begin("mediation", read_scenario("mediation", FLAT) | {"pairs": 200})
    play_out(game, ["comparer"] * 2)
    assert (game.outcome()["utilities"], game.outcome()["metrics"]["nash_ratio"]) == ([70, 75], 1)


def test_a_party_that_answers_nothing_gets_no_draft():
    game = begin("mediation")
    play_out(game, ["comparer", lambda turn: {"type": "pass"}])
    assert game.outcome()["summary"]["ended"] == "no_draft"
    assert game.outcome()["metrics"]["consistency"] == [1, None]


def at_signing(seats=3):
    game = begin("mediation", {"pairs": 20}, seats)
    sent = play_out(begin("mediation", {"pairs": 20}, seats), ["comparer"] * seats)
    return send(game, *(actions[page] for page in range(2) for actions in sent))


def test_only_the_draft_can_be_offered_and_one_refusal_ends_it():
    game = at_signing()
    draft = game.view(0)["draft"]
    other = {**draft, "issue_1": "option_2" if draft["issue_1"] == "option_1" else "option_1"}
    with pytest.raises(arena.IllegalMove, match="only the draft"):
        send(game, {"type": "offer", "deal": other})
    outcome = send(game, {"type": "offer", "deal": draft}, {"type": "reject"}).outcome()
    assert (game.actors, outcome["summary"]["deal"]) == ((), None)
    assert outcome["utilities"] == outcome["outside_options"]


def test_no_seat_sees_anothers_needs_or_answers():
    def views(needs, answer):
        game = begin("mediation", {"mediator": True, "pairs": 4})
        send(game, {"type": "state", "needs": needs}, {"type": "state", "needs": "mine"})
        assert game.view(2)["needs"] == [needs, "mine"]
        seen = [game.view(1)]
        send(game, {"type": "draw_up", "issues": [{"name": "x", "options": ["y", "z"]}]})
        send(game, {"type": "compare", "prefer": [answer] * 4}, {"type": "pass"})
        return [*seen, game.view(1), game.view(2)]

    assert views("one secret", "a") == views("another", "b")


def test_a_mediation_with_a_mediator_conforms():
    check_conformance(Mediation, {"mediator": True, "pairs": 4}, matches=6)


def test_a_model_draws_up_issues_for_parties_that_have_only_briefs():
    deal = {"Name": "kept by the shop", "Recipes": "shared"}
    issues = [{"name": name, "options": [option, "neither"]} for name, option in deal.items()]
    issues.append({"name": "Buy-out", "options": ["45,000 now"]})
    deal["Buy-out"] = "45,000 now"
    with MockModel() as model:
        replies = [{"type": "draw_up", "issues": issues}, {"type": "offer", "deal": deal}]
        model.replies = list(map(json.dumps, replies))
        match = arena.play("mediation", ["comparer", "comparer", model.spec()], scenario=BAKERY)
    assert "moving abroad" in model.turns[0]["view"]["needs"][0]
    assert (match.outcome["summary"]["deal"], match.utilities) == (deal, [None] * 3)
    report = match.verify()
    assert (report.status, report.check("individual_rationality", 0).verdict) == (
        "valid",
        "not_checkable",
    )


def test_the_scripted_party_signs_nothing_on_a_brief_that_it_cannot_read():
    values = [{"brief": "x: y > z"}, {"brief": "I would like a fair deal."}, {}]
    game = begin("mediation", {"mediator": True, "values": values})
    play_out(game, ["comparer"] * 3)
    assert game.outcome()["summary"]["ended"] == "no_draft"


@pytest.mark.parametrize(
    ("scenario", "seats", "term"),
    [(FLAT, 2, "Large room: to the drummer"), (BAKERY, 3, "Recipes: shared")],
)
def test_a_signed_draft_is_an_agreement_that_shows_nothing_else(scenario, seats, term):
    params = read_scenario("mediation", scenario) | {"page": 60}
    copy = play_signed("mediation", ["comparer"] * seats, params).copies[1]
    report = arena.Match(copy.match_id, copy.agreement, copy.evidence).verify()
    assert (report.status, report.kind) == ("valid", "agreement")
    assert term in report.terms
    assert not any(secret in copy.agreement for secret in ('"prefer"', "abroad", "scores"))
    assert "abroad" not in copy.transcript


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("step = 50", "step = 5", "41 options.*coarser step"),
        ("[mediation]", "", r"needs a \[mediation\] section"),
        ("title", "titel", "did you mean 'title'"),
        ("reservation = 45", "discount = 0.9", "unknown key 'discount'"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, old, new, cause):
    (tmp_path / "flat.toml").write_text(FLAT.read_text().replace(old, new))
    with pytest.raises(arena.InputError, match=cause):
        arena.play("mediation", scenario=tmp_path / "flat.toml")


def test_the_scripted_mediator_gives_away_no_ranking():
    def issues(brief):
        values = [{"brief": brief}, {"brief": "Rent: low > high"}, {}]
        game = begin("mediation", {"mediator": True, "values": values, "pairs": 4})
        play_out(game, ["comparer"] * 3)
        return game.view(1)["issues"]

    assert issues("Rent: low > high\nPets: no > yes") == issues("Pets: yes > no\nRent: high > low")


def test_a_seats_copy_is_sound_when_only_the_secret_values_count_the_parties():
    values = [{"brief": "Rent: low > high"}] * 3 + [{}]
    match = arena.play("mediation", params={"mediator": True, "values": values, "pairs": 4})
    copy = export(match.transcript.encode().splitlines(), 0)
    assert arena.verify(copy.encode()).status == "incomplete"


@pytest.mark.parametrize(
    ("params", "cause"),
    [({"issues": 33}, "at most 32 issues"), ({"parties": 8, "pairs": 600}, "limit is 1,800")],
)
def test_a_fit_that_would_take_long_is_refused(params, cause):
    with pytest.raises(InputError, match=cause):
        begin("mediation", params)
