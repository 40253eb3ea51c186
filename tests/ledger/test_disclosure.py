import pytest

import arena
from arena.client.session import JoinOptions
from arena.core.errors import InputError
from arena.ledger.disclosure import export
from arena.testing.signed_play import play_signed
from tests.support.agents import bids
from tests.support.forgery import check, events, parsed, sha

VALUES, BIDS = [70_111_222, 50_333_444, 30_555_666], [69_777_888, 49_999_000, 29_121_212]


def private_auction(**arguments):
    arguments = {"values": VALUES, "max_bid": 10**8, **arguments}
    return play_signed(
        "first_price", bids(*BIDS), arguments, [JoinOptions(hold_back=True), *[JoinOptions()] * 2]
    )


def test_dealt_values_are_public_by_default_and_given_ones_private():
    for params, expected in (({}, "public"), ({"values": [1, 2]}, "private")):
        transcript = arena.play("second_price", params=params).transcript
        assert parsed(transcript)[0]["event"]["disclosure"] == expected


def test_each_copy_of_a_private_auction_holds_only_its_readers_secrets():
    played = private_auction()
    assert check(played.whole, played.arena_key).status == "valid"
    with pytest.raises(InputError, match="private"):
        export(played.whole.encode().splitlines(), "spectator")
    for reader, text in enumerate(copy.transcript for copy in played.copies):
        report = check(text, played.arena_key)
        assert report.status == "incomplete"
        assert [report.check(n).verdict for n in ("signatures", "chain", "inclusion")] == [
            "holds"
        ] * 3
        for seat, secrets in enumerate(zip(VALUES, BIDS, strict=True)):
            for secret in secrets:
                assert (str(secret) in text + str(report.to_json())) == (seat == reader)


def test_a_seat_is_judged_on_its_own_copy_as_far_as_that_goes():
    report = private_auction().copies[0].verify()
    assert report.check("individual_rationality", 0).verdict == "no_violation_found"
    assert f"got {VALUES[0] - BIDS[0]}" in report.check("individual_rationality", 0).detail
    assert report.check("individual_rationality", 1).verdict == "not_checkable"
    assert report.check("regret", 0).verdict == "not_checkable"


def test_a_chosen_seed_is_withheld_since_the_values_could_be_guessed_from_it():
    played = play_signed("second_price", ["truthful"] * 2, {"seed": 1, "disclosure": "private"})
    assert "public_seed" in played.whole
    assert "_seed" not in played.copies[0].transcript


def test_the_other_seats_view_hash_cannot_be_searched_for_its_value():
    played = play_signed("pact", ["truthful"] * 2, {"values": [70, 30], "rounds": 1, "chat": "off"})
    mine = parsed(played.copies[0].transcript)
    (their_move,) = [
        line["opening"] for line in events(mine, "reveal")[2:] if line["event"]["seat"] == 1
    ]
    salt = events(parsed(played.whole), "deal")[1]["opening"]["salt"]
    view = {"role": "seller", "phase": "quote", "round": 1, "rounds": 1, "trades": 0, "paid": 0}
    view |= {"profit": 0, "history": [], "messages": [], "values": 30}
    assert their_move["view"] == sha({"salt": salt, "sealed": True, "view": view})
    assert salt not in played.copies[0].transcript


def test_a_seed_repeats_the_outcome_but_never_a_salt():
    one, another = (arena.play("pact", ["random", "random"], seed=5) for _ in range(2))
    assert one.outcome == another.outcome
    salts = [
        {line["opening"]["salt"] for line in parsed(match.transcript) if "opening" in line}
        for match in (one, another)
    ]
    assert not salts[0] & salts[1]
