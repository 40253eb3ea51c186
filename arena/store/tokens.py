"""Stores callers' tokens, as hashes only."""

import secrets
from typing import Literal, NamedTuple

from sqlalchemy import insert, select, update

from arena.core.errors import InputError, quoted
from arena.ledger.canonical import digest
from arena.referee.opening import utc_now
from arena.store.database import Database
from arena.store.tables import tokens

Role = Literal["player", "organiser", "metrics"]

_IS_VALID = tokens.c.revoked_at.is_(None)


class Account(NamedTuple):
    """The caller that a token stands for, and its role."""

    id: str
    """A public id, unrelated to the token, by which transcripts name the caller."""
    role: Role


class IssuedToken(NamedTuple):
    """A token's details as `arena token list` shows them, without the token itself."""

    account: str
    name: str
    role: Role
    created_at: str
    revoked_at: str | None


class Tokens:
    """Creates, looks up and revokes tokens."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, name: str, role: Role) -> tuple[Account, str]:
        account, token = Account(secrets.token_hex(8), role), f"arena_{secrets.token_hex(24)}"
        row = {"hash": digest(token.encode()), "name": name, "created_at": utc_now()}
        self._database.write(insert(tokens).values(**row, **account._asdict()))
        return account, token

    def account_of(self, token: str) -> Account | None:
        is_this = tokens.c.hash == digest(token.encode(errors="replace"))
        query = select(tokens.c.id, tokens.c.role).where(is_this, _IS_VALID)
        return next((Account(*row) for row in self._database.rows(query)), None)

    def any_exist(self) -> bool:
        return bool(self._database.rows(select(tokens.c.id).where(_IS_VALID).limit(1)))

    def issued(self) -> list[IssuedToken]:
        """List the tokens, oldest first. Revoked ones stay, as transcripts name their accounts."""
        query = select(tokens.c.id, *(tokens.c[name] for name in IssuedToken._fields[1:]))
        return [
            IssuedToken(*row) for row in self._database.rows(query.order_by(tokens.c.created_at))
        ]

    def revoke(self, which: str) -> IssuedToken:
        """Revoke a token, given its account, the token itself, or a name that only it has."""
        account = self.account_of(which)
        wanted, issued = account.id if account else which, self.issued()
        named = [each for each in issued if which and each.name == which]
        found = [each for each in issued if each.account == wanted]
        found = found or [each for each in named if not each.revoked_at] or named[-1:]
        if not found:
            # The message leaves out what was given, which may be a mistyped token.
            raise InputError("no token has that account or name; `arena token list` shows them")
        if len(found) > 1:
            accounts = ", ".join(each.account for each in found)
            raise InputError(f"several tokens are named {quoted(which)}; give one of: {accounts}")
        revoked = found[0]._replace(revoked_at=found[0].revoked_at or utc_now())
        chosen = update(tokens).where(tokens.c.id == revoked.account)
        self._database.write(chosen.values(revoked_at=revoked.revoked_at))
        return revoked
