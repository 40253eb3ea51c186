"""Computes the most that a match's seats could have gained together, given their values."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from arena.core.data import Json
from arena.core.direct import Direct
from arena.core.draws import Draws
from arena.core.errors import ArenaError
from arena.core.mechanism import AnyMechanism
from arena.inputs.user_code import running_rules_of

_MOST_SHARES = 500_000


class Surplus:
    """Computes the best possible total gain under one mechanism, and caches it by values."""

    def __init__(self, mechanism: AnyMechanism) -> None:
        self._mechanism = mechanism
        self._remembered = lru_cache(4096)(self._find)

    def of(
        self, values: Sequence[Json], outside: float, draws: Callable[[], Draws]
    ) -> float | None:
        """Return the best total gain, or None if unknown. `outside` sums the outside options."""
        if None in values:
            return None
        drawn = None if isinstance(self._mechanism, Direct) else draws()
        with running_rules_of(type(self._mechanism)):
            found = self._remembered(orjson.dumps(values), drawn)
        if found is None:
            return None
        best, is_net = found
        return best if is_net else best - outside

    def _find(self, written: bytes, draws: Draws | None) -> tuple[float, bool] | None:
        """The best total, and whether the outside options are already taken off it."""
        mechanism = self._mechanism
        values = [mechanism.read_values(*each) for each in enumerate(orjson.loads(written))]
        if isinstance(mechanism, Direct):
            best = self._best_worth(mechanism, values)
            return None if best is None else (best, False)
        assert draws is not None
        try:
            analysis = mechanism.analyze(values, draws)
        except ArenaError:
            return None
        if "best_surplus" in analysis.facts:
            return float(analysis.facts["best_surplus"]), True
        return (float(max(map(sum, analysis.frontier))), False) if analysis.frontier else None

    def _best_worth(self, mechanism: Direct[Any, Any], values: list[Any]) -> float | None:
        if self._feasible:
            shares, table = self._feasible
            worths = [float(mechanism.worth(seat, values[seat], got)) for seat, got in shares]
            return float(np.array(worths)[table].sum(axis=1).max())
        is_efficient = "efficiency" in mechanism.claims and not mechanism.rule_draws
        truthful = mechanism.clear(values) if is_efficient else None
        # Without payments, efficiency means Pareto efficiency, which does not maximise the sum.
        if truthful is None or truthful.payments is None or truthful.allocation is None:
            return None
        return float(sum(map(mechanism.worth, range(len(values)), values, truthful.allocation)))

    @cached_property
    def _feasible(self) -> tuple[list[tuple[int, Json]], NDArray[np.intp]] | None:
        """Every share that a seat can get, and every allocation as indexes into that list."""
        assert isinstance(self._mechanism, Direct)
        most = _MOST_SHARES // self._mechanism.seats
        allocations = list(islice(self._mechanism.allocations() or (), most + 1))
        if not 0 < len(allocations) <= most:
            return None
        shares: dict[tuple[int, str], tuple[int, Json]] = {}
        table = [
            [
                shares.setdefault((seat, repr(got)), (len(shares), got))[0]
                for seat, got in enumerate(each)
            ]
            for each in allocations
        ]
        return [(seat, got) for (seat, _), (_, got) in shares.items()], np.array(table)
