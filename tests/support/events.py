import uuid

from openlineage.client import OpenLineageClient
from openlineage.client.transport import get_default_factory

try:
    from openlineage.client import event_v2 as model
except ImportError:
    from openlineage.client import run as model


def run_event(state="COMPLETE", name="job", **more):
    run, job = model.Run(str(uuid.uuid4())), model.Job("tests", name)
    return model.RunEvent(
        eventType=model.RunState[state], eventTime="2027-01-15T08:00:00Z", run=run, job=job, producer="urn:test", **more
    )


def client_for(transport):
    return OpenLineageClient(transport=get_default_factory().create(dict(transport)))


def emit(url, auth):
    """One event through a new stock client, as each of Airflow's forks sends it."""
    client_for({"type": "http", "url": url, "auth": auth}).emit(run_event())
