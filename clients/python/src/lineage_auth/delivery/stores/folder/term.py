"""An outbox as its sender sees it."""

import contextlib
import os
from collections.abc import Iterator

from lineage_auth.core import clock, interrupts
from lineage_auth.delivery import order
from lineage_auth.delivery.backlog.policy import Decision, Failure, Health
from lineage_auth.delivery.backlog.store import Bookmark, Decide, Entry, OutboxError, StuckError
from lineage_auth.delivery.event import Event
from lineage_auth.delivery.reply.outcome import Verdict
from lineage_auth.delivery.stores.folder import adding, files, layout, locks, privacy, records, refused
from lineage_auth.delivery.stores.folder.folder import Folder
from lineage_auth.delivery.stores.folder.records import State

_DAMAGED = "Its file is damaged: it is cut short, unreadable, or not a JSON object. Repair it, or delete it."
_PLANTED = "Its file is a link, or another user wrote it. Delete it, and keep other users out of the outbox."


class FolderTerm:
    """It holds the drain lock, or for a writer that sends its own event, the lock of that event's run."""

    def __init__(self, folder: Folder, lock: locks.Lock, state: State, *, follow: bool = False) -> None:
        self._folder = folder
        self._lock = lock
        self.state = state  # as it was last read
        self._follow = follow
        self._end = state.next  # of the numbers that it shows
        self._has_shown_all = False
        self._taken_runs: set[str] = set()
        self._unwritten: dict[Entry, Failure] = {}  # on a full disk, only this term knows of them
        self._just_added: dict[int, tuple[Entry, Event]] = {}
        if follow:
            folder.just_added = self._just_added

    def now(self) -> int:
        return clock.now_millis()

    def health(self) -> Health:
        return self.state.health

    def waiting(self, start: int = 0) -> Iterator[Entry | None]:
        is_from_the_start = start == 0
        while True:
            while known := self._just_added.get(start):
                start += 1
                self._end = max(self._end, start)
                yield known[0]
            if self._follow and self._has_grown():
                with self._locked() as state:
                    adding.give_numbers(self._folder, state)
                    self._end = state.next
            if start < self._end:
                end = self._end
                yield from self._between(start, end)
                start = end
            else:
                self._has_shown_all |= is_from_the_start
                yield None

    def touches(self, entry: Entry) -> order.Touches:
        """An event that cannot be read keeps its place in its run."""
        if added := self._just_added.get(entry.number):
            return added[1].touches
        is_large = entry.size > layout.LARGEST_WITHOUT_NAMES
        if is_large and (known := records.decode_touches(self._folder.read_beside(entry, "names"), entry.key)):
            return known
        event = self.read(entry)
        if not isinstance(event, Event):
            return order.nothing_but(entry.key)
        touches = event.touches._replace(run=entry.key, writes=event.touches.writes | {entry.key})
        adding.write_names(self._folder, entry, touches)
        return touches

    def failure(self, entry: Entry) -> Failure | None:
        return self._unwritten.get(entry) or self._folder.failure_of(entry)

    def is_taken(self, entry: Entry) -> bool:
        """A writer holds the run's lock from before it writes until it has recorded the answer."""
        is_taken = self._folder.is_locked(locks.run_byte(entry.key))
        if is_taken:
            self._taken_runs.add(entry.key)
        return is_taken

    def read(self, entry: Entry) -> Event | str | None:
        if known := self._just_added.pop(entry.number, None):
            return known[1] if self._folder.has(entry) else None
        path = self._folder.file_of(entry)
        with files.explained(self._folder.path), contextlib.suppress(FileNotFoundError):
            return _PLANTED if privacy.is_planted(path, self._folder.path) else files.read_event(path) or _DAMAGED
        return None

    def settle(self, entry: Entry, decide: Decide, *, ends_run: bool = False) -> Decision:
        with self._folder.locked() as self.state:
            state = self.state
            decision = decide(state.health, self.now())
            state.health, state.last_error = decision.health, decision.error or state.last_error
            if entry.number < state.bookmark:
                state.quiet_since = 0
            try:
                with files.explained(self._folder.path):
                    self._carry_out(decision, entry, ends_run)
                    self._folder.save(state)
            except OutboxError as error:
                raise StuckError(str(error)) from None
        return decision

    def settling_together(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def bookmark(self) -> Bookmark:
        """The state says whether the file still holds."""
        if below := self.state.bookmark:
            with interrupts.ignoring_errors():
                found = records.decode_bookmark(files.read(self._folder.path_of(layout.WAITING, layout.BOOKMARK)))
                if found.below == below and found.aside:
                    return found._replace(quiet_since=self.state.quiet_since)
        return Bookmark()

    def save_bookmark(self, bookmark: Bookmark) -> None:
        fields = bookmark._asdict()
        with interrupts.ignoring_errors(), self._locked() as state:
            state.bookmark, state.quiet_since = bookmark.below, fields.pop("quiet_since")
            files.write(self._folder.path_of(layout.WAITING, layout.BOOKMARK), records.encode(fields))
            self._folder.save(state)

    def put_back(self) -> Iterator[tuple[str, str]]:
        return refused.put_back(self._folder)

    def close(self) -> None:
        self._folder.just_added = None
        with self._lock, contextlib.suppress(OutboxError):
            if self._has_shown_all:  # so counting costs little more
                with self._folder.locked() as state:
                    self._folder.count_again(state)

    def has_missed_events(self) -> bool:
        """A writer that found the drain lock taken has left its event to us."""
        return self._has_grown() or not all(self._folder.is_locked(locks.run_byte(key)) for key in self._taken_runs)

    def _has_grown(self) -> bool:
        has_unnumbered = os.access(self._folder.path_of(layout.WAITING, layout.UNNUMBERED), os.F_OK)
        return self._folder.state_if_readable().next > self._end or (has_unnumbered and bool(self._folder.unnumbered()))

    def _between(self, start: int, end: int) -> Iterator[Entry]:
        # Listed under the lock: a listing during a write could show a later event without an earlier one.
        with self._locked():
            buckets = self._folder.buckets()
        for bucket in buckets:
            if layout.bucket_of(start) <= bucket <= layout.bucket_of(end - 1):
                with self._locked():
                    entries = self._folder.in_bucket(bucket, start)
                yield from (entry for entry in entries if entry.number < end)

    @contextlib.contextmanager
    def _locked(self) -> Iterator[State]:
        with self._folder.locked() as self.state:
            self._folder.check_url(self.state)
            yield self.state

    def _carry_out(self, decision: Decision, entry: Entry, ends_run: bool) -> None:
        if decision.failure:
            self._unwritten[entry] = decision.failure
            with interrupts.ignoring_errors():
                files.write(self._folder.file_of(entry, "hold"), records.encode(decision.failure._asdict()))
                del self._unwritten[entry]
        elif decision.verdict is Verdict.REFUSED:
            refused.move_in(self._folder, self.state, entry, decision.error)
        else:
            if ends_run:
                refused.note_end_of_run(self._folder, entry.key)
            self._folder.take_out(self.state, entry)
