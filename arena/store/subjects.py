"""Stores the accounts of people who sign in through an OAuth issuer.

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
    if not (rows := database.rows(query)):
        name = f"oauth:{subject.encode('unicode_escape').decode()}"[:_LONGEST_NAME]
        new = {"hash": row_hash, "id": secrets.token_hex(8), "name": name, "role": "player"}
        with suppress(WriteConflict):  # another replica may have added it first
            database.write(insert(tokens).values(**new, created_at=utc_now()))
        rows = database.rows(query)
    return None if rows[0].revoked_at else Account(rows[0].id, rows[0].role)
