"""Moves and results as plain text. Whoever puts it on a page keeps it text."""

from contextlib import suppress

from arena.core.amounts import read_amount, show_amount
from arena.core.data import Json, JsonObject
from arena.core.errors import InputError

_MOST_LISTED = 40


def spaced(name: str) -> str:
    return name.replace("_", " ")


def in_words(value: Json, as_amounts: bool = False) -> str:
    """With `as_amounts`, exact fractions become decimals."""

    def inner(item: Json) -> str:
        words = in_words(item, as_amounts)
        return f"({words})" if item and isinstance(item, dict | list) else words

    if value is None or value in ([], {}):
        return "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return ", ".join(f"{spaced(key)}: {inner(item)}" for key, item in value.items())
    if isinstance(value, list):
        more = [f"and {len(value) - _MOST_LISTED:,} more"] * (len(value) > _MOST_LISTED)
        return ", ".join([*map(inner, value[:_MOST_LISTED]), *more])
    if as_amounts:
        with suppress(InputError):
            return show_amount(read_amount(value))
    return str(value)


def _is_a_few_objects(value: Json) -> bool:
    is_short = isinstance(value, list) and 0 < len(value) <= _MOST_LISTED
    return is_short and all(isinstance(item, dict) for item in value)


def move_in_words(seat: int, action: JsonObject) -> JsonObject:
    """`kind`, `terms` as pairs, and what it `said`. Each is left out if there is none."""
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
