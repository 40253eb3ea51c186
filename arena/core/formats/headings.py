"""Interprets the headings of a spreadsheet's columns."""

import re
import unicodedata
from collections.abc import Iterable

from arena.core.formats.currencies import signs_in, without_currency

NAME_HEADERS = (
    *("name", "bidder", "bidder name", "agent", "participant", "trader"),
    *("student", "person", "company", "player"),
)
NOTE_HEADINGS = ("note", "notes", "comment", "comments", "email", "timestamp", "date", "time")
QUANTITY_HEADINGS = ("quantity", "qty", "units")
SIDE_HEADINGS = ("side", "role", "type")

# The rest are looked for among a heading's words, as in a form's "What is your name?".
NAME_WORDS = ("name", "names", "surname", "nom", "nombre", "nome", "naam", "namn", "navn")
SURNAME_WORDS = ("last name", "surname", "family name")
GIVEN_NAME_WORDS = ("first name", "given name")
SYNONYMS = {
    "bid": ("bids", "bidding", "pay", "gebot", "offre", "oferta"),
    "side": ("buy", "buyer", "buying", "sell", "seller", "selling"),
}
NOT_THE_BID_WORDS = ("id", "previous", "last", "old", "minimum", "min", "starting", "opening")
ADDRESS_WORDS = ("email", "e mail", "username")
TIME_WORDS = ("timestamp", "date", "time", "submitted", "zeitstempel", "horodateur")
NOTE_WORDS = (*NOTE_HEADINGS, *ADDRESS_WORDS, *TIME_WORDS, "remark", "remarks", "feedback")
NUMBERING_WORDS = ("id", "index", "unnamed", "row", "no", "nr", "number")
HARMLESS_NUMBER_WORDS = (*NUMBERING_WORDS, "phone", "mobile", "age", "year", "zip", "postcode")
ITEM_WORDS = ("item", "items", "lot", "lots", "bundle", "product", "round")
RULE_WORDS = (
    *QUANTITY_HEADINGS,
    *ITEM_WORDS,
    *("side", "many", "reserve", "budget", "capacity", "priority", "owns", "status", "withdrawn"),
)
"""Words that head a column which would change the result, so it is never quietly ignored."""
CONTENT_WORDS = (*RULE_WORDS, *SIDE_HEADINGS, "choice", "choices", "value", "order", "rank")
"""Words that head a column of a mechanism's data, which so cannot be the names."""

_SCALE = re.compile(
    r"\b(thousand|million|billion|cent|pence|lakh|crore|tsd|mio)s?\b|[(\[ ]([km]|mn|bn)\b|(000)"
)


def folded(text: str) -> str:
    """Normalise text so that letter case, spacing and underscores make no difference."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("_", " ").casefold().split())


def bare(heading: str) -> str:
    """A column's heading, folded, and without a unit such as "(EUR)"."""
    heading = re.sub(r"[(\[][^(\[]*[)\]]\s*$|[:*]\s*$", "", heading)
    return folded(without_currency(heading))


def mentions(heading: str, phrases: Iterable[str]) -> bool:
    """Whether any of these words or phrases is in the heading."""
    words = " ".join(["", *re.findall(r"\w+", folded(heading[:300])), ""])
    return any(f" {phrase} " in words for phrase in phrases)


def scale_of(heading: str) -> str:
    """The multiplier that a heading such as "bid (thousands)" names, if any."""
    found = _SCALE.search(folded(heading))
    return "".join(found.groups("")) if found else ""


def unit_of(heading: str) -> list[str]:
    """A heading's currency and multiplier, in the brackets that `bare` takes off."""
    unit = " ".join([*signs_in(heading)[:1], scale_of(heading)]).strip()
    return [f"({unit})"] if unit else []
