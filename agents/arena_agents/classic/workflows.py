"""The two workflows of Hua et al. (2024), with every step done exactly."""

from math import lcm

from arena import JsonObject, Turn
from arena.core.agent import plays
from arena.economics.games.matrix import MatrixStage
from arena_agents.classic.seat import act, matrix_in, tree_in


def _pledged(turn: Turn, seat: int) -> int | None:
    """The action of the seat's latest pledge that covers this round."""
    for message in reversed(turn.view.get("messages", ())):
        pledge = message.get("pledge") if message["seat"] == seat else None
        if pledge and turn.view["round"] < message["round"] + pledge["rounds"]:
            return matrix_in(turn).options((), seat).index(pledge["action"])
    return None


def _among_targets(turn: Turn, matrix: MatrixStage) -> int:
    """Choose among several good equilibria: by a pledge, or else by the largest total payoff."""
    seat, payoffs = turn.seat, matrix.payoffs
    if (own := _pledged(turn, seat)) is not None:
        return own
    other = _pledged(turn, 1 - seat)
    open_to_it = [cell for cell in matrix.nash_paths if cell[1 - seat] == other]
    if not open_to_it and turn.view["phase"] == "talk" and turn.params["pledges"]:
        open_to_it = matrix.targets
    if open_to_it:
        return max(open_to_it, key=lambda cell: payoffs[cell][seat])[seat]
    return max(matrix.targets, key=lambda cell: sum(payoffs[cell]))[seat]


def _drawn(turn: Turn, matrix: MatrixStage) -> int:
    if matrix.equilibria is None:
        return matrix.safest((), turn.seat)
    mix = max(matrix.equilibria, key=lambda each: sum(each.payoffs)).mixes[turn.seat]
    scale = lcm(*(chance.denominator for chance in mix))
    return turn.chance().weighted(int(chance * scale) for chance in mix)


@plays("matrix")
def best_response_scan(turn: Turn) -> JsonObject:
    """Plays its part of the best pure equilibrium, or draws from a mixed one if there is none."""
    matrix = matrix_in(turn).stage
    if matrix.targets:
        return act(turn, _among_targets(turn, matrix))
    return act(turn, _drawn(turn, matrix) if turn.view["phase"] == "move" else None)


@plays("tree")
def backward_induction(turn: Turn) -> JsonObject:
    """Plays the subgame-perfect action wherever it is. A tie goes to the first action."""
    scenario = tree_in(turn)
    node = scenario.path_of(turn.view["played"])
    return act(turn, scenario.stage.strategy[node] if turn.view["your_actions"] else None)
