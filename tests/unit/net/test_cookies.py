"""A sticky load balancer's cookie goes back to it, as with the stock transport."""

import pytest
import requests

from lineage_auth.core.clock import Deadline
from lineage_auth.net.client import Client, secrets_in
from lineage_auth.sandbox.server import Answer
from lineage_auth.settings.groups import TlsConfig
from support import fakes
from support.events import client_for, run_event


def client_of(server, keeps_cookies=True):
    return Client(f"{server.url}/api/v1/lineage", TlsConfig({}), keeps_cookies=keeps_cookies)


def post(client, headers=None):
    return client.request("POST", headers or {}, b"{}", Deadline(30))


def setting(*cookies):
    return [Answer(200, headers={"Set-Cookie": cookie}) for cookie in cookies]


@pytest.mark.parametrize(
    ("cookies", "headers", "expected"),
    [
        (["lb=a"], {}, "lb=a"),
        (["lb=a; Path=/; HttpOnly", "lb=b; Path=/", "other=c; Path=/"], {}, "lb=b; other=c"),
        (["lb=a", "lb=; Max-Age=0"], {}, None),
        (["lb=a; Expires=Thu, 01 Jan 2015 00:00:00 GMT"], {}, None),
        (["lb=a; Secure"], {}, None),
        (["lb=a; Path=/other"], {}, None),
        (["lb=a; Domain=example.com"], {}, None),
        (["lb=a"], {"Cookie": "own=1"}, "own=1"),
    ],
)
def test_what_goes_back_is_what_a_session_sends(server, cookies, headers, expected):
    ours, session = client_of(server), requests.Session()
    for send in (lambda: post(ours, headers), lambda: session.post(ours.url, headers=headers)):
        server.script = setting(*cookies)
        for _ in range(len(cookies) + 2):
            send()
        assert server.requests[-1].headers["Cookie"] == expected


def test_the_transport_returns_it(server):
    server.script = setting("lb=a; Path=/")
    client = client_for({"type": "lineage_auth.HttpTransport", "url": server.url})
    for _ in range(2):
        client.emit(run_event())
    assert [request.headers["Cookie"] for request in server.requests] == [None, "lb=a"]


def test_no_other_client_gets_it(server):
    server.script = setting("lb=a; Path=/")
    post(client_of(server))
    with fakes.Scripted() as same_host:
        post(client_of(server))
        post(client_of(same_host))
        assert [server.requests[-1].headers["Cookie"], same_host.requests[-1].headers["Cookie"]] == [None, None]


def test_an_identity_providers_is_dropped(server):
    server.script = setting("session=a")
    client = client_of(server, keeps_cookies=False)
    post(client)
    assert "Cookie" not in post(client).request.headers


def test_each_value_is_hidden_if_it_is_echoed(server):
    server.script = setting("lb=CANARY+0123", "app=CANARY/4567==")
    client = client_of(server)
    sent = [post(client).request for _ in range(3)][-1]
    assert {"CANARY+0123", "CANARY/4567=="} <= {secret.reveal() for secret in secrets_in(sent)}
