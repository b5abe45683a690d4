import json
from pathlib import Path

import pytest


def load(file, section="cases"):
    return json.loads((Path(__file__).parents[1] / "vectors" / f"{file}.json").read_text())[section]


def each(file, section="cases"):
    return pytest.mark.parametrize("case", load(file, section), ids=lambda case: case.get("name"))


def fill(value, **parts):
    """`value` with each {name} in its strings replaced."""
    text = json.dumps(value)
    for name, part in parts.items():
        text = text.replace(f"{{{name}}}", json.dumps(str(part))[1:-1])
    return json.loads(text)


def assert_message(message, parts):
    message = str(message)
    assert [part for part in parts if part not in message] == [], message
    assert "CANARY" not in message
    assert message.isprintable()
