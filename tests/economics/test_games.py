"""The solvers against brute force. Payoffs come from a narrow range, so ties are the rule."""

from fractions import Fraction
from itertools import combinations, combinations_with_replacement, product
from random import Random

import numpy as np
import pytest

from arena.economics.games import play, polytope
from arena.economics.games.matrix import MatrixStage
from arena.economics.games.play import StagePlay
from tests.support.small_games import (
    better_for_both,
    random_matrix,
    random_tree,
    strategic_form,
    unbeaten_cells,
)


def corners(table):
    """Every mix over columns that is pinned down by making some rows equally good and best."""
    table, found = np.array(table, dtype=float), set()
    height, width = table.shape
    for size in range(1, min(height, width) + 1):
        for used, tight in product(*(combinations(range(n), size) for n in (width, height))):
            system = np.ones((size + 1, size + 1))
            system[:size, :size], system[size, size] = table[np.ix_(tight, used)], 0
            if abs(np.linalg.det(system)) > 1e-9:
                *weights, minus_value = np.linalg.solve(system, [0] * size + [1])
                mix = np.zeros(width)
                mix[list(used)] = weights
                if min(mix) > -1e-9 and max(table @ mix) < 1e-9 - minus_value:
                    found.add(tuple(Fraction(p).limit_denominator(10**6) for p in mix))
    return found


def earnings(table, mix):
    return [sum(payoff * p for payoff, p in zip(row, mix, strict=True)) for row in table]


def payoff_if_best(table, own, other):
    earned = earnings(table, other)
    return max(earned) if earnings([earned], own) == [max(earned)] else None


def test_extreme_equilibria_and_minmax_are_those_of_brute_force():
    continua = 0
    for seed in range(75):
        chance = Random(seed)
        matrix = random_matrix(chance, chance.randint(2, 4), chance.randint(2, 4), 2 + seed % 3 * 6)
        alice, bob = matrix.tables
        pairs = {
            (x, y): (payoff_if_best(alice, x, y), payoff_if_best(bob, y, x))
            for x, y in product(corners(bob), corners(alice))
        }
        expected = [(mixes, paid) for mixes, paid in pairs.items() if None not in paid]
        assert sorted(matrix.equilibria) == sorted(expected) != []
        blends = [
            [
                [p + (q - p) / 1009 for p, q in zip(*mixes, strict=True)]
                for mixes in zip(a, b, strict=True)
            ]
            for (a, _), (b, _) in combinations(expected, 2)
        ]
        assert matrix.has_continuum == any(
            None not in (payoff_if_best(alice, x, y), payoff_if_best(bob, y, x)) for x, y in blends
        )
        continua += matrix.has_continuum
        for seat, table in enumerate(matrix.tables):
            assert matrix.minmax(seat) == min(max(earnings(table, mix)) for mix in corners(table))
    assert 10 < continua < 65


def test_equilibria_do_not_depend_on_the_unit_of_payoff():
    matrix = random_matrix(Random(5), 4, 4, 50)
    scaled = {at: (Fraction(a, 7) - 3, b * 10**7) for at, (a, b) in matrix.payoffs.items()}
    assert MatrixStage(scaled).equilibria == [
        (mixes, (a / 7 - 3, b * 10**7)) for mixes, (a, b) in matrix.equilibria
    ]


def test_a_coordination_game_has_an_equilibrium_for_each_set_of_actions():
    matrix = MatrixStage({(r, c): (int(r == c),) * 2 for r in range(6) for c in range(6)})
    assert len(matrix.equilibria) == 2**6 - 1


def test_pure_equilibria_pareto_sets_and_elimination_follow_their_definitions():
    for seed in range(200):
        chance = Random(seed)
        matrix = random_matrix(chance, chance.randint(2, 5), chance.randint(2, 5), 4)
        payoffs = matrix.payoffs
        assert matrix.nash_paths == unbeaten_cells(payoffs)
        assert matrix.pareto_paths == [
            at for at in payoffs if not better_for_both(payoffs.values(), payoffs[at])
        ]
        # Strict elimination ends in the same place in any order, so take one action at a time.
        left = [list(actions) for actions in matrix.actions]
        for _, (seat, table) in product(range(8), enumerate(matrix.tables)):
            for worse, better in product(left[seat], repeat=2):
                if all(table[better][k] > table[worse][k] for k in left[1 - seat]):
                    left[seat].remove(worse)
                    break
        assert [matrix.survivors(0), matrix.survivors(1)] == left


def test_the_travellers_dilemma_is_too_large_to_search_and_still_has_its_pure_equilibrium():
    def paid(own, other):
        return min(own, other) + 2 * ((own < other) - (own > other))

    claims = range(99)
    matrix = MatrixStage({(a, b): (paid(a, b), paid(b, a)) for a in claims for b in claims})
    assert matrix.nash_paths == [(0, 0)]
    assert matrix.equilibria is matrix.has_continuum is None


def test_a_search_past_its_budget_gives_no_answer(monkeypatch):
    monkeypatch.setattr(polytope, "BUDGET", 1)
    pennies = MatrixStage({(r, c): (int(r == c), int(r != c)) for r in (0, 1) for c in (0, 1)})
    assert pennies.minmax(0) is pennies.perfect_payoffs is None


def test_a_trees_nash_and_perfect_paths_are_those_of_its_strategies():
    differ = 0
    for seed in range(150):
        tree = random_tree(Random(seed), moves=5, top=3)
        form = strategic_form(tree)
        payoffs = {cell: tree.payoffs[follow(())] for cell, follow in form.items()}
        assert tree.nash_paths == sorted({form[cell](()) for cell in unbeaten_cells(payoffs)})
        perfect = [
            follow
            for follow in form.values()
            if all(
                tree.payoffs[follow(node)][seat] >= tree.payoffs[follow(child)][seat]
                for node, seat in tree.mover.items()
                for child in tree.children[node]
            )
        ]
        assert tree.targets == sorted({follow(()) for follow in perfect})
        chosen = [{node: follow(node)[len(node)] for node in tree.mover} for follow in perfect]
        assert tree.strategy == min(chosen, key=lambda each: [each[node] for node in tree.nodes])
        for seat in (0, 1):
            plans = {cell[seat] for cell in form}
            worst = (min(payoffs[at][seat] for at in form if at[seat] == plan) for plan in plans)
            assert tree.security(seat) == max(worst)
        differ += tree.targets != tree.nash_paths
    assert differ > 5


def test_totals_over_rounds_are_pareto_optimal_just_when_no_other_rounds_beat_them():
    only_in_total = 0
    for seed in range(400):
        chance = Random(seed)
        matrix, rounds = random_matrix(chance, 3, 3, 12), chance.randint(1, 4)
        cells = matrix.pareto_paths if seed % 4 else list(matrix.payoffs)
        played = StagePlay(matrix, chance.choices(cells, k=rounds))
        every = combinations_with_replacement(matrix.payoffs.values(), rounds)
        totals = {tuple(map(sum, zip(*pairs, strict=True))) for pairs in every}
        better, is_settled = played.improvement()
        assert is_settled
        assert better in (better_for_both(totals, played.totals) or [None])
        only_in_total += bool(better and seed % 4)
    assert only_in_total > 10


@pytest.mark.parametrize(("budget", "is_settled"), [(play.BUDGET, True), (1, False)])
def test_a_pareto_search_says_when_it_was_cut_short(monkeypatch, budget, is_settled):
    monkeypatch.setattr(play, "BUDGET", budget)
    matrix = MatrixStage({(0, 0): (1, 1), (0, 1): (0, 9), (1, 0): (9, 0), (1, 1): (0, 0)})
    assert StagePlay(matrix, [(0, 0), (0, 1)]).improvement() == (None, is_settled)
