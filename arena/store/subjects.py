"""Stores the accounts of people who sign in through an OAuth issuer.

Each is a row among the tokens, so that `arena token list` shows it and `arena token revoke` shuts
it out. Its public id is random, so a transcript does not say who the person is.
"""

import json
import secrets
from contextlib import suppress

from sqlalchemy import insert

from arena.ledger.canonical import digest
from arena.referee.opening import utc_now
from arena.store.database import Database, WriteConflict
from arena.store.tables import tokens
from arena.store.tokens import Account, RefusedToken, find_account

# Tokens are hashed as UTF-8, which never has this byte, so no token can reach one of these rows.
_NOT_A_TOKEN = b"\xff"
_LONGEST_NAME = 200


def account_of_subject(
    database: Database, issuer: str, subject: str
) -> Account | RefusedToken | None:
    """Return the subject's account, which is made as a player's on first sight."""
    row_hash = digest(_NOT_A_TOKEN + json.dumps([issuer, subject]).encode())
    if not (found := find_account(database, tokens.c.hash == row_hash)):
        name = f"oauth:{subject.encode('unicode_escape').decode()}"[:_LONGEST_NAME]
        new = {"hash": row_hash, "id": secrets.token_hex(8), "name": name, "role": "player"}
        with suppress(WriteConflict):  # another replica may have added it first
            database.write(insert(tokens).values(**new, created_at=utc_now()))
        found = find_account(database, tokens.c.hash == row_hash)
    return found
