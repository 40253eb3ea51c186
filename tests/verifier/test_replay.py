from arena.core.catalog import mechanism_named
from arena.ledger.chain import Chain
from arena.ledger.transcript import read_transcript
from arena.verifier.replay import Replay, mechanism_of


def replay_of(match):
    first, *rest = read_transcript(match.whole.encode()).records
    mechanism = mechanism_of(first, mechanism_named(first.event["mechanism"]))
    return Replay(mechanism, Chain(first), first), rest


def test_the_first_step_is_the_start_with_the_dealt_values(auction):
    replay, records = replay_of(auction)
    assert next(replay.steps(records)) == {}
    dealt = [opening["values"] for event, opening, _ in records if event["type"] == "deal"]
    assert (replay.values, replay.game.turn) == (dealt, 1)


def test_a_turn_is_one_step_even_if_a_bid_was_held_back(auction):
    replay, records = replay_of(auction)
    _, bids = replay.steps(records)
    assert bids == dict(enumerate(replay.values))  # every seat is truthful
    assert replay.chain.ending is not None


def test_records_can_come_one_at_a_time(negotiation):
    replay, records = replay_of(negotiation)
    movers = [list(step) for record in records for step in replay.steps([record])]
    assert movers == [[], *([event["seat"]] for event, _, _ in records if event["type"] == "move")]
