"""Certifying against bare calls of the rule, and clearing at ten times the size."""

import random
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import product
from math import log

import arena
from arena.core.catalog import find_mechanism
from arena.core.direct import Direct
from arena.core.mechanism import configure
from arena.experiments.clear import clear_text
from benchmarks.measuring import Figure, cpu_seconds

_PEAK_OF_A_CHECK = """
import arena, pathlib
arena.check("second_price", params={"max_bid": 99})
print(pathlib.Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
"""


def _certifying() -> Iterator[Figure]:
    auction = configure(find_mechanism("second_price"), {"max_bid": 99})
    assert isinstance(auction, Direct)

    def bare() -> None:
        deque(map(auction.rule, product(range(100), repeat=3)), maxlen=0)

    def certify() -> None:
        assert arena.check("second_price", params={"max_bid": 99}).profiles == 10**6

    yield Figure("certifying a million profiles", *cpu_seconds(certify, bare, repeats=3), "s", 3)
    if sys.platform == "linux":
        peak = int(subprocess.check_output([sys.executable, "-c", _PEAK_OF_A_CHECK])) / 1000
        yield Figure("its process's peak memory, to the limit", peak, 250, "MB", 1)


def _market(traders: int) -> str:
    chance = random.Random(1)
    rows = (
        f"trader {n},{chance.choice(['buy', 'sell'])},{chance.randrange(10**6) / 100:.2f}"
        for n in range(traders)
    )
    return "name,side,bid\n" + "\n".join(rows)


def _schools(students: int) -> str:
    chance, schools = random.Random(1), [f"school {n}" for n in range(100)]
    lists = {f"student {n}": chance.sample(schools, 12) for n in range(students)}
    rows = [f"{name},student,,{' > '.join(choices)}" for name, choices in lists.items()]
    for school in schools:
        applicants = [name for name, choices in lists.items() if school in choices]
        chance.shuffle(applicants)
        rows.append(f"{school},school,{students // 100},{' > '.join(applicants)}")
    return "name,side,capacity,choices\n" + "\n".join(rows)


def measure() -> Iterator[Figure]:
    yield from _certifying()
    for name, table, size in (
        ("k_double", _market, 10_000),
        ("mcafee", _market, 10_000),
        ("deferred_acceptance", _schools, 1000),
        ("boston", _schools, 1000),
    ):
        works = [partial(clear_text, name, table(rows)) for rows in (10 * size, size)]
        n_log_n = round(10 * log(10 * size) / log(size), 1)
        what = f"clearing {name} from CSV, {10 * size:,} rows to {size:,}"
        yield Figure(what, *cpu_seconds(*works, repeats=3), "s", n_log_n)
