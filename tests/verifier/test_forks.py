"""`arena verify` compares every checkpoint that it is given with every other."""

import json
import random

import pytest

import arena
from arena.core.catalog import find_mechanism
from arena.core.mechanism import configure
from arena.ledger import merkle
from arena.ledger.checkpoint import Checkpoint, sign_checkpoint
from arena.ledger.keys import SigningKey
from arena.referee.referee import Referee
from arena.referee.settings import Settings
from tests.support.forgery import parsed, written
from tests.support.processes import run

KEY = SigningKey()
RULES = configure(find_mechanism("second_price"), {})


class Log:
    """One history, which may begin as another did."""

    def __init__(self, origin="log", leaves=()):
        self.origin, self.leaves, self._nodes = origin, [], {}
        for leaf in leaves:
            self._append(leaf)

    def _subtree(self, *place):
        return self._nodes[place]

    def _append(self, leaf):
        for *place, node in list(merkle.appended(self._subtree, len(self.leaves), leaf)):
            self._nodes[tuple(place)] = node
        self.leaves.append(leaf)
        return len(self.leaves) - 1

    def checkpoint(self):
        size = len(self.leaves)
        return sign_checkpoint(KEY, Checkpoint(self.origin, size, merkle.root(self._subtree, size)))

    def play(self, between=0):
        referee = Referee.open(KEY, self.origin, RULES, Settings())
        referee.abort("not_filled")
        places = {"open": self._append(referee.chain.opening_leaf)}
        for _ in range(between):
            self._append(random.randbytes(8))
        places["end"] = self._append(referee.chain.ending_leaf)
        proof = {"checkpoint": self.checkpoint()}
        for name, index in places.items():
            path = merkle.inclusion_proof(self._subtree, index, len(self.leaves))
            proof[name] = {"index": index, "path": [node.hex() for node in path]}
        lines = parsed(b"\n".join(row.line for row in referee.unsaved).decode())
        return written([*lines, {"proof": proof}])


@pytest.fixture
def verify(tmp_path):
    (tmp_path / "arena.pub").write_bytes(KEY.public.pem)

    def verify_all(transcripts, checkpoints=(), exits=1, flags=("--json",)):
        arguments = ["verify", "--key", str(tmp_path / "arena.pub"), *flags]
        for number, content in enumerate(transcripts):
            (path := tmp_path / f"{number}.jsonl").write_bytes(content)
            arguments.append(str(path))
        for number, note in enumerate(checkpoints):
            (path := tmp_path / f"{number}.checkpoint").write_text(note, encoding="utf-8")
            arguments += ["--checkpoint", str(path)]
        return run(*arguments, exits=exits).stdout

    return verify_all


def forks_in(output):
    checks = [check for line in output.splitlines() for check in json.loads(line)["checks"]]
    return [check for check in checks if check["name"] == "fork"]


def test_two_roots_at_one_size_are_a_fork_with_evidence_that_stands_alone(verify, tmp_path):
    transcripts = [Log().play(), Log().play()]
    output = verify(transcripts)
    (fork,) = forks_in(output)
    assert fork["verdict"] == "violated"
    evidence = arena.verify(
        json.dumps(fork["witness"]["evidence"]).encode(), key=tmp_path / "arena.pub"
    )
    assert (evidence.status, evidence.check("fork").verdict) == ("valid", "violated")
    output = verify(transcripts, flags=())
    assert "1 valid, 1 invalid" in output
    for content in transcripts:
        assert parsed(content.decode())[-1]["proof"]["checkpoint"].split("\n")[2] in output


@pytest.mark.parametrize("shared", [0, 3, 6])
def test_so_are_branches_of_different_sizes_whose_audit_paths_overlap(verify, shared):
    before = [bytes([n]) for n in range(shared)]
    output = verify([Log(leaves=before).play(), Log(leaves=before).play(between=3)])
    assert forks_in(output)[0]["witness"]["leaves"] == [shared, shared + 1]


def test_an_honest_log_and_other_logs_are_never_accused(verify):
    chance, log = random.Random(1), Log()
    transcripts = [log.play(chance.randrange(4)) for _ in range(25)] + [Log("other").play()]
    chance.shuffle(transcripts)
    output = verify(transcripts, exits=0)
    assert forks_in(output) == []


def test_checkpoints_that_are_given_are_compared_with_each_other(verify):
    notes = [Log(leaves=[b"a", b"b", last]).checkpoint() for last in (b"c", b"d")]
    output = verify([Log("other").play()], notes)
    assert len(forks_in(output)) == 1


def test_a_witnesss_signature_on_a_checkpoint_is_passed_over(verify):
    *lines, last = parsed(Log().play().decode())
    last["proof"]["checkpoint"] += "— witness.example AAAAAAAAAAAAAAAA\n"
    output = verify([written([*lines, last])], [last["proof"]["checkpoint"]], exits=0)
    assert json.loads(output)["status"] == "valid"
