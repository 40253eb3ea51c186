"""Finds rules that depend on the order of a set of strings, by replaying in other processes.

Python orders such a set differently in each process. A tie that it breaks would come out one way
in a match and another way in the verifier.
"""

import io
import json
import os
import pickle
import subprocess
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout, suppress
from functools import partial
from typing import NamedTuple

from arena.core.data import Json, JsonObject, exact
from arena.core.direct import AnyDirect
from arena.core.draws import Draws, Stream
from arena.core.errors import IllegalMove, InputError
from arena.core.game import Game
from arena.core.mechanism import AnyMechanism
from arena.economics.incentives.purity import REST_OF_PLAY, ImpureRule, Reach, has_own_code
from arena.inputs.user_files import load_from_file

_PROCESSES = 5
_PROFILES = 200
_MOST_SECONDS = 120


class Play(NamedTuple):
    """The values, draws and actions that are needed to play a match again."""

    values: Sequence[Json]
    draws: Draws
    script: Sequence[Mapping[int, JsonObject]]
    """Each turn's actions, by seat."""


def _outcome(mechanism: AnyMechanism, play: Play) -> Json:
    """Replay a match and return its outcome, or None if the script does not fit the match."""
    game = Game(mechanism, play.values, play.draws)
    with suppress(IllegalMove, KeyError):
        for actions in play.script:
            for seat in game.actors:
                game.act(seat, game.read(seat, actions[seat]))
        return None if game.actors else game.outcome()
    return None


def _has_text(data: Json) -> bool:
    if isinstance(data, dict | list):
        return any(map(_has_text, data.values() if isinstance(data, dict) else data))
    return isinstance(data, str)


def _outcomes_elsewhere(request: bytes, hash_seed: int) -> Json:
    """Replay in another process. Returns None if the mechanism cannot be run there."""
    settings = {"PYTHONHASHSEED": str(hash_seed), "PYTHONPATH": os.pathsep.join(sys.path)}
    with suppress(subprocess.SubprocessError, OSError):
        replayed = subprocess.run(
            [sys.executable, "-m", __name__],
            input=request,
            env=os.environ | settings,
            capture_output=True,
            timeout=_MOST_SECONDS,
            check=True,
        )
        return json.loads(replayed.stdout)
    return None


def uses_sets(mechanism: AnyMechanism) -> bool:
    return has_own_code(type(mechanism)) and Reach(mechanism, REST_OF_PLAY).uses_sets


def sampled_plays(mechanism: AnyDirect) -> list[Play]:
    """Return seeded matches of one round, in which some seats stay out."""
    plays, key = [], mechanism.report_key
    spaces = [mechanism.space(seat) for seat in range(mechanism.seats)]
    with suppress(InputError):  # there may be too many values to deal from
        for number in range(_PROFILES):
            draws, stream = Draws(b"%d" % number, b"-%d" % number), Stream(b"plays", str(number))
            actions = {
                seat: {key: exact(mechanism.write_report(space.at(at))) if at >= 0 else None}
                for seat, space in enumerate(spaces)
                for at in [stream.integer(-1, space.size - 1)]
            }
            plays.append(Play(exact(mechanism.deal(draws)), draws, [actions]))
    return plays


def refuse_set_order(mechanism: AnyMechanism, plays: Sequence[Play]) -> None:
    """Raise ImpureRule if the plays end differently in another process."""
    from cloudpickle import dumps  # type: ignore[import-untyped]

    here = [_outcome(mechanism, play) for play in plays]
    moves = [[*actions.values()] for play in plays for actions in play.script]
    if not _has_text([moves, here, [list(play.values) for play in plays]]):
        return
    kind = type(mechanism)
    from_files = (base for base in kind.__mro__ if base.__module__.startswith("arena_user_"))
    files = {sys.modules[base.__module__].__file__ for base in from_files}
    try:
        job = dumps((kind, mechanism.params, mechanism.seats, [tuple(play) for play in plays]))
    except (pickle.PickleError, TypeError):
        return
    with ThreadPoolExecutor(_PROCESSES) as pool:
        replay = partial(_outcomes_elsewhere, pickle.dumps((files, job)))
        if any(there not in (None, here) for there in pool.map(replay, range(_PROCESSES))):
            raise ImpureRule(
                f"the rules of {mechanism.name} give other results in another process, so nobody "
                "could replay or check them. The usual cause is going through a set of strings, "
                "whose order differs between processes: write sorted(...) around it"
            )


def _replay_for_parent() -> None:
    with redirect_stdout(io.StringIO()):  # the rules may print
        files, job = pickle.load(sys.stdin.buffer)
        for file in files:
            load_from_file(file, "__name__")
        kind, params, seats, plays = pickle.loads(job)
        mechanism = kind(params, seats)
        outcomes = [_outcome(mechanism, Play(*play)) for play in plays]
    json.dump(outcomes, sys.stdout)


if __name__ == "__main__":
    _replay_for_parent()
