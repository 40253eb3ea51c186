"""A witness, against the rules of C2SP tlog-witness."""

import random
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import httpx
import pytest

from arena.core.errors import InputError
from arena.inputs.data_folder import DataFolder
from arena.ledger.checkpoint import Checkpoint, key_id, sign_checkpoint, signature_line
from arena.ledger.cosignatures import cosignatures_in
from arena.ledger.keys import SigningKey
from arena.ledger.witness_requests import AddCheckpoint
from arena.server.witnessing.witness import Cosigner, Refusal, witness_app
from arena.store.witness_state import WitnessState
from tests.support.witnesses import MemoryLog

NOW = 1_900_000_000


@pytest.fixture
def log():
    return MemoryLog([b"%d" % n for n in range(13)])


def started(log):
    return Cosigner(WitnessState(DataFolder(), "example.test/w"), [log.public], lambda: NOW + 0.9)


@pytest.fixture
async def http(log):
    transport = httpx.ASGITransport(witness_app(started(log)))
    async with httpx.AsyncClient(transport=transport, base_url="http://witness.test") as client:
        yield client


async def send(http, request):
    body = request if isinstance(request, bytes) else request.body()
    return await http.post("/add-checkpoint", content=body)


@pytest.mark.anyio
async def test_it_cosigns_a_growing_log_and_serves_the_newest_checkpoint(http, log):
    path, key = f"/{sha256(log.origin.encode()).hexdigest()}/checkpoint", started(log).state.public
    assert (await http.get(path)).status_code == 404
    for old, size in (0, 0), (0, 3), (3, 3), (3, 4), (4, 13):
        answer = await send(http, log.request(old, size))
        (found,) = cosignatures_in(log.note(size) + answer.text, [key])
        assert found.timestamp == NOW
        assert (await http.get(path)).text == log.note(size) + answer.text


@pytest.mark.anyio
async def test_each_refusal_has_the_status_that_the_protocol_gives_it(http, log):
    no_leaves = sign_checkpoint(log.key, Checkpoint(log.origin, 0, bytes(32)))
    assert (await send(http, AddCheckpoint(0, [], no_leaves))).status_code == 422
    assert (await send(http, AddCheckpoint(0, [bytes(32)], log.note(5)))).status_code == 422
    await send(http, log.request(0, 5))
    good = log.request(5)
    spoilt = signature_line(log.origin, key_id(log.origin, log.key.public) + bytes(64))
    for status, request in [
        (404, MemoryLog([b"a"], log.key, "example.test/other").request(0)),
        (403, MemoryLog(log.leaves).request(5)),
        (403, good._replace(note=good.note + spoilt)),
        (400, AddCheckpoint(5, [], log.note(4))),
        (409, log.request(0)),
        (409, log.request(6)),
        (422, good._replace(proof=good.proof[1:])),
        (422, AddCheckpoint(5, [bytes(32)], log.note(5))),
        (400, good._replace(proof=[bytes(32)] * 64)),
        (400, good.body().replace(b"old 5", b"old 05")),
        (400, good.body().replace(b"\n", b"\r\n")),
        (400, good.body()[:-1]),
        (400, b"\xff"),
        (413, b"a" * 200_000),
    ]:
        answer = await send(http, request)
        assert (answer.status_code, "—" in answer.text) == (status, False), request
        if status == 409:
            assert (answer.text, answer.headers["content-type"]) == ("5\n", "text/x.tlog.size")
    stranger = signature_line("example.test/stranger", bytes(2432))
    assert (await send(http, good._replace(note=good.note + stranger))).status_code == 200


def test_it_cosigns_the_further_lines_of_another_kind_of_log(log):
    text = log.note().partition("\n\n")[0] + "\nTimestamp: 7\n"
    signed = key_id(log.origin, log.key.public) + log.key.sign(text.encode())
    note, witness = f"{text}\n{signature_line(log.origin, signed)}", started(log)
    line = witness.add_checkpoint(AddCheckpoint(0, [], note))
    assert cosignatures_in(note + line, [witness.state.public])


def test_no_fork_gets_a_second_cosignature_even_after_a_restart(log):
    started(log).add_checkpoint(log.request(0))
    witness, chance = started(log), random.Random(1)
    for shared in range(13):
        for more in 1, 13 - shared, 13 - shared + chance.randint(1, 9):
            fork = log.forked_at(shared, [b"other"] * more)
            for old in {0, shared, 13} - set(range(len(fork.leaves) + 1, 14)):
                with pytest.raises(Refusal):
                    witness.add_checkpoint(fork.request(old))
    assert witness.add_checkpoint(log.extend([b"more"]).request(13))


def test_of_forks_sent_at_once_to_several_witnesses_on_one_folder_only_one_is_cosigned(log):
    started(log).add_checkpoint(log.request(0))

    def is_cosigned(number):
        try:
            fork = log.forked_at(13, [b"%d" % number] * (1 + number % 3))
            return bool(started(log).add_checkpoint(fork.request(13)))
        except Refusal:
            return False

    with ThreadPoolExecutor(8) as threads:
        assert sum(threads.map(is_cosigned, range(8))) == 1


def test_a_witness_keeps_its_key_and_name_and_loses_them_with_its_memory(log, data):
    first = started(log).state.public
    assert str(WitnessState(DataFolder()).public) == str(first)
    assert (data / "witness.db").stat().st_mode & 0o077 == 0
    for name, cause in ("example.test/new", "is named"), ("two words", "no space"):
        with pytest.raises(InputError, match=cause):
            WitnessState(DataFolder(), name)
    (data / "witness.db").unlink()
    assert str(started(log).state.public) != str(first)


def test_it_accepts_a_checkpoint_that_a_retired_key_signed_beside_an_unknown_one(log):
    checkpoint = Checkpoint(log.origin, 1, bytes(32))
    note = sign_checkpoint(SigningKey(), checkpoint, log.key)
    assert started(log).add_checkpoint(AddCheckpoint(0, [], note))
