"""Encrypts a key file under a passphrase.

It follows the recipe for passwords in the manual of `cryptography`: Argon2id turns the passphrase
into a key for Fernet. Encrypted PKCS #8 is not used, because that library writes it with only 2,048
rounds of PBKDF2, which makes guessing cheap.
"""

import getpass
import os
import re
import secrets
import sys
import unicodedata
from base64 import urlsafe_b64encode
from pathlib import Path
from typing import Self

from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

from arena.core.errors import InputError
from arena.ledger.rotation import Keyring

PASSPHRASE_FILE = "ARENA_PASSPHRASE_FILE"
"""The environment variable that names a file with the passphrase in it."""

_MARK = b"arena-encrypted-key"
_VERSION_1 = re.compile(
    _MARK + rb" 1\s+(?P<public>[\w-]{43})\s+(?P<salt>[0-9a-f]{32})\s+(?P<token>[\w=-]+)"
)
_SHORTEST, _LONGEST = 8, 1024

# By salt, so that a process asks for a passphrase only once.
_opened: dict[bytes, "KeyCipher"] = {}


class KeyCipher:
    """Encrypts and decrypts keys under one passphrase."""

    def __init__(self, passphrase: str, salt: bytes) -> None:
        # The second setting that RFC 9106 recommends. Another would be a new version of the file.
        argon2 = Argon2id(salt=salt, length=32, iterations=3, lanes=4, memory_cost=64 * 1024)
        typed = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
        self._salt, self._fernet = salt, Fernet(urlsafe_b64encode(argon2.derive(typed)))

    @classmethod
    def new(cls, passphrase: str) -> Self:
        if not _SHORTEST <= len(passphrase) <= _LONGEST:
            raise InputError(f"a passphrase has from {_SHORTEST} to {_LONGEST:,} characters")
        cipher = cls(passphrase, secrets.token_bytes(16))
        _opened[cipher._salt] = cipher
        return cipher

    def encrypt(self, key: Keyring) -> bytes:
        """Return the file's content. It names the public key, which is no secret."""
        header = _MARK + f" 1\n{key.public.text}\n{self._salt.hex()}\n".encode()
        return header + self._fernet.encrypt(key.file) + b"\n"

    def decrypt(self, token: bytes) -> Keyring:
        try:
            return Keyring.from_pem(self._fernet.decrypt(token))
        except InvalidToken:
            raise InputError("the passphrase is wrong, or the key is damaged") from None


def is_encrypted(content: bytes) -> bool:
    return _MARK in content


def _parts(content: bytes) -> re.Match[bytes]:
    if not (parts := _VERSION_1.search(content)):
        raise InputError("the encrypted key is damaged, or was written by a newer arena")
    return parts


def public_key_in(content: bytes) -> str:
    """Return the public key of a key file, with no need of its passphrase."""
    if is_encrypted(content):
        return _parts(content)["public"].decode()
    return Keyring.from_pem(content).public.text


def open_key(content: bytes, name: object) -> tuple[Keyring, KeyCipher | None]:
    """Read a key file, and return its cipher too if it is encrypted. A prompt calls it `name`."""
    if not is_encrypted(content):
        return Keyring.from_pem(content), None
    parts = _parts(content)
    salt = bytes.fromhex(parts["salt"].decode())
    cipher = _opened.get(salt)
    if cipher is None:
        passphrase = configured_passphrase() or ask(
            f"Passphrase for {name}: ",
            f"the key is encrypted; set {PASSPHRASE_FILE} to a file that holds its passphrase",
        )
        cipher = KeyCipher(passphrase, salt)
    key = cipher.decrypt(parts["token"])
    _opened[salt] = cipher
    return key, cipher


def key_file(key: Keyring, cipher: KeyCipher | None) -> bytes:
    return cipher.encrypt(key) if cipher else key.file


def read_passphrase(path: Path) -> str:
    """Return the first line of a file."""
    try:
        with path.expanduser().open(encoding="utf-8-sig") as file:
            passphrase = file.readline(_LONGEST + 1).removesuffix("\n")
    except OSError as error:
        raise InputError(f"the passphrase's file cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError("save the passphrase's file as UTF-8") from None
    if not passphrase:
        raise InputError("the first line of the passphrase's file is empty")
    return passphrase


def configured_passphrase() -> str | None:
    path = os.environ.get(PASSPHRASE_FILE)
    return read_passphrase(Path(path)) if path else None


def ask(prompt: str, refusal: str) -> str:
    """Ask for a passphrase at the terminal, or raise `refusal` if there is nobody to ask."""
    if not (sys.stdin and sys.stdin.isatty()):
        raise InputError(refusal)
    try:
        return getpass.getpass(prompt)
    except EOFError:
        raise InputError(refusal) from None
