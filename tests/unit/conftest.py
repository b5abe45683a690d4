import pytest
from hypothesis import HealthCheck, settings

from support import fakes

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def clock(monkeypatch):
    return fakes.Clock(monkeypatch)


@pytest.fixture
def server():
    with fakes.Scripted() as scripted:
        yield scripted


@pytest.fixture
def block(server):
    """Client credentials for `server`."""
    return {"tokenEndpoint": f"{server.url}/token", "clientId": "client", "clientSecret": "CANARY-0123456789"}
