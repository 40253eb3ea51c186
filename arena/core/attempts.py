"""Counts an agent's tries at one move, for every way of calling an agent."""

from arena.core.agent import MAX_ATTEMPTS, Turn
from arena.core.data import Json, JsonObject
from arena.core.errors import IllegalMove, InputError, MalformedReply
from arena.core.repair import repair_form

_UNCLEAR = "no one clear action was read; say exactly what you do, with amounts in digits"


class Attempts:
    """The tries that an agent has at one move: after a refusal it is told why, and asked again.

    It calls nobody and waits for nothing, so that `play`, `join` and `host` can all use it.
    """

    __slots__ = ("last_kind", "refusals", "turn")

    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        """What to put to the agent next."""
        self.refusals: dict[str, int] = {}
        """How many replies were refused, by kind: "form", "rules" or "guard"."""
        self.last_kind: str | None = None

    @property
    def are_used_up(self) -> bool:
        return self.turn.attempt >= MAX_ATTEMPTS

    @property
    def cause(self) -> str:
        """Why the seat gets the default move, once its tries are used up."""
        return "malformed" if self.last_kind == "form" else "illegal"

    def refused(self, error: InputError, reply: object = None) -> bool:
        """Count a refusal, and say whether the agent may be asked again."""
        turn = self.turn
        self.last_kind = kind = error.kind if isinstance(error, IllegalMove) else "form"
        self.refusals[kind] = self.refusals.get(kind, 0) + 1
        is_unclear = turn.seating.wants_prose and kind == "form" and isinstance(reply, str)
        because = _UNCLEAR if is_unclear else str(error)
        turn.attach("refused", {"reply": reply, "because": because})
        self.turn = turn._replace(attempt=turn.attempt + 1, refusal=because)
        return not self.are_used_up


def classify_refusal(because: str, action: Json, schema: JsonObject) -> IllegalMove:
    """Return the error for a refused action: MalformedReply if it does not fit the schema."""
    repaired = repair_form(action, schema)
    is_well_formed = repaired.has_form and not repaired.repairs
    return IllegalMove(because) if is_well_formed else MalformedReply(because)
