"""Which job each run id belongs to, and when its run ended. The same statements serve SQLite and PostgreSQL."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple, Protocol

from lineage_auth.core import clock

KEPT_DAYS = 90
FORGOTTEN_AT_ONCE = 100  # so that no request waits for it
_IDS_IN_A_STATEMENT = 100  # SQLite limits a statement's parameters

# A stored format. Names are bytes, since PostgreSQL's text cannot hold every name.
SCHEMA = (
    "CREATE TABLE IF NOT EXISTS lineage_runs (id BYTEA PRIMARY KEY, namespace BYTEA NOT NULL, name BYTEA NOT NULL, "
    "renamed BOOLEAN NOT NULL, last_day INTEGER NOT NULL, ended DOUBLE PRECISION)",
    "CREATE INDEX IF NOT EXISTS lineage_runs_by_day ON lineage_runs (last_day)",
)
_CLAIM = (
    "INSERT INTO lineage_runs (id, namespace, name, renamed, last_day) VALUES {} ON CONFLICT (id) "
    "DO UPDATE SET last_day = excluded.last_day WHERE lineage_runs.last_day < excluded.last_day"
)
_FIND = "SELECT id, namespace, name, renamed, ended FROM lineage_runs WHERE id IN ({})"
_END = "UPDATE lineage_runs SET ended = ? WHERE id = ? AND (ended IS NULL OR ended < ?)"
_FORGET = (
    "DELETE FROM lineage_runs WHERE last_day < ? AND id IN (SELECT id FROM lineage_runs WHERE last_day < ? LIMIT ?)"
)

# Runs a statement, in which each `?` is a parameter. It gives the rows, if there are any.
Execute = Callable[[str, Sequence[Any]], Sequence[Sequence[Any]]]


class Database(Protocol):
    """It holds the tables of `SCHEMA`. Any thread may use it."""

    def transaction(self) -> AbstractContextManager[Execute]:
        """An exception in the block rolls it back. The database's own failure is an `UnavailableError`."""


class Run(NamedTuple):
    """The job that first used an id, and the `eventTime` of the run's end."""

    namespace: str
    name: str
    is_renamed: bool = False  # Marquez stores the job under another name
    ended: float | None = None


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database

    @contextmanager
    def claiming(self, claims: Mapping[bytes, Run], others: Collection[bytes]) -> Iterator[dict[bytes, Run]]:
        """Claims those ids that are free, and gives what is then known of `claims` and `others`.

        If the block raises, nothing is claimed. Another claim of the same id waits for the block's end.
        """
        rows = [
            (run_id, _as_bytes(run.namespace), _as_bytes(run.name), run.is_renamed, _today())
            for run_id, run in sorted(claims.items())  # in one order, so that two replicas cannot deadlock
        ]
        with self._database.transaction() as execute:
            _for_each(execute, _CLAIM, rows)
            found = _for_each(execute, _FIND, [(run_id,) for run_id in {*claims, *others}])
            yield {
                run_id: Run(_as_text(namespace), _as_text(name), bool(is_renamed), ended)
                for run_id, namespace, name, is_renamed, ended in found
            }

    def end(self, times: Iterable[tuple[bytes, float]]) -> None:
        with self._database.transaction() as execute:
            for run_id, time in sorted(times):
                execute(_END, (time, run_id, time))

    def forget_a_few(self) -> None:
        first_day = _today() - KEPT_DAYS
        with self._database.transaction() as execute:
            execute(_FORGET, (first_day, first_day, FORGOTTEN_AT_ONCE))


def _for_each(execute: Execute, statement: str, rows: Sequence[Sequence[Any]]) -> list[Sequence[Any]]:
    """Runs `statement` with many of `rows` at a time in place of its `{}`."""
    found: list[Sequence[Any]] = []
    for start in range(0, len(rows), _IDS_IN_A_STATEMENT):
        some = rows[start : start + _IDS_IN_A_STATEMENT]
        places = ", ".join(f"({', '.join('?' * len(row))})" for row in some)
        found += execute(statement.format(places), [value for row in some for value in row])
    return found


def _today() -> int:
    """Time is kept in days, so that most of a run's events write nothing."""
    return int(clock.now() // 86400)


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _as_text(data: bytes) -> str:
    return data.decode(errors="surrogatepass")
