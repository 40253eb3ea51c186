"""Backups as they look on a machine that cannot see their original."""

import sqlite3
from contextlib import closing


def take_to_another_machine(backup):
    with closing(sqlite3.connect(backup)) as connection, connection:
        connection.execute("UPDATE logs SET location = '1-1 /another/machine/arena.db'")
