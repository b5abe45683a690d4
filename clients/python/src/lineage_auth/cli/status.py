"""`lineage-auth status`."""

import json
import sys
from collections.abc import Iterator

import click

from lineage_auth.cli import stores, target
from lineage_auth.core.errors import ConfigError, log
from lineage_auth.delivery.backlog.store import LEAST_COUNTED, OutboxError, Store, Survey
from lineage_auth.delivery.callers import outbox
from lineage_auth.delivery.stores.folder import survey
from lineage_auth.delivery.stores.folder.files import DiskFullError
from lineage_auth.delivery.stores.folder.store import FolderStore


@click.command()
@target.config_option
@target.transport_option
@stores.outbox_option
@click.option(
    "--max-age",
    type=click.FloatRange(0),
    default=900,
    show_default=True,
    metavar="SECONDS",
    help="Fail if an event has waited for longer, or was lost within this time.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def status(path: str | None, name: str | None, folder: str | None, max_age: float, as_json: bool) -> None:
    """Say what waits in the outbox, or was refused or lost. Sends nothing."""
    store, is_default = stores.find(path, name, folder)
    problems = []
    if isinstance(store, FolderStore):
        problems += [*_problems_of_other_folders(store, max_age), *_problems_of_a_folder(store, is_default)]
    found = store.survey()
    problems += _problems(store, found, max_age)
    if as_json:
        target.print_data(_as_json(found, ok=not problems))
    else:
        target.print_data(_as_text(store, found))
    for problem in problems:
        click.echo(f"error: {problem}", err=True)
    sys.exit(1 if problems else 0)


def _problems_of_other_folders(own: FolderStore, max_age: float) -> Iterator[str]:
    """After a static key has changed, no job sends the old key's events, and no other alert would show them."""
    for other in outbox.other_default_folders(own):
        if other.has_our_url and _is_overdue(other.folder.survey(), max_age):
            yield other.message
        else:
            log.warning("%s", other.message)


def _problems_of_a_folder(folder: FolderStore, is_default: bool) -> Iterator[str]:
    try:
        survey.try_writing(folder)
        folder.check_url(folder.state_if_readable())
    except OutboxError as error:
        if folder.exists() or isinstance(error, DiskFullError):
            yield str(error)
            return
    if not (folder.exists() or is_default):
        raise ConfigError(
            f"The outbox {folder.shown} does not exist, or is not a folder. It is made by the first event. "
            "Check that this is the job's machine, mount and config."
        )


def _problems(store: Store, found: Survey, max_age: float) -> Iterator[str]:
    if _is_overdue(found, max_age):
        yield f"An event has waited for more than {max_age:g} seconds. Correct the cause, and run `lineage-auth flush`."
    if found.counted_bytes + LEAST_COUNTED > store.limit_bytes:
        yield "The outbox is full, so it takes no new event. Run `lineage-auth flush`, or raise outboxLimit."
    if found.refused:
        yield (
            f"{found.refused} event(s) were refused. See why with `lineage-auth events --refused`. "
            "Then add --delete, or correct the cause and run `lineage-auth flush --refused`."
        )
    if found.vanished:
        yield f"{found.vanished} event(s) vanished while they waited. Check that nothing cleans the folder."
    elif found.lost_seconds is not None and (found.lost_seconds <= max_age or not max_age):
        yield (
            f"{found.lost} event(s) have been lost, the last of them {found.lost_seconds:.0f} seconds ago. "
            "Look for the cause in the last error, and in the log of the job that ran then."
        )


def _is_overdue(found: Survey, max_age: float) -> bool:
    return found.oldest_seconds is not None and found.oldest_seconds >= max_age


def _as_json(found: Survey, *, ok: bool) -> str:
    report = {
        "ok": ok,
        "waiting": found.waiting,
        "refused": found.refused,
        "lost": found.lost,
        "bytes": found.bytes,
        "oldestSeconds": None if found.oldest_seconds is None else round(found.oldest_seconds, 3),
        "lastError": found.last_error,
    }
    return json.dumps(report | ({"passedOver": found.health.passed_over} if found.health.passed_over else {}))


def _as_text(store: Store, found: Survey) -> str:
    lines = [f"{store.shown}: {found.waiting} event(s) waiting, {found.refused} refused"]
    if found.oldest_seconds is not None:
        lines.append(f"oldest: {found.oldest_seconds:.0f} seconds")
        lines.append(f"size: {found.bytes:,} bytes, {found.counted_bytes / store.limit_bytes:.0%} of outboxLimit")
    if found.lost:
        lines.append(f"lost: {found.lost} event(s)")
    if found.health.passed_over:
        lines.append(f"passed over: {found.health.passed_over} event(s) that the backend has no use for")
    if found.last_error:
        lines.append(f"last error: {found.last_error}")
    return "\n".join(lines)
