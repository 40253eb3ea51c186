"""Random two-seat games, and the definitions that their solutions are held to."""

from functools import partial
from itertools import product

from arena.economics.games.matrix import MatrixStage
from arena.economics.games.tree import TreeStage


def _pair(chance, top):
    return chance.randint(0, top), chance.randint(0, top)


def random_matrix(chance, rows, columns, top):
    return MatrixStage({cell: _pair(chance, top) for cell in product(range(rows), range(columns))})


def random_tree(chance, moves, top):
    ends, mover = [()], {}
    for _ in range(chance.randint(1, moves)):
        node = ends.pop(chance.randrange(len(ends)))
        mover[node] = chance.randint(0, 1)
        ends += [(*node, action) for action in range(chance.choice((2, 2, 3)))]
    return TreeStage({path: _pair(chance, top) for path in ends}, mover)


def better_for_both(pairs, than):
    return [pair for pair in pairs if pair != than and pair[0] >= than[0] and pair[1] >= than[1]]


def unbeaten_cells(payoffs):
    """The pure equilibria of a game given by cell."""
    best = {}
    for cell, pair in payoffs.items():
        for seat in (0, 1):
            key = seat, cell[1 - seat]
            best[key] = max(best.get(key, pair[seat]), pair[seat])
    return [at for at, pair in payoffs.items() if pair == (best[0, at[1]], best[1, at[0]])]


def _follow(choices, path):
    return _follow(choices, choices[path]) if path in choices else path


def strategic_form(tree):
    """For each pair of whole strategies, a function from a path to where play then ends."""
    nodes = [[node for node, mover in tree.mover.items() if mover == seat] for seat in (0, 1)]
    plans = [list(product(*(tree.children[node] for node in own))) for own in nodes]
    return {
        (first, second): partial(_follow, {child[:-1]: child for child in first + second})
        for first, second in product(*plans)
    }
