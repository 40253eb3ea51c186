"""Agents from files and plugins: a deadline holds whatever they do, and costs their seat alone."""

import io
import sys

import psutil
import pytest

import arena
from arena.core import catalog
from arena.referee.agents import pipe
from tests.support.forgery import events, parsed

AGENTS = """
import asyncio, os, re, signal, subprocess, sys, time
from enum import StrEnum
from fractions import Fraction

class Unprintable(Exception):
    def __str__(self):
        return 503

class Endless(Exception):
    def __str__(self):
        time.sleep(600)

def spin():
    while True:
        pass

def deaf():
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)
    spin()

def fail(error):
    raise error

FAULTS = {
    "spin": spin,
    "deaf": deaf,
    "regex": lambda: re.fullmatch("(a+)+b", "a" * 80),
    "sleep": lambda: time.sleep(600),
    "exit": lambda: os._exit(3),
    "unprintable": lambda: fail(Unprintable()),
    "endless": lambda: fail(Endless()),
    "object": object,
}

async def act(turn, fault="none"):
    if turn.seat == 0:
        return FAULTS[fault]()
    await asyncio.sleep(0)
    return {"bid": 1}

def late_once(turn):
    turn.memory["turns"] = turn.memory.get("turns", 0) + 1
    turn.attach("count", turn.memory["turns"])
    if turn.memory["turns"] == 2:
        spin()
    return turn.example_action

def crashes_once(turn):
    return os._exit(1) if turn.turn == 1 else turn.example_action

class Key(StrEnum):
    TEN = "10"

def typed(turn):
    return {"bid": [Fraction(6, 2), Key.TEN, 7.0][turn.seat]}

def asks(turn):
    return {"bid": int(input("How much? "))}

def starts_a_helper(turn):
    print(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"]).pid)
    return {"bid": 1}

class Stepper:
    def __init__(self, step: int = 1, *, label="x"):
        self.step, self.count = step, 0

    def __call__(self, turn):
        self.count += self.step
        return {"bid": self.count}

class Needy(Stepper):
    def __init__(self, key):
        pass

class Mute:
    pass

def takes_nothing():
    pass
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "agents.py").write_text(AGENTS)
    before = set(psutil.Process().children())
    yield tmp_path / "agents.py"
    assert set(psutil.Process().children()) <= before


def defaults(match):
    lines = events(parsed(match.transcript), "default")
    return [(line["event"]["seat"], line["event"]["reason"]) for line in lines]


def bids(match):
    return [line["opening"]["action"]["bid"] for line in events(parsed(match.transcript), "move")]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        *((fault, "timeout") for fault in ("spin", "deaf", "regex", "sleep", "endless")),
        ("exit", "error"),
        ("unprintable", "error"),
        ("object", "malformed"),
    ],
)
def test_a_fault_costs_its_seat_alone_even_against_the_same_agent(file, fault, reason):
    agents = [f"{file}:act:fault={fault}"] * 2
    timeout_s = 0.5 if reason == "timeout" else 60
    match = arena.play("second_price", agents, seats=2, timeout_s=timeout_s)
    assert defaults(match) == [(0, reason)]


def test_an_agent_that_is_late_once_keeps_its_memory_and_its_notes(file):
    match = arena.play("pact", [f"{file}:late_once"], params={"rounds": 2}, timeout_s=0.5)
    counts = [line["content"] for line in parsed(match.attachments) if line["kind"] == "count"]
    assert defaults(match) == [(0, "timeout")]
    assert counts == [1, 2, 3, 4]


def test_an_agent_that_killed_its_process_plays_its_next_turn(file):
    match = arena.play("alternating_offers", [f"{file}:crashes_once"], params={"rounds": 3})
    assert defaults(match) == [(0, "error")]
    assert match.verify().seats[0].moves >= 1


def test_a_reply_is_read_as_it_would_be_from_a_function_here(file):
    assert bids(arena.play("second_price", [f"{file}:typed"] * 3)) == [3, 10, 7]


def test_print_and_input_reach_the_callers_terminal(file, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("42\n"))
    assert bids(arena.play("second_price", [f"{file}:asks"]))[0] == 42
    assert capsys.readouterr().out == "How much? "


def test_what_an_agent_started_ends_with_it(file, capsys):
    arena.play("second_price", [f"{file}:starts_a_helper"])
    pid = int(capsys.readouterr().out)
    for _ in range(500):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return
            psutil.Process(pid).wait(0.01)
        except psutil.TimeoutExpired:
            continue
        except psutil.NoSuchProcess:
            return
    pytest.fail("the helper is still running")


def test_a_class_takes_options_and_each_seat_has_its_own_instance(file):
    match = arena.play("second_price", [f"{file}:Stepper:step=4,label=7"] * 2, seats=2)
    assert bids(match) == [4, 4]
    assert match.verify().seats[0].name == "Stepper:step=4,label=7"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("Stepper:stp=2", "did you mean 'step'"),
        ("Stepper:step=much", "step: Input should be a valid integer"),
        ("Needy", "cannot be made: missing a required argument: 'key'"),
        ("Mute", "needs a method __call__"),
        ("takes_nothing", "cannot be called with a turn"),
    ],
)
def test_an_agent_that_could_never_move_is_refused_before_play(file, name, cause):
    with pytest.raises(arena.InputError, match=cause):
        arena.play("second_price", [f"{file}:{name}"])


def test_a_file_that_never_finishes_loading_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(pipe, "LOAD_LIMIT_S", 0.3)
    (tmp_path / "stuck.py").write_text("import time\ntime.sleep(600)")
    with pytest.raises(arena.InputError, match=r"took more than 0\.3 seconds"):
        arena.play("second_price", [f"{tmp_path}/stuck.py:act"])


def test_a_plugins_agent_has_a_deadline(file, monkeypatch, request):
    info = file.parent / "others-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: others\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[arena.agents]\ntheirs = other_agents:act\n")
    file.rename(file.with_name("other_agents.py"))
    monkeypatch.syspath_prepend(file.parent)
    catalog._registered.cache_clear()
    request.addfinalizer(catalog._registered.cache_clear)
    match = arena.play("second_price", ["theirs:fault=regex"] * 2, seats=2, timeout_s=0.5)
    assert defaults(match) == [(0, "timeout")]
    assert "other_agents" not in sys.modules
