"""The replies that `arena host` sends besides plain actions: signed envelopes and failures.

A failure names only its kind, since what an agent said or raised may give away its values.
"""

from arena.core.agent import Cause, NoAnswer
from arena.core.data import Json, JsonObject
from arena.core.errors import GuardedMove, IllegalMove, MalformedReply
from arena.ledger.envelopes import Envelope

_FAILURE = "arena_failure"
_REFUSALS = {each.kind: each for each in (MalformedReply, IllegalMove, GuardedMove)}


def failure_reply(kind: str) -> JsonObject:
    """Return the host's reply for a failed agent, given a NoAnswer's cause or a refusal's kind."""
    return {_FAILURE: kind}


def envelope_in(reply: Json) -> Envelope:
    """Return the signed envelope in a reply. It has no opening if the move is held back."""
    match reply:
        case {"envelope": {"jws": str(jws), "opening": str(opening)}}:
            return Envelope(jws, opening)
        case {"envelope": {"jws": str(jws)}}:
            return Envelope(jws)
    raise NoAnswer("error", f"it sent no signed envelope, but {str(reply)[:200]}")


def read_hosted_reply(reply: Json, is_signed: bool) -> Json:
    """Read a host's reply to a turn as an action, an Envelope, or the IllegalMove that it found."""
    kind = reply.get(_FAILURE) if isinstance(reply, dict) else None
    if kind is None:
        return envelope_in(reply) if is_signed else reply
    if refusal := _REFUSALS.get(str(kind)):
        return refusal("its host found no action that it could send")
    cause: Cause = kind if kind in ("provider", "transport") else "error"
    raise NoAnswer(cause, "the agent failed; its owner's log says why")
