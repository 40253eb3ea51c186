"""An unsigned seat's private notes reach no other seat of a public match."""

import json

import arena
from tests.support.processes import Server


def test_notes_come_back_to_their_seat_after_a_restart_and_never_reach_the_rival(tmp_path):
    def plan(seat, token, turn):
        action = dict(turn["example_action"])
        private = [
            name
            for name, member in turn["action_schema"]["properties"].items()
            if member.get("x-private")
        ]
        action |= dict.fromkeys(private, f"Quince {seat}")
        receipt = server.move(token, turn["turn"], action)["receipt"]
        assert server.move(token, turn["turn"], action)["receipt"] == receipt

    with Server(tmp_path / "arena") as server:
        match_id = server.open("bertrand", ["open", "open"], rounds=2, plan_every=1)
        tokens = [server.join(match_id) for _ in range(2)]
        views, has_restarted = [[], []], False
        while (turns := [server.turn(token, 0) for token in tokens])[0]["status"] != "finished":
            for seat, turn in enumerate(turns):
                if turn["status"] == "your_turn":
                    views[seat].append(json.dumps(turn["view"]))
                    plan(seat, tokens[seat], turn)
            if not has_restarted and "note:" in _stored(server):
                server.kill()
                server.start()
                has_restarted = True
        results = [
            server.call("get_result", match_id=match_id, seat_token=token, transcript=True)
            for token in (*tokens, None)
        ]
    assert has_restarted
    for seat in range(2):
        assert f"Quince {seat}" in " ".join(views[seat])
        assert "note:" not in " ".join(views[seat])
        assert f"Quince {seat}" in results[seat]["attachments"]
        assert f"Quince {1 - seat}" not in json.dumps([views[seat], results[seat]])
    assert "Quince" not in json.dumps(results[2])
    assert {arena.verify(each["transcript"], key=server.key).status for each in results} == {
        "valid"
    }


def _stored(server):
    return b"".join(path.read_bytes() for path in server.data.glob("arena.db*")).decode("latin-1")
