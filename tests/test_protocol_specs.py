"""The published protocol, held against the code and against a client written from it alone."""

import base64
import json
import runpy
import secrets

import jsonschema
import pytest
import rfc8785
from joserfc import jws
from joserfc.jwk import OKPKey

import arena
from tests.support.forgery import parsed, sha, sign
from tests.support.reference import ROOT

SPECS = ROOT / "protocol_specs"
each_format = pytest.mark.parametrize(
    "folder", [SPECS / "vectors/transcripts", SPECS / "vectors/transcripts-2"], ids=["1", "2"]
)

pytestmark = pytest.mark.filterwarnings("ignore:EdDSA is deprecated")


def published(path):
    return json.loads((SPECS / path).read_text(encoding="utf-8"))


def test_the_schemas_and_vectors_have_not_drifted_from_the_code():
    generated = runpy.run_path(str(SPECS / "generate.py"))["generated"]()
    assert len(generated) >= 6
    for path, text in generated.items():
        assert (SPECS / path).read_text(encoding="utf-8") == text, "run `make specs`"


@each_format
def test_the_published_transcripts_have_their_stated_status(folder):
    expected = published(folder / "expected.json")
    assert expected.keys() == {path.name for path in folder.glob("*.jsonl")}
    key = folder / "arena.pub"
    for name, case in expected.items():
        assert arena.verify(folder / name, key=key).status == case["status"], name
    for receipts in folder.glob("*.receipts"):
        report = arena.verify(receipts.with_suffix(".jsonl"), key=key, receipts=receipts)
        assert report.check("receipts").verdict == "holds"


@each_format
def test_real_lines_fit_the_published_schema_and_others_do_not(folder):
    schema = jsonschema.Draft202012Validator(published("schemas/line.json"))
    for name in ("auction", "negotiation", "negotiation-seat-0", "agreement"):
        for line in parsed((folder / f"{name}.jsonl").read_text(encoding="utf-8")):
            schema.validate(line)
            assert not schema.is_valid({**line, "note": 1})


def test_the_vectors_agree_with_outside_libraries():
    for case in published("vectors/encoding.json")["canonical"]:
        assert (rfc8785.dumps(case["value"]).decode(), sha(case["value"])) == (
            case["text"],
            case["hash"],
        )
    vector = published("vectors/envelopes.json")
    key = OKPKey.import_key({"kty": "OKP", "crv": "Ed25519", "x": vector["public_key"]})
    move = jws.deserialize_compact(vector["move"]["jws"], key, algorithms=["EdDSA"])
    assert json.loads(move.payload)["body"] == sha(vector["opening"])


def sign_by_the_book(server, match_id, choose):
    """play.md, step by step, with none of the arena's code. Returns token and receipts."""
    key = OKPKey.generate_key("Ed25519")
    assert sha(server.call("get_match", match_id=match_id)["open"].encode()) == match_id
    opening = {"match": match_id, "salt": secrets.token_hex(16)}
    join = {"v": 1, "match": match_id, "name": "n", "key": key.as_dict()["x"], "body": sha(opening)}
    joined = server.call(
        "join_match", match_id=match_id, name="n", signed_join=sign(key, "arena-join", join)
    )
    token, receipts = joined["seat_token"], [joined["receipt"]]
    while (turn := server.turn(token))["status"] != "finished":
        place = {"match": match_id, "seat": joined["seat"], "turn": turn["turn"]}
        if turn["step"] == "reveal":
            held, claim = {}, {"close": sha(turn["close"].encode())}
        else:
            shown = json.loads(turn["signed_view"])
            action = choose(shown["view"])
            opening = {**place, "salt": secrets.token_hex(16), "action": action}
            opening["view"] = sha(turn["signed_view"].encode())
            if action.get("type") == "accept":
                opening["accepts"] = shown["view"]["standing_offer"]
            held = {"held": True} if shown["sealed"] else {}
            claim = {"seen": turn["seen"], "body": sha(opening), **held}
        envelope = {"jws": sign(key, f"arena-{turn['step']}", {"v": 1, **place, **claim})}
        if not held:
            envelope["opening"] = (
                base64.urlsafe_b64encode(rfc8785.dumps(opening)).decode().rstrip("=")
            )
        answer = server.call("submit_move", seat_token=token, turn=turn["turn"], envelope=envelope)
        receipts.append(answer["receipt"])
    return token, receipts


@pytest.mark.parametrize(
    ("mechanism", "choose", "held_back"),
    [
        ("second_price", lambda view: {"bid": view["values"]}, 1),
        ("alternating_offers", lambda view: {"type": "accept", "offer": 1}, 0),
    ],
)
@pytest.mark.parametrize(("disclosure", "status"), [("public", "valid"), ("private", "incomplete")])
def test_a_client_written_from_the_text_alone_joins_and_signs(
    server, mechanism, choose, held_back, disclosure, status
):
    match_id = server.open(mechanism, ["truthful", "open"], disclosure=disclosure)
    token, receipts = sign_by_the_book(server, match_id, choose)
    result = server.call("get_result", match_id=match_id, seat_token=token, transcript=True)
    transcript = result["transcript"]
    report = server.call("verify_transcript", transcript=transcript, receipts=receipts)
    assert report["status"] == status
    assert (report["seats"][-1]["signed"], report["seats"][-1]["held_back"]) == (True, held_back)
