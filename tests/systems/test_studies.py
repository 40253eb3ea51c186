"""Every ready study, at a small size, from its plan to its report."""

import json
import re
import tomllib
from fractions import Fraction
from pathlib import Path
from statistics import fmean

import pytest

import arena
from arena.experiments.plans.expansion import study_of
from tests.support.mock_model import MockModel
from tests.support.processes import Host, run, run_json
from tests.support.reference import EXAMPLES

STUDIES = EXAMPLES / "studies"
NAMES = sorted({path.stem for path in STUDIES.glob("*.toml")} - {"gate"})


def outcomes(folder):
    for trial, transcript in arena.Experiment(folder).finished():
        yield trial.cell, json.loads(transcript.splitlines()[-2])["opening"]["outcome"]


def test_the_index_lists_every_study():
    listed = re.findall(r"\((\w+)\.toml\)", (STUDIES / "README.md").read_text(encoding="utf-8"))
    assert sorted(listed) == sorted([*NAMES, "gate"])
    assert len(NAMES) >= 12


@pytest.mark.parametrize("name", NAMES)
def test_a_study_runs_as_it_is_and_is_reported(name, tmp_path):
    done = arena.run(STUDIES / f"{name}.toml", tmp_path / "run", repeats=1)
    assert (bool(done), done.defaults) == (True, 0)
    found = arena.report(tmp_path / "run")
    assert (found["status"], found["warnings"]) == ("valid", [])
    assert (found["matches"], found["moves"]) == (done.planned, done.moves)
    assert all(game["agents"] for game in found["games"])
    assert "say nothing about language models" in Path(found["page"]).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", NAMES)
def test_one_changed_line_seats_models(name):
    text = (STUDIES / f"{name}.toml").read_text(encoding="utf-8")
    text, changed = re.subn(r"(?m)^agents = .*\n# (agents = .*)", r"\1", text)
    with MockModel() as model:
        text = re.sub(r"llm:PROVIDER:(\w+)\??", rf"llm:local:\1?base_url={model.url}&", text)
        cells = study_of(tomllib.loads(text)).plan.cells
    assert changed == 1
    assert {cell.condition for cell in cells if cell.makes_calls} == {c.condition for c in cells}


def test_the_supply_chains_cells_give_the_benchmark(tmp_path):
    assert arena.run(STUDIES / "supply_chain.toml", tmp_path / "run", repeats=1).matches == 16
    played = [outcome for _, outcome in outcomes(tmp_path / "run")]
    assert fmean(outcome["summary"]["round"] for outcome in played) == 1.25
    efficiency = fmean(Fraction(each["metrics"]["discounted_efficiency"]) for each in played)
    assert efficiency == pytest.approx(0.964, abs=0.0005)


def test_the_five_auctions_raise_what_theory_says(tmp_path):
    """The second of three uniform values has a mean of 50, and here an error of about 2."""
    arena.run(STUDIES / "revenue_equivalence.toml", tmp_path / "run", repeats=150)
    revenues = {}
    for cell, outcome in outcomes(tmp_path / "run"):
        revenues.setdefault(cell.mechanism, []).append(sum(outcome["payments"]))
    assert [fmean(each) for each in revenues.values()] == pytest.approx([50] * 5, abs=7)


def test_the_gate_passes_a_sound_agent_over_a2a_and_names_a_poor_ones_transcripts(tmp_path):
    text, plan = (STUDIES / "gate.toml").read_text(encoding="utf-8"), tmp_path / "gate.toml"
    with Host(tmp_path / "sound", "--agent", "micro") as host:
        plan.write_text(text.replace("http://127.0.0.1:9000", host.url), encoding="utf-8")
        assert run_json("run", plan, "--out", tmp_path / "passed")[0]["passed"]
    with Host(tmp_path / "poor", "--agent", "random") as host:
        plan.write_text(text.replace("http://127.0.0.1:9000", host.url), encoding="utf-8")
        told = run("run", plan, "--out", tmp_path / "failed", exits=1).stdout
    named = re.search(r"missed max_rationality_breaches.*\n +arena show (\S+)", told)[1]
    assert "individual_rationality" in run("show", named).stdout
