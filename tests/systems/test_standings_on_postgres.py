"""The standings' tests that reach every query, on PostgreSQL."""

import pytest

from tests.server.standings.test_standings import (  # noqa: F401
    test_a_clear_lead_is_named_and_shown_with_its_interval,
    test_an_address_that_no_link_gives_is_answered_plainly,
    test_ended_matches_reach_the_pages_once_and_the_boards_say_what_is_unsure,
    test_seeded_matches_are_only_counted_and_private_ones_not_even_that,
)
from tests.support.web import Arena

pytestmark = pytest.mark.anyio


@pytest.fixture
async def web(data, database):
    async with Arena(data, "first_price", "second_price", database=database) as running:
        yield running
