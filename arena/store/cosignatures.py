"""Stores witnesses' cosignatures, and makes from them the proofs that go with a transcript."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

import orjson
from sqlalchemy import Connection, bindparam, func, insert, select

from arena.ledger.checkpoint import peek_checkpoint, signature_line, split_note
from arena.ledger.cosignatures import VerifierKey
from arena.ledger.log_proofs import MAX_PROOFS, LogProof, write_proofs
from arena.store.store import Store
from arena.store.tables import cosignatures, matches, records, subtrees

_OF_LOG = cosignatures.c.origin == bindparam("origin")
_OF_WITNESS = _OF_LOG & (cosignatures.c.witness == bindparam("witness"))
_NEXT_WITNESS = select(func.min(cosignatures.c.witness)).where(
    _OF_LOG, cosignatures.c.witness > bindparam("witness")
)
_FIRST_COVERING = (
    select(cosignatures.c.note)
    .where(_OF_WITNESS, cosignatures.c.size > bindparam("leaf"))
    .order_by(cosignatures.c.size)
    .limit(1)
)
_IS_KEPT = select(cosignatures.c.size).where(_OF_WITNESS, cosignatures.c.size == bindparam("size"))
_ANY = select(cosignatures.c.size).limit(1)
_LEAF = select(subtrees.c.leaf).where(subtrees.c.node == bindparam("node"))
_FIRST_LEAF = select(matches.c.leaf).where(matches.c.id == bindparam("id"))
_LAST_LINE = (
    select(records.c.line)
    .where(records.c.match_id == bindparam("id"))
    .order_by(records.c.position.desc())
    .limit(1)
)


def keep_cosigned(store: Store, witness: VerifierKey, note: str) -> None:
    """Store a checkpoint that a witness cosigned. Only the first at each size is kept."""
    origin, size, _ = peek_checkpoint(note)
    place = {"origin": origin, "witness": str(witness), "size": size}
    with store.database.writing() as connection:
        if connection.execute(_IS_KEPT, place).first() is None:
            connection.execute(insert(cosignatures), {**place, "note": note})


def cosignatures_of(store: Store, match_id: str, leaf: Literal["open", "end"]) -> str | None:
    """Prove that witnesses saw a match's opening or ending, or return None if none has.

    Each witness's earliest cosignature is given, since that bounds the time most closely.
    """
    if not store.database.column(_ANY):
        return None
    origin = store.open_event(match_id)["log"]
    with store.database.reading() as connection:
        if leaf == "open":
            index = connection.execute(_FIRST_LEAF, {"id": match_id}).scalar_one()
        else:
            last_line = connection.execute(_LAST_LINE, {"id": match_id}).scalar_one()
            index = orjson.loads(last_line)["proof"]["end"]["index"]
        content, proofs = connection.scalar(_LEAF, {"node": 2 * index}), []
        for note in _merged(_first_covering(connection, origin, index))[:MAX_PROOFS]:
            tree = store.log.tree(connection, peek_checkpoint(note).size, [index])
            path = [bytes.fromhex(node) for node in tree.inclusion(index)["path"]]
            proofs.append(LogProof(index, path, note, content))
    return write_proofs(proofs) or None


def _first_covering(connection: Connection, origin: str, leaf: int) -> Iterator[str]:
    """Step from one witness to the next, so that the cost does not grow with the log."""
    asked = {"origin": origin, "witness": ""}
    while witness := connection.scalar(_NEXT_WITNESS, asked):
        asked["witness"] = witness
        yield from connection.scalars(_FIRST_COVERING, {**asked, "leaf": leaf})


def _merged(notes: Iterator[str]) -> list[str]:
    """Make one note of all those that have the same text."""
    lines: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for text, signatures in map(split_note, notes):
        lines[text] |= dict.fromkeys(signature_line(*each) for each in signatures)
    return [f"{text}\n{''.join(signed)}" for text, signed in lines.items()]
