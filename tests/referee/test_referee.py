import random

import pytest

from arena.core.catalog import find_mechanism, mechanism_named
from arena.core.errors import IllegalMove, InputError
from arena.core.mechanism import configure
from arena.ledger import jws
from arena.ledger.canonical import canonical, parse_canonical, to_base64url
from arena.ledger.envelopes import Envelope, SeatSigner, sign_join
from arena.ledger.keys import SigningKey
from arena.referee.referee import Referee
from arena.referee.seating import JoinRequest
from arena.referee.settings import Settings
from tests.support.forgery import check, parsed, resigned

KEY = SigningKey()


def opened(name="second_price", seats=2, params=None, **settings):
    mechanism = configure(find_mechanism(name), params or {}, seats)
    return Referee.open(KEY, "test/log", mechanism, Settings(**settings))


def seat_signed(referee):
    """Fill every seat with a signer, and open the nonces."""
    signers, nonces = [], []
    for seat in range(referee.chain.seats):
        key = SigningKey()
        signed_join, nonce = sign_join(key, referee.chain.match_id, "player", None)
        referee.join(JoinRequest("player", "a2a", signed_join=signed_join))
        signers.append(SeatSigner(key, referee.chain.match_id, seat))
        nonces.append(nonce)
    for signer, nonce in zip(signers, nonces, strict=True):
        referee.signed_move(signer.seat, 0, signer.reveal(0, nonce, referee.chain.close))
    return signers


def opening_for(referee, signer, action):
    shown = referee.replay.shown(signer.seat)
    return signer.opening(referee.turn, shown, parse_canonical(shown)["view"], action)


def send(referee, signer, action, hold_back=False):
    opening = opening_for(referee, signer, action)
    envelope = signer.move(opening, referee.chain.seen(referee.turn), hold_back)
    referee.signed_move(signer.seat, referee.turn, envelope)
    return opening


def report_on(referee):
    lines = parsed(b"\n".join(row.line for row in referee.unsaved).decode())
    report = check(resigned(lines, KEY), KEY)
    assert report.status == "valid", report
    return report


def test_a_held_bid_is_unknown_to_the_arena_until_all_are_in():
    referee = opened(params={"max_bid": 10**9})
    first, second = seat_signed(referee)
    opening = send(referee, first, {"bid": 987654321}, hold_back=True)
    assert (referee.step, referee.awaited()) == ("move", [1])
    send(referee, second, {"bid": 5})
    assert not any(b"987654321" in row.line for row in referee.unsaved)
    assert (referee.step, referee.awaited()) == ("reveal", [0])

    changed = {**opening, "action": {"bid": 6}}
    with pytest.raises(IllegalMove, match="does not match its commitment"):
        referee.signed_move(0, 1, first.reveal(1, changed, referee.chain.close))
    referee.signed_move(0, 1, first.reveal(1, opening, referee.chain.close))
    report = report_on(referee)
    assert report.outcome["payments"] == [5, 0]
    assert [seat.held_back for seat in report.seats] == [1, 0]


def test_a_missing_reveal_gets_the_default_and_no_blame():
    referee = opened(seats=3)
    first, second, _ = seat_signed(referee)
    send(referee, first, {"bid": 100}, hold_back=True)
    send(referee, second, {"bid": 0})
    referee.expire()
    assert (referee.step, referee.awaited()) == ("reveal", [0])
    referee.expire()
    report = report_on(referee)
    assert report.outcome["allocation"] == [0, 1, 0]
    assert report.check("individual_rationality", 0).verdict == "holds"


def test_a_missing_nonce_or_an_empty_seat_aborts_on_the_record():
    unfilled, stalled = opened(), opened()
    unfilled.expire()
    stalled.join(
        JoinRequest("a", "a2a", signed_join=sign_join(KEY, stalled.chain.match_id, "a", None)[0])
    )
    stalled.join(JoinRequest("b", "mcp"))
    stalled.expire()
    assert [report_on(each).aborted for each in (unfilled, stalled)] == [
        "not_filled",
        "missing_nonce",
    ]


def test_an_envelope_must_cover_this_match_seat_turn_head_and_view():
    referee = opened()
    signer, rival = seat_signed(referee)
    opening, seen = opening_for(referee, signer, {"bid": 1}), referee.chain.seen(1)
    good = signer.move(opening, seen)
    refusals = {
        "not that of key": signer._replace(key=rival.key).move(opening, seen),
        "differs in: match": signer._replace(match_id="0" * 64).move(opening, seen),
        "differs in: seat": signer._replace(seat=1).move(opening, seen),
        "differs in: turn": signer.move({**opening, "turn": 2}, seen),
        "differs in: seen": signer.move(opening, "0" * 64),
        "names another seat": signer.move({**opening, "seat": 1}, seen),
        "signed a view other": signer.move({**opening, "view": "0" * 64}, seen),
        "absent otherwise": signer.move({**opening, "accepts": {}}, seen),
        "integer from 0 to 100": signer.move({**opening, "action": {"bid": "1"}}, seen),
        "send the opening too": Envelope(good.jws),
        "not canonical": Envelope(good.jws, to_base64url(canonical(opening) + b" ")),
        "takes no opening": Envelope(signer.move(opening, seen, hold_back=True).jws, good.opening),
        "three parts": Envelope("junk"),
    }
    before = len(referee.unsaved)
    for cause, envelope in refusals.items():
        with pytest.raises(IllegalMove, match=cause):
            referee.signed_move(0, 1, envelope)
    with pytest.raises(IllegalMove, match="signed envelope"):
        referee.move(0, 1, {"bid": 1})
    assert len(referee.unsaved) == before
    referee.signed_move(0, 1, good)
    assert (
        jws.verify(referee.unsaved[-1].receipt, jws.Kind.RECEIPT, KEY.public)["position"] == before
    )


def test_a_join_must_be_signed_for_this_match_and_name_and_used_once():
    referee = opened(seats=3)
    signed_join, _ = sign_join(KEY, referee.chain.match_id, "a", None)
    weak = {**jws.peek(signed_join, jws.Kind.JOIN), "key": to_base64url(b"\1" + bytes(31))}
    for cause, name, sent in (
        ("differs in: name", "b", signed_join),
        ("differs in: match", "a", sign_join(KEY, "0" * 64, "a", None)[0]),
        ("small order", "a", jws.sign(KEY, jws.Kind.JOIN, weak)),
        ("printable", "a\x1b[2J", None),
    ):
        with pytest.raises(InputError, match=cause):
            referee.join(JoinRequest(name, "a2a", signed_join=sent))
    referee.join(JoinRequest("a", "a2a", signed_join=signed_join))
    with pytest.raises(InputError, match="already has a seat"):
        referee.join(JoinRequest("a", "a2a", signed_join=signed_join))


def test_a_seat_that_has_left_is_no_longer_waited_for_until_it_returns():
    referee = opened("alternating_offers", params={"rounds": 9}, absent_after=2)
    for name in "ab":
        referee.join(JoinRequest(name, "mcp"))
    for _ in range(2):
        referee.expire()
        referee.move(1, referee.turn, {"type": "pass"})
    assert (referee.turn, referee.awaited()) == (6, [1])
    referee.mark_present(0)
    referee.move(1, 6, {"type": "pass"})
    assert referee.awaited() == [0]


@pytest.mark.parametrize("seed", range(8))
def test_any_run_of_moves_holds_and_timeouts_verifies_and_can_be_resumed_at_every_step(seed):
    chance = random.Random(seed)
    referee = opened("pact", params={"rounds": 4, "chat": "simultaneous"}, absent_after=2)
    signers, held = seat_signed(referee), {}
    while referee.step != "over":
        rows = referee.unsaved
        referee = Referee.resume(KEY, [row.line for row in rows], mechanism_named)
        referee.unsaved = rows
        signer = signers[chance.choice(referee.awaited())]
        if chance.random() < 0.2:
            referee.expire()
        elif referee.step == "reveal":
            reveal = signer.reveal(referee.turn, held[signer.seat], referee.chain.close)
            referee.signed_move(signer.seat, referee.turn, reveal)
        else:
            action = {"message": "hi"} if referee.turn % 2 else {"quote": chance.randint(0, 100)}
            held[signer.seat] = send(referee, signer, action, hold_back=chance.random() < 0.5)
    assert report_on(referee).aborted is None


def test_a_match_is_ended_before_its_transcript_outgrows_the_verifier(monkeypatch):
    monkeypatch.setattr("arena.referee.referee._MAX_MATCH_BYTES", 3000)
    referee = opened("alternating_offers")
    for name in "ab":
        referee.join(JoinRequest(name, "mcp"))
    while referee.step != "over":
        referee.move(referee.awaited()[0], referee.turn, {"type": "pass"})
    assert report_on(referee).aborted == "too_long"
