"""What every installed mechanism must do. To accept a changed playthrough, delete its file."""

import jsonschema
import pytest

import arena
from arena.core.catalog import mechanism_names
from arena.testing import check_conformance, playthrough
from arena.testing.signed_play import play_signed
from tests.support.short import PLAYTHROUGHS, SHORT, opening

NAMES = mechanism_names()


def test_the_catalog_is_not_empty():
    assert len(NAMES) >= 20


@pytest.mark.parametrize("name", NAMES)
def test_conformance(name):
    check_conformance(name, SHORT.get(name))
    if name in SHORT:
        check_conformance(name, matches=2)


@pytest.mark.parametrize("name", NAMES)
def test_the_stored_playthrough(name):
    stored, played = PLAYTHROUGHS / f"{name}.txt", playthrough(name, SHORT.get(name), seed=4)
    if not stored.exists():
        stored.write_text(played, encoding="utf-8")
        pytest.fail(f"{stored.name} has been written: read it, then commit it")
    assert played == stored.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", NAMES)
def test_baselines_need_no_default_and_repeat_under_a_seed(name):
    match = arena.play(name, seed=3)
    assert match.defaults == 0
    assert match.verify().status == "valid"
    assert match.outcome == arena.play(name, seed=3).outcome


@pytest.mark.parametrize("name", NAMES)
def test_signed_seats_can_play_the_example_which_fits_the_schema(name):
    def echo(turn):
        jsonschema.validate(turn.example_action, turn.action_schema)
        return turn.example_action

    agents = [echo, *["random"] * (len(opening(name)["seats"]) - 1)]
    match = play_signed(name, agents, SHORT.get(name)).copies[0]
    assert (match.verify().status, match.defaults) == ("valid", 0)
