"""The table of run ids in a SQLite file, for a gateway with no `database`."""

import contextlib
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path

from lineage_auth.core.errors import ConfigError, UnavailableError, log
from lineage_auth.core.text import printable
from lineage_auth.delivery import destination
from lineage_auth.gateway.runs.table import SCHEMA, Execute

VERSION = 1  # kept in SQLite's `user_version`
_LOCK_SECONDS = 2  # another gateway may share the file


class StateFile:
    """With no `path`, it is in the user's state folder. If the file cannot be written, the table is in memory."""

    def __init__(self, path: str | None) -> None:
        self._lock = threading.Lock()
        try:
            self._connection = _connect(_made_private(Path(path) if path else _default_path()))
        except (OSError, sqlite3.Error) as error:
            log.warning(
                "The file of run ids cannot be written (%s). They are kept in memory, and a restart forgets them. "
                "Set stateFile to a path that this user may write.",
                printable(error),
            )
            self._connection = _connect(":memory:")

    @contextlib.contextmanager
    def transaction(self) -> Iterator[Execute]:
        try:
            with self._lock, self._connection as connection:
                connection.execute("BEGIN IMMEDIATE")
                yield lambda statement, parameters: connection.execute(statement, parameters).fetchall()
        except sqlite3.Error as error:
            raise UnavailableError(f"The file of run ids cannot be used: {error}. Check stateFile's disk.") from None

    def close(self) -> None:
        self._connection.close()


def _default_path() -> Path:
    if folder := destination.root():
        return Path(folder, "gateway-runs.sqlite")
    raise OSError("this user has no home")


def _made_private(path: Path) -> str:
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    path.touch(0o600)
    return str(path.absolute())


def _connect(path: str) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=_LOCK_SECONDS, isolation_level=None, check_same_thread=False)
    [(version,)] = connection.execute("PRAGMA user_version")
    if version > VERSION:
        connection.close()
        raise ConfigError(f"{printable(path)} is from a newer release. Upgrade lineage-auth, or change stateFile.")
    # A commit then waits for no disk. A power cut can forget the last ids, but cannot damage the file.
    for statement in ("PRAGMA journal_mode = WAL", "PRAGMA synchronous = NORMAL", *SCHEMA):
        connection.execute(statement)
    connection.execute(f"PRAGMA user_version = {VERSION}")
    return connection
