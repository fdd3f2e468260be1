"""Opens the fixtures' logs, and saves made-up ones."""

import json

from support import FIXTURES

LOGS = FIXTURES / "harnesses"


def load(path):
    text = (LOGS / path).read_text()
    return [json.loads(line) for line in text.splitlines()] if path.endswith(".jsonl") else json.loads(text)


def saved(tmp_path, content, name="a.json"):
    (path := tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def column(name, values):
    return [{"id": place, name: value} for place, value in enumerate(values)]
