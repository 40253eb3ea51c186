"""Seats whose agents run in this process."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any, NamedTuple

import orjson

from arena.core.agent import MAX_ATTEMPTS, Seating, Turn
from arena.core.data import JsonObject
from arena.core.errors import IllegalMove
from arena.core.mechanism import AnyMechanism
from arena.ledger.formats import DefaultReason
from arena.referee.agents import AgentFailed, Player, start_agent
from arena.referee.referee import Referee
from arena.referee.user_code import describe_failure

logger = logging.getLogger(__name__)


class _Forms(NamedTuple):
    mechanism: AnyMechanism
    seat: int
    view: bytes

    @property
    def action_schema(self) -> JsonObject:
        return self.mechanism.action_schema(self.seat, orjson.loads(self.view))

    @property
    def example_action(self) -> JsonObject:
        return self.mechanism.example_action(self.seat, orjson.loads(self.view))


def _call_here(player: Player, turn: Turn) -> Any:
    try:
        return player.agent(turn)
    except Exception as error:
        raise AgentFailed(describe_failure(error)) from error


def _wait_until(deadline: float, answer: Future[Any]) -> Any:
    try:
        return answer.result(max(deadline - time.monotonic(), 0))
    finally:
        answer.cancel()


class Table:
    """Asks the agents at hand for their moves, and gives the default to those that fail."""

    def __init__(self, referee: Referee, players: dict[int, Player]) -> None:
        self._referee = referee
        self._players = players
        self._seatings: dict[int, Seating] = {}
        self._timeout_s: float = referee.chain.opened["timeout_ms"] / 1000

    def play_out(self) -> None:
        while self.play_turn():
            pass

    def play_turn(self) -> bool:
        """Move for each of our seats that is awaited, and say whether there was one."""
        referee = self._referee
        deadline = time.monotonic() + self._timeout_s
        # Every agent is started before any is waited for: seats that act at once think at once.
        asked = [
            (turn := self._turn(seat), self._ask(turn, deadline))
            for seat in referee.awaited()
            if seat in self._players
        ]
        for turn, answer in asked:
            if not referee.chain.ending:
                self._take_answer(turn, answer, deadline)
        return bool(asked)

    def _ask(self, turn: Turn, deadline: float) -> Callable[[], Any]:
        player = self._players[turn.seating.seat]
        if player.is_builtin:
            return partial(_call_here, player, turn)
        return partial(_wait_until, deadline, start_agent(player.agent, turn))

    def _take_answer(self, turn: Turn, answer: Callable[[], Any], deadline: float) -> None:
        referee, seat = self._referee, turn.seating.seat
        reason: DefaultReason
        while True:
            try:
                referee.move(seat, turn.turn, answer())
                return
            except IllegalMove as refusal:
                if turn.attempt + 1 < MAX_ATTEMPTS:
                    turn = self._turn(seat)._replace(attempt=turn.attempt + 1, refusal=str(refusal))
                    answer = self._ask(turn, deadline)
                    continue
                reason, cause = "illegal", f"its action was refused: {refusal}"
            except AgentFailed as failure:
                reason, cause = "error", f"it raised {failure}"
            except TimeoutError:
                reason, cause = "timeout", f"it gave no answer in {self._timeout_s:g} s"
            name = self._players[seat].name
            logger.warning(
                "%s (seat %d) gets the default in turn %d: %s", name, seat, turn.turn, cause
            )
            referee.default(seat, turn.turn, reason)
            return

    def _turn(self, seat: int) -> Turn:
        game = self._referee.replay.game
        assert game is not None
        try:
            seating = self._seatings.get(seat) or self._seat(seat)
            # Through JSON, the agent gets what a remote one would, and nothing of the state itself.
            encoded = orjson.dumps(game.mechanism.view(game.state, seat))
        except Exception as error:
            self._referee.fail(error)
        view = orjson.loads(encoded)
        view["values"] = seating.values
        return Turn(seating, game.turn, view, _Forms(game.mechanism, seat, encoded))

    def _seat(self, seat: int) -> Seating:
        referee, mechanism = self._referee, self._referee.mechanism
        game = referee.replay.game
        assert game is not None
        params, values = orjson.loads(
            orjson.dumps([referee.chain.opened["params"], game.written_values[seat]])
        )
        self._seatings[seat] = Seating(
            mechanism.name,
            mechanism.family,
            seat,
            mechanism.seats,
            params,
            mechanism.rules(),
            values,
            chance_key=game.draws.private(f"agent/{seat}").block(),
        )
        return self._seatings[seat]
