"""Values for a generated negotiation: opposed rankings of the options, and random weights."""

from arena import Draws, JsonObject, Stream
from arena.economics.bargaining.issues import Agenda

BEST_SCORE = 1000
_DRAWN_RESERVATIONS = (100, 400)


def _weights(issues: int, stream: Stream) -> list[int]:
    """Positive integers that add up to the best score."""
    drawn = [stream.integer(10, 100) for _ in range(issues)]
    total = sum(drawn)
    weights = [BEST_SCORE * weight // total for weight in drawn]
    weights[0] += BEST_SCORE - sum(weights)
    return weights


def _rankings(agenda: Agenda, seats: int, draws: Draws) -> list[list[list[int]]]:
    """For each seat and issue, the choices from worst to best."""

    def drawn(label: str) -> list[list[int]]:
        return [
            draws.private(f"{label}/{number}").shuffled(range(issue.size))
            for number, issue in enumerate(agenda.issues)
        ]

    first = drawn("ranking")
    second = [ranking[::-1] for ranking in first]
    return [first, second, *(drawn(f"ranking-of/{seat}") for seat in range(2, seats))]


def opposed_values(
    agenda: Agenda, seats: int, draws: Draws, reservation: int | str | None, discount: int | str
) -> list[JsonObject]:
    """Draw every seat's values.

    Each seat's best deal scores 1000, and its worst 0. Seat 0's best is seat 1's worst.
    """
    dealt = []
    for seat, rankings in enumerate(_rankings(agenda, seats, draws)):
        stream = draws.private(f"values/{seat}")
        weights = _weights(len(agenda.issues), stream)
        scores = {
            issue.name: {
                issue.written(choice): weight * rank // (issue.size - 1)
                for rank, choice in enumerate(ranking)
            }
            for issue, ranking, weight in zip(agenda.issues, rankings, weights, strict=True)
        }
        floor = stream.integer(*_DRAWN_RESERVATIONS) if reservation is None else reservation
        dealt.append({"scores": scores, "reservation": floor, "discount": discount})
    return dealt
