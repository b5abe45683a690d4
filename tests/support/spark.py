"""Real Spark on loopback, with the real OpenLineage listener."""

import contextlib
import json
import os
import subprocess
from typing import NamedTuple

from support import java, tools

EXAMPLES = tools.ROOT / "examples/spark"
LISTENER = "io.openlineage.spark.agent.OpenLineageSparkListener"
REVENUE = "60"  # what the example job computes

DEFAULTS = """
spark.master local[1]
spark.driver.host 127.0.0.1
spark.ui.enabled false
spark.sql.shuffle.partitions 1
spark.driver.extraJavaOptions -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
"""
# At debug level the listener logs all of Spark's settings, which is where a secret would show.
LOGGING = """
rootLogger = warn, console
appender.console.type = Console
appender.console.name = console
appender.console.target = SYSTEM_ERR
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = %p %c{1}: %m%n
logger.listener.name = io.openlineage.spark.agent
logger.listener.level = debug
logger.client.name = io.openlineage.client
logger.client.level = debug
logger.ours.name = io.lineageauth
logger.ours.level = trace
"""


class Spark(NamedTuple):
    version: str
    scala: str
    jdk: str
    listener_version: str = "1.53.0"

    @property
    def bin(self):
        return tools.venv(f"spark-{self.version}", f"pyspark=={self.version}")

    @property
    def listener(self):
        return java.artifact(f"openlineage-spark_{self.scala}", self.listener_version)

    def environment(self, folder, defaults="", **more):
        """Variables under which Spark takes its defaults from `folder`."""
        (folder / "spark-defaults.conf").write_text(DEFAULTS + defaults)
        (folder / "log4j2.properties").write_text(LOGGING)
        return {
            "PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}",
            "JAVA_HOME": str(java.jdk(self.jdk)),
            "SPARK_CONF_DIR": str(folder),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_DIRS": str(folder),
            "PYTHONPATH": str(EXAMPLES),
            "PYTHONDONTWRITEBYTECODE": "1",
            "OPENLINEAGE_SPARK_JAR": str(self.listener),
            "LINEAGE_AUTH_JAR": str(java.jar()),
            **more,
        }

    def run(self, command, folder, defaults="", **variables):
        """A whole JVM for the example job, which must succeed. Returns the driver's log."""
        environment = self.environment(folder, defaults, **variables)
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(command, cwd=folder, env=environment, timeout=400, **output)
        assert done.returncode == 0 and f"revenue: {REVENUE}" in done.stdout, done.stdout[-5000:]
        return done.stdout


SPARK_3 = Spark("3.5.8", "2.12", "8")
SPARK_4 = Spark("4.0.3", "2.13", "usual")


class Job(NamedTuple):
    log: str
    event_log: str


def conf(url, auth, prefix="spark.openlineage.transport"):
    settings = {"type": "http", "url": url, "timeoutInMillis": "60000"}
    settings |= {f"auth.{name}": value for name, value in java.in_java(auth).items()}
    return {f"{prefix}.{name}": value for name, value in settings.items()}


@contextlib.contextmanager
def sessions(spark, folder, **variables):
    """One JVM. Gives a function that runs the example job in a new session, and expects it to succeed."""
    environment = spark.environment(folder, f"spark.jars {spark.listener},{java.jar()}", **variables)
    command = [spark.bin / "python", java.HARNESS / "sessions.py"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        open(folder / "driver.log", "a") as written,
        open(folder / "driver.log", errors="replace") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stderr=written, **pipes) as process,
    ):

        def run(settings, pause=0):
            place = folder / f"job-{len(list(folder.glob('job-*')))}"
            (place / "events").mkdir(parents=True)
            usual = {
                "spark.extraListeners": LISTENER,
                "spark.sql.warehouse.dir": str(place / "tables"),
                "spark.eventLog.enabled": "true",
                "spark.eventLog.dir": str(place / "events"),
                "spark.eventLog.compress": "false",
                "spark.eventLog.rolling.enabled": "false",
            }
            print(json.dumps({"conf": usual | settings, "pause": pause}), file=process.stdin, flush=True)
            result, text = process.stdout.readline().strip(), log.read()
            assert result == REVENUE, text[-5000:]
            [events] = (place / "events").glob("local-*")
            return Job(text, events.read_text())

        yield run
