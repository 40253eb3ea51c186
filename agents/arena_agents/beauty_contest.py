"""The baseline of `beauty_contest`."""

import re
from fractions import Fraction
from typing import Annotated

from pydantic import Field

from arena import JsonObject, Turn
from arena.core.agent import plays
from arena_mechanisms.games.beauty_contest.state import TOP

_LEVELS = 4
_WHOLE_NUMBER = re.compile(r"(?<![\w/.])[0-9]{1,3}(?![\w/%]|\.[0-9])")


def _expected_mean(turn: Turn) -> Fraction:
    """The mean of the numbers that others last named, each alone in its message, or else 50."""
    named = {}
    for message in turn.view.get("messages", ()):
        numbers = _WHOLE_NUMBER.findall(message["text"])
        if message["seat"] != turn.seat and len(numbers) == 1 and int(numbers[0]) <= TOP:
            named[message["seat"]] = int(numbers[0])
    return Fraction(sum(named.values()), len(named)) if named else Fraction(TOP, 2)


@plays("guesses")
def level_k(turn: Turn, k: Annotated[int, Field(ge=0, le=100)] | None = None) -> JsonObject:
    """Takes two thirds of the expected mean, `k` times over. By default `k` is the seat mod 4."""
    level = turn.seat % _LEVELS if k is None else k
    pick = round(_expected_mean(turn) * Fraction(2, 3) ** level)
    if turn.view["phase"] == "chat":
        return {"message": f"I am thinking of {pick}."}
    return {"reason": f"I reason at level {level} from the mean that I expect.", "pick": pick}
