"""Our transport and `send` beside the stock `http` transport, on loopback."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import requests
import yaml
from openlineage.client.serde import Serde

from benchmarks.report import Row
from support import tools
from support.commands import COMMAND
from support.events import client_for, run_event

# In a process of its own, and counting only, so that it takes little from what is measured.
RECEIVER = """
from lineage_auth.sandbox.server import Answer, Server
counts = []
def answer(request):
    counts.append(request.body.count(b'"eventType"'))
    return Answer(200, sum(counts) if request.method == "GET" else b"")
server = Server(answer)
print(server.url, flush=True)
server.serve_forever()
"""
# From a small parent, since a child's peak starts at its parent's size.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def rate(client, count=300):
    event, started = run_event(), time.perf_counter()
    for _ in range(count):
        client.emit(event)
    return count / (time.perf_counter() - started)


def rows():
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen([sys.executable, "-c", RECEIVER], stdout=subprocess.PIPE, text=True) as receiver,
    ):
        try:
            yield from _rows(Path(folder), receiver.stdout.readline().strip())
        finally:
            receiver.kill()


def _rows(folder, url):
    stock = {"type": "http", "url": url, "auth": {"type": "lineage_auth.ApiKeyTokenProvider", "apiKey": "example"}}
    clients = [client_for(stock | {"type": "lineage_auth.HttpTransport"}), client_for(stock)]
    ours, peer = map(statistics.median, zip(*[[rate(client) for client in clients] for _ in range(11)], strict=True))
    yield Row("events a second, our transport beside the stock one", ours, peer, "", at_least=1.2)

    (folder / "config.yml").write_text(yaml.safe_dump({"transport": stock}))

    def send(count):
        """Events a second, start-up included, and peak megabytes."""
        (folder / "events.jsonl").write_text((Serde.to_json(run_event()) + "\n") * count)
        command = [COMMAND, "send", "events.jsonl", "--config", "config.yml", "--batch-size", "500"]
        before, started = requests.get(url).json(), time.perf_counter()
        peak = subprocess.check_output([sys.executable, "-c", PEAK, *command], cwd=folder, env=tools.MACHINE_ENV)
        seconds = time.perf_counter() - started
        assert requests.get(url).json() - before == count
        return count / seconds, int(peak) / (1e6 if sys.platform == "darwin" else 1e3)

    large, small = send(200_000), send(20_000)
    yield Row("events a second, `send --batch-size 500` beside the stock client", small[0], peer, "", at_least=10)
    yield Row("peak memory of `send`, 200,000 events beside 20,000", large[1], small[1], "MB", at_most=1.2)
