"""Callers' tokens. Only their hashes are kept."""

import secrets
from typing import Literal, NamedTuple

from sqlalchemy import insert, select

from arena.ledger.canonical import digest
from arena.referee.opening import utc_now
from arena.store.database import Database
from arena.store.tables import tokens

Role = Literal["player", "organiser"]


class Account(NamedTuple):
    id: str
    """Public, and unrelated to the token. Transcripts name a caller by it."""
    role: Role


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, name: str, role: Role) -> tuple[Account, str]:
        account, token = Account(secrets.token_hex(8), role), f"arena_{secrets.token_hex(24)}"
        row = {"hash": digest(token.encode()), "name": name, "created_at": utc_now()}
        with self._database.writing() as connection:
            connection.execute(insert(tokens), {**row, **account._asdict()})
        return account, token

    def account_of(self, token: str) -> Account | None:
        query = select(tokens.c.id, tokens.c.role).where(tokens.c.hash == digest(token.encode()))
        with self._database.reading() as connection:
            row = connection.execute(query).first()
        return Account(*row) if row else None

    def any_exist(self) -> bool:
        with self._database.reading() as connection:
            return connection.execute(select(tokens.c.id).limit(1)).first() is not None
