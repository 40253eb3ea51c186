"""The function `arena.audit`, which checks other systems' logs and reads them a block at a time."""

from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Iterator
from io import BytesIO
from itertools import chain, compress, islice
from operator import not_
from os.path import realpath
from pathlib import Path
from typing import BinaryIO

from arena.core.catalog import log_formats
from arena.core.data import JsonObject
from arena.core.errors import InputError
from arena.core.files import as_utf8
from arena.core.logs import AuditedGame, Lines, LogFormat
from arena.inputs.files import StrPaths, as_paths, files_in

MAX_LINE_BYTES = 2**20
MAX_DECODED_BYTES = 16 * 2**20
_BLOCK_BYTES = 2**16
_LINES_SEARCHED = 10  # a title may come first


def _opened(path: Path) -> BinaryIO:
    """Open a log as UTF-8. One that is too large to decode in memory must be UTF-8 already."""
    if not 0 < path.stat().st_size <= MAX_DECODED_BYTES:
        return path.open("rb")
    return BytesIO(as_utf8(path.read_bytes()))


def _blocks(path: Path) -> Iterator[Lines]:
    """Yield the numbered, non-blank lines in blocks, which avoids a Python step for each line."""
    with _opened(path) as file:
        number, block = 1, file.read(_BLOCK_BYTES).removeprefix(BOM_UTF8)
        while block:
            lines = BytesIO(block + file.readline(MAX_LINE_BYTES)).readlines()
            is_cut = len(lines[-1]) >= MAX_LINE_BYTES
            has_text = map(not_, map(bytes.isspace, lines))
            yield compress(enumerate(lines[: len(lines) - is_cut], number), has_text)
            number += len(lines)
            if is_cut:
                raise InputError(f"line {number - 1} is longer than the limit of 1 MiB")
            block = file.read(_BLOCK_BYTES)


class Audit:
    """The result of `arena.audit`, which yields each game's fields when you iterate over it.

    `faults` and `summary()` cover the games that have been read so far.
    """

    def __init__(self, places: StrPaths) -> None:
        self._places = as_paths(places)
        self._formats = log_formats()
        self._sums: dict[LogFormat, defaultdict[str, Counter[str]]] = {}
        self.faults: list[str] = []
        """What could not be read, with its file and line."""

    def __iter__(self) -> Iterator[JsonObject]:
        return (game for _, game in self.games_with_formats())

    def games_with_formats(self) -> Iterator[tuple[LogFormat, JsonObject]]:
        """Yield each game's fields, with the format of the log that it came from."""
        self._sums, self.faults = {}, []
        seen: set[str] = set()
        for place in self._places:
            try:
                for path in files_in(place, *(each.suffix for each in self._formats)):
                    if len(self._places) > 1:  # they may overlap
                        if (real := realpath(path)) in seen:
                            continue
                        seen.add(real)
                    yield from self._games_in(path)
            except InputError as error:
                self.faults.append(str(error))

    def _format_of(self, opening: Lines) -> LogFormat:
        for _, line in opening:
            for log_format in self._formats:
                if log_format.recognises(line.lstrip()):
                    return log_format
        known = " or ".join(each.title for each in self._formats)
        raise InputError(f"it is not a log of {known}; for a transcript, use `arena verify`")

    def _games_in(self, path: Path) -> Iterator[tuple[LogFormat, JsonObject]]:
        try:
            lines = chain.from_iterable(_blocks(path))
            if not (opening := list(islice(lines, _LINES_SEARCHED))):
                raise InputError("it is empty")
            log_format = self._format_of(opening)
            for game in log_format.audit(chain(opening, lines)):
                if isinstance(game, InputError):
                    self.faults.append(f"{path}: {game}")
                else:
                    self._add(log_format, game)
                    source = {"file": path.name, "path": str(path), "signed": False}
                    yield log_format, {**source, **game.fields, "findings": game.findings}
        except InputError as error:
            self.faults.append(f"{path}: {error}")
        except OSError as error:
            self.faults.append(f"{path}: it cannot be read: {error.strerror}")

    def _add(self, log_format: LogFormat, game: AuditedGame) -> None:
        sums = self._sums.setdefault(log_format, defaultdict(Counter))
        for player, counts in game.counts:
            sums[player].update(counts)

    def summary(self) -> dict[str, dict[str, JsonObject]]:
        """Return, for each log format that was found, a row of totals for each player."""
        return {
            log_format.title: {name: log_format.summarise(sums[name]) for name in sorted(sums)}
            for log_format, sums in self._sums.items()
        }


def audit(paths: StrPaths) -> Audit:
    """Find irrational moves and broken rules in other systems' logs.

    Nobody signed these logs, so an audit shows what they say and not that it happened.

    Args:
        paths: Log files, or folders of them.

    Returns:
        An iterable of each game's fields and findings. The logs are read as you iterate. A file
        that cannot be read raises no error, and is listed in the result's `faults`.
    """
    return Audit(paths)
