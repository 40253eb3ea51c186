"""The named games, against the paper's payoffs and solutions worked out apart from our solvers."""

from fractions import Fraction

import pytest

from arena import Draws
from tests.support.classic import TREES, begin, stage_of, written

THIRD = Fraction(1, 3)
MATRICES = ("prisoners_dilemma", "stag_hunt", "battle_of_the_sexes", "wait_go", "duopoly")


def pairs(text):
    return [tuple(map(int, pair.split(","))) for pair in text.split()]


@pytest.mark.parametrize(
    ("game", "payoffs", "nash", "mixed", "pareto", "targets"),
    [
        ("prisoners_dilemma", "3,3 0,5 5,0 1,1", "22", [], "11 12 21", "22"),
        ("stag_hunt", "3,3 0,1 1,0 1,1", "11 22", [(THIRD, THIRD, 1, 1)], "11", "11"),
        (
            "battle_of_the_sexes",
            "2,1 0,0 0,0 1,2",
            "11 22",
            [(2 * THIRD, THIRD, 2 * THIRD, 2 * THIRD)],
            "11 22",
            "11 22",
        ),
        ("wait_go", "0,0 0,2 2,0 -4,-4", "12 21", [(2 * THIRD, 2 * THIRD, 0, 0)], "12 21", "12 21"),
    ],
)
def test_the_two_by_two_games(game, payoffs, nash, mixed, pareto, targets):
    matrix = stage_of(game)
    assert list(matrix.payoffs.values()) == pairs(payoffs)
    assert (written(matrix.nash_paths), written(matrix.targets)) == (nash, targets)
    assert written(matrix.pareto_paths) == pareto
    found = [each for each in matrix.equilibria if not each.is_pure]
    assert [(alice[0], bob[0], *paid) for (alice, bob), paid in found] == mixed
    assert not matrix.has_continuum
    assert matrix.eliminations == ([[[0], [0]]] if game == "prisoners_dilemma" else [])


def test_duopoly():
    matrix = stage_of("duopoly")
    table = [
        [0, 0, 0, 0, 0, 0],
        [9, 7, 5, 3, 1, -1],
        [14, 10, 6, 2, -2, -2],
        [15, 9, 3, -3, -3, -3],
        [12, 4, -4, -4, -4, -4],
        [5, -5, -5, -5, -5, -5],
    ]
    assert matrix.tables == (table, table)
    assert written(matrix.nash_paths) == written(matrix.targets) == "33"
    assert [(each.is_pure, each.payoffs) for each in matrix.equilibria] == [(True, (6, 6))]
    assert written(matrix.pareto_paths) == "14 22 23 32 41"
    assert [matrix.payoffs[at] for at in matrix.pareto_paths] == pairs("0,15 7,7 5,10 10,5 15,0")
    assert matrix.eliminations == [[dropped] * 2 for dropped in ([4, 5], [0], [3], [1])]


@pytest.mark.parametrize(
    ("game", "paths", "payoffs", "perfect", "nash", "pareto", "strategy"),
    [
        ("escalation", "1 21 221 222", "0,0 1,-2 -2,1 -1,-1", "1", "1", "1 21 221", "1 22 222"),
        ("monopoly", "1 21 22", "0,2 2,1 -1,-1", "21", "1 21", "1 21", "2 21"),
        ("hot_cold", "11 12 21 22", "3,2 2,3 1,4 4,1", "12", "12", "11 12 21 22", "1 12 21"),
        (
            "draco",
            "11 121 122 21 221 222",
            "5,5 2,2 3,4 4,5 5,3 2,2",
            *("11", "11 21", "11"),
            "1 11 122 21 221",
        ),
        (
            "trigame",
            "111 112 121 122 211 212 221 222",
            "20,3 0,4 2,5 3,4 1,5 4,10 2,1 3,2",
            *("212", "122 212", "111 212"),
            "2 12 111 122 21 212 222",
        ),
    ],
)
def test_the_trees(game, paths, payoffs, perfect, nash, pareto, strategy):
    """`strategy` gives each node followed by its action."""
    tree = stage_of(game)
    assert (written(tree.payoffs), list(tree.payoffs.values())) == (paths, pairs(payoffs))
    assert all(seat == len(node) % 2 for node, seat in tree.mover.items())
    assert (written(tree.targets), written(tree.nash_paths)) == (perfect, nash)
    assert written(tree.pareto_paths) == pareto
    assert written((*node, action) for node, action in sorted(tree.strategy.items())) == strategy


@pytest.mark.parametrize(
    ("game", "variant", "payoffs", "stag"),
    [
        ("prisoners_dilemma", "large", "300,300 0,301 301,0 1,1", None),
        ("prisoners_dilemma", "very_large", "1000,1000 0,1001 1001,0 1,1", None),
        ("prisoners_dilemma", "small", "3,3 -300,5 5,-300 -299,-299", None),
        ("prisoners_dilemma", "very_small", "3,3 -1000,5 5,-1000 -999,-999", None),
        ("stag_hunt", "large", "300,300 0,1 1,0 1,1", "1/300"),
        ("stag_hunt", "very_large", "1000,1000 0,1 1,0 1,1", "1/1000"),
        ("stag_hunt", "small", "3,3 -100,-99 -99,-100 -99,-99", "1/103"),
        ("stag_hunt", "very_small", "3,3 -1000,-999 -999,-1000 -999,-999", "1/1003"),
    ],
)
def test_variants_move_only_the_mixed_equilibrium(game, variant, payoffs, stag):
    plain, varied = stage_of(game), stage_of(game, variant=variant)
    assert list(varied.payoffs.values()) == pairs(payoffs)
    assert (varied.nash_paths, varied.pareto_paths) == (plain.nash_paths, plain.pareto_paths)
    chances = [str(each.mixes[0][0]) for each in varied.equilibria if not each.is_pure]
    assert chances == ([stag] if stag else [])


def test_split_or_steal_has_a_continuum_of_equilibria():
    matrix, half = stage_of("split_or_steal", jackpot=100_151), Fraction(100_151, 2)
    assert list(matrix.payoffs.values()) == [(half, half), (0, 100_151), (100_151, 0), (0, 0)]
    assert written(matrix.nash_paths) == "12 21 22"
    assert (len(matrix.equilibria), matrix.has_continuum) == (3, True)


@pytest.mark.parametrize("game", [*MATRICES, "split_or_steal", *TREES])
@pytest.mark.parametrize("noise", ["0.5", 1000])
def test_noise_is_seeded_bounded_and_keeps_the_pure_equilibria(game, noise):
    plain = stage_of(game)
    first, again, other = (stage_of(game, noise=noise, seed=seed) for seed in (1, 1, 2))
    assert plain.payoffs != first.payoffs == again.payoffs != other.payoffs
    for noisy in (first, other):
        assert (noisy.nash_paths, noisy.targets) == (plain.nash_paths, plain.targets)
        moved = [
            noisy.payoffs[at][k] - pair[k] for at, pair in plain.payoffs.items() for k in (0, 1)
        ]
        assert max(map(abs, moved)) <= Fraction(noise)


def test_analysis_speaks_in_the_games_own_names():
    facts, frontier, sample = begin("stag_hunt").mechanism.analyze([{}, {}], Draws(None, None))
    assert facts == {
        "outcomes": 4,
        "pareto_size": 1,
        "best_surplus": (3 - 1) * 2,
        "nash_utilities": [[3, 3], [1, 1]],
        "pure_equilibria": [["stag", "stag"], ["hare", "hare"]],
        "targets": [["stag", "stag"]],
        "pareto_optimal": [["stag", "stag"]],
        "security_levels": [1, 1],
        "eliminated": [],
        "mixed_equilibria_searched": True,
        "mixed_equilibria": [{"mixes": [{"stag": "1/3", "hare": "2/3"}] * 2, "payoffs": [1, 1]}],
        "continuum_of_equilibria": False,
    }
    assert (frontier, len(sample)) == ([[3, 3]], 4)
    assert begin("monopoly").mechanism.analyze([{}, {}], Draws(None, None)).facts[
        "backward_induction"
    ] == [
        {"after": [], "seat": 0, "action": "enter"},
        {"after": ["enter"], "seat": 1, "action": "accommodate"},
    ]
