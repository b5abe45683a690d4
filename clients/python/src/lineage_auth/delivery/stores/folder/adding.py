"""Writes a new event into an outbox, with or without the state lock."""

import contextlib
import os
from collections.abc import Callable

from lineage_auth.core import clock, interrupts, process
from lineage_auth.delivery.backlog.policy import MINUTE, is_within
from lineage_auth.delivery.backlog.store import MEGABYTE, Entry, OutboxFullError
from lineage_auth.delivery.event import Event
from lineage_auth.delivery.order import Touches
from lineage_auth.delivery.stores.folder import files, layout, records
from lineage_auth.delivery.stores.folder.folder import Folder
from lineage_auth.delivery.stores.folder.records import State


class _SyncedBuckets(set[str]):
    """The buckets that this process knows to be on disk."""


def write(folder: Folder, event: Event) -> tuple[Entry, State]:
    """Puts the event behind all others, without syncing it. Also gives the state that it leaves."""
    data = event.text.encode()
    with folder.one_writer, folder.locked() as state:
        folder.check_url(state)
        give_numbers(folder, state)
        entry = Entry(state.next, event.touches.run, len(data))
        _make_room(folder, state, entry)
        if folder.url or (state.url and folder.is_empty()):
            state.url = folder.url
        entry = _write_draft(entry._replace(number=state.next), data, folder.file_of)
        write_names(folder, entry, event.touches)
        try:
            _move_in(folder, state, entry, folder.file_of(entry, "draft"))
        except OSError:
            files.remove(folder.file_of(entry, "draft"))
            raise
    return entry, state


def sync(folder: Folder, entry: Entry) -> None:
    """For an event that has to wait."""
    folder.note_left_waiting()
    bucket = os.path.dirname(folder.file_of(entry))
    with files.explained(folder.path):
        files.sync(folder.file_of(entry))
        files.sync(bucket)
        if bucket not in process.shared(_SyncedBuckets) or entry.number == 1:
            files.sync(folder.path_of(layout.WAITING))
            process.shared(_SyncedBuckets).add(bucket)
        files.sync(folder.path_of(layout.STATE))


def write_names(folder: Folder, entry: Entry, touches: Touches) -> None:
    """Beside a large event, so that choosing need not read it."""
    if entry.size > layout.LARGEST_WITHOUT_NAMES:
        with interrupts.ignoring_errors():
            files.write(folder.file_of(entry, "names"), records.encode_touches(touches))


def keep_unnumbered(folder: Folder, event: Event) -> None:
    """For when another process does not let go of the state lock. The next holder gives the event its number."""

    def file_of(entry: Entry, extension: str) -> str:
        return folder.path_of(layout.WAITING, layout.UNNUMBERED, layout.name_of(entry, extension))

    data, earlier, state = event.text.encode(), folder.unnumbered(), folder.state_if_readable()
    folder.check_url(state)
    entry = Entry(earlier[-1].number + 1 if earlier else 1, event.touches.run, len(data))
    _check_room(folder, state.waiting_bytes + sum(each.counted_bytes for each in [*earlier, entry]))
    with files.explained(folder.path):
        entry = _write_draft(entry, data, file_of)
        files.sync(file_of(entry, "draft"))
        os.rename(file_of(entry, "draft"), file_of(entry, "json"))
        files.sync(folder.path_of(layout.WAITING, layout.UNNUMBERED))
        files.sync(folder.path_of(layout.WAITING))


def give_numbers(folder: Folder, state: State) -> None:
    """To the events in `unnumbered/`. Call it under the state lock."""
    place = folder.path_of(layout.WAITING, layout.UNNUMBERED)
    if not os.access(place, os.F_OK):
        return
    # Listed twice: one listing during a write could show a later event without an earlier one.
    last = max(folder.unnumbered(), default=None)
    for found in folder.unnumbered():
        if last and found <= last:
            entry = found._replace(number=state.next)
            files.make_folder(os.path.dirname(folder.file_of(entry)))
            _move_in(folder, state, entry, os.path.join(place, layout.name_of(found)))
    files.remove_if_empty(place)


def _move_in(folder: Folder, state: State, entry: Entry, source: str) -> None:
    """In this order, a kill leaves `waiting_bytes` too high or `waiting` too low, and never the reverse."""
    state.next = entry.number + 1
    state.waiting_bytes += entry.counted_bytes
    folder.save(state)
    os.rename(source, folder.file_of(entry))
    state.waiting += 1
    folder.save(state)


def _write_draft(entry: Entry, data: bytes, file_of: Callable[[Entry, str], str]) -> Entry:
    """Under the first number that is free. One can be taken where there is no lock, or it holds on one node only."""
    while True:
        draft = file_of(entry, "draft")
        try:
            files.create(draft, data)
        except FileExistsError:
            if not os.path.lexists(draft):  # it is a file that stands in the way of a folder
                raise
        except OSError:
            with contextlib.suppress(OSError):
                os.unlink(draft)  # what fitted on a full disk
            raise
        else:
            if not os.access(file_of(entry, "json"), os.F_OK):
                return entry
            files.remove(draft)
        entry = entry._replace(number=entry.number + 1)


def _make_room(folder: Folder, state: State, entry: Entry) -> None:
    """Kills, and files deleted by hand, leave the count too high. Counting takes a while, so it is done seldom."""
    if state.waiting_bytes + entry.counted_bytes > folder.limit_bytes:
        if not is_within(state.counted_at, MINUTE, clock.now_millis()) or folder.is_empty():
            state.counted_at = clock.now_millis()
            folder.count_again(state)
        _check_room(folder, state.waiting_bytes + entry.counted_bytes)


def _check_room(folder: Folder, needed: int) -> None:
    if needed > folder.limit_bytes:
        raise OutboxFullError(
            f"The outbox {folder.shown} is full ({folder.limit_bytes / MEGABYTE:g} MB). "
            "Run `lineage-auth flush`, or raise outboxLimit."
        )
