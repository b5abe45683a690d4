"""One `emit` with an outbox: keep the event, send it if it may go, and catch up."""

import contextlib
import itertools
from collections.abc import Sequence

from requests import Response

from lineage_auth.core import clock
from lineage_auth.core.clock import Deadline
from lineage_auth.core.errors import LineageAuthError, RefusedError, UnavailableError, log
from lineage_auth.delivery import order
from lineage_auth.delivery.backlog.choice import Budget
from lineage_auth.delivery.backlog.drain import deciding
from lineage_auth.delivery.backlog.policy import Attempt, shown_error
from lineage_auth.delivery.backlog.store import Entry, LockedError, OutboxError, OutboxFullError
from lineage_auth.delivery.callers import airflow_counter, job
from lineage_auth.delivery.event import Event
from lineage_auth.delivery.post.backend import Backend
from lineage_auth.delivery.reply.outcome import Outcome, Receipt, Verdict
from lineage_auth.delivery.stores.folder import adding, locks, refused
from lineage_auth.delivery.stores.folder.store import FolderStore
from lineage_auth.delivery.stores.folder.term import FolderTerm

_SECONDS_TO_START = 1
# Behind more events than this, a writer leaves its own to the loop rather than compare it with each.
_MOST_COMPARED = 16


class Pace:
    """When an emit may start a request: within its first second, or else a second one, so that a backlog shrinks."""

    def __init__(self, deadline: Deadline) -> None:
        self._deadline = deadline
        self._first_second = deadline.at_most(_SECONDS_TO_START)
        self._for_a_second_request: Deadline | None = None

    def may_start(self) -> bool:
        return bool(self._first_second.left() or (self._for_a_second_request and self._for_a_second_request.left()))

    def note_request(self, seconds: float) -> None:
        """The second must fit into the deadline, if it takes as long as the first."""
        spare = 0 if self._for_a_second_request else self._deadline.left() - seconds
        self._for_a_second_request = Deadline(min(spare, _SECONDS_TO_START))


class Emit(job.Call):
    """With a named outbox. It raises only if its event is refused or lost."""

    def __init__(self, backend: Backend, deadline: Deadline, text: str) -> None:
        super().__init__(backend, deadline)
        self._text = text
        self._pace = Pace(deadline)
        self._entry: Entry | None = None
        self._answer: tuple[Receipt, Verdict | None] | None = None  # with no verdict if none was recorded
        self._why_unnumbered: str | None = None
        self._writer: FolderTerm | None = None  # while no other process may send the event

    def run(self, folder: FolderStore) -> Response | None:
        """The backend's answer, or None if the event waits."""
        event = Event.of(self._text)
        with contextlib.ExitStack() as run_lock:
            try:
                self._write_making_room(folder, event, run_lock)
            except OutboxError as error:
                run_lock.close()
                return self._without_the_outbox(folder, error)
            if self._may_go_at_once(event):
                started_at = clock.now_millis()
                for outcome in self.send([event]) or ():
                    self._record(event, Attempt(event.touches.run, None, started_at, outcome))
        return self._report(folder, self._why_unnumbered or self._catch_up(folder))

    def send(self, events: Sequence[Event]) -> list[Outcome] | None:
        started = clock.monotonic()
        outcomes = super().send(events)
        self._pace.note_request(clock.monotonic() - started)
        return outcomes

    def observe(self, entry: Entry, event: Event | None, outcome: Outcome, verdict: Verdict) -> None:
        if entry == self._entry and self.receipt:
            self._answer = self.receipt, verdict
        else:
            super().observe(entry, event, outcome, verdict)

    def _write_making_room(self, folder: FolderStore, event: Event, run_lock: contextlib.ExitStack) -> None:
        try:
            self._write(folder, event, run_lock)
        except OutboxFullError:
            run_lock.close()
            self.drain(folder, Budget(self._pace.may_start))
            self._write(folder, event, run_lock)

    def _write(self, folder: FolderStore, event: Event, run_lock: contextlib.ExitStack) -> None:
        """Raises `OutboxError` only if the event is not kept."""
        folder.prepare()
        # Taken before the write, so that no other process takes the event away, and its outcome with it.
        if lock := folder.try_lock(locks.run_byte(event.touches.run)):
            run_lock.enter_context(lock)
        try:
            self._entry, state = adding.write(folder, event)
        except LockedError as error:
            adding.keep_unnumbered(folder, event)
            self._why_unnumbered = str(error)
        else:
            self._writer = FolderTerm(folder, lock, state) if lock else None

    def _may_go_at_once(self, event: Event) -> bool:
        term = self._writer
        if not (term and self._entry and self._pace.may_start()) or term.health().seems_down:
            return False
        if term.state.waiting_bytes == self._entry.counted_bytes:  # it is the only one
            return True
        if term.state.waiting > _MOST_COMPARED:
            return False
        with contextlib.suppress(OutboxError):
            earlier = itertools.takewhile(lambda entry: entry != self._entry, term.waiting())
            return not any(other is None or order.related(event.touches, term.touches(other)) for other in earlier)
        return False

    def _record(self, event: Event, attempt: Attempt) -> None:
        verdict = Verdict.ACCEPTED if attempt.outcome.accepted else None
        if self._writer and self._entry:
            try:
                verdict = self._writer.settle(self._entry, deciding(attempt), ends_run=event.ends_run).verdict
            except OutboxError as error:
                log.warning("%s", error)
        self._answer = (self.receipt, verdict) if self.receipt else None

    def _catch_up(self, folder: FolderStore) -> str | None:
        """Gives the trouble for which events still wait, if it is more than their turn."""
        state, is_held_back = self._writer.state if self._writer else folder.state_if_readable(), False
        if state.waiting_bytes and not state.health.is_paused(clock.now_millis()):
            try:
                is_held_back = self.drain(folder, Budget(self._pace.may_start))
            except OutboxError as error:
                log.warning("%s", error)
            state = folder.state_if_readable()
        return state.last_error if is_held_back or state.health.seems_down else None

    def _report(self, folder: FolderStore, cause: str | None) -> Response | None:
        receipt, verdict = self._answer or (None, None)
        if receipt and verdict is Verdict.ACCEPTED:
            return receipt.response
        if receipt and verdict is Verdict.REFUSED and self._entry:
            return self._refused(receipt, f"The event is kept as {refused.shown(folder, self._entry)}.")
        if self._entry:
            if not folder.has(self._entry):  # another process has sent it
                return None
            job.own_events(folder).append(self._entry)
            try:
                adding.sync(folder, self._entry)
            except OutboxError as error:
                cause = str(error)
        airflow_counter.count_queued()
        self._waits(folder, receipt.outcome.reason if receipt else cause)
        return None

    def _refused(self, receipt: Receipt, where: str) -> Response | None:
        raise RefusedError(f"{receipt.outcome.reason} {where}")

    def _waits(self, folder: FolderStore, cause: str | None) -> None:
        if cause:
            log.warning(
                "The event waits in the outbox %s, and will be sent later. %s", folder.shown, shown_error(cause)
            )
        else:
            log.info("The event waits in the outbox %s, behind others that are being sent.", folder.shown)

    def _without_the_outbox(self, folder: FolderStore, why: OutboxError) -> Response | None:
        state = folder.state_if_readable()
        if state.health.is_paused(clock.now_millis()):
            folder.record_loss(state.last_error)
            raise UnavailableError(
                f"The event is lost. {why} The backend is failing too. {shown_error(state.last_error)}"
            )
        started_at = clock.now_millis()
        receipt = self.post(self._text)
        decide = deciding(Attempt("", None, started_at, receipt.outcome))
        with contextlib.suppress(OutboxError):
            with folder.locked() as state:
                folder.check_url(state)
                state.health = decide(state.health, clock.now_millis()).health
                folder.save(state)
            self.drain(folder, Budget(self._pace.may_start))  # or a full disk would stay full
        if not receipt.outcome.accepted:
            raise self._lost(folder, receipt, why)
        self._sent_directly(why)
        return receipt.response

    def _sent_directly(self, why: OutboxError) -> None:
        log.warning("%s The event was sent directly, perhaps out of order.", why)

    def _lost(self, folder: FolderStore, receipt: Receipt, why: OutboxError) -> LineageAuthError:
        folder.record_loss(receipt.outcome.reason)
        return receipt.outcome.error_saying(f"The event is lost, since it could not be kept. {why}")
