"""Seats that the server fills by calling someone's A2A agent."""

import asyncio
import logging
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from arena.client.a2a_agent import A2AAgent, Target
from arena.client.addresses import AddressGuard
from arena.client.handshake import Handshake
from arena.core.agent import NoAnswer, Turn
from arena.core.errors import InputError, Unavailable
from arena.referee.attempts import Attempts
from arena.referee.referee import Referee, RulesFailed
from arena.referee.table import Table
from arena.server.live import LiveMatch
from arena.server.service import Service
from arena.store.description import describe

logger = logging.getLogger(__name__)

_IDLE_S = 30
_RETRY_S = 1


class Envoys:
    """With no guard, this process calls nobody."""

    def __init__(self, service: Service, guard: AddressGuard | None) -> None:
        self._service, self._store, self._guard = service, service.store, guard

    async def check_targets(self, targets: Iterable[Target]) -> None:
        """Refuse at once what the guard would refuse at every call."""
        if self._guard is None:
            raise InputError("this arena calls no URLs")
        for host in {urlsplit(target.url).hostname or "" for target in targets}:
            await self._guard.resolve(host)

    async def remember(self, match_id: str, targets: Mapping[int, Target]) -> None:
        if targets:
            await asyncio.to_thread(self._store.keep_calls, match_id, targets)

    async def resume(self) -> None:
        for match_id, seat, target in (
            await asyncio.to_thread(self._store.calls) if self._guard else ()
        ):
            self.send(match_id, {seat: Target(*target)})

    def send(self, match_id: str, targets: Mapping[int, Target]) -> None:
        for seat, target in targets.items():
            self._service.hall.in_background(self._attend(match_id, seat, target))

    async def _attend(self, match_id: str, seat: int, target: Target) -> None:
        agent = A2AAgent(target, self._guard, self._store.secret("context", match_id).encode())
        try:
            while True:
                with suppress(Unavailable, RulesFailed):
                    if live := await self._service.hall.find(match_id):
                        await self._play(live, match_id, seat, agent)
                    return
                await asyncio.sleep(_RETRY_S)
        except Exception:
            logger.exception("seat %d of %s is no longer called", seat, match_id)
        finally:
            await agent.close()

    async def _play(self, live: LiveMatch, match_id: str, seat: int, agent: A2AAgent) -> None:
        async with live.settled() as referee:
            shake = Handshake(agent, seat, referee.chain, live.change)
        tables: dict[Referee, Table] = {}  # the referee is replaced after a failed write
        if seat not in referee.chain.roster and not referee.chain.ending:
            await shake.join(
                await asyncio.to_thread(describe, self._store, match_id, self._service.find)
            )
        while not referee.chain.ending:
            async with live.settled() as referee:
                is_awaited, turn = referee.awaits(seat), None
                if is_awaited and referee.step == "move":
                    tables = {referee: tables.get(referee) or Table(referee, {})}
                    turn = tables[referee].turn_for(seat)
            if turn:
                await _take_turn(live, agent, turn)
            elif is_awaited:
                await shake.reveal(referee.chain.close)
            elif not referee.chain.ending:
                await live.next_change(_IDLE_S)
        if seat in referee.chain.keys:
            async with live.settled():  # the ending is durable once the match is free again
                lines = await asyncio.to_thread(self._store.lines, match_id)
            await shake.hand_over(lines)


async def _take_turn(live: LiveMatch, agent: A2AAgent, turn: Turn) -> None:
    attempts, is_done = Attempts(turn), False
    answer: object = None

    def hand_in(referee: Referee) -> None:
        nonlocal is_done
        is_done = True
        if referee.turn != turn.turn or not referee.awaits(turn.seat):
            return
        if isinstance(answer, NoAnswer | TimeoutError):
            attempts.give_up(referee, answer)
        else:
            is_done = attempts.submit(referee, answer)

    while not is_done:
        try:
            answer = await asyncio.wait_for(agent(attempts.turn), live.deadline - time.time())
        except (NoAnswer, TimeoutError) as failure:
            answer = failure
        await live.change(hand_in)
