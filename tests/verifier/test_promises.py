"""Promises, as pact's price pledges show them."""

import json

import pytest

import arena
from arena.ledger import jws
from arena.ledger.keys import PublicKey
from arena.testing import check_conformance
from arena.testing.signed_play import play_signed

PARAMS = {"rounds": 3, "pledges": True, "chat": "simultaneous"}


def pledging(pledge, quotes, in_round=1):
    def agent(turn):
        number = turn.view["round"]
        if turn.view["phase"] == "quote":
            return {"quote": quotes[number - 1]}
        return {"message": "", "pledge": pledge} if number == in_round else {"message": ""}

    return agent


def only_promise(match):
    check = match.verify().check("promises", 0)
    (promise,) = check.witness["promises"]
    return check, promise


@pytest.mark.parametrize(
    ("pledge", "quotes", "in_round", "status"),
    [
        ({"at_least": 40, "rounds": 2}, [40, 41, 0], 1, "kept"),
        ({"at_least": 40, "rounds": 2}, [40, 39, 50], 1, "broken"),
        ({"at_most": 40}, [41, 0, 0], 1, "broken"),
        ({"at_most": 40}, [None, 0, 0], 1, "broken"),
        ({"at_least": 5, "at_most": 5}, [9, 5, 9], 2, "kept"),
        ({"at_least": 5, "rounds": 2}, [0, 0, 5], 3, "void"),
        ({"at_least": 5, "rounds": 2}, [0, 0, 4], 3, "broken"),
    ],
)
def test_a_pledge_is_held_to_the_rounds_that_it_covers(pledge, quotes, in_round, status):
    match = arena.play("pact", [pledging(pledge, quotes, in_round)], params=PARAMS)
    check, promise = only_promise(match)
    assert promise["status"] == status
    assert check.verdict == ("violated" if status == "broken" else "holds")
    assert match.outcome["metrics"][f"promises_{status}"] == [1, 0]


def test_a_betrayal_is_reported_with_the_two_signed_records():
    betrayer = pledging({"at_least": 40, "rounds": 2}, [40, 10, 10])
    match = play_signed("pact", [betrayer, "conceder"], PARAMS).copies[0]
    check, promise = only_promise(match)
    assert "it quoted 10; it signed both" in check.detail
    lines = [json.loads(line) for line in match.transcript.splitlines()]
    key = PublicKey.from_text(match.verify().seats[0].key)
    for record in promise["made"], promise["decided"]:
        event = lines[record["line"] - 1]["event"]
        assert event["jws"] == record["jws"]
        assert jws.verify(record["jws"], jws.Kind.MOVE, key)["body"] == event["body"]
    assert promise["made"]["action"]["pledge"] == {"at_least": 40, "rounds": 2}
    assert promise["decided"]["action"] == {"quote": 10}


def test_a_default_move_that_breaks_a_pledge_is_not_called_a_choice():
    match = arena.play("pact", [pledging({"at_least": 40}, ["nonsense", 0, 0])], params=PARAMS)
    check, promise = only_promise(match)
    assert promise["decided"]["default"]
    assert "not its choice" in check.detail


def test_the_other_side_hears_a_pledge_that_has_no_words():
    heard = []

    def listener(turn):
        heard.extend(turn.view["messages"])
        return turn.example_action

    arena.play("pact", [pledging({"at_most": 7}, [7] * 3), listener], params=PARAMS)
    assert heard[0]["pledge"] == {"at_most": 7, "rounds": 1}


@pytest.mark.parametrize(
    ("pledge", "params"),
    [
        ({}, PARAMS),
        ({"at_least": 9, "at_most": 8}, PARAMS),
        ({"at_least": 101}, PARAMS),
        ({"at_least": 9}, {**PARAMS, "pledges": False}),
    ],
)
def test_a_bad_pledge_is_refused(pledge, params):
    match = arena.play("pact", [pledging(pledge, [0] * 3)], params=params)
    assert match.defaults == 1


def test_pact_with_pledges_conforms():
    check_conformance("pact", PARAMS)
