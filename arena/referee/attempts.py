"""Submits an agent's replies to a referee, until one is accepted or the seat gets the default."""

import logging
from typing import cast

from arena.core.agent import NoAnswer
from arena.core.attempts import Attempts, classify_refusal
from arena.core.errors import IllegalMove
from arena.ledger.canonical import from_base64url, parse_canonical
from arena.ledger.envelopes import Envelope
from arena.ledger.formats import DefaultReason
from arena.referee.notes import Notes
from arena.referee.referee import Referee

logger = logging.getLogger(__name__)


class RefereedAttempts(Attempts):
    """An agent's tries at one move, judged by a referee in this process."""

    __slots__ = ()

    def _notes(self) -> Notes | None:
        attached = self.turn.seating.attached
        return Notes(dict(self.refusals), list(attached)) if attached or self.refusals else None

    def submit(self, referee: Referee, reply: object) -> bool:
        """Hand the reply to the referee, and say whether the turn is done with.

        An IllegalMove as the reply means that the agent's host refused to sign what it said.
        """
        turn = self.turn
        try:
            if isinstance(reply, IllegalMove):
                raise reply
            if isinstance(reply, Envelope):
                self._submit_signed(referee, reply)
            else:
                referee.move(turn.seating.seat, turn.turn, reply, notes=self._notes())
        except IllegalMove as refusal:
            if self.refused(refusal, None if refusal is reply else reply):
                return False
            because = IllegalMove(f"its action was refused: {self.turn.refusal}")
            self._default(referee, cast(DefaultReason, self.cause), because)
        turn.seating.attached.clear()
        return True

    def _submit_signed(self, referee: Referee, envelope: Envelope) -> None:
        try:
            referee.signed_move(self.turn.seat, self.turn.turn, envelope, self._notes())
        except IllegalMove as refusal:
            if refusal.kind != "rules" or envelope.opening is None:
                raise
            action = parse_canonical(from_base64url(envelope.opening))["action"]
            raise classify_refusal(str(refusal), action, self.turn.action_schema) from None

    def give_up(self, referee: Referee, failure: NoAnswer | TimeoutError) -> None:
        """Make the default move for an agent that failed or was late."""
        if isinstance(failure, NoAnswer):
            self.turn.attach("failure", str(failure))
            self._default(referee, failure.cause, failure)
        else:
            self._default(referee, "timeout", TimeoutError("it gave no answer in time"))
        self.turn.seating.attached.clear()

    def _default(self, referee: Referee, reason: DefaultReason, cause: Exception) -> None:
        """Make the default move.

        The cause may quote the seat, so it is logged as an exception, whose text a server's log
        leaves out.
        """
        seat, turn = self.turn.seat, self.turn.turn
        name = referee.chain.roster[seat]["name"]
        logger.warning("%s (seat %d) gets the default in turn %d: %s", name, seat, turn, cause)
        referee.default(seat, turn, reason, self._notes())
