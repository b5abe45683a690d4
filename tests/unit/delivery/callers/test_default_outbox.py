"""The shortest config: nothing on disk while all is well, and nothing lost when it is not."""

import json
import os
import threading
from pathlib import Path

import pytest

from lineage_auth import LineageAuthError, RefusedError, UnavailableError
from lineage_auth.delivery.callers import default_emit, outbox
from lineage_auth.sandbox.server import Answer
from support import commands, outboxes
from support.events import client_for
from support.outboxes import event, labels_in
from support.processes import wait_for


@pytest.fixture
def config(backend, clock):
    auth = {"type": "lineage_auth.ApiKeyTokenProvider", "apiKey": "CANARY-0123456789"}
    return {"type": "lineage_auth.HttpTransport", "url": backend.url, "auth": auth}


@pytest.fixture
def root():
    return Path(os.environ["XDG_STATE_HOME"], "lineage-auth")


@pytest.fixture
def fail(emit):
    """Emits events that must raise, and gives the messages."""

    def fail(*labels, error=LineageAuthError):
        messages = []
        for label in labels:
            with pytest.raises(error) as raised:
                emit(label)
            messages.append(str(raised.value))
        return messages

    return fail


def kept(root, part="waiting"):
    return [labels_in(folder, part) for folder in sorted(root.iterdir())]


def with_key(config, key):
    return config | {"auth": config["auth"] | {"apiKey": key}}


def test_nothing_is_written_while_the_backend_is_well(emit, status, flush, backend, root, caplog):
    emit("a1", "a2")
    assert (backend.accepted, caplog.text) == (["a1", "a2"], "")
    assert (status().exit_code, flush().exit_code, flush().stderr, root.exists()) == (0, 0, "", False)


def test_nor_once_an_outage_is_over(emit, fail, backend, root, clock):
    backend.usual = 503
    fail("a1")
    backend.usual, clock.time = 200, clock.time + 60
    emit("a2")
    before = {file: file.stat().st_mtime_ns for file in root.rglob("*")}
    emit("a3")
    assert backend.accepted == ["a1", "a2", "a3"]
    assert {file: file.stat().st_mtime_ns for file in root.rglob("*")} == before


def test_an_emit_retries_and_raises_as_with_no_outbox_and_then_raises_at_once(emit, fail, config, backend, root):
    backend.usual = 503
    config["outbox"] = False
    [without] = fail("x1", error=UnavailableError)
    tries, backend.tried = len(backend.tried), []
    assert tries > 1 and not root.exists()
    del config["outbox"]
    first, second = fail("a1", "a2", error=UnavailableError)
    [folder] = root.iterdir()
    assert first.startswith(without) and all("503" in each and f"kept in {folder}" in each for each in (first, second))
    assert (backend.tried, kept(root)) == (["a1"] * tries, [["a1", "a2"]])
    assert "CANARY" not in folder.name + "".join(file.read_text() for file in folder.rglob("*") if file.is_file())


def test_a_short_restart_costs_no_event_and_leaves_none(emit, backend, root, clock):
    back_at = clock.time + 2
    backend.usual = lambda: 200 if clock.time >= back_at else 503
    emit("a1", "a2", "a3")
    assert (backend.accepted, kept(root)) == (["a1", "a2", "a3"], [[]])


def test_an_event_is_on_disk_before_it_is_retried(fail, backend, root):
    seen = []
    backend.usual = lambda: seen.append(root.exists() and kept(root)) or 503
    fail("a1")
    assert seen[:2] == [False, [["a1"]]]


def test_an_event_is_on_disk_during_a_request_that_hangs(emit, config, backend, root, monkeypatch):
    monkeypatch.setattr(default_emit, "_SECONDS_BEFORE_KEEPING", 0.01)
    config.update(timeout=60, deadline=60)
    backend.usual = lambda: wait_for(lambda: root.exists() and kept(root) == [["a1"]]) and 200
    emit("a1")
    assert (backend.tried, kept(root)) == (["a1"], [[]])
    wait_for(lambda: not any(isinstance(thread, threading.Timer) for thread in threading.enumerate()))


def test_an_event_that_only_waits_its_turn_raises_nothing(emit, fail, backend, root):
    backend.special = {"a1": 403}
    fail("a1")
    emit("a2", "b1")
    assert (backend.accepted, kept(root)) == (["b1"], [["a1", "a2"]])


def test_a_refused_event_is_kept_too(fail, status, backend, root):
    backend.usual = 400
    [message] = fail("a1", error=RefusedError)
    assert "is kept as" in message and (kept(root, "refused"), status().exit_code) == ([["a1"]], 1)


def test_a_failed_event_in_a_200_is_still_only_a_warning(emit, backend, root, caplog):
    backend.usual = Answer(200, {"failed_events": [{"index": 0, "reason": "no such table"}]})
    emit("a1")
    assert "no such table" in caplog.text and kept(root, "refused") == [["a1"]]


def test_a_composite_still_falls_back(config, backend, root):
    backend.usual = 503
    with outboxes.FaultyBackend() as second:
        transports = [config, {"type": "http", "url": second.url}]
        client = client_for({"type": "composite", "continue_on_success": False, "transports": transports})
        client.emit(event("a1"))
        client.emit(event("a2"))
    assert (second.accepted, kept(root)) == (["a1", "a2"], [["a1", "a2"]])


def test_with_no_writable_home_it_is_silent_until_an_event_is_lost(emit, fail, backend, root, caplog):
    root.parent.parent.mkdir(parents=True)
    root.parent.write_text("")
    answers = iter([503])
    backend.usual = lambda: next(answers, 200)
    emit("a1", "a2")
    assert (backend.accepted, caplog.text) == (["a1", "a2"], "")
    backend.usual = 503
    assert all("event is lost" in message and "cannot be used" in message for message in fail("a3", "a4"))
    assert backend.tried.count("a3") == backend.tried.count("a4") > 1
    outbox._close_at_exit()
    assert caplog.text == ""


def test_two_tenants_never_carry_each_others_events(config, backend, root, clock, caplog):
    backend.usual = 503
    with pytest.raises(UnavailableError):
        client_for(config).emit(event("a1"))
    backend.usual, clock.time = 200, clock.time + 60
    other = with_key(config, "another-0123456789")
    client = client_for(other)
    client.emit(event("b1"))
    client.emit(event("b2"))
    assert client.transport.close() and commands.run("flush", transport=other).exit_code == 0
    assert backend.accepted == ["b1", "b2"]

    [folder] = root.iterdir()
    hint = f"`lineage-auth flush --outbox {folder}`"
    assert [hint in message and backend.url in message for message in caplog.messages] == [True]
    assert hint in commands.run("status", transport=other).stderr
    assert hint in commands.run("check", transport=other).output
    assert commands.run("flush", "--outbox", folder, transport=other).exit_code == 0
    assert backend.accepted[-1] == "a1"


def test_status_fails_once_an_old_keys_events_have_waited_too_long(config, backend):
    backend.usual = 503
    with pytest.raises(UnavailableError):
        client_for(config).emit(event("a1"))
    new_key, elsewhere = with_key(config, "another-0123456789"), config | {"url": "https://lineage.example.com"}
    for transport, max_age, exit_code in ((new_key, "0", 1), (new_key, "1e12", 0), (elsewhere, "0", 0)):
        result = commands.run("status", "--max-age", max_age, transport=transport)
        assert result.exit_code == exit_code and "flush --outbox" in result.stderr


def test_a_key_that_changes_under_a_running_job_does_not_send_the_old_keys_events(config, backend, root, clock):
    Path("key").write_text("first-0123456789")
    transport = client_for(config | {"auth": {"type": config["auth"]["type"], "apiKeyFile": "key"}}).transport
    backend.usual = 503
    with pytest.raises(UnavailableError):
        transport.emit(event("a1"))
    Path("key").write_text("second-0123456789")
    backend.usual, clock.time = 200, clock.time + 600
    transport.emit(event("b1"))
    transport.close()
    assert (backend.accepted, kept(root)) == (["b1"], [["a1"]])


@pytest.mark.parametrize("sender", ["flush", "close"])
@pytest.mark.parametrize(("answer", "left"), [(200, ["a2"]), (401, ["a1", "a2"])])
def test_nor_does_one_that_changes_between_two_requests(config, backend, root, sender, answer, left):
    Path("key").write_text("first-0123456789")
    config["auth"] = {"type": config["auth"]["type"], "apiKeyFile": "key"}
    transport, backend.usual = client_for(config).transport, 503
    for label in ("a1", "a2"):
        with pytest.raises(UnavailableError):
            transport.emit(event(label))
    backend.tried, backend.usual = [], lambda: Path("key").write_text("second-0123456789") and answer
    transport.close() if sender == "close" else commands.run("flush", transport=config)
    assert (backend.tried, kept(root)) == (["a1"], [left])


@pytest.mark.parametrize("sender", ["flush", "emit"])
def test_a_config_with_event_types_does_not_remove_another_jobs_events(fail, config, backend, clock, sender):
    backend.usual = 503
    fail("a1")
    backend.usual, clock.time = 200, clock.time + 60
    other = config | {"eventTypes": ["COMPLETE"]}
    client_for(other).emit(event("b1", "COMPLETE")) if sender == "emit" else commands.run("flush", transport=other)
    assert "a1" in backend.accepted


def test_flush_and_status_find_the_folder_whatever_the_endpoint_option(fail, flush, status, backend):
    backend.usual = 503
    fail("a1", "a2")
    assert json.loads(status("--json").stdout)["waiting"] == 2
    backend.usual = 200
    assert (flush("--endpoint", "batch", "--batch-size", 5).exit_code, backend.accepted) == (0, ["a1", "a2"])


def test_check_says_where_events_would_wait_and_warns_if_nowhere(config, root, box):
    config["url"] = box.url
    assert f"events wait in {root}" in commands.run("check", transport=config).output
    root.parent.parent.mkdir(parents=True, exist_ok=True)
    root.parent.write_text("")
    result = commands.run("check", transport=config)
    assert result.exit_code == 0 and "An outage would lose events" in result.output
