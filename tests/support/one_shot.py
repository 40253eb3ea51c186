"""Ways to run a one-shot mechanism that the tests of matching and division share."""

from arena.api.clear import clear_text
from arena.core.direct import as_space


def listed(reports):
    space = as_space(reports)
    return [space.at(index) for index in range(space.size)]


def cleared(name, text):
    """What each name in a CSV gets, as it is spelled for a person."""
    _, *rows = clear_text(name, text).rows()
    return {row[0]: row[1] for row in rows}


def dominates(better, worse):
    return better != worse and all(b >= w for b, w in zip(better, worse, strict=True))
