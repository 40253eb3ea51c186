"""The server's Prometheus metrics. Every label comes from a fixed list, and never from a caller."""

import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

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
from arena.server.access_log import note_operation
from arena.store.monitor_queries import count_matches
from arena.store.store import Store

_BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)
_OUTCOMES = ("ok", "refused", "unavailable", "failed")
_UNKNOWN = "unknown"

_counted_in = ContextVar[list["_Registry"]]("counted_in")


def leave_out_of_shared_metrics() -> None:
    """Count the present call only in the operator's metrics, as it concerns a private match."""
    del _counted_in.get([])[1:]


def _outcome_of(error: Exception) -> str:
    if isinstance(error, InputError):
        return "refused"
    return "unavailable" if isinstance(error, Unavailable) else "failed"


class _Registry:
    def __init__(self, store: Store, operations: Iterable[str], with_private: bool) -> None:
        self._store, self._with_private = store, with_private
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

    def count(self, operation: Json, outcome: str, elapsed_s: float) -> None:
        is_known = isinstance(operation, str) and operation in self._series
        calls, seconds = self._series[operation if is_known else _UNKNOWN]
        calls[outcome].inc()
        if outcome == "ok":
            seconds.observe(elapsed_s)

    def report(self) -> bytes:
        try:
            size, in_play = count_matches(self._store, self._with_private)
        except Unavailable:
            self._is_up.set(0)
        else:
            self._is_up.set(1)
            self._size.set(size)
            for status, count in in_play.items():
                self._matches.labels(status).set(count)
        return generate_latest(self._registry)


class Metrics:
    """Counts and times calls twice: for all matches, and for sharing, without private matches.

    It also gives each call's name and outcome to the access log.
    """

    def __init__(self, store: Store, operations: Collection[str]) -> None:
        self._operations = operations
        self._all = _Registry(store, operations, with_private=True)
        self._shared = _Registry(store, operations, with_private=False)

    @contextmanager
    def measuring(self, operation: Json) -> Iterator[None]:
        registries, outcome, start = [self._all, self._shared], None, time.perf_counter()
        before = _counted_in.set(registries)
        try:
            yield
            outcome = "ok"
        except Exception as error:
            outcome = _outcome_of(error)
            raise
        finally:
            _counted_in.reset(before)
            if outcome:  # or else its caller hung up
                is_known = isinstance(operation, str) and operation in self._operations
                note_operation(operation if is_known else None, outcome)
                for registry in registries:
                    registry.count(operation, outcome, time.perf_counter() - start)

    def report(self, with_private: bool) -> bytes:
        return (self._all if with_private else self._shared).report()
