"""Which folder a transport's events wait in, and what its calls do with it."""

import atexit
import contextlib
import os
from collections.abc import Iterator
from typing import NamedTuple

from requests import Response

from lineage_auth.core import process
from lineage_auth.core.clock import Deadline
from lineage_auth.core.errors import describe_bug, log
from lineage_auth.core.warnings import warn_once
from lineage_auth.delivery import destination
from lineage_auth.delivery.backlog.store import OutboxError
from lineage_auth.delivery.callers import job, job_end
from lineage_auth.delivery.callers.default_emit import DefaultEmit, DirectEmit
from lineage_auth.delivery.callers.default_folder import DefaultFolder
from lineage_auth.delivery.callers.emit import Emit
from lineage_auth.delivery.config import TransportConfig
from lineage_auth.delivery.event import Event
from lineage_auth.delivery.post.backend import Backend
from lineage_auth.delivery.stores.folder import survey
from lineage_auth.delivery.stores.folder.store import FolderStore

_A_FEW = 3
NO_DEFAULT = "There is no default outbox: this user has no home, or a part of the credential cannot be read."


class _Unclosed(dict[str, "Outbox"]):
    """For each folder, the latest transport that has used it since its `close`. Few hosts call that as they exit."""


class OtherFolder(NamedTuple):
    folder: FolderStore
    has_our_url: bool  # as after a static key has changed
    message: str


def named_folder(config: TransportConfig, deadline: Deadline | None = None) -> FolderStore | None:
    if not config.outbox:
        return None
    return FolderStore(config.outbox, config.outbox_limit, destination.outbox_url(config), deadline=deadline)


def check_may_use(named: FolderStore, config: TransportConfig) -> None:
    if config.write_only:
        return
    if destination.needs_default_outbox(config):
        raise OutboxError("In Airflow's multi-team mode, a connId is another credential for each team. Remove outbox.")
    named.check_url(named.state_if_readable())


def default_folder(config: TransportConfig, deadline: Deadline | None = None) -> FolderStore | None:
    path = destination.default_folder(config) if config.outbox or config.has_default_outbox else None
    return DefaultFolder(path, config, deadline) if path else None


def other_default_folders(own: FolderStore | None) -> Iterator[OtherFolder]:
    """Each of this user's in which events wait."""
    for folder in _default_folders():
        state = folder.state_if_readable()
        if state.waiting and not (own and own.path == folder.path):
            message = (
                f"{state.waiting} event(s) for {state.url or 'an unknown URL'} wait in {folder.shown}, "
                "the default outbox of another config or credential. If they are for this one's account, "
                f"send them with `lineage-auth flush --outbox {folder.shown}`."
            )
            yield OtherFolder(folder, bool(own and own.url and own.url == state.url), message)


class Outbox:
    """The transport's way to its backend. Making one does no I/O."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._config = backend.config
        self._is_first_emit = True

    def emit(self, text: str, deadline: Deadline) -> Response | None:
        """The backend's answer, or None if the event waits."""
        named = self._named(deadline)
        if named and self._config.write_only:
            _write_only(named, text)
            return None
        folder = named or self._default_in_trouble(deadline)
        is_first, self._is_first_emit = self._is_first_emit, False
        if is_first:
            _look_around(folder, is_named=bool(named))
        if named:
            return Emit(self._backend, deadline, text).run(self._closing_at_exit(named))
        if folder and _has_trouble(folder):
            return DefaultEmit(self._backend, deadline, text).run(self._closing_at_exit(folder))
        emit = DirectEmit(self._backend, deadline, text, lambda: self._default_now(folder, deadline))
        return emit.run_directly(is_first=is_first)

    def record_loss(self, reason: str) -> None:
        deadline = Deadline(self._config.deadline)
        if folder := self._named(deadline) or default_folder(self._config, deadline):
            with contextlib.suppress(OutboxError):
                folder.prepare()
            folder.record_loss(reason)

    def close(self, timeout: float = -1) -> bool:
        """True if no event remains."""
        deadline = Deadline(min(timeout, self._config.deadline) if timeout >= 0 else self._config.deadline)
        folder = self._to_send_from(deadline)
        if folder is None:
            return True
        is_done = job_end.close(self._backend, folder, deadline)
        if not job.own_events(folder):  # or else the exit gives them their last chance
            process.shared(_Unclosed).pop(folder.path, None)
        return is_done

    def end_task(self, seconds: float, started_at: float) -> bool:
        deadline = Deadline(seconds)
        folder = self._to_send_from(deadline)
        return not folder or job_end.end_task(self._backend, folder, deadline, started_at)

    def _to_send_from(self, deadline: Deadline) -> FolderStore | None:
        if named := self._named(deadline):
            if self._config.write_only:
                with contextlib.suppress(OutboxError):
                    named.catch_up_on_losses()
                return None
            return named
        if self not in process.shared(_Unclosed).values():
            return self._default_in_trouble(deadline)
        folder = default_folder(self._config, deadline)
        with contextlib.suppress(OutboxError):
            if folder:
                folder.catch_up_on_losses()
        return folder if folder and folder.exists() else None

    def _default_in_trouble(self, deadline: Deadline) -> FolderStore | None:
        """Our default folder, unless all are well. A look at a few is quicker than working out which one is ours."""
        folders = _default_folders()
        is_needed = len(folders) > _A_FEW or any(map(_has_trouble, folders))
        return default_folder(self._config, deadline) if is_needed else None

    def _named(self, deadline: Deadline) -> FolderStore | None:
        """None if the config names no folder that it may use."""
        folder = named_folder(self._config, deadline)
        try:
            if folder:
                check_may_use(folder, self._config)
        except OutboxError as error:
            warn_once(f"{error} Until then, this job uses the default outbox.")
            return None
        return folder

    def _default_now(self, known: FolderStore | None, deadline: Deadline) -> FolderStore | None:
        folder = known or default_folder(self._config, deadline)
        return self._closing_at_exit(folder) if folder else None

    def _closing_at_exit(self, folder: FolderStore) -> FolderStore:
        process.shared(_Unclosed)[folder.path] = self
        return folder


def _default_folders() -> list[FolderStore]:
    with contextlib.suppress(OSError):
        if root := destination.root():
            return [FolderStore(os.path.join(root, name), 0) for name in os.listdir(root)]
    return []


def _has_trouble(folder: FolderStore) -> bool:
    state = folder.state_if_readable()
    return bool(state.waiting_bytes or state.health.seems_down or (state.next and folder.unnumbered()))


def _look_around(folder: FolderStore | None, *, is_named: bool) -> None:
    if folder:
        with contextlib.suppress(OutboxError):
            if is_named and (warning := survey.strangers_warning(folder, thorough=False)):
                warn_once(warning)
        for other in other_default_folders(folder):
            if other.has_our_url:
                warn_once(other.message)


def _write_only(folder: FolderStore, text: str) -> None:
    try:
        folder.add(Event.of(text))
    except OutboxError as error:
        reason = f"The event is lost, since writeOnly sends nothing. {error}"
        folder.record_loss(reason)
        raise OutboxError(reason) from None


@atexit.register
def _close_at_exit() -> None:
    for outbox in list(process.shared(_Unclosed).values()):
        try:
            outbox.close()
        except Exception as error:
            log.warning("HttpTransport: %s", describe_bug(error))
