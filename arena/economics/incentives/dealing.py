"""Samples a user's own `deal`, to learn which values it gives and which draws it uses."""

from contextlib import suppress
from typing import cast

from arena.core.data import Json, exact
from arena.core.direct import AnyDirect, Direct, as_space
from arena.core.draws import Draws, Stream
from arena.core.errors import InputError
from arena.economics.incentives.purity import is_built_in

_VALUES_SAMPLED = 400
_MOST_TYPES_COMPARED = 20_000


def _sample_draws(number: int) -> Draws:
    return Draws(b"public %d" % number, b"private %d" % number)


class _NotedDraws:
    """Stands in for `Draws`, and notes which streams are asked for."""

    def __init__(self, draws: Draws, streams: set[str]) -> None:
        self._draws, self._streams = draws, streams
        self.public_key, self.private_key = draws.public_key, draws.private_key

    def public(self, label: str) -> Stream:
        self._streams.add(f"public {label}")
        return self._draws.public(label)

    def private(self, label: str) -> Stream:
        self._streams.add(f"private {label}")
        return self._draws.private(label)


class Dealing:
    """A sample of what a user's `deal` gives. It is empty where the arena deals."""

    def __init__(self, mechanism: AnyDirect) -> None:
        self._mechanism = mechanism
        self.streams: set[str] = set()
        """The streams that it draws from. What they give is tied to the seats' values."""
        self.values: list[tuple[int, Json]] = []
        """Seats, each with values that it was dealt, as they are written."""
        if is_built_in(mechanism.deal):
            return
        dealer = type(mechanism)(mechanism.params, mechanism.seats)  # its deal may change it
        seen: dict[str, tuple[int, Json]] = {}
        with suppress(InputError):  # its values may have to be given
            for number in range(_VALUES_SAMPLED // mechanism.seats + 1):
                draws = cast(Draws, _NotedDraws(_sample_draws(number), self.streams))
                seen |= {repr(each): each for each in enumerate(exact(dealer.deal(draws)))}
        self.values = [(seat, values) for seat, values in seen.values() if values is not None]

    def outside_types(self) -> Json:
        """Dealt values that are none of their seat's types, or None."""
        mechanism = self._mechanism
        read = ((seat, each, mechanism.read_values(seat, each)) for seat, each in self.values)
        return next((each for seat, each, own in read if not is_a_type(mechanism, seat, own)), None)


def is_a_type(mechanism: AnyDirect, seat: int, values: Json) -> bool:
    """Whether `types` lists the values. Of too many types to look through, it is taken to."""
    types = mechanism.types(seat)
    if isinstance(types, range) and type(values) is int:
        return values in types
    space = as_space(types)
    return space.size > _MOST_TYPES_COMPARED or values in map(space.at, range(space.size))


def deals_from_prior(mechanism: AnyDirect) -> bool:
    """Whether values are known to be dealt as `types` and `prior` say."""
    if not is_built_in(mechanism.deal):
        return False
    samples = map(_sample_draws, range(20))
    return all(mechanism.deal(draws) == Direct.deal(mechanism, draws) for draws in samples)
