"""The small JSON files of an outbox: its state, and what stands beside an event. A damaged one counts as none."""

import functools
import json
import string
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from lineage_auth.core import clock, interrupts
from lineage_auth.delivery.backlog.policy import Failure, Health
from lineage_auth.delivery.backlog.store import Bookmark
from lineage_auth.delivery.event import key_of
from lineage_auth.delivery.order import Touches

VERSION = 1
STATE_BYTES = 4096
_LONGEST_URL = 400
_NAMES = ("ancestors", "writes", "reads")


@dataclass
class State:
    """The file `outbox.state`, in which the fields of `health` stand beside the others."""

    version: int = 0
    url: str = ""  # that the waiting events are for
    next: int = 0
    waiting: int = 0  # never too high, so that finding fewer proves a loss
    waiting_bytes: int = 0  # never too low, so that 0 proves that nothing waits
    refused_bytes: int = 0
    counted_at: int = 0
    lost: int = 0
    lost_at: int = 0
    bookmark: int = 0
    quiet_since: int = 0
    last_error: str = ""
    health: Health = Health()  # noqa: RUF009 (a tuple)

    def note_loss(self, count: int) -> None:
        self.lost += count
        self.lost_at = clock.now_millis()


@functools.lru_cache
def stored_url(url: str) -> str:
    """Short enough for the state, and still different for each URL."""
    url = quote(url, safe=string.punctuation)
    return url if len(url) <= _LONGEST_URL else url[: _LONGEST_URL - 16] + key_of(url)


def encode_state(state: State) -> bytes:
    return encode(_flat(state)).ljust(STATE_BYTES)


def decode_state(data: bytes) -> State | None:
    found = _decode(data, _EMPTY_STATE)
    if found is None:
        return None
    health = Health(*map(found.pop, Health._fields))
    return State(**found, health=health)


def other_version(data: bytes) -> int | None:
    """The version of a state that this release cannot read, whatever its other fields are."""
    found = _decode(data, {"version": VERSION})
    return found["version"] if found and found["version"] != VERSION else None


def decode_failure(data: bytes) -> Failure | None:
    found = _decode(data, Failure()._asdict())
    return Failure(**found) if found else None


def decode_bookmark(data: bytes) -> Bookmark:
    return Bookmark(**_decode(data, Bookmark()._asdict()) or {})


def encode_touches(touches: Touches) -> bytes:
    return encode({name: sorted(getattr(touches, name)) for name in _NAMES})


def decode_touches(data: bytes, run: str) -> Touches | None:
    found = _decode(data, dict.fromkeys(_NAMES, ()))
    return Touches(run, *map(frozenset, found.values())) if found and run in found["writes"] else None


def encode(fields: Mapping[str, object]) -> bytes:
    document = {_camel_case(name): value for name, value in fields.items()}
    return json.dumps(document, ensure_ascii=False).encode(errors="replace")


def _decode(data: bytes, defaults: Mapping[str, Any]) -> dict[str, Any] | None:
    """A missing field has its default. None if one has another type."""
    try:
        document = json.loads(data.rstrip())
    except (ValueError, RecursionError) as error:
        interrupts.reraise(error)
        return None
    if not isinstance(document, dict):
        return None
    given = map(document.get, map(_camel_case, defaults), defaults.values())
    values = [tuple(map(str, value)) if type(value) is list else value for value in given]
    has_the_types = list(map(type, values)) == list(map(type, defaults.values()))
    return dict(zip(defaults, values, strict=True)) if has_the_types else None


@functools.cache
def _camel_case(name: str) -> str:
    return name[0] + name.title().replace("_", "")[1:]


def _flat(state: State) -> dict[str, Any]:
    fields = vars(state) | state.health._asdict()
    del fields["health"]
    return fields


_EMPTY_STATE = _flat(State())
