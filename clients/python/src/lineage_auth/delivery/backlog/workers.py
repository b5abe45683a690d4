"""Makes requests side by side, and hands their answers to the one thread that runs the loop."""

import queue
import threading
from collections import deque
from collections.abc import Callable

from lineage_auth.core.wakeup import Wakeup

# Runs on a worker. What it gives back is then run on the loop's thread.
Work = Callable[[], Callable[[], None]]


class Workers:
    """With a `count` of 1 there is no thread: a job gets none of ours, and none can be started while it exits."""

    def __init__(self, count: int = 1) -> None:
        self.count = count
        self.busy = 0
        self._threads = 0
        self._to_do: queue.SimpleQueue[Work | None] = queue.SimpleQueue()
        self._done: deque[Callable[[], None] | Exception] = deque()
        self._news = Wakeup()

    def start(self, work: Work) -> None:
        if self.count == 1:
            self._report(work())
        else:
            if self._threads <= self.busy:
                self._threads += 1
                # A daemon, so that Ctrl-C does not wait for a request's retries.
                threading.Thread(target=self._serve, name="lineage-auth", daemon=True).start()
            self._to_do.put(work)
        self.busy += 1

    def wait(self, seconds: float) -> None:
        """Until a request has ended, or `wake`. It then deals with each answer that has come."""
        self._news.wait(0 if self._done else seconds)
        while self._done:
            done = self._done.popleft()
            self.busy -= 1
            if isinstance(done, Exception):
                raise done
            done()

    def wake(self) -> None:
        """Safe from any thread, and in a signal handler."""
        self._news.wake()

    def close(self) -> None:
        """Ends the threads once they are idle."""
        while self._threads:
            self._threads -= 1
            self._to_do.put(None)

    def _serve(self) -> None:
        while work := self._to_do.get():
            try:
                self._report(work())
            except Exception as error:
                self._report(error)

    def _report(self, done: Callable[[], None] | Exception) -> None:
        self._done.append(done)
        self.wake()
