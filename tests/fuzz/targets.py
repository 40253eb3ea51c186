"""Our parsers, each as a function of bytes with inputs to start from.

A target may raise InputError. Any other exception is a finding.
"""

import io
import json
import re
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import cache
from pathlib import Path
from typing import NamedTuple

import openpyxl
import yaml

import arena
from arena.api.clear import clear_text
from arena.client.players import load_persona
from arena.core.catalog import find_mechanism, find_reader, mechanism_names
from arena.core.data import exact, read_json
from arena.core.errors import IllegalMove
from arena.core.files import read_toml, read_utf8
from arena.core.mechanism import configure
from arena.experiments.plans.plan_file import read_plan
from arena.judging.rubric import load_rubric
from arena.ledger import jws
from arena.ledger.canonical import digest, to_base64url
from arena.ledger.checkpoint import peek_checkpoint, verify_checkpoint
from arena.ledger.envelopes import Envelope, sign_join
from arena.ledger.keys import SigningKey
from arena.referee.referee import Referee
from arena.referee.seating import JoinRequest
from arena.referee.settings import Settings
from tests.compatibility.freeze import RELEASES
from tests.mechanisms.bargaining.alternating_offers import test_imported_scenarios as imported
from tests.support import forgery
from tests.support.reference import ROOT
from tests.support.short import SHORT

RELEASE = min(RELEASES.iterdir())
KEY = SigningKey.from_pem((RELEASE / "data/arena.key").read_bytes())
EXAMPLES, SHARED = ROOT / "examples", ROOT.parent / "shared/data"
LONGEST = 40_000


class Target(NamedTuple):
    run: Callable[[bytes], object]
    seeds: Callable[[], list[bytes]]


@cache
def transcripts():
    signed = json.loads((RELEASE / "facts.json").read_bytes())["transcript"].encode()
    return [signed, *(path.read_bytes() for path in sorted(RELEASE.glob("transcripts/*.jsonl")))]


def _lines(content):
    return [line.strip() for line in read_utf8(content).split("\n") if line.strip()]


def transcript(content):
    if forgery.check(content, KEY).status == "valid":
        assert _lines(content) in map(_lines, transcripts()), "an edited transcript is valid"


def forged(content):
    """The arena signs whatever it likes, so the edit reaches the rules."""
    try:
        content = forgery.resigned(forgery.parsed(content.decode()), KEY)
    except Exception:
        return
    report = forgery.check(content, KEY)
    assert "failed with" not in (report.cause or ""), report.cause


@cache
def checkpoints():
    return [json.loads(_lines(each)[-1])["proof"]["checkpoint"].encode() for each in transcripts()]


def checkpoint(content):
    note = read_utf8(content)
    verify_checkpoint(note, peek_checkpoint(note).origin, KEY.public)
    assert note.encode() in checkpoints(), "an edited checkpoint is accepted"


def _opened(name, params):
    return Referee.open(KEY, "fuzz/log", configure(find_mechanism(name), params), Settings(seed=1))


def _seated(name, params):
    referee = _opened(name, params)
    for _ in range(referee.chain.seats):
        referee.join(JoinRequest("player", "a2a"))
    return referee


def envelope(content):
    """A payload and an opening, which a real seat signs. Hashes stand as $NAMES."""
    referee, key = _opened("second_price", {}), SigningKey()
    signed_join, nonce = sign_join(key, referee.chain.match_id, "player", None)
    referee.join(JoinRequest("player", "a2a", signed_join=signed_join))
    referee.join(JoinRequest("other", "a2a"))
    content = content.replace(b"$MATCH", referee.chain.match_id.encode())
    content = content.replace(b"$SALT", nonce["salt"].encode())
    for line in content.split(b"\n\n")[:3]:
        if referee.step == "over" or not referee.awaits(0):
            return
        if referee.step == "move":
            line = line.replace(b"$VIEW", digest(referee.replay.shown(0)).encode())
            line = line.replace(b"$SEEN", referee.chain.seen(referee.turn).encode())
        line = line.replace(b"$CLOSE", digest((referee.chain.close or "").encode()).encode())
        header, payload, opening = [*line.split(b"\n"), b"", b""][:3]
        payload = payload.replace(b"$BODY", digest(opening).encode())
        signed = jws.sign_compact(key, to_base64url(header), payload)
        referee.signed_move(0, referee.turn, Envelope(signed, to_base64url(opening) or None))


ENVELOPES = b"""\
{"alg":"Ed25519","typ":"arena-reveal"}
{"close":"$CLOSE","match":"$MATCH","seat":0,"turn":0,"v":1}
{"match":"$MATCH","salt":"$SALT"}

{"alg":"Ed25519","typ":"arena-move"}
{"body":"$BODY","match":"$MATCH","seat":0,"seen":"$SEEN","turn":1,"v":1}
{"action":{"bid":5},"match":"$MATCH","salt":"$SALT","seat":0,"turn":1,"view":"$VIEW"}"""


def _named(content):
    name, _, rest = content.partition(b"\n")
    return name.decode(errors="replace"), rest


def replies(content):
    """A mechanism's name, then one reply a line."""
    name, rest = _named(content)
    referee = _seated(name, SHORT.get(name, {}))
    for reply in read_utf8(rest).split("\n"):
        if referee.step != "over":
            with suppress(IllegalMove):
                referee.move(referee.awaited()[0], referee.turn, reply)


def _played_replies():
    for content in transcripts()[1:]:
        lines = forgery.parsed(content.decode())
        actions = [json.dumps(move["opening"]["action"]) for move in forgery.events(lines, "move")]
        yield "\n".join([lines[0]["event"]["mechanism"]["name"], *actions[:40]]).encode()
    yield b'first_price\nI bid:\t```json {"Bid": "5",} ``` and hope.'


def _begin(name, params):
    """Parameters that are accepted must give rules, a first turn, and legal defaults."""
    referee = _seated(name, params)
    referee.mechanism.rules()
    for _ in range(2):
        if referee.step != "over":
            referee.expire()


def parameters(content):
    name, rest = _named(content)
    if isinstance(params := exact(read_json(read_utf8(rest))), dict):
        _begin(name, params)


def _full_parameters():
    for name in mechanism_names():
        params = configure(find_mechanism(name), SHORT.get(name, {})).params
        yield f"{name}\n{json.dumps(exact(params.model_dump()))}".encode()


def scenario(content):
    """A mechanism's name, then each file after a line `@@NAME`."""
    name, rest = _named(content)
    parts = re.split(rb"(?m)^@@(.+)\n", rest)[1:]
    files = {parts[n].decode(errors="replace"): parts[n + 1] for n in range(0, len(parts), 2)}
    _begin(name, find_reader(name, (Path(each).suffix for each in files))(files))


def _scenarios():
    """Those in the reference data are used where it is at hand."""
    places = {
        "alternating_offers": ["laptops.toml", "holiday", SHARED / "genius/IntegerDomain"],
        "conquest": ["conquest/river.toml"],
        "matrix_game": [
            "games/chicken.toml",
            "games/inspection.json",
            *EXAMPLES.glob("games/*.csv"),
        ],
        "mediation": ["mediation/bakery.toml", "mediation/flat.toml"],
        "stakeholders": [SHARED / "stakeholders/games/base"],
        "tree_game": ["games/centipede.toml"],
    }
    for name, listed in places.items():
        for place in filter(Path.exists, (EXAMPLES / each for each in listed)):
            paths = sorted(place.rglob("*.*")) if place.is_dir() else [place]
            files = [f"@@{p.relative_to(place.parent)}\n".encode() + p.read_bytes() for p in paths]
            yield b"\n".join([name.encode(), *files])


def bids(content):
    name, rest = _named(content)
    clear_text(find_mechanism(name), read_utf8(rest))


def _bids():
    yield b"second_price\n" + (EXAMPLES / "bids.csv").read_bytes()
    yield b"first_price\nname;bid;value\nAna;1,5;2\nBen;3;4"
    yield b'vcg\n{"params": {"items": 2}, "reports": [[{"items": [0], "value": 3}], []]}'
    yield b'mcafee\n{"reports": [5, 4, 1, 2], "true_types": [5, 4, 1, 2]}'


def _as_a_file(read):
    """Make a target of a function of a path. Its input is a file's suffix, then the file."""

    def run(content):
        suffix, rest = _named(content)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "input" + (suffix if re.fullmatch(r"\.\w{1,5}", suffix) else ""))
            path.write_bytes(rest)
            read(path)

    return run


def _saved_tables():
    yield b".csv\n" + "name;bid\r\nZoë;1.200,50 €\r\nIan;900,00 €\r\n".encode("cp1252")
    yield b".txt\n" + "name\tbid\nZoë\t$1,200\nIan\t1.1E+03\n".encode("utf-16")
    yield b".csv\n,Timestamp,Email,Bid,Notes\n0,2025-03-01 9:00,z@example.org,7.1000000000000005,x"


def workbook(content):
    """A sheet's XML. It is zipped here, or every edit would stop at the archive's checksum."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, part in (_workbook_parts() | {_SHEET: content}).items():
            archive.writestr(name, part)
    _clear_file(b".xlsx\n" + packed.getvalue())


@cache
def _workbook_parts():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in ["name", "bid", "sent"], ["Zoë", 12.5, date(2025, 3, 1)], ["Ian", 9, True]:
        book.active.append(row)
    book.save(saved)
    with zipfile.ZipFile(saved) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


_SHEET = "xl/worksheets/sheet1.xml"
_clear_file = _as_a_file(lambda path: arena.clear("first_price", path))


def _imported_scenarios():
    as_json = {
        name.replace("yml", "json"): json.dumps(yaml.safe_load(text))
        for name, text in imported.NEGMAS.items()
    }
    real_valued = imported.genius(imported.RISING, imported.RISING)
    for files in imported.NEGMAS, as_json, imported.geniusweb(), real_valued:
        parts = [
            f"@@{name}\n".encode() + (text.encode() if isinstance(text, str) else text)
            for name, text in files.items()
        ]
        yield b"\n".join([b"alternating_offers", *parts])


def _rubrics():
    paths = sorted(ROOT.glob("arena/judging/rubrics/*.toml"))
    return [b".toml\n" + path.read_bytes() for path in paths]


def log(content):
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(content)
        audit = arena.audit(file.name)
        json.dumps(exact([list(audit), audit.summary()]), default=str)


def _logs():
    for path in [*sorted(SHARED.glob("pact/*.jsonl"))[::5], *SHARED.glob("deal-or-no-deal/*.txt")]:
        lines = path.read_bytes().splitlines(keepends=True)
        yield b"".join(lines[:8] + lines[-2:])
    yield b"<input> 1 4 4 1 1 2 </input> <dialogue> YOU: <selection> </dialogue>"


TARGETS = {
    "bids": Target(bids, lambda: list(_bids())),
    "checkpoint": Target(checkpoint, checkpoints),
    "envelope": Target(envelope, lambda: [ENVELOPES]),
    "forged": Target(forged, transcripts),
    "imported": Target(scenario, lambda: list(_imported_scenarios())),
    "log": Target(log, lambda: list(_logs())),
    "parameters": Target(parameters, lambda: list(_full_parameters())),
    "persona": Target(
        _as_a_file(load_persona), lambda: [b'.toml\ntext = "Be firm."\nexponent = 0.5\nkeeps = 1']
    ),
    "plan": Target(
        lambda content: read_plan(read_toml(content)),
        lambda: [path.read_bytes() for path in sorted(EXAMPLES.glob("studies/*.toml"))],
    ),
    "replies": Target(replies, lambda: list(_played_replies())),
    "rubric": Target(_as_a_file(load_rubric), _rubrics),
    "saved_table": Target(_clear_file, lambda: list(_saved_tables())),
    "scenario": Target(scenario, lambda: list(_scenarios())),
    "transcript": Target(transcript, transcripts),
    "workbook": Target(workbook, lambda: [_workbook_parts()[_SHEET]]),
}
