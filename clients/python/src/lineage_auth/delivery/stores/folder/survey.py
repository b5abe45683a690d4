"""Looks at an outbox without changing it: for `status`, `check` and the gateway's metrics."""

import contextlib
import os
import tempfile
from collections.abc import Iterator

from lineage_auth.core import clock
from lineage_auth.core.errors import ConfigError
from lineage_auth.core.text import printable
from lineage_auth.core.warnings import warn_once
from lineage_auth.delivery.backlog.policy import shown_error
from lineage_auth.delivery.backlog.store import LEAST_COUNTED, Entry, OutboxError, Survey
from lineage_auth.delivery.stores.folder import files, layout, locks, privacy, refused
from lineage_auth.delivery.stores.folder.folder import Folder
from lineage_auth.delivery.stores.folder.records import State

_IN_THE_ROOT = (layout.LOCK, layout.STATE, layout.WAITING, layout.REFUSED, "lost+found")
_CLOCK_TOLERANCE_SECONDS = 60


def survey(folder: Folder) -> Survey:
    """It takes no lock, so it neither waits for a writer nor makes a file."""
    found = Survey(refused=len(folder.refused()))
    with files.explained(folder.path):
        state = folder.read_state() or State()
        for entry, path in waiting_files(folder):
            found.waiting += 1
            found.bytes += entry.size
            found.counted_bytes += entry.counted_bytes
            if found.oldest_seconds is None:
                found.oldest_seconds = _age(path)
        if folder.read_state() == state:  # or else a sender has been at work during the count
            found.vanished = max(0, state.waiting - found.waiting)
    if found.waiting and found.oldest_seconds is None:
        found.oldest_seconds = 0
    found.health = state.health
    found.lost = state.lost + found.vanished
    if found.lost:
        found.lost_seconds = 0 if found.vanished else max(0, clock.now_millis() - state.lost_at) / 1000
    if found.waiting or found.refused or found.lost:
        found.last_error = shown_error(state.last_error) or None
    return found


def waiting_files(folder: Folder) -> Iterator[tuple[Entry, str]]:
    for entry in folder.waiting():
        yield entry, folder.file_of(entry)
    for entry in folder.unnumbered():
        yield entry, folder.path_of(layout.WAITING, layout.UNNUMBERED, layout.name_of(entry))


def refused_files(folder: Folder) -> Iterator[tuple[Entry, str]]:
    return ((entry, refused.file_of(folder, entry)) for entry in folder.refused())


def _age(path: str) -> float | None:
    with contextlib.suppress(FileNotFoundError):  # sent meanwhile
        if (age := clock.now() - os.path.getmtime(path)) >= -_CLOCK_TOLERANCE_SECONDS:
            return max(age, 0)
        warn_once("An event was written in the future, so its age is unknown. Check this machine's clock.")
    return None


def open_warning(folder: Folder) -> str | None:
    """Says so if other users can write to the folder."""
    with files.explained(folder.path):
        return privacy.open_warning(folder.path) if folder.exists() else None


def strangers_warning(folder: Folder, *, thorough: bool) -> str | None:
    """Names a file that is not the outbox's. Only a thorough search looks beyond the root."""
    with files.explained(folder.path):
        path = next(_strangers(folder, thorough), None)
    if path is None:
        return None
    return (
        f"The outbox {folder.shown} holds files that are not its own, such as {printable(path, 100)}. "
        "They are never sent or removed. Move them away, or set outbox to a folder of its own."
    )


def _strangers(folder: Folder, thorough: bool) -> Iterator[str]:
    yield from (name for name in layout.names_in(folder.path) if name not in _IN_THE_ROOT)
    if not thorough:
        return
    places = [layout.REFUSED]
    for name in layout.names_in(folder.path_of(layout.WAITING)):
        if layout.BUCKET_NAME.fullmatch(name) or name == layout.UNNUMBERED:
            places.append(os.path.join(layout.WAITING, name))
        elif name != layout.BOOKMARK:
            yield os.path.join(layout.WAITING, name)
    ours = (layout.EVENT_NAME, layout.BESIDE_AN_EVENT, layout.MARKER_NAME)
    for place in places:
        for name in layout.names_in(folder.path_of(place)):
            if not any(pattern.fullmatch(name) for pattern in ours):
                yield os.path.join(place, name)


def check_may_send_from(folder: Folder) -> None:
    try:
        privacy.check_owner(folder.path)
    except OutboxError as error:
        raise ConfigError(str(error)) from None


def check_usable(path: str) -> None:
    """Raises `ConfigError` if this user could not keep an outbox at `path`. It leaves nothing behind."""
    folder = Folder(path, megabytes=0)
    try:
        with files.explained(folder.path):
            if folder.exists():
                privacy.check_owner(folder.path)
                folder.read_state()
                _try_opening(folder)
        try_writing(folder)
    except OutboxError as error:
        raise ConfigError(str(error)) from None


def try_writing(folder: Folder) -> None:
    """Raises `OutboxError` if the disk would not take an event."""
    with files.explained(folder.path):
        _try_writing(_nearest_existing(folder.path))


def _try_opening(folder: Folder) -> None:
    if os.path.exists(folder.path_of(layout.LOCK)):
        folder.is_locked(locks.STATE_BYTE)
    for name in (layout.WAITING, layout.REFUSED):
        if os.path.lexists(folder.path_of(name)):
            _try_writing(folder.path_of(name))


def _try_writing(parent: str) -> None:
    with tempfile.TemporaryDirectory(prefix=".check-", dir=parent) as trial:
        path = os.path.join(trial, layout.LOCK)
        files.write(path, bytes(LEAST_COUNTED))
        if lock := locks.try_lock(path, locks.STATE_BYTE):
            lock.release()


def _nearest_existing(path: str) -> str:
    while not os.path.lexists(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return path
