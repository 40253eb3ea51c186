"""Finds the line of a TOML file that an error message is about.

Checks run on parsed data, often in a plugin, so they know no line numbers. But a message names the
path to its subject, as "the values of seat 1: scores of Price: unknown option 'x'" does. This
module follows that path through the file's entries, as far as it can.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from arena.core.formats.toml_lines import Entry, entries

Step = str | int

_MOST_LINES_NAMED = 3
_FIRST_WORDS = 3
_ADVICE = re.compile(r" \(did you mean .*?\?\)|; .*", re.DOTALL)
_SPARE_KEY = re.compile(r"[^\s:]+: Extra inputs")
_QUOTED = re.compile(r"""(?<!\w)(['"])(.+?)\1(?!\w)""")
_PLAN_PART = re.compile(r"([a-z_0-9]+), condition (.+)")


def _steps_to(place: str) -> Iterator[Step]:
    """Turn part of a message into keys. Files call seats "parties", and messages count from 1."""
    if found := re.search(r"\bseat ([0-9]{1,6})$|^roles\.([0-9]{1,6})$", place):
        yield from ("parties", int(found[1] or found[2]))
    elif found := re.fullmatch(r"(?:in )?([a-z]+) ([0-9]{1,6})", place):
        yield from (f"{found[1]}s", int(found[2]) - 1)
    elif found := _QUOTED.search(place):
        yield found[2]
    elif " of " in place:
        yield from place.split(" of ", 1)
    else:
        parts = place.strip("[]").split(".")
        yield from (int(part) if re.fullmatch("[0-9]{1,6}", part) else part for part in parts)


class _Search:
    """The entries of a file that a message may be about, narrowed one key at a time."""

    def __init__(self, text: str, sections: Sequence[str]) -> None:
        self._within, self._sections = entries(text), sections
        self.found: list[Entry] = []

    def _is_named(self, entry: Entry, step: Step) -> bool:
        if isinstance(step, int):
            is_a_member = any(entry.keys[:-1] == each.keys for each in self.found)
            return is_a_member and entry.keys[-1] in (step, str(step))
        is_a_member = isinstance(entry.keys[-1], int) and isinstance(entry.value, dict)
        return step == (entry.value.get("name") if is_a_member else entry.keys[-1])

    def _narrow(self, matches: list[Entry]) -> bool:
        """Keep the matches in the section that the message names, or else the outermost."""

        def remoteness(entry: Entry) -> tuple[int, int]:
            return -sum(name in entry.keys for name in self._sections), len(entry.keys)

        if matches:
            least = min(map(remoteness, matches))
            self.found = [entry for entry in matches if remoteness(entry) == least]
            depth, tops = least[1], {entry.keys for entry in self.found}
            self._within = [entry for entry in self._within if entry.keys[:depth] in tops]
        return bool(matches)

    def enter(self, *steps: Step) -> bool:
        return self._narrow([e for e in self._within if any(self._is_named(e, s) for s in steps)])

    def find_value(self, written: str) -> bool:
        scalars = (each for each in self._within if isinstance(each.value, str | int | Decimal))
        return self._narrow([entry for entry in scalars if str(entry.value) == written])


def lines_named(text: str, message: str) -> list[int]:
    """The line that a message is about, or the few that it fits equally, or none."""
    spare = _SPARE_KEY.search(message)  # a misspelt key is also reported as a missing one
    *places, cause = re.split(r": |(?<=[0-9]), ", _ADVICE.sub("", spare[0] if spare else message))
    part = _PLAN_PART.fullmatch(places[0]) if places else None
    search = _Search(text, part.groups() if part else places[:1])
    for position, place in enumerate(places):
        for step in _steps_to(place):
            is_a_section = position == 0 and place == step and f"mechanisms.{step}" in text
            if not is_a_section:
                search.enter(step)
    for _, written in _QUOTED.findall(cause)[:1]:
        _ = search.enter(written) or search.find_value(written)
    words = re.findall(r"\w+", _QUOTED.sub("", cause))
    for position, word in enumerate(words):
        # Further on, a word of the sentence may be some key by chance.
        if (search.found or position < _FIRST_WORDS or "_" in word) and search.enter(
            word, f"{word}s"
        ):
            break
    lines = sorted({entry.line for entry in search.found})
    return lines if len(lines) <= _MOST_LINES_NAMED else lines[:1]
