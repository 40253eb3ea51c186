"""Taking turns to offer, accept, pass or quit, for any game whose deals settle a list of issues."""

from abc import abstractmethod
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from pydantic import Field

from arena.core.data import Json, JsonObject
from arena.core.draws import Draws
from arena.core.errors import IllegalMove, quoted
from arena.core.mechanism import Mechanism, Params, Settlement, Share
from arena.core.schemas import closed_object
from arena.core.talk import Talk, message_schema, read_message
from arena.economics.issues import Agenda, Choices


class ProtocolParams(Params):
    rounds: int
    talk: bool = Field(default=True, description="Whether a move may carry a message.")
    history: int = Field(
        default=6, ge=1, le=200, description="How many past moves and messages a view holds."
    )


P = TypeVar("P", bound=ProtocolParams)
V = TypeVar("V")


class Action(NamedTuple):
    kind: str
    choices: Choices | None
    message: str


class Offer(NamedTuple):
    choices: Choices
    shown: JsonObject


@dataclass
class Bargaining:
    talk: Talk
    history: deque[JsonObject]
    moves: int = 0
    standing: Offer | None = None
    faced: Offer | None = None
    """The offer that stood when the last move was made."""
    ended: str | None = None


_KEYS = {
    "offer": {"type", "deal", "message"},
    "accept": {"type", "offer", "message"},
    "pass": {"type", "message"},
    "quit": {"type", "message"},
}


class OfferProtocol(Mechanism[P, V, Bargaining, Action]):
    claims = frozenset({"individual_rationality"})
    silence = "the seat passes, which refuses any standing offer"
    moves_are_open = True

    agenda: Agenda
    last_move: int
    first_mover = 0

    @abstractmethod
    def round_of(self, move: int) -> int:
        """Moves and rounds count from 1."""

    def round_settled_by(self, move: int) -> int:
        """The round that a match is discounted for, if this move ends it."""
        return self.round_of(move)

    def _mover(self, move: int) -> int:
        return (self.first_mover + move - 1) % self.seats

    def how_to_move(self) -> str:
        talk = ' Any action may carry a "message", which binds nobody.' if self.params.talk else ""
        return (
            'Send {"type": "offer", "deal": {...}} to make an offer, which binds you if it is '
            'accepted; {"type": "accept", "offer": N} to accept the standing offer by its number; '
            '{"type": "pass"} to refuse it and offer nothing; or {"type": "quit"} to end with no '
            f"deal.{talk}"
        )

    def start(self, values: Sequence[V | None], draws: Draws) -> Bargaining:
        return Bargaining(Talk(self.params.history), deque(maxlen=self.params.history))

    def actors(self, state: Bargaining) -> Sequence[int]:
        return () if state.ended else (self._mover(state.moves + 1),)

    def view(self, state: Bargaining, seat: int) -> JsonObject:
        return {
            "round": self.round_of(state.moves + 1),
            "rounds": self.params.rounds,
            "standing_offer": state.standing and state.standing.shown,
            "history": list(state.history),
            "messages": state.talk.heard_by(seat),
        }

    def action_schema(self, seat: int, view: JsonObject) -> JsonObject:
        talk = {"message": message_schema("Heard by the other seat.")} if self.params.talk else {}
        forms: dict[str, JsonObject] = {"offer": {"deal": self.agenda.schema}}
        if view["standing_offer"]:
            number = view["standing_offer"]["offer"]
            forms["accept"] = {"offer": {"type": "integer", "const": number}}
        return {
            "type": "object",
            "anyOf": [
                closed_object({"type": {"type": "string", "const": kind}, **fields}, **talk)
                for kind, fields in {**forms, "pass": {}, "quit": {}}.items()
            ],
        }

    def example_action(self, seat: int, view: JsonObject) -> JsonObject:
        return {"type": "offer", "deal": self.agenda.deal([0] * len(self.agenda.issues))}

    def default_action(self, state: Bargaining, seat: int) -> JsonObject:
        return {"type": "pass"}

    def read(self, state: Bargaining, seat: int, action: JsonObject) -> Action:
        kind, message = action.get("type"), action.get("message", "")
        if type(kind) is not str or kind not in _KEYS:
            raise IllegalMove(f'"type" must be one of {", ".join(_KEYS)}, not {quoted(kind)}')
        if not action.keys() <= _KEYS[kind]:
            raise IllegalMove(f"{kind} takes only these keys: {', '.join(sorted(_KEYS[kind]))}")
        if type(message) is not str:
            raise IllegalMove("a message is a string")
        if message and not self.params.talk:
            raise IllegalMove("this match has no talk; leave the message out")
        choices = None
        if kind == "offer":
            choices = self.agenda.choices(action.get("deal"))
        elif kind == "accept":
            choices = self._accepted(state, action.get("offer"))
        return Action(kind, choices, read_message(message))

    @staticmethod
    def _accepted(state: Bargaining, number: Json) -> Choices:
        if state.standing is None:
            raise IllegalMove("no offer stands; make one, pass or quit")
        standing = state.standing.shown["offer"]
        if type(number) is not int or number != standing:
            instead = f'{{"type": "accept", "offer": {standing}}}'
            raise IllegalMove(f"only the standing offer can be accepted: {instead}")
        return state.standing.choices

    def apply(self, state: Bargaining, actions: Mapping[int, Action], draws: Draws) -> None:
        ((seat, (kind, choices, message)),) = actions.items()
        state.talk.say(seat, message, round=self.round_of(state.moves + 1))
        state.moves += 1
        state.faced, state.standing = state.standing, None
        move: JsonObject = {"seat": seat, "type": kind}
        if kind == "offer" and choices is not None:
            move["deal"] = deal = self.agenda.deal(choices)
            state.standing = Offer(choices, {"offer": state.moves, "seat": seat, "deal": deal})
        state.history.append(move)
        if kind in ("accept", "quit"):
            state.ended = "agreement" if kind == "accept" else "walked_away"
        elif state.moves == self.last_move:
            state.ended = "out_of_rounds"

    def _ending(self, state: Bargaining, ended: str | None) -> Settlement:
        deal = state.faced.shown["deal"] if state.faced and ended == "agreement" else None
        last_round = self.round_settled_by(state.moves)
        return Settlement(summary={"ended": ended, "deal": deal, "round": last_round})

    def settle(self, state: Bargaining) -> Settlement:
        return self._ending(state, state.ended)

    def last_move_alternatives(
        self, state: Bargaining, seat: int, draws: Draws
    ) -> Iterable[tuple[JsonObject, Share]]:
        if seat != self._mover(state.moves):
            return
        yield {"type": "quit"}, self._ending(state, "walked_away").share(seat)
        if state.faced:
            accept = {"type": "accept", "offer": state.faced.shown["offer"]}
            yield accept, self._ending(state, "agreement").share(seat)

    def terms(self, deal: Json) -> Mapping[str, str]:
        return {
            issue.name: f"{issue.written(choice)} {issue.unit}".strip()
            for issue, choice in zip(self.agenda.issues, self.agenda.choices(deal), strict=True)
        }
