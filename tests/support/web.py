"""The server's app in this process, with no background work unless a test asks for it."""

from contextlib import AsyncExitStack, nullcontext
from unittest.mock import patch

import httpx
import orjson

from arena.inputs.data_folder import DataFolder
from arena.server.app import create_app
from arena.server.operations.dispatch import Operations
from arena.server.standings.scorer import Scorer
from arena.server.standings.worker import answer
from arena.server.web.site import Site
from arena.store.store import Store

URL = "http://127.0.0.1"


class WorkerHere:
    """Answers as the scoring worker does, with no subprocess."""

    async def ask(self, question):
        return orjson.loads(orjson.dumps(answer(question)))

    async def close(self):
        pass


class Arena(AsyncExitStack):
    def __init__(
        self, data, *mechanisms, needs_token=False, is_public=False, database=None, runs_app=False
    ):
        """With `runs_app`, MCP is served too."""
        super().__init__()
        self.store = self.enter_context(Store(DataFolder(data), database))
        self.operations = Operations(self.store, mechanisms)
        self.app = create_app(self.operations, [URL], needs_token, is_public=is_public)
        self._runs_app = runs_app
        self.http = httpx.AsyncClient(transport=httpx.ASGITransport(self.app), base_url=URL)
        self.scorer = self.another_scorer()

    async def __aenter__(self):
        if self._runs_app:
            with patch.object(Site, "running", lambda _: nullcontext()):
                await self.enter_async_context(self.app.router.lifespan_context(self.app))
        else:
            await self.enter_async_context(self.operations.service.manager.running())
        return self

    def another_scorer(self, in_process=True, worker=None):
        worker = worker or (WorkerHere() if in_process else None)
        return Scorer(self.store, self.operations.mechanisms, worker)

    async def call(self, operation, **arguments):
        return (await self.http.post(f"/api/{operation}", json=arguments)).raise_for_status().json()

    async def play(self, mechanism, **arguments):
        opened = await self.call(f"open_{mechanism}", **arguments)
        await self.operations.service.manager.wait_until_over(opened["match_id"])

    async def text(self, path, status=200):
        response = await self.http.get(path)
        assert response.status_code == status, response.text
        return response.text
