"""Asking one agent for one move: twice more if it is refused, and then the default."""

import logging
from collections import Counter

from arena.core.agent import MAX_ATTEMPTS, NoAnswer, Turn
from arena.core.errors import IllegalMove
from arena.ledger.envelopes import Envelope
from arena.ledger.formats import DefaultReason
from arena.referee.notes import Notes
from arena.referee.referee import Referee

logger = logging.getLogger(__name__)

_UNCLEAR = "no one clear action was read; say exactly what you do, with amounts in digits"


class Attempts:
    __slots__ = ("_refused", "turn")

    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        """What to put to the agent next."""
        self._refused: Counter[str] | None = None

    def _notes(self) -> Notes | None:
        attached = self.turn.seating.attached
        return (
            Notes(dict(self._refused or {}), list(attached)) if attached or self._refused else None
        )

    def submit(self, referee: Referee, reply: object) -> bool:
        """Hand the reply to the referee, and say whether the turn is done with."""
        turn = self.turn
        seat = turn.seating.seat
        try:
            if isinstance(reply, Envelope):
                referee.signed_move(seat, turn.turn, reply, self._notes())
            else:
                referee.move(seat, turn.turn, reply, notes=self._notes())
        except IllegalMove as refusal:
            self._refused = self._refused or Counter()
            self._refused[refusal.kind] += 1
            is_unclear = turn.seating.wants_prose and refusal.kind == "form"
            because = _UNCLEAR if is_unclear and isinstance(reply, str) else str(refusal)
            turn.attach("refused", {"reply": reply, "because": because})
            if turn.attempt + 1 < MAX_ATTEMPTS:
                self.turn = turn._replace(attempt=turn.attempt + 1, refusal=because)
                return False
            reason: DefaultReason = "malformed" if refusal.kind == "form" else "illegal"
            self._default(referee, reason, IllegalMove(f"its action was refused: {because}"))
        turn.seating.attached.clear()
        return True

    def give_up(self, referee: Referee, failure: NoAnswer | TimeoutError) -> None:
        if isinstance(failure, NoAnswer):
            self.turn.attach("failure", str(failure))
            self._default(referee, failure.cause, failure)
        else:
            self._default(referee, "timeout", TimeoutError("it gave no answer in time"))
        self.turn.seating.attached.clear()

    def _default(self, referee: Referee, reason: DefaultReason, cause: Exception) -> None:
        """The cause may quote the seat. As an exception, it is kept out of a server's log."""
        seat, turn = self.turn.seat, self.turn.turn
        name = referee.chain.roster[seat]["name"]
        logger.warning("%s (seat %d) gets the default in turn %d: %s", name, seat, turn, cause)
        referee.default(seat, turn, reason, self._notes())
