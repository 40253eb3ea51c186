"""Scenarios of NegMAS, GeniusWeb and Genius. Each expected score is worked out beside it."""

import json
import re
import shutil
from fractions import Fraction

import pytest
import yaml

import arena
from arena.client.scenarios import read_scenario
from arena.economics.bargaining.issues import Agenda
from arena.economics.bargaining.preferences import Preferences
from arena_mechanisms.bargaining.alternating_offers.genius import read_genius
from arena_mechanisms.bargaining.alternating_offers.json_scenario import read_json_scenario
from arena_mechanisms.bargaining.alternating_offers.negmas import read_negmas
from tests.support.reference import ROOT


def score(params, seat, **deal):
    party = Preferences(Agenda.from_params(params), params["values"][seat])
    return party.score(party.agenda.choices(deal))


def saved(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


NEGMAS = {
    "boat.yml": """
type: CartesianOutcomeSpace
issues:
- {name: Sail, type: CategoricalIssue, values: [old, 'no']}
- {name: Oars, type: ContiguousIssue, values: [0, 2]}
- {name: Share, type: ContinuousIssue, values: [0.0, 1.0]}
""",
    "buyer.yml": """
type: ExpDiscountedUFun
discount: 0.9
factor: step
reserved_value: -.inf
ufun:
  type: LinearAdditiveUtilityFunction
  reserved_value: 0.25
  weights: [0.5, 0.30000000000000004, 0.2]
  values:
  - {type: TableFun, mapping: {old: 1.0, 'no': 1.0e-05}}
  - {type: TableFun, mapping: {0: 0, 1: 0.1, 2: 1}}
  - {type: AffineFun, slope: -1, bias: 1}
""",
    "seller.yml": """
type: negmas.preferences.LinearAdditiveUtilityFunction
reserved_value: -.inf
bias: 1
weights: [1, 2, 3]
values: [{old: 0, 'no': 1}, {type: LinearFun, slope: -1}, {type: IdentityFun}]
""",
    "_info.yml": "n_issues: 3",
}


def negmas(old="", new=""):
    return {name: text.replace(old, new).encode() for name, text in NEGMAS.items()}


def test_a_negmas_scenario_in_yaml_or_json():
    params = read_negmas(negmas())
    deal = {"Sail": "old", "Oars": "1", "Share": "0.25"}
    assert score(params, 0, **deal) == Fraction("0.68")  # 0.5 + 0.3 * 0.1 + 0.2 * 0.75
    assert score(params, 1, **deal) == Fraction("-0.25")  # 1 + 0 - 2 + 0.75
    buyer, seller = params["values"]
    assert (buyer["reservation"], buyer["discount"]) == ("0.25", "0.9")
    assert seller["reservation"] == -3  # the worst deal: 1 + 0 - 4 + 0
    as_json = {
        name.replace("yml", "json"): json.dumps(yaml.safe_load(text)).encode()
        for name, text in NEGMAS.items()
    }
    assert read_json_scenario(as_json) == params


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("AffineFun", "LogFun", "buyer.yml: issue 'Share': .*'LogFun' is not supported"),
        ("{0: 0, 1: 0.1,", "{0: 0,", "the score of '1' is missing"),
        ("{0: 0, 1: 0.1,", "{0: 0, 0: 1, 1: 0.1,", "line 12: '0' appears twice"),
        ("[1, 2, 3]", "[1, 2]", "seller.yml: weights needs one entry for each"),
        ("ExpDiscountedUFun", "LinDiscountedUFun", "only additive"),
        ("bias: 1\n", "bias: [1\n", "seller.yml: line 5: not valid YAML"),
        ("bias: 1\n", "bias: !!python/name:math.pi\n", "not valid YAML"),
        ("bias: 1\n", "bias: &a [*a]\n", "aliases"),
        ("bias: 1\n", f"bias: {'[' * 400}\n", "not valid YAML"),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_in_a_negmas_file_is_named(old, new, cause):
    with pytest.raises(arena.InputError, match=cause):
        read_negmas(negmas(old, new))


DOMAIN = {
    "name": "boat",
    "issuesValues": {
        "Sail": {"values": ["old", "new"]},
        "Price": {"range": {"low": 10, "high": 21, "step": 2.5}},
    },
}


def geniusweb(wrapper="DiscreteValueSetUtilities"):
    def profile(old, at_low, bid):
        price = {"lowValue": 10, "lowUtility": at_low, "highValue": 21, "highUtility": 1 - at_low}
        return {
            "LinearAdditiveUtilitySpace": {
                "issueUtilities": {
                    "Sail": {wrapper: {"valueUtilities": {"old": old, "new": 0.5}}},
                    "Price": {"NumberValueSetUtilities": price},
                },
                "issueWeights": {"Sail": 0.45, "Price": 0.55},
                "domain": DOMAIN,
                "reservationBid": bid and {"issuevalues": bid},
            }
        }

    files = {"boat": DOMAIN, "buyer": profile(0, 1, {"Price": 20}), "seller": profile(1, 0, None)}
    return {f"{name}.json": json.dumps(each).encode() for name, each in files.items()}


def test_a_geniusweb_scenario_with_or_without_its_domain_file():
    files = geniusweb()
    params = read_json_scenario(files)
    assert params["issues"][1] == {"name": "Price", "min": 10, "max": 20, "step": "2.5"}
    assert score(params, 0, Sail="new", Price=15) == Fraction("0.525")  # 0.225 + 0.55 * 6 / 11
    assert score(params, 1, Sail="old", Price=15) == Fraction("0.7")  # 0.45 + 0.55 * 5 / 11
    assert [each["reservation"] for each in params["values"]] == ["0.05", 0]
    assert read_json_scenario(geniusweb("discreteutils")) == params
    del files["boat.json"]
    assert read_json_scenario(files) == params
    files["seller.json"] = files["seller.json"].replace(b'"new"', b'"red"')
    with pytest.raises(arena.InputError, match=r"seller\.json: its domain is not the same"):
        read_json_scenario(files)


@pytest.mark.parametrize("files", [negmas(), geniusweb()], ids=["negmas", "geniusweb"])
def test_a_folder_is_recognised_played_and_verified(files, tmp_path):
    folder = saved(tmp_path, files)
    assert [each.roles for each in arena.analyze(folder)] == [["buyer", "seller"]]
    match = arena.play("alternating_offers", ["conceder", "conceder"], scenario=folder)
    assert match.outcome["metrics"]["agreement"]
    assert match.verify().status == "valid"


def genius(*evaluators, label="Rent", head=""):
    issue = (
        f'<issue index="1" name="{label}" type="real"><range lowerbound="0.5" upperbound="2.5"/>'
    )
    space = f"<utility_space>{issue}%s</issue>%s</utility_space>"
    return {
        "flat.xml": f"{head}<negotiation_template>{space % ('', '')}</negotiation_template>"
    } | {
        f"{seat}.xml": head + space % (f"<evaluator {each}/>", '<weight index="1" value="1"/>')
        for seat, each in enumerate(evaluators)
    }


RISING = 'ftype="linear" parameter1="0.8" parameter0="-0.6"'


def test_a_real_valued_issue_scores_as_in_genius():
    triangle = 'ftype="triangular" parameter0="1" parameter1="2" parameter2="1.25"'
    files = genius(RISING, triangle, 'ftype="constant" parameter0="0.4"')
    params = read_genius({name: text.encode() for name, text in files.items()})
    assert params["issues"] == [{"name": "Rent", "min": "0.5", "max": "2.5", "step": "0.001"}]
    for rent, expected in {
        "0.5": ["0", "0", "0.4"],
        "1.1": ["0.28", "0.4", "0.4"],
        "1.7": ["0.76", "0.4", "0.4"],
        "2.4": ["1", "0", "0.4"],
    }.items():
        for seat, each in enumerate(expected):
            assert abs(score(params, seat, Rent=rent) - Fraction(each)) < 1e-17


@pytest.mark.parametrize(("encoding", "label"), [("windows-1251", "Цена"), ("Shift_JIS", "家賃")])
def test_xml_is_read_in_the_encoding_that_it_declares(encoding, label):
    files = genius(RISING, RISING, label=label, head=f'<?xml version="1.0" encoding="{encoding}"?>')
    params = read_genius({name: text.encode(encoding) for name, text in files.items()})
    assert params["issues"][0]["name"] == label


def test_a_folder_with_too_many_profiles_says_how_to_pick_and_that_works(tmp_path):
    folder = shutil.copytree(ROOT / "examples/holiday", tmp_path / "trip")
    whole = read_scenario("alternating_offers", folder)
    for number in range(14):
        shutil.copy(folder / "cleo.xml", folder / f"spare{number}.xml")
    with pytest.raises(arena.InputError, match=r"Profiles \(17\): ana.xml, ben.xml") as refused:
        read_scenario("alternating_offers", folder)
    picked = re.findall(r"--scenario FOLDER/(\w+\.xml)", str(refused.value))
    params = read_scenario("alternating_offers", [folder / name for name in picked])
    assert (params["roles"], params["values"]) == (["ana", "ben"], whole["values"][:2])
    twice = read_scenario("alternating_offers", [folder / "ben.xml"] * 2)
    assert twice["values"] == [whole["values"][1]] * 2
