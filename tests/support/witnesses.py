"""Logs and witnesses for tests, in memory and as processes."""

import json

from arena.ledger import merkle
from arena.ledger.checkpoint import LOG_KEY, Checkpoint, sign_checkpoint, split_note
from arena.ledger.cosignatures import WITNESS_KEY, VerifierKey, cosign
from arena.ledger.keys import SigningKey
from arena.ledger.log_proofs import LogProof
from arena.ledger.witness_requests import AddCheckpoint
from tests.support.processes import Server, run


class MemoryLog:
    """A log that will sign whatever leaves it is given."""

    def __init__(self, leaves=(), key=None, origin="example.test/log"):
        self.key, self.origin, self.leaves, self._nodes = key or SigningKey(), origin, [], {}
        self.public = VerifierKey(origin, LOG_KEY, self.key.public)
        self.extend(leaves)

    def _subtree(self, height, index):
        return self._nodes[height, index]

    def extend(self, leaves):
        for leaf in leaves:
            for height, index, node in merkle.appended(self._subtree, len(self.leaves), leaf):
                self._nodes[height, index] = node
            self.leaves.append(leaf)
        return self

    def forked_at(self, size, leaves):
        return MemoryLog([*self.leaves[:size], *leaves], self.key, self.origin)

    def note(self, size=None):
        size = len(self.leaves) if size is None else size
        root = merkle.root(self._subtree, size)
        return sign_checkpoint(self.key, Checkpoint(self.origin, size, root))

    def request(self, old, size=None):
        size = len(self.leaves) if size is None else size
        proof = merkle.consistency_proof(self._subtree, old, size) if 0 < old < size else []
        return AddCheckpoint(old, proof, self.note(size))

    def proof(self, index, cosigned_at, size=None):
        """`cosigned_at` maps each Signer to the time that it gives."""
        size = len(self.leaves) if size is None else size
        path = merkle.inclusion_proof(self._subtree, index, size)
        return LogProof(index, path, cosigned(self.note(size), cosigned_at), self.leaves[index])


class Signer:
    """A witness that cosigns anything."""

    def __init__(self, name):
        self.key = SigningKey()
        self.public = VerifierKey(name, WITNESS_KEY, self.key.public)
        self.line = f"witness {name} {self.public}\n"


def cosigned(note, times):
    text = split_note(note)[0]
    return note + "".join(cosign(by.public.name, by.key, text, at) for by, at in times.items())


def log_key(data):
    return run("key", "log", "--data", data).stdout.strip()


class WitnessServer(Server):
    command = "witness"

    def _note(self, announcement):
        super()._note(announcement)
        self.line = json.loads(announcement)["line"] + "\n"
