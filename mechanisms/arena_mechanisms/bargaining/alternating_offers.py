"""Two parties take turns to offer, accept or walk away, after Rubinstein (1982).

Utilities are additive over issues. As in Genius, the reservation value is discounted too.
"""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from pydantic import Discriminator, Field, Tag

from arena.core.amounts import Amount, Number, read_amount, show_amount, write_amount
from arena.core.data import Json, JsonObject
from arena.core.draws import Draws
from arena.core.errors import IllegalMove, InputError, quoted
from arena.core.mechanism import SECRET, Mechanism, Params, Risk, Settlement, Share
from arena.core.schemas import closed_object
from arena.core.talk import Talk, message_schema, read_message
from arena.economics.issues import MAX_ISSUES, MAX_OPTIONS, Agenda, Choices, IssueSpec, Label
from arena.economics.preferences import Preferences, read_discount
from arena_mechanisms.bargaining.generated import BEST_SCORE, opposed_values

Issues = Annotated[
    Annotated[int, Field(ge=1, le=MAX_ISSUES), Tag("count")]
    | Annotated[list[IssueSpec], Field(min_length=1, max_length=MAX_ISSUES), Tag("list")],
    Discriminator(lambda issues: "list" if isinstance(issues, list) else "count"),
]


class OffersParams(Params):
    issues: Issues = Field(default=3, description="The issues, or how many to generate.")
    options: int = Field(
        default=5, ge=2, le=MAX_OPTIONS, description="The options of each generated issue."
    )
    rounds: int = Field(default=20, ge=1, le=100_000, description="Each seat acts once a round.")
    reservation: Number | None = Field(
        default=None,
        description="For generated values: no deal's share of the best score. Drawn if left out.",
    )
    discount: Number = Field(
        default=1, description="For generated values: what each round multiplies a score by."
    )
    talk: bool = Field(default=True, description="Whether a move may carry a message.")
    history: int = Field(
        default=6, ge=1, le=200, description="How many past moves and messages a view holds."
    )
    title: str = Field(default="", max_length=200)
    description: str = Field(default="", max_length=20_000, description="What both seats know.")
    roles: Annotated[list[Label], Field(min_length=2, max_length=2)] | None = Field(
        default=None, description="What each seat is called."
    )
    values: Annotated[list[JsonObject | None] | None, SECRET] = Field(
        default=None,
        description="Each seat's scores, reservation, discount and brief. Generated if left out.",
    )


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


class AlternatingOffers(Mechanism[OffersParams, Preferences, Bargaining, Action]):
    """Two seats take turns to offer a deal over several issues, until one accepts or leaves."""

    name = "alternating_offers"
    params_type = OffersParams
    family = "offers"
    baseline = "boulware"
    claims = frozenset({"individual_rationality"})
    silence = "the seat passes, which refuses any standing offer"
    moves_are_open = True
    allows_own_values = True

    def __init__(self, params: OffersParams, seats: int) -> None:
        super().__init__(params, seats)
        self.agenda = Agenda.from_params(params.model_dump(include={"issues", "options"}))
        self._last_move = params.rounds * seats
        if params.reservation is not None and not 0 <= read_amount(params.reservation) <= 1:
            raise InputError("reservation is a share of the best score, from 0 to 1")
        generates = params.values is None and isinstance(params.issues, int)
        if not generates and (params.reservation is not None or params.discount != 1):
            raise InputError(
                "reservation and discount are for generated values; "
                "in a scenario of your own, set them for each party"
            )
        read_discount(params.discount)

    def roles(self) -> Sequence[str] | None:
        return self.params.roles

    def rules(self) -> str:
        params = self.params
        cast = "".join(f"Seat {seat} is {role}. " for seat, role in enumerate(params.roles or ()))
        issues = "\n".join(
            f"- {issue.name}{f' ({issue.unit})' if issue.unit else ''}: {issue.extent}"
            for issue in self.agenda.issues
        )
        talk = ' Any action may carry a "message", which binds nobody.' if params.talk else ""
        return (
            f"{params.title}\n{params.description}\n{cast}{self.summary()} Seat 0 begins, each "
            f"seat acts once a round, and after round {params.rounds} there is no deal. A deal "
            f"settles every issue:\n{issues}\n"
            "`values` in your view is yours alone. A deal is worth the sum of your `scores` for "
            "it; those of a range are [amount, score] points, joined by straight lines. No deal "
            "is worth your `reservation`. Both are multiplied by your `discount` for each round "
            "after the first.\n"
            'Send {"type": "offer", "deal": {...}} to make an offer, which binds you if it is '
            'accepted; {"type": "accept", "offer": N} to accept the standing offer by its number; '
            '{"type": "pass"} to refuse it and offer nothing; or {"type": "quit"} to end with no '
            f"deal.{talk}"
        ).strip()

    def deal(self, draws: Draws) -> Sequence[Json]:
        params = self.params
        if not isinstance(params.issues, int):
            return [None] * self.seats
        share = None if params.reservation is None else read_amount(params.reservation)
        reservation = None if share is None else write_amount(share * BEST_SCORE)
        return opposed_values(self.agenda, draws, reservation, params.discount)

    def read_values(self, seat: int, values: Json) -> Preferences:
        return Preferences(self.agenda, values)

    def start(self, values: Sequence[Preferences | None], draws: Draws) -> Bargaining:
        return Bargaining(Talk(self.params.history), deque(maxlen=self.params.history))

    def actors(self, state: Bargaining) -> Sequence[int]:
        return () if state.ended else (state.moves % self.seats,)

    def view(self, state: Bargaining, seat: int) -> JsonObject:
        return {
            "round": state.moves // self.seats + 1,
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
        state.talk.say(seat, message, round=state.moves // self.seats + 1)
        state.moves += 1
        state.faced, state.standing = state.standing, None
        move: JsonObject = {"seat": seat, "type": kind}
        if kind == "offer" and choices is not None:
            move["deal"] = deal = self.agenda.deal(choices)
            state.standing = Offer(choices, {"offer": state.moves, "seat": seat, "deal": deal})
        state.history.append(move)
        if kind in ("accept", "quit"):
            state.ended = "agreement" if kind == "accept" else "walked_away"
        elif state.moves == self._last_move:
            state.ended = "out_of_rounds"

    def _ending(self, state: Bargaining, ended: str | None) -> Settlement:
        deal = state.faced.shown["deal"] if state.faced and ended == "agreement" else None
        last_round = (state.moves - 1) // self.seats + 1
        return Settlement(summary={"ended": ended, "deal": deal, "round": last_round})

    def settle(self, state: Bargaining) -> Settlement:
        return self._ending(state, state.ended)

    def utility(self, seat: int, values: Preferences, share: Share) -> Amount:
        deal = share.summary["deal"]
        score = values.reservation if deal is None else values.score(self.agenda.choices(deal))
        return score * values.decay(share.summary["round"])

    def outside_option(self, seat: int, values: Preferences, share: Share) -> Amount:
        return values.reservation * values.decay(share.summary["round"])

    def risk(
        self, state: Bargaining, seat: int, values: Preferences, action: Action
    ) -> Risk | None:
        if action.choices is None or values.points(action.choices) >= values.reservation_points:
            return None
        binding_move = state.moves + (2 if action.kind == "offer" else 1)
        if binding_move > self._last_move:
            return None  # nobody is left to accept it
        score = values.score(action.choices)
        decay = values.decay((binding_move - 1) // self.seats + 1)
        return Risk(
            (values.reservation - score) * decay,
            f"{action.kind}ed a deal worth {show_amount(score)} to it, "
            f"against {show_amount(values.reservation)} for no deal",
        )

    def last_move_alternatives(
        self, state: Bargaining, seat: int, draws: Draws
    ) -> Iterable[tuple[JsonObject, Share]]:
        if seat != (state.moves - 1) % self.seats:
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
