"""The checks that need no game: chain, signatures, commitments and inclusion."""

from dataclasses import dataclass, field

from arena.core.errors import InputError
from arena.ledger import merkle
from arena.ledger.chain import Chain, check_opening, opening_shape
from arena.ledger.checkpoint import peek_checkpoint, verify_checkpoint
from arena.ledger.keys import PublicKey
from arena.ledger.records import Record, log_leaf
from arena.ledger.transcript import Transcript
from arena.verifier.evidence import Evidence
from arena.verifier.report import Check, Verdict, counted

_NAMES = ("signatures", "chain", "commitments", "inclusion")


class _Fault(Exception):
    def __init__(self, name: str, detail: str, line: int | None = None) -> None:
        detail = detail if line is None else f"line {line}: {detail}"
        witness = {"cause": detail} if line is None else {"line": line}
        self.check = Check(name, Verdict.VIOLATED, detail, witness=witness)


@dataclass
class Integrity:
    """Runs the four checks, and keeps what later ones need."""

    transcript: Transcript
    evidence: Evidence
    signatures: int = 0
    openings: int = 0
    withheld: int = 0
    roots: dict[int, bytes] = field(default_factory=dict)
    """Roots of the log, by size, that the transcript's proofs establish."""

    def __post_init__(self) -> None:
        self.chain = Chain(self.transcript.records[0])

    def run(self) -> list[Check]:
        try:
            self._walk()
            trusted = self._check_checkpoint()
            self._check_inclusion()
        except _Fault as fault:
            return stopped_at(fault.check)
        records = counted(self.chain.length, "record")
        return [
            self._signatures(trusted),
            Check("chain", Verdict.HOLDS, f"{records} follow one another, from open to the end"),
            self._commitments(),
            Check("inclusion", Verdict.HOLDS, "the opening and the ending are both in the log"),
        ]

    def _walk(self) -> None:
        chain, transcript = self.chain, self.transcript
        for position, record in enumerate(transcript.records):
            name = "chain"
            try:
                if position:
                    chain.check_place(record.event)
                if "jws" in record.event:
                    name = "signatures"
                    chain.check_signature(record.event)
                    self.signatures += 1
                name = "commitments"
                self._check_opening(record)
            except InputError as error:
                raise _Fault(name, str(error), transcript.line_numbers[position]) from None
            if position:
                chain.add(record)
        if chain.ending is None:
            raise _Fault("chain", "the match never ends")

    def _check_opening(self, record: Record) -> None:
        if record.opening is not None:
            check_opening(self.chain.match_id, record.event, record.opening)
            self.openings += 1
        elif opening_shape(record.event):
            self.withheld += 1

    def _check_checkpoint(self) -> bool:
        """Whether the user trusts the key that signed the checkpoint."""
        opened = self.chain.opened
        try:
            key = PublicKey.from_text(opened["arena"])
            verify_checkpoint(self.transcript.proof["checkpoint"], opened["log"], key)
        except InputError as error:
            raise _Fault("signatures", str(error)) from None
        self.signatures += 1
        if self.evidence.trusts(key):
            return True
        if self.evidence.keys and self.evidence.keys_are_required:
            detail = f"it is signed by key {key.fingerprint}, not the key given"
            raise _Fault("signatures", f"{detail} (after a rotation, give the newest arena.pub)")
        return False

    def _check_inclusion(self) -> None:
        chain, proof = self.chain, self.transcript.proof
        assert chain.ending is not None
        _, size, root = peek_checkpoint(proof["checkpoint"])
        leaves = {
            "open": log_leaf("open", chain.match_id, chain.match_id),
            "end": log_leaf(chain.ending["type"], chain.match_id, chain.head),
        }
        for name, leaf in leaves.items():
            path = [bytes.fromhex(node) for node in proof[name]["path"]]
            roots = merkle.proven_roots(leaf, proof[name]["index"], size, path)
            if roots.get(size) != root:
                raise _Fault("inclusion", f"the match's {name} is not in the signed log")
            self.roots |= roots
        if proof["open"]["index"] > proof["end"]["index"]:
            raise _Fault("inclusion", "the match entered the log only after it had ended")

    def _signatures(self, trusted: bool) -> Check:
        key = PublicKey.from_text(self.chain.opened["arena"])
        arena = key.fingerprint + " (a key since retired)" * self.evidence.has_retired(key)
        if not trusted:
            detail = f"no trusted key: it names arena key {arena}; give that arena's with --key"
            return Check("signatures", Verdict.NOT_CHECKABLE, detail)
        signed = len(self.chain.keys)
        is_shared = len({key.text for key in self.chain.keys.values()}) < signed
        return Check(
            "signatures",
            Verdict.HOLDS,
            f"{counted(self.signatures, 'signature')} by arena {arena} and "
            f"{counted(signed, 'signed seat')}; {len(self.chain.roster) - signed} witnessed"
            + "; one key holds several seats"
            * is_shared,
        )

    def _commitments(self) -> Check:
        detail = f"{counted(self.openings, 'opening')} checked against what was committed to"
        if self.withheld and self.transcript.agreement is None:
            detail = f"redacted: {counted(self.withheld, 'opening')} withheld, {detail}"
            return Check("commitments", Verdict.NOT_CHECKABLE, detail)
        return Check("commitments", Verdict.HOLDS, detail)


def stopped_at(fault: Check) -> list[Check]:
    """The four checks, when one of them has failed."""
    unreached = f"not reached, because the {fault.name} check failed"
    return [
        fault if name == fault.name else Check(name, Verdict.NOT_CHECKABLE, unreached)
        for name in _NAMES
    ]
