"""A PostgreSQL cluster of the tests' own, on loopback, that can be crashed and started again."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

PASSWORD = "not-for-any-log"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def find_programs():
    """The folder with `initdb`. Debian keeps it off the path."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).resolve().parent


class Postgres:
    def __enter__(self):
        self.port, self._programs = free_port(), find_programs()
        self._home = Path(tempfile.mkdtemp(prefix="arena-postgres-"))
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self._home, self._user)
        (self._home / "password").write_text(PASSWORD)
        login = ["--username=arena", "--pwfile=password", "--auth=scram-sha-256"]
        self._run("initdb", *login, "--encoding=UTF8", "--locale=C", "--no-sync")
        with (self._home / "data" / "postgresql.conf").open("a") as settings:
            settings.write(f"listen_addresses = '127.0.0.1'\nport = {self.port}\n")
            settings.write("unix_socket_directories = ''\n")
        self.start()
        return self

    def __exit__(self, *_):
        if (self._home / "data" / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self._home)

    def _run(self, program, *arguments):
        command = [self._programs / program, "--pgdata=data", *arguments]
        done = subprocess.run(
            command, cwd=self._home, user=self._user, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stdout + done.stderr

    def start(self):
        self._run("pg_ctl", "--log=log", "--wait", "start")

    def crash(self):
        """Stop with no checkpoint, so that the next start recovers from the write-ahead log."""
        self._run("pg_ctl", "--mode=immediate", "--wait", "stop")

    def url(self, name):
        return f"postgresql://arena:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def execute(self, statement):
        import psycopg

        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self):
        """The URL of an empty database."""
        name = f"arena_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)
