"""Reads a `transport` block for our transport: the stock settings, and the two that it adds."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urljoin, urlsplit

from openlineage.client import constants
from openlineage.client.transport.http import HttpConfig, TokenProvider, create_token_provider

from lineage_auth import net, settings
from lineage_auth.errors import ConfigError, printable
from lineage_auth.settings import Settings, Warn

# Before this one, a class path that does not load silently means no auth.
OLDEST_CLIENT = (1, 38)
DEFAULT_DEADLINE = 8.0
DEFAULT_ENDPOINT = "api/v1/lineage"

OWN = ("deadline", "secretHeaders")
STOCK = ("url", "endpoint", "timeout", "verify", "auth", "compression", "custom_headers", "retry", "sslContext")
_TLS = ("caCertPath", "clientCertPath", "clientKeyPath")
BOOKKEEPING = ("type", "name", "priority", "transports")  # read by the client itself


def parse(block: Mapping[str, Any], warn: Warn) -> tuple[HttpConfig, Settings]:
    """The stock config, and our settings with the TLS ones."""
    version = getattr(constants, "__version__", "0.0")
    if tuple(int(part) for part in version.split(".")[:2]) < OLDEST_CLIENT:
        raise ConfigError(
            f"This needs openlineage-python {OLDEST_CLIENT[0]}.{OLDEST_CLIENT[1]} or later, not {version}. "
            "Upgrade it, or use `type: http`, with which the providers work too."
        )
    known = {settings.fold(name): name for name in (*OWN, *STOCK, *BOOKKEEPING)}
    given = {known[settings.fold(name)]: value for name, value in block.items() if settings.fold(name) in known}
    for name in block:
        if settings.fold(name) not in known:
            warn(settings.unknown(name, (*OWN, *STOCK)))

    names = (*OWN, "url", "timeout")
    own = settings.parse({k: v for k, v in block.items() if known.get(settings.fold(k)) in names}, names, warn)
    own.update(settings.parse(settings.mapping("sslContext", given.get("sslContext") or {}), _TLS, warn))
    if "url" not in own:
        raise ConfigError("url is not set. Add it to the transport.")
    net.check_url("url", own["url"])
    try:
        own["verify"] = settings.flag("verify", given.get("verify", True))
    except ConfigError:
        own.setdefault("caCertPath", settings.path("verify", given["verify"]))  # as requests reads it

    stock: dict[str, Any] = {name: own[name] for name in ("url", "timeout") if name in own}
    stock["endpoint"] = settings.text("endpoint", given.get("endpoint", DEFAULT_ENDPOINT) or "")
    headers = settings.mapping("custom_headers", given.get("custom_headers") or {})
    stock["custom_headers"] = {name: str(value) for name, value in headers.items() if value is not None}
    if given.get("compression"):
        stock["compression"] = settings.one_of("gzip")("compression", given["compression"])
    config = HttpConfig.from_dict(stock)
    config.retry = config.retry | settings.mapping("retry", given.get("retry") or {})
    for name in ("total", "backoff_factor"):
        if config.retry[name] is not None:
            config.retry[name] = _count(f"retry.{name}", config.retry[name])
    statuses = " ".join(settings.texts("retry.status_forcelist", config.retry["status_forcelist"] or []))
    config.retry["status_forcelist"] = [_count("retry.status_forcelist", s) for s in statuses.replace(",", " ").split()]
    config.auth = load_provider(given.get("auth") or {})
    return config, own


def load_provider(auth: Any) -> TokenProvider:
    if not isinstance(auth, Mapping) or (auth and "type" not in auth):
        raise ConfigError("The auth block has no type, so no credential would be sent. Add `type:` to it.")
    try:
        return create_token_provider(dict(auth))
    except KeyError as error:  # how the built-in providers name a missing setting
        raise ConfigError(f"{printable(error.args[0])} Add it to the auth block.") from None
    except Exception as error:
        raise ConfigError(
            f"auth.type {printable(auth['type'], 80)} does not load ({type(error).__name__}). Check its spelling, "
            "as in lineage_auth.ClientCredentialsTokenProvider, and that its package is installed here."
        ) from None


def _count(name: str, value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise ConfigError(f"{name} must be a number.") from None


def join(url: str, endpoint: str) -> str:
    """`endpoint` under all of `url`, whose last path segment the stock transport would drop."""
    if not endpoint:
        return url
    parts = urlsplit(url)
    return urljoin(parts._replace(path=parts.path.rstrip("/") + "/").geturl(), endpoint.lstrip("/"))
