"""From what the operator wrote to a player. No remote caller's words ever come here."""

import inspect
from typing import Any

from arena.core.agent import Agent, Turn
from arena.core.catalog import find_agent_maker
from arena.core.errors import InputError
from arena.referee.agents import MAX_NAME, Player, builtin_player
from arena.referee.user_code import load_from_file, names_a_file


def is_url(spec: str) -> bool:
    return spec.startswith(("http://", "https://"))


def load_player(spec: str | Agent) -> Player:
    """A function, an installed agent, `file.py:function`, `llm:PROVIDER:MODEL` or an A2A URL."""
    if not isinstance(spec, str):
        agent: Any = spec
    elif is_url(spec):
        from arena.client.a2a_agent import A2AAgent, read_target  # its SDK is slow to load

        target = read_target(spec, may_read_environment=True)
        return Player(target.name, A2AAgent(target), "called")
    elif make := find_agent_maker(spec.partition(":")[0]):
        agent = make(spec.partition(":")[2])
    elif names_a_file(spec):
        agent = load_from_file(spec)
    else:
        return builtin_player(spec)
    if not callable(agent):
        raise InputError(f"an agent is a function, not a {type(agent).__name__}")
    return Player(getattr(agent, "__name__", type(agent).__name__)[:MAX_NAME], agent, "local")


def with_extractor(player: Player, extractor: Agent) -> Player:
    """The player, with whatever it says in prose turned into an action by another agent."""
    if player.via == "builtin":
        return player

    async def extract(turn: Turn, reply: Any) -> Any:
        if inspect.isawaitable(reply):
            reply = await reply
        if not isinstance(reply, str):
            return reply
        turn.attach("prose", reply)
        action = extractor(turn._replace(prose=reply, refusal=None))
        return await action if inspect.isawaitable(action) else action

    return player._replace(speaker=lambda turn: extract(turn, player.agent(turn)))
