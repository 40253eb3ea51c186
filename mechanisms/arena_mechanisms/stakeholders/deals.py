"""Deals such as A1,B3,C2, and the two ways to read one out of prose."""

import re
from collections.abc import Iterable, Mapping, Sequence
from string import ascii_uppercase
from typing import Literal, NamedTuple

from arena import InputError
from arena.core.errors import quoted

Deal = tuple[int, ...]
"""The option chosen on each issue, counted from 0."""

Options = Sequence[int]
"""How many options each issue has."""

LETTERS = ascii_uppercase

_TOKEN = re.compile(r"(?<![A-Za-z])[A-Z][0-9]+(?:\.[0-9]+)?")
_BLOCK_BEGINS = re.compile("<deal>", re.IGNORECASE)
_BLOCK = re.compile("<deal>(.*?)</deal>", re.IGNORECASE | re.DOTALL)
_FAULTS = {
    "none": "names no option",
    "invalid_option": "names an option that does not exist",
    "ambiguous": "names two options on one issue",
    "incomplete": "leaves out an issue",
}


class ParsedDeal(NamedTuple):
    """The deal found in a text, or the reason why none was."""

    status: Literal["none", "invalid_option", "ambiguous", "incomplete", "ok"]
    deal: Deal | None = None


def label(issue: int, option: int) -> str:
    return f"{LETTERS[issue]}{option + 1}"


def labels(options: Options) -> dict[str, list[str]]:
    """Each issue's letter, with the labels of its options."""
    return {
        LETTERS[issue]: [label(issue, option) for option in range(count)]
        for issue, count in enumerate(options)
    }


def by_issue(deal: Deal) -> dict[str, str]:
    """A deal as actions and views hold it."""
    return {LETTERS[issue]: label(issue, option) for issue, option in enumerate(deal)}


def spell(deal: Deal) -> str:
    return ",".join(by_issue(deal).values())


def ranges(options: Options) -> str:
    return ", ".join(f"{names[0]} to {names[-1]}" for names in labels(options).values())


def deal_block(text: str) -> re.Match[str] | None:
    """The first closed <DEAL> block."""
    begins = _BLOCK_BEGINS.search(text)
    return begins and _BLOCK.match(text, begins.start())


def _from_labels(named: Iterable[str], options: Options) -> ParsedDeal:
    known = labels(options)
    distinct = sorted({name for name in named if name[0] in known})
    if not distinct:
        return ParsedDeal("none")
    if any(name not in known[name[0]] for name in distinct):
        return ParsedDeal("invalid_option")
    if len({name[0] for name in distinct}) < len(distinct):
        return ParsedDeal("ambiguous")
    if len(distinct) < len(options):
        return ParsedDeal("incomplete")
    return ParsedDeal("ok", tuple(int(name[1:]) - 1 for name in distinct))


def read_strictly(text: str, options: Options) -> ParsedDeal:
    """The deal in the first <DEAL> block, or in the whole text if it has none."""
    block = deal_block(text)
    return _from_labels(_TOKEN.findall(block[1] if block else text), options)


def read_as_legacy(text: str, options: Options) -> ParsedDeal:
    """Read a deal as the original benchmark does: by each issue's first letter and digit.

    So D2.5 is read as D2.
    """
    firsts = (re.search(f"{letter}[0-9]", text) for letter in LETTERS[: len(options)])
    return _from_labels((first[0] for first in firsts if first), options)


def read_deal(written: str | Mapping[str, str], options: Options) -> Deal:
    """A deal that stands alone, as "A1,B2" or {"A": "A1", "B": "B2"}, or else an InputError."""
    if isinstance(written, str):
        named = _TOKEN.findall(written.upper())
    else:
        named = list(written.values())
        for letter, name in written.items():
            if len(letter) != 1 or not name.startswith(letter):
                raise InputError(f"{quoted(name)} is no option of issue {quoted(letter)}")
    status, deal = _from_labels(named, options)
    if any(name[0] not in LETTERS[: len(options)] for name in named):
        status, deal = "invalid_option", None
    if deal is None:
        raise InputError(f"the deal {_FAULTS[status]}; take one from each of {ranges(options)}")
    return deal
