"""What a seat is told when it asks for its turn."""

from datetime import UTC, datetime

from arena.core.data import JsonObject
from arena.referee.opening import write_time
from arena.referee.referee import Referee
from arena.server.matches.live import LiveMatch
from arena.store.batch import SeatGrant


def idle(grant: SeatGrant, status: str, turn: int) -> JsonObject:
    return {
        "status": status,
        "match_id": grant.match_id,
        "seat": grant.seat,
        "turn": turn,
        "view": None,
        "action_schema": None,
        "example_action": None,
        "deadline": None,
    }


def turn_for(referee: Referee, grant: SeatGrant, live: LiveMatch) -> JsonObject:
    seat, chain, game = grant.seat, referee.chain, referee.replay.game
    if not referee.awaits(seat):
        return idle(grant, "finished" if chain.ending else "waiting", referee.turn_of(seat))
    turn = {
        **idle(grant, "your_turn", referee.turn_of(seat)),
        "step": referee.step,
        "deadline": write_time(datetime.fromtimestamp(live.deadline, UTC)),
        "seconds_left": round(live.seconds_left, 3),
    }
    if referee.step == "reveal":
        return {**turn, "close": referee.close_for(seat)}
    assert game is not None
    seen_by_rules = game.mechanism.view(game.state, seat)
    turn["view"] = {**seen_by_rules, "values": game.written_values[seat]}
    turn["action_schema"] = game.mechanism.action_schema(seat, seen_by_rules)
    turn["example_action"] = game.mechanism.example_action(seat, seen_by_rules)
    if seat in chain.keys:
        turn |= referee.signing(seat)
    return turn
