"""A gateway on loopback, the issuers and callers to try it with, and a backend that behaves as Marquez does."""

import contextlib
import gzip
import json
import re
import tempfile
import threading
import time
from pathlib import Path

import jwt
import requests
import yaml
from cryptography.hazmat.primitives.asymmetric import ec
from jwt.utils import base64url_encode
from prometheus_client.parser import text_string_to_metric_families

from lineage_auth.gateway import admission
from lineage_auth.gateway.reloading import ConfigFiles
from lineage_auth.gateway.runs.state_file import StateFile
from lineage_auth.gateway.runs.table import Runs
from lineage_auth.gateway.server import GatewayServer
from lineage_auth.sandbox.server import Answer, Server
from support.commands import COMMAND
from support.processes import free_port, listening, running, wait_for
from support.tools import ROOT

AUDIENCE = "https://lineage.example.com"
ROUTE = "/api/v1/lineage"


class Signer:
    """An issuer's key, used without this package."""

    def __init__(self, iss, kid="key-1", key=None, algorithm="ES256"):
        self.iss, self.kid, self.algorithm = iss, kid, algorithm
        self.key = key or ec.generate_private_key(ec.SECP256R1())
        self.jwk = jwt.get_algorithm_by_name(algorithm).to_jwk(self.key.public_key(), as_dict=True) | {"kid": kid}
        if self.jwk["kty"] == "EC":  # old PyJWT drops a coordinate's leading zeros, and then refuses its own JWK
            point, size = self.key.public_key().public_numbers(), (self.key.key_size + 7) // 8
            for name in ("x", "y"):
                self.jwk[name] = base64url_encode(getattr(point, name).to_bytes(size, "big")).decode()

    def save(self, path):
        Path(path).write_text(json.dumps({"keys": [self.jwk]}))

    def claims(self, **changes):
        """A claim that is None is left out."""
        claims = {"iss": self.iss, "sub": "prod", "aud": AUDIENCE, "exp": int(time.time()) + 600, **changes}
        return {name: value for name, value in claims.items() if value is not None}

    def token(self, **changes):
        payload = json.dumps(self.claims(**changes)).encode()
        return jwt.api_jws.encode(payload, self.key, self.algorithm, {"kid": self.kid} if self.kid else {})


class Marquez(Server):
    """Takes one event a request, on one route, with no auth. `script` holds answers to give first."""

    def __init__(self, port=0):
        super().__init__(self._answer, port)
        self.requests, self.events, self.script = [], [], []

    def _answer(self, request):
        self.requests.append(request)
        step = self.script.pop(0) if self.script else None
        if answer := step(request) if callable(step) else step:
            return answer
        if request.path != ROUTE:
            return Answer(404)
        if request.method != "POST":
            return Answer(400)
        body = gzip.decompress(request.body) if request.headers["Content-Encoding"] == "gzip" else request.body
        event = json.loads(body)
        if isinstance(event, list) or b"\\u0000" in body:
            return Answer(500, {"code": 500, "message": "There was an error processing your request."})
        self.events.append(event)
        return Answer(201)


def event(namespace="team-a", name="job", **more):
    return {"eventType": "COMPLETE", "job": {"namespace": namespace, "name": str(name)}, **more}


def dataset(namespace, name="orders", **facets):
    return {"namespace": namespace, "name": name, "facets": facets}


def symlinks(*namespaces, name="orders"):
    return {"identifiers": [{"namespace": namespace, "name": name, "type": "TABLE"} for namespace in namespaces]}


class Caller:
    """Posts to the gateway on `port`."""

    def __init__(self, port, ca=None):
        self.port = port
        self.url = f"{'https' if ca else 'http'}://127.0.0.1:{port}"
        self._ca = ca or True

    def post(self, bearer, body=None, route=ROUTE, headers=None):
        """`body` is bytes, an iterator of bytes, or a value to write as JSON. By default it is a plain event."""
        body = event() if body is None else body
        data = json.dumps(body).encode() if isinstance(body, dict | list) else body
        headers = ({"Authorization": f"Bearer {bearer}"} if bearer else {}) | (headers or {})
        with requests.Session() as session:
            session.trust_env = False
            return session.post(self.url + route, data, headers=headers, verify=self._ca, timeout=60)


class InThread(Caller):
    def __init__(self, port, ca, server):
        super().__init__(port, ca)
        self.server = server

    def save(self, config):
        """Replaces the config file in one step. It keeps `listen` unless `config` has one."""
        write_config({"listen": f"127.0.0.1:{self.port}"} | config, "next.yml").replace("gateway.yml")


def example(name, port, backend_url):
    """A config of examples/gateway, on loopback and before `backend_url`."""
    config = yaml.safe_load((ROOT / "examples/gateway" / name).read_text())
    config["listen"] = f"127.0.0.1:{port}"
    config["transport"]["url"] = backend_url
    if "metricsListen" in config:
        config["metricsListen"] = f"127.0.0.1:{free_port()}"
    return config


def write_config(config, path="gateway.yml"):
    Path(path).write_text(yaml.safe_dump(config, sort_keys=False))
    return Path(path)


def policy_of(sources, **settings):
    """The snapshot of a config with `sources`, and an empty table of run ids."""
    sources = {name: {"apiKey": f"CANARY-{name}", **rules} for name, rules in sources.items()}
    transport = {"type": "lineage_auth.HttpTransport", "url": "http://127.0.0.1:1"}
    with tempfile.TemporaryDirectory() as folder:
        path = write_config({"sources": sources, "transport": transport, **settings}, Path(folder, "gateway.yml"))
        snapshot = ConfigFiles(path).load()
        runs = Runs(StateFile(f"{folder}/runs.sqlite"))  # which stays open when the folder is gone
    return snapshot, runs


def judge(sources, **settings):
    """A function that takes a body through the policy of a config with `sources`, as the first or a named one."""
    snapshot, runs = policy_of(sources, **settings)
    by_name = {source.name: source for source in snapshot.config.sources}

    def admit(body, source=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        return admission.admit(snapshot, runs, by_name[source or next(iter(sources))], data).events

    return admit


def texts(admitted):
    return [event.parcel.text for event in admitted if not event.stopped_as]


def drops(admitted):
    return [drop for event in admitted for drop in event.drops]


@contextlib.contextmanager
def in_a_thread(config, ca=None):
    """The gateway in this process, so that a test can move its clock and shorten its limits."""
    port = free_port()
    server = GatewayServer(write_config(config | {"listen": f"127.0.0.1:{port}"}).absolute())
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        wait_for(lambda: listening(port) or not thread.is_alive(), what="the gateway")
        yield InThread(port, ca, server)
    finally:
        server.stop()
        thread.join()


@contextlib.contextmanager
def as_a_command(path, port, log="gateway.log", **options):
    """`lineage-auth gateway` on the config at `path`, which listens on `port`. Gives the process."""
    with running([COMMAND, "gateway", "--config", path], log, **options) as process:
        wait_for(lambda: listening(port) or process.poll() is not None, 60, "the gateway")
        assert process.poll() is None, Path(log).read_text()
        yield process


def peak_megabytes(process):
    """The most memory that `process` has held so far. Linux only."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) / 1000


def metrics(config):
    """Each sample, by its short name and its sorted labels."""
    text = requests.get(f"http://{config['metricsListen']}/metrics").text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    return {(each.name.removeprefix("lineage_gateway_"), *sorted(each.labels.values())): each.value for each in samples}


def refusal(response):
    """The status and the code."""
    return response.status_code, response.json()["error"]["code"]


def message(response):
    return response.json()["error"]["message"]
