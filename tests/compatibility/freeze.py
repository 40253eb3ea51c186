"""Keep what this version offers and stores: `python -m tests.compatibility.freeze`.

Run it once for each release. A kept release is never edited, since later versions must still pass.
The keys and tokens in it were made for these tests alone.
"""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import arena
from arena.core.catalog import mechanism_names
from tests.compatibility.surface import documented, surface
from tests.support.processes import Server, run, run_json
from tests.support.short import SHORT

RELEASES = Path(__file__).parent / "releases"

PLAN = """\
mechanism = ["second_price", "pact"]
agents = ["truthful", "random"]
repeats = 2
seed = 1

[mechanisms.pact.params]
rounds = 2
"""


def _fill_database(data):
    """A signed match that has ended, one in mid-play, a token and a revoked one."""
    create = ("token", "create", "--data", data)
    (kept,), (revoked,) = run_json(*create), run_json(*create)
    run("token", "revoke", revoked["account"], "--data", data)
    with Server(data) as server:
        ended = server.open("second_price", ["open", "truthful"])
        transcript = arena.join(server.url, "truthful", match=ended, data=data).transcript
        running = server.open("pact", ["open", "truthful"], rounds=2, timeout_s=3600)
        seat = server.join(running, name="slow")
        turn = server.turn(seat)
        receipt = server.move(seat, turn["turn"], turn["example_action"])["receipt"]
        server.turn(seat)
    with closing(sqlite3.connect(data / "arena.db")) as database:
        database.execute("vacuum")  # which also makes it one file
    return {
        "token": kept["token"],
        "revoked": revoked["token"],
        "ended": ended,
        "transcript": transcript,
        "running": running,
        "seat_token": seat,
        "receipt": receipt,
    }


def freeze(release):
    data = release / "data"
    facts = _fill_database(data)
    facts["utilities"] = {}
    for name in mechanism_names():
        match = arena.play(name, params=SHORT.get(name), seed=1, data=data)
        match.save(release / "transcripts" / f"{name}.jsonl")
        facts["utilities"][name] = match.outcome["utilities"]
    (release / "plan.toml").write_text(PLAN)
    arena.run(release / "plan.toml", release / "experiment", data=data)
    (release / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")
    promised = documented(surface())
    lines = [json.dumps(entry, separators=(",", ":")) + "\n" for entry in promised.items()]
    (release / "surface.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as draft:
        freeze(Path(draft))
        scraps = shutil.ignore_patterns("*.log", "*.lock")
        shutil.copytree(draft, RELEASES / version("negotiation-arena"), ignore=scraps)
