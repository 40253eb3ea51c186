"""Draws the board, the objectives and the dice.

Every draw is private, and no move shifts another.
"""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

from arena import Draws, Stream
from arena_mechanisms.games.conquest.params import ConquestParams

_MOST_DEALS = 100


def _stream(draws: Draws, own_seed: int | None, label: str) -> Stream:
    return draws.private(label) if own_seed is None else Stream(str(own_seed).encode(), label)


def deal_objectives(params: ConquestParams, seats: int, draws: Draws) -> list[str]:
    """Draw each seat's objective.

    Each objective goes to as many seats as any other, give or take one.
    """
    stream = _stream(draws, params.objective_seed, "objectives")
    return stream.shuffled(islice(cycle(stream.shuffled(params.map.goals)), seats))


def deal_board(
    params: ConquestParams, players: Sequence[str], draws: Draws
) -> tuple[list[str], dict[str, str]]:
    """The turn order and each territory's owner. Territories left over go to the last movers."""
    stream = _stream(draws, params.board_seed, "board")
    order = stream.shuffled(players)
    for _ in range(_MOST_DEALS):
        owners = dict(zip(stream.shuffled(params.map.territories), cycle(reversed(order))))
        # Every objective is tested, whoever has it, so that the board says nothing of who does.
        if all(len({owners[name] for name in goal}) > 1 for goal in params.map.goals.values()):
            break
    return order, {name: owners[name] for name in params.map.territories}


class Roll(NamedTuple):
    """Each side's dice, from high to low."""

    attack: list[int]
    defence: list[int]

    def losses(self) -> tuple[int, int]:
        """The troops lost by the attacker, who loses ties, and by the defender."""
        wins = [ours > theirs for ours, theirs in zip(self.attack, self.defence, strict=False)]
        return wins.count(False), wins.count(True)


def attack_dice(params: ConquestParams, troops: int) -> int:
    return min(params.attack_dice, troops - 1)


def roll(params: ConquestParams, draws: Draws, label: str, attackers: int, defenders: int) -> Roll:
    """Roll one attack.

    Every die is drawn, used or not, so that a label gives the same dice to any two stacks.
    """
    sides, most = params.die_sides, params.attack_dice
    count = most + params.defence_dice
    drawn = _stream(draws, params.dice_seed, label).integer(0, sides**count - 1)
    dice = [drawn // sides**place % sides + 1 for place in range(count)]
    return Roll(
        sorted(dice[: attack_dice(params, attackers)], reverse=True),
        sorted(dice[most : most + defenders], reverse=True),
    )
