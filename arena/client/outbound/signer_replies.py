"""What `arena host` answers to an arena that calls it, besides a plain action.

A failure names only its kind, since what an agent said or raised may give away its values.
"""

from arena.core.agent import Cause, NoAnswer
from arena.core.data import Json, JsonObject
from arena.core.errors import GuardedMove, IllegalMove, MalformedReply
from arena.ledger.envelopes import Envelope

_FAILURE = "arena_failure"
_REFUSALS = {each.kind: each for each in (MalformedReply, IllegalMove, GuardedMove)}


def failure_reply(kind: str) -> JsonObject:
    """The host's answer when its agent failed, with a NoAnswer's cause or a refusal's kind."""
    return {_FAILURE: kind}


def envelope_in(reply: Json) -> Envelope:
    """The signed envelope in a reply. It has no opening if the move is held back."""
    match reply:
        case {"envelope": {"jws": str(jws), "opening": str(opening)}}:
            return Envelope(jws, opening)
        case {"envelope": {"jws": str(jws)}}:
            return Envelope(jws)
    raise NoAnswer("error", f"it sent no signed envelope, but {str(reply)[:200]}")


def read_hosted_reply(reply: Json, is_signed: bool) -> Json:
    """A host's answer for a move: an action, an Envelope, or the IllegalMove that it found."""
    kind = reply.get(_FAILURE) if isinstance(reply, dict) else None
    if kind is None:
        return envelope_in(reply) if is_signed else reply
    if refusal := _REFUSALS.get(str(kind)):
        return refusal("its host found no action that it could send")
    cause: Cause = kind if kind in ("provider", "transport") else "error"
    raise NoAnswer(cause, "the agent failed; its owner's log says why")
