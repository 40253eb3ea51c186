"""Seats that the server fills by calling someone's A2A agent."""

import asyncio
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

from arena.client.outbound.a2a_agent import A2AAgent, Target
from arena.client.outbound.addresses import AddressGuard
from arena.client.outbound.handshake import Handshake
from arena.core.agent import NoAnswer, Turn
from arena.core.errors import InputError
from arena.referee.attempts import RefereedAttempts
from arena.referee.referee import Referee, RulesFailed
from arena.referee.runner import MatchRunner
from arena.server.matches.live import Change, LiveMatch
from arena.server.matches.replica import retry_while_unavailable
from arena.server.operations.service import Service
from arena.store.batch import Job
from arena.store.description import describe

_CALLING = "calls"
_IDLE_S = 30


class OutboundAgentRunner:
    """A match's calls are a duty, so one server makes them. With no guard, it calls nobody."""

    def __init__(self, service: Service, guard: AddressGuard | None) -> None:
        self._service, self._store, self._guard = service, service.store, guard

    async def check_targets(self, targets: Iterable[Target]) -> None:
        """Refuse at once what the guard would refuse at every call."""
        if self._guard is None:
            raise InputError("this arena calls no URLs")
        for host in {urlsplit(target.url).hostname or "" for target in targets}:
            await self._guard.resolve(host)

    def duty(self, match_id: str, targets: Mapping[int, Target]) -> Job | None:
        details = {str(seat): list(target) for seat, target in targets.items()}
        return (
            self._service.manager.replica.new_job(match_id, _CALLING, details) if targets else None
        )

    async def resume(self) -> None:
        if self._guard:
            self._service.manager.replica.register_handler(_CALLING, self._attend_all)

    async def _attend_all(self, duty: Job) -> None:
        async with asyncio.TaskGroup() as outbound:
            for seat, target in duty.details.items():
                outbound.create_task(self._attend(duty.id, int(seat), Target(*target)))

    async def _attend(self, match_id: str, seat: int, target: Target) -> None:
        key = await retry_while_unavailable(
            partial(asyncio.to_thread, self._store.key_of, match_id)
        )
        agent = A2AAgent(target, self._guard, self._store.secret("context", match_id, key).encode())
        try:
            await retry_while_unavailable(partial(self._see_through, match_id, seat, agent))
        finally:
            await agent.close()

    async def _see_through(self, match_id: str, seat: int, agent: A2AAgent) -> None:
        manager = self._service.manager
        await manager.sync()
        live = await manager.find(match_id) or manager.ended(match_id)
        async with live.settled() as referee:
            shake = Handshake(agent, seat, referee.chain, partial(_change, live))
            must_join = seat not in referee.chain.roster and not referee.chain.ending
        if must_join:
            description = await asyncio.to_thread(
                describe, self._store, match_id, self._service.find
            )
            with suppress(InputError):  # the match has expired, or the join was stored after all
                await shake.join(description)
        if seat in (await _play(live, shake)).chain.keys:
            await shake.hand_over(await asyncio.to_thread(self._store.lines, match_id))


async def _change(live: LiveMatch, act: Change) -> None:
    """An agent's answer is kept while the database is away."""
    with suppress(RulesFailed):
        await retry_while_unavailable(partial(live.change, act))


async def _play(live: LiveMatch, shake: Handshake) -> Referee:
    """Returns once the match is over."""
    tables: dict[Referee, MatchRunner] = {}  # the referee is replaced after a failed write
    turn: Turn | None = None

    def prepare(referee: Referee) -> None:
        nonlocal tables, turn
        tables, turn = {referee: tables.get(referee) or MatchRunner(referee, {})}, None
        if referee.awaits(shake.seat) and referee.step == "move":
            turn = tables[referee].turn_for(shake.seat)

    while True:
        async with live.settled() as referee:
            if referee.chain.ending:
                return referee
            is_awaited, step = referee.awaits(shake.seat), referee.step
            close = referee.close_for(shake.seat) if is_awaited and step == "reveal" else None
        if not is_awaited:
            await live.next_change(_IDLE_S)
        elif step == "reveal":
            await shake.reveal(close)
        else:
            await _change(live, prepare)  # rules that fail to make a view abort the match
            if turn and not live.stored.is_over:
                await _take_turn(live, shake.agent, turn)


async def _take_turn(live: LiveMatch, agent: A2AAgent, turn: Turn) -> None:
    attempts, is_done = RefereedAttempts(turn), False

    def is_open(referee: Referee) -> bool:
        is_same_step = referee.turn_of(turn.seat) == turn.turn and referee.step == "move"
        return is_same_step and referee.awaits(turn.seat)

    async def until_closed() -> None:
        while True:
            async with live.settled() as referee:
                if not is_open(referee):
                    return
            await live.next_change(_IDLE_S)

    def hand_in(answer: object, referee: Referee) -> None:
        nonlocal is_done
        is_done = True
        if is_open(referee) and isinstance(answer, NoAnswer | TimeoutError):
            attempts.give_up(referee, answer)
        elif is_open(referee):
            is_done = attempts.submit(referee, answer)

    while not is_done:
        # The deadline is not kept here, since an outage moves it.
        asking = asyncio.create_task(_ask(agent, attempts.turn))
        closing = asyncio.create_task(retry_while_unavailable(until_closed))
        try:
            await asyncio.wait([asking, closing], return_when=asyncio.FIRST_COMPLETED)
        finally:
            is_answered = not asking.cancel()
            closing.cancel()
        if not is_answered:
            return
        await _change(live, partial(hand_in, asking.result()))


async def _ask(agent: A2AAgent, turn: Turn) -> object:
    try:
        return await agent(turn)
    except (NoAnswer, TimeoutError) as failure:
        return failure
