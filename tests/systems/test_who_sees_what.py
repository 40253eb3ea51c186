"""What each reader gets of a match does not depend on what it may not see, in any mechanism."""

import pytest

from arena.core.catalog import find_mechanism, mechanism_names
from tests.server.test_who_sees_what import OUTSIDERS, for_outsiders, for_the_opener, leaks
from tests.support.twin_matches import PARAMS, twins_for_a_seat

pytestmark = pytest.mark.anyio

SERVING = {
    "with tokens": {"needs_token": True},
    "with tokens and --public": {"needs_token": True, "is_public": True},
    "without tokens": {},
}


@pytest.fixture(params=mechanism_names())
def kind(request):
    return find_mechanism(request.param)


@pytest.fixture
def twins(kind):
    return twins_for_a_seat(kind, PARAMS.get(kind.name, {}))


async def test_outsiders_learn_nothing_of_a_private_match(kind, tmp_path):
    assert await leaks(tmp_path, for_outsiders(kind), OUTSIDERS, needs_token=True) == {}


async def test_its_opener_learns_only_the_roster_and_the_state(kind, tmp_path):
    assert await leaks(tmp_path, for_the_opener(kind), ["opener"], needs_token=True) == {}


async def test_a_seat_learns_only_what_the_rules_show_it(twins, tmp_path):
    assert await leaks(tmp_path, twins, ["seat"], needs_token=True) == {}


async def test_spectators_of_a_public_match_learn_no_values_while_it_runs(twins, tmp_path):
    plays = twins[0], twins[1]._replace(names=twins[0].names)
    assert await leaks(tmp_path, plays, ["anonymous"], public=True) == {}


@pytest.mark.parametrize("serving", [*SERVING][1:])
async def test_the_same_holds_however_the_arena_is_served(serving, tmp_path):
    kind = find_mechanism("english")
    for name, plays, readers in (
        ("outsiders", for_outsiders(kind), OUTSIDERS),
        ("opener", for_the_opener(kind), ["opener"]),
        ("seat", twins_for_a_seat(kind, PARAMS["english"]), ["seat"]),
    ):
        assert await leaks(tmp_path / name, plays, readers, **SERVING[serving]) == {}


async def test_without_a_token_not_even_a_public_match_is_seen(tmp_path):
    plays = for_outsiders(find_mechanism("english"))
    assert await leaks(tmp_path, plays, ["anonymous"], public=True, needs_token=True) == {}
