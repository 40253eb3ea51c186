"""A hook around calls to language models.

An experiment installs it to enforce its token budget and its limit on concurrent calls, and to
reuse saved replies when a run resumes.
"""

from collections.abc import Awaitable, Callable

from arena.core.agent import Turn
from arena.core.data import JsonObject

RELAY = "arena.relay"
"""The key in a seat's memory under which the hook is installed."""

PROMPT_CUT = "prompt_cut"
"""The `finish_reason` of a reply to a prompt that the server did not read whole."""

_CHARACTERS_PER_TOKEN = 4

Call = Callable[[], Awaitable[JsonObject]]
"""A call to a model. It returns the reply, with its `text` and its `usage`."""


async def relayed(turn: Turn, asked: str, call: Call) -> JsonObject:
    """Make a call through the seat's hook, or directly if it has none."""
    relay = turn.memory.get(RELAY)
    reply: JsonObject = await (relay(turn, asked, call) if relay else call())
    return reply


def was_stopped(reply: JsonObject) -> bool:
    """Whether the provider cut a reply off. Such a reply costs tokens, but is not an answer."""
    return reply.get("finish_reason") in ("content_filter", "error", PROMPT_CUT)


def estimated_tokens(*texts: str) -> int:
    return sum(map(len, texts)) // _CHARACTERS_PER_TOKEN


def tokens_in(asked: str, reply: JsonObject) -> int:
    """Return the tokens that a call used, by the provider's count or else by an estimate."""
    return sum(reply["usage"].values()) or estimated_tokens(asked, reply["text"])
