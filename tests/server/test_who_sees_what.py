"""Two matches differ only in what a reader may not see, and that reader gets the same from both.

These run for one mechanism, and show that a leak is caught. tests/systems runs them for all.
"""

import pytest
from starlette.responses import JSONResponse
from starlette.routing import Route

from arena.core.catalog import find_mechanism
from arena.server.operations import Operation
from tests.support.twin_matches import PARAMS, differences, observe, played, twins_for_a_seat

pytestmark = pytest.mark.anyio

SEALED = find_mechanism("second_price")
OUTSIDERS = ("anonymous", "stranger")


async def leaks(folder, plays, readers, **options):
    """Each request that tells the two plays apart, for each reader."""
    published = {play.kind: None for play in plays}
    one, other = [
        await observe(folder / str(number), play, readers, published, **options)
        for number, play in enumerate(plays)
    ]
    for each in (one, other):
        if not plays[0].kind.moves_are_open and "seat" in readers:
            assert each.waits <= {0, *each.own_turns, *(turn + 1 for turn in each.own_turns)}
    return {reader: found for reader in readers if (found := differences(one, other, reader))}


def for_outsiders(kind):
    """They may not even learn which game is played, or by whom."""
    other = find_mechanism("pact") if kind is SEALED else SEALED
    plays = [played(each, PARAMS.get(each.name, {}), n) for n, each in enumerate((kind, other))]
    return plays[0], plays[1]._replace(names="rival")


def for_the_opener(kind):
    return [played(kind, PARAMS.get(kind.name, {}), seed) for seed in (1, 2)]


async def test_a_seat_cannot_count_the_moves_of_an_english_auction(tmp_path):
    plays = twins_for_a_seat(find_mechanism("english"), PARAMS["english"])
    assert plays[0].moves != plays[1].moves
    assert await leaks(tmp_path, plays, ["seat"], needs_token=True) == {}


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


async def test_a_tool_that_the_crawler_does_not_know_is_not_passed_over(tmp_path):
    def add_a_tool(web):
        web.operations.by_name["peek"] = Operation("", {"properties": {"match_id": {}}}, None)

    with pytest.RaisesGroup(
        pytest.RaisesExc(AssertionError, match="nothing crawls peek"),
        allow_unwrapped=True,
        flatten_subgroups=True,
    ):
        await observe(tmp_path, played(SEALED, {}, 1), ["stranger"], [SEALED], change=add_a_tool)
