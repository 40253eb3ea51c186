"""Prometheus metrics. Every label comes from a fixed list, and never from a caller."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from arena.core.data import Json
from arena.core.errors import InputError, Unavailable
from arena.store.oversight import census
from arena.store.store import Store

_BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)
_OUTCOMES = ("ok", "refused", "unavailable", "failed")
_UNKNOWN = "unknown"


def _outcome_of(error: Exception) -> str:
    if isinstance(error, InputError):
        return "refused"
    return "unavailable" if isinstance(error, Unavailable) else "failed"


class Metrics:
    def __init__(self, store: Store, operations: Iterable[str]) -> None:
        self._store = store
        self._registry = to = CollectorRegistry()
        ProcessCollector(registry=to)
        self._is_up = Gauge("arena_database_up", "Whether the database answers", registry=to)
        self._size = Gauge("arena_log_size", "Leaves in the log", registry=to)
        self._matches = Gauge("arena_matches", "Matches in play", ["status"], registry=to)
        calls = Counter("arena_calls", "Calls", ["operation", "outcome"], registry=to)
        seconds = Histogram(
            "arena_call_seconds", "Time to answer", ["operation"], registry=to, buckets=_BUCKETS_S
        )
        labels = {name: "open" if name.startswith("open_") else name for name in operations}
        # Looked up once, so that a call pays only for adding up.
        self._series = {
            name: ({each: calls.labels(label, each) for each in _OUTCOMES}, seconds.labels(label))
            for name, label in {**labels, _UNKNOWN: _UNKNOWN}.items()
        }

    @contextmanager
    def measuring(self, operation: Json) -> Iterator[None]:
        is_known = isinstance(operation, str) and operation in self._series
        calls, seconds = self._series[operation if is_known else _UNKNOWN]
        start = time.perf_counter()
        try:
            yield
        except Exception as error:
            calls[_outcome_of(error)].inc()
            raise
        calls["ok"].inc()
        seconds.observe(time.perf_counter() - start)

    def report(self) -> bytes:
        try:
            size, in_play = census(self._store)
        except Unavailable:
            self._is_up.set(0)
        else:
            self._is_up.set(1)
            self._size.set(size)
            for status, count in in_play.items():
                self._matches.labels(status).set(count)
        return generate_latest(self._registry)
