"""Java's warm `getToken()`, beside the built-in `oauth2` provider. Each figure has a JVM of its own."""

import subprocess

from benchmarks.report import Row
from lineage_auth.sandbox.server import Answer, Server
from support import java

REPLY = Answer(200, {"access_token": "t" * 800, "token_type": "Bearer", "expires_in": 3600})


def rows():
    with Server(lambda _: REPLY) as server:
        client = {"tokenEndpoint": server.url, "clientId": "client", "clientSecret": "secret"}
        for threads, label in ((1, "1 thread"), (8, "8 threads")):
            ours = _nanoseconds(client | {"type": "io.lineageauth.ClientCredentialsTokenProvider"}, threads)
            peer = _nanoseconds(client | {"type": "oauth2"}, threads)
            yield Row(f"Java: warm `getToken()`, {label}", ours, peer, "ns", at_most=1)


def _nanoseconds(auth, threads):
    command = [*java.command("usual", "Bench"), str(threads), java.config(auth)]
    return float(subprocess.run(command, capture_output=True, check=True).stdout)
