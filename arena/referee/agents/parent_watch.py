"""Ends a child process when its parent has gone, however the parent ended."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress

_PR_SET_PDEATHSIG = 1
_LOOK_EVERY_S = 0.5


def end_with_parent(parent: int) -> None:
    """Watch the parent from a thread. `os.getppid` will not do, as on Windows it never changes."""

    def watch() -> None:
        import psutil

        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_LOOK_EVERY_S)
        os._exit(1)

    threading.Thread(target=watch, name="arena-parent-watch", daemon=True).start()


def end_with_parent_thread(parent: int) -> None:
    """End this process with its parent, where the thread that started it outlives it.

    Linux then does the killing, even while the child is stuck in code that lets no thread run.
    """
    if sys.platform != "linux":
        end_with_parent(parent)
        return
    import ctypes

    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)
