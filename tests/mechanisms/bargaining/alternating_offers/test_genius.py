import shutil
from fractions import Fraction

import pytest

import arena
from arena.client.scenarios import read_scenario
from arena.core.errors import InputError
from arena_mechanisms.bargaining.alternating_offers.genius import read_genius
from tests.support.agents import sends
from tests.support.offers import begin, play_out
from tests.support.reference import EXAMPLES, reference, reference_path

HOLIDAY = {
    f"{name}.xml": (EXAMPLES / "holiday" / f"{name}.xml").read_text()
    for name in ("holiday", "ana", "ben", "cleo")
}
LINEAR = "BankRobbery Car EnglandZimbabwe FitnessA FlightBookingB IntegerDomain ItexvsCypress"
LINEAR += " Laptop NiceOrDie SmartPhone Ultimatum"


def read(old="", new="", only="", encoding="utf-8"):
    edited = {n: t.replace(old, new) if n.startswith(only) else t for n, t in HOLIDAY.items()}
    assert old == new or edited != HOLIDAY
    return read_genius({name: text.encode(encoding) for name, text in edited.items()})


def score(params, seat, destination="Crete", lodging="flat", nights=9):
    party = begin(params).values[seat]
    deal = {"Destination": destination, "Lodging": lodging, "Nights": nights}
    return party.score(party.agenda.choices(deal))


@pytest.mark.parametrize("name", LINEAR.split())
def test_every_figure_of_a_real_scenario(name):
    case, folder = reference("genius/expected.json")[name], reference_path(f"genius/{name}")
    (found,) = arena.analyze([folder / each for each in (case["domain"], *case["profiles"])])
    facts = found.facts | {"n_outcomes": found.facts["outcomes"]}
    facts["nash_utilities"] = [[round(u, 6) for u in point] for point in facts["nash_utilities"]]
    assert {key: facts[key] for key in case["expected"]} == case["expected"]
    assert arena.analyze(folder)[0].analysis == found.analysis

    params = read_scenario("alternating_offers", folder)
    outcome, _ = play_out(params, ["conceder", "frequency", "nice_tit_for_tat"][: len(found.roles)])
    assert outcome["metrics"]["agreement"]


def test_a_real_scenario_that_is_not_additive_is_refused_and_stops_nothing():
    found, expected = arena.analyze(reference_path("genius")), reference("genius/expected.json")
    assert len(found) == len(expected) - 1
    faults = "\n".join(found.faults)
    outcomes = expected["Nonlinear10"]["expected"]["n_outcomes"]
    assert f"nonlinear (hyperRectangle) profile, over {outcomes:,} outcomes" in faults


def test_a_match_on_real_files_replays():
    match = arena.play(
        "alternating_offers", ["frequency"], scenario=reference_path("genius/Laptop")
    )
    assert (match.verify().status, match.defaults) == ("valid", 0)


def test_a_score_is_the_weighted_share_of_each_issues_largest_evaluation():
    assert score(read(), 0) == Fraction("0.5") * 6 / 10 + Fraction("0.3") * 3 / 4 + Fraction("0.1")


def test_an_integer_issue_is_clamped_between_its_steps():
    params = read('offset="0.0" slope="0.1"', 'offset="-0.4" slope="0.3"')
    found = [score(params, 0, nights=nights) - Fraction("0.525") for nights in range(4, 15)]
    assert found == [Fraction(n, 50) for n in (0, 0, 2, 5, 8, 10, 10, 10, 10, 10, 10)]


def test_weights_are_not_renormalised_and_a_utility_stops_at_1():
    params = read('<weight index="1" value="0.5"/>', '<weight index="1" value="0.9"/>')
    assert (score(params, 0), score(params, 0, "Lisbon")) == (Fraction("0.865"), 1)


def test_an_issue_whose_evaluations_are_all_negligible_scores_nothing():
    texts = HOLIDAY | {
        "ana.xml": HOLIDAY["ana.xml"].replace('evaluation="', 'evaluation="0.000000')
    }
    params = read_genius({name: text.encode() for name, text in texts.items()})
    assert score(params, 0) == Fraction("0.1")


def test_evaluations_too_fine_to_add_exactly_are_kept_to_18_places():
    params = read('evaluation="10"', 'evaluation="9.1234567890123456789"', "ana")
    exact = Fraction(3) / Fraction("9.1234567890123456789") + Fraction("0.325")
    assert score(params, 0) == round(exact, 18)


@pytest.mark.parametrize(("factor", "kept"), [("0.0", 1), ("1.5", 1), ("", 1), ("5E-1", "0.5")])
def test_a_discount_outside_its_range_means_none(factor, kept):
    assert read('value="0.9"', f'value="{factor}"')["values"][0]["deadline_discount"] == kept


@pytest.mark.parametrize(
    "edit",
    [
        {"encoding": "utf-8-sig"},
        {"old": "\n", "new": "\r\n\r\n"},
        {
            "old": "<utility_space>",
            "new": '\n<!-- <issue> -->\n<?xml version="1.0"?><utility_space>',
        },
        {"old": '" value', "new": '"value'},
        {"old": '"', "new": "'"},
        {"old": "/>", "new": ">", "only": "holiday"},
        {"old": "item", "new": "ITEM"},
        {"old": '"Lisbon"', "new": '" lisbon"', "only": "ben"},
        {"old": 'value="0.3"', "new": 'value="0.30000000000000004"'},
        {"old": 'index="3"', "new": 'index="17"'},
        {"old": 'name="Lodging"', "new": 'name="other"', "only": "ana"},
        {"old": '"tent"/>', "new": '"tent"/><item index="9" value="tent"/>'},
        {"old": ' type="discrete"', "new": ""},
        {"old": "<utility_space>", "new": '<utility_space type="UNCERTAIN"><errors>0</errors>'},
        {
            "old": "</issue>",
            "new": '<similarity_function><item value="tent" evaluation="99"/>'
            "</similarity_function></issue>",
        },
    ],
    ids=str,
)
def test_an_untidy_file_reads_as_a_clean_one(edit):
    assert read(**edit) == read()


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_file_reads_as_windows_saves_it(encoding):
    assert read("hotel", "hôtel", encoding=encoding) == read("hotel", "hôtel")


@pytest.mark.parametrize("written", ["B & B <à> €", "B &amp; B &lt;&#224;> €"])
def test_a_name_keeps_its_characters(written):
    assert read("hotel", written)["issues"][1]["options"][2] == "B & B <à> €"


def pie(slices):
    """One issue with an item for each way to share, as in Genius's own pie of 1,000 slices."""
    files = {}
    for name, worth in (("pie", None), ("a", range(slices + 1)), ("b", range(slices, -1, -1))):
        items = (
            f'<item value="{n}" evaluation="{worth and worth[n]}"/>' for n in range(slices + 1)
        )
        issue = f'<utility_space><issue index="1" name="Pie">{"".join(items)}</issue>'
        text = (
            f'{issue}<weight index="1" value="1"/>' if worth else f"<negotiation_template>{issue}"
        )
        files[f"{name}.xml"] = f"{text}</utility_space>".encode()
    return read_genius(files)


def test_an_issue_may_have_more_than_a_thousand_items():
    facts = arena.analyze(mechanism="alternating_offers", params=pie(1000))[0].facts
    assert (facts["pareto_size"], facts["nash_utilities"]) == (1001, [[0.5, 0.5]])
    with pytest.raises(InputError, match=r"pie\.xml: line 1: an issue holds 1 to 2000 items"):
        pie(2000)


def test_issues_of_one_name_are_told_apart_by_index():
    assert [each["name"] for each in read("Lodging", "Nights")["issues"]][1:] == [
        "Nights",
        "Nights (3)",
    ]


@pytest.mark.parametrize(
    ("old", "new", "only", "cause"),
    [
        ('evaluation="6"', 'evaluation="0,6"', "ana", "ana.xml: line 6: evaluation is '0,6'"),
        ('evaluation="6"', 'evaluation="1e999"', "ana", "line 6: evaluation is '1e999'"),
        (' evaluation="6"', "", "ana", "line 6: this <item> has no evaluation"),
        ('"Crete"', '"Corfu"', "ben", "ben.xml: line 3: this issue has no item 'Crete'"),
        ('<weight index="2"', '<weight index="7"', "ben", "line 8: no <weight> has"),
        ('<issue index="2"', '<issue index="7"', "ben", "line 8: the domain has no issue"),
        ('<issue index="2"', '<issue index="1"', "holiday", "line 9: two issues have the index 1"),
        ('"Crete"/>', '"Crete" note="sun/>', "holiday", "holiday.xml: line 7: this tag runs into"),
        ("</objective>", "</objective", "ana", "this tag runs into the next"),
        ("<reservation", "<!-- soon -> <reservation", "ana", "this comment is never closed"),
        ('<item index="3" value="Crete"', '<itme value="Crete"', "holiday", "has no item 'Crete'"),
        ('<reservation value="0.3"/>', "<reservation>0.3</reservation>", "ana", "has no value"),
        ('<reservation value="0.3"', '<reservation value="0.3', "ana", "runs into the next"),
        ("<reservation ", "<reservation", "ana", "<reservation value=...> is mistyped"),
        ("<reservation", "< reservation", "ana", "<reservation value=...> is mistyped"),
        ("<discount_factor", "discount_factor", "ana", "<discount_factor value=...> is mistyped"),
        ("<reservation", "<reservaton", "ana", "is 'reservaton' meant to be <reservation>"),
        ("<discount_factor", "<discount", "ana", "is 'discount' meant to be <discount_factor>"),
        ("<reservation", '<reservation value="0.1"/><reservation', "ana", "an earlier <reser"),
        ("<reservation", '<weight index="1" value="0.1"/><reservation', "ana", "an earlier <wei"),
        ('"linear"', '"triangular"', "ana", "line 13: an integer issue needs a linear"),
        ("<reservation", "<constraint/><reservation", "ana", "this is a constrained profile"),
        ('upperbound="14"', 'upperbound="1"', "holiday", "below lowerbound"),
        ('<reservation value="0.3"/>\n</utility_space>', "<reser", "ana", "is it cut short"),
        ("utility_space", "notes", "ben", "ben.xml: it has no <utility_space>"),
        ("<objective", "<x>" * 5000 + "<objective", "ben", "ben.xml: line 2: .*depth"),
        ("negotiation_template", "x", "holiday", "holiday.xml: line 4: no <weight>"),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_is_named_with_its_file_and_line(old, new, only, cause):
    with pytest.raises(InputError, match=cause):
        read(old, new, only)


def test_an_external_entity_is_never_loaded(tmp_path):
    secret = tmp_path / "secret.dtd"
    secret.write_text('<!ENTITY place "Atlantis">')
    with pytest.raises(InputError, match="line 1: it declares an entity"):
        read("<negotiation_template>", f'<!DOCTYPE a [<!ENTITY place SYSTEM "{secret.as_uri()}">]>')
    doctype = f'<!DOCTYPE a SYSTEM "{secret.as_uri()}">'
    files = {n: (doctype + t.replace("Crete", "&place;")).encode() for n, t in HOLIDAY.items()}
    assert read_genius(files)["issues"][0]["options"][2] == "&place;"


def test_no_file_of_a_folder_is_silently_left_out(tmp_path):
    folder = shutil.copytree(EXAMPLES / "holiday", tmp_path / "trip")
    shutil.copy(EXAMPLES / "laptops.toml", folder)
    assert [len(each.roles) for each in arena.analyze(folder)] == [3, 2]
    with pytest.raises(InputError, match=r"there are \.toml and \.xml files"):
        read_scenario("alternating_offers", folder)
    (folder / "laptops.toml").unlink()
    (folder / "cleo.xml").rename(folder / "cleo.xml.txt")
    with pytest.raises(InputError, match=r"cleo\.xml\.txt holds Genius XML"):
        read_scenario("alternating_offers", folder)
    (folder / "cleo.xml.txt").unlink()
    (folder / "cleo.xml").symlink_to("moved.xml")
    with pytest.raises(InputError, match=r"cleo\.xml: it cannot be read"):
        read_scenario("alternating_offers", folder)


def test_a_fault_in_a_scenarios_values_names_its_file(tmp_path):
    path = tmp_path / "typo.toml"
    path.write_text((EXAMPLES / "laptops.toml").read_text().replace("reservation", "reservaton"))
    with pytest.raises(InputError, match=r"typo\.toml: line 27: the values of seat 0: unknown key"):
        arena.play("alternating_offers", [], scenario=path)


def test_a_file_named_beside_a_toml_scenario_is_not_left_out():
    with pytest.raises(InputError, match="a TOML scenario is one file"):
        read_scenario("alternating_offers", [EXAMPLES / "laptops.toml", EXAMPLES / "bids.csv"])


def test_a_number_sent_for_an_option_that_is_a_numeral_is_mended():
    agents = [sends({"type": "offer", "deal": {"Pie": 3}}), sends({"type": "accept", "offer": 1})]
    match = arena.play("alternating_offers", agents, params=pie(4))
    assert (match.outcome["summary"]["deal"], match.defaults) == ({"Pie": "3"}, 0)


def test_a_folder_of_two_domains_asks_for_the_files(tmp_path):
    folder = shutil.copytree(EXAMPLES / "holiday", tmp_path / "both")
    shutil.copy(folder / "holiday.xml", folder / "second.xml")
    with pytest.raises(InputError, match=r"Domains here: holiday.xml, second.xml"):
        arena.analyze(folder)
