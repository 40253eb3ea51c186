"""The arena's errors, and helpers that word their messages for the caller."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import TYPE_CHECKING

from arena.core.inert import InertError

if TYPE_CHECKING:  # an agent's process imports this module, and must start quickly
    from pydantic import ValidationError

_MAX_FAULTS_NAMED = 4
_MAX_QUOTED = 60
_MAX_CHOICES_LISTED = 40


class ArenaError(InertError):
    """The base of the errors whose messages are safe to show to the caller.

    Any other exception's message may hold a secret, so the server never sends it.
    """


class InputError(ArenaError, ValueError):
    """The error for a wrong argument, parameter or file."""


class IllegalMove(InputError):
    """The error for a move that the rules refuse.

    The match does not change, and only the move's sender is told why.
    """

    kind = "rules"


class MalformedReply(IllegalMove):
    """The error for a reply from which no action of the right form could be read."""

    kind = "form"


class GuardedMove(IllegalMove):
    """The error for a legal move that could leave its seat below its outside option."""

    kind = "guard"


class BeyondMandate(IllegalMove):
    """The error for a legal move that the seat's mandate forbids. The arena never hears of it."""

    kind = "mandate"


class Unavailable(ArenaError):
    """The error for a temporary failure. The same call may work later."""

    retry_after_s = 1


class Withheld(ArenaError):
    """The error for a replay that needs something which this copy of the transcript omits."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Prefix the message of any InputError with a place, such as a file's name or a line."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def quoted(value: object) -> str:
    """Quote an untrusted value for a message, cut short and with control characters escaped."""
    text = repr(value)
    return text if len(text) <= _MAX_QUOTED else f"{text[:_MAX_QUOTED]}..."


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """Word the message for an unknown name, with the nearest valid spelling and the choices."""
    known = list(choices)
    by_folded = {choice.casefold(): choice for choice in known}
    nearest = get_close_matches(str(name)[:_MAX_QUOTED].casefold(), by_folded, n=1)
    hint = f" (did you mean {by_folded[nearest[0]]!r}?)" if nearest else ""
    listed = ", ".join(known[:_MAX_CHOICES_LISTED]) or "none"
    more = ", ..." if len(known) > _MAX_CHOICES_LISTED else ""
    return f"unknown {kind} {quoted(name)}{hint}; the choices are: {listed}{more}"


def explain(error: "ValidationError") -> str:
    """Word a validation error as one line that names the fields, but never their values."""
    faults = [
        (".".join(str(step)[:_MAX_QUOTED] for step in fault["loc"]), fault["msg"])
        for fault in error.errors(include_url=False)[:_MAX_FAULTS_NAMED]
    ]
    return "; ".join(
        (f"{place}: " if place else "") + message.removeprefix("Value error, ")
        for place, message in faults
    )
