"""Trades a workload's own token for one that the backend takes (RFC 8693)."""

from lineage_auth.clock import Deadline
from lineage_auth.grants import oauth
from lineage_auth.settings import Settings
from lineage_auth.tokens import Token


def fetch(settings: Settings, deadline: Deadline) -> Token:
    subject = oauth.unexpired(settings, "subjectToken")
    grant = {
        "grant_type": "urn:ietf:params:oauth:grant-type:token-exchange",
        "subject_token": subject.reveal(),
        "subject_token_type": settings.get("subjectTokenType", "urn:ietf:params:oauth:token-type:jwt"),
        "requested_token_type": settings.get("requestedTokenType"),
    }
    return oauth.request_token(settings, deadline, oauth.method_of(settings, fallback="none"), grant, [subject])
