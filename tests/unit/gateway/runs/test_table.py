"""The table of run ids."""

import contextlib
import sqlite3
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lineage_auth.core.errors import ConfigError
from lineage_auth.gateway.runs import table
from lineage_auth.gateway.runs.ids import key_of
from lineage_auth.gateway.runs.state_file import StateFile
from lineage_auth.gateway.runs.table import Run, Runs

DAY = 86400
ID = "0198c0de-00aa-7bbb-8ccc-0123456789ab"
KEY, OF_A, OF_B = key_of(ID), Run("a", "load\0\ud800"), Run("b", "load", is_renamed=True)


@pytest.fixture
def database():
    """Each call opens the same table anew, as another gateway would."""
    with contextlib.ExitStack() as stack:
        yield lambda: stack.enter_context(contextlib.closing(StateFile("runs.sqlite")))


def claim(runs, key, run):
    with runs.claiming({key: run}, ()) as known:
        return known[key]


def find(runs, *keys):
    with runs.claiming({}, keys) as known:
        return known


def test_the_first_claim_holds_for_every_gateway(database):
    assert claim(Runs(database()), KEY, OF_A) == OF_A
    assert claim(Runs(database()), KEY, OF_B) == OF_A


def test_of_claims_at_one_moment_one_wins(database):
    gateways, barrier = [Runs(database()) for _ in range(2)], threading.Barrier(4)

    def claim_each(caller):
        won = []
        for number in range(30):
            barrier.wait(60)
            won.append(claim(gateways[caller % 2], key_of(str(number)), Run(str(caller), "job")))
        return won

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(claim_each, range(4))
    assert others == [first] * 3


def test_more_ids_than_one_statement_takes(database):
    claims = {number.to_bytes(16, "big"): Run("a", str(number)) for number in range(250)}
    with Runs(database()).claiming(claims, [KEY]) as known:
        assert known == claims


def test_a_claim_that_is_refused_is_undone(database):
    runs = Runs(database())
    with pytest.raises(KeyError), runs.claiming({KEY: OF_A}, ()):
        raise KeyError
    assert find(runs, KEY) == {}
    assert claim(runs, KEY, OF_B) == OF_B


def test_the_latest_end_is_kept(database):
    runs = Runs(database())
    claim(runs, KEY, OF_A)
    for time in (1.5, 3.25, 2):
        runs.end([(KEY, time)])
    assert find(runs, KEY)[KEY].ended == 3.25


def test_ids_are_forgotten_a_few_at_a_time_90_days_after_their_last_event(database, clock):
    runs, old = Runs(database()), [key_of(str(number)) for number in range(table.FORGOTTEN_AT_ONCE + 1)]
    with runs.claiming(dict.fromkeys([*old, KEY], OF_A), ()):
        clock.time += 90 * DAY
    runs.forget_a_few()
    assert len(find(runs, *old)) == len(old)

    claim(runs, KEY, OF_A)
    clock.time += DAY
    runs.forget_a_few()
    assert len(find(runs, *old)) == 1
    runs.forget_a_few()
    assert find(runs, *old, KEY) == {KEY: OF_A}


@pytest.mark.parametrize(
    "spelling",
    [ID.upper(), "198c0de-aa-7bbb-8ccc-123456789ab", f"+{ID[1:]}", ID.replace("1", "\N{FULLWIDTH DIGIT ONE}")],
)
def test_each_spelling_that_java_reads_is_the_same_id(spelling):
    assert key_of(spelling) == uuid.UUID(ID).bytes


def test_an_id_that_is_no_uuid_is_the_uuid_that_marquez_shows_for_it():
    assert key_of("Run-1") == key_of("run-1") == key_of("5b746968-0d99-3015-9c65-3ddb9ff22ae7") != key_of("run-2")


VERSION_1 = f"""
CREATE TABLE lineage_runs (id BYTEA PRIMARY KEY, namespace BYTEA NOT NULL, name BYTEA NOT NULL,
    renamed BOOLEAN NOT NULL, last_day INTEGER NOT NULL, ended DOUBLE PRECISION);
CREATE INDEX lineage_runs_by_day ON lineage_runs (last_day);
INSERT INTO lineage_runs VALUES (x'{ID.replace("-", "")}', x'62', x'6c6f6164', 1, 20819, 1.5);
PRAGMA user_version = 1;
"""


def write_file(script):
    with contextlib.closing(sqlite3.connect("runs.sqlite")) as connection:
        connection.executescript(script)


def test_a_file_of_version_1_opens():
    write_file(VERSION_1)
    assert claim(Runs(StateFile("runs.sqlite")), KEY, OF_A) == OF_B._replace(ended=1.5)


def test_a_file_of_a_newer_release_is_left_alone():
    write_file("PRAGMA user_version = 2")
    before = Path("runs.sqlite").read_bytes()
    with pytest.raises(ConfigError, match="from a newer release"):
        StateFile("runs.sqlite")
    assert Path("runs.sqlite").read_bytes() == before


@pytest.mark.parametrize("path", ["notes.txt/runs.sqlite", "notes.txt", "."])
def test_without_a_usable_file_the_table_is_in_memory(path, caplog):
    Path("notes.txt").write_text("not a database, " * 100)
    runs = Runs(StateFile(path))
    assert [claim(runs, KEY, run) for run in (OF_A, OF_B)] == [OF_A, OF_A]
    assert "kept in memory" in caplog.text and "Set stateFile" in caplog.text
    assert Path("notes.txt").read_text() == "not a database, " * 100


def test_by_default_the_file_is_private_and_in_the_state_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    StateFile(None).close()
    assert (tmp_path / "lineage-auth/gateway-runs.sqlite").stat().st_mode & 0o777 == 0o600
