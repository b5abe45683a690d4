"""Runs `lineage-auth check` on a worker, where there is no shell, as on Amazon MWAA and Cloud Composer.

Trigger it by hand. It fails with its findings if lineage cannot be sent.
"""

try:
    from airflow.sdk import DAG, task
except ImportError:  # Airflow 2
    from airflow import DAG
    from airflow.decorators import task

with DAG("check_lineage", schedule=None):

    @task
    def check():
        import lineage_auth

        report = lineage_auth.check()
        for finding in report["findings"]:
            print(f"{finding['status']}: {finding['step']}: {finding['message']}")
        if not report["ok"]:
            failures = [finding["message"] for finding in report["findings"] if finding["status"] == "failed"]
            raise RuntimeError("Lineage cannot be sent. " + " ".join(failures))

    check()
