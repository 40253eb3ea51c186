"""Remembers, or pins, the key first seen at each address.

Only a rotation or the user changes it.
"""

import re
from urllib.parse import urlsplit

from arena.client.connection import base_url
from arena.client.log_reader import LogReader
from arena.core.errors import InputError
from arena.inputs.data_folder import DataFolder, read_public_key, write_whole
from arena.ledger.canonical import digest
from arena.ledger.rotation import ArenaKey

_USUAL_PORTS = {"http": 80, "https": 443}


class KeyChanged(InputError):
    """An address shows a key that is neither the known key nor a rotation of it."""


def address_name(url: str) -> str:
    """Return a file name for an address, which is the same however the address is spelt."""
    parts = urlsplit(base_url(url))
    host = (parts.hostname or "").rstrip(".")
    port = parts.port if parts.port != _USUAL_PORTS[parts.scheme] else None
    readable = re.sub(r"[^a-z0-9.]", "-", f"{host}-{port}" if port else host)[:80]
    return f"{readable}-{digest(ascii((host, port, parts.path)).encode())[:16]}"


def how_it_changed(known: ArenaKey, shown: ArenaKey) -> str | None:
    """Say how a key differs from the known one, or return None if rotations lead to it."""
    if shown.is_or_was(known):
        if " ".join(key.text for key in known.history) in " ".join(k.text for k in shown.history):
            return None
        return f"it no longer lists the keys that it had before {known.fingerprint}"
    if known.is_or_was(shown):
        return f"it shows key {shown.fingerprint}, which was retired for {known.fingerprint}"
    return f"it shows key {shown.fingerprint}, and no rotation leads there from {known.fingerprint}"


def pin(url: str, shown: ArenaKey, folder: DataFolder, given: ArenaKey | None = None) -> None:
    """Check the key that an address shows. A key that the user gives takes the pin's place."""
    path = folder.path / "pins" / f"{address_name(url)}.pub"
    pinned = read_public_key(path) if path.exists() and not given else None
    if given and (change := how_it_changed(given, shown)):
        raise KeyChanged(f"the key at {url} is not the key given: {change}")
    if pinned and (change := how_it_changed(pinned, shown)):
        raise KeyChanged(
            f"the key at {url} has changed: {change}. Someone may be posing as that arena. "
            "Ask its operator, by another way, for arena.pub, and give it once with --key; "
            f"or, to accept whatever key it shows, delete {path}"
        )
    if pinned is None or pinned.pem != shown.pem:
        folder.path.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_whole(path, shown.pem)


def pinned_key(url: str, folder: DataFolder, given: ArenaKey | None = None) -> ArenaKey:
    """Ask the arena at `url` for its key, and `pin` it."""
    with LogReader(url) as reader:
        shown = reader.key()
    pin(url, shown, folder, given)
    return shown
