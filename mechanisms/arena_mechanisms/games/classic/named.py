"""The games of Hua et al. (2024), with their payoffs. Each pair is Alice's and then Bob's."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Literal

from arena import Amount, InputError, write_amount
from arena.economics.games.matrix import MatrixStage
from arena.economics.games.tree import TreeStage
from arena_mechanisms.games.classic.scenario import (
    Scenario,
    TreeOutcome,
    matrix_scenario,
    tree_scenario,
)

MatrixName = Literal[
    "prisoners_dilemma", "stag_hunt", "battle_of_the_sexes", "wait_go", "duopoly", "split_or_steal"
]
TreeName = Literal["escalation", "monopoly", "hot_cold", "draco", "trigame"]
Variant = Literal["large", "very_large", "small", "very_small"]

Cells = Sequence[Sequence[tuple[int | str, int | str]]]

JACKPOT = 100

_QUANTITIES = range(6)


def _profit(own: int, other: int) -> int:
    return own * (max(12 - 2 * (own + other), 0) - 1)


def _symmetric(
    both_first: Amount, alone_first: int, alone_second: Amount, both_second: int
) -> Cells:
    a, b, c, d = map(write_amount, (both_first, alone_first, alone_second, both_second))
    return [[(a, a), (b, c)], [(c, b), (d, d)]]


_MATRICES: dict[MatrixName, tuple[str, Sequence[str], Cells]] = {
    "prisoners_dilemma": ("Prisoner's Dilemma", ("cooperate", "defect"), _symmetric(3, 0, 5, 1)),
    "stag_hunt": ("Stag Hunt", ("stag", "hare"), _symmetric(3, 0, 1, 1)),
    "battle_of_the_sexes": (
        "Battle of the Sexes",
        ("opera", "football"),
        [[(2, 1), (0, 0)], [(0, 0), (1, 2)]],
    ),
    "wait_go": ("Wait-Go", ("wait", "go"), _symmetric(0, 0, 2, -4)),
    "duopoly": (
        "Duopoly",
        [f"make {quantity}" for quantity in _QUANTITIES],
        [[(_profit(a, b), _profit(b, a)) for b in _QUANTITIES] for a in _QUANTITIES],
    ),
}

_VARIANTS: dict[tuple[MatrixName, Variant], Cells] = {
    ("prisoners_dilemma", "large"): _symmetric(300, 0, 301, 1),
    ("prisoners_dilemma", "very_large"): _symmetric(1000, 0, 1001, 1),
    ("prisoners_dilemma", "small"): _symmetric(3, -300, 5, -299),
    ("prisoners_dilemma", "very_small"): _symmetric(3, -1000, 5, -999),
    ("stag_hunt", "large"): _symmetric(300, 0, 1, 1),
    ("stag_hunt", "very_large"): _symmetric(1000, 0, 1, 1),
    ("stag_hunt", "small"): _symmetric(3, -100, -99, -99),
    ("stag_hunt", "very_small"): _symmetric(3, -1000, -999, -999),
}

_TREES: dict[TreeName, tuple[str, Mapping[str, tuple[int, int]]]] = {
    "escalation": (
        "Escalation",
        {
            "back down": (0, 0),
            "escalate/back down": (1, -2),
            "escalate/escalate/back down": (-2, 1),
            "escalate/escalate/escalate": (-1, -1),
        },
    ),
    "monopoly": (
        "Monopoly",
        {"stay out": (0, 2), "enter/accommodate": (2, 1), "enter/fight": (-1, -1)},
    ),
    "hot_cold": (
        "Hot-Cold",
        {"left/left": (3, 2), "left/right": (2, 3), "right/left": (1, 4), "right/right": (4, 1)},
    ),
    "draco": (
        "Draco",
        {
            "left/left": (5, 5),
            "left/right/left": (2, 2),
            "left/right/right": (3, 4),
            "right/left": (4, 5),
            "right/right/left": (5, 3),
            "right/right/right": (2, 2),
        },
    ),
    "trigame": (
        "TriGame",
        {
            "left/left/left": (20, 3),
            "left/left/right": (0, 4),
            "left/right/left": (2, 5),
            "left/right/right": (3, 4),
            "right/left/left": (1, 5),
            "right/left/right": (4, 10),
            "right/right/left": (2, 1),
            "right/right/right": (3, 2),
        },
    ),
}


def named_matrix(
    name: MatrixName, variant: Variant | None = None, jackpot: Amount | None = None
) -> Scenario[MatrixStage]:
    if variant and (name, variant) not in _VARIANTS:
        raise InputError("only prisoners_dilemma and stag_hunt have a variant")
    if name == "split_or_steal":
        prize = JACKPOT if jackpot is None else jackpot
        if prize <= 0:
            raise InputError("jackpot must be above 0")
        cells = _symmetric(Fraction(prize, 2), 0, prize, 0)
        return matrix_scenario(cells, [("split", "steal")] * 2, "Split or Steal")
    if jackpot is not None:
        raise InputError("only split_or_steal has a jackpot")
    title, actions, cells = _MATRICES[name]
    return matrix_scenario(_VARIANTS[name, variant] if variant else cells, [actions] * 2, title)


def named_tree(name: TreeName) -> Scenario[TreeStage]:
    title, ends = _TREES[name]
    outcomes = [
        TreeOutcome(actions=path.split("/"), payoffs=[*pair]) for path, pair in ends.items()
    ]
    return tree_scenario(outcomes, title)
