"""Keeps the time of seats that think at once. Each is charged only for its own thinking."""

import time
from typing import Any

from arena.core.agent import Agent, Turn
from arena.referee.agents.answers import Answer
from arena.referee.agents.player import start_agent

_STEPS = 10
_SHORTEST_STEP_S, _LONGEST_STEP_S = 0.01, 0.5


class Deadlines:
    """The clocks of one turn. A seat's clock runs only while its agent is being asked.

    A function in this process can keep every other thread from running, this one included. So
    time is counted in short steps, and a step that took far too long is charged to nobody. The
    function that did it is still late, by the processor time that it used.
    """

    def __init__(self, timeout_s: float) -> None:
        self._timeout_s = timeout_s
        self._step_s = min(max(timeout_s / _STEPS, _SHORTEST_STEP_S), _LONGEST_STEP_S)
        self._spent: dict[int, float] = {}
        self._asked: dict[int, tuple[Answer, list[float]]] = {}
        self._looked: dict[int, float] = {}
        """For each seat whose clock is running, when it was last read."""

    def ask(self, agent: Agent, turn: Turn) -> None:
        """Start an agent on its turn, and start or resume its clock."""
        seat, pauses = turn.seating.seat, turn.seating.pauses
        if seat not in self._spent:
            self._spent[seat] = 0
            pauses.clear()
        self._asked[seat] = start_agent(agent, turn), pauses
        self._looked[seat] = time.monotonic()

    def _left_s(self, seat: int) -> float:
        return self._timeout_s + sum(self._asked[seat][1]) - self._spent[seat]

    def reply_of(self, seat: int) -> Any:
        """Wait for a seat's reply.

        Raises NoAnswer if it failed, and TimeoutError if it was late.
        """
        answer = self._asked[seat][0]
        while seat in self._looked:
            answer.wait(min(self._step_s, *map(self._left_s, self._looked)))
            self._read_clocks()
        if answer.cancelled() or answer.cpu_s > self._timeout_s:
            raise TimeoutError
        return answer.result()

    def _read_clocks(self) -> None:
        now = time.monotonic()
        for seat, looked in list(self._looked.items()):
            answer = self._asked[seat][0]
            self._spent[seat] += min(now - looked, 2 * self._step_s)
            self._looked[seat] = now
            if self._left_s(seat) <= 0:
                answer.cancel()
            if answer.done():
                del self._looked[seat]

    def cancel(self) -> None:
        """Stop every agent that is still thinking."""
        for seat in self._looked:
            self._asked[seat][0].cancel()
