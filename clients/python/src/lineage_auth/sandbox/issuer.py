"""The sandbox's identity provider: client credentials, and ADOC's key exchange."""

import base64
import hmac
import json
import secrets
import uuid
from urllib.parse import parse_qsl, unquote_plus

from lineage_auth import clock, keyfile, keys
from lineage_auth.sandbox.server import Answer, Request

CLIENT_ID = "sandbox-client"


class Issuer:
    def __init__(self, url: str, audience: str, lifetime: int) -> None:
        self.url, self.audience, self.lifetime = url, audience, lifetime
        self.client_secret, self.access_key, self.secret_key = (secrets.token_urlsafe(24) for _ in range(3))
        self.requests = 0
        private = keyfile.generate("ES256")
        self._key = keys.SigningKey(private, key_id=keys.thumbprint(private))
        self.jwks = keyfile.jwks(private, "ES256")

    def metadata(self, request: Request) -> Answer:
        return Answer(
            200, {"issuer": self.url, "token_endpoint": f"{self.url}/oauth/token", "jwks_uri": f"{self.url}/jwks"}
        )

    def client_credentials(self, request: Request) -> Answer:
        self.requests += 1
        form = dict(parse_qsl(request.body.decode()))
        client, secret = form.get("client_id", ""), form.get("client_secret", "")
        if basic := request.headers.get("Authorization", "").removeprefix("Basic "):
            client, _, secret = map(unquote_plus, base64.b64decode(basic).decode().partition(":"))
        if client != CLIENT_ID or not _same(secret, self.client_secret):
            return Answer(401, {"error": "invalid_client", "error_description": "unknown client or wrong secret"})
        if form.get("grant_type") != "client_credentials":
            return Answer(400, {"error": "unsupported_grant_type"})
        return self._token(client, form.get("audience") or form.get("resource") or self.audience)

    def key_exchange(self, request: Request) -> Answer:
        self.requests += 1
        body = json.loads(request.body)
        if not (_same(body["accessKey"], self.access_key) and _same(body["secretKey"], self.secret_key)):
            return Answer(401, {"message": "unknown access key or wrong secret key"})
        return self._token(body["clientId"], self.audience)

    def _token(self, subject: str, audience: str) -> Answer:
        claims = {"iss": self.url, "sub": subject, "aud": audience, "jti": str(uuid.uuid4())}
        token = self._key.sign(claims, self.lifetime)
        # `exp` is in whole seconds, so what is left is a little less than the lifetime.
        left = round(token.expires_at - clock.now(), 2)
        return Answer(200, {"access_token": token.value.reveal(), "token_type": "Bearer", "expires_in": left})


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())
