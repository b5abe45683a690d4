"""The jar in real Spark, beside the real OpenLineage listener."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from lineage_auth.sandbox.issuer import CLIENT_ID
from support import java, oidc, tools
from support.spark import EXAMPLES, LISTENER, SPARK_3, SPARK_4, conf, sessions

OLDEST_LISTENER, LISTENER_BEFORE = "1.13.1", "1.12.0"
PATIENT = {"timeout": "30"}
LOST = "Could not emit lineage"


@pytest.fixture(scope="module")
def idp(tmp_path_factory):
    with oidc.serve(tmp_path_factory.mktemp("oidc")) as server:
        yield server


@pytest.fixture(scope="module", params=[SPARK_3, SPARK_4], ids=lambda spark: spark.version)
def run(request, idp, tmp_path_factory):
    with sessions(request.param, tmp_path_factory.mktemp("spark"), LINEAGE_SECRET=idp.secret) as run:
        yield run


def assert_lineage(box, log, identity):
    """Every event was verified, and they tell of the table that was read and the one that was written."""
    assert LOST not in log
    assert box.receiver.refusals == []
    assert {item.identity for item in box.receiver.received} == {identity}
    assert len(box.receiver.received) == log.count("Emitting lineage completed successfully")
    edges = {
        (Path(source["name"]).name, Path(target["name"]).name)
        for _, event in box.receiver.received
        for source in event.get("inputs", [])
        for target in event.get("outputs", [])
    }
    assert ("orders", "revenue") in edges


def assert_hidden(box, job, *secrets):
    assert all("spark.openlineage.transport.auth.type" in text for text in job), "both logs hold the settings"
    events = json.dumps([item.event for item in box.receiver.received])
    for secret in secrets:
        assert not any(secret.strip()[-20:] in text for text in (*job, events))
    assert "eyJ" not in job.log


def test_service_key(run, box):
    auth = box.auth["ServiceKeyTokenProvider"]
    job = run(conf(box.url, auth))
    assert_lineage(box, job.log, "dev from sandbox")
    assert_hidden(box, job, Path(auth["credentialFile"]).read_text())
    assert "WARN lineageauth" not in job.log


def test_client_credentials(run, box, idp):
    auth = {"type": "io.lineageauth.ClientCredentialsTokenProvider", "issuer_url": idp.url, **PATIENT}
    auth |= {"CLIENTID": "basic", "client-secret-env": "LINEAGE_SECRET", "scope": "[openid;lineage]"}
    box.receiver.trust(idp.url, idp.jwks)
    before = idp.token_requests()
    job = run(conf(box.url, auth))
    assert_lineage(box, job.log, f"basic from {idp.url}")
    assert_hidden(box, job, idp.secret)
    assert idp.token_requests() - before == 1


def test_access_key_and_a_second_session(run, box):
    auth = box.auth["AccessKeySecretKeyTokenProvider"] | PATIENT
    first = run(conf(box.url, auth))
    assert_lineage(box, first.log, f"acceldata-app from {box.url}")
    assert_hidden(box, first, box.issuer.access_key, box.issuer.secret_key)
    assert box.issuer.requests == 1

    box.receiver.received.clear()
    # The listener shuts its thread pool when the first session ends.
    composite = {"spark.openlineage.transport.type": "composite", "spark.openlineage.transport.withThreadPool": "false"}
    second = run(composite | conf(box.url, auth | {"colour": "red"}, "spark.openlineage.transport.transports.one"))
    assert_lineage(box, second.log, f"acceldata-app from {box.url}")
    assert second.log.count("The setting colour is unknown") == 1
    assert box.issuer.requests == 1


def test_a_job_outlives_its_token(run, box):
    box.issuer.lifetime = 6
    job = run(conf(box.url, box.auth["ClientCredentialsTokenProvider"] | PATIENT), pause=6)
    assert_lineage(box, job.log, f"{CLIENT_ID} from {box.url}")
    assert 2 <= box.issuer.requests < len(box.receiver.received)


def test_a_wrong_secret_costs_lineage_and_not_the_job(run, box):
    auth = box.auth["ClientCredentialsTokenProvider"] | PATIENT
    Path(auth["clientSecretFile"]).write_text("CANARY-wrong")
    job = run(conf(box.url, auth))
    assert box.receiver.received == []
    for words in (LOST, "answered 401", "unknown client or wrong secret", "Check clientId and clientSecret"):
        assert words in job.log
    assert_hidden(box, job, "CANARY-wrong")


def test_the_backends_401_is_logged_and_not_retried(run, box):
    auth = box.auth["ApiKeyTokenProvider"]
    Path(auth["apiKeyFile"]).write_text("CANARY-wrong")
    job = run(conf(box.url, auth))
    assert len(box.receiver.refusals) == job.log.count(LOST) > 0
    assert_hidden(box, job, "CANARY-wrong")


def test_an_inline_secret_that_spark_shows_draws_one_warning(run, box):
    job = run(conf(box.url, {"type": "io.lineageauth.ApiKeyTokenProvider", "apiKey": box.receiver.api_key}))
    assert_lineage(box, job.log, "the sandbox's API key")
    assert job.log.count("apiKey is given inline") == 1
    assert box.receiver.api_key in job.event_log
    assert all(line.startswith("DEBUG") for line in job.log.splitlines() if box.receiver.api_key in line)


def test_submit_example_on_the_oldest_listener(box, tmp_path):
    shutil.copy(box.auth["ServiceKeyTokenProvider"]["credentialFile"], tmp_path / "etl.prod.lakey")
    oldest = SPARK_3._replace(listener_version=OLDEST_LISTENER)
    log = oldest.run([EXAMPLES / "submit.sh"], tmp_path, LINEAGE_URL=box.url)
    assert_lineage(box, log, "dev from sandbox")


def test_no_older_listener_loads_a_provider_by_name():
    def loads_by_name(version):
        with zipfile.ZipFile(SPARK_3._replace(listener_version=version).listener) as jar:
            return "io/openlineage/client/transports/TokenProviderTypeIdResolver.class" in jar.namelist()

    assert [loads_by_name(LISTENER_BEFORE), loads_by_name(OLDEST_LISTENER)] == [False, True]


def test_defaults_example(box, tmp_path):
    auth = box.auth["ClientCredentialsTokenProvider"]
    defaults = (EXAMPLES / "spark-defaults.conf").read_text() + "spark.openlineage.transport.auth.timeout 30"
    for example, real in {
        "/opt/lineage/openlineage-spark.jar": SPARK_4.listener,
        "/opt/lineage/lineage-auth.jar": java.jar(),
        "https://lineage.example.com": box.url,
        "https://login.example.com": box.url,
        "spark-prod": CLIENT_ID,
        "/run/secrets/lineage": auth["clientSecretFile"],
    }.items():
        defaults = defaults.replace(example, str(real))
    log = SPARK_4.run(["spark-submit", EXAMPLES / "job.py"], tmp_path, defaults)
    assert_lineage(box, log, f"{CLIENT_ID} from {box.url}")
    assert box.issuer.requests == 1


def test_pyspark_example(box, tmp_path):
    keys = {"LINEAGE_ACCESS_KEY": box.issuer.access_key, "LINEAGE_SECRET_KEY": box.issuer.secret_key}
    patient = "spark.openlineage.transport.auth.timeout 30"
    log = SPARK_3.run(["python", EXAMPLES / "session.py"], tmp_path, patient, LINEAGE_URL=box.url, **keys)
    assert_lineage(box, log, f"acceldata-app from {box.url}")


def test_a_jar_that_the_listener_cannot_see_gives_the_documented_error(box, tmp_path):
    settings = conf(box.url, box.auth["ServiceKeyTokenProvider"]) | {"spark.extraListeners": LISTENER}
    command = ["spark-submit", "--driver-class-path", SPARK_3.listener, "--jars", java.jar(), EXAMPLES / "job.py"]
    log = SPARK_3.run(command, tmp_path, "\n".join(map(" ".join, settings.items())))
    error = "No class matches io.lineageauth.ServiceKeyTokenProvider from spark.openlineage.transport.auth.type"
    assert error in log
    assert error in (tools.ROOT / "docs/spark.md").read_text()
    assert box.receiver.received == []


def test_both_jars_on_the_drivers_class_path_and_settings_in_variables(box, tmp_path):
    variables = {
        "OPENLINEAGE__TRANSPORT__TYPE": "http",
        "OPENLINEAGE__TRANSPORT__URL": box.url,
        "OPENLINEAGE__TRANSPORT__AUTH__TYPE": "io.lineageauth.ServiceKeyTokenProvider",
        "OPENLINEAGE__TRANSPORT__AUTH__CREDENTIAL_FILE": box.auth["ServiceKeyTokenProvider"]["credentialFile"],
        "OPENLINEAGE__TRANSPORT__AUTH__SUBJECT": "12345",
        "OPENLINEAGE__TRANSPORT__AUTH__CLAIMS": '{"Team": "data"}',
    }
    command = ["spark-submit", "--driver-class-path", f"{SPARK_3.listener}:{java.jar()}", EXAMPLES / "job.py"]
    log = SPARK_3.run(command, tmp_path, f"spark.extraListeners {LISTENER}", **variables)
    assert_lineage(box, log, "12345 from sandbox")
