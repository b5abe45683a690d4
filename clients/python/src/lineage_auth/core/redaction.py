"""Keeps secrets out of messages."""

import json
import os
import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

from lineage_auth.core import redaction_rules as rules
from lineage_auth.core.secret import Secret
from lineage_auth.core.text import printable

# A server may echo only a part of a secret. This many of its characters in a row are hidden.
_SHORTEST_ECHO = 12
_START_OF_A_JWT = r"eyJ[\w-]{8,}(?:\.[\w-]*){0,4}"

# People paste a secret where a path or a name belongs. So we repeat only what is made of ordinary words.
_WORD = r"(?:[A-Z]?[a-z]{1,20}[0-9]{0,4}|[A-Z]{1,12}|[0-9]{1,4})"
_LIKE_A_PATH = rf"(?=.*[/\\.])[/\\~.]*{_WORD}(?:[/\\:. _-]+{_WORD}){{1,20}}"
_LIKE_A_PROGRAM = r"[a-z]{1,20}[0-9]{0,2}(?:[_-][a-z]{1,20}){0,5}"
_LIKE_A_VARIABLE = r"[A-Z]{1,16}|[A-Z][A-Z0-9]{0,15}(?:_+[A-Z0-9]{1,16}){1,12}"


def redact(text: str, secrets: Iterable[Secret] = ()) -> str:
    """`text` with `***` in place of any credential, and of any of `secrets`, even if it is escaped or cut short."""
    found = [*rules.find(text), *(match.span() for match in re.finditer(_START_OF_A_JWT, text))]
    for secret in secrets:
        for spelling in _spellings(secret.reveal()):
            width = min(len(spelling), _SHORTEST_ECHO)
            starts = range(len(text) - width + 1) if width else ()
            found += [(start, start + width) for start in starts if text[start : start + width] in spelling]
    return rules.mask(text, found)


def is_sensitive(name: str) -> bool:
    """Whether the value of a field or header with this name is taken to be secret."""
    return rules.matches("sensitive-name", name)


def shown_path(path: str) -> str:
    folder = os.path.dirname(path)
    is_in_a_real_folder = bool(folder.strip("/.")) and os.path.isdir(folder)
    if os.path.exists(path) or is_in_a_real_folder or re.fullmatch(_LIKE_A_PATH, path):
        return printable(path)
    return "value not shown, as it may be a secret"


def shown_program(program: str) -> str:
    return program if re.fullmatch(_LIKE_A_PROGRAM, program) else shown_path(program)


def shown_variable(variable: str) -> str:
    return variable if re.fullmatch(_LIKE_A_VARIABLE, variable) else "a variable"


def _spellings(secret: str) -> set[str]:
    """The ways in which a server may have written `secret`."""
    import html  # slow to import, and needed only after a failure

    on_one_line = " ".join(secret.split())
    in_json = json.dumps(secret)[1:-1]
    return {secret, on_one_line, in_json, quote(secret, safe=""), quote_plus(secret), html.escape(secret)}
