"""What the loop and the commands need of a place where events wait."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from lineage_auth.core.errors import LineageAuthError
from lineage_auth.delivery.backlog.policy import Decision, Failure, Health
from lineage_auth.delivery.event import Event
from lineage_auth.delivery.order import Touches

MEGABYTE = 1024 * 1024
LEAST_COUNTED = 8192  # bytes of an event, towards `outboxLimit`
WOULD_REOPEN = "Its run has ended since, and this event would reopen it. Delete it."

# The policy's decision, given the backend's health and the time as the store has them.
Decide = Callable[[Health, int], Decision]


class OutboxError(LineageAuthError):
    """The store cannot be used, for a reason that the message gives."""


class OutboxFullError(OutboxError):
    """The store has reached `outboxLimit`."""


class LockedError(OutboxError):
    """Another process is in the way. It may go away."""


class StuckError(OutboxError):
    """One event's verdict cannot be recorded. Unrelated events can still be sent."""


class Entry(NamedTuple):
    """A stored event. Entries sort in the order in which they were added."""

    number: int
    key: str  # of its run
    size: int
    source: str = ""  # who sent it, in a store whose sources take turns

    @property
    def counted_bytes(self) -> int:
        return max(self.size, LEAST_COUNTED)


class Bookmark(NamedTuple):
    """Lets a sender start at the number `below`, since each event before it is set aside or held back.

    `aside` and `held` name the first such event of each run. They are text, which is quick to load and to search.
    """

    below: int = 0
    aside: str = ""
    held: str = ""
    quiet_since: int = 0  # for a minute from then, none of `aside` needs a look. 0 once one of them was tried.
    paused_at: int = 0  # a later pause ends that minute too


class Term(Protocol):
    """A store, for as long as this process is its one sender. Only one thread uses it.

    Any method may raise `OutboxError`, which ends the term.
    """

    def now(self) -> int:
        """In milliseconds, by a clock that all of the store's senders share."""

    def health(self) -> Health: ...

    def waiting(self, start: int = 0) -> Iterator[Entry | None]:
        """Each event from the number `start` on, once, and after all earlier related ones. Oldest first will do.

        It never ends: None says that there is no more for now.
        """

    def touches(self, entry: Entry) -> Touches: ...

    def failure(self, entry: Entry) -> Failure | None: ...

    def is_taken(self, entry: Entry) -> bool:
        """Whether the process that wrote the event is sending it just now."""

    def read(self, entry: Entry) -> Event | str | None:
        """The event, or why it must be refused unsent, or None if it is gone. Its request follows at once."""

    def settle(self, entry: Entry, decide: Decide, *, ends_run: bool = False) -> Decision:
        """Records the decision and its health as one step. An event that is accepted or refused stops waiting."""

    def settling_together(self) -> AbstractContextManager[None]:
        """A block in which no request starts. The store may put off recording its decisions until the end."""

    def bookmark(self) -> Bookmark:
        """The last that was saved. A store may keep none."""

    def save_bookmark(self, bookmark: Bookmark) -> None: ...


class Lead(Term, Protocol):
    """What the callers need of a term, besides what the loop does."""

    def put_back(self) -> Iterator[tuple[str, str]]:
        """Lets refused events wait again, each in its old place. Yields where each that has to stay is, and why."""

    def close(self) -> None:
        """Lets another process lead. It raises nothing."""

    def has_missed_events(self) -> bool:
        """After `close`: whether there is more to send than this term has shown."""


@dataclass
class Survey:
    """What a store holds."""

    waiting: int = 0
    refused: int = 0
    bytes: int = 0
    counted_bytes: int = 0
    oldest_seconds: float | None = None
    last_error: str | None = None
    health: Health = Health()  # noqa: RUF009 (a tuple)
    lost: int = 0
    lost_seconds: float | None = None  # since the last loss
    vanished: int = 0  # those of the lost that no sender has missed yet


class Kept(NamedTuple):
    """An event as `lineage-auth events` shows it."""

    entry: Entry
    is_refused: bool
    written_at: float
    text: str
    error: str


class Store(Protocol):
    """Several threads and processes may share one. Making one does no I/O."""

    shown: str  # its name in messages, with no secret
    limit_bytes: int

    def add(self, event: Event, source: str = "") -> None:
        """Returns once the event is safe."""

    def lead(self, *, follow: bool = False) -> Lead:
        """Makes this process the one sender, or raises `LockedError`.

        The term shows the events that wait as it begins. With `follow`, it shows later ones too.
        """

    def may_hold_events(self) -> bool:
        """A quick look. False only if there is nothing to send."""

    def health(self) -> Health:
        """A quick look, which waits for no sender."""

    def survey(self) -> Survey: ...

    def kept(self, *, refused: bool) -> Iterator[Kept]:
        """The refused events, or the waiting ones, oldest first. Each is read as it is needed."""

    def delete_refused(self, entry: Entry) -> None: ...
