"""A seat's copy of a private match proves its own records, with none of the others'."""

import random

import pytest

import arena
from arena.core.catalog import find_mechanism, mechanism_named
from arena.core.errors import InputError
from arena.ledger.disclosure import export, withholds_from
from arena.ledger.envelopes import sign_join
from arena.ledger.transcript import read_transcript
from arena.referee.referee import Referee
from arena.referee.seating import JoinRequest
from arena.referee.settings import Settings
from arena.testing.signed_play import play_signed
from arena.verifier.conflicts import Conflict
from tests.support.forgery import check, events, parsed, payload_of, resigned, written
from tests.support.two_matches import ARENA, KEYS, Pairs, Play


def clock_auction():
    moves = {seat: [{"stay": True}] * n + [{"stay": False}] for seat, n in enumerate((1, 2, 3))}
    pairs = Pairs(find_mechanism("english"), settings=Settings(disclosure="private"))
    return pairs.refereed(Play([50, 50, 50], moves))


@pytest.fixture(scope="module")
def english():
    return clock_auction()


def receipts(played, *seats):
    rows = played.referee.unsaved
    return {
        played.referee.chain.match_id: [r.receipt for r in rows if r.receipt and r.seat in seats]
    }


@pytest.fixture(params=["closed moves", "open moves"])
def own_copy(request, english, trading):
    if request.param == "closed moves":
        return export(english.lines, 0), ARENA
    return trading.copies[0].transcript, trading.arena_key


def test_it_holds_only_its_seats_records_and_the_whole_is_valid(english):
    assert check(export(english.lines, "auditor"), ARENA, receipts=receipts(english, 0, 1, 2))
    report = check(export(english.lines, 1), ARENA, receipts=receipts(english, 1))
    assert (report.status, report.copy_of, [s.seat for s in report.seats]) == ("incomplete", 1, [1])
    assert (report.seat(1).moves, report.seat(1).held_back) == (3, 3)
    for name in "signatures", "chain", "inclusion", "receipts":
        assert report.check(name).verdict == "holds"
    assert withholds_from(read_transcript(export(english.lines, 1).encode()), 0)


def test_a_seat_is_kept_for_a_key_that_no_other_seat_is_shown(english):
    rival = KEYS[2].public.text
    assert rival in export(english.lines, 2)
    assert rival not in export(english.lines, 0)
    signed, _ = sign_join(KEYS[1], english.referee.chain.match_id, "n", None)
    unfilled = Referee.resume(ARENA, english.lines[:2], mechanism_named)
    with pytest.raises(InputError, match="seat 2 is not free"):
        unfilled.join(JoinRequest("n", "a2a", 2, signed))
    lines = parsed(export(english.lines, "auditor"))
    events(lines, "join")[2]["event"]["key"] = KEYS[1].public.text
    assert "reserved for another" in check(resigned(lines, ARENA), ARENA).cause


def test_any_line_dropped_repeated_moved_or_stripped_is_caught(own_copy):
    text, key = own_copy
    lines = parsed(text)
    assert check(text, key).status == "incomplete"
    for at, line in enumerate(lines):
        before, after = lines[:at], lines[at + 1 :]
        versions = [before + after, [*before, line, line, *after]]
        versions.append([*before, after[0], line, *after[1:]] if after else [line, *before])
        for part in line.keys() & {"opening", "copy"}:
            versions.append([*before, {k: v for k, v in line.items() if k != part}, *after])
        for version in versions:
            assert check(written(version), key).status == "invalid", at


def test_any_character_changed_is_caught(own_copy):
    text, key = own_copy
    chance = random.Random(1)
    for at in [*range(110), *chance.sample(range(len(text) - 1), 150)]:
        changed = text[:at] + ("1" if text[at] != "1" else "0") + text[at + 1 :]
        assert check(changed, key).status in ("invalid", "unreadable"), at


def test_an_arena_that_drops_a_move_is_caught_by_its_receipt(english):
    lines, chain = parsed(export(english.lines, "auditor")), english.referee.chain
    last = next(line for line in reversed(events(lines, "reveal")) if line["event"]["seat"] == 2)
    place = {key: last["event"][key] for key in ("seat", "turn")}
    lines[lines.index(last)] = {
        "event": {"type": "default", **place, "reason": "timeout", "time": chain.opened["time"]}
    }
    forged = export(resigned(lines, ARENA).splitlines(), 2)
    assert check(forged, ARENA).status == "incomplete"
    report = check(forged, ARENA, receipts=receipts(english, 2))
    assert (report.status, report.check("receipts").verdict) == ("invalid", "violated")


def test_an_arena_that_leaves_a_whole_turn_out_of_one_copy_is_caught_twice(english):
    lines = [x for x in parsed(export(english.lines, 1)) if x.get("event", {}).get("turn") != 3]
    forged = resigned(lines, ARENA)
    assert check(forged, ARENA).status == "incomplete"
    assert check(forged, ARENA, receipts=receipts(english, 1)).status == "invalid"
    whole = parsed(export(english.lines, "auditor"))
    whole[-2]["event"], whole[-1] = (
        parsed(forged.decode())[-2]["event"],
        parsed(forged.decode())[-1],
    )
    assert "do not match the seats' copies" in check(written(whole), ARENA).cause


def test_an_arena_cannot_put_an_unsigned_move_in_a_signed_seats_copy(english):
    lines = parsed(export(english.lines, 0))
    move = {"type": "move", "seat": 0, "turn": 3, "body": ""}
    lines.insert(-3, {"event": move, "opening": {"salt": "0" * 32, "action": {"stay": True}}})
    assert "must sign its moves" in check(resigned(lines, ARENA), ARENA).cause


def test_a_close_that_does_not_cover_the_whole_turn_is_caught_by_the_auditor(english):
    late = parsed(export(english.lines, "auditor"))
    assert check(resigned(late, ARENA), ARENA).status == "valid"
    first = late.index(events(late, "move")[0])
    late[first]["event"]["notes"] = {"extracted": True}  # changed after the closes were given out
    assert "differs in: head" in check(resigned(late, ARENA), ARENA).cause


def test_another_seats_receipts_decide_nothing(english):
    report = check(export(english.lines, 0), ARENA, receipts=receipts(english, 0, 2))
    assert report.check("receipts").verdict == "no_violation_found"


def test_what_two_seats_were_honestly_given_is_no_evidence_of_a_fork(english):
    def proves(conflict, *signed):
        try:
            return bool(
                Conflict(
                    conflict=conflict, key=ARENA.public.pem.decode(), signed=list(signed)
                ).prove()
            )
        except InputError:
            return False

    joins = [each[0] for seat in (0, 1) for each in receipts(english, seat).values()]
    assert [payload_of(each)["position"] for each in joins] == [0, 0]
    assert not proves("receipts", *joins)
    reveals = events(parsed(export(english.lines, "auditor")), "reveal")
    assert not proves("closes", *(line["event"]["close"] for line in reveals[:2]))
    # The same match goes on another way after its first join.
    rival = Referee.resume(ARENA, english.lines[:2], mechanism_named)
    join = parsed(export(english.lines, 0))[2]["event"]
    rival.join(JoinRequest(join["name"], "mcp", 0, join["jws"]))
    assert proves("receipts", joins[0], rival.unsaved[0].receipt)


def test_a_private_match_of_version_1_goes_on_and_is_exported(monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("arena.referee.opening.FORMAT_VERSION", 1)
        played = clock_auction()
    resumed = Referee.resume(ARENA, played.lines[:-9], mechanism_named)
    while not resumed.chain.ending:
        resumed.expire()
    lines = [*played.lines[:-9], *(row.line for row in resumed.unsaved)]
    whole = resigned(parsed(b"\n".join(lines).decode()), ARENA)
    assert whole.startswith(b"\n".join(lines))
    assert check(whole, ARENA, receipts=receipts(played, 0)).status == "valid"
    report = check(export(whole.splitlines(), 0), ARENA, receipts=receipts(played, 0))
    assert (report.status, report.check("receipts").verdict) == ("incomplete", "holds")


def test_a_signers_attachments_are_found_through_their_index(tmp_path):
    def fenced(turn):
        turn.attach("note", "thinking")
        return '```json\n{"bid": 3}\n```'

    played = play_signed("first_price", [fenced, "truthful"], {"values": [5, 6]})
    played.copies[0].save(tmp_path / "own.jsonl")
    report = arena.verify(tmp_path / "own.jsonl", key=tmp_path / "arena.pub", attachments=tmp_path)
    assert report.check("attachments").detail.startswith("3 of the 3 ")
