"""Chooses the name under which a run signs its folder's log.

Two copies of a folder must never sign different histories under one name. The right to use a name
is therefore a small file, a ticket, in the data folder. A run takes the ticket when it starts and
puts it back when it ends. A folder with no ticket continues under a new name, which is always safe.
"""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from arena.inputs.data_folder import DataFolder, sync_folder, write_whole
from arena.inputs.file_identity import is_same_location, location_of, original_at
from arena.ledger.canonical import digest


def new_name() -> str:
    return f"negotiation-arena/{secrets.token_hex(8)}"


class NameTickets:
    """The tickets of one experiment folder. Each holds the log's root and the folder's path."""

    def __init__(self, data: DataFolder, folder: Path) -> None:
        self._data, self._folder = data, folder

    def _path(self, name: str) -> Path:
        return self._data.path / "experiments" / digest(name.encode())[:32]

    def take(self, name: str, root: bytes) -> bool:
        """Take a name's ticket, so that no copy of the folder can. Return whether that worked."""
        path = self._path(name)
        try:
            last_root, _, place = os.fsdecode(path.read_bytes()).partition(" ")
            has_original = original_at(place) and not is_same_location(
                place, location_of(self._folder)
            )
            if last_root != root.hex() or has_original or self._data.is_copy():
                return False
            # Of two runs that race, one finds the ticket gone, or changed since it was read.
            taken = path.rename(path.with_suffix(f".{secrets.token_hex(8)}"))
            is_same = taken.read_bytes().startswith(last_root.encode())
            taken.unlink()
            sync_folder(path.parent)
        except OSError:
            return False
        return is_same

    def put_back(self, name: str, root: bytes) -> None:
        with suppress(OSError):
            write_whole(self._path(name), os.fsencode(f"{root.hex()} {location_of(self._folder)}"))
