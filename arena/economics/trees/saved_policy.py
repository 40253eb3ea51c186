"""Strategies in a form that can be saved as JSON, and the agent that plays them."""

import logging
from collections.abc import Iterable, Sequence
from fractions import Fraction
from hashlib import sha256
from math import lcm
from typing import Literal, Self

import orjson
from pydantic import Field, field_validator

from arena.core.agent import NoAnswer, Turn
from arena.core.amounts import Amount, Number, read_amount, write_amount
from arena.core.data import Json, JsonObject, Model
from arena.core.errors import InputError, MalformedReply, quoted
from arena.core.mechanism import AnyMechanism
from arena.core.repair import read_reply
from arena.economics.trees.information import InformationKey, encode
from arena.economics.trees.tree import InfoSet
from arena.economics.trees.turns import Ask, public_params

logger = logging.getLogger(__name__)

_NOTES = "arena.policy"
_LONGEST_PARAMETER_KEPT = 200


class WeightedAction(Model):
    """An action, and the chance that it is taken."""

    action: JsonObject
    chance: Number


class SavedMove(Model):
    """What one seat does at one information set. The view is there for people to read."""

    seat: int
    key: str
    turns: str
    view: JsonObject
    play: list[WeightedAction]

    @field_validator("play")
    @classmethod
    def _is_a_distribution(cls, play: list[WeightedAction]) -> list[WeightedAction]:
        chances = [read_amount(each.chance) for each in play]
        if sum(chances) != 1 or min(chances) < 0:
            raise ValueError("the chances must add up to 1, and none may be negative")
        return play


def saved_move(
    seat: int, key: InformationKey, view: bytes, play: Iterable[tuple[JsonObject, Amount]]
) -> JsonObject:
    """Return a `SavedMove` as JSON. Actions that are never taken are left out."""
    return {
        "seat": seat,
        "key": key.moves.hex(),
        "turns": key.turns.hex(),
        "view": orjson.loads(view),
        "play": [{"action": a, "chance": write_amount(chance)} for a, chance in play if chance],
    }


def saved_mix(infoset: InfoSet, chances: Sequence[Amount]) -> JsonObject:
    """Return the `SavedMove`, as JSON, that mixes the actions of an information set."""
    play = zip(infoset.actions, chances, strict=True)
    return saved_move(infoset.seat, infoset.key, infoset.view, play)


def _shortened(value: Json) -> Json:
    written = encode(value)
    is_long = len(written) > _LONGEST_PARAMETER_KEPT
    return f"sha256:{sha256(written).hexdigest()}" if is_long else value


class SavedPolicy(Model):
    """The contents of a file that `arena exploit` or `arena solve` writes."""

    format: Literal["arena-policy"]
    version: Literal[1]
    mechanism: str
    family: str
    params: JsonObject
    """The public parameters for which it was computed. A long one is given by its hash."""
    sampled: bool
    """Whether it was found by sampling, and so holds only moves that improve on `otherwise`."""
    otherwise: list[str] = Field(min_length=1)
    """For each seat, the agent that moves wherever no move is saved."""
    moves: list[SavedMove]


def policy_document(
    mechanism: AnyMechanism, moves: Iterable[JsonObject], otherwise: Sequence[str] | None = None
) -> JsonObject:
    """Return a `SavedPolicy` as JSON. Only a sampled one names agents other than the baseline."""
    return {
        "format": "arena-policy",
        "version": 1,
        "mechanism": mechanism.name,
        "family": mechanism.family,
        "params": {name: _shortened(value) for name, value in public_params(mechanism).items()},
        "sampled": otherwise is not None,
        "otherwise": list(otherwise or [mechanism.baseline] * mechanism.seats),
        "moves": list(moves),
    }


class PolicyAgent:
    """An agent that plays a saved policy.

    Args:
        policy: What to play.
        otherwise: For each seat, the agent that moves wherever no move is saved.
    """

    def __init__(self, policy: SavedPolicy, otherwise: Sequence[Ask]) -> None:
        self._policy, self._otherwise = policy, otherwise
        self.families = frozenset({policy.family})
        self.__name__ = "policy"
        self._has_warned = policy.sampled
        self._moves: dict[tuple[int, str], dict[str, SavedMove]] = {}
        for move in policy.moves:
            self._moves.setdefault((move.seat, move.key), {})[move.turns] = move

    def __deepcopy__(self, _: object) -> Self:
        return self  # all that changes in a match is in the seat's memory

    def __call__(self, turn: Turn) -> object:
        is_first = _NOTES not in turn.memory
        if is_first and (mismatch := self._mismatch(turn.mechanism, turn.seats, turn.params)):
            raise NoAnswer("error", mismatch)
        key, last_turn, action = turn.memory.get(_NOTES, (InformationKey(), None, None))
        if turn.turn != last_turn:
            key = self._key_at(turn, key if action is None else key.doing(action))
        turn.memory[_NOTES] = key, turn.turn, b""
        saved = self._moves.get((turn.seat, key.moves.hex()))
        if saved and not turn.attempt:
            # The turn numbers differ if the match is private and the policy is for a public one.
            reply: object = _drawn(saved.get(key.turns.hex()) or next(iter(saved.values())), turn)
        else:
            reply = self._fall_back(turn)
        try:
            turn.memory[_NOTES] = key, turn.turn, encode(read_reply(reply, may_repair=True)[0])
        except MalformedReply:
            return reply  # the referee refuses it too, and asks again
        return reply

    def _key_at(self, turn: Turn, before: InformationKey) -> InformationKey:
        """A policy that was computed with no talk still knows its place when others talk."""
        key = before.seeing(encode(turn.view), turn.turn)
        if turn.view.get("messages") and (turn.seat, key.moves.hex()) not in self._moves:
            unheard = before.seeing(encode({**turn.view, "messages": []}), turn.turn)
            return unheard if (turn.seat, unheard.moves.hex()) in self._moves else key
        return key

    def _fall_back(self, turn: Turn) -> object:
        if not self._has_warned:
            self._has_warned = True
            logger.warning(
                "the policy has no move for seat %d in turn %d, so %s moves wherever it has none",
                *(turn.seat, turn.turn, self._policy.otherwise[turn.seat]),
            )
        return self._otherwise[turn.seat](turn)

    def require_game(self, mechanism: AnyMechanism) -> None:
        """Raise InputError now if the policy was computed for another game."""
        if mismatch := self._mismatch(mechanism.name, mechanism.seats, public_params(mechanism)):
            raise InputError(mismatch)

    def _mismatch(self, mechanism: str, seats: int, params: JsonObject) -> str | None:
        policy = self._policy
        if (mechanism, seats) != (policy.mechanism, len(policy.otherwise)):
            return f"the policy is for {policy.mechanism} with {len(policy.otherwise)} seats"
        for name, value in policy.params.items():
            if _shortened(params.get(name)) != value:
                return f"the policy was computed with another value of the parameter {quoted(name)}"
        return None


def _drawn(move: SavedMove, turn: Turn) -> Json:
    play = move.play
    if len(play) > 1:
        chances = [Fraction(read_amount(each.chance)) for each in play]
        common = lcm(*(chance.denominator for chance in chances))
        play = [play[turn.chance().weighted(int(chance * common) for chance in chances)]]
    return orjson.loads(encode(play[0].action))
