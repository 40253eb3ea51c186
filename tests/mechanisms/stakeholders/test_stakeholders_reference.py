"""The original benchmark's games, matches and replies."""

from fractions import Fraction

import pytest

import arena
from arena_mechanisms.stakeholders.deals import read_as_legacy, read_strictly, spell
from arena_mechanisms.stakeholders.space import all_scores
from tests.support.reference import reference, reference_path
from tests.support.stakeholders import begin, facts_of, reference_game, send

RULES = ("ge", "ge_bonus", "paper", "gt")


def counts(game):
    thresholds = [sheet.threshold for sheet in game.values]
    vote = game.mechanism.voting.count(all_scores(game.values), thresholds)
    return {"feasible": vote.feasible.sum(), "unanimous": vote.unanimous.sum()}


def test_every_figure_of_the_six_games():
    games = reference("stakeholders/expected.json")["games"]
    assert len(games) == 6
    for name, expected in games.items():
        assert {r: counts(reference_game(name, acceptance=r)) for r in RULES} == expected["counts"]
        game = reference_game(name, acceptance="ge")
        facts, cast = facts_of(game), game.mechanism.cast
        found = {
            "parties": cast.ids,
            "p1": cast.ids[cast.voting.proposer],
            "p2": cast.ids[cast.voting.funder],
            "thresholds": facts["reserved"],
            "options_per_issue": cast.options,
            "initial_deal_scores": facts["opening_scores"],
            "deals": facts["outcomes"],
            "feasible_ge_accepted_by": facts["feasible_accepted_by"],
            "pareto_deals": facts["pareto_deals"],
            "pareto_and_feasible_ge": facts["pareto_and_feasible"],
            "sparsity": round(facts["sparsity"], 6),
            "overlap": round(facts["overlap"], 6),
            "unanimous_deals_ge": facts["unanimous_deals"],
        }
        assert found == {key: expected[key] for key in found}
        assert expected["counts"]["ge"].items() <= facts.items()


def test_the_counts_under_other_thresholds():
    variants = reference("stakeholders/expected.json")["variants"]
    assert len(variants) == 4
    for variant in variants.values():
        name, thresholds = variant["game"], variant["threshold_overrides"]
        found = {r: counts(reference_game(name, thresholds, acceptance=r)) for r in RULES}
        assert found == variant["counts"]


def test_the_papers_own_counts():
    expected = reference("stakeholders/expected.json")
    published = {
        name: case
        for name, case in (expected["games"] | expected["variants"]).items()
        if case["paper_feasible_unanimous"]
    }
    assert len(published) == 9
    for name, case in published.items():
        name = case.get("game", name)
        game = reference_game(name, case.get("threshold_overrides"), acceptance="ge")
        if name == "game3":  # the paper counted with three values that differ from the folder's
            params = game.mechanism.params.model_dump() | {"thresholds": {"private_investors": 62}}
            params["values"][3]["scores"]["D2"], params["values"][5]["scores"]["D2"] = 15, 10
            game = begin(**params)
        assert list(counts(game).values()) == case["paper_feasible_unanimous"], name


def replayed(match, rule):
    aims = dict.fromkeys((party for party, _ in match["turns"]), "cooperative")
    for party, aim in match["non_cooperative"].items():
        aims[party] = f"{aim}:{match['target']}" if aim == "targeted_adv" else aim
    params = {"acceptance": rule, "incentives": aims, "reader": "legacy"}
    game = reference_game(match["game"], match["threshold_overrides"], **params)
    assert len(game.state.speakers) == len(match["turns"])
    game.state.speakers = [game.mechanism.roles().index(party) for party, _ in match["turns"]]
    for _, deal in match["turns"]:
        send(game, message=f"I back {deal or 'nothing'}.")
    return game.outcome()


def test_twenty_real_matches_rescore_as_recorded():
    matches = reference("stakeholders/matches.json")["matches"]
    assert len(matches) == 20
    for match in matches:
        expected = match["expected"]
        for rule in RULES:
            outcome = replayed(match, rule)
            metrics = outcome["metrics"]
            verdicts = {key: metrics[key] for key in ("final", "unanimous", "any")}
            assert {**verdicts, "payoffs": outcome["utilities"]} == expected["by_rule"][rule]
        for key in ("valid_deals", "final_scores", "final_sum", "final_min", "final_product"):
            assert metrics[key] == expected.get(key), (match["id"], key)
        for key in ("wrong", "wrong_paper"):
            assert Fraction(metrics[key]) == Fraction(expected[key], expected["valid_deals"])
        assert metrics["own_by_round"] == expected["own"]
        rounded = [x and round(float(Fraction(x)), 4) for x in metrics["collective_by_round"]]
        assert rounded == expected["collective"]
        gini = metrics["final_gini"]
        assert (gini and round(float(Fraction(gini)), 6)) == expected.get("final_gini")


def test_real_replies_are_read_as_labelled():
    games = reference("stakeholders/expected.json")["games"]
    fragments = reference("stakeholders/deal_fragments.json")["fragments"]
    assert len(fragments) == 39
    for fragment in fragments:
        text, options = fragment["text"], games[fragment["game"]]["options_per_issue"]
        (status, deal), legacy = read_strictly(text, options), read_as_legacy(text, options).deal
        assert (status, deal and spell(deal)) == (fragment["status"], fragment["deal"])
        assert (legacy and spell(legacy)) == fragment["legacy_deal"]


@pytest.mark.parametrize("wanted", [30, 17])
def test_tuning_reaches_the_papers_harder_counts(wanted):
    assert counts(reference_game("base", acceptance="ge", feasible=wanted))["feasible"] == wanted


def test_a_folder_with_no_story_is_analyzed_and_played():
    folder = reference_path("stakeholders/games/base")
    facts = arena.analyze(folder, params={"acceptance": "ge"})[0].facts
    assert [facts[key] for key in ("outcomes", "feasible", "unanimous")] == [720, 55, 12]
    assert (facts["pareto_size"], facts["opening"]) == (481, "A1,B1,C4,D1,E5")
    match = arena.play("stakeholders", scenario=folder, params={"rounds": 6}, seed=1)
    assert (match.verify().status, match.defaults) == ("valid", 0)
