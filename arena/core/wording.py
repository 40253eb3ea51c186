"""Puts moves and values into words, for the terminal and the pages to lay out.

The results hold agents' own text, so whoever shows them must escape them.
"""

from contextlib import suppress

from arena.core.amounts import read_amount, show_amount
from arena.core.data import Json, JsonObject
from arena.core.errors import InputError

_MOST_LISTED = 40


def spaced(name: str) -> str:
    """Return a key's name with spaces for its underscores."""
    return name.replace("_", " ")


def in_words(value: Json, as_amounts: bool = False) -> str:
    """Return a JSON value as one line of text. With `as_amounts`, fractions become decimals."""

    def inner(item: Json) -> str:
        words = in_words(item, as_amounts)
        return f"({words})" if item and isinstance(item, dict | list | tuple) else words

    if value is None or value in ([], (), {}):
        return "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return ", ".join(f"{spaced(key)}: {inner(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        more = [f"and {len(value) - _MOST_LISTED:,} more"] * (len(value) > _MOST_LISTED)
        return ", ".join([*map(inner, value[:_MOST_LISTED]), *more])
    if isinstance(value, float) and as_amounts:
        return f"{value:.4f}".rstrip("0").rstrip(".")
    if as_amounts:
        with suppress(InputError):
            return show_amount(read_amount(value))
    return str(value)


def _is_a_few_objects(value: Json) -> bool:
    is_short = isinstance(value, list) and 0 < len(value) <= _MOST_LISTED
    return is_short and all(isinstance(item, dict) for item in value)


def move_in_words(seat: int, action: JsonObject) -> JsonObject:
    """Return a move's `seat`, `kind`, `terms` (as pairs) and what it `said`, where it has them."""
    move: JsonObject = {"seat": seat}
    terms: list[tuple[str, str]] = []
    for key, value in action.items():
        if key in ("type", "message") and isinstance(value, str):
            move |= {"kind": spaced(value)} if key == "type" else {"said": value}
        elif key == "deal" and isinstance(value, dict):
            terms += [(spaced(issue), in_words(option)) for issue, option in value.items()]
        elif _is_a_few_objects(value):
            noun = spaced(key).removesuffix("s")
            terms += [(f"{noun} {n}", in_words(item)) for n, item in enumerate(value, 1)]
        elif value != "":
            terms.append((spaced(key), in_words(value)))
    return {key: part for key, part in {**move, "terms": terms}.items() if part or key == "seat"}
