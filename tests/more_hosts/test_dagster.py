"""Real Dagster, whose daemon runs the sensor of `dagster-openlineage`."""

import shutil
import subprocess

from support import tools
from support.host_examples import events, example, secrets_of, watch
from support.processes import running, wait_for


def test_one_job(box, tmp_path):
    programs = tools.venv("dagster", "dagster-openlineage==0.2.1", "dagster==1.13.*", "-e", tools.ROOT)
    requests, log = watch(box), tmp_path / "daemon.log"
    shutil.copy(tools.ROOT / "examples/dagster/dagster.yaml", tmp_path)
    (config := tmp_path / "lineage.yml").write_text(example("dagster/openlineage.yml", box))
    env = {"HOME": str(tmp_path), "DAGSTER_HOME": str(tmp_path), "OPENLINEAGE_CONFIG": str(config)}
    definitions = ("--python-file", tools.ROOT / "examples/dagster/definitions.py")

    for command in (("job", "execute", "--job", "sales"), ("sensor", "start", "openlineage_sensor")):
        subprocess.run([programs / "dagster", *command, *definitions], env=env, check=True)
    with running([programs / "dagster-daemon", "run", *definitions], log, env=env) as daemon:
        try:
            wait_for(lambda: ("sales", "COMPLETE") in events(box), 120, "the sensor")
        finally:
            daemon.terminate()  # it ends its code server
            daemon.wait(60)

    jobs = ("sales", "sales.orders", "sales.total")
    assert events(box) == sorted((job, kind) for job in jobs for kind in ("START", "COMPLETE"))
    assert (box.receiver.refusals, box.issuer.requests) == ([], 1)
    assert [secret for secret in secrets_of(box, requests) if secret in log.read_text()] == []
