"""The agent in examples/javascript, which knows the arena only from protocol_specs."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import arena
from tests.support.peers import SCRIPTS, installed, node, said_by, with_packages
from tests.support.processes import run
from tests.support.reference import EXAMPLES, ROOT

VECTORS = ROOT / "protocol_specs" / "vectors"


@pytest.fixture
def agent(tmp_path):
    return with_packages(EXAMPLES / "javascript", tmp_path / "example") / "agent.mjs"


def verified_seat(played, server, tmp_path):
    receipts = tmp_path / "seat.receipts"
    receipts.write_text("\n".join(played["receipts"]))
    report = arena.verify(played["result"]["transcript"], key=server.key, receipts=receipts)
    assert report.status == "valid"
    assert report.check("receipts").verdict == "holds"
    seat = report.seats[played["seat"]]
    assert (seat.via, seat.signed, seat.key, seat.defaults) == ("a2a", True, played["key"], 0)
    return seat


def test_the_sdk_under_test_is_the_one_that_the_example_asks_for():
    wanted = json.loads((EXAMPLES / "javascript" / "package.json").read_text())["dependencies"]
    tested = json.loads(installed("javascript/package.json").read_text())["dependencies"]
    assert wanted.items() <= tested.items()


def test_two_of_them_hold_back_their_bids_over_either_binding(agent, server, tmp_path):
    match_id = server.open("second_price", ["open", "open", "truthful"])
    arguments = [node(), agent, server.url, match_id, server.key]
    with ThreadPoolExecutor() as pool:
        both = list(pool.map(lambda flags: said_by(*arguments, *flags), [[], ["--rest"]]))
    for played in both:
        seat = verified_seat(played, server, tmp_path)
        assert (seat.moves, seat.held_back) == (1, 1)
        assert len(played["receipts"]) == 4  # the join, the nonce, the bid and its reveal


def test_it_accepts_an_offer_and_both_sides_have_signed_the_agreement(agent, server, tmp_path):
    match_id = server.open("alternating_offers", ["open", "open"], reservation=0)
    arguments = [node(), agent, server.url, match_id[:8], server.key]
    with ThreadPoolExecutor() as pool:
        both = list(pool.map(lambda _: said_by(*arguments), range(2)))
    for played in both:
        assert verified_seat(played, server, tmp_path).held_back == 0
    agreement = both[0]["result"]["agreement"]
    assert '"type":"accept"' in agreement
    assert arena.verify(agreement, key=server.key).status == "valid"


def test_it_holds_out_until_an_offer_is_worth_its_reservation(agent, server, tmp_path):
    match_id = server.open("alternating_offers", ["open", "boulware"], reservation="0.4", seed=1)
    played = said_by(node(), agent, server.url, match_id, server.key)
    assert verified_seat(played, server, tmp_path).moves > 2
    outcome = played["result"]["outcome"]
    assert outcome["utilities"][0] >= outcome["outside_options"][0] > 0
    assert '"accepts":' in played["result"]["transcript"]


def test_it_does_not_join_an_arena_with_another_key(agent, server):
    match_id = server.open("second_price", ["open", "truthful"])
    other_key = VECTORS / "transcripts" / "arena.pub"
    done = run(agent, server.url, match_id, other_key, command=node(), exits=1)
    assert "another arena's key" in done.stderr
    assert server.call("get_match", match_id=match_id)["free_seats"] == [0]


@contextmanager
def forging(server, field):
    """A relay to the server that spoils the signature which ends each `field`."""
    signature = re.compile(rf'("{field}": ?"[^"]+)([\w+/-])([\w+/=-]{{20}}(?:\\n)?")')

    def spoiled(found):
        return found[1] + ("B" if found[2] == "A" else "A") + found[3]

    class Relay(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {
                name: value for name, value in self.headers.items() if name.lower() != "host"
            }
            reply = server.http.request(
                self.command, server.url + self.path, content=body, headers=headers
            )
            self.send_response(reply.status_code)
            self.send_header("Content-Type", reply.headers["Content-Type"])
            self.end_headers()
            self.wfile.write(signature.sub(spoiled, reply.text.replace(server.url, url)).encode())

        do_GET = do_POST = relay

    with HTTPServer(("127.0.0.1", 0), Relay) as relay:
        url = f"http://127.0.0.1:{relay.server_port}"
        threading.Thread(target=relay.serve_forever, args=[0.02]).start()
        try:
            yield url
        finally:
            relay.shutdown()


@pytest.mark.parametrize("field", ["checkpoint", "receipt", "close"])
def test_it_stops_at_a_forged_signature(agent, server, field):
    match_id = server.open("second_price", ["open", "truthful"])
    with forging(server, field) as url:
        done = run(agent, url, match_id, server.key, command=node(), exits=1)
    assert f"{field} has a wrong signature" in done.stderr


def test_its_encoding_and_signatures_agree_with_the_vectors(agent):
    evidence = agent.with_name("evidence.mjs")
    run(SCRIPTS / "vectors.mjs", evidence, VECTORS, command=node())


def test_in_a_private_match_its_copy_bears_out_its_receipts(agent, server, tmp_path):
    match_id = server.open("second_price", ["open", "truthful"], disclosure="private")
    played = said_by(node(), agent, server.url, match_id, server.key)
    (tmp_path / "seat.receipts").write_text("\n".join(played["receipts"]))
    copy = played["result"]["transcript"]
    report = arena.verify(copy, key=server.key, receipts=tmp_path / "seat.receipts")
    assert (report.status, report.check("receipts").verdict) == ("incomplete", "holds")
    assert [(seat.seat, seat.held_back) for seat in report.seats] == [(0, 1)]
