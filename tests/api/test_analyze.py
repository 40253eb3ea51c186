import shutil
from fractions import Fraction

import numpy as np
import pytest
from lxml import etree

import arena
from arena.api import analyze
from arena.core.errors import InputError
from arena.economics.frontier import pareto_set
from arena_mechanisms.bargaining.supply_chain import frontier
from arena_mechanisms.bargaining.supply_chain.newsvendor import revenue
from tests.support.forgery import events, parsed
from tests.support.processes import run_json
from tests.support.reference import EXAMPLES

LAPTOPS, HOLIDAY = EXAMPLES / "laptops.toml", EXAMPLES / "holiday"


def facts(mechanism, **params):
    return arena.analyze(mechanism=mechanism, params=params)[0].facts


def test_one_bad_scenario_in_a_folder_does_not_stop_the_rest(tmp_path):
    shutil.copytree(HOLIDAY, tmp_path / "2016" / "holiday")
    shutil.copytree(HOLIDAY, tmp_path / "broken")
    (tmp_path / "broken" / "ben.xml").write_text("")
    for name in ("a.toml", "b.toml", "._a.toml", "README.md"):
        shutil.copy(LAPTOPS, tmp_path / name)
    lines = run_json("analyze", tmp_path, exits=2)
    found = [(line["path"].removeprefix(f"{tmp_path}/"), line["outcomes"]) for line in lines]
    assert found == [("2016/holiday", 3 * 3 * 11), ("a.toml", 73 * 11 * 3), ("b.toml", 73 * 11 * 3)]
    (fault,) = arena.analyze(tmp_path).faults
    assert "broken: ben.xml: it has no <utility_space>" in fault


def test_a_stray_note_hides_no_scenario(tmp_path):
    shutil.copytree(HOLIDAY, tmp_path / "holiday")
    shutil.copy(LAPTOPS, tmp_path)
    (tmp_path / "notes.txt").write_text("Two to try.")
    for given in (tmp_path, sorted(tmp_path.iterdir())):
        assert [each.facts["outcomes"] for each in arena.analyze(given)] == [99, 73 * 11 * 3]


@pytest.mark.parametrize(
    ("old", "cause"),
    [
        (
            "reservation",
            r"toml: line 27: the values of seat 0: unknown key 'xreservation'[^:]*:[^:]*$",
        ),
        ("title", r"--mechanism NAME .*'xtitle' \(did you mean 'title'\?\); as "),
    ],
)
def test_a_slip_is_not_buried_under_every_other_mechanisms_keys(old, cause, tmp_path):
    (tmp_path / "a.toml").write_text(LAPTOPS.read_text().replace(old, f"x{old}"))
    with pytest.raises(InputError, match=cause):
        arena.analyze(tmp_path / "a.toml")


def test_files_take_seats_in_the_order_given():
    (found,) = arena.analyze([HOLIDAY / f"{name}.xml" for name in ("holiday", "cleo", "ana")])
    assert (found.roles, found.facts["reserved"]) == (["cleo", "ana"], [0.4, 0.3])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "or a --mechanism"),
        ({"paths": "missing.xml"}, "there is no file or folder missing.xml"),
        ({"paths": EXAMPLES / "my_agent.py"}, "a scenario file ends in .*xml"),
        ({"paths": EXAMPLES / "procurement" / "contract.toml"}, "seat 0 has no values"),
        ({"paths": LAPTOPS, "mechanism": "pact"}, "pact takes no scenario file"),
        ({"mechanism": "second_price"}, "no scenario to analyze"),
    ],
)
def test_what_cannot_be_analyzed_is_said(arguments, cause):
    with pytest.raises(InputError, match=cause):
        arena.analyze(**arguments)


def test_a_file_that_two_mechanisms_read_needs_one_to_be_named(monkeypatch):
    monkeypatch.setattr(analyze, "scenario_formats", lambda: [("pact", ".toml"), ("vcg", ".toml")])
    monkeypatch.setattr(analyze, "read_scenario_files", lambda name, files: {})
    with pytest.raises(InputError, match="could be for pact or vcg; choose with --mechanism"):
        arena.analyze(LAPTOPS)
    assert arena.analyze(LAPTOPS, mechanism="pact")[0].mechanism == "pact"


def test_a_seed_deals_the_scenario_that_it_does_in_a_match():
    match = arena.play("deal_or_no_deal", seed=7)
    dealt = [line["opening"]["values"] for line in events(parsed(match.transcript), "deal")]
    found = arena.analyze(mechanism="deal_or_no_deal", seed=7)[0].facts
    assert [list(each.values()) for each in found["values"]] == dealt
    first, second = match.outcome["allocation"]
    assert found["pool"] == {item: first[item] + second[item] for item in first}


def test_deal_or_no_deal_has_an_outcome_for_each_split():
    found = facts("deal_or_no_deal", pool=[1, 1, 4], values=[[6, 0, 1], [0, 2, 2]])
    assert (found["outcomes"], found["pareto_size"]) == (2 * 2 * 5, 5)
    assert found["nash_utilities"] == [[6, 10]]
    assert found["kalai_smorodinsky_utilities"] == [[7, 8]]


@pytest.mark.parametrize(("cost", "nash", "surplus"), [(40, [[10, 10]], 400), (70, [[0, 0]], 0)])
def test_pact_splits_a_rounds_surplus_evenly(cost, nash, surplus):
    found = facts("pact", values=[60, cost])
    assert (found["outcomes"], found["nash_utilities"], found["best_surplus"]) == (
        102,
        nash,
        surplus,
    )


def test_a_debt_has_an_outcome_for_each_plan():
    values = [{"max_discount": 10, "max_months": 12}, {"savings": 0, "surplus": 800}]
    found = facts("debt_collection", balance=10_000, values=values)
    # Twelve months bring 9,600, so it takes 4% to 10% off, and nothing upfront.
    assert (found["workable_plans"], found["best_recovery"]) == (7, 0.96)
    assert (found["outcomes"], found["reserved"]) == (31 * 51 * 6, [15, 0])
    assert found["nash_utilities"] == [[15 + 63, 20 + 10]]


def test_supply_chain_splits_the_best_surplus_to_the_cent():
    found = facts("supply_chain", values=[40, 30])
    assert (found["outcomes"], found["best_surplus"]) == (200_001 * 1_200_001, 960.64)
    assert (found["nash_utilities"], found["pareto_size_rational"]) == ([[480.32, 480.32]], 96_065)


def test_the_supply_frontier_is_that_of_every_deal_on_a_coarser_grid(monkeypatch):
    monkeypatch.setattr(frontier, "_STEPS", 1)
    monkeypatch.setattr(frontier, "_CENTS", 1)
    paid = np.arange(60 * 60 + 1)
    deals = np.concatenate(
        [np.column_stack((round(revenue(40, q)) - paid, paid - 30 * q)) for q in range(61)]
    )
    assert frontier.analyze_supply(40, 60).frontier == deals[pareto_set(deals)].tolist()


def test_the_quick_revenues_are_the_games_own():
    cents = frontier._revenues(80, 200)
    assert all(cents[n] == 100 * revenue(80, Fraction(n, 1000)) for n in range(0, 200_001, 997))


@pytest.mark.parametrize(("seats", "suffix"), [(2, "SVG"), (3, "html"), (4, "svg")])
def test_a_chart_shows_the_solutions_and_keeps_names_as_text(seats, suffix, tmp_path):
    roles = ["<script>alert(1)</script>", "b", "c", "d"][:seats]
    (found,) = arena.analyze(mechanism="alternating_offers", params={"roles": roles, "issues": 1})
    found.plot(chart := tmp_path / "new" / f"chart.{suffix}")
    page = etree.HTML(chart.read_bytes())
    words = " ".join(page.itertext())
    assert all(each in words for each in (roles[0], "Pareto frontier", "Nash", "Kalai-Smorodinsky"))
    assert page.find(".//script") is None


def test_a_chart_is_saved_by_its_suffix(tmp_path):
    (found,) = arena.analyze(mechanism="deal_or_no_deal")
    for name, start in (("a.png", b"\x89PNG"), ("a.pdf", b"%PDF")):
        found.plot(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    with pytest.raises(InputError, match="must end in"):
        found.plot(tmp_path / "a.jpg")
