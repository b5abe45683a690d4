"""What the outbox costs a job, and how fast `flush` drains it, on loopback."""

import contextlib
import json
import logging
import shutil
import statistics
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import requests
from openlineage.client.serde import Serde

from benchmarks.measuring import receiver, run_command
from benchmarks.report import Row
from lineage_auth import UnavailableError
from lineage_auth.core import clock
from lineage_auth.delivery import destination, order
from lineage_auth.delivery.backlog.policy import Failure
from lineage_auth.delivery.backlog.store import Entry
from lineage_auth.delivery.event import Event, key_of
from lineage_auth.delivery.stores.folder import records
from lineage_auth.delivery.stores.folder.store import FolderStore
from lineage_auth.sandbox.server import Answer
from support import fakes, outboxes, recorded
from support.events import client_for, run_event


def transport(url, outbox=None):
    auth = {"type": "lineage_auth.ApiKeyTokenProvider", "apiKey": "example"}
    block = {"type": "lineage_auth.HttpTransport", "url": url, "auth": auth}
    return block | {"outbox": str(outbox)} if outbox else block


def texts(count, run_length=4, related=False):
    """Events in runs, one run after the other. Each run has a job of its own, unless they are `related`."""
    event = json.loads(Serde.to_json(run_event())) | {"inputs": [], "outputs": []}
    for number in range(count):
        event["run"]["runId"] = str(uuid.UUID(int=number // run_length))
        event["job"]["name"] = "job" if related else f"job-{number // run_length}"
        yield json.dumps(event), key_of(order.run_of(event))


def fill(path, count, **shape):
    """Writes the files directly, which is quicker than `emit`, and has the state counted from their names."""
    folder = FolderStore(str(path), megabytes=1024)
    folder.prepare()
    for number, (text, key) in enumerate(texts(count, **shape), 1):
        file = Path(folder.file_of(Entry(number, key, len(text))))
        if number == 1 or number % 1000 == 0:
            file.parent.mkdir()
        file.write_text(text)
    folder.state()
    return path


def seconds_of(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def emit_events(client, count):
    for _ in range(count):
        client.emit(run_event())


def healthy_row(folder, url):
    clients = [client_for(transport(url, folder / "healthy")), client_for(transport(url) | {"outbox": False})]
    ours, peer = medians(lambda client: 10 / seconds_of(emit_events, client, 10), clients, 7)
    return Row(
        "events a second to a backend that takes 50 ms, with a named outbox beside none", ours, peer, "", at_least=0.9
    )


def medians(measure, clients, rounds):
    """The clients take turns, so that a change in the machine's load meets them all."""
    return map(statistics.median, zip(*([measure(client) for client in clients] for _ in range(rounds)), strict=True))


def cpu_row(folder):
    def milliseconds(client):
        started = time.process_time()
        emit_events(client, 100)
        return (time.process_time() - started) * 10

    with receiver() as url:
        clients = [client_for(transport(url, folder / "cpu")), client_for(transport(url) | {"type": "http"})]
        ours, peer = medians(milliseconds, clients, 15)
    return Row("CPU for an emit with an outbox, beside the stock transport", ours, peer, "ms", at_most=1.4)


def write_only_row(folder, url):
    blocks = [transport(url, folder / "write-only") | {"writeOnly": True}, transport(url) | {"type": "http"}]
    ours, peer = medians(lambda client: seconds_of(client.emit, run_event()) * 1e3, [*map(client_for, blocks)], 51)
    name = "time that a `writeOnly` emit holds its caller, beside the stock transport at a backend that takes 50 ms"
    return Row(name, ours, peer, "ms", at_most=0.1)


def held_back_row(folder):
    """One run's first event always gets 500, and holds back all that waits."""
    with outboxes.FaultyBackend() as backend:
        backend.special = {"job-0": 500}
        paths = [fill(folder / f"held-{count}", count, run_length=count) for count in (100_000, 100)]
        clients = [client_for(transport(backend.url, path)) for path in paths]
        large, small = medians(lambda client: seconds_of(client.emit, outboxes.event("b1")) * 1e3, clients, 41)
        assert backend.accepted == ["b1"] * 82
    return Row("an emit with 100,000 events held back, beside 100", large, small, "ms", at_most=2)


def failed_row(folder):
    """As a firewall's page leaves them: each has failed while others got through, and none is due yet."""
    with outboxes.FaultyBackend() as backend:
        paths = [fill(folder / f"failed-{count}", count, run_length=1) for count in (10_000, 100)]
        for path in paths:
            hold = records.encode(Failure(held_at=clock.now_millis(), blamed=True)._asdict())
            for file in outboxes.files_in(path):
                file.with_suffix(".hold").write_bytes(hold)
        clients = [client_for(transport(backend.url, path)) for path in paths]
        large, small = medians(lambda client: seconds_of(client.emit, outboxes.event("b1")) * 1e3, clients, 41)
        assert backend.tried == ["b1"] * 82
    return Row("an emit behind 10,000 events that have failed, beside 100", large, small, "ms", at_most=2)


def outage_with_the_shortest_config(hanging):
    """The seconds that 600 emits and the exit take."""
    client, started = client_for(transport(hanging)), time.perf_counter()
    for _ in range(600):
        with contextlib.suppress(UnavailableError):
            client.emit(run_event())
    client.transport.close()
    seconds = time.perf_counter() - started
    assert len(list(Path(destination.root()).rglob("*.json"))) == 600
    shutil.rmtree(destination.root())
    return seconds


def pipeline_row(folder, url):
    """Real events of one Airflow, dbt and Spark pipeline, most of which must go one after the other."""
    events = recorded.texts("team_a") * 4
    outbox = FolderStore(str(folder / "pipeline"), megabytes=1024)
    for text in events:
        outbox.add(Event.of(text))
    (folder / "pipeline.jsonl").write_text("".join(f"{text}\n" for text in events))
    flush = run_command(folder / "pipeline.yml", transport(url, outbox.path), len(events), "flush")
    send = run_command(folder / "pipeline.yml", transport(url), len(events), "send", folder / "pipeline.jsonl")
    name = "events a second of one pipeline to a backend that takes 50 ms, `flush` beside `send`"
    return Row(name, flush.events_a_second, send.events_a_second, "", at_least=0.9)


def backlog_rows(folder):
    with outboxes.FaultyBackend() as backend:
        arrivals = []
        backend.usual = lambda: arrivals.append(time.perf_counter()) or Answer(503, b"", {"Retry-After": "300"})
        paths = [fill(folder / str(count), count) for count in (100_000, 100)]
        clients = [client_for(transport(backend.url, path)) for path in paths]
        event = run_event()

        def measure(path, client):
            outboxes.end_pause(path)
            started = time.perf_counter()
            client.emit(event)
            return (arrivals.pop() - started) * 1e3, seconds_of(client.emit, event) * 1e3

        rounds = [[measure(*pair) for pair in zip(paths, clients, strict=True)] for _ in range(21)]
        assert arrivals == []  # no emit during a pause made a request
    for index, name in ((1, "an emit during a pause"), (0, "time until catching up begins")):
        large, small = (statistics.median(times[index] for times in side) for side in zip(*rounds, strict=True))
        yield Row(f"{name}, with 100,000 events waiting beside 100", large, small, "ms", at_most=2)


def peak_of_flush(folder, count):
    with receiver() as url:
        block = transport(url, fill(folder / f"memory-{count}", count))
        return run_command(folder / "memory.yml", block, count, "flush", "--batch-size", 100).peak_megabytes


def seconds_of_one_lost_event(url):
    started = time.perf_counter()
    with contextlib.suppress(requests.RequestException):
        client_for(transport(url) | {"type": "http"}).emit(run_event())
    return time.perf_counter() - started


def rows():
    logging.disable(logging.WARNING)
    try:
        with tempfile.TemporaryDirectory() as folder, receiver(delay=0.05) as slow, fakes.raw_server() as hanging:
            yield from _rows(Path(folder), slow, f"http://{hanging}")
    finally:
        logging.disable(logging.NOTSET)


def _rows(folder, slow, hanging):
    yield healthy_row(folder, slow)
    yield cpu_row(folder)
    yield write_only_row(folder, slow)
    yield held_back_row(folder)
    yield failed_row(folder)
    client = client_for(transport(hanging, folder / "hanging"))
    all_emits = seconds_of(emit_events, client, 600)
    assert len(outboxes.files_in(folder / "hanging")) == 600
    with_the_exit = outage_with_the_shortest_config(hanging)
    flush = run_command(folder / "flush.yml", transport(slow, fill(folder / "flush", 2000)), 2000, "flush")
    yield from backlog_rows(folder)

    # The two peers spend nearly all their time waiting, so they run while memory is measured.
    (folder / "events.jsonl").write_text("".join(f"{text}\n" for text, _ in texts(2000)))
    with ThreadPoolExecutor() as pool:
        stock = pool.submit(seconds_of_one_lost_event, hanging)
        send = pool.submit(run_command, folder / "send.yml", transport(slow), 2000, "send", folder / "events.jsonl")
        large, small = peak_of_flush(folder, 200_000), peak_of_flush(folder, 20_000)

    name = "600 emits at a hanging backend, beside 600 times the stock transport's one"
    yield Row(name, all_emits, 600 * stock.result(), "s", at_most=0.0005)
    yield Row(
        "the same with the shortest config, and with the exit", with_the_exit, 600 * stock.result(), "s", at_most=0.001
    )
    name = "events a second of unrelated runs to a backend that takes 50 ms, `flush` beside `send`"
    yield Row(name, flush.events_a_second, send.result().events_a_second, "", at_least=6)
    yield pipeline_row(folder, slow)
    yield Row("peak memory of `flush`, 200,000 files beside 20,000", large, small, "MB", at_most=1.2)
