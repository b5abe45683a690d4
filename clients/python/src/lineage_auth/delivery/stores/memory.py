"""Events that wait in this process's memory. Only one thread uses it, so it is its own term."""

import bisect
import contextlib
from collections.abc import Iterator

from lineage_auth.core import clock
from lineage_auth.delivery.backlog.policy import Decision, Failure, Health
from lineage_auth.delivery.backlog.store import Bookmark, Decide, Entry
from lineage_auth.delivery.event import Event
from lineage_auth.delivery.order import Touches


class Memory:
    """It keeps no bookmark, since it is quick to read, and no refused event."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._events: dict[Entry, Event] = {}
        self._failures: dict[Entry, Failure] = {}
        self._health = Health()
        self._added = 0

    def add(self, event: Event, source: str = "") -> Entry:
        self._added += 1
        entry = Entry(self._added, event.touches.run, len(event.text), source)
        self.entries.append(entry)
        self._events[entry] = event
        return entry

    def remove(self, entry: Entry) -> None:
        del self.entries[bisect.bisect_left(self.entries, entry)], self._events[entry]
        self._failures.pop(entry, None)

    def now(self) -> int:
        return clock.now_millis()

    def health(self) -> Health:
        return self._health

    def waiting(self, start: int = 0) -> Iterator[Entry | None]:
        while True:
            place = bisect.bisect_left(self.entries, (start,))
            if place < len(self.entries):
                start = self.entries[place].number + 1
                yield self.entries[place]
            else:
                yield None

    def touches(self, entry: Entry) -> Touches:
        return self._events[entry].touches

    def failure(self, entry: Entry) -> Failure | None:
        return self._failures.get(entry)

    def is_taken(self, entry: Entry) -> bool:
        return False

    def read(self, entry: Entry) -> Event | str | None:
        return self._events.get(entry)

    def settle(self, entry: Entry, decide: Decide, *, ends_run: bool = False) -> Decision:
        decision = decide(self._health, self.now())
        self._health = decision.health
        if decision.failure:
            self._failures[entry] = decision.failure
        else:
            self.remove(entry)
        return decision

    def settling_together(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def bookmark(self) -> Bookmark:
        return Bookmark()

    def save_bookmark(self, bookmark: Bookmark) -> None:
        pass
