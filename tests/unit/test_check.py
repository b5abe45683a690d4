"""`check` and `token`, and how the commands find their config."""

import json
import os
from pathlib import Path

import pytest
import yaml
from openlineage.client import OpenLineageClient

from lineage_auth.sandbox.server import Answer
from support import fakes, pki
from support.commands import run
from support.events import run_event
from support.processes import free_port

CLIENT, KEY = "ClientCredentialsTokenProvider", "ServiceKeyTokenProvider"


@pytest.fixture
def good(box):
    return {"type": "http", "url": box.url, "auth": box.auth[CLIENT]}


def check(transport=None, *arguments):
    """The exit code, and all that is not ok."""
    result = run("check", "--json", *arguments, transport=transport)
    report = json.loads(result.stdout)
    assert report["ok"] == (result.exit_code == 0)
    findings = [item for item in report["findings"] if item["status"] != "ok"]
    return result.exit_code, "\n".join("{status} {step} {transport}: {message}".format(**item) for item in findings)


@pytest.mark.parametrize("provider", [CLIENT, KEY, "AccessKeySecretKeyTokenProvider", "ApiKeyTokenProvider"])
def test_a_good_config(box, good, provider, monkeypatch):
    result = run("check", transport=good | {"auth": box.auth[provider]})
    assert [line.split()[:2] for line in result.stdout.splitlines()] == [
        ["ok", step] for step in ("config", "secret", "token", "backend")
    ]
    assert "openlineage.yml" in result.stdout
    assert "eyJ" not in result.output
    assert (result.exit_code, box.receiver.received, box.receiver.refusals) == (0, [], [])

    monkeypatch.setenv("OPENLINEAGE_NAMESPACE", "configured")
    assert check(None, "--send") == check(None, "--send", "--namespace", "given") == (0, "")
    assert [(item.event["eventType"], item.event["job"]["namespace"]) for item in box.receiver.received] == [
        ("OTHER", "configured"),
        ("OTHER", "given"),
    ]


@pytest.mark.parametrize(
    ("transport", "auth", "code", "words"),
    [
        ({"type": None}, {}, 2, "ignored, because transport.type is unset"),
        ({"type": "console"}, {}, 2, "has no HTTP transport"),
        ({"type": "lineage_auth.HTTPTransport"}, {}, 2, "transport.type lineage_auth.HTTPTransport does not load"),
        ({}, {"type": "lineage_auth.ClientCredentials"}, 2, "does not load"),
        ({}, {"type": "io.lineageauth.ClientCredentialsTokenProvider"}, 2, "does not load"),
        ({}, {"scopes": "a"}, 0, "warning config : The setting scopes is unknown, and ignored. Did you mean scope?"),
        ({"customHeaders": {}}, {}, 0, "Did you mean custom_headers?"),
        ({}, {"clientSecretFile": "/no/such"}, 2, "failed secret : clientSecretFile (/no/such) cannot be read"),
        ({}, {"clientSecretFile": None, "clientSecret": "CANARY"}, 1, "Check clientId and clientSecret"),
        ({"url": "{url}/team"}, {}, 0, "The path in url is dropped"),
        ({"url": "{url}/team/", "endpoint": "/in"}, {}, 0, "The path in url is dropped"),
        ({"custom_headers": {"X-BD-ApiKey": "CANARY"}}, {}, 0, "custom_headers holds a secret (X-BD-ApiKey)"),
        ({"custom_headers": {"X-Auth": "Bearer CANARY"}}, {}, 0, "custom_headers holds a secret"),
        ({"secretHeaders": {"X": {"env": "HOME"}}}, {}, 0, "The stock transport ignores secretHeaders"),
        ({"url": "http://127.0.0.1:{closed}"}, {}, 1, "failed backend"),
        ({"auth": {"type": "api_key", "apiKey": "CANARY"}}, {}, 0, "Spark injection"),
        *[
            ({name: value}, {}, 2, f"fails on this value of {name}")
            for name, value in [
                ("timeout", "5"),
                ("verify", "false"),
                ("compression", "GZIP"),
                ("auth", None),
                ("retry", {"totl": 1}),
            ]
        ],
        ({"url": "{url}/api/v1/lineage/"}, {}, 0, "already ends in the route"),
        ({"type": "composite", "transports": [{"type": "fiel"}]}, {}, 2, "fiel does not load"),
        ({"auth": {}}, {}, 0, "No credential is configured"),
    ],
)
def test_findings(good, transport, auth, code, words):
    if "url" in transport:
        transport = transport | {"url": transport["url"].format(url=good["url"], closed=free_port())}
    found = check(good | {"auth": good["auth"] | auth} | transport)
    assert found[0] == code
    assert words in found[1]


def test_no_config():
    code, found = check()
    assert (code, "No OpenLineage config was found. Give --config" in found) == (2, True)


@pytest.mark.parametrize(
    ("text", "words"),
    [("transport:\n  auth: {apiKey: CANARY: x}", "not valid YAML at line 2"), ("- CANARY", "mapping")],
)
def test_a_broken_file(text, words):
    Path("c.yml").write_text(text)
    code, found = check(None, "--config", "c.yml")
    assert (code, words in found) == (2, True)


def test_an_auth_block_beside_openlineage_url_is_named_as_ignored(box, monkeypatch):
    monkeypatch.setenv("OPENLINEAGE_URL", box.url)
    monkeypatch.setenv("OPENLINEAGE__TRANSPORT__AUTH__TYPE", f"lineage_auth.{KEY}")
    assert "is ignored, because transport.type is unset" in check()[1]


def test_a_world_readable_key(box, good):
    os.chmod(box.auth[KEY]["credentialFile"], 0o644)
    code, found = check(good | {"auth": box.auth[KEY]})
    assert (code, "world-readable. Run chmod 600" in found) == (0, True)


def test_a_revoked_secret_is_found_though_a_token_is_cached(box, good):
    assert run("token", transport=good).exit_code == 0
    box.issuer.client_secret = "rotated"
    assert check()[0] == 1


def test_an_untrusted_certificate(good, tmp_path):
    with pki.Authority(tmp_path).secure(fakes.Scripted()) as server:
        for transport in (good | {"url": server.url}, good | {"auth": good["auth"] | {"tokenEndpoint": server.url}}):
            code, found = check(transport)
            assert (code, "is not trusted" in found, "caCertPath" in found) == (1, True, True)


def test_a_clock_that_is_off(box, good, server):
    server.usual = Answer(200, {"access_token": "t"}, {"Date": "Mon, 01 Jan 2024 00:00:00 GMT"})
    assert "seconds ahead of the server's" in check(good | {"url": server.url, "auth": box.auth[KEY]})[1]
    assert "NTP" in check(good | {"auth": good["auth"] | {"tokenEndpoint": server.url}})[1]


def test_netrc_and_a_path_are_traps_of_the_stock_transport_only(good, monkeypatch):
    Path("netrc").write_text("default login a password CANARY")
    monkeypatch.setenv("NETRC", "netrc")
    assert ".netrc replaces the bearer" in check(good)[1]
    assert check(good | {"type": "lineage_auth.HttpTransport", "url": good["url"] + "/team"}) == (0, "")


def test_async_http_under_airflow(good, monkeypatch):
    assert check(good | {"type": "async_http"}) == (0, "")
    monkeypatch.setenv("AIRFLOW_HOME", "airflow")
    assert "async_http loses every task event" in check()[1]


def test_the_backends_refusal(box, good):
    code, found = check(good | {"auth": good["auth"] | {"audience": "other"}}, "--send")
    assert (code, "error.code: token_not_verified, error.message: Audience doesn't match" in found) == (1, True)


def test_composite(box, good):
    broken = good | {"auth": good["auth"] | {"clientId": "other"}}
    inner = {"type": "composite", "transports": [broken | {"name": "b"}, {"type": "console"}]}
    code, found = check({"type": "composite", "transports": {"inner": inner, "a": good}}, "--send")
    assert (code, found.startswith("failed token b: "), len(box.receiver.received)) == (1, True, 1)
    assert "--transport one of: a, b" in run("token").stderr
    assert run("token", "--transport", "a").exit_code == 0


def test_token(box, good):
    bare = run("token", transport=good).stdout
    assert bare.startswith("eyJ") and bare.count("\n") == 1
    assert json.loads(run("token", "--decode").stdout)["sub"] == "sandbox-client"
    assert box.issuer.requests == 1
    result = run("token", "--decode", transport=good | {"auth": box.auth["ApiKeyTokenProvider"]})
    assert (result.exit_code, result.stdout) == (1, "")
    assert run("token", transport=good | {"auth": {}}).exit_code == 2


OURS = {"type": "lineage_auth.ApiKeyTokenProvider", "apiKey": "file"}


@pytest.mark.parametrize(
    ("variables", "files"),
    [
        ({"_URL": "{url}/a/", "_ENDPOINT": "in", "_API_KEY": "k"}, {}),
        ({"__TRANSPORT": '{"type": "http", "url": "{url}"}', "__TRANSPORT__ENDPOINT": "loses"}, {}),
        (
            {
                "__TRANSPORT__TYPE": "http",
                "__TRANSPORT__URL": "{url}",
                "__TRANSPORT__AUTH__TYPE": OURS["type"],
                "__TRANSPORT__AUTH__API_KEY": "1e5",
            },
            {},
        ),
        (
            {"__TRANSPORT__ENDPOINT": "merged", "__TRANSPORT__TIMEOUT": "2.50", "__TRANSPORT__AUTH__apikey": "file"},
            {"openlineage.yml": "a"},
        ),
        ({"_CONFIG": "named.yml"}, {"named.yml": "a/", "openlineage.yml": "b/"}),
        ({"_CONFIG": "missing.yml"}, {"home/.openlineage/openlineage.yml": "c/"}),
        ({"_URL": "{url}", "_API_KEY": "k", "__TRANSPORT__TYPE": "composite"}, {}),
    ],
)
def test_commands_reach_what_the_client_reaches(server, monkeypatch, variables, files):
    monkeypatch.setattr(os, "environ", dict(os.environ))  # the client writes to it
    for name, value in variables.items():
        os.environ[f"OPENLINEAGE{name}"] = value.replace("{url}", server.url)
    for name, path in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(
            yaml.safe_dump({"transport": {"type": "http", "url": f"{server.url}/{path}", "auth": OURS}})
        )
    assert run("check", "--send").exit_code == 0
    OpenLineageClient().emit(run_event())
    ours, stock = [(request.path, request.headers["Authorization"]) for request in server.requests[1:]]
    assert ours == stock


def test_a_key_for_openlineage_url_goes_to_no_other_host(server, monkeypatch):
    monkeypatch.setenv("OPENLINEAGE_URL", "https://other.invalid")
    monkeypatch.setenv("OPENLINEAGE_API_KEY", "CANARY")
    check({"type": "async_http", "url": server.url}, "--send")
    assert [request.headers["Authorization"] for request in server.requests] == [None, None]


def test_check_ends_a_back_off(box, good):
    issue, box.routes["POST /oauth/token"] = (
        box.routes["POST /oauth/token"],
        lambda _: Answer(429, b"", {"Retry-After": "200"}),
    )
    assert run("token", transport=good).exit_code == 1
    box.routes["POST /oauth/token"] = issue
    assert check(None, "--send") == (0, "")


def test_a_missing_named_config_and_a_missing_spool_folder_warn(good, monkeypatch):
    monkeypatch.setenv("OPENLINEAGE_CONFIG", "typo.yml")
    _, found = check({"type": "composite", "transports": [good, {"type": "file", "log_file_path": "no/event"}]})
    assert "names typo.yml, which is no file" in found
    assert "cannot write no/event" in found
