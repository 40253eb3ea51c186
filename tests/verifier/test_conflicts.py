"""Evidence of a fork. None can be made from what an honest arena signed."""

import json
import random
from hashlib import sha256
from itertools import combinations_with_replacement, product

import pytest
from joserfc.jwk import OKPKey

from arena.client.session import JoinOptions
from arena.core.errors import InputError
from arena.ledger.keys import SigningKey
from arena.ledger.rotation import Keyring
from arena.testing.signed_play import play_signed
from arena.verifier.conflicts import Conflict, verify_conflict
from arena.verifier.evidence import Evidence
from tests.support.forgery import check, events, parsed, payload_of, receipts_of, sign, signed_note

TIME = "2030-01-01T00:00:00.000Z"
OLD = Keyring([SigningKey()])
NEW = OLD.rotated(TIME)
LEAVES = [bytes([n]) for n in range(7)]


def split(size):
    return 1 << (size - 1).bit_length() - 1


def root(leaves):
    """RFC 6962, section 2.1."""
    if len(leaves) < 2:
        return sha256(b"\0" + leaves[0] if leaves else b"").digest()
    at = split(len(leaves))
    return sha256(b"\1" + root(leaves[:at]) + root(leaves[at:])).digest()


def proof(size, leaves, is_known=True):
    if size == len(leaves):
        return [] if is_known else [root(leaves)]
    at = split(len(leaves))
    if size <= at:
        return [*proof(size, leaves[:at], is_known), root(leaves[at:])]
    return [*proof(size - at, leaves[at:], False), root(leaves[:at])]


def note(leaves, key=OLD, origin="log"):
    return signed_note(key, origin, len(leaves), root(leaves))


def prefix(size, leaves):
    return {"root": root(leaves[:size]).hex(), "path": [x.hex() for x in proof(size, leaves)]}


def evidence(conflict, *signed, key=OLD, **more):
    fields = {"conflict": conflict, "key": key.public.pem.decode(), "signed": signed, **more}
    return json.dumps({"evidence": 1, **fields}).encode()


def verdict(content, trusted=OLD):
    report = verify_conflict(content, Evidence([trusted.public]))
    assert [check.name for check in report.findings] == (["fork"] if report else [])
    return report.status


@pytest.fixture(scope="module")
def honest():
    """Two matches with every kind of receipt: joins, nonces, moves, commitments and reveals."""
    options, rules = [JoinOptions(hold_back=True), JoinOptions()], {"rounds": 2}
    return [
        play_signed("pact", ["conceder"] * 2, {**rules, **more}, options, arena_key=OLD)
        for more in ({}, {"seed": 1, "rounds": 1})
    ]


def closes_of(match):
    return [line["event"]["jws"] for line in events(parsed(match.whole), "close")]


def altered(signed, typ, key=OLD, **changes):
    return sign(OKPKey.import_key(key.pem), typ, {**payload_of(signed), **changes})


def test_every_fork_of_a_small_log_can_be_proved():
    for new in range(1, len(LEAVES) + 1):
        for old in range(1, new + 1):
            for at in range(old):
                forked = [*LEAVES[:at], b"other", *LEAVES[at + 1 : new]]
                more = {"prefix": prefix(old, forked)} if old < new else {}
                content = evidence("checkpoints", note(forked), note(LEAVES[:old]), **more)
                assert verdict(content) == "valid"


def test_no_prefix_made_of_an_honest_logs_hashes_accuses_it():
    chance, spans = random.Random(9), combinations_with_replacement(range(len(LEAVES) + 1), 2)
    spans = list(spans)
    hashes = [root(LEAVES[start:end]).hex() for start, end in spans]
    for old, new in spans:
        true = [prefix(size, LEAVES[:new]) for size in range(1, new + 1)]
        made_up = [{**each, "root": chance.choice(hashes)} for each in true]
        made_up += [{"root": p["path"][0], "path": p["path"][1:]} for p in true if p["path"]]
        notes = note(LEAVES[:old]), note(LEAVES[:new], NEW)
        for each in None, *true, *made_up:
            assert verdict(evidence("checkpoints", *notes, key=NEW, prefix=each)) == "invalid"


def test_no_two_honest_receipts_or_closes_accuse_the_arena(honest):
    receipts = [r for match in honest for kept in receipts_of(match).values() for r in kept]
    closes = [close for match in honest for close in closes_of(match)]
    assert len(receipts) > 15
    assert len(closes) > 3
    for kind, signed in ("receipts", receipts + closes[:1]), ("closes", closes + receipts[:1]):
        for pair in product(signed, repeat=2):
            with pytest.raises(InputError):
                Conflict(conflict=kind, key=OLD.public.pem.decode(), signed=list(pair)).prove()


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"head": "0" * 64}, "valid"),
        ({"move": "0" * 64, "position": 99}, "valid"),
        ({"time": TIME}, "invalid"),
        ({"head": "0" * 64, "match": "0" * 64}, "invalid"),
        ({"head": "0" * 64, "key": SigningKey()}, "invalid"),
    ],
)
def test_receipts_conflict_over_one_position_or_one_move(honest, changes, status):
    (receipts,) = receipts_of(honest[0]).values()
    other = altered(receipts[-1], "arena-receipt", **changes)
    assert verdict(evidence("receipts", receipts[-1], other)) == status


def test_two_closes_of_one_turn_conflict(honest):
    close = closes_of(honest[0])[-1]
    assert (
        verdict(evidence("closes", close, altered(close, "arena-close", head="0" * 64))) == "valid"
    )


def test_a_key_with_two_successors_conflicts_and_a_chain_of_them_does_not():
    first, second = (each.line for each in NEW.rotated(TIME).public.rotations)
    rival = OLD.rotated(TIME).public.rotations[0].line
    assert verdict(evidence("rotations", first, rival)) == "valid"
    assert verdict(evidence("rotations", first, second, key=NEW)) == "invalid"
    assert verdict(evidence("rotations", first, first)) == "invalid"


def test_different_logs_and_other_peoples_keys_accuse_nobody():
    ours, stranger = note([b"a"]), Keyring([SigningKey()])
    assert verdict(evidence("checkpoints", ours, note([b"b"], origin="new log"))) == "invalid"
    assert verdict(evidence("checkpoints", ours, note([b"b"], stranger))) == "invalid"
    theirs = evidence("checkpoints", note([b"a"], stranger), note([b"b"], stranger), key=stranger)
    assert (verdict(theirs), verdict(theirs, stranger)) == ("invalid", "valid")
    assert verify_conflict(theirs, Evidence()).status == "incomplete"


def test_a_stolen_retired_key_cannot_speak_for_the_present_one():
    thief = OLD.rotated(TIME)
    forged = evidence("checkpoints", note([b"a"], thief), note([b"b"], thief), key=thief)
    assert verify_conflict(forged, Evidence([OLD.public, NEW.public])).status == "invalid"
    mixed = evidence("checkpoints", note([b"a"], OLD), note([b"b"], NEW), key=NEW)
    assert "is retired" in verify_conflict(mixed, Evidence([NEW.public])).check("fork").detail

    later = play_signed("second_price", ["truthful"], arena_key=NEW).whole
    origin = parsed(later)[0]["event"]["log"]
    for signer, status in (OLD, "incomplete"), (NEW, "invalid"):
        rival = note([b"a", b"b"], signer, origin)
        assert check(later, NEW, checkpoints=[rival]).status == status


@pytest.mark.parametrize(
    "changes",
    [{"signed": ["x"]}, {"signed": ["\ud800", 5]}, {"key": ""}, {"conflict": []}, {"prefix": 1.5}],
)
def test_malformed_evidence_proves_nothing(changes):
    sound = json.loads(evidence("checkpoints", note([b"a"]), note([b"b"])))
    report = verify_conflict(json.dumps({**sound, **changes}).encode(), Evidence([OLD.public]))
    assert not report
