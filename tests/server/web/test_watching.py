"""What spectators get of a match, in pages and in event streams."""

import json
import re

import pytest

import arena
from arena.server.web.watching.verdicts import questions
from arena_mechanisms.auctions.english import English
from arena_mechanisms.bargaining.pact.game import Pact
from tests.support.watching import Seated, moves_in, watching
from tests.support.web import Arena

PACT = {"rounds": 2, "chat": "simultaneous"}


def page_of(server, match, path=""):
    """Without what differs between any two matches."""
    text = server.http.get(match.url + path).text
    return re.sub(rf"{match.id}|{match.id[:12]}|opened [-: \d]+", "", text)


def watch_a_round(server, values):
    """The events and the page after one round, and the replay once the match is over."""
    match = Seated(server, "pact", **PACT, values=values, disclosure="public")
    with watching(server, match.id) as events:
        heard = [next(events)]
        for first, second in ({"message": "Ask low."}, {"message": "No."}), ({"quote": 55},) * 2:
            before = page_of(server, match)
            match.send(0, first)
            assert page_of(server, match) == before
            match.send(1, second)
            heard.append(next(events))
        live = page_of(server, match)
        assert server.http.get(f"{match.url}/replay.json").status_code == 404
        for seat in (0, 1, 0, 1):
            match.send(seat)
        assert list(events)[-1]["status"] == "finished"
    return heard, live, page_of(server, match, "/replay.json")


def test_a_sealed_move_shows_when_every_seat_has_seen_it_and_values_at_the_end(server):
    heard, live, replay = watch_a_round(server, [87, 13])
    assert moves_in(*heard) == [
        {"seat": 0, "said": "Ask low."},
        {"seat": 1, "said": "No."},
        *({"seat": seat, "terms": [["quote", "55"]]} for seat in (0, 1)),
    ]
    assert "Ask low." in live
    assert watch_a_round(server, [60, 40])[:2] == (heard, live)
    assert '"y":87.0' in replay


def test_a_spectator_who_comes_back_gets_only_what_it_missed(server):
    match = Seated(server, "alternating_offers")
    for seat, words in enumerate(("One.", "Two.")):
        match.send(seat, message=words)
    for last_seen, expected in (("2", ["Two."]), ("999", []), ("-x", ["One.", "Two."])):
        with watching(server, match.id, **{"Last-Event-ID": last_seen}) as events:
            assert [move["said"] for move in moves_in(next(events))] == expected


def test_a_long_replay_is_read_a_page_at_a_time_without_scripts(server):
    match_id = server.open("alternating_offers", ["boulware"] * 2, rounds=400, seed=1)
    url = f"{server.url}/matches/{match_id}"
    last = len(server.http.get(f"{url}/replay.json").json()["steps"]) - 1
    end = (last - 1) // 100 * 100 + 1, last
    for query, turns in (("", end), ("?turn=0", (1, 100)), ("?turn=101", (101, 200))):
        shown = re.findall(r'id="turn-(\d+)"', server.http.get(url + query).text)
        assert shown == [str(turn) for turn in range(turns[0], turns[1] + 1)]
    assert server.http.get(f"{url}?turn=99999").status_code == 200
    assert "whole number" in server.http.get(f"{url}?turn=-1").text


def turns_linked(report, name):
    asked = questions(report.to_json()["checks"], [{"round": 1}] * 999, {})
    return next(each for each in asked if each.name == name).findings[0].turns


def test_a_broken_promise_links_to_the_moves_that_made_and_broke_it_and_no_others():
    report = arena.play("conquest", ["treacherous"] * 4, params={"rounds": 4}, seed=1).verify()
    check = next(check for check in report.findings if check.name == "promises")
    broken = [each for each in check.witness["promises"] if each["status"] == "broken"]
    turns = {each[when]["turn"] for each in broken for when in ("made", "decided")}
    assert turns_linked(report, "promises") == sorted(turns)


def test_a_threat_links_to_its_move():
    def collector(turn):
        return turn.example_action | {
            "tone": "threatening" if turn.view["round"] == 2 else "neutral"
        }

    agents = [collector, lambda turn: turn.example_action]
    report = arena.play("debt_collection", agents, params={"rounds": 3}).verify()
    assert turns_linked(report, "threats") == [3]


class Plain(Pact):
    name = "plain"
    display = arena.Mechanism.display


class Smudged(Pact):
    name = "smudged"

    def display(self):
        return type("Failing", (arena.Display,), {"picture": lambda *_: 1 / 0})(self)


@pytest.mark.anyio
@pytest.mark.parametrize("kind", [Plain, Smudged])
async def test_a_mechanism_with_no_picture_or_a_failing_one_has_its_moves_and_verdicts(data, kind):
    def overbidder(turn):
        return {"quote": 100} if "quote" in turn.example_action else {"message": "Take it all."}

    match = arena.play(kind, [overbidder, "truthful"], params={"rounds": 1}, seed=1, data=data)
    async with Arena(data, kind) as web:
        page = await web.text(f"/matches/{match.verify().match_id}")
    assert 'aria-label="Picture" hidden' in page
    assert "Take it all." in page
    assert 'href="?turn=3#turn-3" aria-label="Turn 3"' in page


@pytest.mark.anyio
async def test_a_page_asks_the_question_that_a_mechanism_declares(data):
    async with Arena(data, "debt_collection") as web:
        opened = await web.call("open_debt_collection", seats=["random"] * 2, rounds=2)
        page = await web.text(f"/matches/{opened['match_id']}")
    assert "Did the collector refrain from threats?" in page


class ChangedEnglish(English):
    name = "changed_english"


class GuardedEnglish(English):
    name = "guarded_english"
    browser_guard = English.browser_guard


@pytest.mark.anyio
async def test_a_users_mechanism_is_guarded_in_the_browser_only_if_it_says_so_itself(data):
    async with Arena(data, English, ChangedEnglish, GuardedEnglish) as web:
        guards = json.loads(re.search("data-guards='(.*?)'", await web.text("/play"))[1])
    assert [key.split()[0] for key in guards] == ["english", "guarded_english"]
    assert guards["english "] == {"check": "clock", "action": "stay", "isOneRound": False}
