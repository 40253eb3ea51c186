"""What each reader gets of a match does not depend on what it may not see, in any mechanism."""

import pytest
from starlette.responses import JSONResponse
from starlette.routing import Route

from arena.core.catalog import find_mechanism, mechanism_names
from tests.server.test_who_sees_what import SEALED, leaks
from tests.support.twin_matches import PARAMS, played, twins_for_a_seat

pytestmark = pytest.mark.anyio

OUTSIDERS = ("anonymous", "stranger")
SERVING = {
    "with tokens": {"needs_token": True},
    "with tokens and --public": {"needs_token": True, "is_public": True},
    "without tokens": {},
}


def for_outsiders(kind):
    """They may not even learn which game is played, or by whom."""
    other = find_mechanism("pact") if kind is SEALED else SEALED
    plays = [played(each, PARAMS.get(each.name, {}), n) for n, each in enumerate((kind, other))]
    return plays[0], plays[1]._replace(names="rival")


def for_the_opener(kind):
    if kind.name == "tender":  # its buyer is told the winner, the winning bid and the price
        bids = {1: [30, 55, 70], 2: [30, 90, 55]}
        return [
            played(kind, {}, seed, None, [{seat: {"bid": bid} for seat, bid in enumerate(made)}])
            for seed, made in bids.items()
        ]
    return [played(kind, PARAMS.get(kind.name, {}), seed) for seed in (1, 2)]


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


async def test_outsiders_get_the_same_whatever_is_played_unless_a_route_leaks(tmp_path):
    def add_a_leak(web):
        async def newest(request):
            return JSONResponse([each["mechanism"] for each in web.store.page().listings])

        web.app.routes.append(Route("/newest", newest))

    plays = for_outsiders(find_mechanism("dutch"))
    found = await leaks(tmp_path, plays, OUTSIDERS, needs_token=True, change=add_a_leak)
    assert found.keys() == set(OUTSIDERS)
    assert all("/newest" in label for each in found.values() for label in each)


class Telltale(SEALED):
    name = "telltale"

    def view(self, state, seat):
        return {**super().view(state, seat), "highest": max((self.params.values or [0, 0])[1:])}


async def test_a_mechanism_that_shows_another_seats_values_is_caught(tmp_path):
    found = await leaks(tmp_path, twins_for_a_seat(Telltale, {}), ["seat"])
    assert any("highest" in ours for ours, _ in found["seat"].values())
