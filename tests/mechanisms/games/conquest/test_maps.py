import json
import tomllib

import pytest

import arena
from arena.core.errors import InputError
from arena_mechanisms.games.conquest.map_file import read_map
from arena_mechanisms.games.conquest.maps import STANDARD, Map
from tests.support.conquest import dealt, play_out
from tests.support.reference import ROOT

RIVER = ROOT / "examples/conquest/river.toml"


def test_the_standard_map_favours_neither_objective():
    standard = Map.read(STANDARD)
    mirror = str.maketrans("NSXY", "SNYX")
    borders = {frozenset(border) for border in standard.borders}
    assert (len(standard.territories), len(borders)) == (12, 17)
    assert {frozenset(name.translate(mirror) for name in each) for each in borders} == borders
    assert {name.translate(mirror) for name in standard.goals["NW+SE"]} == {
        *standard.goals["SW+NE"]
    }
    assert len(standard.goals["NW+SE"]) == 5


def test_a_users_map_is_played_and_verified():
    match = arena.play("conquest", ["silent"] * 4, scenario=RIVER, seed=1)
    assert match.defaults == 0
    assert "Lighthouse" in match.verify().check("troops").witness["last_board"]


def test_toml_and_json_give_the_same_game_however_they_were_saved():
    text = RIVER.read_text(encoding="utf-8")
    clean = read_map({"map.toml": text.encode()})
    assert clean["rounds"] == 30
    assert read_map({"map.toml": text.replace("\n", "\r\n").encode("utf-8-sig")}) == clean
    assert read_map({"MAP.JSON": json.dumps(tomllib.loads(text)).encode("utf-8-sig")}) == clean


def region(name, *territories):
    return {"name": name, "territories": list(territories)}


@pytest.mark.parametrize(
    ("key", "added", "fault"),
    [
        ("territories", "Isle", "no borders lead from 'NW1' to 'Isle'"),
        ("territories", "x", "'x' appears twice in the territories"),
        ("territories", "A\x1b[2J", "a control character"),
        ("borders", ["X", "nw1"], r"border 18: unknown territory 'nw1' \(did you mean 'NW1'"),
        ("borders", ["X", "X"], "'X' appears twice in border 18"),
        ("borders", ["X", "Y", "NW1"], "border 18 must name 2 territories, not 3"),
        ("regions", region("Mid", "X", "NW1"), "'NW1' appears twice in the regions"),
        ("regions", region("Mid", "Z"), "the region 'Mid': unknown territory 'Z'"),
        ("regions", region("NW", "X"), "'NW' appears twice in the regions' names"),
        ("regions", region("X+Y", "X"), r"has a \+"),
        ("regions", region("Mid"), "regions.4.territories: List should have at least 1 item"),
        ("objectives", ["NW", "Mid"], "objective 3: unknown region 'Mid'"),
        ("objectives", ["SE", "NW"], "appears twice in the objectives"),
    ],
)
def test_a_fault_in_a_map_is_named(key, added, fault):
    spoiled = {**STANDARD, key: [*STANDARD[key], added]}
    with pytest.raises(InputError, match=fault):
        read_map({"map.json": json.dumps(spoiled).encode()})
    with pytest.raises(InputError, match=fault):
        dealt(map=spoiled)


@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [
        ("map.toml", "territories = [\nborders", "line 2"),
        ("map.json", "[]", "a map is an object"),
        ("map.json", '{"border": []}', "did you mean 'borders'"),
        ("map.json", json.dumps({**STANDARD, "rounds": 0}), "rounds"),
        ("map.json", json.dumps({"territories": [*map(str, range(501))]}), "at most 500"),
    ],
)
def test_a_file_that_is_no_map_is_refused(name, content, fault):
    with pytest.raises(InputError, match=fault):
        read_map({name: content.encode()})


def test_a_map_needs_a_territory_for_each_seat():
    pair = {"territories": ["A", "B"], "borders": [["A", "B"]]}
    pair |= {"regions": [region("All", "A", "B")], "objectives": [["All"]]}
    with pytest.raises(InputError, match="4 seats need as many territories; the map has 2"):
        dealt(map=pair)
    game = dealt(seats=2, map=pair)
    play_out(game, ["treacherous", "loyal"])
    assert game.outcome()["summary"]["ended"] == "last_standing"
