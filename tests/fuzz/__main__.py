"""Fuzz one target with atheris: `python -m tests.fuzz TARGET SECONDS`.

Each distinct failure is written to tests/fuzz/findings/TARGET, where `make test` replays it.
"""

import os
import random
import re
import resource
import sys
import tempfile
import traceback
from hashlib import sha256
from pathlib import Path

import atheris

MEMORY_BYTES = 4 * 2**30
HANG_S = 30
_TOKEN = re.compile(rb'"[^"\n]*"|-?[0-9][0-9.]*|true|false|null|\[[^\[\]]*\]|\{[^{}]*\}')
_ODD = b'0 -1 1 2 0.5 1e400 9007199254740991 1000000 "" "1/0" "1/3" "\\ud800" null true [] {} [[]]'


def mutate(data, most, seed):
    """Half of the time, swap a whole value, since most changes of a byte only break the syntax."""
    chance, tokens = random.Random(seed), list(_TOKEN.finditer(data))
    if not tokens or chance.random() < 0.5:
        return atheris.Mutate(data, most)
    start, end = chance.choice(tokens).span()
    other = chance.choice([chance.choice(_ODD.split()), chance.choice(tokens)[0]])
    return (data[:start] + other + data[end:])[:most]


def main(name, seconds):
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    findings, seen = Path(__file__).parent / "findings" / name, set()
    findings.mkdir(parents=True, exist_ok=True)

    def attempt(content):
        try:
            target.run(content)
        except InputError:
            pass
        except Exception as error:
            cause = error.__context__ or error
            place = traceback.extract_tb(cause.__traceback__)[-1][:2]
            if place not in seen:
                seen.add(place)
                (findings / sha256(content).hexdigest()[:12]).write_bytes(content)
                traceback.print_exc()

    with atheris.instrument_imports(include=["arena", "arena_mechanisms"]):
        from arena.core.errors import InputError
        from tests.fuzz.targets import LONGEST, TARGETS

        target = TARGETS[name]
        seeds = [seed for seed in target.seeds() if len(seed) < LONGEST]
        for seed in seeds:  # mechanisms load on first use
            attempt(seed)
    corpus = Path(tempfile.mkdtemp(prefix="arena-fuzz-"))
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    flags = f"-max_total_time={seconds} -timeout={HANG_S} -max_len={LONGEST} -verbosity=0"
    flags += " -print_final_stats=1 -report_slow_units=1000"
    arguments = [name, str(corpus), f"-artifact_prefix={findings}/", *flags.split()]
    atheris.Setup(arguments, attempt, custom_mutator=mutate)
    atheris.Fuzz()


main(sys.argv[1], int(sys.argv[2]))
