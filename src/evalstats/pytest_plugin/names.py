"""The plug-in's marker and flags, and the names by which its parts find each other."""

from __future__ import annotations

from typing import Any

import pytest

MARKER = "evalstats"
# All but rows are options of `run`.
FLAGS = {
    "baseline": ("DIR", "Compare each eval, item by item, with the baseline in this folder."),
    "save": ("DIR", "Test the run against this folder's baseline, and store it there if the session passes."),
    "accept": ("REASON", "Save despite failed comparison gates, edited items or skipped tests, and store why."),
    "history": ("DIR", "Add this run to the history in this folder, passed or not."),
    "output": ("FILE", "Also write the report as .json, .md, .csv, .html or .xml (JUnit); repeatable."),
    "explore": ("FILE", "Write the report with all its rows as one page, to filter and read."),
    "rows": ("DIR", "Write each eval's rows to NAME.jsonl in this folder, for the command line."),
}
# Those under which the baseline's evals must run.
BASELINE_FLAGS = {"baseline", "save"}
CRASH = "a worker crashed"
# A key of pytest's configuration file.
FALSE_ALARMS = "evalstats_false_alarms"
RECORDER = "evalstats-recorder"
# The attribute of a test's report in which its row travels.
ON_REPORT = "evalstats_news"
# The key under which a worker of xdist hands back a usage error.
REFUSAL = "evalstats_refusal"


def given_flags(config: pytest.Config) -> dict[str, Any]:
    values = {name: config.getoption(f"evalstats_{name}") for name in FLAGS}
    return {name: value for name, value in values.items() if value is not None}
