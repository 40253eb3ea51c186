"""What a report makes of a match that was abandoned on every attempt."""

from types import SimpleNamespace

import pytest

import arena
from arena.experiments.folder import Experiment
from arena.experiments.plans.plan import Trial
from arena.experiments.scoring import Forfeit, setting_of
from arena.reports.forfeits import ForfeitedSamples
from arena.reports.measures import Measured, Observation
from arena.reports.samples import Samples


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forfeits") / "study"
    written = {"mechanism": "second_price", "seats": 2, "agents": ["truthful", "random"]}
    arena.run(written | {"repeats": 1, "vary": {"max_bid": [100, 200]}}, folder)
    return Experiment(folder).plan


def means_after_losing_one(plan, finished=()):
    lost, samples = Trial(plan.cells[0], 0, 0), Samples(plan)
    scoring = SimpleNamespace(forfeits={lost.tag: Forfeit(lost, {0}, None)})
    counting = ForfeitedSamples(samples, scoring)
    for cell, utilities in finished:
        outcome = {"utilities": utilities, "outside_options": utilities}
        match = SimpleNamespace(trial=Trial(cell, 0, 0), outcome=outcome, setting=setting_of(cell))
        counting.add(match, Measured({}, [{"utility": Observation(u)} for u in utilities], {}))
    counting.finish()
    return [
        {name: mean["value"] for name, mean in samples.means([(lost.cell, seat)]).items()}
        for seat in range(2)
    ]


def test_with_nothing_finished_there_is_a_winner_but_no_utility(plan):
    assert means_after_losing_one(plan) == [{"win": 0}, {"win": 1}]


def test_stalling_a_whole_setting_does_not_escape_a_game_of_costs(plan):
    other = next(cell for cell in plan.cells if cell.params != plan.cells[0].params)
    assert means_after_losing_one(plan, [(other, [-8, -3])])[0]["utility"] == -8
