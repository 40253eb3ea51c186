"""Decodes the bytes of users' files into text and exact data."""

import tomllib
from decimal import Decimal
from typing import TYPE_CHECKING

from arena.core.data import Json, JsonObject, exact, read_json
from arena.core.errors import InputError, naming
from arena.core.formats.toml_lines import entries

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch


def read_utf8(content: bytes) -> str:
    """Decode text that a protocol requires to be UTF-8. For users' files, use `decode_text`."""
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8; save the file as UTF-8") from None


def _decoded(content: bytes) -> "CharsetMatch":
    from charset_normalizer import from_bytes

    # With no sample to judge, it takes the first encoding that decodes the whole file. Left to
    # judge, it takes short UTF-8 files that hold "€" or Cyrillic for Windows-1252.
    found = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=0,
        preemptive_behaviour=False,
    ).best()
    if found is None:
        raise InputError("it is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return found


def decode_text(content: bytes) -> str:
    """The text of a file that a user saved, in UTF-8, UTF-16 or Windows-1252."""
    return str(_decoded(content))


def as_utf8(content: bytes) -> bytes:
    """Convert a user's file to UTF-8, for a parser that takes bytes."""
    found = _decoded(content)
    return content if found.encoding == "utf_8" else str(found).encode()


def read_toml(content: bytes) -> JsonObject:
    """A TOML file as exact data. A fault names its line."""
    text = decode_text(content)
    try:
        data = tomllib.loads(text, parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError) as error:
        last_line = text.rstrip().count("\n") + 1
        cause = str(error).replace("end of document", f"line {last_line}, where the file ends")
        raise InputError(f"not valid TOML: {cause}") from None
    try:
        document: JsonObject = exact(data)
    except InputError:
        for entry in entries(text):
            if not isinstance(entry.value, dict | list):
                with naming(f"line {entry.line}"):
                    exact(entry.value, len(entry.keys))
        raise
    return document


def parse_document(name: str, content: bytes) -> Json:
    """A file as exact data: TOML if its name ends in .toml, and otherwise JSON."""
    if name.lower().endswith(".toml"):
        return read_toml(content)
    return exact(read_json(decode_text(content)))
