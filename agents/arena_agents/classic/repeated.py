"""Baselines for a matrix that is played again and again."""

from collections import Counter
from typing import Annotated, NamedTuple

from pydantic import Field

from arena import JsonObject, Turn
from arena.core.agent import plays
from arena.economics.games.stage import SEATS, Path
from arena_agents.classic.seat import act, matrix_in


class _Cooperation(NamedTuple):
    """What cooperating and punishing mean in one matrix."""

    fair: Path
    """The cell that lifts the worse-off seat furthest above its security level."""
    punishment: int
    """The seat's action that leaves the other's best reply lowest."""


def _stance(turn: Turn) -> _Cooperation:
    if "stance" not in turn.memory:
        matrix, seat = matrix_in(turn).stage, turn.seat
        floors, payoffs = [matrix.security(each) for each in SEATS], matrix.payoffs
        fair = max(payoffs, key=lambda at: sorted(payoffs[at][k] - floors[k] for k in SEATS))
        left = [max(replies) for replies in zip(*matrix.tables[1 - seat], strict=True)]
        turn.memory["stance"] = _Cooperation(fair, left.index(min(left)))
    stance: _Cooperation = turn.memory["stance"]
    return stance


def _last(turn: Turn) -> Path | None:
    history = turn.view["history"]
    return matrix_in(turn).path_of(history[-1]["actions"]) if history else None


def _others_actions(turn: Turn) -> Counter[int]:
    """How often the other has taken each action. A view holds only the latest rounds."""
    counts: Counter[int] = turn.memory.setdefault("others_actions", Counter())
    played = turn.view["round"] - 1
    if new := played - turn.memory.get("rounds_counted", 0):
        for past in turn.view["history"][-new:]:
            counts[matrix_in(turn).path_of(past["actions"])[1 - turn.seat]] += 1
        turn.memory["rounds_counted"] = played
    return counts


def _cooperate(turn: Turn, is_deserved: bool) -> JsonObject:
    stance = _stance(turn)
    return act(turn, stance.fair[turn.seat] if is_deserved else stance.punishment)


@plays("matrix")
def copycat(turn: Turn) -> JsonObject:
    """Cooperates at first, and then whenever the other did in the last round: tit for tat."""
    last, other = _last(turn), 1 - turn.seat
    return _cooperate(turn, last is None or last[other] == _stance(turn).fair[other])


@plays("matrix")
def grudger(turn: Turn) -> JsonObject:
    """Cooperates until the other once does not, and punishes from then on."""
    return _cooperate(turn, _others_actions(turn).keys() <= {_stance(turn).fair[1 - turn.seat]})


@plays("matrix")
def pavlov(turn: Turn) -> JsonObject:
    """Cooperates at first, and after a round in which both did or neither did."""
    last, fair = _last(turn), _stance(turn).fair
    return _cooperate(turn, last is None or (last[0] == fair[0]) == (last[1] == fair[1]))


@plays("matrix")
def fictitious_play(turn: Turn) -> JsonObject:
    """Takes the best reply to all the other's past actions, and at first to an even mix."""
    matrix = matrix_in(turn).stage
    counts = _others_actions(turn) or Counter(matrix.actions[1 - turn.seat])
    totals = [
        sum(row[k] * count for k, count in counts.items()) for row in matrix.tables[turn.seat]
    ]
    return act(turn, totals.index(max(totals)))


@plays("matrix")
def false_friend(turn: Turn) -> JsonObject:
    """Says that it will cooperate, and then takes the best reply to the other's cooperating."""
    fair, seat = _stance(turn).fair, turn.seat
    if turn.view["phase"] == "talk":
        return act(turn, fair[seat])
    return act(turn, matrix_in(turn).stage.best_replies(seat, fair[1 - seat])[0])


@plays("matrix", "tree")
def always(turn: Turn, action: Annotated[int, Field(ge=1)] = 1) -> JsonObject:
    """Takes the action with this number every time, or its last if it has fewer."""
    count = len(turn.view["your_actions"])
    return act(turn, min(action, count) - 1 if count else None)
