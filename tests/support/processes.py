import contextlib
import os
import signal
import socket
import subprocess
import time


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition, seconds=30, what="the condition"):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


@contextlib.contextmanager
def running(command, log, **options):
    """Runs `command` for the length of the block, then ends it and its children."""
    with open(log, "ab") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Fork:
    """`work()` in a forked process. `result()` is the text that it returned or raised."""

    def __init__(self, work):
        self._read, write = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            try:
                try:
                    text = str(work())
                except Exception as error:
                    text = f"{type(error).__name__}: {error}"
                os.write(write, text.encode())
            finally:
                os._exit(0)
        os.close(write)

    def result(self):
        os.waitpid(self.pid, 0)
        try:
            os.set_blocking(self._read, False)  # a grandchild may still hold the pipe
            with contextlib.suppress(BlockingIOError):
                return os.read(self._read, 1 << 16).decode()
        finally:
            os.close(self._read)

    def kill(self):
        os.kill(self.pid, signal.SIGKILL)
        self.result()
