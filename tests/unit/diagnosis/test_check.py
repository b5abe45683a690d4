"""`check` and `token`, and how the commands find their config."""

import json
import os
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path
from unittest.mock import Mock

import pytest
import yaml
from openlineage.client import OpenLineageClient, utils
from openlineage.client import run as first_model

from lineage_auth.hosts import python_client
from lineage_auth.sandbox.server import Answer
from support import fakes, pki
from support.airflow_stand_in import StandIn
from support.checking import COMPOSITE_SETTINGS, HTTP_SETTINGS, TRANSPORTS, assert_finds, check
from support.commands import run
from support.events import run_event
from support.processes import free_port

CLIENT, KEY = "ClientCredentialsTokenProvider", "ServiceKeyTokenProvider"
OUR_TRANSPORT = "lineage_auth.HttpTransport"
OURS = {"type": "lineage_auth.ApiKeyTokenProvider", "apiKey": "file"}


@pytest.fixture
def good(box):
    return {"type": "http", "url": box.url, "auth": box.auth[CLIENT]}


@pytest.mark.parametrize("provider", [CLIENT, KEY, "AccessKeySecretKeyTokenProvider", "ApiKeyTokenProvider"])
def test_a_good_config(box, good, provider, monkeypatch):
    result = run("check", transport=good | {"auth": box.auth[provider]})
    *lines, last = result.stdout.splitlines()
    assert [line.split()[:2] for line in lines] == [["ok", step] for step in ("config", "secret", "token", "backend")]
    assert "the credential was not tried" in last and "check --send" in last
    assert "openlineage.yml" in result.stdout
    assert "eyJ" not in result.output
    assert (result.exit_code, box.receiver.received, box.receiver.refusals) == (0, [], [])

    monkeypatch.setenv("OPENLINEAGE_NAMESPACE", "configured")
    assert check(None, "--send") == check(None, "--send", "--namespace", "given") == (0, "")
    assert [(item.event["eventType"], item.event["job"]["namespace"]) for item in box.receiver.received] == [
        ("COMPLETE", "configured"),
        ("COMPLETE", "given"),
    ]


@pytest.mark.parametrize(
    ("transport", "auth", "code", "words"),
    [
        ({"type": None}, {}, 2, "ignored, because transport.type is unset"),
        ({"type": "console"}, {}, 2, "has no HTTP transport"),
        ({"type": "lineage_auth.HTTPTransport"}, {}, 2, "transport.type lineage_auth.HTTPTransport does not load"),
        ({}, {"type": "lineage_auth.ClientCredentials"}, 2, "does not load"),
        ({}, {"type": "io.lineageauth.ClientCredentialsTokenProvider"}, 2, "does not load"),
        ({}, {"scopes": "a"}, 2, "failed config : The setting scopes is unknown, and ignored. Did you mean scope?"),
        ({"customHeaders": {}}, {}, 2, "Did you mean custom_headers?"),
        ({"type": OUR_TRANSPORT, "outbx": "here"}, {}, 2, "Did you mean outbox?"),
        ({}, {"clientSecretFile": None, "federatedTokenFrom": OURS | {"colour": 1}}, 2, "colour is unknown"),
        ({"type": OUR_TRANSPORT, "eventTypes": "OTHER"}, {}, 0, "would drop every event"),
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
                ("custom_headers", {"X-Team": "two\nlines"}),
            ]
        ],
        ({"url": "{url}/api/v1/lineage/"}, {}, 2, "already ends in the route"),
        ({"type": "composite", "transports": [{"type": "fiel"}]}, {}, 2, "fiel does not load"),
        ({"auth": {}}, {}, 0, "No credential is configured"),
        ({}, {"type": "CANARY0123"}, 2, "auth.type (value not shown, as it may be a secret) does not load"),
        ({"type": OUR_TRANSPORT}, {"type": "eyJCANARY.eyJzdWIi.c2ln"}, 2, "does not load"),
        ({"type": "CANARY0123"}, {}, 2, "transport.type (value not shown, as it may be a secret) does not load"),
        ({"type": "os.getcwd"}, {}, 2, "does not load"),
        ({"auth": {"type": "api_key", "apiKey": "${CANARY}"}}, {}, 0, "auth.apiKey holds a placeholder"),
        ({"custom_headers": {"X-Team": "$TEAM"}}, {}, 0, "custom_headers.X-Team holds a placeholder"),
        ({}, {"audience": "{{ env_var('AUDIENCE') }}"}, 0, "auth.audience holds a placeholder"),
        ({"outbox": "outbox"}, {}, 0, "The stock transport ignores outbox"),
        ({"type": "file"}, {}, 2, "The file transport has no path. Add log_file_path"),
    ],
)
def test_findings(good, transport, auth, code, words):
    if "url" in transport:
        transport = transport | {"url": transport["url"].format(url=good["url"], closed=free_port())}
    assert_finds(check(good | {"auth": good["auth"] | auth} | transport), code, words)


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
    found = check(good | {"auth": box.auth[KEY]})
    assert_finds(found, 0, "world-readable. Run chmod 600")
    assert_finds(found, 0, "Kubernetes volume, set its defaultMode to 0440")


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


def test_netrc_and_a_path_are_traps_of_the_stock_transport_only(box, good, monkeypatch):
    Path("netrc").write_text("default login a password CANARY")
    monkeypatch.setenv("NETRC", "netrc")
    assert ".netrc replaces the bearer" in check(good)[1]
    box.routes["POST /team/api/v1/lineage"] = box.receiver.receive
    assert check(good | {"type": OUR_TRANSPORT, "url": good["url"] + "/team"}) == (0, "")


def test_async_http(good):
    transport = good | {"type": "async_http"}
    if "async_http" not in TRANSPORTS:
        assert_finds(check(transport), 2, "async_http does not load")
        return
    assert_finds(check(transport), 0, "under Airflow loses every task event")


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
                "__TRANSPORT__AUTH__API_KEY": "1e5" if hasattr(utils, "EnvFloat") else "15",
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
    check({"type": "async_http" if "async_http" in TRANSPORTS else "http", "url": server.url}, "--send")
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


@pytest.mark.parametrize(
    "sections",
    [
        {"facets": {"spark_unknown": {"disabled": True}}},
        {"facets": None},
        {"facets": {"environment_variables": ["HOME"]}},
        {"filters": None},
        {"filters": [{"type": "regex", "regex": "(CANARY"}]},
        {"filters": [{"type": "exact", "match": "job"}]},
        {"tags": ["CANARY"]},
        {"dataset": {"namespaceResolvers": {}}},
        {"job": {"owners": {"team": "data"}}},
    ],
    ids=str,
)
def test_a_section_fails_exactly_where_the_client_does(good, sections):
    Path("openlineage.yml").write_text(yaml.safe_dump({"transport": good, **sections}))
    try:
        OpenLineageClient()
    except Exception:
        assert_finds(check(), 2, f"The client fails on the {next(iter(sections))} section")
    else:
        assert check() == (0, "")


@pytest.mark.parametrize("regex", [".*", ".+", "^", r"\w", ".*test.*", "^tmp_"])
def test_a_filter_that_drops_every_event(box, good, regex):
    filters = [{"type": "regex", "regex": regex}]
    Path("openlineage.yml").write_text(yaml.safe_dump({"transport": good, "filters": filters}))
    run, job = first_model.Run(str(uuid.uuid4())), first_model.Job("tests", "orders")  # old clients filter no other
    OpenLineageClient().emit(
        first_model.RunEvent(first_model.RunState.START, "2027-01-15T08:00:00Z", run, job, "urn:test")
    )
    code, found = check()
    assert (code, "drops every run event" in found) == (0, not box.receiver.received)


def test_plain_http_beyond_loopback(good, server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", server.url)  # in place of the network
    remote = good | {"url": "http://lineage.example.com"}
    assert_finds(check(remote), 0, "url is plain http")
    assert_finds(check(remote | {"type": OUR_TRANSPORT}), 2, "set allowInsecureHttp: true")
    assert check(remote | {"type": OUR_TRANSPORT, "allowInsecureHttp": True}) == (0, "")


def test_a_backend_that_has_no_use_for_the_test_event(good, server):
    server.usual = lambda request: Answer(405) if request.method == "HEAD" else Answer(400, {"code": "394919"})
    result = run("check", "--send", transport=good | {"url": server.url})
    assert (result.exit_code, "took the credential, and refused only the test event" in result.stdout) == (0, True)


def test_sparks_facets_get_their_remedy(good):
    Path("openlineage.yml").write_text(yaml.safe_dump({"transport": good, "facets": {"spark_unknown": {}}}))
    if python_client.merges_sources():
        assert_finds(check(), 2, "Remove what is meant for Spark or Flink, such as spark_unknown")
    else:
        assert check() == (0, "")


@pytest.mark.parametrize(
    "settings",
    [
        *({"timeout": value} for value in (None, 5000, True, 0, -1, "5")),
        *({"custom_headers": value} for value in (None, {"X-Team": 7}, {"X-Team": None}, {"X-Team": " data"})),
        *({"retry": value} for value in (None, {"totl": 1}, {"total": None}, {"status_forcelist": [503]})),
        *({"verify": value} for value in (None, True)),
        *({"compression": value} for value in (None, "gzip", "none")),
        {"endpoint": 7},
    ],
    ids=str,
)
def test_a_value_fails_exactly_where_the_stock_transport_does(good, settings):
    code, found = check(good | settings)
    try:
        OpenLineageClient().emit(run_event())
    except Exception:
        assert (code, next(iter(settings)) in found) == (2, True), found
    else:
        assert code == 0, found


def test_an_empty_timeout_is_ok(good):
    assert check(good | {"timeout": None}) == (0, "")


def test_settings_that_this_client_lacks(box, good, tmp_path):
    authority = pki.Authority(tmp_path)
    with authority.secure(fakes.Scripted()) as server:
        transport = good | {"url": server.url, "sslContext": {"caCertPath": authority.cert}, "retry": {"total": 1}}
        if "ssl_context" in HTTP_SETTINGS:
            assert check(transport)[0] == 0
        else:
            assert_finds(check(transport), 2, "only from client 1.54. Set transport.type to lineage_auth.HttpTransport")
        assert check(transport | {"type": OUR_TRANSPORT})[0] == 0
        if "async_http" in TRANSPORTS:
            assert_finds(check(transport | {"type": "async_http"}), 2, "ignores sslContext")
    assert ("ignores retry" in check(good | {"retry": {"total": 1}})[1]) == ("retry" not in HTTP_SETTINGS)


FILE = {"type": "file", "log_file_path": "event"}


@pytest.mark.parametrize(
    ("children", "settings"),
    [
        (lambda http: [FILE, http], {"continue_on_success": False}),
        (
            lambda http: [{"type": "console"}, {"type": "composite", "transports": [http]}],
            {"continue_on_success": False},
        ),
        (lambda http: [http, FILE], {"continue_on_success": False}),
        (lambda http: [FILE, http], {}),
        (lambda http: [http, FILE | {"priority": 1}], {"continue_on_success": False, "sort_transports": True}),
        (lambda http: [FILE, http | {"priority": 1}], {"continue_on_success": False, "sort_transports": True}),
    ],
)
def test_a_composite_fails_exactly_where_no_event_arrives(box, good, children, settings):
    found = check({"type": "composite", "transports": children(good), **settings})
    OpenLineageClient().emit(run_event())
    if not box.receiver.received:
        assert_finds(found, 2, "continue_on_success is false. Put the HTTP transport first.")
    elif settings and "continue_on_success" not in COMPOSITE_SETTINGS:
        assert_finds(found, 0, "ignores continue_on_success")
    else:
        assert found == (0, "")


def test_other_transports_are_not_built(good):
    kafka = {"type": "kafka", "config": {"sasl.password": "CANARY"}}  # building it would fail
    found = check({"type": "composite", "transports": {"a": good, "b": kafka}})
    assert found == (0, "warning config b: The kafka transport is not checked. Try it with a job.")


def test_a_transformer_that_does_not_load(good):
    assert_finds(check({"type": "transform", "transport": good, "transformer_class": "no.Such"}), 2, "does not load")


def test_a_given_config_stands_alone(good, server, monkeypatch):
    Path("openlineage.yml").write_text(yaml.safe_dump({"transport": good | {"auth": OURS}, "filters": None}))
    Path("given.yml").write_text(yaml.safe_dump({"transport": {"type": "http", "url": server.url}}))
    monkeypatch.setenv("OPENLINEAGE__TRANSPORT__ENDPOINT", "other")
    assert check(None, "--config", "given.yml", "--send")[0] == 0
    assert {(request.path, request.headers["Authorization"]) for request in server.requests} == {
        ("/api/v1/lineage", None)
    }


def test_the_client_logs_nothing(good, monkeypatch, caplog):
    monkeypatch.setenv("OPENLINEAGE_CLIENT_LOGGING", "DEBUG")
    monkeypatch.setenv("OPENLINEAGE__TRANSPORT__CUSTOM_HEADERS__X", "{CANARY")
    with caplog.at_level("DEBUG"):
        assert check(good | {"custom_headers": {"X-Key": "CANARY"}})[0] == 0
        assert check(good | {"type": "CANARY.x"})[0] == 2
    assert "CANARY" not in caplog.text


def test_a_malformed_file_is_ignored_with_a_warning(box, monkeypatch):
    Path("openlineage.yml").write_text("transport: [CANARY")
    assert_finds(check(), 2, "No OpenLineage config was found")
    monkeypatch.setenv("OPENLINEAGE_URL", box.url)
    assert_finds(check(), 0, "Until then, the client ignores this file.")


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (Answer(404), "answered 404 to a HEAD request. Either url or endpoint is wrong"),
        (
            Answer(302, b"", {"Location": "https://login.invalid/in?state=CANARY"}),
            "a redirect to https://login.invalid",
        ),
        (Answer(503), "The backend may be down"),
        *((Answer(status), None) for status in (200, 400, 401, 405, 501)),
    ],
)
def test_the_answer_to_head(good, server, answer, words):
    server.usual = lambda request: answer if request.method == "HEAD" else Answer(201)
    found = check(good | {"url": server.url})
    if words:
        assert_finds(found, 0, words)
    else:
        assert found == (0, "")
    assert check(None, "--send") == (0, "")


@pytest.fixture
def airflow(monkeypatch):
    return StandIn(monkeypatch)


def test_airflow_switched_off(airflow, good):
    assert_finds(check(good), 0, "does not start for an openlineage.yml that no setting names")
    airflow.configure(good)
    assert check() == (0, "")
    airflow.options["disabled"] = "True"
    assert_finds(check(), 0, "Airflow sends nothing, as lineage is disabled")
    assert check(None, "--config", "openlineage.yml") == (0, "")


@pytest.mark.parametrize(
    ("settings", "fields"),
    [
        ({}, lambda key: {"password": f"{key}\n"}),
        ({}, lambda key: {"extra": {"token": key}}),
        ({"extra_key": "mine"}, lambda key: {"extra": {"token": "other", "mine": key}}),
    ],
)
def test_airflows_own_api_key(airflow, box, good, settings, fields):
    airflow.save("key", **fields(box.receiver.api_key))
    airflow.options["namespace"] = "airflows"
    airflow.configure(good | {"auth": {"type": "airflow_connection_api_key", "conn_id": "key", **settings}})
    assert check(None, "--send") == (0, "")
    assert [item.event["job"]["namespace"] for item in box.receiver.received] == ["airflows"]
    assert run("token").stdout == f"{box.receiver.api_key}\n"
    airflow.options["spark_inject_transport_info"] = "True"
    assert_finds(check(), 0, "Spark injection")


def test_airflows_own_api_key_beside_the_config_in_one_connection(airflow, box, good):
    config = {"transport": good | {"auth": {"type": "airflow_connection_api_key"}}}
    airflow.save("config", password=box.receiver.api_key, extra=config)
    airflow.options["config_conn_id"] = "config"
    assert check(None, "--send") == (0, "")


def test_a_config_connection_with_no_transport(airflow, good):
    airflow.save("config", extra=good)
    airflow.options["config_conn_id"] = "config"
    assert_finds(check(good), 2, "The extras of Connection 'config' hold no transport")


@pytest.mark.parametrize(
    ("settings", "words"),
    [({}, "names no Connection"), ({"conn_id": "empty"}, "holds no API key"), ({"conn_id": "x"}, "does not exist")],
)
def test_airflows_own_api_key_is_missing(airflow, good, settings, words):
    airflow.save("empty", login="CANARY")
    airflow.configure(good | {"auth": {"type": "airflow_connection_api_key", **settings}})
    assert_finds(check(), 2, words)


def test_a_connection_that_chooses_the_claims(airflow, box, good):
    airflow.save("who", extra={"subject": "admin", "claims": {"role": "admin"}})
    airflow.configure(good | {"auth": box.auth[KEY] | {"connId": "who"}})
    for _ in range(2):
        code, found = check()
        assert (code, "Connection 'who'" in found, "subject" in found, "claims" in found) == (2, True, True, True)


@pytest.fixture
def with_outbox(good):
    return good | {"type": OUR_TRANSPORT, "outbox": "deep/outbox"}


def test_send_goes_past_the_outbox(with_outbox, server):
    server.usual = lambda request: Answer(405 if request.method == "HEAD" else 403)
    assert_finds(check(with_outbox | {"url": server.url, "eventTypes": ["START"]}, "--send"), 1, "failed send")
    assert f"events wait in {Path.cwd()}/deep/outbox" in run("check").stdout
    assert not Path("deep").exists()


def test_an_outbox_that_cannot_be_made(with_outbox):
    Path("deep").write_text("a file")
    assert_finds(check(with_outbox), 2, "deep/outbox")


def test_an_outbox_in_a_bucket(with_outbox):
    assert_finds(check(with_outbox | {"outbox": "s3://bucket/outbox"}), 2, "URL")


def test_an_outbox_with_a_strangers_file(with_outbox):
    Path("deep/outbox").mkdir(0o700, parents=True)
    Path("deep/outbox/notes.txt").touch()
    assert_finds(check(with_outbox), 0, "notes.txt")


def test_another_users_outbox(with_outbox, monkeypatch):
    Path("deep/outbox").mkdir(0o700, parents=True)
    assert check(with_outbox) == (0, "")
    stranger = os.geteuid() + 1
    for name in ("getuid", "geteuid"):
        monkeypatch.setattr(os, name, lambda: stranger)
    monkeypatch.setattr(tempfile, "TemporaryFile", Mock(side_effect=PermissionError))  # as that user would meet
    assert_finds(check(), 2, "another user")


def test_two_transports_with_one_outbox(with_outbox):
    Path("link").symlink_to("deep")
    transports = {"a": with_outbox, "b": with_outbox | {"outbox": "link/outbox/"}}
    for options in ((), ("--transport", "a")):
        assert_finds(check({"type": "composite", "transports": transports}, *options), 2, "a and b share the outbox")
    assert check({"type": "composite", "transports": transports | {"b": with_outbox | {"outbox": "b"}}}) == (0, "")


def test_no_command_waits_for_anothers_libraries():
    code = "import sys, lineage_auth.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    slow = {"starlette", "uvicorn", "prometheus_client", "redis", "javaproperties", "lineage_auth.diagnosis.steps"}
    assert slow.isdisjoint(loaded)
