"""Private matches that release 0.1.0 stored are kept private by this one."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from arena.server.callers import Caller
from arena.store.standings import Standings
from arena.store.tokens import Account
from tests.compatibility.freeze import RELEASES
from tests.support.web import Arena

pytestmark = pytest.mark.anyio

FACTS = json.loads((RELEASES / "0.1.0/facts.json").read_bytes())
HOLDER = Account("5eed5eed5eed5eed", "player")


@pytest.fixture
def released(tmp_path):
    """The released database holds no private match, so two of its rows are made those of one."""
    data = shutil.copytree(RELEASES / "0.1.0/data", tmp_path / "released")
    with closing(sqlite3.connect(data / "arena.db")) as database, database:
        for match_id in (FACTS["ended"], FACTS["running"]):
            for table, column, key in (
                ("records", "line", "match_id"),
                ("matches", "listing", "id"),
            ):
                text = f"replace({column}, '\"public\"', '\"private\"')"
                value = f"CAST({text} AS BLOB)" if column == "line" else text
                database.execute(
                    f"UPDATE {table} SET {column} = {value} WHERE {key} = ?", [match_id]
                )
        free = "UPDATE matches SET listing = json_set(listing, '$.free_seats', json('[1]'))"
        database.execute(f"{free} WHERE id = ?", [FACTS["running"]])
        database.execute("UPDATE seats SET account = ?", [HOLDER.id])
        database.execute("DELETE FROM rulings")
        database.execute(
            "INSERT INTO rulings SELECT leaf, mechanism, 'aborted', NULL FROM matches "
            "WHERE mechanism = 'second_price'"
        )
    return data


async def test_they_are_listed_and_described_only_to_the_accounts_in_them(released):
    private = {FACTS["ended"], FACTS["running"]}
    async with Arena(released, "second_price", "pact") as web:

        async def listed_to(account):
            page = await web.operations.call("list_matches", {"limit": 100}, Caller("mcp", account))
            return {each["match_id"]: each["values"] for each in page["matches"]}

        assert [*(await listed_to(None)).values()] == ["dealt"] * len(FACTS["utilities"])
        assert (await listed_to(HOLDER)).keys() - (await listed_to(None)).keys() == private
        for match_id in private:  # that log holds the ids, so not even a free seat lets anyone in
            assert match_id in await web.text("/leaves?start=0&count=1000")
            for operation in ("get_match", "join_match", "get_result"):
                refused = await web.http.post(f"/api/{operation}", json={"match_id": match_id})
                assert "there is no match" in refused.json()["error"]
        assert Standings(web.store.database).counts() == {"second_price": {"aborted": 1}}
