"""Sends admitted events on, through the same delivery as the transport's, and says what became of each."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from lineage_auth.core.clock import Deadline
from lineage_auth.core.errors import ConfigError, LineageAuthError, log
from lineage_auth.delivery.backlog.store import OutboxError, OutboxFullError
from lineage_auth.delivery.config import TransportConfig
from lineage_auth.delivery.content.redactor import Redactor
from lineage_auth.delivery.event import Event, type_of
from lineage_auth.delivery.order import nothing_but
from lineage_auth.delivery.reply.outcome import Outcome, Verdict
from lineage_auth.delivery.stores.folder.store import FolderStore
from lineage_auth.gateway.batches import Batches
from lineage_auth.gateway.config.model import GatewayConfig
from lineage_auth.gateway.refusals import RefusalError
from lineage_auth.gateway.upstream.database import SharedDatabase
from lineage_auth.gateway.upstream.queue import Queue
from lineage_auth.gateway.upstream.watched_backend import WatchedBackend

THREADS = 32
STORE_THREADS = 4  # a store takes one event at a time, and more threads would only crowd out its sender
# A stock client waits 5 seconds.
THREAD_SECONDS = 2.5  # a request that has waited longer for a thread is turned away, so that others are in time
ARRAY_SECONDS = 4.0  # no event of an array is begun after this
ARRAY_END_SECONDS = 4.8  # and the last one is cut off here

_UNREAD = nothing_but("")


class Result(NamedTuple):
    """What became of one event."""

    outcome: str
    failure: RefusalError | None = None

    @classmethod
    def failed(cls, failure: RefusalError) -> "Result":
        return cls(failure.code, failure)


class _Limits(NamedTuple):
    first_start: Deadline
    first_end: Deadline
    last_start: Deadline
    last_end: Deadline
    has_left: Callable[[], bool]


class Forwarder:
    """The way to the backend: direct, or through a store."""

    def __init__(self, gateway: GatewayConfig, config: TransportConfig, previous: "Forwarder | None" = None) -> None:
        """It shares the threads and the store of `previous`."""
        self.config = config
        self.backend = WatchedBackend(config)
        self.redact = Redactor(config, self.backend.auth.held_secrets).apply
        self.database: SharedDatabase | None
        self.queue: Queue | None
        self._threads: ThreadPoolExecutor
        self._adds = Batches(self._add_together, OutboxFullError)
        if previous:
            self.backend.is_up = previous.backend.is_up
            self.database, self.queue, self._threads = previous.database, previous.queue, previous._threads
            return
        self.database = SharedDatabase(gateway.database, config.outbox_limit) if gateway.database else None
        folder = FolderStore(config.outbox, config.outbox_limit, takes_over=True) if config.outbox else None
        store = self.database.store if self.database else folder
        self.queue = Queue(store, self.backend, gateway.concurrency) if store else None
        self._threads = ThreadPoolExecutor(STORE_THREADS if store else THREADS, "lineage-auth-forwarder")

    def try_credential(self) -> None:
        """A fault in the transport's own settings stops the start. A server that is down does not."""
        deadline = Deadline(self.config.deadline)
        try:
            self.backend.authorization(deadline)
            self.backend.auth.other_headers(b"", deadline)
        except ConfigError as error:
            raise ConfigError(f"transport: {error}") from None
        except LineageAuthError as error:
            log.warning("The gateway has no token for its backend yet: %s", error)

    def take_over(self) -> None:
        if self.queue:
            self.queue.send_to(self.backend)

    def learn_from_the_sender(self) -> None:
        """Whether the backend is up, since that may be another replica."""
        if self.database:
            with contextlib.suppress(OutboxError):
                self.backend.is_up = not self.database.store.waits_for_the_backend()

    def close(self) -> None:
        self._threads.shutdown()
        self.backend.close()

    def pack(self, text: str, parsed: dict[str, Any]) -> Event:
        """Only a store needs to know what an event touches."""
        return Event.of(text, parsed) if self.queue else Event(text, _UNREAD, type_of(parsed), "", "")

    async def forward(self, events: list[tuple[Event, str]], has_left: Callable[[], bool]) -> list[Result]:
        """Each comes with its source. They go one after another, so that related events arrive in order."""
        if self.database and len(events) == 1 and events[0][0].is_among(self.config.event_types):
            try:
                await self._adds.do(events[0])
            except OutboxError as error:
                return [Result.failed(cannot_store(error))]
            return [Result("queued")]
        # The times start now, so that the wait for a thread counts too.
        limits = _Limits(
            first_start=Deadline(ARRAY_SECONDS if self.queue else THREAD_SECONDS),
            first_end=Deadline(self.config.deadline),
            last_start=Deadline(ARRAY_SECONDS),
            last_end=Deadline(ARRAY_END_SECONDS),
            has_left=has_left,
        )
        return await asyncio.get_running_loop().run_in_executor(self._threads, self._in_order, events, limits)

    def _add_together(self, events: Sequence[tuple[Event, str]]) -> None:
        assert self.queue and self.database
        self.queue.keep_pace(len(events))
        self.database.store.add_together(events)
        self.queue.flusher.wake()

    def _in_order(self, events: list[tuple[Event, str]], limits: _Limits) -> list[Result]:
        results: list[Result] = []
        start, end = limits.first_start, limits.first_end
        why_not = "Not sent, as the gateway is busy or an earlier event failed. Send it again."
        if self.queue:
            self.queue.keep_pace()
        for event, source in events:
            if not start.left():
                break
            if not self.queue and limits.has_left():
                why_not = "Not sent, as the caller had left."
                break
            results.append(result := self._forward(event, source, end))
            # Going on past an event that will be sent again would put the events out of order.
            if result.failure and result.failure.may_pass:
                break
            start, end = limits.last_start, limits.last_end.at_most(self.config.deadline)
        untried = events[len(results) :]
        return results + [Result.failed(RefusalError("unavailable", why_not, retry_after=1)) for _ in untried]

    def _forward(self, event: Event, source: str, deadline: Deadline) -> Result:
        if not event.is_among(self.config.event_types):
            return Result("passed_over")
        if self.queue:
            try:
                self.queue.add(event, source)
            except OutboxError as error:
                return Result.failed(cannot_store(error))
            return Result("queued")
        receipt = self.backend.send_event(event.text, deadline)
        receipt.log_remarks()
        return Result("accepted") if receipt.outcome.accepted else Result.failed(_refusal_for(receipt.outcome))


def cannot_store(error: LineageAuthError) -> RefusalError:
    message = "The gateway's store is full or down. Send the event again. If this lasts, see the gateway's log."
    return RefusalError("unavailable", message, detail=str(error))


def _refusal_for(outcome: Outcome) -> RefusalError:
    """The caller hears the backend's words only about its own event. The rest is for the gateway's log."""
    about_our_credential = outcome.status in (401, 403)
    if outcome.verdict is Verdict.REFUSED and not about_our_credential:
        return RefusalError("backend_refused", f"The backend refused this event: {outcome.words}")
    if outcome.status == 500:
        return RefusalError(
            "backend_failed",
            "The backend answered 500, which may be this event's doing. If it happens again, see the backend's log.",
            detail=outcome.reason,
        )
    return RefusalError(
        "unavailable",
        "The gateway cannot reach its backend now. Send the event again. If this lasts, see the gateway's log.",
        detail=outcome.reason,
        retry_after=outcome.retry_after or 1,
    )
