"""Saves the counterexamples of `arena.check`, as files that others can run or verify."""

import json
from pathlib import Path

from arena.api.play import play
from arena.core.agent import Turn
from arena.core.data import JsonObject, exact
from arena.core.mechanism import AnyMechanism
from arena.inputs.data_folder import write_whole
from arena.verifier.counterexample_seeds import seeded_draws
from arena.verifier.mechanisms.certificate import Certificate


def _save_play(mechanism: AnyMechanism, written: JsonObject, path: Path) -> None:
    """Play a real match with the witness's moves, so that its transcript is signed and logged."""

    def counterexample(turn: Turn) -> JsonObject:
        made = turn.memory["made"] = turn.memory.get("made", 0) + 1
        action: JsonObject = written["moves"][turn.seat][made - 1]
        return action

    params, seed = mechanism.params.model_dump(mode="json", exclude_unset=True), written["seed"]
    if exact(mechanism.params.values or mechanism.deal(seeded_draws(seed))) != written["values"]:
        params["values"] = written["values"]
    agents = [counterexample] * mechanism.seats
    play(type(mechanism), agents, params=params, seed=seed, guard=False).save(path)


def save_counterexamples(mechanism: AnyMechanism, certificate: Certificate, folder: Path) -> None:
    """Write each witness as JSON, and each of its plays as a transcript."""
    for check in certificate.checks:
        if check.witness:
            write_whole(
                folder / f"{check.name}.json", json.dumps(check.witness).encode(), mode=0o644
            )
        for role in ("following", "deviating"):
            written = (check.witness or {}).get(role)
            if written and written["seed"] is not None:
                _save_play(mechanism, written, folder / f"{check.name}.{role}.jsonl")
