"""One play of a mechanism: whose turn it is, what has been sent, and how it came out."""

from collections.abc import Sequence
from typing import Any

from arena.core.amounts import read_amount, write_amount
from arena.core.data import Json, JsonObject, exact
from arena.core.draws import Draws
from arena.core.errors import IllegalMove, InputError
from arena.core.mechanism import AnyMechanism, Settlement, Share


class Game:
    """Steps a mechanism. `written_values` holds None for a seat whose values are not known."""

    def __init__(
        self, mechanism: AnyMechanism, written_values: Sequence[Json], draws: Draws
    ) -> None:
        self.mechanism = mechanism
        self.draws = draws
        self.written_values = written_values
        self.values = [
            None if values is None else mechanism.read_values(seat, values)
            for seat, values in enumerate(written_values)
        ]
        self.state = mechanism.start(self.values, draws)
        self.turn = 1
        self.actors = mechanism.actors(self.state)
        self.sent: dict[int, Any] = {}
        self.last_actions: dict[int, Any] = {}

    def view(self, seat: int) -> JsonObject:
        return {**self.mechanism.view(self.state, seat), "values": self.written_values[seat]}

    def read(self, seat: int, action: Json) -> Any:
        """The mechanism's own form of a legal action."""
        if type(action) is not dict:
            raise IllegalMove("an action is a JSON object")
        try:
            return self.mechanism.read(self.state, seat, action)
        except InputError as error:
            raise IllegalMove(str(error)) from None

    def default(self, seat: int) -> Any:
        return self.mechanism.read(
            self.state, seat, self.mechanism.default_action(self.state, seat)
        )

    def act(self, seat: int, action: Any) -> None:
        """Take what `read` or `default` gave. The turn ends once every actor has acted."""
        self.sent[seat] = action
        if len(self.sent) == len(self.actors):
            # The order of arrival must not reach the rules.
            actions = {actor: self.sent[actor] for actor in self.actors}
            self.mechanism.apply(self.state, actions, self.draws)
            self.last_actions, self.sent = self.sent, {}
            self.turn += 1
            self.actors = self.mechanism.actors(self.state)

    def outcome(self) -> JsonObject:
        """The whole result, as a transcript holds it."""
        settlement: Settlement = self.mechanism.settle(self.state)
        utilities: list[Json] = [None] * len(self.values)
        outside_options: list[Json] = [None] * len(self.values)
        for seat, values in enumerate(self.values):
            if values is not None:
                share = settlement.share(seat)
                utilities[seat] = write_amount(self.mechanism.utility(seat, values, share))
                outside = self.mechanism.outside_option(seat, values, share)
                outside_options[seat] = write_amount(outside)
        payments = settlement.payments
        return {
            "allocation": exact(settlement.allocation),
            "payments": None if payments is None else [write_amount(paid) for paid in payments],
            "summary": exact(settlement.summary),
            "utilities": utilities,
            "outside_options": outside_options,
            "metrics": exact(self.mechanism.metrics(self.state, self.values)),
        }


def seat_result(outcome: JsonObject, seat: int) -> JsonObject:
    """The part of an outcome that one seat may see in a private match."""
    return {
        "allocation": outcome["allocation"] and outcome["allocation"][seat],
        "payment": outcome["payments"] and outcome["payments"][seat],
        "summary": outcome["summary"],
        "utility": outcome["utilities"][seat],
        "outside_option": outcome["outside_options"][seat],
    }


def share_in(result: JsonObject) -> Share:
    payment = None if result["payment"] is None else read_amount(result["payment"])
    return Share(result["allocation"], payment, result["summary"])
