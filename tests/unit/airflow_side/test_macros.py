"""What a launched job is handed."""

import ast
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openlineage.client.transport.composite import CompositeConfig

from lineage_auth.airflow import handover, macros, syntax
from lineage_auth.core import process
from lineage_auth.delivery import config, destination
from lineage_auth.recipes import recipe
from support.events import client_for, run_event
from support.processes import free_port

CLIENT_SORTS = "sort_transports" in CompositeConfig.__annotations__
CANARY = "CANARY-0123456789abcdef"
PREFIX = "spark.openlineage.transport."
OURS = {"type": "lineage_auth.HttpTransport", "url": "https://lineage.example.com"}
CLIENT = {"type": "lineage_auth.ClientCredentialsTokenProvider", "tokenEndpoint": "https://login.example.com/token"}
FROM_CONNECTION = CLIENT | {"connId": "lineage_login"}
FROM_FILE = CLIENT | {"clientId": "spark", "clientSecretFile": "/run/secrets/lineage"}
SHAPING = {"redact": False, "redactPatterns": ["token=(\\w+)"], "maxEventSize": 1000, "eventTypes": ["COMPLETE"]}


@pytest.fixture
def handed(airflow):
    def handed(settings, remote=True):
        airflow.configure(OURS | settings)
        return json.loads(macros.transport(remote=remote))

    return handed


def default_folder(settings):
    folder = destination.default_folder(config.parse(OURS | settings, pytest.fail))
    assert folder
    return folder


class TestOnTheWorker:
    def test_it_only_writes_to_airflows_outbox(self, handed, airflow, caplog):
        settings = {"Outbox": "outbox", "auth": FROM_CONNECTION, "launchedJobs": {"auth": FROM_FILE}, **SHAPING}
        block = handed(settings, remote=False)
        assert block == {"type": OURS["type"], "writeOnly": True, "outbox": os.path.abspath("outbox"), **SHAPING}
        assert (caplog.messages, airflow.lookups) == ([], [])

    def test_with_no_outbox_it_is_as_for_a_remote_job(self, handed):
        assert handed({"launchedJobs": {"auth": FROM_FILE}}, remote=False) == OURS | {"auth": FROM_FILE}

    @pytest.mark.parametrize(
        "credential",
        [
            {"auth": FROM_CONNECTION},
            {"auth": CLIENT | {"clientId": "airflow", "clientSecret": CANARY}},
            {"auth": FROM_FILE, "secretHeaders": {"X-Gate": {"connId": "lineage_login"}}},
            {"custom_headers": {"X-BD-ApiKey": CANARY}},
        ],
    )
    def test_one_that_can_be_handed_no_credential_writes_to_the_default(self, handed, airflow, caplog, credential):
        airflow.save("lineage_login", login="airflow", password=CANARY)
        block = handed(credential | SHAPING, remote=False)
        outbox = {"outbox": default_folder(credential), "outboxLimit": 128}
        assert block == {"type": OURS["type"], "writeOnly": True, **outbox, **SHAPING}
        assert (caplog.messages, handover.missing_credential(OURS | credential, remote=False)) == ([], [])

    def test_one_that_needs_no_credential_sends_by_itself(self, handed):
        assert handed({}, remote=False) == OURS

    def test_the_default_keeps_airflows_limit(self, handed, airflow):
        airflow.save("lineage_login", login="airflow", password=CANARY)
        assert handed({"auth": FROM_CONNECTION, "outboxLimit": 5}, remote=False)["outboxLimit"] == 5

    def test_two_teams_jobs_never_write_to_one_folder(self, handed, airflow):
        airflow.options["multi_team"] = "True"
        folders = set()
        for team in ("a", "b"):
            process.start_afresh()
            airflow.save("lineage_login", login=team, password=CANARY)
            folder = handed({"auth": FROM_CONNECTION, "outbox": "shared"}, remote=False)["outbox"]
            assert folder == default_folder({"auth": FROM_CONNECTION})
            folders.add(folder)
        assert len(folders) == 2

    @pytest.mark.parametrize("cause", ["outbox: false", "no Connection", "no home"])
    def test_with_no_folder_either_it_is_told(self, handed, airflow, caplog, monkeypatch, cause):
        settings = {"auth": FROM_CONNECTION} | ({"outbox": False} if cause == "outbox: false" else {})
        if cause != "no Connection":
            airflow.save("lineage_login", login="airflow", password=CANARY)
        if cause == "no home":
            monkeypatch.setenv("XDG_STATE_HOME", os.path.join(os.devnull, "state"))
        assert handed(settings, remote=False).keys() <= {"type", "url", "outbox"}
        assert ["gets no auth" in warning for warning in caplog.messages] == [True]
        [missing] = handover.missing_credential(OURS | settings, remote=False)
        assert "would get no auth" in missing and "launchedJobs" in missing

    def test_it_never_writes_among_another_urls_events(self, handed, airflow):
        other = OURS | {"url": f"http://127.0.0.1:{free_port()}", "outbox": "shared", "deadline": 0.2}
        client_for(other).emit(run_event())
        airflow.save("lineage_login", login="airflow", password=CANARY)
        block = handed({"auth": FROM_CONNECTION, "outbox": "shared"}, remote=False)
        assert block["outbox"] == default_folder({"auth": FROM_CONNECTION})
        assert handed({"auth": FROM_FILE, "outbox": "shared"}, remote=False) == OURS | {"auth": FROM_FILE}

    def test_a_wrong_config_costs_it_no_event(self, handed):
        assert handed({"outbox": "outbox", "deadline": "soon"}, remote=False)["writeOnly"]

    def test_so_it_is_for_another_user(self, handed, monkeypatch):
        Path("outbox").mkdir()
        monkeypatch.setattr(os, "geteuid", lambda: os.stat("outbox").st_uid + 1)
        assert handed({"outbox": "outbox", "auth": FROM_FILE}, remote=False) == OURS | {"auth": FROM_FILE}


class TestElsewhere:
    def test_launched_jobs_is_laid_over_airflows_block(self, handed, caplog):
        own = {
            "outbox": "outbox",
            "auth": FROM_CONNECTION | {"scope": "airflow"},
            "secret_headers": {"A": {"connId": "gate"}},
            "sslContext": {"caCertPath": "/airflow/ca.pem", "clientCertPath": "/client.pem"},
            "deadline": 4,
            **SHAPING,
        }
        launched = {
            "URL": "https://inside.example.com",
            "auth": FROM_FILE,
            "secretHeaders": {"B": {"env": "B"}},
            "ssl_context": {"ca_cert_path": "/spark/ca.pem"},
        }
        assert handed(own | {"launched_jobs": launched}) == {
            "type": OURS["type"],
            "url": "https://inside.example.com",
            "auth": FROM_FILE,
            "secretHeaders": {"B": {"env": "B"}},
            "sslContext": {"ca_cert_path": "/spark/ca.pem", "clientCertPath": "/client.pem"},
            "deadline": 4,
            **SHAPING,
        }
        assert caplog.messages == []

    def test_it_may_have_an_outbox_of_its_own(self, handed):
        assert handed({"outbox": "a", "writeOnly": True, "launchedJobs": {"outbox": "/b"}}) == OURS | {"outbox": "/b"}

    @pytest.mark.parametrize("off", [False, "False", "no"])
    @pytest.mark.parametrize("remote", [True, False])
    def test_it_keeps_no_outbox_and_plain_http_as_airflow_does(self, handed, off, remote):
        settings = {"url": "http://lineage.internal", "allowInsecureHttp": True, "outbox": off, "auth": FROM_FILE}
        assert handed(settings, remote) == OURS | settings
        properties = macros.spark_conf(remote)
        assert properties[PREFIX + "allowInsecureHttp"] == "true"
        assert properties[PREFIX + "outbox"].lower() == str(off).lower()

    def test_each_part_that_it_would_lack_is_named(self):
        own = OURS | {"auth": FROM_CONNECTION, "secretHeaders": {"A": {"env": "A"}, "B": {"connId": "gate"}}}
        missing = handover.missing_credential(own | {"outbox": "outbox"}, remote=True)
        assert [text.split(". ")[0].split()[-1] for text in missing] == ["auth", "secretHeaders.B"]
        assert handover.missing_credential(OURS | {"auth": FROM_FILE}, remote=True) == []

    def test_signing_replaces_airflows_auth(self, handed, caplog):
        assert handed({"auth": FROM_CONNECTION, "launchedJobs": {"awsSigV4": {}}}) == OURS | {"awsSigV4": {}}
        assert caplog.messages == []

    def test_a_config_in_variables(self, airflow, monkeypatch):
        for name, value in {
            "TYPE": OURS["type"],
            "URL": OURS["url"],
            "LAUNCHED_JOBS__AUTH": json.dumps(FROM_FILE),
        }.items():
            monkeypatch.setenv(f"OPENLINEAGE__TRANSPORT__{name}", value)
        assert json.loads(macros.transport(remote=True)) == OURS | {"auth": FROM_FILE}

    def test_each_recipe_goes_whole(self):
        recipes = [one for topic in recipe.by_topic().values() for one in topic]
        assert len(recipes) > 20
        for one in recipes:
            warnings = []
            block = handover.for_job(one.transport | {"type": OURS["type"]}, True, warnings.append)
            assert (block.get("auth"), warnings) == (one.transport.get("auth"), []), one.name

    @pytest.mark.parametrize(
        "auth",
        [
            FROM_CONNECTION,
            CLIENT | {"CONN_ID": "lineage_login"},
            CLIENT | {"client_secret": CANARY},
            json.dumps(CLIENT | {"clientSecret": CANARY}),
            CLIENT | {"credential": {"kty": "EC", "d": CANARY}},
            CLIENT | {"federatedTokenFrom": {"type": "lineage_auth.ApiKeyTokenProvider", "apiKey": CANARY}},
            CLIENT | {"federatedTokenFrom": json.dumps(FROM_CONNECTION)},
            FROM_FILE | {"cacheUrl": f"redis://:{CANARY}@cache"},
            FROM_FILE | {"extraParams": json.dumps({"client_assertion": CANARY})},
            FROM_FILE | {"extraHeaders": {"X-Functions-Key": CANARY}},
            FROM_FILE | {"tokenEndpoint": f"https://user:{CANARY}@login.example.com"},
            CLIENT | {"clientSecretCommand": ["curl", "-H", f"Authorization: Bearer {CANARY}", "https://vault"]},
            {"type": "lineage_auth.AccessKeySecretKeyTokenProvider"},
            {"type": "api_key", "apiKey": CANARY},
            {"type": "their.Provider", "anything": CANARY},
            {"type": CANARY},
            CANARY,
        ],
    )
    @pytest.mark.parametrize("inherited", [True, False])
    def test_an_auth_block_with_a_secret_stays_behind(self, handed, caplog, auth, inherited):
        assert handed({"auth": auth} if inherited else {"launchedJobs": {"auth": auth}}) == OURS
        [warning] = caplog.messages
        assert "gets no auth" in warning and "launchedJobs" in warning and CANARY not in warning

    @pytest.mark.parametrize(
        ("setting", "safe", "unsafe"),
        [
            ("custom_headers", {"X-Team": "a"}, {"X-BD-ApiKey": CANARY}),
            ("headers", {"X-Team": "a"}, {"X-Gate": f"Bearer {CANARY}"}),
            ("urlParams", {"team": "a"}, {"sig": CANARY}),
            ("secretHeaders", {"A": {"file": "/a"}}, {"B": {"connId": "gate"}}),
            ("secretHeaders", {"A": {"auth": FROM_FILE}}, {"B": {"auth": CLIENT | {"clientSecret": CANARY}}}),
            ("secretHeaders", {"A": {"command": ["cat", "/a"]}}, {"B": CANARY}),
            (
                "secretHeaders",
                {"A": {"env": "A"}},
                {"B": {"command": ["curl", "-H", f"Authorization: Bearer {CANARY}"]}},
            ),
            ("secretHeaders", {"A": {"env": "A"}}, {"B": {"command": f"vault login --token={CANARY}"}}),
            ("secretHeaders", {"A": {"env": "A"}}, {"B": {"command": ["cat", "/b"], "value": CANARY}}),
            ("secretHeaders", {"A": {"env": "A"}}, {"B": {"file": f"Bearer {CANARY}"}}),
            ("sslContext", {"keyStorePath": "/a.p12"}, {"storePasswordCommand": ["get", f"--token={CANARY}"]}),
            ("sslContext", {"keyStorePath": "/a.p12"}, {"keyPasswordEnv": f"Bearer {CANARY}"}),
            ("sslContext", {"keyStorePath": "/a.p12"}, {"keyPasswordFile": {"password": CANARY}}),
            ("sslContext", {"keyPasswordFile": "/a"}, {"store_password": CANARY}),
            ("headers", {"X-Team": "a"}, {"X-Token-File": CANARY}),
            ("sslContext", {"storePasswordEnv": "PASSWORD"}, {"keyPassword": CANARY}),
            ("proxy", {"host": "proxy"}, {"password": CANARY}),
        ],
    )
    def test_so_does_an_entry_of_a_mapping(self, handed, caplog, setting, safe, unsafe):
        assert handed({setting: safe | unsafe}) == OURS | {setting: safe}
        [warning] = caplog.messages
        assert f"gets no {setting}.{next(iter(unsafe))}," in warning and CANARY not in warning

    @pytest.mark.parametrize("launched", [{"secretHeaders": CANARY}, {"headers": f'{{"X-Gate": {CANARY}'}])
    def test_so_does_a_mapping_that_cannot_be_read(self, handed, caplog, launched):
        assert handed({"launchedJobs": launched}) == OURS
        assert len(caplog.messages) == 1 and CANARY not in caplog.text

    def test_so_does_an_unknown_setting(self, handed, caplog):
        launched = {"apiKey": CANARY, "auth": FROM_FILE | {"clientSecrt": CANARY}}
        assert handed({"password": CANARY, "launchedJobs": launched}) == OURS | {"auth": FROM_FILE}
        assert ["unknown" in warning for warning in caplog.messages] == [True, True]
        assert CANARY not in caplog.text

    def test_so_does_the_key_that_openlineage_url_brings(self, handed, monkeypatch):
        monkeypatch.setenv("OPENLINEAGE_URL", OURS["url"])
        monkeypatch.setenv("OPENLINEAGE_API_KEY", CANARY)
        assert handed({}) == OURS


class TestAComposite:
    def test_the_job_gets_our_transports(self, airflow, caplog):
        legs = [OURS | {"name": "a", "outbox": "/a"}, {"type": "console"}, OURS | {"name": "b"}]
        airflow.configure({"type": "composite", "continue_on_success": False, "transports": legs})
        assert json.loads(macros.transport()) == {
            "type": "composite",
            "continue_on_success": False,
            "transports": {"a": {"type": OURS["type"], "writeOnly": True, "outbox": "/a"}, "b": OURS},
        }
        [warning] = caplog.messages
        assert "only those" in warning

    @pytest.mark.parametrize(("is_sorted", "order"), [(False, "zma"), (True, "azm")])
    def test_they_keep_their_order(self, airflow, is_sorted, order):
        priorities = {"z": {}, "m": {"priority": 0}, "a": {"priority": "2"}}
        legs = {name: OURS | {"url": f"https://{name}"} | more for name, more in priorities.items()}
        own = {"type": "composite", "sort_transports": is_sorted, "continue_on_failure": False, "transports": legs}
        airflow.configure(own)
        expected = [f"https://{name}" for name in order]
        for block in (json.loads(macros.transport()), *[own] * CLIENT_SORTS):
            composite = client_for(block).transport
            assert ([leg.url for leg in composite.transports], composite.config.continue_on_failure) == (
                expected,
                False,
            )

        properties = macros.spark_conf()
        assert [value for name, value in sorted(properties.items()) if name.endswith(".url")] == expected
        assert (properties[PREFIX + "continueOnFailure"], properties[PREFIX + "withThreadPool"]) == ("false", "false")

    def test_spark_cannot_fall_back_so_it_gets_the_first(self, airflow):
        legs = [OURS, OURS | {"url": "https://fallback.example.com"}]
        airflow.configure({"type": "composite", "continue_on_success": False, "transports": legs})
        assert macros.spark_conf() == {PREFIX + name: value for name, value in OURS.items()}

    def test_or_the_only_one(self, airflow):
        airflow.configure({"type": "composite", "transports": {"a": OURS, "b": {"type": "console"}}})
        assert json.loads(macros.transport()) == OURS


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "Lineage is off"),
        ({"transport": json.dumps(OURS), "disabled": "True"}, "Lineage is off"),
        ({"transport": json.dumps(OURS | {"type": "http"})}, "not ours"),
        ({"transport": json.dumps({"type": "transform", "transport": OURS})}, "not ours"),
        ({"transport": "{"}, "not valid JSON"),
        ({"config_path": "absent.yml"}, "absent.yml"),
        ({"config_conn_id": "absent"}, "does not exist"),
        ({"transport": json.dumps(OURS | {"launchedJobs": [1]})}, "launchedJobs must be a mapping"),
        ({"transport": json.dumps(OURS | {"url": f"https://{CANARY}@lineage.example.com"})}, "no url"),
        ({"transport": json.dumps(OURS | {"url": f"https://lineage.example.com?token={CANARY}"})}, "no url"),
    ],
)
def test_otherwise_the_job_sends_nothing(airflow, caplog, options, cause):
    airflow.options.update(options)
    assert json.loads(macros.transport(remote=True)) == {"type": "noop"}
    assert macros.spark_conf(remote=True) == {"spark.openlineage.disabled": "true", PREFIX + "type": "console"}
    assert "will send no lineage" in caplog.messages[-1] and cause in caplog.messages[-1]
    assert CANARY not in caplog.text


def test_a_config_that_airflows_provider_ignores_is_not_handed_over(airflow, monkeypatch):
    Path("openlineage.yml").write_text(json.dumps({"transport": OURS}))
    assert json.loads(macros.transport()) == OURS
    monkeypatch.setitem(sys.modules, "airflow.providers.openlineage.conf", SimpleNamespace(is_disabled=lambda: True))
    assert json.loads(macros.transport()) == {"type": "noop"}


def test_spark_properties(airflow):
    settings = {
        "endpoint": "",
        "compression": "",
        "timeout": " ",
        "maxEventSize": None,
        "redact": True,
        "redactPatterns": "a b;[c]",
        "eventTypes": ["START", "FAIL"],
        "headers": {"X-Team": "sales and marketing"},
        "urlParams": {"a.b": "c"},
        "retry": {"total": 2},
        "auth": CLIENT | {"clientSecretCommand": ["cat", "a b"]},
    }
    airflow.configure(OURS | settings)
    assert {name.removeprefix(PREFIX): value for name, value in macros.spark_conf().items()} == {
        **OURS,
        "endpoint": "/",
        "redact": "true",
        "redactPatterns": r'["a\u0020b\u003b[c]"]',
        "eventTypes": '["START","FAIL"]',
        "headers": r'{"X-Team":"sales\u0020and\u0020marketing"}',
        "urlParams": '{"a.b":"c"}',
        "retry.total": "2",
        "auth.type": CLIENT["type"],
        "auth.tokenEndpoint": CLIENT["tokenEndpoint"],
        "auth.clientSecretCommand": r'["cat","a\u0020b"]',
    }


@pytest.mark.parametrize(
    ("own_properties", "settings", "fault"),
    [
        (92, {}, None),
        (93, {}, "the list of properties"),
        (0, {"redactPatterns": ["a" * 1020]}, None),
        (0, {"redactPatterns": ["a" * 1021]}, PREFIX + "redactPatterns"),
        (0, {"eventTypes": "START,\nFAIL"}, PREFIX + "eventTypes"),
    ],
)
def test_emr_is_given_nothing_that_it_would_refuse(airflow, caplog, own_properties, settings, fault):
    airflow.configure(OURS | settings)
    elsewhere = macros.spark_conf(remote=True)
    entry = {"classification": "spark-defaults", "properties": dict.fromkeys(range(own_properties), "a")}
    airflow.task.configuration_overrides = {"applicationConfiguration": [entry]}
    assert PREFIX + "url" in elsewhere
    assert macros.spark_conf(remote=True) == ({} if fault else elsewhere)
    assert [f"Shorten {fault}," in warning for warning in caplog.messages] == [True] * bool(fault)


AWKWARD = ["{{", "}}", "{%", "{#", "'", '"', "\\", "$(id)", "`id`", " --conf a=b", ";", "[", "]", "\n", "é", "%", "a"]


@settings(max_examples=100)
@given(st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=6).map("".join))
def test_text_stays_text(text):
    block = {"headers": {"A": text}, "redactPatterns": [text]}
    variable = syntax.as_variable(block)
    assert json.loads(variable) == block
    assert [mark for mark in ("{{", "{%", "{#", "'", "$", "`") if mark in variable] == []
    with pytest.raises(SyntaxError):  # so Jinja's native rendering leaves it as text
        ast.parse(variable, mode="eval")

    properties = syntax.as_spark_properties(block)
    assert json.loads(properties[PREFIX + "redactPatterns"]) == [text]
    assert (properties.get(PREFIX + "headers.A") or json.loads(properties[PREFIX + "headers"])["A"]) == text
    assert all(len(value.split()) == 1 for value in properties.values())  # Glue joins them with spaces
    assert dict(word.split("=", 1) for word in shlex.split(str(properties))[1::2]) == properties


def test_through_a_real_shell():
    block = {"outbox": "".join(AWKWARD)}
    script = f"X='{syntax.as_variable(block)}' printenv X; printf '%s|' {syntax.as_spark_properties(block)}"
    variable, arguments = subprocess.check_output(["sh", "-c", script], text=True).split("\n", 1)
    assert (json.loads(variable), arguments) == (block, f"--conf|{PREFIX}outbox={block['outbox']}|")
