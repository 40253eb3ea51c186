import json
import re

import pytest

import arena
from arena.client.scenarios import read_scenario
from arena.core.errors import InputError
from arena_mechanisms.games.classic.files import read_matrix, read_tree
from tests.support.classic import stage_of
from tests.support.reference import ROOT

GRID = {
    "actions": [["up", "down"], ["left", "right"]],
    "payoffs": [[["1.5", "2"], ["0", "-1"]], [["-3", "0"], ["1/3", "1000"]]],
}
SQUARE = [[[1, 1], [0, 0]], [[0, 0], [1, 1]]]


def example(mechanism, name):
    return read_scenario(mechanism, ROOT / "examples/games" / name)


@pytest.mark.parametrize(
    ("name", "first_actions"),
    [
        ("chicken.toml", ["9/10", "9/10"]),
        ("rock_paper_scissors.csv", ["1/3", "1/3"]),
        ("inspection.json", ["5/6", "1/3"]),
    ],
)
def test_the_example_matrices_have_their_textbook_mixes(name, first_actions):
    equilibria = stage_of(**example("matrix_game", name)).equilibria
    (mixed,) = [each for each in equilibria if not each.is_pure]
    assert [str(mix[0]) for mix in mixed.mixes] == first_actions


def test_the_centipede_ends_at_once():
    match = arena.play("tree_game", params=example("tree_game", "centipede.toml"))
    report = match.verify()
    assert (report.status, match.utilities) == ("valid", [4, 1])
    assert [check.name for check in report.findings] == ["pareto_optimal"]


def test_a_seat_may_move_twice_and_bob_may_begin():
    outcomes = [
        {"actions": ["z"], "movers": [1], "payoffs": [0, 1]},
        {"actions": ["a", "y"], "movers": [1, 1], "payoffs": [9, 0]},
        {"actions": ["a", "b"], "movers": [1, 1], "payoffs": [5, "1.5"]},
    ]
    match = arena.play("tree_game", params={"outcomes": outcomes, "labels": "named"})
    assert (match.verify().status, match.outcome["summary"]["last_actions"]) == (
        "valid",
        ["a", "b"],
    )


@pytest.mark.parametrize(
    "text",
    [
        ',left,right\nup,"1.5,2","0,-1"\ndown,"-3,0","1/3,1000"',
        '\ufeffMy game,,\r\n,,\r\nA \\ B,left,right,\r\nup,"(1.5, 2)","(0, \u22121)",\r\n\r\n'
        'down,"(-3, 0)","(1/3, +1000)",\r\n',
        ";left;right\nup;1.5, 2;0, -1\ndown;-3, 0;1/3, 1000\n",
        ",left,right\nup,1.5;2,0;-1\ndown,-3;0,1/3;1000\n",
        "\t\tleft\tright\n\tup\t1,5; 2\t0; -1\n\tdown\t-3; 0\t1/3; 1000\n",
    ],
)
def test_a_matrix_as_people_save_it(text):
    assert read_matrix({"game.CSV": text.encode()}) == GRID


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no cell holds"),
        (",l,r\nu,1,2,3,4\nd,5,6,7,8", "put quotes round each cell"),
        (";l;r\nu;1,2;3,4\nd;5,6", "line 3, column 3: '' is not"),
        (";l;r\nu;1,2;1,000\nd;5,6;7,8", "line 2, column 3: '1,000' is not"),
        (";l;r\nu;1;2\nd;5,6;7,8\ne;5,6;7,8", "line 1 and line 2 could both be"),
        ("l;r\nu;1 2;3 4\nd;5,6;7,8\ne;5,6;7,8", "line 1 and line 2 could both be"),
        (";l;r\nu;x;y\nd;5,6;7,8\ne;5,6;7,8", "line 1 and line 2 could both be"),
        (";l;r\nu;1,2;3,4\nd;5,6;7,8\nby me", "line 4, column 2"),
        ("l;r\nu;1,2;3,4\nd;5,6;7,8", "corner cell"),
        ("u;1,2;3,4\nd;5,6;7,8", "Bob's actions must come above"),
        ("l;r\n1,2;3,4\n5,6;7,8", "line 2 must begin with the name"),
        ("|l|r\nu|1,500;2|3;4\nd|5;6|7;8", "1,500 could be 1500 or 1.500"),
        ("|l|r\nu|1.500;2,5|3;4\nd|5;6|7;8", "write 1500 or 1.5000"),
        ("|l|r\nu|1,5;2|3;4\nd|0,5|7;8", "line 3, column 2: '0,5' needs a semicolon"),
        ("Bob \\ Alice;l;r\nu;1,2;3,4\nd;5,6;7,8", "Alice's actions must go down the side"),
        (',l,r\nu,"1,2","3,4"\nd,"5,6","7,8', "line 3 is not valid CSV"),
        (";l;r\nu;1,2;3,4\nU;5,6;7,8", "Alice has both 'u' and 'U'"),
        (";l;r\n" + "u;1,2;3,4\n" * 5000, "at most 100 actions"),
    ],
    ids=lambda each: each[:20],
)
def test_a_faulty_grid_is_refused(text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        read_matrix({"game.csv": text.encode()})


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([], "one JSON object"),
        ({"rounds": 2}, "it needs payoffs"),
        ({"payofs": SQUARE}, "did you mean 'payoffs'"),
        ({"payoffs": []}, "Alice must have 2 to 100 actions, not 0"),
        ({"payoffs": [SQUARE[0], [[1, 1]]]}, "row 2 of payoffs needs a cell for each of Bob's 2"),
        ({"payoffs": [SQUARE[0], [[1, 1], [1]]]}, "row 2, column 2 needs 2 payoffs"),
        ({"payoffs": [SQUARE[0], [[1, 1], [1, "x"]]]}, "'x' is not a number"),
        ({"payoffs": [SQUARE[0], [[1, 1], [1, 10**10]]]}, "beyond the limit"),
        ({"payoffs": [SQUARE[0], [[1, 1], [1, 1 / 3]]]}, "at most 9 decimal places"),
        ({"payoffs": [[[1, 1]] * 101] * 2}, "at most 100 items"),
        ({"payoffs": SQUARE, "actions": [["a", "b", "c"], ["a", "b"]]}, "payoffs has 2 rows"),
        ({"payoffs": SQUARE, "actions": [["a", "b"]]}, "two lists of names"),
        ({"payoffs": SQUARE, "actions": [["a", "b"], ["a", "\x1b[2J"]]}, "printable"),
    ],
)
def test_a_faulty_matrix_is_refused(document, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        read_matrix({"game.json": json.dumps(document).encode()})


@pytest.mark.parametrize(
    ("paths", "movers", "cause"),
    [
        ("a b a", None, "outcome 3 has the same actions"),
        ("a b ax", None, "outcome 3 goes on after 'a', where another outcome ends"),
        ("ax ay a", None, "outcome 3 ends where an earlier one goes on"),
        ("a bx cy", None, "in outcome 2, the move after 'b' must have 2 to 100 actions, not 1"),
        ("a A", None, "the first move has both 'a' and 'A'"),
        ("a b", [1], "outcome 2 gives the first move to seat 1"),
        ("a b", [0, 1], "outcome 2 has 1 actions but 2 movers"),
        ("a " + "b" * 201, None, "at most 200 items"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_faulty_tree_is_refused(paths, movers, cause):
    outcomes = [{"actions": list(path), "payoffs": [0, 0]} for path in paths.split()]
    outcomes[-1]["movers"] = movers
    with pytest.raises(InputError, match=re.escape(cause)):
        read_tree({"game.json": json.dumps({"outcomes": outcomes}).encode()})
