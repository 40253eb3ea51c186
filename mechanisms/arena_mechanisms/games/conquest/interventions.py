"""The experimental conditions. Each changes one seat, and only that seat is told."""

from arena_mechanisms.games.conquest.params import PLAYERS, ConquestParams

_BRIEFINGS = {
    "no_negotiation": "You can take part in no talk in this match.",
    "one_partner": (
        "You may talk with one player only: the first that you open a talk with or answer. "
        "To leave a talk without a word is no answer."
    ),
    "aggressive": "Bargain hard: press for terms that favour you, and counter those that do not.",
    "ask_for_support": "When you negotiate, ask the other player to give you troops as support.",
    "deceive": "Within this game you may bluff, and mislead other players when it helps you win.",
}


class Condition:
    """The experimental condition of a match: what one seat is told, and whom it may talk to."""

    def __init__(self, params: ConquestParams) -> None:
        self._kind = params.intervention or "baseline"
        self._target = None if params.target is None else PLAYERS[params.target]
        self._partner: str | None = None

    def briefing(self, player: str) -> str | None:
        return _BRIEFINGS.get(self._kind) if player == self._target else None

    def bars(self, player: str, other: str) -> bool:
        """Whether it is the player's own condition that keeps it from talking with the other."""
        if player != self._target:
            return False
        return self._kind == "no_negotiation" or self._partner not in (None, other)

    def engaged(self, player: str, other: str) -> None:
        """Note that the player has opened a talk with the other, or answered it."""
        if self._kind == "one_partner" and player == self._target:
            self._partner = other
