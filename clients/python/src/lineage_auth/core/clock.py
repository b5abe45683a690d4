"""Time, in one place, so that a test can hand in a clock of its own."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Protocol

now: Callable[[], float] = time.time
monotonic: Callable[[], float] = time.monotonic
sleep: Callable[[float], None] = lambda seconds: time.sleep(seconds)  # noqa: E731 (gevent may replace it later)


if TYPE_CHECKING:

    class Clock(Protocol):
        def now(self) -> float: ...

        def monotonic(self) -> float: ...

        def sleep(self, seconds: float) -> None: ...


def now_millis() -> int:
    return int(now() * 1000)


@contextmanager
def using(clock: Clock) -> Iterator[None]:
    """Makes `clock` the package's clock. It cannot be an argument, since OpenLineage builds our classes."""
    global now, monotonic, sleep
    before = now, monotonic, sleep
    now, monotonic, sleep = clock.now, clock.monotonic, clock.sleep
    try:
        yield
    finally:
        now, monotonic, sleep = before


class Deadline:
    """A number of seconds that several steps share."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = monotonic() + seconds

    def left(self) -> float:
        return max(0.0, self._end - monotonic())

    def at_most(self, seconds: float) -> Deadline:
        return Deadline(min(seconds, self.left()))
