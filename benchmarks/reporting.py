"""A report against verifying the same folder, and ratings of 100,000 matches against 10,000."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import arena
from arena.experiments.scoring import Scoring
from arena.ratings.methods import METHODS, RatingOptions
from arena.ratings.results import Result
from benchmarks.measuring import Figure, cpu_seconds

_PLAN = {
    "mechanism": "alternating_offers",
    "agents": ["boulware", "conceder"],
    "repeats": 500,
    "params": {"issues": 3, "options": 10, "rounds": 20},
}


def _results(matches: int, agents: int = 20) -> list[Result]:
    chance = np.random.default_rng(0)
    pairs = chance.integers(agents, size=(matches, 2))
    gains = chance.gamma(1 + pairs / agents)
    return [
        Result([f"agent {each}" for each in pair], gain, surplus=sum(gain))
        for pair, gain in zip(pairs.tolist(), gains.tolist(), strict=True)
    ]


def measure() -> Iterator[Figure]:
    many = _results(100_000)
    for method in METHODS.values():
        works = (partial(method.rate, each, RatingOptions()) for each in (many, many[:10_000]))
        large, small = cpu_seconds(*works, repeats=2)
        yield Figure(f"{method.title} of 100,000 matches, to 10,000", large, small, "s", 12)
    with tempfile.TemporaryDirectory() as home:
        folder = Path(home, "run")
        arena.run(_PLAN, folder, data=Path(home, "data"))
        whole, verifying = cpu_seconds(
            lambda: arena.report(folder), lambda: sum(1 for _ in Scoring(folder)), repeats=2
        )
        yield Figure("a report of 1,000 matches, to verifying them", whole, verifying, "s", None)
