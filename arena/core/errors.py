"""Errors whose text is written for whoever made the call."""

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
    """A failure that can be shown to its caller. Other exceptions may hold secrets."""


class InputError(ArenaError, ValueError):
    """A call, parameter or file is wrong."""


class IllegalMove(InputError):
    """A move was refused and nothing changed. Only its sender is told why."""

    kind = "rules"


class MalformedReply(IllegalMove):
    """No action of the right form could be read."""

    kind = "form"


class GuardedMove(IllegalMove):
    """The move is legal, but it could leave its seat below its outside option."""

    kind = "guard"


class Unavailable(ArenaError):
    """Nothing was changed, and the same call may work later."""

    retry_after_s = 1


class Withheld(ArenaError):
    """A replay needs something that this copy of the transcript leaves out."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put a place, such as a file's name or a line, before any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def quoted(value: object) -> str:
    """Someone else's value, short and inert enough to put in a message."""
    text = repr(value)
    return text if len(text) <= _MAX_QUOTED else f"{text[:_MAX_QUOTED]}..."


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """Say that a name is unknown, with the nearest valid spelling and the choices."""
    known = list(choices)
    by_folded = {choice.casefold(): choice for choice in known}
    nearest = get_close_matches(str(name)[:_MAX_QUOTED].casefold(), by_folded, n=1)
    hint = f" (did you mean {by_folded[nearest[0]]!r}?)" if nearest else ""
    listed = ", ".join(known[:_MAX_CHOICES_LISTED]) or "none"
    more = ", ..." if len(known) > _MAX_CHOICES_LISTED else ""
    return f"unknown {kind} {quoted(name)}{hint}; the choices are: {listed}{more}"


def explain(error: "ValidationError") -> str:
    """One line naming each field at fault. It never repeats the field's value."""
    faults = [
        (".".join(str(step)[:_MAX_QUOTED] for step in fault["loc"]), fault["msg"])
        for fault in error.errors(include_url=False)[:_MAX_FAULTS_NAMED]
    ]
    return "; ".join(
        (f"{place}: " if place else "") + message.removeprefix("Value error, ")
        for place, message in faults
    )
