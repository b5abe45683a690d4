"""Finds its way in valid JSON without writing it anew, so that all but what is changed keeps its exact text."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator

from lineage_auth.core.redaction_rules import Span, in_lower_case

_STRING = r'"[^"]*"'
_ESCAPE = re.compile(r'\\[\\"]')
_UP_TO_A_BRACKET = re.compile(rf'[^"\[\]{{}}]*(?:{_STRING}[^"\[\]{{}}]*)*[\[\]{{}}]')
_START_OF_A_VALUE = re.compile(rf"{_STRING}|[\[{{]|[\w.+-]+")


class JsonText:
    def __init__(self, text: str) -> None:
        self.text = text
        # As long as the text, in lower case, and with no quotes but those that begin or end a string.
        self.outline = _ESCAPE.sub("~~", in_lower_case(text))
        self.ends: dict[int, int] = {}  # of each object and list, by its start

    def strings(self) -> Iterator[Span]:
        """Keys too. Each span includes the quotes."""
        return (match.span() for match in re.finditer(_STRING, self.outline))

    def vocabulary(self) -> str:
        """Each different part between two commas once. An event repeats itself, so this is quicker to search."""
        return ",".join(set(self.outline.split(",")))

    def strings_with(self, word: str) -> Iterator[Span]:
        """Those that hold `word`, which is in lower case."""
        outline, done = self.outline, 0
        while (at := outline.find(word, done)) >= 0 and (next_quote := outline.find('"', at)) >= 0:
            is_in_a_string = outline.count('"', done, at) % 2
            done = next_quote + is_in_a_string
            if is_in_a_string:
                yield outline.rindex('"', 0, at), done

    def root(self) -> "Value":
        still_open, done = [], 0
        while match := _UP_TO_A_BRACKET.match(self.outline, done):
            done = match.end()
            if self.outline[done - 1] in "[{":
                still_open.append(done - 1)
            else:
                self.ends[still_open.pop()] = done
        return Value(self, (len(self.text) - len(self.text.lstrip()), len(self.text.rstrip())))

    def strings_at(self, starts: list[int]) -> Iterator["Value"]:
        """The strings that begin at these places, in order. It opens only the objects and lists that hold one."""
        pending = [self.root()]
        while pending:
            value = pending.pop()
            if bisect_left(starts, value.span[0]) < bisect_left(starts, value.span[1]):
                pending += reversed(value.parts())
                if value.kind == '"':
                    yield value

    def replaced(self, changes: Iterable[tuple[Span, str]]) -> str:
        parts = []
        done = 0
        for (start, end), new in sorted(changes):
            parts += [self.text[done:start], new]
            done = end
        return "".join(parts) + self.text[done:]

    def without(self, members: Iterable[Span]) -> str:
        """The text, which must have no spaces, without these members and their commas."""
        marked = self.replaced((member, "\0") for member in members)  # valid JSON holds no NUL
        return marked.replace(",\0", "").replace("\0,", "").replace("\0", "")


class Value:
    """An object, list, key or plain value, by its place in the text."""

    __slots__ = ("_members", "_parts", "index", "is_key", "key", "kind", "parent", "source", "span")

    def __init__(self, source: JsonText, span: Span, parent: "Value | None" = None, index: int = 0) -> None:
        self.source, self.span, self.parent, self.index = source, span, parent, index
        self.kind = source.text[span[0]]  # its first character
        self.key: str = parent.key if parent else ""  # an item has that of its list, and a key that of its object
        self.is_key = False
        self._parts: list[Value] | None = None
        self._members: dict[str, Value] | None = None

    def text(self) -> str:
        return self.source.text[self.span[0] : self.span[1]]

    def string(self) -> str:
        """What a string says. Any other value gives its text."""
        return decoded(self.text()) if self.kind == '"' else self.text()

    def parts(self) -> list["Value"]:
        """A list's items, or an object's keys and values in turn."""
        if self._parts is None:
            self._parts = []
            done, end = self.span[0] + 1, self.span[1]
            while self.kind in "[{" and (match := _START_OF_A_VALUE.search(self.source.outline, done, end)):
                done = self.source.ends.get(match.start(), match.end())
                self._parts.append(Value(self.source, (match.start(), done), self, len(self._parts)))
            if self.kind == "{":
                for key, value in zip(self._parts[::2], self._parts[1::2], strict=True):
                    key.is_key, value.key = True, key.string()
        return self._parts

    def get(self, *keys: str) -> "Value | None":
        """The value under these keys, one within the other. Of a repeated key, the last counts."""
        if self._members is None:
            self._members = {value.key: value for value in self.parts()[1::2]} if self.kind == "{" else {}
        member = self._members.get(keys[0])
        return member.get(*keys[1:]) if member and keys[1:] else member

    def following(self) -> "Value | None":
        """A key's value, or the next item."""
        siblings = self.parent.parts() if self.parent else []
        return siblings[self.index + 1] if self.index + 1 < len(siblings) else None

    def path(self) -> str:
        """Such as `outputs[0].facets.schema`."""
        path, value = "", self
        while value.parent:
            key = value.string() if value.is_key else value.key
            path, value = (f"[{value.index}]" if value.parent.kind == "[" else f".{key}") + path, value.parent
        return path.removeprefix(".")


def decoded(string: str) -> str:
    return str(json.loads(string)) if "\\" in string else string[1:-1]


def without_spaces(text: str) -> str:
    """Valid JSON holds no control character, so two can stand in for the escapes that would confuse us."""
    pieces = text.replace("\\\\", "\1").replace('\\"', "\2").split('"')
    pieces[::2] = "".join('"'.join(pieces[::2]).split()).split('"')  # those between the strings
    return '"'.join(pieces).replace("\2", '\\"').replace("\1", "\\\\")
