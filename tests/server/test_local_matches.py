"""A match played with `arena.play` is as private as one opened on a server would be."""

import pytest

import arena
from tests.support.web import Arena

pytestmark = pytest.mark.anyio


async def test_a_server_does_not_publish_the_secrets_given_to_a_local_match(data):
    given = arena.play(
        "stakeholders", params={"briefs": {"transit": {"cooperative": "Quince"}}}, data=data
    )
    dealt = arena.play("stakeholders", data=data)
    async with Arena(data, "stakeholders") as web:
        listed = await web.call("list_matches")
    assert "Quince" in given.transcript
    assert [match["match_id"] for match in listed["matches"]] == [dealt.match_id]
