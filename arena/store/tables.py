"""The tables. A change here needs a migration."""

from sqlalchemy import JSON, Boolean, Column, Index, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData()

logs = Table(
    "logs",
    metadata,
    Column("origin", Text, primary_key=True),
    Column("key", Text, nullable=False),
    Column("size", Integer, nullable=False),
)

subtrees = Table(
    "subtrees",
    metadata,
    Column("height", Integer, primary_key=True, autoincrement=False),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("hash", LargeBinary, nullable=False),
)

matches = Table(
    "matches",
    metadata,
    # The index of the match's first leaf, which also orders matches by age.
    Column("leaf", Integer, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False, unique=True),
    Column("mechanism", Text, nullable=False),
    Column("status", Text, nullable=False),
    # False for a match played inside one process, which no server can resume.
    Column("hosted", Boolean, nullable=False),
    Column("listing", JSON, nullable=False),
    Index("matches_by_status", "status", "leaf"),
    Index("matches_by_mechanism", "mechanism", "leaf"),
)

records = Table(
    "records",
    metadata,
    # Of two writers at one position, one loses: that is what keeps a match from forking.
    Column("match_id", Text, primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("line", LargeBinary, nullable=False),
    Column("seat", Integer),
    Column("turn", Integer),
    Column("receipt", Text),
    Column("attachments", LargeBinary),
)

seats = Table(
    "seats",
    metadata,
    Column("token_hash", Text, primary_key=True),
    Column("match_id", Text, nullable=False),
    Column("seat", Integer, nullable=False),
    Column("context_id", Text, nullable=False),
    Column("account", Text),
)

calls = Table(
    "calls",
    metadata,
    # How to reach a called seat's agent, bearer token and all. It is deleted when the match ends.
    Column("match_id", Text, primary_key=True),
    Column("seat", Integer, primary_key=True, autoincrement=False),
    Column("target", JSON, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("id", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("created_at", Text, nullable=False),
)
