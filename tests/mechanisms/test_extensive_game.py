"""Reading and playing Gambit's files."""

from fractions import Fraction

import pytest

import arena
from arena.core.errors import InputError
from arena_mechanisms.games.extensive.chances import read_weights

GAME = "extensive_game"
ENTRY = """EFG 2 R "Entry, with a \\"fee\\"" { "Café" "" }
"The fee is paid on the way."
p "" 1 1 "At the door" { "in" "out" } 0
 c "secret" 1 "" { "good" 1/4 "bad" .75 } 1 "fee" { -1, 1 }
  p "" 2 1 "" { "" "" } 0
   t "" 2 "win" { 9 0 }
   t "" 0
  p "" 2 1 0
   t "" 3 "" { 1e0, -2.5 }
   t "" 2
 t "" 0
"""


def values_under(game, *picks):
    agents = [lambda turn, at=at: {"action": turn.view["actions"][at]} for at in picks]
    return arena.exploit(GAME, agents, params={"game": game}).values


def test_payoffs_on_the_way_add_up_and_what_is_repeated_may_be_left_out():
    assert values_under(ENTRY, 0, 0) == [2, Fraction(-7, 8)]
    assert values_under(ENTRY, 0, 1) == [Fraction(23, 4), 1]
    game = arena.new_game(GAME, params={"game": ENTRY})
    game.step({0: {"action": "in"}})
    assert game.view(1) == {"information_set": 1, "name": "", "actions": ["1", "2"], "values": {}}
    assert game.mechanism.roles() == ("Café", "Player 2")
    assert 'Entry, with a "fee"' in game.mechanism.rules()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_file_is_read_however_it_was_saved(tmp_path, encoding, line_end):
    path = tmp_path / "ENTRY.EFG"
    path.write_bytes(ENTRY.replace("\n", line_end).encode(encoding))
    assert arena.new_game(GAME, scenario=path).mechanism.params.game == ENTRY


@pytest.mark.parametrize(
    "table",
    [
        "{ 2 3 } 1 2 3 4 5 6 7 8 0 0 11 12",
        '{ { "u" "d" } { "l" "m" "r" } } "" { { "" 11, 12 } { "" 1, 2 } { "" 3, 4 } { "" 5, 6 }'
        ' { "" 7, 8 } } 2 3 4 5 0 1',
    ],
)
def test_in_a_table_all_move_at_once_and_the_first_players_strategy_changes_fastest(table):
    text = 'NFG 1 R "" { "A" "B" } ' + table
    assert list(arena.new_game(GAME, params={"game": text}).actors) == [0, 1]
    cells = [values_under(text, row, column) for column in range(3) for row in range(2)]
    assert cells == [[1, 2], [3, 4], [5, 6], [7, 8], [0, 0], [11, 12]]


@pytest.mark.parametrize(
    ("written", "weights"),
    [
        ("0.3333333333333333 0.3333333333333333 0.3333333333333334", (1, 1, 1)),
        ("0.3333333333333333 0.6666666666666667", (1, 2)),
        ("0.142857 0.857143", (1, 6)),
        ("1.6666666666666666e-01 5/6", (1, 5)),
        ("0.33 0.67", (33, 67)),
        ("0.500001 0.499999", (500001, 499999)),
        ("0.000001 0.999999", (1, 999999)),
        ("0.123457 0.876542", (123457, 876542)),
        ("0 1", (0, 1)),
    ],
)
def test_rounded_chances_are_read_as_what_they_stand_for(written, weights):
    assert read_weights(tuple(written.split())) == weights


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("EFG 2", "GAME 2", "line 1: expected EFG or NFG"),
        (".75", ".7", "line 4: the chances add up to 0.95"),
        ('1/4 "bad" .75', '-1 "bad" 2', "line 4: a chance cannot be negative"),
        ("1/4", "1/0", "line 4: expected the action's chance"),
        ("{ 9 0 }", "{ 9,5 0 }", "line 6: an outcome needs 2 payoffs"),
        ("{ 9 0 }", "{ 1e999999 0 }", "line 6: expected a payoff"),
        ('p "" 2 1 0', 'p "" 3 1 0', "line 8: there is no player 3"),
        ('p "" 2 1 0', 'p "" 2 1 { "a" } 0', "line 8: information set 1 of player 2 had other"),
        ('p "" 2 1 0', 'p "" 2 2 0', "line 8: expected { before the actions"),
        ('t "" 2\n', 't "" 2 "" { 1 1 }\n', "line 10: outcome 2 had other payoffs"),
        ('t "" 2\n', 't "" 7\n', "line 10: outcome 7 needs its payoffs"),
        ('t "" 2\n', 't "" 0 "" { 1 1 }\n', "line 10: outcome 0 stands for no outcome"),
        ('t "" 2\n', "", "the file ends"),
        ('t "" 2\n', 't "" 2\nt "" 0\n', "line 12: expected the end of the file"),
        ('"in"', "\u201cin\u201d", "line 3: .*straight quotation marks"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(tmp_path, old, new, cause):
    path = tmp_path / "entry.efg"
    path.write_text(ENTRY.replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=f"entry.efg.*{cause}"):
        arena.new_game(GAME, scenario=path)


def test_a_vast_table_is_refused_before_it_is_made():
    with pytest.raises(InputError, match="at most 2,000,000 nodes"):
        arena.new_game(GAME, params={"game": 'NFG 1 R "" { "" "" } { 99999999999 9 }'})


def test_the_turn_number_does_not_tell_a_seat_what_the_file_hides():
    game = """EFG 2 R "" { "A" "B" }
    c "" 1 "" { "asked" 1/2 "skipped" 1/2 } 0
     p "" 1 1 "" { "go" } 0
      p "" 2 1 "" { "asked" "skipped" } 0  t "" 1 "" { 0 1 }  t "" 0
     p "" 2 1 0  t "" 0  t "" 1"""
    turns = set()

    def reads_the_turn(turn):
        turns.add(turn.turn)
        return {"action": "asked" if turn.turn == 2 else "skipped"}

    agents, params = ["random", reads_the_turn], {"game": game}
    moves = {arena.play(GAME, agents, params=params, seed=seed).moves for seed in range(6)}
    assert (moves, turns) == ({1, 2}, {1})
    assert arena.exploit(GAME, params=params).best_response_values[1] == Fraction(1, 2)


def test_a_game_that_chance_ends_before_any_move_still_verifies():
    game = """EFG 2 R "" { "A" }
    c "" 1 "" { "over" 1 "never" 0 } 0  t "" 1 "" { -3 }  p "" 1 1 "" { "a" } 0  t "" 0"""
    match = arena.play(GAME, params={"game": game})
    assert (match.outcome["utilities"], match.verify().status) == ([-3], "valid")
