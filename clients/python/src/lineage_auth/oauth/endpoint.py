"""The request to a token endpoint: where it may go, and its retries."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import closing
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from requests import Response

from lineage_auth.core import clock
from lineage_auth.core.clock import Deadline
from lineage_auth.core.errors import ConfigError, RouteError, ServerBusyError, UnavailableError
from lineage_auth.core.secret import Secret
from lineage_auth.net.client import Client, secrets_in
from lineage_auth.net.response import describe, retry_after
from lineage_auth.net.urls import check_url, is_loopback, shown_url
from lineage_auth.settings.groups import EndpointConfig, TlsConfig

PAUSES = (0.1, 0.3)  # between the three tries

_TLS_HINT = "The token request has TLS settings of its own, in the auth block: the transport's do not apply to it."
_SHORTEST_TRY = 0.1
_SHORTEST_HIDDEN_HEADER = 8  # hiding a shorter value would garble the message


class Request(NamedTuple):
    headers: Mapping[str, str]
    body: bytes | None = None  # None makes it a GET
    secrets: Sequence[Secret] = ()  # what to hide if the server echoes it

    def __repr__(self) -> str:
        return "Request(***)"


class Exchange(NamedTuple):
    request: Request
    response: Response
    started: float

    @property
    def secrets(self) -> list[Secret]:
        """All that the request held."""
        return [*self.request.secrets, *secrets_in(self.response.request)]


def form(fields: Mapping[str, object], secrets: Sequence[Secret] = (), headers: Mapping[str, str] = {}) -> Request:
    """A form of the `fields` that are set. A list repeats its name, and a Secret is revealed."""
    values = {name: value for name, value in fields.items() if value is not None}
    hidden = {name: value for name, value in values.items() if isinstance(value, Secret)}
    body = urlencode(values | {name: secret.reveal() for name, secret in hidden.items()}, doseq=True)
    headers = {"Content-Type": "application/x-www-form-urlencoded", **headers}
    return Request(headers, body.encode(), [*secrets, *hidden.values()])


def ask(config: EndpointConfig, url: str, build_request: Callable[[], Request], deadline: Deadline) -> Exchange:
    """Calls `url` with the config's TLS settings and extra headers."""
    extra_headers = config.extra_headers or {}
    extra_secrets = [Secret(value) for value in extra_headers.values() if len(value) >= _SHORTEST_HIDDEN_HEADER]

    def build_with_extra_headers() -> Request:
        request = build_request()
        return Request({**extra_headers, **request.headers}, request.body, [*request.secrets, *extra_secrets])

    with closing(client_for(url, config, _TLS_HINT, allow_insecure_http=config.allow_insecure_http)) as client:
        return call(client, build_with_extra_headers, deadline)


def client_for(url: str, tls: TlsConfig, tls_hint: str, *, allow_insecure_http: bool = False) -> Client:
    """A client for `url`, if a credential may be sent there."""
    check_url("The token endpoint", url)
    parts = urlsplit(url)
    if "@" in parts.netloc:
        raise ConfigError(f"The URL of {shown_url(url)} holds a credential. Move it to its own setting.")
    if parts.scheme == "https":
        return Client(url, tls, tls_hint=tls_hint)
    if is_loopback(parts.hostname or ""):
        return Client(url, tls, direct=True)  # plain http is safe only while no proxy takes it off this machine
    if allow_insecure_http:
        return Client(url, tls)
    raise ConfigError(
        f"{shown_url(url)} is plain http, which would expose the credential. "
        "Use https, or set allowInsecureHttp on a network that you trust."
    )


def call(
    client: Client,
    build_request: Callable[[], Request],
    deadline: Deadline,
    retry_statuses: Collection[int] = (),
    pauses: Iterable[float] = PAUSES,
) -> Exchange:
    """The first answer that is not an outage. `retry_statuses` count as one, beside 429 and 5xx.

    The request is built anew for each try, since a server refuses an assertion that it has seen before.
    """
    for shortest_pause in pauses:
        request = build_request()
        try:
            return _try_once(client, request, deadline, retry_statuses)
        except UnavailableError as error:
            pause = max(shortest_pause, error.retry_after or 0)
            if isinstance(error, RouteError) or pause + _SHORTEST_TRY >= deadline.left():
                raise
        clock.sleep(pause)
    return _try_once(client, build_request(), deadline, retry_statuses)


def _try_once(client: Client, request: Request, deadline: Deadline, retry_statuses: Collection[int]) -> Exchange:
    started = clock.now()
    method = "GET" if request.body is None else "POST"
    response = client.request(method, {"Accept": "application/json", **request.headers}, request.body, deadline)
    exchange = Exchange(request, response, started)
    status = response.status_code
    if status == 429 or status >= 500 or status in retry_statuses:
        raise ServerBusyError(
            f"{shown_url(client.url)} answered {describe(response, exchange.secrets)}. "
            "The request will be retried. If this lasts, check the identity provider's status and quota.",
            retry_after=retry_after(response),
        )
    return exchange
