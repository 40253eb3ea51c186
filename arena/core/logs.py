"""The contract for auditing another system's game logs, which are not signed."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from arena.core.data import JsonObject
from arena.core.errors import InputError

Lines = Iterable[tuple[int, bytes]]
"""A file's lines that are not blank, each with its number."""

Counts = Mapping[str, float]


class AuditedGame(NamedTuple):
    """The result of auditing one logged game: its fields, and the rules that it broke."""

    fields: JsonObject
    findings: list[str]
    counts: list[tuple[str, Counts]]
    """What the game adds to the sums of each player, by name."""


class LoggedResult(NamedTuple):
    """The result of one logged game, as `arena rate` needs it."""

    players: tuple[str, ...]
    gains: tuple[float, ...]
    surplus: float | None
    """The most that the players could have gained together."""
    breaks_a_rule: bool


class LogRating(NamedTuple):
    """How `arena rate` rates the games of a log format."""

    mechanism: str
    method: str
    """The rating method that is used unless the user names another."""
    result: Callable[[JsonObject], LoggedResult]
    """Reads the result from an audited game's fields."""


class LogFormat(NamedTuple):
    """A format of game logs that `arena audit` can read."""

    title: str
    suffix: str
    """The suffix of the files to read in a folder."""
    recognises: Callable[[bytes], bool]
    """Whether a file that begins with this line is in the format."""
    audit: Callable[[Lines], Iterator[AuditedGame | InputError]]
    """Audits a file. A yielded error skips one game, and a raised one the rest of the file."""
    summarise: Callable[[Counts], JsonObject]
    """Turns a player's sums into a row of a table."""
    rating: LogRating | None = None
    """How to rate the players, or None if the logs name no players."""
