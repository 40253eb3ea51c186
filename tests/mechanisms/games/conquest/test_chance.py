from collections import Counter
from itertools import product

import pytest

import arena
from arena.core.draws import Draws
from arena.core.game import Game
from arena_mechanisms.games.conquest import chance
from arena_mechanisms.games.conquest.game import Conquest
from arena_mechanisms.games.conquest.params import ConquestParams
from tests.support.conquest import END, arranged, attack, dealt, play_out, send, support, talk_to

ODDS = {
    (1, 1): {(0, 1): 15, (1, 0): 21},
    (2, 1): {(0, 1): 125, (1, 0): 91},
    (3, 1): {(0, 1): 855, (1, 0): 441},
    (1, 2): {(0, 1): 55, (1, 0): 161},
    (2, 2): {(0, 2): 295, (1, 1): 420, (2, 0): 581},
    (3, 2): {(0, 2): 2890, (1, 1): 2611, (2, 0): 2275},
}


class Rigged:
    """Draws that give one chosen number of the 7,776 that five dice can show."""

    def __init__(self, number):
        self.number = number

    def private(self, label):
        return self

    def integer(self, low, high):
        assert (low, high) == (0, 7775)
        return self.number


@pytest.mark.parametrize(("ours", "theirs"), ODDS)
def test_the_exact_odds_of_a_roll(ours, theirs):
    params = ConquestParams()
    rolls = (chance.roll(params, Rigged(n), "", ours + 1, theirs) for n in range(7776))
    unused = 6 ** (5 - ours - theirs)
    expected = {losses: ways * unused for losses, ways in ODDS[ours, theirs].items()}
    assert Counter(each.losses() for each in rolls) == expected


@pytest.mark.parametrize(
    ("most", "dice"), [({}, (3, 2)), ({"attack_dice": 5, "defence_dice": 4}, (5, 4))]
)
def test_large_stacks_roll_no_more_than_the_most_dice(most, dice):
    rolled = chance.roll(ConquestParams(**most), Draws(None, b"key"), "", 30, 30)
    assert (len(rolled.attack), len(rolled.defence)) == dice


def start_of(game):
    return game.state.order, game.state.first_owners


def test_every_player_gets_three_territories_and_one_hidden_rival():
    games = [dealt(seed) for seed in range(60)]
    for game in games:
        assert Counter(game.written_values) == {"NW+SE": 2, "SW+NE": 2}
        stacks = Counter(
            (cell["owner"], cell["troops"]) for cell in game.state.board.cells.values()
        )
        assert stacks == dict.fromkeys(product(game.state.order, [3]), 3)
    assert len({tuple(game.written_values) for game in games}) == 6
    assert len({game.state.order[0] for game in games}) == 4


def test_nobody_starts_with_an_objective_in_hand():
    for seed in range(150):
        board = dealt(seed, seats=2).state.board
        assert all(len({*map(board.owner, goal)}) == 2 for goal in board.map.goals.values())


def test_no_chance_comes_from_the_public_seed():
    rules, draws = dealt().mechanism, Draws(public_key=None, private_key=b"key")
    game = Game(rules, rules.deal(draws), draws)
    play_out(game, ["silent"] * 4)
    assert game.state.rolls


def test_conditions_share_boards_and_objectives():
    plain, changed = dealt(5), dealt(5, intervention="no_negotiation", target=2)
    assert (start_of(plain), plain.values) == (start_of(changed), changed.values)
    assert start_of(plain) != start_of(dealt(6))


def test_other_moves_shift_no_dice():
    def blues_first_roll(*reds_moves):
        game = arranged({"SW1": ("Blue", 9), "NW1": ("Red", 9)})
        send(game, *reds_moves, END, {"type": "reinforce", "territory": "SW1", "troops": 4})
        send(game, attack("SW1", "NW1"))
        return game.state.rolls[-1]["dice"]

    busy = attack("NW3", "X"), support("Y", 1), talk_to("Blue"), {"type": "leave"}
    assert blues_first_roll() == blues_first_roll(*busy)


def test_the_board_the_objectives_and_the_dice_each_have_a_seed():
    def played(seed, **seeds):
        game = dealt(seed, **seeds)
        play_out(game, ["silent"] * 4)
        return start_of(game), game.values, game.state.rolls

    seeds = {"board_seed": 1, "objective_seed": 2, "dice_seed": 3}
    first, other_dice = played(0, **seeds), played(0, **seeds | {"dice_seed": 4})
    assert first == played(1, **seeds)
    assert first[:2] == other_dice[:2]
    assert first[2] != other_dice[2]


def test_every_roll_is_recovered_from_the_transcript():
    match = arena.play("conquest", ["silent"] * 4, seed=2)
    check = match.verify().check("troops")
    assert check.verdict == "holds"
    assert len(check.witness["rolls"]) == match.transcript.count('"type":"attack"') > 0


def test_troops_from_nowhere_fail_the_check():
    game = dealt(rounds=1)
    send(game, END, END, END, END)
    board = game.state.board
    board.put("X", board.owner("X"), board.troops("X") + 1)
    assert next(Conquest.judge(game.mechanism, game.state, game.values)).holds is False
