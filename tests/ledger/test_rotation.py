"""Key files after a rotation."""

import pytest

from arena.core.errors import InputError
from arena.inputs.data_folder import publish_key
from arena.ledger.canonical import to_base64url
from arena.ledger.keys import PublicKey, SigningKey
from arena.ledger.rotation import ArenaKey, Keyring

TIME = "2030-01-01T00:00:00.000Z"
FIRST = Keyring([SigningKey()])
SECOND = FIRST.rotated(TIME)
THIRD = SECOND.rotated(TIME)
STRANGER = SigningKey()


def rotation(old, new, signers=None):
    claim = f"arena-rotation {old.public.text} {new.public.text} {TIME}"
    signatures = [to_base64url(key.sign(claim.encode())) for key in signers or (old, new)]
    return " ".join([claim, *signatures]).encode() + b"\n"


def key_file(key, *rotations):
    return PublicKey(key.public.raw).pem + b"".join(rotations)


def test_the_public_file_is_the_present_key_and_then_each_rotation():
    assert THIRD.public.pem == key_file(THIRD, rotation(FIRST, SECOND), rotation(SECOND, THIRD))
    assert PublicKey.from_pem(THIRD.public.pem).raw == THIRD.public.raw


@pytest.mark.parametrize(
    "resave",
    [
        lambda pem: pem.replace(b"\n", b"\r\n"),
        lambda pem: b"\xef\xbb\xbf" + pem,
        lambda pem: pem.replace(b"\narena", b"\n\n  arena").strip(),
    ],
)
def test_a_file_saved_again_has_the_same_history(resave):
    history = ArenaKey.from_pem(resave(THIRD.public.pem)).history
    assert [key.raw for key in history] == [key.public.raw for key in (FIRST, SECOND, THIRD)]


def test_the_private_file_keeps_every_key():
    read = Keyring.from_pem(THIRD.file)
    assert read.public.pem == THIRD.public.pem
    assert FIRST.public.signed(b"x", read.named(FIRST.public.text).sign(b"x"))
    assert THIRD.public.signed(b"x", read.sign(b"x"))
    with pytest.raises(InputError, match="private keys are not those"):
        Keyring.from_pem(THIRD.file.replace(FIRST.pem, b""))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (key_file(FIRST, rotation(STRANGER, FIRST, [STRANGER, STRANGER])), "not signed by"),
        (key_file(STRANGER, rotation(FIRST, STRANGER, [STRANGER, STRANGER])), "not signed by"),
        (key_file(THIRD, rotation(FIRST, SECOND)), "do not lead"),
        (key_file(THIRD, rotation(SECOND, THIRD), rotation(FIRST, SECOND)), "do not lead"),
        (key_file(FIRST, rotation(FIRST, SECOND), rotation(SECOND, FIRST)), "go back"),
        (SECOND.public.pem.replace(b"2030", b"2031"), "not signed by"),
        (SECOND.public.pem[:-100], "one line"),
        (key_file(SECOND, *[rotation(FIRST, SECOND)] * 101), "at most 100"),
    ],
    ids=range(8),
)
def test_no_key_gets_into_a_history_without_both_signatures(content, cause):
    with pytest.raises(InputError, match=cause):
        ArenaKey.from_pem(content)


def test_a_folder_of_transcripts_keeps_the_longest_history(tmp_path):
    for key in FIRST, THIRD, SECOND:
        publish_key(key.public, tmp_path)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [THIRD.public.pem]
