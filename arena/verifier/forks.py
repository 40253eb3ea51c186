"""Compares the checkpoints of many transcripts, to find two histories under one log's name."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from arena.core.errors import InputError, quoted
from arena.ledger.keys import PublicKey
from arena.ledger.merkle import Span
from arena.ledger.rotation import with_history
from arena.verifier.conflicts import Conflict, signed_checkpoint
from arena.verifier.evidence import Evidence
from arena.verifier.report import Check, SignedLog, Verdict

_Claims = dict[Span, tuple[bytes, "_Source"]]


class _Source(NamedTuple):
    path: str
    checkpoint: str
    key: str


class Forks:
    """Finds forks by remembering every subtree hash that a signed checkpoint covers.

    Audit paths give such hashes too, so checkpoints of different sizes can contradict each other.
    """

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._logs: defaultdict[tuple[bytes, str], _Claims] = defaultdict(dict)

    def among_given_checkpoints(self) -> Iterator[Check]:
        """Add the user's checkpoints that a trusted arena signed, and yield any forks."""
        for note in self._evidence.checkpoints:
            for trusted in self._evidence.keys:
                with suppress(InputError):
                    (origin, size, root), key = signed_checkpoint(note, with_history(trusted))
                    log = SignedLog(note, key.text, origin, {(0, size): root})
                    if fork := self.add("a checkpoint given", log):
                        yield fork
                    break

    def add(self, path: str, log: SignedLog) -> Check | None:
        """Add a transcript's log, and return a failed check if it contradicts an earlier one."""
        arena = self._evidence.arena_with(PublicKey.from_text(log.key))
        claims, source = self._logs[arena.raw, log.origin], _Source(path, log.checkpoint, log.key)
        differing = [s for s, node in log.subtrees.items() if claims.get(s, (node,))[0] != node]
        if not differing:
            for span, node in log.subtrees.items():
                claims.setdefault(span, (node, source))
            return None
        start, end = min(differing, key=lambda span: span[1] - span[0])
        node, other = claims[start, end]
        leaves = f"leaf {start}" if end - start == 1 else f"leaves {start} to {end - 1}"
        detail = (
            f"the log has forked: the arena signed two histories of {quoted(log.origin)}, "
            f"and this one differs from {other.path} at {leaves}"
        )
        if other.key != log.key:
            detail += (
                ". One is under a retired key: if that was stolen, the thief could have done this"
            )
        notes = [other.checkpoint, log.checkpoint]
        witness = {
            "files": [other.path, path],
            "checkpoints": notes,
            "leaves": [start, end],
            "hashes": [node.hex(), log.subtrees[start, end].hex()],
        }
        conflict = Conflict(conflict="checkpoints", key=arena.pem.decode(), signed=notes)
        with suppress(InputError):  # of different sizes, they prove it only with their audit paths
            conflict.prove()
            witness["evidence"] = conflict.model_dump(exclude_none=True)
        return Check("fork", Verdict.VIOLATED, detail, witness=witness)
