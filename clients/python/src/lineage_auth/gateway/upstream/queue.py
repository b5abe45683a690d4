"""The gateway's store, and this process's share in sending from it."""

import threading

from lineage_auth.core.clock import Deadline
from lineage_auth.delivery import destination
from lineage_auth.delivery.backlog.store import MEGABYTE, Store
from lineage_auth.delivery.callers.flush import Flusher
from lineage_auth.delivery.event import Event
from lineage_auth.delivery.post.backend import Backend
from lineage_auth.delivery.post.sender import Sender
from lineage_auth.delivery.stores.folder.records import stored_url
from lineage_auth.delivery.stores.folder.store import FolderStore

_LEAD = 32  # how many requests intake may be ahead of a busy sender
_PACE_SECONDS = 0.02  # a sender is busy if it has had an answer within this time


class Queue:
    """It outlasts reloads."""

    def __init__(self, store: Store, backend: Backend, concurrency: int) -> None:
        self.store = store
        self.flusher = Flusher(store, Sender(backend), concurrency)
        self.flusher.on_settled = self._on_settled
        self._progress = threading.Condition()
        self._lead = 0
        self._sender_is_busy = Deadline(0)
        self.send_to(backend)

    def send_to(self, backend: Backend) -> None:
        """From the next request on."""
        self.flusher.sender = Sender(backend)
        self.store.limit_bytes = int(backend.config.outbox_limit * MEGABYTE)
        if isinstance(self.store, FolderStore):
            self.store.url = stored_url(destination.outbox_url(backend.config))

    def add(self, event: Event, source: str) -> None:
        self.store.add(event, source)
        self.flusher.wake()

    def keep_pace(self, requests: int = 1) -> None:
        """Lets a busy sender catch up, since callers who never pause would take the interpreter from it."""
        with self._progress:
            self._progress.wait_for(lambda: self._lead < _LEAD, self._sender_is_busy.left())
            self._lead = min(self._lead + requests, _LEAD)

    def _on_settled(self, *_: object) -> None:
        with self._progress:
            self._lead = max(self._lead - 1, 0)
            self._sender_is_busy = Deadline(_PACE_SECONDS)
            self._progress.notify()
