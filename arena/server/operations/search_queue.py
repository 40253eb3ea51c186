"""Runs the searches that callers ask for, each in a subprocess so that no match waits on it."""

import asyncio

from arena.core.catalog import identity_of
from arena.core.data import JsonObject
from arena.core.errors import InputError
from arena.inputs.user_code import load_mechanism
from arena.server.json_worker import JsonWorker, serve_questions
from arena.server.limits import OverLimit
from arena.server.operations.tree_searches import run_check, run_tree_search

MOST_WAITING = 4

_BUSY, _RETRY_S = "other searches are waiting their turn", 5


class SearchQueue:
    """A short queue of searches, which run one at a time under a time limit."""

    def __init__(self, time_limit_s: int, worker: JsonWorker | None = None) -> None:
        self._time_limit_s, self._worker = time_limit_s, worker or JsonWorker(__name__)
        self._one_at_a_time = asyncio.Lock()
        self._waiting = 0

    async def run(self, search: JsonObject) -> JsonObject:
        """Return a search's answer. Raises OverLimit if the queue is full or used up its time."""
        if self._waiting >= MOST_WAITING:
            raise OverLimit(_BUSY, _RETRY_S)
        has_waited = self._waiting > 0
        self._waiting += 1
        try:
            async with asyncio.timeout(self._time_limit_s), self._one_at_a_time:
                answer: JsonObject = await self._worker.ask(search)
        except TimeoutError:
            if has_waited:  # it did not have all its time
                raise OverLimit(_BUSY, _RETRY_S) from None
            raise InputError(
                f"the search was not done in {self._time_limit_s} s; try a smaller problem"
            ) from None
        finally:
            self._waiting -= 1
        if "error" in answer:
            raise InputError(answer["error"])
        return answer


def _search(search: JsonObject) -> JsonObject:
    kind, request = load_mechanism(search["spec"]), search["request"]
    if identity_of(kind) != search["identity"]:
        raise InputError(f"the source of {kind.name} has changed since the arena started")
    if search["name"] in ("exploit", "solve"):
        return run_tree_search(search["name"], kind, request)
    if search["name"] == "check":
        return run_check(kind, request)
    from arena.api.clear import clear_request

    cleared = clear_request(kind, request)
    return {**cleared.to_json(), "csv": cleared.to_csv().decode("utf-8-sig")}


def _answer(search: JsonObject) -> JsonObject:
    try:
        return _search(search)
    except InputError as error:
        return {"error": str(error)}


if __name__ == "__main__":
    serve_questions(_answer)
