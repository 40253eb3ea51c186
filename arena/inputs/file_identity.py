"""Distinguishes a file or folder from its copies."""

import ctypes
import struct
import sys
from pathlib import Path

_AT_FDCWD, _STATX_BTIME, _STATX_BYTES, _BTIME_OFFSET = -100, 0x800, 256, 80


def file_identity(path: Path) -> str:
    """Return a text that stays the same when `path` is renamed, and differs in any copy of it.

    The inode alone is not enough, since a file system gives a deleted file's inode to the next
    one. The device is left out, because its number can change from one boot to the next.
    """
    return f"{path.stat().st_ino}-{_birth_time(path)}"


def _birth_time(path: Path) -> str:
    """When the file was made, or nothing where the file system does not record that."""
    if sys.platform == "win32":
        status = path.stat()
        return str(getattr(status, "st_birthtime_ns", status.st_ctime_ns))
    if sys.platform != "linux":
        return str(getattr(path.stat(), "st_birthtime", ""))
    # Linux gives it only through statx, which Python does not wrap.
    statx, answer = getattr(ctypes.CDLL(None), "statx", None), (ctypes.c_char * _STATX_BYTES)()
    if statx is None or statx(_AT_FDCWD, bytes(path), 0, _STATX_BTIME, answer):
        return ""
    (fields_given,) = struct.unpack_from("I", answer)
    seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_OFFSET)
    return f"{seconds}.{nanoseconds}" if fields_given & _STATX_BTIME else ""


def location_of(path: Path) -> str:
    """Return a file's identity with its path, to be stored inside it and compared later."""
    return f"{file_identity(path)} {path.resolve()}"


def is_same_location(one: str, other: str) -> bool:
    """Whether two locations are of one file, under whatever paths."""
    return one.partition(" ")[0] == other.partition(" ")[0]


def original_at(location: str) -> Path | None:
    """Return the path in a location, if the file that it describes is still there."""
    identity, _, name = location.partition(" ")
    path = Path(name)
    return path if name and path.exists() and file_identity(path) == identity else None
