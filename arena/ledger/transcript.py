"""Parses a transcript's lines and checks their form. The verifier checks whether they are true."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import BytesIO

import orjson

from arena.core.data import Json, JsonObject
from arena.core.errors import InputError
from arena.ledger import formats
from arena.ledger.canonical import parse_canonical
from arena.ledger.records import Record, check_shape, record_in

MAX_BYTES = 256 * 2**20
MAX_LINE_BYTES = 32 * 2**20


class Unreadable(InputError):
    """The error for bytes that are not a transcript which this version can read."""


class Malformed(InputError):
    """The error for a transcript with a line that no arena would write."""


class ExperimentLog(InputError):
    """The error for a file that holds an experiment's many transcripts, not one."""


@dataclass(frozen=True)
class Transcript:
    """A parsed transcript: its records, and the log's proof."""

    records: list[Record]
    line_numbers: list[int]
    """Where each record stands in the file, counting blank lines."""
    proof: JsonObject
    agreement: JsonObject | None
    copy: JsonObject | None = None
    """The mark of an excerpt of a confidential match, or None if this is the whole match."""


def join_lines(lines: Iterable[bytes]) -> str:
    return b"".join(line + b"\n" for line in lines).decode()


def _numbered_lines(content: bytes) -> Iterator[tuple[int, bytes]]:
    if len(content) > MAX_BYTES:
        raise Unreadable(f"it is larger than the limit of {MAX_BYTES // 2**20} MiB")
    for number, line in enumerate(BytesIO(content.removeprefix(b"\xef\xbb\xbf")), 1):
        if len(line) > MAX_LINE_BYTES:
            raise Unreadable(f"line {number} is over the limit of {MAX_LINE_BYTES // 2**20} MiB")
        if not line.isspace():
            yield number, line.rstrip(b"\r\n")


def _shape_of(data: Json) -> type | None:
    if isinstance(data, dict):
        for key, shape in (
            ("event", formats.EventLine),
            ("proof", formats.ProofLine),
            ("agreement", formats.AgreementLine),
        ):
            if isinstance(data.get(key), dict):
                return shape
    return None


def _read_line(number: int, line: bytes, is_first: bool) -> JsonObject:
    try:
        data: JsonObject = parse_canonical(line)
        shape = _shape_of(data)
        if shape is None:
            raise InputError("it is not a record")
        check_shape(shape, data)
    except InputError as error:
        raise _diagnosis(number, line, is_first, error) from None
    return data


def _diagnosis(number: int, line: bytes, is_first: bool, error: InputError) -> InputError:
    try:
        data = orjson.loads(line)
    except orjson.JSONDecodeError as broken:
        return Unreadable(f"line {number} is not JSON in UTF-8: {broken.msg}")
    if _shape_of(data) is None and is_first:
        return Unreadable(f"line {number} is not a record of an arena transcript")
    if _shape_of(data) is formats.EventLine:
        version = data["event"].get("v")
        if type(version) is int and version > formats.FORMAT_VERSION:
            return Unreadable(f"it is in format {version}; a newer arena is needed to read it")
    return Malformed(f"line {number}: {error}")


def read_transcript(content: bytes) -> Transcript:
    """Parse and check the form of every line. A BOM, CRLF and blank lines are passed over."""
    records: list[Record] = []
    line_numbers: list[int] = []
    proof = agreement = copy = None
    for index, (number, line) in enumerate(_numbered_lines(content)):
        if proof is not None and records and "trial" in (records[0].opening or ()):
            raise ExperimentLog("it holds many matches of an experiment; name one as FOLDER#MATCH")
        data = _read_line(number, line, is_first=index == 0)
        if proof is not None:
            raise Malformed(f"line {number} comes after the proof, which must be last")
        if "copy" in data:
            # An award stands in front of its winner's copy, and has a signature of its own.
            is_a_seats = agreement is None or "jws" in agreement
            if records or ("seat" in data["copy"]) != is_a_seats:
                raise Malformed(f"line {number}: it cannot begin this excerpt")
            copy = data["copy"]
        if "event" in data:
            records.append(record_in(data))
            line_numbers.append(number)
        elif "proof" in data:
            proof = data["proof"]
        elif index == 0:
            agreement = data["agreement"]
        else:
            raise Malformed(f"line {number}: an agreement's terms must come first")
    if not (records or proof or agreement):
        raise Unreadable("it is empty")
    if not records or records[0].event["type"] != "open":
        raise Malformed("it does not begin with the event that opens a match")
    if proof is None:
        raise Malformed("it is cut short: the last line must be the log's proof")
    return Transcript(records, line_numbers, proof, agreement, copy)
