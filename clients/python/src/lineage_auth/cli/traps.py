"""Configs that work, or seem to, but lose events or expose a secret. Each gives a warning in `check`."""

import os
from collections.abc import Iterator
from importlib.util import find_spec
from urllib.parse import urljoin, urlsplit

from requests.utils import get_netrc_auth

from lineage_auth import net, settings, transport_config
from lineage_auth.cli.target import is_ours
from lineage_auth.config import Block
from lineage_auth.errors import printable
from lineage_auth.grants.endpoint import is_loopback
from lineage_auth.secrets import SENSITIVE_NAME, shown_path
from lineage_auth.settings import Settings
from lineage_auth.transport import HttpTransport

_USE_OURS = "set transport.type to lineage_auth.HttpTransport"


def in_transport(leg: Block, transport: HttpTransport) -> Iterator[str]:
    url, headers = transport.url, transport.config.custom_headers
    if os.environ.get("OPENLINEAGE_DISABLED", "").strip().lower() == "true":
        yield "OPENLINEAGE_DISABLED is true, so the client sends nothing. Unset it."
    if leg["type"] == "async_http" and (find_spec("airflow") or "AIRFLOW_HOME" in os.environ):
        yield "Under Airflow, async_http loses every task event, as the fork ends first. Set transport.type to http."
    if not is_ours(leg):
        written, endpoint = leg["url"].strip(), str(leg.get("endpoint", transport_config.DEFAULT_ENDPOINT))
        if urljoin(written, endpoint) != transport_config.join(written, endpoint):
            yield (
                f"The path in url is dropped, so events go to {net.shown_url(url)}. "
                f"End url with a slash and start endpoint without one, or {_USE_OURS}."
            )
        if leg.get("auth") and get_netrc_auth(url):
            yield f"An entry in .netrc replaces the bearer. Remove it, point NETRC at an empty file, or {_USE_OURS}."
    for name, value in headers.items():
        if SENSITIVE_NAME.search(name) or value.lower().startswith(("bearer ", "basic ")):
            yield (
                f"custom_headers holds a secret ({printable(name)}), which is logged at DEBUG and copied into Spark. "
                f"Move it to secretHeaders{'' if is_ours(leg) else f', and {_USE_OURS}'}."
            )
    parts = urlsplit(url)
    if "@" in parts.netloc:
        yield "url holds a credential, which is logged and replaces the bearer. Move it to the auth block."
    if parts.scheme == "http" and not is_loopback(parts.hostname or ""):
        yield "url is plain http, so anyone on the network can read the credential. Use https."
    if transport._own.get("verify") is False:
        yield "The backend's certificate is not verified. Remove verify, and set sslContext.caCertPath."
    if type(transport.config.auth).__name__ == "ApiKeyTokenProvider" and hasattr(transport.config.auth, "api_key"):
        yield (
            "Airflow's Spark injection copies the built-in api_key into Spark's config in clear. "
            "If you use that, set auth.type to lineage_auth.ApiKeyTokenProvider."
        )
    for name, source in transport._own.get("secretHeaders", {}).items():
        if isinstance(source, dict) and "file" in source:
            yield from _readable_by_all(f"secretHeaders.{printable(name)}", settings.path("file", source["file"]))


def in_auth(given: Settings) -> Iterator[str]:
    for name in given:
        if name.endswith("File") or name == "clientKeyPath":
            yield from _readable_by_all(name, given[name])
    if given.get("verify") is False:
        yield "The identity provider's certificate is not verified. Remove verify, and set caCertPath."


def _readable_by_all(setting: str, path: str) -> Iterator[str]:
    if os.name == "posix" and os.path.isfile(path) and os.stat(path).st_mode & 0o004:
        yield f"{setting} ({shown_path(path)}) is world-readable. Run chmod 600 on it."
