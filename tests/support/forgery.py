"""An arena that rewrites a match and signs it again. Built on outside libraries and the spec."""

import base64
import hashlib
import json

import rfc8785
from joserfc import jws
from joserfc.jwk import OKPKey

from arena.verifier.evidence import Evidence
from arena.verifier.verify import verify_transcript


def sha(value):
    return hashlib.sha256(value if isinstance(value, bytes) else rfc8785.dumps(value)).hexdigest()


def parsed(transcript):
    return [json.loads(line) for line in transcript.split("\n") if line]


def events(lines, kind):
    return [line for line in lines if line.get("event", {}).get("type") == kind]


def written(lines):
    return b"".join(rfc8785.dumps(line) + b"\n" for line in lines)


def sign(key, typ, payload):
    header = {"alg": "Ed25519", "typ": typ}
    return jws.serialize_compact(header, rfc8785.dumps(payload), key, algorithms=["Ed25519"])


def payload_of(compact):
    return json.loads(base64.urlsafe_b64decode(compact.split(".")[1] + "=="))


def signed_note(key, origin, size, root):
    text = f"{origin}\n{size}\n{base64.b64encode(root).decode()}\n"
    key_id = hashlib.sha256(origin.encode() + b"\n\x01" + key.public.raw).digest()[:4]
    return f"{text}\n— {origin} {base64.b64encode(key_id + key.sign(text.encode())).decode()}\n"


def resigned(lines, key):
    """Mend every hash and arena signature after an edit. Seats' signatures cannot be mended."""
    lines, head = [line for line in lines if "event" in line], None
    for line in lines:
        event = line["event"]
        if event["type"] == "open" and "opening" in lines[1]:
            event["seed"] = sha(lines[1]["opening"])
        if "opening" in line:
            event["body"] = sha(line["opening"])
        if head:
            event["prev"] = head
        if event["type"] == "close" and payload_of(event["jws"])["head"] != head:
            claim = {**payload_of(event["jws"]), "head": head, "match": sha(lines[0]["event"])}
            event["jws"] = sign(OKPKey.import_key(key.pem), "arena-close", claim)
        head = sha(event)
    match_id = sha(lines[0]["event"])
    first, last = (
        hashlib.sha256(
            b"\0" + rfc8785.dumps({"type": kind, "match": match_id, "head": at})
        ).digest()
        for kind, at in (("open", match_id), (lines[-1]["event"]["type"], head))
    )
    root = hashlib.sha256(b"\1" + first + last).digest()
    proof = {
        "checkpoint": signed_note(key, str(lines[0]["event"]["log"]), 2, root),
        "open": {"index": 0, "path": [last.hex()]},
        "end": {"index": 1, "path": [first.hex()]},
    }
    return written([*lines, {"proof": proof}])


def check(content, key, **evidence):
    content = content.encode() if isinstance(content, str) else content
    return verify_transcript(content, Evidence([key.public], **evidence))


def receipts_of(rehearsal):
    match_id = rehearsal.copies[0].match_id
    return {match_id: [r for copy in rehearsal.copies for r in copy.evidence.receipts[match_id]]}
