"""Whether an outbox could keep the events of an outage."""

import os
from collections.abc import Iterator

from lineage_auth.core.errors import ConfigError
from lineage_auth.core.text import printable
from lineage_auth.delivery.backlog.store import OutboxError, Survey
from lineage_auth.delivery.callers import outbox as outboxes
from lineage_auth.delivery.config import TransportConfig
from lineage_auth.delivery.settings import OwnSettings
from lineage_auth.delivery.stores.folder import survey
from lineage_auth.delivery.stores.folder.store import FolderStore
from lineage_auth.diagnosis.report import Report
from lineage_auth.hosts import transports
from lineage_auth.hosts.config import HostConfig
from lineage_auth.settings import parsing
from lineage_auth.settings.spelling import fold

_LOSS_NOTICE_SECONDS = 7 * 24 * 3600  # the count stays for good, and a warning that cannot be ended gets ignored


def check_not_shared(found: HostConfig) -> None:
    owners: dict[str, str] = {}
    for name, transport in transports.sending_transports(found.transport):
        given = {fold(setting): value for setting, value in transport.items()}.get("outbox")
        outbox = transports.is_ours(transport) and parsing.parse(OwnSettings, {"outbox": given}, lambda _: None).outbox
        if not outbox:
            continue
        folder = os.path.realpath(outbox)
        if folder in owners:
            raise ConfigError(
                f"The transports {printable(owners[folder])} and {printable(name)} share the outbox "
                f"{printable(folder)}, so they would get in each other's way. Remove outbox, or give each its own."
            )
        owners[folder] = name


def check_where_events_wait(report: Report, config: TransportConfig) -> None:
    folder = _named(report, config) or _default(report, config)
    for *_, message in outboxes.other_default_folders(folder):
        report.warn(message)
    if folder is None:
        return
    for warning in filter(None, [survey.strangers_warning(folder, thorough=False), survey.open_warning(folder)]):
        report.warn(warning)
    troubles = list(_troubles(folder.shown, folder.survey()))
    for trouble in troubles:
        report.warn(trouble)
    if not troubles:
        report.ok(f"in an outage, events wait in {folder.shown}")


def _named(report: Report, config: TransportConfig) -> FolderStore | None:
    folder = outboxes.named_folder(config)
    if folder:
        survey.check_usable(folder.path)
        try:
            outboxes.check_may_use(folder, config)
        except OutboxError as error:
            report.warn(f"{error} Until then, jobs use the default outbox.")
            return None
    return folder


def _default(report: Report, config: TransportConfig) -> FolderStore | None:
    if not (config.outbox or config.has_default_outbox):
        report.ok("outbox is false, so an event that fails is not kept")
        return None
    try:
        folder = outboxes.default_folder(config)
        if folder is None:
            raise ConfigError(outboxes.NO_DEFAULT)
        survey.check_usable(folder.path)
    except ConfigError as error:
        report.warn(f"An outage would lose events. {error}")
        return None
    return folder


def _troubles(outbox: str, found: Survey) -> Iterator[str]:
    why = f" The last error was: {found.last_error}" if found.last_error else ""
    if found.waiting:
        yield (
            f"{found.waiting} event(s) wait in the outbox {outbox}, "
            f"the oldest for {found.oldest_seconds or 0:.0f} seconds. `lineage-auth flush` sends them.{why}"
        )
    if found.refused:
        yield (
            f"{found.refused} event(s) in the outbox {outbox} were refused. "
            "See why with `lineage-auth events --refused`, correct the cause, and run `lineage-auth flush --refused`."
        )
    if found.lost_seconds is not None and found.lost_seconds < _LOSS_NOTICE_SECONDS:
        yield (
            f"{found.lost} event(s) meant for the outbox {outbox} have been lost, the last of them "
            f"{found.lost_seconds:.0f} seconds ago. The job's log says why."
        )
