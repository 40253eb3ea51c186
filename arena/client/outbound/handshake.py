"""The arena's calls to an outside agent other than for moves: joining, revealing and the result."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any, NamedTuple, TypeVar

from arena.client.outbound.a2a_agent import A2AAgent
from arena.core.agent import NoAnswer
from arena.core.data import JsonObject
from arena.core.errors import InputError
from arena.ledger.chain import Chain
from arena.ledger.disclosure import export
from arena.ledger.formats import DefaultReason
from arena.referee.referee import Referee
from arena.referee.seating import JoinRequest

logger = logging.getLogger(__name__)

T = TypeVar("T")

_LONGEST_WAIT_S = 10
_LATE = "it gave no answer in time"


class Handshake(NamedTuple):
    """Seats an outside agent, collects its reveals and gives it its transcript.

    `arena play` and a server both use it. `change` applies a function to the match's referee, which
    a server does under a lock and then stores.
    """

    agent: A2AAgent
    seat: int
    chain: Chain
    change: Callable[[Callable[[Referee], None]], Awaitable[object]]

    async def _call_or_none(self, work: Coroutine[Any, Any, T]) -> T | None:
        """Make one call with a time limit. A failure is logged, and gives None."""
        limit_s = min(self.chain.opened["timeout_ms"] / 1000 + 1, _LONGEST_WAIT_S)
        try:
            return await asyncio.wait_for(work, limit_s)
        except (NoAnswer, TimeoutError) as failure:
            logger.warning("seat %d: %s", self.seat, failure if str(failure) else _LATE)
            return None

    async def join(self, description: JsonObject) -> None:
        """Seat the agent. One that does not sign, or cannot be reached, gets an unsigned seat."""
        joiner = JoinRequest(self.agent.target.name, "called", self.seat)
        signed_join = await self._call_or_none(self.agent.sign_join(description, self.seat))

        def join(referee: Referee) -> None:
            try:
                referee.join(joiner._replace(signed_join=signed_join))
            except InputError:
                referee.join(joiner)

        await self.change(join)

    async def reveal(self, close: str | None) -> None:
        """Ask for the seat's nonce, or for the move that it held back."""
        envelope = await self._call_or_none(
            self.agent.reveal(self.chain.match_id, self.seat, close)
        )

        def reveal(referee: Referee) -> None:
            is_due = referee.step == "reveal" and referee.awaits(self.seat)
            if not is_due or referee.close_for(self.seat) != close:
                return
            turn = referee.turn_of(self.seat)
            reason: DefaultReason = "timeout"
            try:
                if envelope:
                    referee.signed_move(self.seat, turn, envelope)
                    return
            except InputError as refusal:
                logger.warning("seat %d: %s", self.seat, refusal)
                reason = "illegal"
            referee.default(self.seat, turn, reason)

        await self.change(reveal)

    async def hand_over(self, lines: Sequence[bytes]) -> None:
        """Send the agent its own seat's copy of the transcript."""
        copy = export(lines, self.seat)
        await self._call_or_none(self.agent.hand_over(self.chain.match_id, self.seat, copy))
