"""examples/deployment as real processes on loopback. Only addresses and paths differ from the example's files."""

import contextlib
import html
import re
import secrets
import shutil
import socketserver
import struct
import subprocess
import threading
from typing import NamedTuple

import requests

from support import marquez, nginx, pki, postgres, tools
from support.commands import COMMAND
from support.processes import free_port, listening, running, wait_for

EXAMPLE = tools.ROOT / "examples/deployment"
PASSWORD = secrets.token_hex(12)


class Deployment(NamedTuple):
    jobs_url: str
    people_url: str
    metrics_url: str
    ca: str
    backend: marquez.Marquez
    client_secrets: dict[str, str]
    replicas: "Replicas"

    def browser(self):
        session = requests.Session()
        session.trust_env, session.verify = False, self.ca
        return session

    def sign_in(self, browser, user):
        """Goes through Keycloak's login form, and gives the page at which that ends."""
        page = browser.get(self.people_url, timeout=120)
        for cookie in browser.cookies:
            cookie.secure = False  # as a browser treats loopback, where Keycloak has no TLS
        form = html.unescape(re.search(r'action="([^"]+)"', page.text)[1])
        return browser.post(form, {"username": user, "password": PASSWORD}, timeout=120)


class Replicas(contextlib.ExitStack):
    """Gateways on one port, each at its own loopback address, and a name server that lists them as Docker's does."""

    def __init__(self, config):
        super().__init__()
        self.listed, self.processes = [], {}
        self._config = config
        self.name_server = self.enter_context(socketserver.UDPServer(("127.0.0.1", 0), self._answer))
        threading.Thread(target=self.name_server.serve_forever, daemon=True).start()
        self.callback(self.name_server.shutdown)

    def start(self, address):
        config = self._config.with_name(f"{address}.yml")
        config.write_text(self._config.read_text().replace("0.0.0.0", address))
        log = config.with_suffix(".log")
        self.processes[address] = self.enter_context(running([COMMAND, "gateway", "--config", config], log))
        wait_for(lambda: "is listening" in log.read_text(), 60, "a replica")
        self.listed.append(address)

    def _answer(self, request, client, _):
        (query, connection), addresses = request, list(self.listed)
        header = query[:2] + struct.pack("!5H", 0x8180, 1, len(addresses), 0, 0)
        records = [struct.pack("!3HIH4B", 0xC00C, 1, 1, 1, 4, *map(int, each.split("."))) for each in addresses]
        connection.sendto(header + query[12:] + b"".join(records), client)


def copy_with_secrets(folder, client_secret):
    """A copy of the example, in which its script has made the secrets. Gives the copy, and its CA."""
    copy, authority = shutil.copytree(EXAMPLE, folder / "examples/deployment"), pki.Authority(folder)
    (folder / "client-secret").write_text(f"{client_secret}\r\n")
    subprocess.run(["./make-secrets.sh", *authority.issue("server"), folder / "client-secret"], cwd=copy, check=True)
    return copy, authority.cert


def add_people(realm, people_url):
    """The client `marquez`, whose secret it returns, and the users `reader` and `outsider`."""
    groups = {
        "name": "groups",
        "protocol": "openid-connect",
        "protocolMapper": "oidc-group-membership-mapper",
        "config": {"claim.name": "groups", "full.path": "false", "id.token.claim": "true"},
    }
    realm.admin("POST", "/groups", {"name": "lineage-readers"})
    for name, member_of in {"reader": ["lineage-readers"], "outsider": []}.items():
        user = {"username": name, "firstName": name, "lastName": name, "email": f"{name}@example.com"}
        login = {"enabled": True, "emailVerified": True, "credentials": [{"type": "password", "value": PASSWORD}]}
        realm.admin("POST", "/users", user | login | {"groups": member_of})
    login = {"standardFlowEnabled": True, "redirectUris": [f"{people_url}/oauth2/callback"]}
    return realm.client("marquez", serviceAccountsEnabled=False, protocolMappers=[groups], **login)


def first_start(database, copy):
    """What PostgreSQL's image does with the example's files."""
    database.query("postgres", "CREATE DATABASE marquez")
    variables = dict([(copy / "secrets/gateway-role.env").read_text().strip().split("=")])
    psql = database.command("marquez", "")[:-2]
    subprocess.run([*psql, "--set=ON_ERROR_STOP=1", "--file", copy / "gateway-database.sql"], env=variables, check=True)


@contextlib.contextmanager
def serve(folder, realm):
    jobs, replica, metrics, people, proxy = (free_port() for _ in range(5))
    people_url = f"https://127.0.0.1:{people}"
    client_secrets = {team: realm.client(team) for team in ("team-a", "team-b")}
    copy, ca = copy_with_secrets(folder, add_people(realm, people_url))
    program = tools.conda("oauth2-proxy", "oauth2-proxy=7.15") / "oauth2-proxy"

    with (
        marquez.serve() as backend,
        postgres.serve() as database,
        Replicas(copy / "gateway/gateway.yml") as replicas,
    ):
        first_start(database, copy)
        pinned = tools.conda("nginx-1.30", "nginx=1.30")
        stream = pinned.parent / "lib/nginx/modules/ngx_stream_module.so"
        here = {
            "listen 5080": f"listen 127.0.0.1:{jobs}",
            ":5080": f":{replica}",
            ":5081": f":{metrics}",
            "127.0.0.11": f"127.0.0.1:{replicas.name_server.server_address[1]}",
            "marquez-db:5432": f"127.0.0.1:{database.port}",
            "events {\n": f"load_module {stream}; events {{",  # nginx's image has it built in
            "0.0.0.0:4180": f"127.0.0.1:{proxy}",
            "listen 8443": f"listen 127.0.0.1:{people}",
            "oauth2-proxy:4180": f"127.0.0.1:{proxy}",
            "http://marquez:5000": backend.url,
            "http://marquez-web:3000": backend.url,  # which passes on all of the API
            "https://login.example.com/realms/data": realm.url,
            "https://marquez.example.com": people_url,
            "pid /tmp/nginx.pid;": "",
            "/run/secrets": copy / "secrets",
        }
        for name in (
            "gateway/gateway.yml",
            "secrets/gateway/database",
            "balancer.conf",
            "nginx.conf",
            "oauth2-proxy.cfg",
        ):
            replace_in(copy / name, here)
        for address in ("127.0.0.2", "127.0.0.3"):
            replicas.start(address)
        with (
            nginx.run(copy / "gateway", (copy / "balancer.conf").read_text(), jobs, pinned / "nginx"),
            running([program, "--config", copy / "oauth2-proxy.cfg"], folder / "oauth2-proxy.log", env={}) as process,
        ):
            wait_for(lambda: listening(proxy) or process.poll() is not None, 120, "oauth2-proxy")
            assert process.poll() is None, (folder / "oauth2-proxy.log").read_text()
            with nginx.run(folder, (copy / "nginx.conf").read_text(), people, pinned / "nginx"):
                urls = (f"https://127.0.0.1:{jobs}", people_url, f"http://127.0.0.2:{metrics}/metrics")
                yield Deployment(*urls, ca, backend, client_secrets, replicas)


def replace_in(path, changes):
    text = path.read_text()
    for old, new in changes.items():
        text = text.replace(old, str(new))
    path.write_text(text)
