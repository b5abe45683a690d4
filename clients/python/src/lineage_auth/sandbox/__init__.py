"""A token server and a lineage receiver on loopback, for the demo and for trying configs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from lineage_auth import keyfile
from lineage_auth.grants.access_key import PATH as KEY_EXCHANGE
from lineage_auth.sandbox.issuer import CLIENT_ID, Issuer
from lineage_auth.sandbox.receiver import Receiver
from lineage_auth.sandbox.server import Answer, Request, Server

AUDIENCE = "https://lineage.example.com"


class Sandbox:
    """Serves inside a `with` block. Its credentials are new each time, and are written into `folder`."""

    def __init__(self, folder: Path, *, port: int = 0, lifetime: int = 3600) -> None:
        self._folder = folder
        self._server = Server(self._answer, port)
        self.url = self._server.url
        self.issuer = Issuer(self.url, AUDIENCE, lifetime)
        self.receiver = Receiver(AUDIENCE)
        self.receiver.trust(self.url, self.issuer.jwks)
        self.routes: dict[str, Callable[[Request], Answer]] = {
            "GET /.well-known/openid-configuration": self.issuer.metadata,
            "GET /jwks": lambda _: Answer(200, self.issuer.jwks),
            "POST /oauth/token": self.issuer.client_credentials,
            f"POST {KEY_EXCHANGE}": self.issuer.key_exchange,
            "POST /api/v1/lineage": self.receiver.receive,
            "POST /api/v1/lineage/batch": self.receiver.receive,
        }
        private = keyfile.generate("ES256")
        self.receiver.trust("sandbox", keyfile.jwks(private, "ES256"))
        blocks: dict[str, dict[str, str]] = {
            "ServiceKeyTokenProvider": {
                "credentialFile": self._save(
                    "sandbox.dev.lakey", keyfile.encode(private, "ES256", "sandbox", "dev", AUDIENCE)
                )
            },
            "ClientCredentialsTokenProvider": {
                "tokenEndpoint": f"{self.url}/oauth/token",
                "clientId": CLIENT_ID,
                "clientSecretFile": self._save("client-secret", self.issuer.client_secret),
                "audience": AUDIENCE,
            },
            "AccessKeySecretKeyTokenProvider": {
                "url": self.url,
                "accessKeyFile": self._save("access-key", self.issuer.access_key),
                "secretKeyFile": self._save("secret-key", self.issuer.secret_key),
            },
            "ApiKeyTokenProvider": {"apiKeyFile": self._save("api-key", self.receiver.api_key)},
        }
        self.auth: dict[str, dict[str, Any]] = {
            name: {"type": f"lineage_auth.{name}", **block} for name, block in blocks.items()
        }

    def __enter__(self) -> "Sandbox":
        self._server.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.__exit__()

    def _answer(self, request: Request) -> Answer:
        route = self.routes.get(f"{request.method} {request.path}")
        try:
            return route(request) if route else Answer(404, {"error": "no such route"})
        except (ValueError, LookupError, AttributeError, TypeError, OSError, EOFError):
            return Answer(400, {"error": "invalid_request"})

    def _save(self, name: str, secret: str) -> str:
        keyfile.write_new(self._folder / name, secret, 0o600)
        return str(self._folder / name)
