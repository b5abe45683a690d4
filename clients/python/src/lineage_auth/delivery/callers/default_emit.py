"""One `emit` with the default outbox.

Nobody has said that this disk outlives the job. So the emit retries and raises as if there were no outbox, and a
`composite` still falls back. Nobody has asked for the folder either, so its own trouble is told only with a loss.
"""

import contextlib
import threading
from collections.abc import Callable

from requests import Response

from lineage_auth.core import clock
from lineage_auth.core.clock import Deadline
from lineage_auth.core.errors import UnavailableError
from lineage_auth.delivery.backlog.policy import Attempt, shown_error
from lineage_auth.delivery.backlog.store import OutboxError
from lineage_auth.delivery.callers import job
from lineage_auth.delivery.callers.emit import Emit
from lineage_auth.delivery.event import Event
from lineage_auth.delivery.post.backend import Backend
from lineage_auth.delivery.reply.outcome import Receipt
from lineage_auth.delivery.stores.folder.store import FolderStore

_SECONDS_BEFORE_KEEPING = 3


class DefaultEmit(Emit):
    def _post(self, text: str, deadline: Deadline) -> Receipt:
        if text != self._text:
            return super()._post(text, deadline)
        return self.backend.send_event(text, deadline, self.backend.config.retry, self._before_retry)

    def _before_retry(self) -> None:
        """The event is on disk already."""

    def _refused(self, receipt: Receipt, where: str) -> Response | None:
        return job.answer_of(receipt, where)

    def _waits(self, folder: FolderStore, cause: str | None) -> None:
        kept = f"The event is kept in {folder.shown}, and a later event or `lineage-auth flush` will send it."
        if self._answer:
            job.answer_of(self._answer[0], kept)
        elif cause and folder.health().seems_down:
            raise UnavailableError(f"{shown_error(cause)} {kept}")
        else:
            super()._waits(folder, cause)

    def _sent_directly(self, why: OutboxError) -> None:
        pass


class DirectEmit(DefaultEmit):
    """For when nothing waits. The event is written only if its request fails."""

    def __init__(
        self, backend: Backend, deadline: Deadline, text: str, find_folder: Callable[[], FolderStore | None]
    ) -> None:
        super().__init__(backend, deadline, text)
        self._find_folder = find_folder
        self._to_keep = threading.Lock()
        self._is_decided = False  # whether to keep it
        self._run_lock = contextlib.ExitStack()
        self._kept: tuple[FolderStore, Event] | None = None
        self._fault: OutboxError | None = None

    def run_directly(self, *, is_first: bool) -> Response | None:
        """A transport's first event is also kept if it is slow, since Airflow kills each event's fork at 10 seconds."""
        started_at, timer = clock.now_millis(), threading.Timer(_SECONDS_BEFORE_KEEPING, self._keep)
        with self._run_lock:
            if is_first:
                with contextlib.suppress(RuntimeError):  # no thread can be started while the process exits
                    timer.start()
            try:
                receipt = self.post(self._text)
            finally:
                timer.cancel()
            self._keep(is_needed=not receipt.outcome.accepted)
            if self._kept:
                folder, event = self._kept
                self._record(event, Attempt(event.touches.run, None, started_at, receipt.outcome))
        if receipt.outcome.accepted or not self._kept:
            return job.answer_of(receipt)
        if self._fault:
            raise self._lost(folder, receipt, self._fault)
        return self._report(folder, None)

    def _before_retry(self) -> None:
        self._keep()

    def _keep(self, *, is_needed: bool = True) -> None:
        """The first call decides. It may come from the timer's thread."""
        with self._to_keep:
            is_first, self._is_decided = not self._is_decided, True
            if is_first and is_needed and (folder := self._find_folder()):
                event = Event.of(self._text)
                self._kept = folder, event
                try:
                    self._write(folder, event, self._run_lock)
                except OutboxError as error:
                    self._fault = error
