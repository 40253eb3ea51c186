"""The future that holds an agent's reply."""

import asyncio
from collections.abc import Generator
from concurrent.futures import Future
from threading import Lock
from typing import Any


class Answer(Future[Any]):
    """A future that holds an agent's reply or its NoAnswer. Cancelling it stops the agent."""

    cpu_s = 0.0
    """The processor time that the agent used, if it is a function in this process."""

    def __init__(self) -> None:
        super().__init__()
        self._first, self._unsettled = Lock(), Lock()
        self._unsettled.acquire()

    def settle(self, reply: Any = None, failure: BaseException | None = None) -> None:
        """Set the reply or the failure, unless the answer is already settled or cancelled."""
        if self._first.acquire(blocking=False) and self.set_running_or_notify_cancel():
            if failure is None:
                self.set_result(reply)
            else:
                self.set_exception(failure)
            self._unsettled.release()

    def wait(self, seconds: float) -> None:
        """Return once it is settled, or after that time. A bare lock is the cheapest wait."""
        if self._unsettled.acquire(timeout=max(seconds, 0)):
            self._unsettled.release()

    def follow(self, other: Future[Any]) -> None:
        """Settle this answer when `other` ends, and cancel `other` if this answer is cancelled."""

        def copy(_: object) -> None:
            if not other.cancelled():
                self.settle(None if other.exception() else other.result(), other.exception())

        other.add_done_callback(copy)
        self.add_done_callback(lambda _: other.cancel())

    def __await__(self) -> Generator[Any, None, Any]:
        return asyncio.wrap_future(self).__await__()
