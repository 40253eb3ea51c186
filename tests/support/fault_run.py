"""Matches are played while servers are killed and the database is restarted. Nothing may be lost.

python -m tests.support.fault_run sqlite|postgres [--matches 1000] [--kills 50]
"""

import argparse
import asyncio
import json
import logging
import os
import random
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from unittest.mock import patch

import arena
from arena.client.connection import ConnectionLost
from arena.client.players import load_player
from arena.client.session import JoinOptions, Session
from arena.inputs.data_folder import DataFolder
from arena.ledger import merkle
from arena.ledger.checkpoint import verify_checkpoint
from arena.ledger.disclosure import export
from arena.store.store import LIVE, Store
from tests.support.nginx import Nginx
from tests.support.plain_agent import PlainAgent
from tests.support.postgres import PASSWORD, Postgres
from tests.support.processes import Server
from tests.support.wire import Wire

GAMES = [
    ("alternating_offers", {"issues": 2, "options": 3, "rounds": 3}, ["boulware", "conceder"]),
    ("pact", {"rounds": 2, "chat": "off"}, ["conceder", "conceder"]),
    ("first_price", {}, ["shader", "truthful"]),
]
KILLS_TO_AN_OUTAGE = 10
OUTAGE_S = 2
PATIENCE_S = 120
RETRY_S = 0.2
WAIT_S = 25  # a seat that nothing wakes finds its turn when its wait runs out


class FaultRun:
    def __init__(self, home, servers, interrupt_database, agent_url, front_url, allowed_s):
        self.servers, self._interrupt_database = servers, interrupt_database
        self._player_data, self._agent_url = home / "player", agent_url
        self._front_url, self._allowed_s = front_url, allowed_s
        self._chance = random.Random(1)
        self._may_begin, self._ended = asyncio.Semaphore(0), asyncio.Semaphore(0)
        self.counts, self.checkpoints, self.played = Counter(), set(), {}

    async def _persist(self, work, protocol="mcp"):
        """Run `work` until it is done, sending each of its calls to any server."""
        wires = [Wire(server.url) for server in self.servers]

        async def call(operation, arguments):
            sent_at = time.monotonic()
            answer = await getattr(self._chance.choice(wires), protocol)(operation, arguments)
            if answer.get("status") == "your_turn":
                self.counts["turns heard of late"] += time.monotonic() - sent_at >= WAIT_S
            return answer

        try:
            async with asyncio.timeout(PATIENCE_S * 10):
                while True:
                    with suppress(ConnectionLost):
                        return await work(call)
                    self.counts["calls repeated"] += 1
                    await asyncio.sleep(RETRY_S)
        finally:
            for wire in wires:
                wire.close()

    async def _seat(self, match_id, agent, number):
        protocol, hold_back = ("mcp", "a2a")[number % 2], number % 4 < 2
        if number % 25 == 0:  # through the SDKs, as a user's client goes
            match = await asyncio.to_thread(self.join, match_id, agent, protocol)
        else:
            options = JoinOptions(match=match_id, hold_back=hold_back)
            session = Session(load_player(agent), options, DataFolder(self._player_data))
            match = await self._persist(session.run, protocol)
        report = match.verify()
        assert report.status == "valid", (match_id, report.cause)
        assert report.check("receipts").verdict == "holds", match_id
        self.counts["receipts"] += len(match.evidence.receipts[match_id])
        self.checkpoints.update(match.evidence.checkpoints)
        return match

    def join(self, match_id, agent, protocol):
        for _ in range(int(PATIENCE_S / RETRY_S)):
            try:
                options = {"match": match_id, "protocol": protocol, "data": self._player_data}
                return arena.join(self._front_url, agent, **options)
            except ConnectionLost:  # it gives up at once on an arena that has never answered
                time.sleep(RETRY_S)
        raise TimeoutError

    async def _match(self, number):
        mechanism, params, agents = GAMES[number % len(GAMES)]
        seats, is_silent = ["open", "open"], False
        if mechanism == "first_price":  # its third seat is called, silent or built in
            third = {0: self._agent_url, 1: "open"}.get(number // 3 % 8, "truthful")
            seats, is_silent = [*seats, third], third == "open"
        turn_s = self._allowed_s * (1 if is_silent else 4)
        settings = {"seats": seats, "join_timeout_s": 2 * self._allowed_s, "timeout_s": turn_s}
        await self._may_begin.acquire()
        opening = {**params, **settings}
        opened = await self._persist(lambda call: call(f"open_{mechanism}", opening))
        match_id = opened["match_id"]
        if is_silent:
            silent = {"match_id": match_id, "seat": 2, "request_id": match_id[::-1]}
            await self._persist(lambda call: call("join_match", silent))
        seated = (self._seat(match_id, a, 2 * number + s) for s, a in enumerate(agents))
        first, second = await asyncio.gather(*seated)
        assert first.transcript == second.transcript, match_id
        assert first.outcome, f"it was aborted:\n{first.transcript}"
        assert first.defaults == is_silent, f"a seat lost a turn:\n{first.transcript}"
        self.played[match_id] = first.transcript
        self._ended.release()

    async def _do_harm(self, matches, kills):
        """Matches are let in by the share, so that each fault falls among those in play."""
        share = matches // kills
        for kill in range(kills):
            for _ in range(share if kill < kills - 1 else matches - share * kill):
                self._may_begin.release()
            for _ in range(share if kill else 1):
                await self._ended.acquire()
            if kill % KILLS_TO_AN_OUTAGE == 1:
                await asyncio.to_thread(self._interrupt_database)
                self.counts["database outages"] += 1
            await asyncio.sleep(self._chance.uniform(0, 0.3))
            victim = self._chance.choice(self.servers)
            victim.kill()
            self.counts["kills"] += 1
            print(f"kill {kill + 1} of {kills}, with {len(self.played)} matches played", flush=True)
            await asyncio.sleep(self._chance.uniform(0, OUTAGE_S))
            await asyncio.to_thread(victim.start)

    async def play(self, matches, kills):
        async with asyncio.TaskGroup() as group:
            group.create_task(self._do_harm(matches, kills))
            for number in range(matches):
                group.create_task(self._match(number))

    def audit(self, store):
        """The store holds what seats were given, and a match whose opening went unanswered ends."""
        give_up_at = time.monotonic() + PATIENCE_S + 2 * self._allowed_s
        while any(store.page(status).listings for status in LIVE):
            assert time.monotonic() < give_up_at, "a match never ended"
            time.sleep(RETRY_S)
        stored = [listing["match_id"] for listing in store.page(limit=10**9).listings]
        assert self.played.keys() <= set(stored)
        for match_id in stored:
            transcript = export(store.lines(match_id), "spectator")
            if match_id in self.played:
                assert transcript == self.played[match_id], match_id
            else:
                assert arena.verify(transcript, key=self.servers[0].key).status == "valid"
            self.checkpoints.add(json.loads(transcript.splitlines()[-1])["proof"]["checkpoint"])
        _, size, root = verify_checkpoint(store.checkpoint(), store.origin, store.key.public)
        assert size == 2 * len(stored)
        for note in self.checkpoints:
            older = verify_checkpoint(note, store.origin, store.key.public)
            path = [bytes.fromhex(node) for node in store.consistency(older.size, size)["path"]]
            assert merkle.is_consistent(older.size, older.root, size, root, path), note
        self.counts["matches"], self.counts["checkpoints"] = len(self.played), len(self.checkpoints)
        self.counts["opened with no answer"] = len(stored) - len(self.played)


def fault_run(home, postgres, matches, kills, allowed_s):
    """On two replicas of a PostgreSQL cluster or, with None, on SQLite. Returns what it counted.

    A silent seat holds its match up for `allowed_s`, which must be ample for the others.
    """
    data = home / "arena"
    url = postgres.new_database() if postgres else DataFolder(data).database_url()

    def interrupt_database():
        if postgres:
            postgres.crash()
            time.sleep(OUTAGE_S)
            postgres.start()
            return
        # SQLite restarts with its server. Another program's lock is the nearest thing to this.
        with closing(sqlite3.connect(data / "arena.db", timeout=PATIENCE_S)) as other:
            other.execute("BEGIN EXCLUSIVE")
            time.sleep(OUTAGE_S)

    flags = ["--database", url, "--allow-target", "127.0.0.1"]
    flags += ["--mechanisms", ",".join(name for name, *_ in GAMES)]
    with ExitStack() as stack:
        agent = stack.enter_context(PlainAgent())
        servers = [stack.enter_context(Server(data, *flags)) for _ in range(2 if postgres else 1)]
        front = servers[0]
        if postgres:  # an SDK's client has one address, and deadlines run while any replica is up
            front = Nginx(home / "nginx")
            front.replicas = servers
            stack.enter_context(front)
            stack.enter_context(patch.dict(os.environ, SSL_CERT_FILE=str(front.certificate)))
        run = FaultRun(home, servers, interrupt_database, agent.url, front.url, allowed_s)
        for protocol in ("mcp", "a2a"):  # the SDKs take long to load, so no deadline waits on it
            match_id = servers[0].open("first_price", ["open", "truthful"])
            run.played[match_id] = run.join(match_id, "truthful", protocol).transcript
        asyncio.run(run.play(matches, kills))
        run.audit(stack.enter_context(Store(DataFolder(data), url)))
    log = servers[0].log.read_text()
    assert PASSWORD not in log
    assert "Traceback" not in log, log[log.index("Traceback") - 200 :][:5000]
    return dict(run.counts)


if __name__ == "__main__":
    Server.is_forked = True
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("database", choices=["sqlite", "postgres"])
    parser.add_argument("--matches", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=50)
    asked = parser.parse_args()
    logging.disable(logging.WARNING)
    with ExitStack() as outer:
        scratch = Path(outer.enter_context(tempfile.TemporaryDirectory()))
        cluster = outer.enter_context(Postgres()) if asked.database == "postgres" else None
        counts = fault_run(scratch, cluster, asked.matches, asked.kills, allowed_s=45)
        for what, count in sorted(counts.items()):
            print(f"{count:8,} {what}")
    print("Every receipt is in its transcript, every match verifies, and the log is consistent.")
