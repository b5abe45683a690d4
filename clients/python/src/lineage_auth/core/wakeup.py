"""Wakes a thread that waits. An Event is not safe in a signal handler, and a SimpleQueue can outwait its timeout."""

import contextlib
import threading


class Wakeup:
    def __init__(self) -> None:
        self._asleep = threading.Lock()
        self._asleep.acquire()

    def wait(self, seconds: float) -> bool:
        """True if `wake` was called meanwhile, or since the last wait."""
        return self._asleep.acquire(timeout=seconds)

    def wake(self) -> None:
        """Safe from any thread, and in a signal handler."""
        with contextlib.suppress(RuntimeError):  # it was called already
            self._asleep.release()
