"""A server that starts in a fraction of the time, since its imports were done before a fork."""

import multiprocessing
import os
import sys
from unittest.mock import patch

from tests.support.processes import UNTRACED, Server

_IMPORTED = [
    "arena.cli.main",
    "arena.server.app",
    "arena.server.listener",
    "psycopg",
    "pytest",
    "sqlalchemy.dialects.postgresql",
    "sqlalchemy.dialects.sqlite",
]


def _serve(arguments, announcing, log):
    from arena.cli.main import main

    os.dup2(announcing.fileno(), 1)
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT), 2)
    sys.argv = ["arena", *map(str, arguments)]
    main()


class ForkedServer(Server):
    def start(self):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(_IMPORTED)
        hearing, announcing = context.Pipe(duplex=False)
        arguments = ["serve", "--json", "--port", self.port, "--data", self.data, *self.flags]
        self.process = context.Process(target=_serve, args=(arguments, announcing, self.log))
        with announcing, patch.dict(os.environ, UNTRACED):
            self.process.start()
        with hearing, open(hearing.fileno(), closefd=False) as output:
            self._note(output.readline())

    def kill(self):
        self.process.kill()
        self.process.join()
