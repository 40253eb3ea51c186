"""From what the operator wrote to a player. No remote caller's words ever come here."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import update_wrapper
from pathlib import Path
from typing import Any

from arena.client.extractor_input import turn_for_extractor
from arena.client.files import read_capped
from arena.core.agent import Agent, Turn
from arena.core.catalog import find_agent_maker
from arena.core.errors import InputError, naming, unknown
from arena.core.files import read_toml
from arena.core.personas import PRESETS, Persona, read_persona
from arena.referee.agents import MAX_NAME, Player, builtin_player
from arena.referee.user_code import load_from_file, names_a_file

PersonaSpec = str | Path | Mapping[str, Any] | Persona

_MAX_PERSONA_BYTES = 2**20


@dataclass(frozen=True)
class _Loaded:
    """A player, in a form that goes wherever an agent is asked for."""

    player: Player

    def __call__(self, turn: Turn) -> Any:
        return self.player.agent(turn)


def is_url(spec: str) -> bool:
    return spec.startswith(("http://", "https://"))


def load_player(spec: str | Agent) -> Player:
    """A function, an installed agent, `file.py:function`, `llm:PROVIDER:MODEL` or an A2A URL."""
    if isinstance(spec, _Loaded):
        return spec.player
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
        action = extractor(turn_for_extractor(turn, reply))
        return await action if inspect.isawaitable(action) else action

    return player._replace(speaker=lambda turn: extract(turn, player.agent(turn)))


def load_persona(name_or_path: PersonaSpec) -> Persona:
    """A preset's name, a TOML file, or a table with the keys of such a file."""
    if isinstance(name_or_path, Persona):
        return name_or_path
    if not isinstance(name_or_path, str | Path):
        return read_persona(name_or_path)
    path = Path(name_or_path)
    if path.suffix.lower() == ".toml":
        with naming(path):
            table = read_toml(read_capped(path.expanduser(), _MAX_PERSONA_BYTES))
            return read_persona({"name": path.stem, **table})
    if preset := PRESETS.get(str(name_or_path).strip().casefold()):
        return preset
    raise InputError(f"{unknown('persona', str(name_or_path), PRESETS)}, or a FILE.toml")


def wearing(player: Player, persona: Persona) -> Player:
    """The player under the same name, with the persona in each turn and attached to its first."""
    if player.via == "called":
        raise InputError(f"{player.name} is an outside agent, so it cannot be given a persona")

    def dressed(agent: Agent) -> Agent:
        def act(turn: Turn) -> Any:
            if "arena.persona" not in turn.memory:
                turn.memory["arena.persona"] = persona
                turn.attach("persona", persona.to_json())
            return agent(turn._replace(persona=turn.persona or persona))

        return update_wrapper(act, agent)

    return player._replace(
        agent=dressed(player.agent), speaker=player.speaker and dressed(player.speaker)
    )


def with_persona(agent: str | Agent, persona: PersonaSpec) -> Agent:
    """The agent wearing a persona, for `play` or `join`."""
    return _Loaded(wearing(load_player(agent), load_persona(persona)))
