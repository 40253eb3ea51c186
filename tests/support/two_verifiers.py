"""Gives the same files to the JavaScript verifier and to the Python one."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from arena.client.session import JoinOptions
from arena.core.catalog import find_mechanism, mechanism_named
from arena.core.errors import InputError
from arena.ledger.disclosure import export
from arena.ledger.keys import SigningKey
from arena.testing.signed_play import play_signed
from arena.verifier.evidence import Evidence
from arena.verifier.verify import verify_transcript
from tests.support.agents import scripted, sends
from tests.support.forgery import parsed, resigned
from tests.support.reference import ROOT
from tests.support.static_site import static_site
from tests.verifier.test_agreement import CONTRACT, offer

ARENA = SigningKey()
MEDIATED = {"disclosure": "private", "issues": 1, "options": 2, "pairs": 4}
COPIES = ("redacted", "bidder", "aborted")
VERIFY_ALL = """async ([files, key]) => {
  const { verify } = await import("./verifier/verify.js");
  const blobs = files.map((file) => new Blob([Uint8Array.fromBase64(file)]));
  return JSON.stringify(await Promise.all(blobs.map((blob) => verify(blob, { key }))));
}"""


@contextmanager
def verifier_tab(browser):
    with static_site(ROOT / "arena/server/web/static") as url, browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{url}/verify.html")
        yield page


@cache
def genuine_files():
    def play(*match):
        with ThreadPoolExecutor() as pool:  # Playwright holds this thread's event loop
            return pool.submit(play_signed, *match, arena_key=ARENA).result()

    seats = {"seats": ["open", "open", "truthful"]}
    auction = play(
        "second_price", ["truthful"] * 2, seats, [JoinOptions(hold_back=True), JoinOptions()]
    )
    talkers = ["conceder", sends({"message": "héllo 😀\u2028"})]
    trading = play("pact", talkers, {"rounds": 1, "values": [80, 20]})
    accept = {"type": "accept", "offer": 1}
    contract = play("alternating_offers", [scripted(offer(12.5)), sends(accept)], CONTRACT)
    order = sends({"type": "offer", "deal": {"quantity": "101/2", "payment": 2000}})
    supply = play("supply_chain", [order, sends(accept)], {"first": "buyer"})
    shares = sends({"type": "offer", "deal": {"item_1": 2, "item_2": 0}})
    division = play("fair_division", [shares, sends(accept), sends(accept)], {"items": 2})
    clock = {"values": [1, 3, 4], "max_bid": 5, "hold_back": True}
    english = play("english", ["truthful"] * 3, clock, [JoinOptions(hold_back=True)] * 3)
    talks = play("mediation", [find_mechanism("mediation").baseline] * 2, {**MEDIATED, "seed": 2})
    texts = {
        "english": english.whole,
        "bidder": english.copies[1].transcript,
        "mediation": talks.whole,
        "mediated": talks.copies[0].agreement,
        "aborted": export(cut_short(trading.whole), 1),
        "auction": auction.whole,
        "trading": trading.whole,
        "redacted": export(trading.whole.encode().splitlines(), 0),
        "contract": contract.copies[0].agreement,
        "supply": supply.copies[0].agreement,
        "division": division.copies[0].agreement,
    }
    return {name: text.encode() for name, text in texts.items()}


def cut_short(whole):
    lines = [line for line in parsed(whole)[:-2] if line["event"]["type"] != "result"][:-1]
    abort = {"type": "abort", "reason": "interrupted", "time": lines[0]["event"]["time"]}
    return resigned([*lines, {"event": abort}], ARENA).splitlines()


def lines_of(content):
    return parsed(content.decode())


def in_javascript(tab, files, key=ARENA.public):
    encoded = [base64.b64encode(file).decode() for file in files]
    return json.loads(tab.evaluate(VERIFY_ALL, [encoded, key and key.text]))


def no_rules(_):
    raise InputError("no rules")


def in_python(file, key):
    """Only an agreement is given the rules, to put its terms in words."""
    find = mechanism_named if b'{"agreement":' in file[:20] else no_rules
    return verify_transcript(file, Evidence([key] if key else []), find).to_json()


def gist(report):
    verdicts = {check["name"]: check["verdict"] for check in report["checks"]}
    if report["status"] in ("invalid", "unreadable"):
        return report["status"], *(name for name in verdicts if verdicts[name] == "violated")
    gaps = [name for name in ("signatures", "commitments") if verdicts[name] != "holds"]
    return "sound", *gaps


def agreed(tab, files, key=ARENA.public):
    """What both verifiers say of each file: its status, and the checks that fail or stay open."""
    said = []
    for file, ours in zip(files, in_javascript(tab, files, key), strict=True):
        theirs = in_python(file, key)
        assert gist(ours) == gist(theirs), (ours["cause"], theirs["cause"], file[:20_000])
        assert ours["status"] != "valid"
        if ours["status"] == "incomplete" and theirs["kind"] != "experiment":
            for field in ("match_id", "head", "aborted", "operator_only", "opener_knew_secrets"):
                assert ours[field] == theirs[field]
            assert ours["copy_of"] == theirs["copy_of"]
            # The page cannot put a mediated deal in words, and so shows no terms.
            assert ours["terms"] == (None if ours["mechanism"] == "mediation" else theirs["terms"])
            for seat, same in zip(ours["seats"], theirs["seats"], strict=True):
                assert seat.items() <= same.items()
        said.append(" ".join(gist(ours)))
    return said
