"""The optional transport, for what a provider cannot see: the backend's answer."""

import logging
from typing import Any

from openlineage.client.serde import Serde
from openlineage.client.transport import Config, http
from requests import Response

from lineage_auth import answers, bounded, clock, net, secret_headers, transport_config
from lineage_auth.clock import Deadline
from lineage_auth.errors import ConfigError, LineageAuthError, RefusedError, RouteError, UnavailableError, log, outward
from lineage_auth.provider import Provider
from lineage_auth.receipts import Receipt
from lineage_auth.secrets import Secret

_MAX_PAUSE = 15


class Block(Config):
    """The `transport` block as written."""

    def __init__(self, params: dict[str, Any]) -> None:
        self.params = params

    @classmethod
    def from_dict(cls, params: dict[str, Any]) -> "Block":
        return cls(params)


class HttpTransport(http.HttpTransport):
    """The stock `http` transport with a deadline, renewal after a 401, secret headers, and errors that explain."""

    config_class = Block  # type: ignore[assignment]

    def __init__(self, config: Block) -> None:
        # An exception here would stop dbt-ol before dbt runs, so a fault waits for the first emit.
        self._fault: LineageAuthError | None = None
        self._client: net.Client | None = None
        self._secret_headers: tuple[Deadline, dict[str, Secret]] = (Deadline(0), {})
        try:
            if not isinstance(config, Block):
                raise ConfigError("It is built from a transport block. Pass one as OpenLineageClient(config=...).")
            stock, self._own = transport_config.parse(
                config.params, lambda text: log.warning("HttpTransport: %s", text)
            )
            super().__init__(stock)
        except Exception as error:
            self._fault = outward("HttpTransport", error)
            self.kind = "misconfigured"  # so that Airflow does not take it for an `http` one to copy to Spark

    def emit(self, event: Any) -> Response:
        if self._fault:
            raise self._fault.with_traceback(None)
        try:
            deadline = Deadline(self._own.get("deadline", transport_config.DEFAULT_DEADLINE))
            receipt = self._post(Serde.to_json(event), deadline)
            if refusal := receipt.refusal():
                raise refusal
            for _, reason in receipt.failures(1):
                log.warning("%s took the request, but the event failed: %s", net.shown_url(self.url), reason)
            for kind, text in receipt.remarks():
                level = logging.INFO if kind == "ignored" else logging.WARNING
                log.log(level, "%s reports as %s: %s", net.shown_url(self.url), kind, text)
            return receipt.response
        except Exception as error:
            failure = outward("HttpTransport", error)
        raise failure

    def close(self, timeout: float = -1) -> bool:
        if self._client:
            self._client.close()
        return True

    def _post(self, text: str, deadline: Deadline, retry_for: Deadline | None = None) -> Receipt:
        """The backend's last answer to `text`. `retry_for` replaces the config's limits on retries."""
        body, headers = self._prepare_request(text)
        data = body.encode() if isinstance(body, str) else body
        retries, rejected, receipt = 0, None, None
        while True:
            bearer = None
            try:
                bearer = self._bearer(deadline, rejected)
                if receipt and bearer == rejected:
                    return receipt
                receipt = self._request(data, headers, bearer, deadline)
            except UnavailableError as error:
                # A provider has done its own retrying, and only `send` has the time to outwait it.
                hopeless = isinstance(error, RouteError) or (bearer is None and not retry_for)
                pause = None if hopeless else self._pause(retries, error.retry_after, deadline, retry_for)
                if pause is None:
                    raise
                trouble = str(error)
            else:
                if receipt.status == 401 and not rejected and isinstance(self.config.auth, Provider):
                    rejected = bearer
                    continue
                statuses = range(500, 600) if retry_for else self.config.retry["status_forcelist"]
                if receipt.status != 429 and receipt.status not in statuses:
                    return receipt
                pause = self._pause(retries, answers.retry_after(receipt.response), deadline, retry_for)
                if pause is None:
                    return receipt
                trouble = f"The backend answered {receipt.status}."
            if retry_for and not retries:
                log.warning("%s Trying again for up to %.0f seconds.", trouble, retry_for.left())
            clock.sleep(pause)
            retries += 1

    def _pause(self, retries: int, asked: float | None, deadline: Deadline, retry_for: Deadline | None) -> float | None:
        """Seconds until the next try, or None if there is to be none."""
        total = self.config.retry["total"]
        if not retry_for and total is not None and retries >= total:
            return None
        factor = 0.3 if retry_for else self.config.retry["backoff_factor"] or 0
        pause: float = max(asked or 0, min(factor * 2 ** min(retries, 10), _MAX_PAUSE))
        if retry_for and not asked:
            pause = min(pause, max(retry_for.left() - 0.2, 0.2))  # one last try as the time ends
        return pause if pause + 0.1 < (retry_for or deadline).left() else None

    def _bearer(self, deadline: Deadline, rejected: str | None = None) -> str:
        provider = self.config.auth
        if isinstance(provider, Provider):
            return provider.bearer_within(deadline.left(), rejected)
        if type(provider) in (http.TokenProvider, http.ApiKeyTokenProvider):  # these cannot block
            return provider.get_bearer() or ""
        try:
            return bounded.within(deadline.left(), provider.get_bearer) or ""
        except Exception as error:
            status = getattr(getattr(error.__cause__, "response", None), "status_code", 0)
            kind = RefusedError if 400 <= status < 500 and status != 429 else UnavailableError
            raise kind(
                f"{type(provider).__name__} gave no token ({status or type(error).__name__}). Check its settings and "
                "its token endpoint, or use a lineage_auth provider, which says more."
            ) from None

    def _request(self, body: bytes, headers: dict[str, str], bearer: str, deadline: Deadline) -> Receipt:
        if not self._secret_headers[0].left():
            self._secret_headers = Deadline(1), secret_headers.read(self._own.get("secretHeaders", {}))
        secret = {name: value.reveal() for name, value in self._secret_headers[1].items()}
        headers = ({"Authorization": bearer} if bearer else {}) | headers | secret
        response = self._connection().request("POST", headers, body, deadline, self.timeout)
        return Receipt(response, net.secrets_in(response.request, secret))

    def _connection(self) -> net.Client:
        if self._client is None:
            own, url = self._own, transport_config.join(self.url, self.endpoint)
            verify = own.get("caCertPath") or own["verify"]
            self._client = net.Client(url, verify, own.get("clientCertPath"), own.get("clientKeyPath"))
        return self._client

    def _auth_headers(self, token_provider: http.TokenProvider) -> dict[str, str]:
        return {}  # the bearer is added to each try instead, within the deadline
