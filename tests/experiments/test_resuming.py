"""Going on with a folder: its own seed, the same agents, and never two histories under one name."""

import json
import random
import shutil
import socket
import threading
from functools import partial

import pytest

import arena
from arena.experiments.execution import executors
from arena.experiments.plans.expansion import study_of
from arena.ledger.checkpoint import peek_checkpoint
from tests.support.experiments import results
from tests.support.mock_model import MockModel
from tests.support.plain_agent import PlainAgent

AUCTION = {"mechanism": "first_price", "seats": 2, "agents": ["truthful", "shader"]}


def seeds(folder):
    return [trial.seed for trial, _ in arena.Experiment(folder).finished()]


def test_a_plan_with_no_seed_draws_a_long_one_and_keeps_it(tmp_path):
    one, other = tmp_path / "one", tmp_path / "other"
    for folder in one, other:
        arena.run(AUCTION, folder)
    assert not set(seeds(one)) & set(seeds(other))
    assert min(seeds(one)) > 2**64
    assert len(set(seeds(one))) == 1  # both orders of the seats are still paired
    assert arena.run(AUCTION, one, repeats=2).played_now == 2
    assert arena.verify(one).status == "valid"
    assert arena.report(one)
    again = {**AUCTION, "seed": arena.Experiment(one).plan.seed, "repeats": 2}
    arena.run(again, tmp_path / "again")
    assert results(tmp_path / "again") == results(one)
    trial, transcript = next(arena.Experiment(one).finished())
    alone = arena.play("first_price", trial.cell.agents, seats=2, seed=trial.seed)
    assert alone.outcome == arena.verify(transcript).outcome


def test_a_folder_begun_on_seed_0_goes_on_with_it(tmp_path):
    arena.run({**AUCTION, "seed": 0}, tmp_path / "run")
    assert arena.run(AUCTION, tmp_path / "run", repeats=2).played_now == 2
    assert arena.Experiment(tmp_path / "run").plan.seed == 0


def test_a_remote_agent_never_meets_one_deal_twice():
    plan = study_of({**AUCTION, "agents": ["http://127.0.0.1:9", "truthful", "shader"]}).plan
    remote = [trial.seed for trial in plan.trials() if trial.cell.has_remote_seat]
    assert len(set(remote)) == len(remote) == 4
    assert plan.seed_of(0) not in remote


def test_one_seed_gives_a_model_the_same_prompts(tmp_path):
    prompts = []
    for name in "one", "other":
        with MockModel() as model:
            agents = [model.spec(), "conceder"]
            plan = {"mechanism": "pact", "agents": agents, "params": {"rounds": 2}, "seed": 4}
            assert arena.run({**plan, "concurrency": 1}, tmp_path / name)
            prompts.append([request["messages"] for request in model.requests])
    assert len(prompts[0]) > 2
    assert prompts[0] == prompts[1]


def test_the_seat_that_stalled_is_on_the_signed_record(tmp_path, monkeypatch):
    monkeypatch.setattr(executors, "_FIRST_RETRY_S", 0)
    released, folder = threading.Event(), tmp_path / "run"
    with PlainAgent(lambda *_: released.wait(30)) as staller:
        agents = [{"name": "staller", "spec": staller.url}, "truthful"]
        arena.run({**AUCTION, "agents": agents, "timeout_s": 0.3, "retries": 1}, folder)
        released.set()
    blamed = [
        (trial.cell.agents[seat], cause)
        for trial, _, failed in arena.Experiment(folder).abandoned()
        for seat, cause in failed.items()
    ]
    assert blamed == [("staller", "timeout")] * 4
    log = folder / "transcripts.jsonl"
    log.write_bytes(log.read_bytes().replace(b'"timeout","seat":0', b'"timeout","seat":1'))
    assert arena.verify(folder).status == "invalid"


def checkpoints(folder):
    entries = arena.Experiment(folder).entries()
    return [peek_checkpoint(json.loads(e.lines[-1])["proof"]["checkpoint"]) for e in entries]


def test_a_moved_folder_keeps_its_name_and_a_copy_takes_a_new_one(tmp_path):
    first, moved, disk, copy = (tmp_path / name for name in ("first", "moved", "disk", "copy"))
    arena.run(AUCTION, first)
    name = arena.Experiment(first).origin
    first.rename(moved)
    arena.run(AUCTION, moved, repeats=2)
    shutil.copytree(moved, disk)
    shutil.rmtree(moved)
    arena.run(AUCTION, disk, repeats=3)
    shutil.copytree(disk, copy)
    for folder in copy, disk:
        assert arena.run(AUCTION, folder, repeats=4).played_now == 2
        assert arena.verify(folder).status == "valid"
    assert {each.origin for each in checkpoints(disk)} == {name}
    assert [each.origin == name for each in checkpoints(copy)] == [True] * 6 + [False] * 2


@pytest.mark.parametrize("seed", range(2))
def test_no_copying_moving_or_restoring_signs_two_histories_under_one_name(tmp_path, data, seed):
    chance, roots, homes = random.Random(seed), {}, [data]
    folders = [tmp_path / "0"]
    arena.run(AUCTION, folders[0])
    for step in range(1, 13):
        folder, new = chance.choice(folders), tmp_path / str(step)
        match chance.choice(["copy", "move", "restore", "copy data"]):
            case "copy":
                folders.append(shutil.copytree(folder, new))
            case "move":
                folders[folders.index(folder)] = shutil.copytree(folder, new)
                shutil.rmtree(folder)
            case "restore" if (other := chance.choice(folders)) != folder:
                shutil.copytree(other, folder, dirs_exist_ok=True)
            case "copy data":
                homes.append(shutil.copytree(chance.choice(homes), new))
        folder = chance.choice(folders)
        assert arena.run(AUCTION, folder, repeats=step + 1, data=chance.choice(homes))
        for origin, size, root in checkpoints(folder):
            assert roots.setdefault((origin, size), root) == root
    assert arena.verify(folder).status == "valid"


def test_an_earlier_name_cannot_be_added_to_a_plan(tmp_path):
    arena.run(AUCTION, tmp_path / "run")
    path = tmp_path / "run/plan.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"earlier_logs": ["another"]}))
    assert arena.verify(tmp_path / "run").status == "invalid"


def against(agent):
    return {**AUCTION, "agents": [agent, "truthful"], "seating": "fixed"}


@pytest.mark.parametrize(
    "source",
    [
        "from pricing.rates import BID\ndef act(turn):\n    return {'bid': BID}",
        "import pathlib, pricing, re\nHERE, WORD = pathlib.Path(__file__).parent, re.compile('a')\n"
        "def act(turn):\n    return HERE and WORD and {'bid': pricing.BID}",
        "def act(turn):\n    import pricing\n    return {'bid': pricing.BID}",
    ],
)
def test_an_edited_local_module_is_refused_and_an_unrelated_file_is_not(tmp_path, source):
    home = tmp_path / "home"
    (home / "pricing").mkdir(parents=True)
    (home / "pricing/__init__.py").write_text("from .rates import BID")
    (home / "pricing/rates.py").write_text("BID = 1")
    (home / "agent.py").write_text(source)
    assert arena.run(against(f"{home}/agent.py:act"), home / "run").defaults == 0
    (home / "pricing/plots.py").write_text("pass")
    home = home.rename(tmp_path / "moved")
    assert arena.run(against(f"{home}/agent.py:act"), home / "run", repeats=2)
    (home / "pricing/rates.py").write_text("BID = 20")
    versioned = {"spec": f"{home}/agent.py:act", "version": "1"}
    with pytest.raises(arena.InputError, match="a local module that it imports, has changed"):
        arena.run(against(versioned), home / "run", repeats=3)


class Holder:
    def __init__(self, held):
        self.held = held

    def __call__(self, turn):
        return {"bid": 1}

    def act(self, turn):
        return {"bid": 1}


def closure(held):
    return lambda turn: {"bid": len(held)}


def with_default(held):
    return lambda turn, held=held: {"bid": 1}


@pytest.mark.parametrize(
    "make",
    [Holder, closure, with_default, lambda held: Holder(held).act, partial(partial, Holder.act)],
)
def test_an_agent_that_holds_other_values_is_refused(tmp_path, make):
    arena.run(against(make({"a": [1, {2.5}]})), tmp_path / "run")
    assert arena.run(against(make({"a": [1, {2.5}]})), tmp_path / "run", repeats=2)
    with pytest.raises(arena.InputError, match="holds other values"):
        arena.run(against(make({"a": [1, {2.6}]})), tmp_path / "run", repeats=3)


def test_a_functions_own_side_effects_do_not_make_it_another(tmp_path):
    seen = []

    def records(turn):
        seen.append(turn.values)
        return {"bid": 1}

    for repeats in 1, 2, 3:
        assert arena.run(against(records), tmp_path / "run", repeats=repeats)
    seen.clear()
    assert arena.run(against(records), tmp_path / "run", repeats=4)
    assert len(seen) == 1


def test_where_the_arena_cannot_tell_a_version_is_needed_only_to_go_on(tmp_path):
    with socket.socket() as connection:
        agent, folder = Holder(connection), tmp_path / "run"
        assert arena.run(against(agent), folder)
        with pytest.raises(arena.InputError, match=r'cannot tell.*version = "1"'):
            arena.run(against(agent), folder, repeats=2)
        assert arena.run(against({"spec": agent, "version": "1"}), folder, repeats=2)
        assert arena.run(against({"spec": agent, "version": "1"}), folder, repeats=3)
        with pytest.raises(arena.InputError, match="was '1', and is now '2'"):
            arena.run(against({"spec": agent, "version": "2"}), folder, repeats=4)


def test_an_object_in_a_file_carries_nothing_between_matches(tmp_path, monkeypatch):
    (tmp_path / "learner.py").write_text(
        "import os, threading\n"
        "class Learner:\n"
        "    def __init__(self):\n"
        "        self.seen, self.lock = [0] * int(os.environ['START']), threading.Lock()\n"
        "    def __call__(self, turn):\n"
        "        self.seen.append(turn.values)\n"
        "        return {'bid': len(self.seen)}\n"
        "learner = Learner()\n"
    )
    conditions = {"plain": {}, "guarded": {"repair": False}}
    plan = {**against(f"{tmp_path}/learner.py:learner"), "conditions": conditions, "repeats": 2}
    monkeypatch.setenv("START", "4")
    arena.run(plan, tmp_path / "run")
    first_bids = [next(filter(None, each)) for each in results(tmp_path / "run").values()]
    assert first_bids == [{"bid": 5}] * 4
    monkeypatch.setenv("START", "9")
    with pytest.raises(arena.InputError, match="holds other values"):
        arena.run(plan, tmp_path / "run", repeats=3)
