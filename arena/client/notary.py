"""A signed seat's side of the protocol: it signs, checks what the arena signs, and keeps it."""

from pathlib import Path
from typing import NamedTuple

from arena.core.data import Json, JsonObject
from arena.core.errors import ArenaError, InputError, MalformedReply
from arena.core.repair import mend, read_reply
from arena.ledger import formats, jws, merkle
from arena.ledger.attachments import hashes, seal_attachments
from arena.ledger.canonical import canonical, digest, parse_canonical
from arena.ledger.checkpoint import peek_checkpoint, verify_checkpoint
from arena.ledger.disclosure import withholds_from
from arena.ledger.envelopes import Envelope, Signer, sign_join
from arena.ledger.keys import PublicKey, SigningKey
from arena.ledger.records import check_shape, commitment, fresh_salt, opening_leaf
from arena.ledger.rotation import with_history
from arena.ledger.transcript import join_lines, read_transcript
from arena.store.folder import DataFolder, publish_key, write_whole
from arena.verifier.conflicts import Conflict
from arena.verifier.evidence import Evidence, SeatKey
from arena.verifier.report import Status
from arena.verifier.verify import verify_transcript


class ArenaMisbehaved(ArenaError):
    """The arena sent something that an honest one never would, so the seat stops signing."""


def _checked_opening(description: JsonObject) -> JsonObject:
    """The open event, once its hash is the match id and the signed log holds it."""
    match_id, encoded = description["match_id"], description["open"].encode()
    opened: JsonObject = parse_canonical(encoded)
    check_shape(formats.OpenEvent, opened)
    if digest(encoded) != match_id:
        raise InputError("the match id is not the hash of the match's rules")
    key = PublicKey.from_text(opened["arena"])
    _, size, root = verify_checkpoint(description["checkpoint"], opened["log"], key)
    inclusion = description["inclusion"]
    check_shape(formats.Inclusion, inclusion)
    path = [bytes.fromhex(node) for node in inclusion["path"]]
    leaf = opening_leaf(opened)
    if merkle.proven_roots(leaf, inclusion["index"], size, path).get(size) != root:
        raise InputError("the match is not in the arena's log")
    return opened


class Reading(NamedTuple):
    action: JsonObject
    repairs: list[str]
    reply: object


class Notary:
    def __init__(
        self, folder: DataFolder, description: JsonObject, name: str, values: Json
    ) -> None:
        """Check the match that `get_match` describes, and sign a request to join it."""
        try:
            self.opened = _checked_opening(description)
        except InputError as error:
            raise ArenaMisbehaved(f"the match was not joined: {error}") from None
        self.match_id: str = description["match_id"]
        self.arena = PublicKey.from_text(self.opened["arena"])
        self._known_as = self.arena
        self._endorsement = description.get("endorsement")
        self.seat = -1
        self._folder = folder
        self._key: SigningKey = folder.seat_key()
        self._checkpoint: str = description["checkpoint"]
        self._values = None
        self.values_hash = None
        if values is not None:
            self._values = {"match": self.match_id, "salt": fresh_salt(), "values": values}
            self.values_hash = commitment(self._values)
        self.signed_join, nonce = sign_join(self._key, self.match_id, name, self.values_hash)
        self.attachments = ""
        self._receipts: list[str] = []
        self._turn = 0
        self._opening = nonce
        self._close: str | None = None
        self._last_committed = 0

    def require_arena(self, key: PublicKey) -> None:
        """A retired key may have been stolen, so the present one must vouch for its match."""
        if not with_history(key).is_or_was(self.arena):
            raise InputError(
                f"the match is under key {self.arena.fingerprint}, not {key.fingerprint}"
            )
        if key.raw != self.arena.raw:
            try:
                endorsed = verify_checkpoint(str(self._endorsement), self.opened["log"], key)
            except InputError:
                endorsed = None
            if endorsed != peek_checkpoint(self._checkpoint):
                raise ArenaMisbehaved(
                    f"the match is under the retired key {self.arena.fingerprint}, "
                    "and the arena's present key does not vouch for it"
                )
        self._known_as = key

    def path(self, suffix: str) -> Path:
        return self._folder.joined(self.match_id) / f"seat-{self.seat}{suffix}"

    def joined(self, seat: int, receipt: str) -> None:
        """The user chose this arena, so it is trusted from now on. One that calls us is not."""
        self.seated(seat)
        self._folder.trust(self._known_as)
        self.keep_receipt(receipt)

    def seated(self, seat: int) -> None:
        self.seat = int(seat)
        self._signer = Signer(self._key, self.match_id, self.seat)
        write_whole(self.path(".checkpoint"), self._checkpoint.encode())
        publish_key(self._known_as, self._folder.joined(self.match_id))
        if self._values:
            write_whole(self.path(".values"), canonical(self._values))

    def read(self, reply: object, schema: JsonObject) -> Reading:
        """Once signed an action cannot be repaired, so that is done here, if the match allows."""
        action, repairs = read_reply(reply, self.opened["repair"])
        if not isinstance(action, dict):
            raise MalformedReply("an action is a JSON object")
        if self.opened["repair"] and (mended := mend(action, schema)).has_form:
            return Reading(mended.action, repairs + mended.repairs, reply)
        return Reading(action, repairs, reply)

    def sign_move(
        self,
        turn: JsonObject,
        reading: Reading,
        hold_back: bool = False,
        attached: list[JsonObject] | None = None,
    ) -> Envelope:
        """Whatever is `attached` is taken out of that list, and stays on this machine."""
        if turn["turn"] <= self._last_committed:
            raise ArenaMisbehaved(
                f"the arena asks again for turn {turn['turn']}, which it recorded"
            )
        encoded = turn["signed_view"].encode()
        shown = parse_canonical(encoded)
        self._turn, self._close = turn["turn"], None
        self._opening = self._signer.opening(self._turn, encoded, shown["view"], reading.action)
        attached = [] if attached is None else attached
        if reading.repairs:
            self._opening["repairs"] = reading.repairs
            attached.append({"turn": self._turn, "kind": "reply", "content": reading.reply})
        if attached:
            lines = seal_attachments(attached, self.match_id, self.seat)
            attached.clear()
            self._opening["attachments"] = hashes(lines)
            self.attachments += join_lines(lines)
        return self._signer.move(self._opening, turn["seen"], hold_back and shown["sealed"])

    def reveal(self, close: str) -> Envelope:
        """Open what was held back, but only for one `close`, and only if that lists it."""
        claim = self._from_arena(close, jws.Kind.CLOSE, formats.ClosePayload)
        mine = {"seat": self.seat, "body": commitment(self._opening)}
        if claim["turn"] != self._turn or mine not in claim["commitments"]:
            raise ArenaMisbehaved(f"the arena closed turn {self._turn} without this seat's move")
        if self._close and self._close != close:
            path, key = self.path(".fork.json"), self._known_as.pem.decode()
            write_whole(
                path, Conflict(conflict="closes", key=key, signed=[self._close, close]).file()
            )
            raise ArenaMisbehaved(
                f"the arena closed turn {self._turn} twice; {path} is the evidence"
            )
        self._close = close
        return self._signer.reveal(self._turn, self._opening, close)

    def keep_receipt(self, receipt: str) -> None:
        claim = self._from_arena(receipt, jws.Kind.RECEIPT, formats.ReceiptPayload)
        sent = (self.seat, self._turn, commitment(self._opening))
        if (claim["seat"], claim["turn"], claim["move"]) != sent:
            raise ArenaMisbehaved(f"the receipt for turn {self._turn} is for another move")
        self._receipts.append(receipt)
        self._last_committed = self._turn
        with self.path(".receipts").open("a") as file:
            file.write(f"{receipt}\n")

    def keep_result(self, transcript: str, agreement: str | None) -> None:
        """The transcript is kept even if it is wrong, since then it is evidence."""
        write_whole(self.path(".jsonl"), transcript.encode())
        if self.attachments:
            write_whole(self.path(".jsonl.attachments"), self.attachments.encode())
        try:
            copy = read_transcript(transcript.encode())
            if copy.records[0].head != self.match_id:
                raise InputError("it is of another match")
            if withholds_from(copy, self.seat):
                raise InputError("it withholds what this seat may see")
        except InputError as error:
            raise ArenaMisbehaved(f"the arena gave a bad {self.path('.jsonl')}: {error}") from None
        if agreement is None:
            return
        report = verify_transcript(agreement.encode(), self.evidence())
        if report.status is Status.INVALID or (report.kind, report.match_id) != (
            "agreement",
            self.match_id,
        ):
            raise ArenaMisbehaved(f"the arena gave a bad agreement: {report.cause}")
        write_whole(self.path(".agreement.jsonl"), agreement.encode())

    def _from_arena(self, signed: str, kind: jws.Kind, shape: type) -> JsonObject:
        try:
            claim = jws.verify(signed, kind, self.arena)
            check_shape(shape, claim)
        except InputError as error:
            raise ArenaMisbehaved(f"the arena sent a bad {kind}: {error}") from None
        if claim["match"] != self.match_id:
            raise ArenaMisbehaved(f"the arena sent an {kind} of another match")
        return claim

    def evidence(self) -> Evidence:
        return Evidence(
            keys=[self._known_as],
            receipts={self.match_id: self._receipts},
            values={self.match_id: [self._values]} if self._values else {},
            checkpoints=[self._checkpoint],
            seat_keys=[SeatKey(self._key.public, self.seat)],
        )
