"""Values for a generated negotiation: opposed rankings of the options, and random weights."""

from arena.core.data import JsonObject
from arena.core.draws import Draws, Stream
from arena.economics.issues import Agenda

BEST_SCORE = 1000
_DRAWN_RESERVATIONS = (100, 400)


def _weights(issues: int, stream: Stream) -> list[int]:
    """Positive integers that add up to the best score."""
    drawn = [stream.integer(10, 100) for _ in range(issues)]
    weights = [BEST_SCORE * weight // sum(drawn) for weight in drawn]
    weights[0] += BEST_SCORE - sum(weights)
    return weights


def opposed_values(
    agenda: Agenda, draws: Draws, reservation: int | str | None, discount: int | str
) -> list[JsonObject]:
    """Each seat's best deal scores 1000, and is the other's worst, which scores 0."""
    rankings = [
        draws.private(f"ranking/{number}").shuffled(range(issue.size))
        for number, issue in enumerate(agenda.issues)
    ]
    dealt = []
    for seat in range(2):
        stream = draws.private(f"values/{seat}")
        weights = _weights(len(agenda.issues), stream)
        scores = {
            issue.name: {
                issue.written(choice): weight * rank // (issue.size - 1)
                for rank, choice in enumerate(reversed(ranking) if seat else ranking)
            }
            for issue, ranking, weight in zip(agenda.issues, rankings, weights, strict=True)
        }
        floor = stream.integer(*_DRAWN_RESERVATIONS) if reservation is None else reservation
        dealt.append({"scores": scores, "reservation": floor, "discount": discount})
    return dealt
