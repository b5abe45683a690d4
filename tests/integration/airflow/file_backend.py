"""A secrets backend that serves `$AIRFLOW_HOME/backend/ID.json`, and fails for one id."""

import os
from pathlib import Path

from airflow.secrets import BaseSecretsBackend


class FileBackend(BaseSecretsBackend):
    def get_conn_value(self, conn_id, team_name=None):
        if conn_id == "behind_a_failing_backend":
            raise ConnectionRefusedError
        path = Path(os.environ["AIRFLOW_HOME"], "backend", f"{conn_id}.json")
        return path.read_text() if path.exists() else None
