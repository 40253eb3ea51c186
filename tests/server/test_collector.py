"""An arena that asks witnesses for cosignatures, and who is given them."""

import asyncio

import httpx
import pytest

from arena.core.errors import InputError
from arena.ledger.checkpoint import peek_checkpoint
from arena.ledger.log_proofs import read_proofs
from arena.ledger.witness_policy import Witness
from arena.server.witnessing.collector import Collector
from arena.store.cosignatures import cosignatures_of
from tests.support.witnesses import A, WitnessedArena, cosigned, until

pytestmark = pytest.mark.anyio


def cosigners(text):
    return {name for name in ("w0", "w1") if f"— {name} " in (text or "")}


async def test_a_witness_that_never_answers_holds_up_neither_play_nor_the_other(tmp_path):
    async with WitnessedArena(tmp_path, "second_price") as arena:
        arena.faults["w0.test"] = lambda _: asyncio.Event().wait()
        match_id = await arena.auction()
        await until(lambda: cosignatures_of(arena.store, match_id, "end"))
        result = await arena.call("get_result", match_id=match_id)
    assert (result["status"], cosigners(result["cosignatures"])) == ("finished", {"w1"})


async def test_a_bad_answer_is_logged_once_and_never_stored(tmp_path, caplog):
    def by_a_stranger(request):
        note = request.content.decode().partition("\n\n")[2]
        return httpx.Response(200, text=cosigned(note, {A: 5}).removeprefix(note))

    answers = {
        "another key": by_a_stranger,
        "not a signed note": lambda _: httpx.Response(200, content=b"\xff<html>"),
        "too long": lambda _: httpx.Response(200, text="a" * 200_000),
        "status 307": lambda _: httpx.Response(307, headers={"Location": "http://w1.test/"}),
        "a longer log": lambda _: httpx.Response(409, text="999\n"),
        "arena key log": lambda _: httpx.Response(404),
    }
    async with WitnessedArena(tmp_path, "second_price") as arena:
        await arena.settled()
        arena.faults["w0.test"] = by_a_stranger
        match_id = await arena.auction()
        for cause, answer in answers.items():
            arena.faults["w0.test"] = answer
            await until(lambda cause=cause: cause in caplog.text)
        assert "w0" not in cosigners(cosignatures_of(arena.store, match_id, "end"))
        arena.faults.clear()
        await until(lambda: "is cosigning again" in caplog.text)
        assert "w0" in cosigners(cosignatures_of(arena.store, match_id, "end"))
    assert len([each for each in caplog.messages if "'w0'" in each]) == len(answers) + 1


async def test_the_proof_is_of_the_earliest_checkpoint_however_the_log_grows(tmp_path):
    async with WitnessedArena(tmp_path, "second_price") as arena:
        match_id = await arena.auction()
        await arena.settled()
        first = cosignatures_of(arena.store, match_id, "end")
        await arena.auction()
        await arena.settled()
        assert cosignatures_of(arena.store, match_id, "end") == first
    (proof,) = read_proofs(first)
    assert (proof.index, peek_checkpoint(proof.note).size, cosigners(first)) == (1, 2, {"w0", "w1"})


async def test_only_a_seat_learns_when_a_private_match_was_cosigned_to_have_ended(tmp_path):
    async with WitnessedArena(tmp_path, "second_price") as arena:
        seats = {"seats": ["open", "truthful"], "disclosure": "private"}
        opened = await arena.call("open_second_price", **seats)
        match_id, opener = opened["match_id"], {"opener_token": opened["opener_token"]}
        token = (await arena.call("join_match", match_id=match_id, name="a"))["seat_token"]
        await arena.call("submit_move", seat_token=token, turn=1, skip=True)
        await arena.settled()
        own = await arena.call("get_result", match_id=match_id, seat_token=token)
        assert cosigners(own["cosignatures"]) == {"w0", "w1"}
        assert (await arena.call("get_result", match_id=match_id, **opener))["cosignatures"] is None
        described = await arena.call("get_match", match_id=match_id, **opener)
        assert {proof.index for proof in read_proofs(described["cosignatures"])} == {0}
        path = f"/matches/{match_id}/cosignatures"
        assert (await arena.http.get(path, params={"seat_token": token})).text == own[
            "cosignatures"
        ]
        for claims in opener, {}:
            assert (await arena.http.get(path, params=claims)).status_code == 404
        for operation in "get_match", "get_result":
            stranger = await arena.http.post(f"/api/{operation}", json={"match_id": match_id})
            assert "there is no match" in stranger.text
    leaves = [proof.leaf.decode() for proof in read_proofs(own["cosignatures"])]
    assert match_id not in "".join([*leaves, *(body.decode() for _, body in arena.sent)])


async def test_a_witness_needs_an_address():
    for url, cause in (None, "needs a URL"), ("ftp://w0.test", "not an address"):
        with pytest.raises(InputError, match=cause):
            Collector(None, [Witness(A.public, url)])
