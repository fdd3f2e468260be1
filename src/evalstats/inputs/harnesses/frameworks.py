"""The results for each item that EvalScope, HELM and lighteval write."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from evalstats.base.cells import container_in
from evalstats.base.paths import value_at
from evalstats.inputs.harnesses import directions
from evalstats.inputs.harnesses.export import Export, export_of, has
from evalstats.inputs.harnesses.log import sole
from evalstats.inputs.table import OneObject, Row, Table

_USABLE = (None, "success", "fallback", "degraded")
# What HELM records of the request and the prompt, and its variants for several completions, such as f1_score@5.
_HELM_BOOKKEEPING = re.compile(
    r"num_|finish_reason_|training_|inference_|batch_size|prompt_truncated|logprob|max_prob|bits_per_byte|perplexity"
    r"|predicted_index|(?!(?:RR|NDCG|Recall|Success|bigcodebench_p)@).*@"
)
# lighteval works these out over the corpus, so the mean of the items' values is not its figure.
_OF_THE_CORPUS = re.compile(r"perplexity|bits_per_byte|^ppl$")
_LIGHTEVAL_FILE = re.compile(r"details_(.+)_\d{4}-\d\d-\d\dT.*")


def _evalscope_rows(review: Row) -> Iterator[Row]:
    sample = review["sample_score"]
    score, group = sample["score"], sample.get("group_id")
    # The main score comes first.
    values = dict(sorted(score["value"].items(), key=lambda item: item[0] != score.get("main_score_name")))
    yield review | {
        "id": review["index"] if group is None else group,
        "gold": review.get("target"),
        "pred": score.get("extracted_prediction"),
        "scores": values,
    }


def _old_evalscope_rows(record: Row) -> Iterator[Row]:
    for choice in record["choices"]:
        review = choice["review"]
        scores = review["result"] if isinstance(review["result"], dict) else {"score": review["result"]}
        # A list has a verdict for each instruction, and those are pooled over the items.
        scores = {name: value if name.startswith("inst_") else sole(value) for name, value in scores.items()}
        own = {"id": record["index"], "gold": review.get("gold"), "pred": review.get("pred"), "scores": scores}
        yield {key: cell for key, cell in record.items() if key != "model_spec"} | own


def _helm_row(entry: Row, stats: dict[str, Any]) -> Row:
    scores = {name: value for name, value in stats.items() if not _HELM_BOOKKEEPING.match(name)}
    return entry | {
        "id": entry["instance_id"],
        "perturbation": value_at(entry, "perturbation.name") or "none",
        "scores": dict(sorted(scores.items(), key=lambda item: item[0] != "exact_match")),
    }


def _helm_rows(run: Row) -> Iterator[Row]:
    """One instance has an entry for each class of metric."""
    merged: dict[str, tuple[Row, dict[str, Any]]] = {}
    for entry in run["entries"]:
        key = repr((entry["instance_id"], entry["train_trial_index"], entry.get("perturbation")))
        for stat in entry["stats"]:
            first, stats = merged.setdefault(key, (entry | {"split": stat["name"].get("split")}, {}))
            stats |= {stat["name"]["name"]: stat["mean"]} if stat["count"] else {}
            first["stats"] = stats
    return (_helm_row(*both) for both in merged.values())


def is_helm_entry(entry: Row) -> bool:
    return has("instance_id", "train_trial_index", "stats")(entry) and isinstance(entry["stats"], list)


def from_helm_entries(origin: Table) -> Table:
    return export_of(_HELM, OneObject(origin.name, {"entries": [entry for _, entry in origin.rows()]}))


def _lighteval_subtask(file: str) -> Row:
    """Older rows don't name their task, and a file's name always does."""
    match = _LIGHTEVAL_FILE.fullmatch(name := PurePath(file).name)
    return {"subtask": match[1] if match else name}


def _lighteval_rows(row: Row) -> Iterator[Row]:
    # Early versions wrote every cell as Python prints it.
    metrics: Any = container_in(row["metric"] if "metric" in row else row["metrics"])
    prompt = value_at(row, "doc.query") or row.get("example")
    yield row | {
        "id": value_at(row, "doc.id") or prompt,
        "input": prompt,
        "pred": sole(value_at(row, "model_response.text") or row.get("predictions")),
        "scores": {name: [value] if _OF_THE_CORPUS.search(name) else value for name, value in metrics.items()},
    }


EVALSCOPE = Export(
    "EvalScope's reviews",
    has("index", "sample_score"),
    _evalscope_rows,
    has_attempts=True,
    directions=directions.EVALSCOPE,
    own_path=r"sample_score\.score\.value\.(.+)",
    has_failed=lambda review: value_at(review, "sample_score.score.status") not in _USABLE,
    results=("sample_score.score.value",),
)
OLD_EVALSCOPE = replace(EVALSCOPE, recognises=has("reviewer_spec", "review_id", "choices"), rows=_old_evalscope_rows)
_HELM = Export(
    "HELM's statistics of instances",
    has("entries"),
    _helm_rows,
    has_attempts=True,
    directions=directions.HELM,
    own_path=r"stats\.(.+)",
    keeps={"split": ("test", "valid"), "perturbation": ("none",)},
)
HELM_PREDICTIONS = replace(
    _HELM,
    name="HELM's predictions",
    recognises=has("instance_id", "train_trial_index", "predicted_text", "stats"),
    rows=lambda entry: [_helm_row(entry, entry["stats"]) | {"pred": entry["predicted_text"]}],
    keeps={"perturbation": ("none",)},
    remark="This file pools the splits, which HELM doesn't; for its figure, give the run's folder",
)
LIGHTEVAL = Export(
    "lighteval's details",
    lambda row: has("doc", "metric", "model_response")(row) or has("example", "full_prompt", "metrics")(row),
    _lighteval_rows,
    directions=directions.LIGHTEVAL,
    own_path=r"metrics?\.(.+)",
    columns_of_file=_lighteval_subtask,
    declared={"average_over": "subtask"},
)
