"""An event's text, with the little that delivery needs to know of it. It is parsed once."""

import hashlib
import json
from collections.abc import Container
from typing import Any, NamedTuple

from lineage_auth.delivery import order


class Event(NamedTuple):
    text: str
    touches: order.Touches  # with each name as its key
    type: str | None  # in capitals. A job event or a dataset event has none.
    job: str  # its name, for messages
    run_id: str

    @classmethod
    def of(cls, text: str, parsed: dict[str, Any] | None = None) -> "Event":
        """Raises `ValueError` or `RecursionError` unless `text` is one JSON object."""
        if parsed is None:
            parsed = parse(text)
        run, ancestors, writes, reads = order.touches(parsed)
        keys = [frozenset(map(key_of, names)) for names in (ancestors, writes, reads)]
        job, run_id = order.at(parsed, "job", "name"), order.at(parsed, "run", "runId")
        return cls(text, order.Touches(key_of(run), *keys), type_of(parsed), str(job or ""), str(run_id or ""))

    @property
    def ends_run(self) -> bool:
        return self.type in ("COMPLETE", "FAIL", "ABORT")

    def is_among(self, event_types: Container[str] | None) -> bool:
        """Whether `eventTypes` lets it through."""
        return event_types is None or self.type is None or self.type in event_types


def parse(text: str) -> dict[str, Any]:
    parsed = json.loads(text, parse_int=float)  # Python refuses to convert very long integers
    if not isinstance(parsed, dict):
        raise ValueError("not a JSON object")
    return parsed


def type_of(event: dict[str, Any]) -> str | None:
    return str(event.get("eventType")).upper() if "eventType" in event or "run" in event else None


def key_of(name: str) -> str:
    """A short digest of a run's, a job's or a dataset's name. Stores keep these."""
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]


def is_event(value: object) -> bool:
    """Whether `value` looks like an event. It need not follow the spec, but a key file must never pass."""
    if not isinstance(value, dict):
        return False
    if "eventType" in value or "eventTime" in value:
        return True
    return any(isinstance(value.get(name), dict) for name in ("run", "job", "dataset"))


def wraps_events(value: object) -> bool:
    """Whether `value` holds a list of events and nothing else, as `{"events": [...]}` does."""
    if not isinstance(value, dict) or len(value) != 1:
        return False
    [content] = value.values()
    return isinstance(content, list) and bool(content) and all(map(is_event, content))
