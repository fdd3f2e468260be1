"""The parts of the docs that are made from the product: run by `make reference`, and checked by test_docs."""

import json
import re
from functools import cache

import evalstats
from evalstats.cli.app import root_command
from evalstats.cli.commands import command_named
from evalstats.kinds import KINDS
from evalstats.matching.replies.options import ReplyOptions
from evalstats.model.metric import Metric
from evalstats.model.notes import Action, Code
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
        ("judged-old.jsonl", {"score": "judge", "sampling": "random"}),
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
REPLY_OPTIONS = ReplyOptions.declared()


def all_commands():
    return {name: command_named(name, listed.help) for name, listed in root_command().commands.items()}


def flags_of(command):
    return [flag for flag in command.params if flag.opts[0].startswith("-") and flag.expose_value]


def option_row(flag):
    return [f"`{' '.join(filter(None, [', '.join(flag.opts), flag.metavar]))}`", flag.help]


def is_for_replies(flag):
    return any(flag.opts == [option.flag] and flag.help == option.help for option in REPLY_OPTIONS)


def quoted(names):
    return ", ".join(f"`{name}`" for name in names)


def option_table(flags, replies_page):
    """The options for replies are only named, since their own page explains them."""
    rows = [option_row(flag) for flag in flags if not is_for_replies(flag)]
    if for_replies := [flag.opts[0] for flag in flags if is_for_replies(flag)]:
        rows.append([quoted(for_replies), f"See [Replies]({replies_page}#options)."])
    return markdown_table(["option", "meaning"], rows)


def shared_flags(commands):
    """Those that the kinds' help shows in panels, by their long names."""
    flags = {}
    for flag in (flag for kind in KINDS for flag in flags_of(commands[kind]) if flag.rich_help_panel):
        flags.setdefault(flag.opts[-1], flag)
    return flags


def shared_options(commands):
    panels = {}
    for flag in shared_flags(commands).values():
        panels.setdefault(flag.rich_help_panel, []).append(flag)
    return "\n\n".join(f"### {panel}\n\n{option_table(flags, 'replies.md')}" for panel, flags in panels.items())


def other_command(name, commands):
    """Its own options, and the names of those that it shares with the kinds."""
    shared, own, names = shared_flags(commands), [], []
    for flag in flags_of(commands[name]):
        same = shared.get(flag.opts[-1])
        if same and (flag.rich_help_panel or flag.help == same.help):
            names.append(flag.opts[-1])
        else:
            own.append(flag)
    parts = [f"### {name}", commands[name].short_help]
    if own:
        parts.append(option_table(own, "replies.md"))
    if names:
        parts.append(f"Shared options: {quoted(names)}.")
    return "\n\n".join(parts)


def reply_options(commands):
    """Each option once, with the commands that take it."""
    flags, takers = {}, {}
    for name, command in commands.items():
        for flag in filter(is_for_replies, flags_of(command)):
            flags[flag.opts[0]] = flag
            takers.setdefault(flag.opts[0], []).append(name)
    rows, previous = [], None
    for option in REPLY_OPTIONS:
        names = takers[option.flag]
        rows.append([*option_row(flags[option.flag]), "the same" if names == previous else quoted(names)])
        previous = names
    return markdown_table(["option", "meaning", "commands"], rows)


def note_codes():
    groups = []
    for action in Action:
        lines = [f"- `{code.key}`: {code.meaning}" for code in Code if code.action is action]
        groups.append("\n".join([f"## {action.value}\n", *lines]))
    return "\n\n".join(groups)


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
    index = [[f"[{kind}](../kinds/{kind}.md#metrics)", quoted(rows)] for kind, rows in metrics.items()]
    attempts = metric_rows("score", [("attempts.jsonl", {"repeats": True, "k": 2})])
    others = [other_command(name, commands) for name in commands if name not in KINDS]
    found = {
        ("reference/commands.md", "shared"): shared_options(commands),
        ("reference/commands.md", "others"): "\n\n".join(others),
        ("reference/replies.md", "options"): reply_options(commands),
        ("reference/metrics.md", "metrics"): markdown_table(["command", "metrics"], index),
        ("reference/metrics.md", "attempts"): metric_table(row for name, row in attempts.items() if name.endswith("K")),
        ("reference/notes.md", "codes"): note_codes(),
    }
    for kind in KINDS:
        own_flags = [flag for flag in flags_of(commands[kind]) if not flag.rich_help_panel]
        found[f"kinds/{kind}.md", "metrics"] = metric_table(metrics[kind].values())
        found[f"kinds/{kind}.md", "options"] = option_table(own_flags, "../reference/replies.md")
    return found


def suite_schema():
    return json.dumps(json_schema(), indent=1) + "\n"


if __name__ == "__main__":
    for (page, name), text in sections().items():
        write_section(page, name, text)
    (ROOT / "src/evalstats/suite.schema.json").write_text(suite_schema(), encoding="utf-8")
    (ROOT / "src/evalstats/__init__.pyi").write_text(stub_text(), encoding="utf-8")
