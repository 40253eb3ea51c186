"""A served arena calls a hosted agent, which holds its sealed moves back and reveals them."""

import arena
from tests.client.test_causes import hosting
from tests.support.processes import Server


def test_a_hosted_agent_holds_back_where_the_opener_requires_it(tmp_path):
    with (
        Server(tmp_path / "arena", "--allow-target", "127.0.0.1") as server,
        hosting("truthful", tmp_path / "host") as url,
    ):
        settings = {"values": [5, 3], "max_bid": 6, "hold_back": True, "disclosure": "public"}
        match_id = server.open("english", ["open", url], **settings)
        report = arena.join(server.url, "truthful", match=match_id).verify()
    assert (report.status, report.outcome["allocation"]) == ("valid", [1, 0])
    assert [(seat.held_back, seat.defaults) for seat in report.seats] == [
        (seat.moves, 0) for seat in report.seats
    ]
