"""A plan's agents: where each is found, and what is recorded of it."""

import inspect
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from arena.client.players import is_url, load_player
from arena.core.agent import Agent, Turn
from arena.core.catalog import find_agent_maker
from arena.core.data import Model
from arena.core.errors import InputError, quoted
from arena.experiments.runs.plan import AgentKind, Entrant
from arena.ledger.canonical import digest
from arena.referee.agents import HUMAN, MAX_NAME, Player
from arena.referee.user_code import names_a_file

# How a model is reached and paid for may change between runs, and is not for reviewers.
_PRIVATE_OPTIONS = re.compile(r"(?<=[?&])(?:base_url|key_env|budget)=[^&]*&?")


class Recruit(NamedTuple):
    entrant: Entrant
    spec: str | Agent
    player: Player


class _Named(Model):
    name: str
    spec: Any


def beside(folder: Path, spec: str) -> str:
    """`file.py:name`, with the file found from the plan's folder."""
    if is_url(spec) or not names_a_file(spec) or find_agent_maker(spec.partition(":")[0]):
        return spec
    return str(folder / Path(spec).expanduser())


def _source_hash(spec: str | Agent) -> str:
    if isinstance(spec, str):
        return digest(Path(spec.rpartition(":")[0]).read_bytes().replace(b"\r\n", b"\n"))[:16]
    with suppress(OSError, TypeError):
        return digest(inspect.getsource(spec).encode())[:16]
    return "unknown"


def _never_asked(turn: Turn) -> NoReturn:
    raise AssertionError("a person's moves come from their page")


def load_entrant(spec: str | Agent) -> Player:
    return Player(HUMAN, _never_asked, "human") if spec == HUMAN else load_player(spec)


def identify(spec: str | Agent, player: Player) -> tuple[AgentKind, str]:
    if player.via == "human":
        return "human", "a person"
    if player.via == "called":
        return "remote", "an A2A agent"
    if isinstance(spec, str) and player.via == "builtin":
        return "builtin", spec
    if isinstance(spec, str) and find_agent_maker(spec.partition(":")[0]):
        return "model", _PRIVATE_OPTIONS.sub("", spec).rstrip("?&")
    return "own", f"{player.name}, with source {_source_hash(spec)}"


def recruit(written: Any, folder: Path, baseline: str) -> Recruit:
    """From a spec, a function, or a table with a `name` and a `spec`."""
    named = _Named.read(dict(written)) if isinstance(written, Mapping) else None
    spec = named.spec if named else written
    if isinstance(spec, str):
        spec = baseline if spec == "baseline" else beside(folder, spec)
    player = load_entrant(spec)
    name = named.name if named else player.name
    if not (name.isprintable() and name.strip() and len(name) <= MAX_NAME):
        raise InputError(f"a name is 1 to {MAX_NAME} printable characters, not {quoted(name)}")
    kind, identity = identify(spec, player)
    entrant = Entrant(name=name, kind=kind, identity=identity)
    return Recruit(entrant, spec, player._replace(name=name))
