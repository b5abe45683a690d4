"""The store in PostgreSQL: what every store must do, and what is particular to it."""

import contextlib
import itertools
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lineage_auth.core.errors import ConfigError
from lineage_auth.delivery import order
from lineage_auth.delivery.backlog.policy import Decision
from lineage_auth.delivery.backlog.store import LockedError, OutboxError, OutboxFullError
from lineage_auth.delivery.event import Event
from lineage_auth.delivery.reply.outcome import Verdict
from lineage_auth.delivery.stores.postgres import database, term, turns
from lineage_auth.gateway.upstream.database import SharedDatabase
from lineage_auth.settings.sources import FileSecret
from support import postgres
from support.processes import wait_for
from support.replicas import fill, store_of, stored
from support.store_suite import StoreSuite, settle


def accept(health, _):
    return Decision(Verdict.ACCEPTED, health)


def refuse(health, _):
    return Decision(Verdict.REFUSED, health, error="no")


def shown(events):
    return itertools.takewhile(bool, events)


def leading(store, **options):
    return contextlib.closing(store.lead(**options))


@pytest.fixture
def store(role, stack):
    store = stack.enter_context(store_of(role.url()))
    store.health()
    return store


@pytest.fixture
def always_looking_ahead(monkeypatch):
    monkeypatch.setattr(turns, "_SHARE_OF_TIME", float("inf"))


class TestAsEveryStore(StoreSuite):
    @pytest.fixture
    def store(self, open_store):
        self.another = lambda _: open_store()
        return open_store()


def test_replicas_that_start_together_make_the_tables_once(open_store, role):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda store: store.add(stored("job")), [open_store() for _ in range(6)]))
    assert open_store().survey().waiting == 6
    assert role.query("SELECT version FROM lineage_version") == "1"


def test_tables_from_a_newer_release_are_left_alone(store, role):
    store.add(stored("job"))
    role.query("UPDATE lineage_version SET version = 2")
    with store_of(role.url()) as started_later:
        for use in (lambda: store.add(stored("job")), store.lead, started_later.survey):
            with pytest.raises(ConfigError, match=r"from a newer release \(version 2\).*Upgrade"):
                use()
    assert role.query("SELECT added, holder FROM lineage_intake, lineage_sender") == "1|"


def test_the_tables_of_version_1_open(role):
    role.query(f"SET ROLE {role.name}; {Path(__file__).with_name('tables-1.sql').read_text()}")
    with store_of(role.url()) as store, leading(store) as lead:
        assert [kept.error for kept in store.kept(refused=True)] == ["no such tag"]
        assert list(lead.put_back()) == []
        entries = list(shown(lead.waiting()))
        assert [lead.read(entry).job for entry in entries] == ["refused", "failed"]
        assert (lead.failure(entries[1]).tries, lead.health().failures) == (1, 1)
        store.add(stored("new"))
        assert (store.survey().waiting, store.survey().refused) == (3, 0)


def test_any_text_comes_back_as_it_was(store):
    event = Event.of(
        '{ "job": {"name": "\\u0000\\ud800 %s \N{SNOWMAN}", "namespace": "\'"},\r\n "n": 1.10, "n": 1e999}'
    )
    store.add(event, "team-é")
    with leading(store) as lead:
        assert lead.read(next(lead.waiting())) == event


def test_events_that_are_added_together_keep_their_order_and_their_own_parts(store):
    events = [(stored(n, source=f"team-{n}", reads=[f"in-{n}"], writes=[f"out-{n}"]), f"team-{n}") for n in range(4)]
    store.add(*events[0])
    store.add_together(events[1:])
    with leading(store) as lead:
        entries = sorted(shown(lead.waiting()))
        assert [(lead.read(entry), entry.source) for entry in entries] == events
    assert [entry.number for entry in entries] == [1, 2, 3, 4]
    assert store.survey().bytes == sum(entry.size for entry in entries) == sum(len(event.text) for event, _ in events)


def test_events_that_do_not_fit_together_are_all_left_out(open_store):
    store = open_store(megabytes=1)
    with pytest.raises(OutboxFullError):
        store.add_together([(stored(n, padding="x" * 400_000), "") for n in range(3)])
    assert store.survey().waiting == 0


def test_verdicts_that_are_settled_together_are_all_recorded_by_the_end(store, role):
    store.add_together([(stored(n, f"run-{n}", writes=["shared", f"own-{n}"]), "") for n in (0, 1, 2, 3, 4, 0)])
    with leading(store) as lead:
        entries = list(shown(lead.waiting()))
        with lead.settling_together():
            lead.settle(entries[0], refuse)
            lead.settle(entries[1], accept)
            assert list(shown(lead.waiting())) == entries[2:]
            lead.settle(entries[2], accept)
            settle(lead, entries[3], 503)
            lead.settle(entries[4], accept)
            lead.settle(entries[5], accept, ends_run=True)
        assert (store.survey().waiting, store.survey().bytes, store.health()) == (1, entries[3].size, lead.health())
    assert role.query("SELECT DISTINCT number FROM lineage_names") == "4"
    assert role.query("SELECT number, run_has_ended FROM lineage_refused") == "1|t"


def test_no_event_is_missed_while_several_add(open_store):
    def add(store):
        for _ in range(50):
            store.add(stored("job"))

    with leading(open_store(), follow=True) as lead, ThreadPoolExecutor(4) as pool:
        adding, events, numbers = [pool.submit(add, open_store()) for _ in range(4)], lead.waiting(), []
        while not all(each.done() for each in adding):
            numbers += [entry.number for entry in shown(events)]
        wait_for(lambda: numbers.extend(entry.number for entry in shown(events)) or len(numbers) >= 200)
    assert numbers == list(range(1, 201))


def test_a_sender_whose_lease_ran_out_can_neither_read_nor_settle(open_store, role, monkeypatch):
    monkeypatch.setattr(term, "RENEWAL_SECONDS", 600)
    first, second = open_store(), open_store()
    first.add(stored("job"))
    with leading(first) as old:
        entry = next(old.waiting())
        role.query("UPDATE lineage_sender SET held_until = now()")
        with pytest.raises(LockedError):
            old.read(entry)
        new = second.lead()
        with pytest.raises(LockedError):
            old.settle(entry, accept)
    with contextlib.closing(new):  # the old one's end has not freed the new one's lease
        assert new.read(entry).job == "job"
        assert (first.is_the_sender(), second.is_the_sender()) == (False, True)


def test_the_lease_is_renewed_while_the_sender_does_nothing(store, role, monkeypatch):
    monkeypatch.setattr(term, "RENEWAL_SECONDS", 0.05)
    with leading(store):
        role.query("UPDATE lineage_sender SET held_until = now()")
        wait_for(lambda: role.query("SELECT held_until > now() + interval '10 seconds' FROM lineage_sender") == "t")


def test_a_replica_gives_way_to_flush(open_store):
    replica, command = open_store(), open_store()
    replica.add(stored("job"))
    with leading(replica, follow=True) as lead:
        with pytest.raises(LockedError):
            command.lead()
        with pytest.raises(LockedError):
            lead.read(next(lead.waiting()))
    with pytest.raises(LockedError):
        replica.lead(follow=True)
    command.lead().close()


def test_the_lease_stays_where_it_is_during_a_pause(open_store):
    first, second = open_store(), open_store()
    first.add(stored("job"))
    with leading(first, follow=True) as lead:
        settle(lead, next(lead.waiting()), 503)
    with pytest.raises(LockedError):
        second.lead(follow=True)
    assert first.is_the_sender()


def test_a_verdict_that_a_crash_undoes_ends_the_term(stack):
    """Or else a START would be sent again after its COMPLETE."""
    server = stack.enter_context(postgres.serve("wal_writer_delay=10s", "wal_writer_flush_after=1GB"))
    store = stack.enter_context(store_of(server.new_role().url()))
    for kind in ("START", "COMPLETE"):
        store.add(stored("job", "run", kind))
    with leading(store) as lead:
        start, complete = shown(lead.waiting())
        lead.settle(start, accept)
        server.crash()
        server.start()
        with contextlib.suppress(OutboxError):
            store.health()  # another thread is the one that meets the broken connection
        assert store.survey().waiting == 2
        with pytest.raises(LockedError):
            lead.read(complete)
    with leading(store) as lead:
        assert list(shown(lead.waiting())) == [start, complete]


@pytest.mark.parametrize("jobs", [1, 1000])
def test_another_sources_unrelated_event_is_shown_at_once(open_store, role, jobs):
    store = open_store()
    store.add(stored("first"), "team-a")
    fill(role, 5000, jobs)
    store.add(stored("last", writes=["sales"]), "team-a")
    for _ in range(20):
        store.add(stored("related", source="team-b", reads=["sales"]), "team-b")
    store.add(stored("unrelated", source="team-b"), "team-b")
    with leading(store) as lead:
        numbers = [entry.number for entry in shown(lead.waiting())]
    assert numbers == [1, 5023, *range(2, 5023)]


@pytest.mark.parametrize("seed", range(5))
def test_each_event_is_shown_once_and_after_all_related_ones(store, role, seed, always_looking_ahead):
    chance, events = random.Random(seed), {}

    def add():
        source, tables = chance.choice("aaaabcd"), [str(chance.randrange(150)) for _ in range(3)]
        event = stored(chance.randrange(20), source=source, reads=tables[:2], writes=tables[2:])
        events[len(events) + 1] = event
        store.add(event, source)

    for _ in range(150):
        add()
    numbers = []
    with leading(store, follow=True) as lead:
        for entry in lead.waiting():
            if entry:
                numbers.append(entry.number)
                assert lead.touches(entry) == events[entry.number].touches
                lead.settle(entry, chance.choice([accept, refuse])) if chance.random() < 0.8 else None
            if len(events) < 250:
                add()
            elif len(numbers) >= 250 and not entry:
                break
    assert sorted(numbers) == list(events) != numbers
    for first, second in itertools.combinations(numbers, 2):
        assert first < second or not order.related(events[first].touches, events[second].touches)
    assert role.query("SELECT count(DISTINCT number) FROM lineage_names") == str(store.survey().waiting)


def test_rows_that_someone_deletes_count_as_lost(store, role):
    store.add(stored("job"))
    role.query("TRUNCATE lineage_waiting")
    assert (store.survey().waiting, store.survey().vanished) == (0, 1)
    store.lead().close()
    assert (store.survey().lost, store.survey().vanished, store.may_hold_events()) == (1, 0, False)


def test_refused_events_stay_within_the_limit(role, caplog):
    with store_of(role.url(), megabytes=1) as store, leading(store, follow=True) as lead:
        events = filter(None, lead.waiting())
        for number in range(4):
            store.add(stored(number, padding="x" * 300_000))
            lead.settle(next(events), refuse)
        assert [kept.entry.number for kept in store.kept(refused=True)] == [2, 3, 4]
        assert store.survey().lost == 1 and "the oldest 1 were deleted" in caplog.text


def test_a_rotated_password_is_used_with_no_restart(role):
    Path("url").write_bytes(f"\ufeff{role.url()}\r\n".encode())
    with contextlib.closing(SharedDatabase(FileSecret("databaseFile", "url"), 1)) as shared:
        shared.store.add(stored("job"))
        role.query(f"ALTER ROLE {role.name} PASSWORD 'CANARY /@?'")
        Path("url").write_text(role.url().replace(role.password, "CANARY%20%2F%40%3F"))
        role.query(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = '{role.name}'")
        with pytest.raises(OutboxError):
            shared.store.health()
        assert shared.store.survey().waiting == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("postgresql://ROLE:CANARY@PLACE/postgres", "refused the login"),
        ("host=127.0.0.1 port=PORT user=ROLE password='CANARY 2' dbname=postgres", "refused the login"),
        ("postgresql://ROLE:CANARY@127.0.0.1:1/postgres", "Connection refused"),
        ("postgresql://ROLE:x@CANARY@PLACE/postgres", "percent-encoded"),
        ("postgresql://ROLE:1/CANARY@PLACE/postgres", "percent-encoded"),
        ("postgresql://ROLE:%CANARY@PLACE/postgres", "percent-encoded"),
        ("postgresql+psycopg2://ROLE:CANARY@PLACE/postgres", "Write postgresql://"),
        ("jdbc:postgresql://PLACE/postgres?password=CANARY", "Write postgresql://"),
        ("host=127.0.0.1 password=x CANARY", "Write postgresql://"),
        ("postgresql://localhost:CANARY", "Write postgresql://"),
        ("CANARY", "Write postgresql://"),
    ],
)
def test_an_error_names_the_cause_and_never_the_password(role, text, words, caplog):
    text = text.replace("ROLE", role.name).replace("PLACE", "127.0.0.1:PORT").replace("PORT", str(role.server.port))
    with pytest.raises(OutboxError, match=words) as raised, store_of(text) as store:
        store.health()
    assert "CANARY" not in str(raised.value) + caplog.text and raised.value.__context__ is None


def test_a_role_with_no_schema_is_told_so(role):
    role.query(f"DROP SCHEMA {role.name}")
    with pytest.raises(ConfigError, match="Give the role a schema of its own"), store_of(role.url()) as store:
        store.health()


def test_a_frozen_server_is_given_up_on(store, server, monkeypatch):
    monkeypatch.setattr(database, "ANSWER_SECONDS", 0.3)
    with server.frozen(), pytest.raises(OutboxError, match="cannot be used"):
        store.health()
    monkeypatch.undo()
    store.add(stored("job"))
