"""Workers, a cluster, kills and a full disk: the results are those of one unbroken run."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import distributed
import psutil
import pytest

import arena
from tests.support.experiments import SMALL, results, write_plan
from tests.support.processes import ARENA, run, run_json

AGENTS = """
import gc, os, time
from arena.ledger.keys import SigningKey
from arena_agents.alternating_offers.concession import conceder

def slow(turn):
    time.sleep(0.01)
    return conceder(turn)

def fatal(turn):
    os._exit(1)

def faulty(turn):
    print("this is not JSON")
    raise RuntimeError("a bug")

def searcher(turn):
    if turn.turn <= 2:
        assert not any(isinstance(each, SigningKey) for each in gc.get_objects())
    return conceder(turn)
"""


@pytest.fixture
def plan(tmp_path):
    (tmp_path / "agents.py").write_text(AGENTS)

    def write(*agents, **keys):
        return write_plan(tmp_path / "plan.toml", {**SMALL, "agents": agents, **keys})

    return write


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("it never happened")


def recorded(folder):
    path = folder / "transcripts.jsonl"
    return path.read_bytes().count(b'{"proof"') if path.exists() else 0


def played_here(tmp_path, repeats):
    """The same matches in one unbroken run, by the order of the plan."""
    agents = ["boulware", {"name": "slow", "spec": "conceder"}]
    arena.run({**SMALL, "agents": agents, "repeats": repeats}, tmp_path / "here")
    return in_plan_order(tmp_path / "here")


def in_plan_order(folder):
    found = results(folder)
    return [found[trial.tag] for trial in arena.Experiment(folder).plan.trials()]


def test_a_run_killed_twice_ends_as_an_unbroken_one_and_leaves_no_worker(plan, tmp_path):
    out, path = tmp_path / "run", plan("boulware", "agents.py:slow", repeats=25)
    for workers in (2, 1):
        before = recorded(out)
        process = subprocess.Popen([*ARENA, "run", path, "--out", out, "--workers", str(workers)])
        wait_until(lambda before=before: recorded(out) > before + 2)
        children = psutil.Process(process.pid).children()
        process.kill()
        process.wait()
        assert recorded(out) < 50
        for child in children:
            wait_until(lambda child=child: _is_gone(child))
    (done,) = run_json("run", path, "--out", out, "--workers", 2)
    assert done["played_now"] < done["matches"] == 50
    assert in_plan_order(out) == played_here(tmp_path, 25)
    assert [line["status"] for line in run_json("verify", tmp_path / "run")] == ["valid"] * 50


def _is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_crashing_agent_is_scored_on_its_defaults_and_no_agent_has_the_key(plan, tmp_path):
    agents = [f"agents.py:{name}" for name in ("searcher", "fatal", "faulty")]
    path = plan(*agents, seating="self_play", repeats=1)
    finished = run("run", path, "--out", tmp_path / "run", "--json")
    done = json.loads(finished.stdout)
    assert (done["planned"], done["matches"], done["lost"]) == (3, 3, 0)
    assert "its process ended with code 1" in finished.stderr
    assert "RuntimeError at agents.py" in finished.stderr
    defaults = {
        trial.cell.agents[0]: sum(seat.defaults for seat in arena.verify(transcript).seats)
        for trial, transcript in arena.Experiment(tmp_path / "run").finished()
    }
    assert defaults["searcher"] == 0 < defaults["faulty"] == defaults["fatal"]


def test_a_mechanism_that_kills_its_worker_loses_its_matches_and_not_the_run(tmp_path):
    (tmp_path / "rules.py").write_text(
        "import os\nfrom arena_mechanisms.auctions.first_price import FirstPrice\n"
        "class Fatal(FirstPrice):\n    name = 'fatal'\n"
        "    def rule(self, reports):\n        os._exit(1)\n"
    )
    plan = write_plan(tmp_path / "plan.toml", {"mechanism": ["rules.py:Fatal", "second_price"]})
    done = json.loads(run("run", plan, "--out", tmp_path / "run", "--json", exits=1).stdout)
    assert (done["planned"], done["matches"], done["lost"]) == (2, 1, 1)
    assert "crashed the process" in done["troubles"][0]


def test_a_full_disk_stops_the_run_cleanly_and_it_resumes(plan, tmp_path):
    arena.play("second_price")  # the data folder is made while there is room
    path, out = plan("boulware", "conceder", repeats=10), tmp_path / "run"

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    stopped = run("run", path, "--out", out, exits=2, preexec_fn=little_room)
    assert "make room, and run the same command again" in stopped.stderr
    assert 0 < recorded(out) < 20
    assert arena.verify(out).status == "incomplete"
    assert arena.run(path, out)
    assert in_plan_order(out) == played_here(tmp_path, 10)


def test_a_cluster_that_loses_a_worker_gives_the_local_results(plan, tmp_path):
    dask, notice = [sys.executable, "-m", "dask"], tmp_path / "scheduler.json"
    on_loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    on_loopback += ["--scheduler-file", notice]
    # The workers' data folder does not exist, so they cannot even read the key.
    environment = {**os.environ, "ARENA_DATA": str(tmp_path / "none")}
    with ExitStack() as stack:

        def start(*arguments):
            process = subprocess.Popen(
                [*dask, *arguments, *on_loopback], env=environment, stderr=subprocess.DEVNULL
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        alone = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path]
        doomed, _ = start(*alone), start(*alone)
        wait_until(lambda: notice.exists() and notice.read_text().endswith("}"))
        address, killed_at = json.loads(notice.read_text())["address"], []

        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)

        def watch(now):
            if now.finished > 4 and not killed_at:
                killed_at.append(now.finished)
                doomed.send_signal(signal.SIGKILL)

        path = plan("boulware", "agents.py:slow", repeats=15)
        done = arena.run(path, tmp_path / "run", cluster=address, progress=watch)
    assert killed_at[0] < done.matches == 30
    assert in_plan_order(tmp_path / "run") == played_here(tmp_path, 15)
    assert arena.verify(tmp_path / "run").status == "valid"
    assert not (tmp_path / "none").exists()
