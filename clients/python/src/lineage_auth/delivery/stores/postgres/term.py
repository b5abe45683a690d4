"""The store as the holder of its lease sees it."""

import contextlib
import json
import threading
import uuid
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from lineage_auth.core import clock
from lineage_auth.core.clock import Deadline
from lineage_auth.core.errors import log
from lineage_auth.delivery.backlog.policy import Decision, Failure, Health
from lineage_auth.delivery.backlog.store import (
    LEAST_COUNTED,
    WOULD_REOPEN,
    Bookmark,
    Decide,
    Entry,
    LockedError,
    OutboxError,
)
from lineage_auth.delivery.event import Event
from lineage_auth.delivery.order import Touches, nothing_but
from lineage_auth.delivery.reply.outcome import Verdict
from lineage_auth.delivery.stores.postgres.database import Database
from lineage_auth.delivery.stores.postgres.tables import EVENT_COLUMNS, decode, encode, names_of
from lineage_auth.delivery.stores.postgres.turns import in_turns

LEASE_END = "now() + interval '15 seconds'"
RENEWAL_SECONDS = 2.0

# What the database has said within this time, of the lease or of new events, is not asked again.
_JUST_NOW_SECONDS = 0.02
_MOST_READ_AHEAD = 256
_COUNTED = f"greatest(size, {LEAST_COUNTED})"
# `removed` differs if a crash has undone verdicts. Those events must go again before any later one.
_STILL_LEADS = "holder = %(holder)s AND removed = %(removed)s"

_BEGIN = """
SELECT added, removed, health, extract(epoch FROM now())::float8 AS now FROM lineage_intake, lineage_sender
"""
_COUNT_VANISHED = """
UPDATE lineage_sender SET lost = lost + added - removed, lost_at = now(),
    removed = added, removed_bytes = added_bytes, removed_counted = added_counted
FROM lineage_intake WHERE holder = %(holder)s AND added > removed AND NOT EXISTS (SELECT FROM lineage_waiting)
"""
_LAST_NUMBER = "SELECT added FROM lineage_intake"
_RENEW = f"UPDATE lineage_sender SET held_until = {LEASE_END} WHERE holder = %(holder)s"
_RELEASE = """
UPDATE lineage_sender SET held_until = now() FROM lineage_intake WHERE holder = %(holder)s RETURNING added
"""
_MAY_SEND = "held_until > now() + interval '1 second' AND NOT (%(follow)s AND wanted_until > now())"
# The event, and the small ones among the next few, which will soon be asked for.
_READ = f"""
SELECT number, label, ancestors, writes, reads, body FROM lineage_sender LEFT JOIN lineage_waiting
    ON number BETWEEN %(number)s AND %(number)s::bigint + 15 AND (number = %(number)s OR size < 16000)
WHERE {_STILL_LEADS} AND {_MAY_SEND}
"""
# A verdict waits for no disk. If a crash undoes it, the event is sent again.
_VERDICT = f"""
WITH led AS (
    UPDATE lineage_sender SET health = %(health)s, last_error = coalesce(nullif(%(error)s, ''), last_error),
        removed = removed + %(leaves)s, removed_bytes = removed_bytes + %(size)s,
        removed_counted = removed_counted + %(counted)s
    WHERE {_STILL_LEADS} RETURNING removed, {_MAY_SEND} AS may_send
), {{}}
SELECT *, set_config('synchronous_commit', 'off', true) FROM led
"""
_THEM = "number = ANY(%(numbers)s::bigint[]) AND EXISTS (TABLE led)"
# Each name is looked up, since a join on a queue's stale statistics can read them all.
_REMOVED = f"""
event AS (DELETE FROM lineage_waiting WHERE {_THEM} RETURNING *),
names AS (
    DELETE FROM lineage_names WHERE ctid = ANY(ARRAY(
        SELECT (SELECT ctid FROM lineage_names WHERE name = its.name AND is_written = its.is_written
            AND number = its.number)
        FROM event, {names_of("event")}
    ))
)"""
_FAIL = _VERDICT.format(f"event AS (UPDATE lineage_waiting SET failure = %(failure)s WHERE {_THEM})")
_ACCEPT = _VERDICT.format(f"""{_REMOVED},
ended AS (UPDATE lineage_refused SET run_has_ended = true WHERE run = ANY(%(ended)s::text[]) AND EXISTS (TABLE led))
""")
_REFUSE = _VERDICT.format(f"""{_REMOVED},
kept AS (
    INSERT INTO lineage_refused ({EVENT_COLUMNS}, error, run_has_ended)
    SELECT {EVENT_COLUMNS}, %(error)s, EXISTS (SELECT FROM lineage_refused WHERE run = event.run AND run_has_ended)
    FROM event
)""")
_REFUSED_BYTES = f"SELECT coalesce(sum({_COUNTED}), 0) AS counted FROM lineage_refused"
_DELETE_OLDEST_REFUSED = f"""
WITH deleted AS (
    DELETE FROM lineage_refused WHERE number IN (
        SELECT number FROM (SELECT number, sum({_COUNTED}) OVER (ORDER BY number DESC) FROM lineage_refused) AS newer
        WHERE sum > %(kept)s
    ) RETURNING number
)
UPDATE lineage_sender SET lost = lost + (SELECT count(*) FROM deleted), lost_at = now()
RETURNING (SELECT count(*) FROM deleted) AS deleted
"""
_NEXT_REFUSED = """
SELECT number, run, size, label, run_has_ended FROM lineage_refused WHERE number > %(after)s ORDER BY number LIMIT 1
"""
_PUT_BACK = f"""
WITH led AS (SELECT FROM lineage_sender WHERE {_STILL_LEADS} FOR UPDATE),
event AS (DELETE FROM lineage_refused WHERE {_THEM} RETURNING *),
back AS (INSERT INTO lineage_waiting ({EVENT_COLUMNS}) SELECT {EVENT_COLUMNS} FROM event),
names AS (INSERT INTO lineage_names SELECT its.* FROM event, {names_of("event")} ON CONFLICT DO NOTHING)
UPDATE lineage_sender SET removed = removed - back.events, removed_bytes = removed_bytes - back.bytes,
    removed_counted = removed_counted - back.counted
FROM (
    SELECT count(*), coalesce(sum(size), 0), coalesce(sum({_COUNTED}), 0) FROM event
) AS back (events, bytes, counted)
WHERE {_STILL_LEADS} RETURNING removed
"""


class Replica:
    """This process, as a holder of the lease."""

    def __init__(self) -> None:
        self.name = uuid.uuid4().hex
        self.has_a_term = False
        self.last_added = 0  # the number of an event that it has added lately


class PostgresTerm:
    """A thread renews the lease, since one request may outlast it."""

    def __init__(self, database: Database, replica: Replica, limit_bytes: int, *, follow: bool) -> None:
        self._database, self._replica, self._holder = database, replica, replica.name
        self._limit_bytes, self._follow = limit_bytes, follow
        database.run(_COUNT_VANISHED, holder=replica.name)
        [start] = database.run(_BEGIN)
        self._clock_offset: float = start.now - clock.monotonic()
        self._health = decode(Health, start.health)
        self._removed: int = start.removed
        self._last_number: int = start.added  # that this term may show
        self._last_number_holds = Deadline(0)
        self._has_missed_events = False
        self._room_for_refused = 0  # in bytes, as far as this term knows
        self._row: Any = None  # that `waiting` gave last
        self._read_ahead: dict[int, Any] = {}
        self._may_send = Deadline(0)
        self._is_settling_together = False
        self._accepted: dict[Entry, bool] = {}  # and not yet recorded, with whether each ends its run
        self._closed = threading.Event()
        self._renewer = threading.Thread(target=self._renew, name="lineage-auth-lease", daemon=True)
        replica.has_a_term, replica.last_added = True, 0
        self._renewer.start()

    def now(self) -> int:
        return int((clock.monotonic() + self._clock_offset) * 1000)

    def health(self) -> Health:
        return self._health

    def waiting(self, start: int = 0) -> Iterator[Entry | None]:
        self._record_accepted()
        for row in in_turns(self._database, start, self._end):
            self._row = row
            yield row and Entry(row.number, row.run, row.size, row.source)

    def touches(self, entry: Entry) -> Touches:
        row = self._row_of(entry)
        return _touches(entry, row) if row else nothing_but(entry.key)

    def failure(self, entry: Entry) -> Failure | None:
        row = self._row_of(entry)
        return decode(Failure, row.failure) if row and row.failure else None

    def is_taken(self, entry: Entry) -> bool:
        return False

    def read(self, entry: Entry) -> Event | None:
        if entry.number not in self._read_ahead or not self._may_send.left():
            if len(self._read_ahead) > _MOST_READ_AHEAD:
                self._read_ahead.clear()
            self._read_ahead.pop(entry.number, None)
            just_now = Deadline(_JUST_NOW_SECONDS)
            self._read_ahead |= {row.number: row for row in self._as_leader(_READ, number=entry.number)}
            self._may_send = just_now
        row = self._read_ahead.pop(entry.number, None)
        return row and Event(row.body.decode(), _touches(entry, row), *json.loads(row.label))

    def settle(self, entry: Entry, decide: Decide, *, ends_run: bool = False) -> Decision:
        decision = decide(self._health, self.now())
        self._health = decision.health
        if decision.verdict is Verdict.ACCEPTED:
            self._accepted[entry] = ends_run
            if not self._is_settling_together:
                self._record_accepted()
        elif decision.verdict is Verdict.REFUSED:
            self._record(_REFUSE, [entry], leaving=[entry], error=decision.error)
            self._keep_refused_within_limit(entry)
        else:
            failure = decision.failure and encode(decision.failure)
            self._record(_FAIL, [entry], leaving=[], error=decision.error, failure=failure)
        return decision

    @contextlib.contextmanager
    def settling_together(self) -> Iterator[None]:
        self._is_settling_together = True
        try:
            yield
        finally:
            self._is_settling_together = False
            self._record_accepted()

    def bookmark(self) -> Bookmark:
        """None is kept: a bookmark needs the events in the order of their numbers."""
        return Bookmark()

    def save_bookmark(self, bookmark: Bookmark) -> None:
        pass

    def put_back(self) -> Iterator[tuple[str, str]]:
        number = 0
        while found := self._database.run(_NEXT_REFUSED, after=number):
            [row] = found
            number, event = row.number, Event("", nothing_but(row.run), *json.loads(row.label))
            if row.run_has_ended and not event.ends_run:
                yield f"The {event.type} of the job {event.job}, run {event.run_id},", WOULD_REOPEN
            else:
                self._removed = self._as_leader(_PUT_BACK, numbers=[number])[0].removed

    def close(self) -> None:
        self._closed.set()
        self._renewer.join()
        with contextlib.suppress(OutboxError):  # the lease then runs out by itself
            for row in self._database.run(_RELEASE, holder=self._holder):
                self._has_missed_events = row.added > self._last_number
        self._replica.has_a_term = False

    def has_missed_events(self) -> bool:
        return self._has_missed_events

    def _end(self) -> int:
        if self._follow:
            if not self._last_number_holds.left():
                self._last_number = self._database.run(_LAST_NUMBER)[0].added
                self._last_number_holds = Deadline(_JUST_NOW_SECONDS)
            self._last_number = max(self._last_number, self._replica.last_added)
        return self._last_number

    def _renew(self) -> None:
        while not self._closed.wait(RENEWAL_SECONDS):
            with contextlib.suppress(OutboxError):  # the next read finds out whether that has cost the lease
                self._database.run(_RENEW, holder=self._holder)

    def _record_accepted(self) -> None:
        accepted, self._accepted = self._accepted, {}
        if accepted:
            ended = [entry.key for entry, ends_run in accepted.items() if ends_run]
            self._record(_ACCEPT, accepted, leaving=accepted, error="", ended=ended)

    def _record(self, statement: str, entries: Iterable[Entry], leaving: Collection[Entry], **more: object) -> None:
        just_now = Deadline(_JUST_NOW_SECONDS)
        [row] = self._as_leader(
            statement,
            numbers=[entry.number for entry in entries],
            leaves=len(leaving),
            size=sum(entry.size for entry in leaving),
            counted=sum(entry.counted_bytes for entry in leaving),
            health=encode(self._health),
            **more,
        )
        self._removed, self._row = row.removed, None
        self._may_send = just_now if row.may_send else Deadline(0)

    def _as_leader(self, statement: str, **parameters: object) -> list[Any]:
        parameters |= {"holder": self._holder, "removed": self._removed, "follow": self._follow}
        if rows := self._database.run(statement, **parameters):
            return rows
        raise LockedError("This process has lost its turn to send from the database. The next sender goes on.")

    def _row_of(self, entry: Entry) -> Any:
        if self._row is None or self._row.number != entry.number:
            self._row = next(in_turns(self._database, entry.number, lambda: entry.number))
        return self._row

    def _keep_refused_within_limit(self, refused: Entry) -> None:
        self._room_for_refused -= refused.counted_bytes
        if self._room_for_refused < 0:
            self._room_for_refused = self._limit_bytes - self._database.run(_REFUSED_BYTES)[0].counted
        if self._room_for_refused < 0:
            # A tenth at a time, so that not every refusal has to read the table.
            [row] = self._database.run(_DELETE_OLDEST_REFUSED, kept=int(0.9 * self._limit_bytes))
            log.warning(
                "The refused events are past outboxLimit, so the oldest %d were deleted. "
                "See why with `lineage-auth events --refused`, and correct the cause.",
                row.deleted,
            )


def _touches(entry: Entry, row: Any) -> Touches:
    return Touches(entry.key, *(frozenset(keys.split()) for keys in (row.ancestors, row.writes, row.reads)))
