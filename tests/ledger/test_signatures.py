import base64

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from joserfc import jws as outside_jws
from joserfc.jwk import OKPKey

from arena.core.errors import InputError
from arena.ledger import jws
from arena.ledger.canonical import from_base64url, to_base64url
from arena.ledger.checkpoint import Checkpoint, sign_checkpoint, verify_checkpoint, verify_note
from arena.ledger.keys import PublicKey, SigningKey
from tests.support.forgery import sign, signed_note
from tests.support.reference import reference

P = 2**255 - 19
ORDER_EIGHT = "26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05"


def key_from(secret):
    return SigningKey(Ed25519PrivateKey.from_private_bytes(secret))


def test_the_rfc_8032_vectors():
    vectors = reference("vectors/ed25519_rfc8032.json")["vectors"]
    assert len(vectors) == 5
    for vector in vectors:
        secret, public, message, signature = (
            bytes.fromhex(vector[k]) for k in ("secret_key", "public_key", "message", "signature")
        )
        assert key_from(secret).public.raw == public
        assert key_from(secret).sign(message) == signature
        assert PublicKey(public).signed(message, signature)
        assert not PublicKey(public).signed(message + b"!", signature)


def test_the_rfc_8037_vector():
    vector = reference("vectors/jws_rfc8037.json")
    key = key_from(from_base64url(vector["jwk"]["d"]))
    header = to_base64url(vector["protected"].encode())
    assert key.public.text == vector["jwk"]["x"]
    assert jws.sign_compact(key, header, vector["payload"].encode()) == vector["compact"]


def test_the_signed_note_vector():
    vector = reference("vectors/signed_note.json")
    name, _, encoded = vector["verifier_key"].split("+", 2)
    key = PublicKey(base64.b64decode(encoded)[1:])
    assert verify_note(vector["note"], name, key) == "This is an example message.\n"
    with pytest.raises(InputError):
        verify_note(vector["note"].replace("an example", "a forged"), name, key)


def test_another_jose_library_reads_ours_and_we_read_its():
    key = SigningKey()
    outside = OKPKey.import_key(key.pem)
    assert jws.verify(sign(outside, "arena-move", {"a": 1}), jws.Kind.MOVE, key.public) == {"a": 1}
    ours = jws.sign(key, jws.Kind.MOVE, {"a": 1})
    with pytest.warns(Warning, match="EdDSA"):
        read = outside_jws.deserialize_compact(ours, outside, algorithms=["EdDSA"])
    assert read.payload == b'{"a":1}'


def test_one_kind_of_message_cannot_stand_in_for_another():
    key = SigningKey()
    with pytest.raises(InputError, match="header"):
        jws.verify(jws.sign(key, jws.Kind.CLOSE, {}), jws.Kind.RECEIPT, key.public)


def test_true_is_not_one_in_a_signed_payload():
    key = SigningKey()
    with pytest.raises(InputError, match="differs in: seat"):
        jws.require(
            jws.sign(key, jws.Kind.MOVE, {"seat": True}), jws.Kind.MOVE, key.public, {"seat": 1}
        )


def test_the_library_alone_would_accept_a_signature_that_fits_any_message():
    identity = (1).to_bytes(32, "little")
    Ed25519PublicKey.from_public_bytes(identity).verify(identity + bytes(32), b"anything")
    with pytest.raises(InputError, match="small order"):
        PublicKey(identity)


@pytest.mark.parametrize("sign_bit", [0, 1 << 255])
def test_every_key_of_small_order_is_refused(sign_bit):
    eighth = int.from_bytes(bytes.fromhex(ORDER_EIGHT), "little")
    for y in (0, 1, P - 1, eighth, P - eighth, P, P + 1):
        with pytest.raises(InputError, match="small order"):
            PublicKey((y | sign_bit).to_bytes(32, "little"))


def test_a_checkpoint_is_a_signed_note_with_nothing_unauthenticated():
    key, checkpoint = SigningKey(), Checkpoint("example/log", 7, bytes(32))
    note = sign_checkpoint(key, checkpoint)
    assert note == signed_note(key, *checkpoint)
    assert verify_checkpoint(note, "example/log", key.public) == checkpoint
    for spoiled in (note + "— other AAAA\n", note.replace("\n7\n", "\n8\n"), note.rstrip()):
        with pytest.raises(InputError):
            verify_checkpoint(spoiled, "example/log", key.public)
