"""Finds the token endpoint: as given, or from the issuer's metadata."""

from typing import Any
from urllib.parse import urlsplit

from lineage_auth.core.clock import Deadline
from lineage_auth.core.errors import ConfigError, RefusedError
from lineage_auth.net.response import describe, fields, quote
from lineage_auth.net.urls import check_url, shown_url
from lineage_auth.oauth import endpoint
from lineage_auth.settings import table
from lineage_auth.settings.groups import OAuthConfig


def token_endpoint(config: OAuthConfig, deadline: Deadline) -> str:
    if config.token_endpoint:
        return config.token_endpoint
    if not config.issuer_url:
        if table.TOKEN_ENDPOINT.name in config.empty_fields:
            return config.require(table.TOKEN_ENDPOINT)  # raises, and names the Connection's field
        raise ConfigError("tokenEndpoint is not set. Add tokenEndpoint or issuerUrl to the auth block.")

    metadata = _metadata(config, config.issuer_url.rstrip("/"), deadline)
    aliases = metadata.get("mtls_endpoint_aliases")  # RFC 8705: where the server asks for a client certificate
    if config.client_cert_path and isinstance(aliases, dict) and aliases.get("token_endpoint"):
        return str(aliases["token_endpoint"])
    return str(metadata["token_endpoint"])


def _metadata(config: OAuthConfig, issuer: str, deadline: Deadline) -> dict[str, Any]:
    check_url("issuerUrl", issuer)
    parts = urlsplit(issuer)
    openid_url = f"{issuer}/.well-known/openid-configuration"
    rfc_8414_url = f"{parts.scheme}://{parts.netloc}/.well-known/oauth-authorization-server{parts.path}"
    for url in (openid_url, rfc_8414_url):
        exchange = endpoint.ask(config, url, lambda: endpoint.Request({}), deadline)
        metadata = fields(exchange.response) or {}
        if exchange.response.status_code != 200 or "token_endpoint" not in metadata:
            continue
        if str(metadata.get("issuer")).rstrip("/") != issuer:
            raise RefusedError(
                f"{shown_url(url)} names another issuer ({quote(metadata.get('issuer'), exchange.secrets)}). "
                "Set issuerUrl to that one if you trust it, or set tokenEndpoint."
            )
        return metadata
    answer = describe(exchange.response, exchange.secrets)
    raise RefusedError(
        f"{shown_url(issuer)} has no discovery document: it answered {answer}. Check issuerUrl, or set tokenEndpoint."
    )
