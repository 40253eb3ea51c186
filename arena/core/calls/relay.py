"""A paid call passes through whoever runs the match, who may limit it or have its reply."""

from collections.abc import Awaitable, Callable

from arena.core.agent import Turn
from arena.core.data import JsonObject

RELAY = "arena.relay"
"""Where a seat's memory holds the relay, if it has one."""

PROMPT_CUT = "prompt_cut"
"""The `finish_reason` of a reply to a prompt that the server did not read whole."""

_CHARACTERS_PER_TOKEN = 4

Call = Callable[[], Awaitable[JsonObject]]
"""Gives a model's reply, with its `text` and its `usage`."""


async def relayed(turn: Turn, asked: str, call: Call) -> JsonObject:
    relay = turn.memory.get(RELAY)
    reply: JsonObject = await (relay(turn, asked, call) if relay else call())
    return reply


def was_stopped(reply: JsonObject) -> bool:
    """Whether the provider ended it. Such a reply is paid for, but is no answer."""
    return reply.get("finish_reason") in ("content_filter", "error", PROMPT_CUT)


def estimated_tokens(*texts: str) -> int:
    return sum(map(len, texts)) // _CHARACTERS_PER_TOKEN


def tokens_in(asked: str, reply: JsonObject) -> int:
    """By the provider's count, or an estimate if it gives none."""
    return sum(reply["usage"].values()) or estimated_tokens(asked, reply["text"])
