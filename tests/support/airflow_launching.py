"""An Airflow that launches real dbt and Spark, and the scenarios that each version of it must pass."""

import contextlib
import json
import re
import secrets
import shlex
import shutil
from pathlib import Path
from unittest import mock

import pytest
import yaml

from lineage_auth.airflow import provider
from lineage_auth.sandbox import Sandbox
from lineage_auth.sandbox.issuer import CLIENT_ID
from lineage_auth.sandbox.server import Answer
from support import java, outboxes, postgres, tools
from support.airflow import FIXTURES, PATIENCE, Airflow
from support.host_examples import events, example, login, secrets_of, watch
from support.marquez import Catalog
from support.processes import wait_for
from support.spark import EXAMPLES, LISTENER, SPARK_3

DAGS = tools.ROOT / "examples/airflow/dags"
FOR_AIRFLOW_2 = {
    "airflow.providers.standard.operators": "airflow.operators",
    "from airflow.sdk import DAG\n": "from airflow import DAG\n",
}
# Text that a shell, Jinja or Spark's listener would change if it could.
AWKWARD = "a b; $HOME 'c' {{ d }} --conf e=[f]"
PATTERN = r"(local\[1\])|a; b'\$[c]"
SERVICE_KEY = "dev from sandbox"
RECORDING_WRAPPER = """#!/bin/sh
{{ echo "$0 $*"; env; }} >> {record}
exec env {variables} {program} "$@"
"""


class Platform:
    """Airflow with the example DAGs and the config for launched jobs. Its Connection holds the only secret."""

    def __init__(self, airflow, box, dags):
        self.airflow, self.box, self.folder = airflow, box, airflow.folder
        self.requests = watch(box)
        self.outbox, self.launches, self.spark = (self.folder / name for name in ("outbox", "launches", "spark"))
        self.planted = "planted-" + secrets.token_hex(8)
        (self.folder / "planted").write_text(self.planted)
        self._copy_dags(dags)

        self._configure("airflow/launched-jobs.yml")
        self.env = {
            "AIRFLOW__OPENLINEAGE__CONFIG_PATH": str(self.folder / "lineage.yml"),
            "AIRFLOW__OPENLINEAGE__NAMESPACE": "team",
            "AIRFLOW__OPENLINEAGE__EXECUTION_TIMEOUT": "60",
            "AIRFLOW__OPENLINEAGE__SPARK_INJECT_PARENT_JOB_INFO": "True",
            "AIRFLOW__OPENLINEAGE__SPARK_INJECT_TRANSPORT_INFO": "True",
            "AIRFLOW__CORE__TASK_SUCCESS_OVERTIME": "120",
            "AIRFLOW__CORE__TEST_CONNECTION": "Enabled",
            "AIRFLOW_CONN_SPARK_DEFAULT": json.dumps({"conn_type": "spark", "host": "local[1]"}),
            "PATH": f"{self._wrap_programs()}:{airflow.env['PATH']}",
        }

    def run(self, dag):
        """Runs it from a clean start, and waits for its last event."""
        self.start_afresh()
        run = self.airflow.run(dag)
        self.wait_for_end(dag)
        return run

    @contextlib.contextmanager
    def configured(self, name, **settings):
        """Another example as the config of the tasks that start meanwhile."""
        self._configure(name, **settings)
        try:
            yield
        finally:
            self._configure("airflow/launched-jobs.yml")

    def start_afresh(self):
        self.box.receiver.received.clear()
        shutil.rmtree(self.spark / "tables", ignore_errors=True)

    def wait_for_end(self, dag):
        """A DAG's last event comes from the scheduler. It may wait in the outbox, behind its task's."""

        def has_ended():
            return {(dag, "COMPLETE"), (dag, "FAIL")} & set(events(self.box))

        wait_for(lambda: has_ended() or self._waits(dag), PATIENCE, f"the last event of {dag}")

    def flush(self, *options):
        done = self.airflow.execute("lineage-auth", "flush", *options, env=self.env)
        assert done.returncode == 0, done.stdout + done.stderr

    def received(self):
        return [event for _, event in self.box.receiver.received]

    def stored(self):
        return "".join(path.read_text(errors="replace") for path in self.outbox.rglob("*") if path.is_file())

    def refused(self):
        return "".join(path.read_text() for path in self.outbox.glob("refused/**/*.json"))

    def graph(self):
        """What Marquez would show, without the ids that differ from run to run."""
        catalog = Catalog(self.received())
        job_of = {run_id: run.job for run_id, run in catalog.runs.items()}
        return {
            "parents": catalog.parents(),
            "states": {job: catalog.runs[run_id].state for job, run_id in catalog.latest_runs.items()},
            "datasets": {name: (it.columns, job_of.get(it.written_by)) for name, it in catalog.datasets.items()},
        }

    def assert_nothing_leaked(self):
        places = {
            "logs": self.airflow.all_logs(),
            "rendered fields": self.airflow.sql("select rendered_fields from rendered_task_instance_fields"),
            "command lines and environments": self.launches.read_text(),
            "Spark's event logs": "".join(path.read_text() for path in (self.spark / "events").glob("local-*")),
        }
        for place, text in places.items():
            assert "lineage_auth.HttpTransport" in text, f"{place} do not show the job's transport"
            assert [secret for secret in secrets_of(self.box, self.requests) if secret in text] == [], place

    def _configure(self, name, **settings):
        transport = yaml.safe_load(example(name, self.box))["transport"]
        transport |= {"outbox": str(self.outbox), "headers": {"X-Team": AWKWARD}, "redactPatterns": [PATTERN]}
        transport["launchedJobs"]["synchronous"] = True
        # A busy machine must not look like a slow backend.
        transport |= {"deadline": 30, "timeout": 30}
        (self.folder / "lineage.yml").write_text(json.dumps({"transport": transport | settings}))

    def _waits(self, dag):
        for path in outboxes.files_in(self.outbox):
            with contextlib.suppress(FileNotFoundError):
                event = json.loads(path.read_text())
                if event["job"]["name"] == dag and event["eventType"] != "START":
                    return True
        return False

    def _copy_dags(self, names):
        folder = shutil.copytree(FIXTURES / "dags", self.folder / "dags")
        project = shutil.copytree(tools.ROOT / "examples/dbt/project", self.folder / "project")
        changes = {"/opt/dbt/shop": str(project), "/opt/jobs": str(EXAMPLES)}
        if self.airflow.version.startswith("2."):
            changes |= FOR_AIRFLOW_2
        for name in names:
            text = (DAGS / f"{name}.py").read_text()
            for old, new in changes.items():
                text = text.replace(old, new)
            (folder / f"{Path(name).name}.py").write_text(text)
        self.airflow.env["AIRFLOW__CORE__DAGS_FOLDER"] = str(folder)

    def _wrap_programs(self):
        """A folder for PATH, whose dbt-ol and spark-submit record how they were called, and then run the real ones."""
        (self.spark / "events").mkdir(parents=True)
        defaults = {
            "spark.jars": f"{SPARK_3.listener},{java.transport_jar()}",
            "spark.extraListeners": LISTENER,
            "spark.openlineage.namespace": "spark",
            "spark.sql.warehouse.dir": self.spark / "tables",
            "spark.eventLog.enabled": "true",
            "spark.eventLog.dir": self.spark / "events",
        }
        spark = SPARK_3.environment(self.spark, "".join(f"{name} {value}\n" for name, value in defaults.items()))
        dbt = {"PATH": f"{tools.dbt()}:/usr/bin:/bin", "DO_NOT_TRACK": "1"}
        (folder := self.folder / "programs").mkdir()
        for program, variables in {SPARK_3.bin / "spark-submit": spark, tools.dbt() / "dbt-ol": dbt}.items():
            assignments = shlex.join(f"{name}={value}" for name, value in variables.items())
            wrapper = folder / program.name
            wrapper.write_text(RECORDING_WRAPPER.format(record=self.launches, variables=assignments, program=program))
            wrapper.chmod(0o755)
        return folder


@contextlib.contextmanager
def serve(version, folder, dags=("shop", "revenue", "check_lineage"), requirements=None):
    """A `Platform` with no scheduler yet."""
    (folder / "sandbox").mkdir()
    with postgres.serve() as database, Sandbox(folder / "sandbox") as box:
        platform = Platform(Airflow(version, folder, database, requirements), box, dags)
        with platform.airflow:
            platform.airflow.save_connections(lineage_login={"conn_type": "lineageauth", **login(box)})
            yield platform


def ancestors(parents, job):
    while job := parents[job]:
        yield job


def assert_each_job_arrived_under_its_task(platform):
    """Of the DAG `shop`: as Airflow, whole, and between its task's two events."""
    box, graph, dag = platform.box, platform.graph(), ("team", "shop")
    assert {identity for identity, _ in box.receiver.received} == {f"{CLIENT_ID} from {box.url}"}
    assert box.receiver.refusals == []
    assert set(graph["states"].values()) == {"COMPLETED"}

    lines = {job: list(ancestors(graph["parents"], job))[-2:] for job in graph["parents"]}
    assert [lines.pop(job) for job in (dag, ("team", "shop.dbt"), ("team", "shop.spark"))] == [[], [dag], [dag]]
    from_dbt = [job for job, line in lines.items() if line == [("team", "shop.dbt"), dag]]
    from_spark = [job for job, line in lines.items() if line == [("team", "shop.spark"), dag]]
    assert len(from_dbt) == 4 and len(from_spark) >= 3 and len(from_dbt + from_spark) == len(lines), lines

    arrived = [(event["job"]["namespace"], event["job"]["name"]) for event in platform.received()]
    for task, jobs in {"shop.dbt": from_dbt, "shop.spark": from_spark}.items():
        start, end = (place for place, job in enumerate(arrived) if job == ("team", task))
        assert all(start < place < end for place, job in enumerate(arrived) if job in jobs)


class Scenarios:
    """A subclass names the `version`, and its module has the fixture `idle`, a `Platform`. They share one scheduler."""

    @pytest.fixture(scope="class")
    @classmethod
    def platform(cls, idle):
        with idle.airflow.scheduler(idle.env):
            yield idle

    @pytest.fixture(scope="class")
    @classmethod
    def graph(cls, platform):
        """Runs dbt and Spark while the backend is up."""
        run = platform.run("shop")
        assert run.states == {"dbt": "success", "spark": "success"}, run.log[-8000:]
        wait_for(lambda: not outboxes.files_in(platform.outbox), 60, "the outbox to empty by itself")
        assert "launched job" not in run.log
        return platform.graph()

    def test_each_job_arrives_authenticated_and_under_its_task(self, platform, graph):
        assert_each_job_arrived_under_its_task(platform)
        assert '"spark.master": "***"' in json.dumps(platform.received())  # by redactPatterns
        platform.assert_nothing_leaked()

    def test_one_flush_after_an_outage_gives_the_same_graph(self, platform, graph):
        with mock.patch.dict(platform.box.routes, {outboxes.LINEAGE_ROUTE: lambda _: Answer(502)}):
            run = platform.run("shop")
        assert (run.states, platform.received()) == ({"dbt": "success", "spark": "success"}, [])
        platform.flush()
        assert platform.graph() == graph
        platform.assert_nothing_leaked()

    def test_injected_spark_authenticates_by_a_file_of_its_own(self, platform):
        platform.requests.clear()
        run = platform.run("revenue")
        assert run.states == {"submit": "success"}, run.log[-8000:]
        from_spark = [item for item in platform.box.receiver.received if item.event["job"]["namespace"] == "spark"]
        assert {item.identity for item in from_spark} == {SERVICE_KEY}
        assert f"lineage-auth: {len(from_spark)} accepted, 0 waiting, 0 refused, 0 lost" in run.log
        application = ("spark", from_spark[0].event["job"]["name"])
        assert platform.graph()["parents"][application] == ("team", "revenue.submit")
        assert {request.headers["X-Team"] for request in platform.requests if "lineage" in request.path} == {AWKWARD}
        platform.assert_nothing_leaked()

    def test_a_password_in_a_tasks_error_goes_nowhere(self, platform):
        def refuse_with_an_echo(request):
            if b'"errorMessage"' in request.body:
                return Answer(400, {"error": json.loads(request.body)["run"]["facets"]["errorMessage"]["message"]})
            return platform.box.receiver.receive(request)

        with mock.patch.dict(platform.box.routes, {outboxes.LINEAGE_ROUTE: refuse_with_an_echo}):
            platform.start_afresh()
            run = platform.airflow.run("leak")
            wait_for(lambda: "warehouse/shop" in platform.refused(), 60, "the task's last event")
        hidden = "postgresql://etl:***@warehouse/shop"
        assert run.states == {"task": "failed"} and platform.planted in run.log  # Airflow's own line
        assert hidden in platform.refused()
        assert platform.planted not in platform.stored()
        ours = [line for line in platform.airflow.all_logs().splitlines() if re.search("lineage_auth|outbox", line)]
        assert ours and [line for line in ours if platform.planted in line] == []

        platform.flush("--refused")
        received = json.dumps(platform.received())
        assert hidden in received and platform.planted not in received

    def test_airflows_channel_is_where_we_look_for_it(self, platform):
        run = platform.run("internals")
        assert run.states == {"task": "success"}, run.log

    def test_airflow_lists_the_provider_and_tests_a_connection(self, platform):
        def airflow(*arguments):
            return platform.airflow.execute("airflow", *arguments, env=platform.env)

        assert "lineage-auth" in airflow("providers", "list", "--output", "plain").stdout
        wrong = secrets.token_hex(16)
        platform.airflow.save_connections(wrong={"conn_type": "lineageauth", **login(platform.box), "password": wrong})
        right, refused = airflow("connections", "test", "lineage_login"), airflow("connections", "test", "wrong")
        assert "Connection success" in right.stdout, right.stdout + right.stderr
        assert "Connection failed" in refused.stdout
        exit_on_failure = 0 if self.version.startswith("2.") else 1  # Airflow 2 tells only in words
        assert (right.returncode, refused.returncode) == (0, exit_on_failure)
        assert "invalid_client" in refused.stdout and wrong not in refused.stdout + refused.stderr

    def test_a_connection_is_a_uri_without_a_warning_and_the_old_type_still_serves(self, platform):
        box, script = platform.box, "from airflow.models import Connection as C; print(C.from_json({!r}).get_uri())"
        uris = {}
        for conn_type in (provider.CONNECTION_TYPE, "lineage_auth"):
            saved = json.dumps({"conn_type": conn_type, **login(box)})
            done = platform.airflow.execute("python", "-c", script.format(saved))
            assert ("RFC3986" in done.stdout + done.stderr) == ("_" in conn_type), done.stdout + done.stderr
            uris[conn_type] = done.stdout.splitlines()[-1]
        old_type = json.dumps({"conn_type": "lineage_auth", **login(box)})
        for saved in (uris[provider.CONNECTION_TYPE], old_type):
            env = platform.env | {"AIRFLOW_CONN_LINEAGE_LOGIN": saved}
            done = platform.airflow.execute("lineage-auth", "token", env=env)
            assert done.returncode == 0, done.stderr

    def test_the_example_dag_fails_with_checks_findings(self, platform):
        run = platform.run("check_lineage")
        assert run.states == {"check": "success"}, run.log
        assert "ClientCredentialsTokenProvider gave a token" in run.log

        refusal = Answer(401, {"error": "invalid_client"})
        with mock.patch.dict(platform.box.routes, {"POST /oauth/token": lambda _: refusal}):
            run = platform.run("check_lineage")
        assert run.states == {"check": "failed"}
        assert re.search("Lineage cannot be sent.*invalid_client", run.log), run.log
