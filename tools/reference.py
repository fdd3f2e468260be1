"""The parts of the docs that are made from the product: run by `make reference`, and checked by test_docs."""

import json
import re
from functools import cache

import evalstats
from evalstats.cli.app import root_command
from evalstats.cli.commands import command_named
from evalstats.kinds import KINDS
from evalstats.model.metric import Metric
from evalstats.model.notes import Code
from tools.pages import ROOT, markdown_table, write_section
from tools.suite_schema import json_schema
from tools.type_stub import stub_text

FIXTURES = ROOT / "fixtures"
# For each kind, the fixtures and options that between them bring out all its metrics.
VARIANTS = {
    "classify": [("preds.jsonl", {}), ("votes.jsonl", {"repeats": True, "vote": True, "abstain": "unsure"})],
    "ordinal": [("scores.csv", {"rubric": ROOT / "rubrics.yaml"})],
    "structured": [
        ("extractions.jsonl", {"schema": FIXTURES / "order.schema.json"}),
        ("invoices.jsonl", {"match": "items=sku"}),
    ],
    "sets": [("queries.jsonl", {})],
    "answers": [("trivia.jsonl", {}), ("votes.jsonl", {"repeats": True, "vote": True, "abstain": "unsure"})],
    "text": [("translations.jsonl", {"metrics": "chrf,bleu,rouge1,rouge2,rougeL,rougeLsum,wer,cer"})],
    "regress": [("deliveries.csv", {})],
    "checklist": [("criteria.jsonl", {})],
    "tags": [("tickets.jsonl", {})],
    "rank": [("retrieval.jsonl", {"at": 10})],
    "tools": [("calls.jsonl", {"forbid": "refund"})],
    "judge": [
        ("judge.jsonl", {"sampling": "random"}),
        ("panel.csv", {"human": "rater1", "scale": "1-5", "sampling": "random"}),
        ("panel.csv", {"human": "rater*", "scale": "1-5"}),
        ("panel.csv", {"human": ["rater1", "rater2"], "judge": "rater3", "as_": "label"}),
    ],
    "prefer": [("duels.csv", {"repeats": True}), ("arena.csv", {})],
    "probs": [("guardrail.csv", {"positive": "unsafe", "threshold": 0.5}), ("topics.jsonl", {})],
    "raters": [("panel.csv", {"level": "interval"})],
    "score": [
        ("checks.csv", {"where": "model=large"}),
        ("checks.csv", {"where": "model=large", "score": "seconds", "percentiles": 95}),
    ],
}
# What stands in a metric's brackets, by its kind or by its kind and stem.
PLACEHOLDERS = {
    "classify": "LABEL",
    "tags": "LABEL",
    "ordinal": "METRIC",
    ("ordinal", "share"): "METRIC:LEVEL",
    ("ordinal", "at_least"): "METRIC:LEVEL",
    "structured": "LIST",
    ("structured", "field"): "PATH",
    "tools": "TOOL",
    ("tools", "field"): "TOOL.ARGUMENT",
    "prefer": "SYSTEM",
    "raters": "RATER",
    "checklist": "NAME",
}
# What a metric's meaning says of the fixture, and the general words for it.
PARTICULARS = {
    "win_rate": (r"\bnew\b", "the first row's second system"),
    "win_rate[SYSTEM]": (r"\b(new|old)\b", "this system"),
    "rating[SYSTEM]": (r"(?<=rating of )\w+", "this system"),
    "pN": (r"\d+%", "N%"),
}
BETTER = {1: "higher", -1: "lower", 0: "neither"}


def all_commands():
    return {name: command_named(name, listed.help) for name, listed in root_command().commands.items()}


def option_table(parameters):
    flags = [it for it in parameters if it.opts[0].startswith("-") and it.expose_value]
    rows = [[f"`{' '.join(filter(None, [', '.join(it.opts), it.metavar]))}`", it.help] for it in flags]
    return markdown_table(["option", "meaning"], rows)


def shared_options(commands):
    parameters = commands["classify"].params
    panels = filter(None, dict.fromkeys(it.rich_help_panel for it in parameters))
    return "\n\n".join(
        f"### {panel}\n\n{option_table(it for it in parameters if it.rich_help_panel == panel)}" for panel in panels
    )


def other_commands(commands):
    others = {name: command for name, command in commands.items() if name not in KINDS}
    return "\n\n".join(f"### {name}\n\n{it.short_help}\n\n{option_table(it.params)}" for name, it in others.items())


def generalised(kind, metric):
    """The name and meaning of `recall[bug]` as those of `recall[LABEL]`, and of `hit@5` as those of `hit@K`."""
    name, meaning = metric.name, metric.meaning
    if found := re.fullmatch(r"(\w+)\[(.+)\]", name):
        stem, inside = found.groups()
        placeholder = PLACEHOLDERS.get((kind, stem)) or PLACEHOLDERS[kind]
        name = f"{stem}[{placeholder}]"
        meaning = meaning.replace(f"[{inside}]", f"[{placeholder}]")
    name = re.sub(r"^p\d+$", "pN", re.sub(r"(?<=[@^])\d+", "K", name))
    if name in PARTICULARS:
        meaning = re.sub(*PARTICULARS[name], meaning)
    return name, re.sub(r"\b\d\d+\b|\b[2-9]\b", "K", meaning) if name.endswith("K") else meaning


def range_of(metric):
    """Bounds other than a share's or a correlation's come from the data, so only their sign holds for every file."""
    # A checklist's, whose floor its penalties decide.
    if metric.name == "score":
        return "up to 1"
    if metric.bounds in ((0, 1), (-1, 1), (0, 100)):
        return "{:g} to {:g}".format(*metric.bounds).replace("-", "−")
    if metric.bounds is None or metric.bounds[0] < 0:
        return "not fixed"
    return "0 or more" if metric.bounds[0] == 0 else "the scale"


def metric_rows(kind, variants):
    rows = {}
    for file, options in variants:
        report = getattr(evalstats, kind)(FIXTURES / file, resamples=100, **options)
        for name, definition in report.to_dict()["definitions"].items():
            metric = Metric(name, **{**definition, "bounds": definition["bounds"] and tuple(definition["bounds"])})
            name, meaning = generalised(kind, metric)
            better = "as you say" if metric.is_direction_assumed else BETTER[metric.direction]
            row = rows.setdefault(name, [f"`{name}`", meaning, range_of(metric), better])
            if row[-1] != better:
                row[-1] = "it depends"
    return rows


def metric_table(rows):
    return markdown_table(["metric", "meaning", "range", "better"], rows)


@cache
def sections():
    """The text of each generated section, by its page and its name."""
    commands = all_commands()
    metrics = {
        kind: {name: row for name, row in metric_rows(kind, VARIANTS[kind]).items() if not re.match(r"pass[@^]", name)}
        for kind in KINDS
    }
    catalogue = [
        [row[0], f"[{kind}](../kinds/{kind}.md#metrics)", *row[1:]]
        for kind, rows in metrics.items()
        for row in rows.values()
    ]
    attempts = metric_rows("score", [("attempts.jsonl", {"repeats": True, "k": 2})])
    catalogue += [
        [row[0], "with [attempts](../guide/comparing.md#attempts)", *row[1:]]
        for name, row in attempts.items()
        if name.endswith("K")
    ]
    codes = [[f"`{code.key}`", code.value] for code in sorted(Code, key=lambda code: code.key)]
    found = {
        ("reference/commands.md", "shared"): shared_options(commands),
        ("reference/commands.md", "others"): other_commands(commands),
        ("reference/metrics.md", "metrics"): markdown_table(
            ["metric", "command", "meaning", "range", "better"], sorted(catalogue, key=lambda row: row[0].strip("`"))
        ),
        ("reference/notes.md", "codes"): markdown_table(["code", "meaning"], codes),
    }
    for kind in KINDS:
        found[f"kinds/{kind}.md", "metrics"] = metric_table(metrics[kind].values())
        found[f"kinds/{kind}.md", "options"] = option_table(
            it for it in commands[kind].params if not it.rich_help_panel
        )
    return found


def suite_schema():
    return json.dumps(json_schema(), indent=1) + "\n"


if __name__ == "__main__":
    for (page, name), text in sections().items():
        write_section(page, name, text)
    (ROOT / "src/evalstats/suite.schema.json").write_text(suite_schema(), encoding="utf-8")
    (ROOT / "src/evalstats/__init__.pyi").write_text(stub_text(), encoding="utf-8")
