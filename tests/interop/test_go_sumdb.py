"""Go's sumdb packages accept the arena's notes and proofs, and its witness accepts theirs."""

import json
import os
import shutil
import subprocess
import time
from itertools import pairwise
from pathlib import Path

import pytest

from arena.ledger.checkpoint import peek_checkpoint, to_base64
from arena.ledger.log_proofs import read_proofs
from arena.ledger.witness_requests import AddCheckpoint
from arena.store.cosignatures import cosignatures_of
from tests.support.witnesses import WitnessedArena, WitnessServer

DEBIAN_GOPATH = Path("/usr/share/gocode")


@pytest.fixture(scope="module")
def go(tmp_path_factory):
    if not (shutil.which("go") and (DEBIAN_GOPATH / "src/golang.org/x/mod/sumdb").is_dir()):
        missing = pytest.fail if os.environ.get("CI") else pytest.skip
        missing("it needs Debian's golang-go and golang-golang-x-mod-dev")
    program, source = tmp_path_factory.mktemp("go") / "check", Path(__file__).parent / "peers"
    offline = {"GO111MODULE": "off", "GOPATH": str(DEBIAN_GOPATH), "CGO_ENABLED": "0"}
    build = ["go", "build", "-o", program, source / "sumdb_check.go"]
    subprocess.run(build, env=os.environ | offline, check=True, timeout=300)

    def run(*words, given="", exits=0):
        command = [program, *map(str, words)]
        done = subprocess.run(command, input=given, capture_output=True, encoding="utf-8")
        assert done.returncode == exits, done.stderr
        return done.stdout

    return run


@pytest.mark.anyio
async def test_go_accepts_what_an_arena_sends_its_witnesses_and_gives_its_readers(go, tmp_path):
    began = int(time.time())
    async with WitnessedArena(tmp_path, "second_price") as arena:
        for batch in 1, 2, 3, 1:
            matches = [await arena.auction() for _ in range(batch)]
            await arena.settled()
        keys = [each.state.public for each in arena.cosigners]
        text = "".join(cosignatures_of(arena.store, matches[0], leaf) for leaf in ("open", "end"))
    times = []
    for proof in read_proofs(text):
        times += map(str.split, go("proof", arena.log, *keys, given=str(proof)).splitlines())
        wrong_place = str(proof).replace(f"index {proof.index}", f"index {proof.index ^ 1}")
        go("proof", arena.log, *keys, given=wrong_place, exits=1)
    assert sorted(name for name, _ in times) == ["w0", "w0", "w1", "w1"]
    assert all(began <= int(at) <= time.time() for _, at in times)

    requests = [AddCheckpoint.read(body) for host, body in arena.sent if host == "w0.test"]
    grown = [(old, new) for old, new in pairwise(requests) if new.old]
    assert len(grown) >= 3
    for old, new in grown:
        root = to_base64(peek_checkpoint(old.note).root)
        go("request", arena.log, root, given=new.body().decode())
        go("request", arena.log, to_base64(bytes(32)), given=new.body().decode(), exits=1)


def test_a_witness_cosigns_a_log_that_go_keeps(go, tmp_path):
    log = json.loads(go("log", "example.test/go", 1, 2, 3, 8, 8, 13, 64, 1000))
    with WitnessServer(tmp_path / "witness", "--log", log["key"]) as witness:
        for request in log["requests"]:
            answer = witness.http.post(f"{witness.url}/add-checkpoint", content=request.encode())
            assert answer.status_code == 200, answer.text
            if request.startswith("old 0"):  # in a log of one leaf, the path is empty
                note, key = request.partition("\n\n")[2] + answer.text, witness.line.split()[2]
                proof = f"c2sp.org/tlog-proof@v1\nextra {to_base64(b'0')}\nindex 0\n\n{note}"
                assert go("proof", log["key"], key, given=proof).startswith("arena-witness/")
