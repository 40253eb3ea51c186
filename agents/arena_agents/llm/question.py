"""One question to a model, in terms that need no provider's library."""

from collections.abc import Awaitable, Callable
from typing import Literal, NamedTuple

from arena import JsonObject, Turn


class Question(NamedTuple):
    """One prompt to a model, with the schema that its reply must fit."""

    role: Literal["player", "extractor", "judge"]
    system: str
    prompt: str
    schema: JsonObject | None
    """What the reply must fit, if output is constrained. Prose has none."""


Ask = Callable[[Turn, Question], Awaitable[str | None]]
"""Gives the model's text, or None if it was cut off: "I bid 12" might have been 125."""
