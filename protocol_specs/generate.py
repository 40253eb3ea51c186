"""Writes the schemas and vectors beside this file."""

import json
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from pydantic import TypeAdapter

from arena.client.match import Match
from arena.client.session import JoinOptions
from arena.core.agent import Turn
from arena.core.draws import Stream
from arena.core.schemas import plain_schema
from arena.ledger import formats, jws
from arena.ledger.canonical import canonical, digest, to_base64url
from arena.ledger.envelopes import SeatSigner, shown_view
from arena.ledger.keys import SigningKey
from arena.ledger.records import commitment
from arena.referee.settings import Settings
from arena.server.operations import requests
from arena.testing.signed_play import play_signed
from arena.verifier.replay import draw_key

HERE = Path(__file__).parent


def _schemas() -> dict[str, Any]:
    def of(ending: str) -> dict[str, Any]:
        shapes = {name: shape for name, shape in vars(formats).items() if name.endswith(ending)}
        return {name: TypeAdapter(shape).json_schema() for name, shape in shapes.items()}

    line = formats.EventLine | formats.ProofLine | formats.AgreementLine
    operations = {name: model.model_json_schema() for name, model in requests.BY_NAME.items()}
    shared = [plain_schema(model.model_json_schema()) for model in (requests.Seats, Settings)]
    return {
        "schemas/line.json": TypeAdapter(line).json_schema(),
        "schemas/openings.json": of("Opening") | of("Attachment"),
        "schemas/payloads.json": of("Payload"),
        "schemas/operations.json": {
            "open_*": {
                "description": "Besides the mechanism's own parameters.",
                "type": "object",
                "properties": shared[0]["properties"] | shared[1]["properties"],
            },
            **{name: plain_schema(schema) for name, schema in operations.items()},
        },
    }


def _encoding_vectors() -> dict[str, Any]:
    values = [
        {"b": [1, -9007199254740991, None, True], "a": ""},
        {"text": 'quote " slash \\ newline \n bell \x07 delete \x7f é \u2028'},
        {"9": 1, "10": 2},
        {"\ufb01": 1, "\U0001f600": 2, "z": 3},
    ]
    seed, nonces = "11" * 32, ["22" * 16, "33" * 16]
    key = draw_key(seed, nonces)
    dice, weighted = Stream(key, "dice"), Stream(key, "weighted")
    return {
        "canonical": [
            {"value": value, "text": canonical(value).decode(), "hash": commitment(value)}
            for value in values
        ],
        "not_canonical": ['{"b":1,"a":2}', '{"a":1,"a":1}', "[1, 2]", "1.5", "9007199254740992"],
        "weak_keys": [to_base64url(y.to_bytes(32, "little")) for y in (0, 1, 2**255 - 20)],
        "draws": {
            "seed": seed,
            "nonces": nonces,
            "key": key.hex(),
            "label dice, from 1 to 6": [dice.integer(1, 6) for _ in range(12)],
            "label weighted, by 3 0 1": [weighted.weighted([3, 0, 1]) for _ in range(12)],
            "label order, 0 to 5 shuffled": Stream(key, "order").shuffled(range(6)),
        },
    }


def _envelope_vectors() -> dict[str, Any]:
    secret, match_id, seen = bytes(range(32)), "ab" * 32, "cd" * 32
    key = SigningKey(Ed25519PrivateKey.from_private_bytes(secret))
    signer, nonce = SeatSigner(key, match_id, 1), {"match": match_id, "salt": "01" * 16}
    join = {"v": 1, "match": match_id, "name": "é", "key": key.public.text}
    shown = shown_view({"values": 60}, "02" * 16, sealed=True)
    opening = {**signer.opening(1, shown, {}, {"bid": 60}), "salt": "03" * 16}
    return {
        "secret_key": secret.hex(),
        "public_key": key.public.text,
        "nonce": nonce,
        "signed_join": jws.sign(key, jws.Kind.JOIN, {**join, "body": commitment(nonce)}),
        "signed_view": shown.decode(),
        "signed_view_hash": digest(shown),
        "seen": seen,
        "opening": opening,
        "move": signer.move(opening, seen)._asdict(),
        "held_move": signer.move(opening, seen, hold_back=True).jws,
        "close": "stands.for.a-close",
        "reveal": signer.reveal(1, opening, "stands.for.a-close")._asdict(),
    }


def generated() -> dict[str, str]:
    """The files that follow from the code, by path."""
    files = {
        **_schemas(),
        "vectors/encoding.json": _encoding_vectors(),
        "vectors/envelopes.json": _envelope_vectors(),
    }
    return {path: json.dumps(content, indent=1) + "\n" for path, content in files.items()}


def _accepts(turn: Turn) -> dict[str, object]:
    return {"type": "accept", "offer": turn.view["standing_offer"]["offer"]}


def _receipts(copies: list[Match]) -> str:
    return "".join(f"{r}\n" for copy in copies for r in copy.evidence.receipts[copy.match_id])


def _transcripts() -> dict[str, str]:
    key = SigningKey()
    seats = {"seats": ["open", "open", "truthful"]}
    options = [JoinOptions(hold_back=True), JoinOptions()]
    auction = play_signed("second_price", ["truthful"] * 2, seats, options, arena_key=key)
    small = {"issues": 1, "options": 3, "rounds": 3, "disclosure": "private"}
    bargain = play_signed("alternating_offers", ["conceder"] * 2, small, arena_key=key)
    agents = ["conceder", *[_accepts] * 2]
    stacked = play_signed(
        "alternating_offers", agents, {**small, "seats": ["open"] * 3}, arena_key=key
    )
    clock = {"values": [1, 3, 4], "max_bid": 5, "hold_back": True}
    english = play_signed("english", ["truthful"] * 3, clock, arena_key=key)
    own = english.copies[0].transcript.splitlines(keepends=True)
    lines = auction.whole.splitlines(keepends=True)
    witness = '\\n— witness.example AAAAAAAAAAAAAAAA\\n","end"'
    cases = {
        "auction.jsonl": (auction.whole, "valid"),
        "negotiation.jsonl": (bargain.whole, "valid"),
        "negotiation-seat-0.jsonl": (bargain.copies[0].transcript, "incomplete"),
        "clock.jsonl": (english.whole, "valid"),
        "clock-seat-0.jsonl": ("".join(own), "incomplete"),
        "copy-dropped-turn.jsonl": ("".join(own[:-6] + own[-3:]), "invalid"),
        "copy-of-another-seat.jsonl": ("".join(own).replace('"seat":0', '"seat":1', 1), "invalid"),
        "witnessed-checkpoint.jsonl": (auction.whole.replace('\\n","end"', witness), "valid"),
        "agreement.jsonl": (bargain.copies[0].agreement or "", "valid"),
        "agreement-of-three.jsonl": (stacked.copies[0].agreement or "", "valid"),
        "edited-opening.jsonl": (auction.whole.replace('"bid":', '"bid":1', 1), "invalid"),
        "edited-event.jsonl": (auction.whole.replace('"builtin"', '"local"'), "invalid"),
        "edited-proof.jsonl": (auction.whole.replace('"index":1', '"index":0'), "invalid"),
        "dropped-line.jsonl": ("".join(lines[:-3] + lines[-2:]), "invalid"),
        "not-json.jsonl": (lines[0][:80], "unreadable"),
    }
    expected = {
        name: {
            "status": status,
            "status_without_rules": {"valid": "incomplete"}.get(status, status),
        }
        for name, (_, status) in cases.items()
    }
    return {
        **{name: text for name, (text, _) in cases.items()},
        "auction.receipts": _receipts(auction.copies),
        "clock-seat-0.receipts": _receipts(english.copies[:1]),
        "arena.pub": key.public.pem.decode(),
        "expected.json": json.dumps(expected, indent=1) + "\n",
    }


if __name__ == "__main__":
    written = generated()
    folder = f"vectors/transcripts-{formats.FORMAT_VERSION}"
    if not (HERE / folder).exists():
        written |= {f"{folder}/{name}": text for name, text in _transcripts().items()}
        (HERE / folder).mkdir()
    for path, text in written.items():
        (HERE / path).write_text(text, encoding="utf-8")
