"""Airflow 2.7, which sends lineage through the package `openlineage-airflow`."""

from support import postgres
from support.airflow import Airflow
from support.host_examples import adoc_keys, events, example, secrets_of, watch
from support.processes import wait_for

# Without the upper bounds, this Airflow does not start.
REQUIREMENTS = (
    *("apache-airflow==2.7.3", "openlineage-airflow==1.41.0", "psycopg2-binary"),
    *(
        "pendulum<3",
        "flask-session<0.6",
        "connexion<3",
        "setuptools<80",
        "cryptography<51",
    ),
)


def test_keys_from_a_connection(box, tmp_path):
    requests = watch(box)
    (config := tmp_path / "lineage.yml").write_text(example("airflow/access-key.yml", box))
    with postgres.serve() as database, Airflow("2.7", tmp_path, database, REQUIREMENTS) as airflow:
        airflow.save_connections(acceldata_connection=adoc_keys(box))
        with airflow.scheduler({"OPENLINEAGE_CONFIG": str(config), "AIRFLOW__LOGGING__LOGGING_LEVEL": "DEBUG"}):
            run = airflow.run("ten")
            wait_for(lambda: ("ten", "COMPLETE") in events(box), 60, "the DAG's last event")

    assert list(run.states.values()) == ["success"] * 10
    jobs = ["ten", *(f"ten.{task}" for task in run.states)]
    assert events(box) == sorted((job, kind) for job in jobs for kind in ("START", "COMPLETE"))
    assert (box.receiver.refusals, box.issuer.requests) == ([], 1)
    assert [secret for secret in secrets_of(box, requests) if secret in airflow.all_logs()] == []
