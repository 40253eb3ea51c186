"""Two companies settle a deal on an arena that needs tokens, while outsiders crawl all of it."""

import asyncio
import re

import httpx

import arena
from tests.server.operations.test_service import at_once
from tests.server.test_private_deal import CONTRACT, MANDATES, guarded
from tests.support.crawler import Crawler, Reader
from tests.support.processes import run, run_json
from tests.support.web import Arena

__all__ = ["guarded"]

AGENTS = """
import pathlib, time

def buyer(turn):
    here = pathlib.Path(__file__).parent
    if turn.view["standing_offer"] is None:
        return {"type": "offer", "deal": {"Tariff": 770333}, "message": "Lighthouse"}
    (here / "waiting").touch()
    for _ in range(1000):
        if not (here / "crawled").exists():
            time.sleep(0.05)
    return {"type": "accept", "offer": turn.view["standing_offer"]["offer"]}

def seller(turn):
    return {"type": "offer", "deal": {"Tariff": 770555}, "message": "Windmill"}
"""
PLANTED = re.compile(
    "Zephyr|Tariff|doubloons|quartermaster|chandler|Marmalade|Porcupine|Lighthouse|Windmill"
    r"|Northwind|Southgate|\b770[0-9]{3}\b"
)


def found_by(reader, server, match_id, folder):
    """The planted strings in all that a reader gets, though it even knows the match's id."""

    async def crawl():
        with_the_same_routes = Arena(folder / "routes", "alternating_offers")
        operations = with_the_same_routes.operations.by_name
        tools = {name: each.schema["properties"].keys() for name, each in operations.items()}
        async with with_the_same_routes as web, httpx.AsyncClient(base_url=server.url) as http:
            crawler = Crawler(http, web.app.routes, tools, reader, match_id, "alternating_offers")
            return await crawler.crawl()

    return set(PLANTED.findall(" ".join(asyncio.run(crawl()).values())))


def test_two_companies_settle_and_nobody_else_finds_a_word_of_it(guarded, tmp_path):
    (tmp_path / "deal.toml").write_text(CONTRACT.format("", ""))
    (tmp_path / "agents.py").write_text(AGENTS)
    (opened,) = run_json(
        *("open", guarded.url, "alternating_offers", "--scenario", tmp_path / "deal.toml"),
        *("--own-values", "--seat", "invite", "--seat", "invite", "--token", guarded.buyer),
    )
    match_id = opened["match_id"]

    def found_by_outsiders():
        outsiders = Reader(), Reader(guarded.stranger)
        return set().union(*(found_by(each, guarded, match_id, tmp_path) for each in outsiders))

    def company(seat):
        role, name = [("buyer", "Northwind"), ("seller", "Southgate")][seat]
        (tmp_path / f"{role}.toml").write_text(MANDATES[seat])
        run(
            *("join", guarded.url, "--match", match_id[:12], "--name", name),
            *("--invitation", opened["invitations"][seat], "--token", getattr(guarded, role)),
            *("--agent", f"{tmp_path}/agents.py:{role}", "--values", tmp_path / f"{role}.toml"),
            *("--data", tmp_path / role),
        )
        return "settled"

    def crawl_in_mid_play():
        async def until_the_buyer_waits():
            async with asyncio.timeout(60):
                while not (tmp_path / "waiting").exists():
                    await asyncio.sleep(0.05)

        try:
            asyncio.run(until_the_buyer_waits())
            return found_by_outsiders() or "nothing"
        finally:
            (tmp_path / "crawled").touch()

    assert found_by_outsiders() == set()
    done = at_once(lambda n: company(n) if n < 2 else crawl_in_mid_play(), 3)
    assert done == ["settled", "settled", "nothing"]
    assert found_by_outsiders() == set()

    (agreement,) = (tmp_path / "seller").rglob("*agreement*")
    assert "770555" in agreement.read_text().replace(",", "")
    assert arena.verify(agreement, key=guarded.key).status == "valid"
    # The same crawl does find what its reader may see.
    seen = found_by(Reader(guarded.buyer), guarded, match_id, tmp_path)
    assert {"Zephyr", "Northwind", "Southgate"} <= seen
    assert not seen & {"Marmalade", "Porcupine", "Lighthouse", "Windmill"}
