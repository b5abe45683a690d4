"""When to ask for a token: once per credential and lifetime, however many callers there are."""

import hashlib
import os
import socket
from contextlib import closing

from lineage_auth import clock
from lineage_auth.cache.entry import FORCED_RENEWAL_GAP, Entry, Failure, back_off
from lineage_auth.cache.seal import Seal
from lineage_auth.cache.stores import Stores
from lineage_auth.clock import Deadline
from lineage_auth.errors import RefusedError, RouteError, UnavailableError, log
from lineage_auth.secrets import Secret
from lineage_auth.settings import Settings
from lineage_auth.tokens import Freshness, Token, TokenSource

# A renewal is given up this long before the stale token expires, so that it can still be served.
_SPARE_SECONDS = 0.1


def get(
    grant: str, settings: Settings, source: TokenSource, deadline: Deadline, rejected: Secret | None = None
) -> Token:
    """A token that has not expired. One that a backend has `rejected` is replaced, if that is allowed yet."""
    with closing(Stores(Seal(grant, settings), settings)) as stores:
        token = stores.remembered().token
        if token and token.freshness(clock.now()) is Freshness.FRESH and token.value != rejected:
            return token
        route, pause = _route(settings), 0.005
        while True:
            entry = stores.read()
            if token := _settled(entry, route, rejected):
                return token
            spare = _spare(entry, rejected)
            if stores.try_lock(overdue=not spare and deadline.left() <= deadline.seconds / 2):
                entry = stores.read()  # the last holder may have finished since
                return _settled(entry, route, rejected) or _renew(stores, entry, source, deadline, route, rejected)
            if spare := _spare(entry, rejected):
                return spare
            if deadline.left() <= 0:
                raise UnavailableError(
                    f"Another caller's request for this token has taken over {deadline.seconds:.2g} seconds. "
                    "Check that the identity provider is up and that this machine may reach it, or raise timeout."
                )
            clock.sleep(min(pause := min(pause * 2, 0.1), deadline.left()))


def _settled(entry: Entry, route: str, rejected: Secret | None) -> Token | None:
    """The answer if no request is due: a token, or the remembered error."""
    now = clock.now()
    token = entry.usable(now)
    if token and token.value == rejected:
        if abs(now - entry.forced_at) < FORCED_RENEWAL_GAP:
            return token
    elif token and (token.freshness(now) is Freshness.FRESH or token.usable_until - now < 2 * _SPARE_SECONDS):
        return token
    if entry.failure and entry.failure.holds(now, route):
        if token:
            return token
        raise entry.failure.error(now)
    return None


def _spare(entry: Entry, rejected: Secret | None) -> Token | None:
    """The token to fall back on."""
    token = entry.usable(clock.now())
    return token if token and token.value != rejected else None


def _renew(
    stores: Stores, entry: Entry, source: TokenSource, deadline: Deadline, route: str, rejected: Secret | None
) -> Token:
    spare = _spare(entry, rejected)
    if spare:
        deadline = deadline.at_most(spare.usable_until - clock.now() - _SPARE_SECONDS)
    if rejected and not spare:
        entry = entry._replace(forced_at=clock.now())
    try:
        token = source(deadline)
    except (RefusedError, UnavailableError) as error:
        now = clock.now()
        streak = entry.failure.streak + 1 if entry.failure else 1
        retry_after = error.retry_after if isinstance(error, UnavailableError) else None
        retry_at = now + back_off(streak, retry_after, spare.expires_at - now if spare else None)
        if spare and deadline.left() <= 0:
            # We hung up early, which must not cost an event once the token has expired.
            retry_at = min(retry_at, spare.usable_until)
        only_for = route if isinstance(error, RouteError) else None
        failure = Failure(str(error), isinstance(error, RefusedError), streak, retry_at, only_for)
        stores.write(entry._replace(failure=failure, written_at=now))
        if not (spare := _spare(entry, rejected)):
            raise
        log.warning("A token could not be renewed, so the current one stays in use for now. %s", error)
        return spare
    stores.write(Entry(token, None, entry.forced_at, clock.now()))
    return token


def _route(settings: Settings) -> str:
    """Tells apart callers that may reach a server differently."""
    variables = sorted((k, os.environ[k]) for k in os.environ if k.upper().endswith(("_PROXY", "_CA_BUNDLE")))
    return hashlib.sha256(repr((socket.gethostname(), settings.get("caCertPath"), variables)).encode()).hexdigest()
