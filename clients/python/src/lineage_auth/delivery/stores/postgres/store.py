"""What any replica or command does with the store: add an event, look, and ask for the lease."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from lineage_auth.core.clock import Deadline
from lineage_auth.delivery.backlog.policy import Failure, Health
from lineage_auth.delivery.backlog.store import MEGABYTE, Entry, Kept, LockedError, OutboxFullError, Survey
from lineage_auth.delivery.event import Event
from lineage_auth.delivery.stores.postgres.database import Database
from lineage_auth.delivery.stores.postgres.tables import EVENT_COLUMNS, IS_OUR_VERSION, decode, names_of
from lineage_auth.delivery.stores.postgres.term import LEASE_END, PostgresTerm, Replica

_ADD = f"""
WITH place AS (
    UPDATE lineage_intake
    SET added = added + %(count)s, added_bytes = added_bytes + %(size)s, added_counted = added_counted + %(counted)s
    WHERE added_counted + %(counted)s - (SELECT removed_counted FROM lineage_sender) <= %(limit)s AND {IS_OUR_VERSION}
    RETURNING added
), event AS (
    INSERT INTO lineage_waiting ({EVENT_COLUMNS})
    SELECT added - %(count)s + nth, source, run, length(body), now(), label, ancestors, writes, reads, body
    FROM place, ROWS FROM (
        json_to_recordset(%(heads)s::json)
            AS (source text, run text, label text, ancestors text, writes text, reads text),
        unnest(%(bodies)s::bytea[])
    ) WITH ORDINALITY AS given (source, run, label, ancestors, writes, reads, body, nth)
    RETURNING number, writes, reads
), names AS (INSERT INTO lineage_names SELECT its.* FROM event, {names_of("event")})
SELECT added FROM place
"""
_LEAD = f"""
UPDATE lineage_sender SET holder = %(holder)s, held_until = {LEASE_END}, wanted_until = '-infinity'
WHERE (held_until <= now() OR holder = %(holder)s) AND NOT (%(follow)s AND wanted_until > now()) AND {IS_OUR_VERSION}
RETURNING holder
"""
_ASK_FOR_THE_LEASE = "UPDATE lineage_sender SET wanted_until = now() + interval '2 seconds'"
_STATE = """
SELECT added - removed AS waiting, health, holder, ceil(extract(epoch FROM now()) * 1000)::bigint AS now
FROM lineage_intake, lineage_sender
"""
_SURVEY = """
SELECT added - removed AS waiting, added_bytes - removed_bytes AS bytes, added_counted - removed_counted AS counted,
    health, last_error, lost, extract(epoch FROM now() - lost_at)::float8 AS lost_seconds,
    (SELECT count(*) FROM lineage_refused) AS refused,
    (SELECT extract(epoch FROM now() - written_at)::float8 FROM lineage_waiting ORDER BY number LIMIT 1) AS oldest
FROM lineage_intake, lineage_sender
"""
# About a megabyte of events at a time.
_KEPT = """
SELECT number, run, size, source, extract(epoch FROM written_at)::float8 AS written_at, body, {note} AS note FROM (
    SELECT *, sum(size) OVER (ORDER BY number) - size AS bytes_before
    FROM (SELECT * FROM {table} WHERE number > %(after)s ORDER BY number LIMIT 200) AS page
) AS page WHERE bytes_before < 1000000 ORDER BY number
"""


class PostgresStore:
    shown = "the gateway's database"

    def __init__(self, database: Database, megabytes: float) -> None:
        self._database = database
        self.limit_bytes = int(megabytes * MEGABYTE)
        self._replica = Replica()
        self._next_bid = Deadline(0)  # so that a replica does not ask again with each event that it adds

    def add(self, event: Event, source: str = "") -> None:
        self.add_together([(event, source)])

    def add_together(self, events: Sequence[tuple[Event, str]]) -> None:
        """All or none, in one commit. Each comes with its source."""
        bodies = [event.text.encode() for event, _ in events]
        added = self._database.run(
            _ADD,
            count=len(events),
            size=sum(map(len, bodies)),
            counted=sum(Entry(0, "", len(body)).counted_bytes for body in bodies),
            limit=self.limit_bytes,
            heads=json.dumps([_head(event, source) for event, source in events]),
            bodies=bodies,
        )
        if not added:
            self._database.check_version()
            raise OutboxFullError(
                f"The outbox in {self.shown} is full ({self.limit_bytes / MEGABYTE:g} MB). "
                "See why events wait with `lineage-auth status`, or raise outboxLimit."
            )
        self._replica.last_added = added[0].added

    def lead(self, *, follow: bool = False) -> PostgresTerm:
        """A sender that follows gives way to one that does not, and leaves the lease where it is during a pause."""
        if not (self._replica.has_a_term or self._next_bid.left()):
            state = self._state()
            sits_out_a_pause = follow and decode(Health, state.health).is_paused(state.now)
            if not sits_out_a_pause and self._database.run(_LEAD, holder=self._replica.name, follow=follow):
                return PostgresTerm(self._database, self._replica, self.limit_bytes, follow=follow)
            self._database.check_version()
            if follow:
                self._next_bid = Deadline(0.25)
            else:
                self._database.run(_ASK_FOR_THE_LEASE)
        raise LockedError(f"Another process is sending from {self.shown}. If it is stuck, stop it.")

    def is_the_sender(self) -> bool:
        """Whether this process holds the lease, or was the last to."""
        return bool(self._state().holder == self._replica.name)

    def waits_for_the_backend(self) -> bool:
        """Whether events wait because of an outage."""
        state = self._state()
        health = decode(Health, state.health)
        return bool(state.waiting) and health.seems_down and not health.pause_asked

    def may_hold_events(self) -> bool:
        return bool(self._next_bid.left() or self._state().waiting)

    def health(self) -> Health:
        return decode(Health, self._state().health)

    def survey(self) -> Survey:
        [row] = self._database.run(_SURVEY)
        found = Survey(refused=row.refused, health=decode(Health, row.health), lost_seconds=row.lost_seconds)
        if row.oldest is not None:
            found.waiting, found.bytes, found.counted_bytes = row.waiting, row.bytes, row.counted
            found.oldest_seconds = max(0, row.oldest)
        elif row.waiting:  # someone has deleted rows
            found.vanished, found.lost_seconds = row.waiting, 0
        found.lost = row.lost + found.vanished
        if found.waiting or found.refused or found.lost:
            found.last_error = row.last_error or None
        return found

    def kept(self, *, refused: bool) -> Iterator[Kept]:
        table, note = ("lineage_refused", "error") if refused else ("lineage_waiting", "coalesce(failure, '{}')")
        after = 0
        while page := self._database.run(_KEPT.format(table=table, note=note), after=after):
            for row in page:
                entry = Entry(row.number, row.run, row.size, row.source)
                error = row.note if refused else decode(Failure, row.note).error
                yield Kept(entry, refused, row.written_at, row.body.decode(), error)
            after = page[-1].number

    def delete_refused(self, entry: Entry) -> None:
        self._database.run("DELETE FROM lineage_refused WHERE number = %(number)s", number=entry.number)

    def _state(self) -> Any:
        return self._database.run(_STATE)[0]


def _head(event: Event, source: str) -> dict[str, str]:
    return {
        "source": source,
        "run": event.touches.run,
        "label": json.dumps([event.type, event.job, event.run_id]),
        "ancestors": " ".join(event.touches.ancestors),
        "writes": " ".join(event.touches.writes),
        "reads": " ".join(event.touches.reads),
    }
