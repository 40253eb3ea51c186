"""A transcript says who guarded each seat and who held moves back, and claims nothing more."""

import orjson
import pytest

import arena
from arena.core.catalog import find_mechanism
from arena.core.errors import IllegalMove, InputError
from arena.core.mechanism import configure
from arena.ledger.envelopes import SeatSigner, sign_join
from arena.ledger.records import commitment
from arena.referee.referee import Referee
from arena.referee.seating import JoinRequest
from arena.referee.settings import Settings
from tests.support.collusion import colluded
from tests.support.forgery import check, logged, parsed, written
from tests.support.two_matches import ARENA, KEYS


def opened(**settings):
    rules = configure(find_mechanism("second_price"), {}, 3)
    return Referee.open(ARENA, "log", rules, Settings(seed=1, **settings))


def join(referee, seat, values_hash=None, guard=False):
    signed, _ = sign_join(KEYS[seat], referee.chain.match_id, "n", values_hash, guard)
    referee.join(JoinRequest("n", "a2a", seat, signed, values_hash))


def bid(referee, seat, amount, hold_back=False):
    signer, signing = SeatSigner(KEYS[seat], referee.chain.match_id, seat), referee.signing(seat)
    opening = signer.opening(1, signing["signed_view"].encode(), {}, {"bid": amount})
    referee.signed_move(seat, 1, signer.move(opening, signing["seen"], hold_back))
    return lambda: referee.signed_move(seat, 1, signer.reveal(1, opening, referee.close_for(seat)))


def transcript(referee):
    lines = [orjson.loads(row.line) for row in referee.unsaved]
    return written([*lines, logged(lines, ARENA)])


def on_own_values(claims, amount):
    """Seat 0 values the item at 40 and may claim the guard, seat 1 claims none, 2 is built in."""
    referee = opened(own_values=True, preset="verified")
    values = {"match": referee.chain.match_id, "salt": "0" * 32, "values": 40}
    join(referee, 0, commitment(values), claims)
    join(referee, 1)
    referee.join(JoinRequest("truthful", "builtin", 2))
    bid(referee, 0, amount), bid(referee, 1, 0)
    referee.move(2, 1, {"bid": 0})
    return transcript(referee), {"values": {values["match"]: [values]}}


def test_each_seats_guard_is_named_and_one_that_was_asked_for_and_missing_is_a_finding():
    content, _ = on_own_values(claims=True, amount=40)
    assert parsed(content.decode())[0]["event"]["guard"] == "known_values"
    report = check(content, ARENA)
    assert [seat.guard for seat in report.seats] == ["seat", "nobody", "arena"]
    assert (report.status, report.check("guard", 0).verdict) == ("valid", "not_checkable")
    assert [found.seat for found in report.findings if found.name == "guard"] == [1]


@pytest.mark.parametrize(("amount", "verdict"), [(40, "holds"), (41, "violated")])
def test_a_seats_own_word_is_checked_once_its_values_are_opened(amount, verdict):
    content, values = on_own_values(claims=True, amount=amount)
    assert check(content, ARENA, **values).check("guard", 0).verdict == verdict


def test_the_claim_of_a_version_1_file_is_not_repeated():
    lines = parsed(on_own_values(claims=False, amount=90)[0].decode())
    lines[0]["event"].update(v=1, guard=True)
    del lines[0]["event"]["hold_back"], lines[1]["event"]["salt"]
    del lines[-2]["event"]["copies"], lines[-2]["event"]["agreement"]
    report = check(colluded(lines, ARENA), ARENA)
    assert (report.status, report.seat(0).guard) == ("valid", "nobody")
    assert report.check("guard", 0).verdict == "violated"


def test_only_a_seat_with_values_of_its_own_can_claim_the_guard():
    with pytest.raises(InputError, match="keeps its own values"):
        join(opened(), 0, guard=True)


@pytest.mark.parametrize("disclosure", ["public", "private"])
def test_the_opener_can_require_sealed_moves_to_be_held_back(disclosure):
    referee = opened(hold_back=True, disclosure=disclosure)
    for via in "mcp", "human", "called":
        with pytest.raises(InputError, match="every seat must sign"):
            referee.join(JoinRequest("plain", via))
    join(referee, 0), join(referee, 1)
    referee.join(JoinRequest("truthful", "builtin", 2))
    with pytest.raises(IllegalMove, match="held back"):
        bid(referee, 0, 7)
    reveals = [bid(referee, seat, 7, hold_back=True) for seat in (0, 1)]
    referee.move(2, 1, {"bid": 0})
    assert not any(b'"bid":7' in row.line for row in referee.unsaved)
    for reveal in reveals:
        reveal()
    report = check(transcript(referee), ARENA)
    assert (report.status, [seat.held_back for seat in report.seats]) == ("valid", [1, 1, 0])


def test_an_arena_that_does_not_enforce_it_is_caught(monkeypatch):
    referee = opened(hold_back=True)
    monkeypatch.setitem(referee.chain.opened, "hold_back", False)
    for seat in range(3):
        join(referee, seat)
    for seat in range(3):
        bid(referee, seat, 7)
    report = check(transcript(referee), ARENA)
    assert (report.status, report.check("replay").verdict) == ("invalid", "violated")


def test_a_verdict_on_dealt_values_says_so():
    dealt, given = (
        arena.play("second_price", params=params).verify().check("individual_rationality", 0)
        for params in ({}, {"values": [1, 2]})
    )
    assert ("dealt" in dealt.detail, "dealt" in given.detail) == (True, False)
