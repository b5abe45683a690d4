"""A clock that tests move, and servers that misbehave."""

import contextlib
import socketserver
import threading

from lineage_auth.sandbox.server import Answer, Server

START = 1_800_000_000.0


class Clock:
    def __init__(self, monkeypatch):
        self.time, self.slept = START, []
        monkeypatch.setattr("lineage_auth.clock.now", lambda: self.time)
        monkeypatch.setattr("lineage_auth.clock.monotonic", lambda: self.time - START)
        monkeypatch.setattr("lineage_auth.clock.sleep", self._sleep)

    def _sleep(self, seconds):
        self.slept.append(seconds)
        self.time += max(seconds, 1e-6)


class Scripted(Server):
    """Gives each of `script` once, then `usual`: by default, token-1, token-2 and so on."""

    def __init__(self):
        super().__init__(self._next)
        self.requests, self.script = [], []
        self.usual = lambda _: Answer(200, {"access_token": f"token-{len(self.requests)}", "expires_in": 600})

    def _next(self, request):
        self.requests.append(request)
        step = self.script.pop(0) if self.script else self.usual
        answer = step(request) if callable(step) else step
        return answer._replace(headers={"Date": "", **answer.headers})  # no clock to compare with


@contextlib.contextmanager
def raw_server(start=b"", forever=b"", pause=0.02):
    """Sends `start`, then `forever` again and again. With neither, it hangs."""
    stop = threading.Event()

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with contextlib.suppress(OSError):
                self.request.recv(1 << 16)
                self.request.sendall(start)
                while not stop.wait(pause):
                    self.request.sendall(forever)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            stop.set()
            server.shutdown()
