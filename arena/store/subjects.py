"""The accounts of people who sign in through an OAuth issuer.

Each is a row among the tokens, so that `arena token list` shows it and `arena token revoke` shuts
it out. Its public id is random, so a transcript does not say who the person is.
"""

import json
import secrets
from contextlib import suppress

from sqlalchemy import insert, select

from arena.ledger.canonical import digest
from arena.referee.opening import utc_now
from arena.store.database import Database, WriteConflict
from arena.store.tables import tokens
from arena.store.tokens import Account

# Tokens are hashed as UTF-8, which never has this byte, so no token can reach one of these rows.
_NOT_A_TOKEN = b"\xff"
_LONGEST_NAME = 200


def account_of_subject(database: Database, issuer: str, subject: str) -> Account | None:
    """The subject's account, made as a player's on first sight. None once it is revoked."""
    row_hash = digest(_NOT_A_TOKEN + json.dumps([issuer, subject]).encode())
    query = select(tokens.c.id, tokens.c.role, tokens.c.revoked_at).where(tokens.c.hash == row_hash)
    with database.reading() as connection:
        row = connection.execute(query).first()
    if row is None:
        name = f"oauth:{subject.encode('unicode_escape').decode()}"[:_LONGEST_NAME]
        new = {"hash": row_hash, "id": secrets.token_hex(8), "name": name, "role": "player"}
        with suppress(WriteConflict), database.writing() as connection:  # a replica may be first
            connection.execute(insert(tokens), {**new, "created_at": utc_now()})
        with database.reading() as connection:
            row = connection.execute(query).one()
    return None if row.revoked_at else Account(row.id, row.role)
