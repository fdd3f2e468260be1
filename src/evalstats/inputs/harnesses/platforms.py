"""The exports of OpenAI's evals, Azure AI Evaluation, Amazon Bedrock, Ragas and MLflow."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from evalstats.base.cells import container_in, is_missing, text_of
from evalstats.base.paths import value_at
from evalstats.base.wording import numbered
from evalstats.inputs.harnesses import directions
from evalstats.inputs.harnesses.export import Export, has, is_score
from evalstats.inputs.table import Row

_UUID = re.compile(r"-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$")
_AZURE_SCORE = re.compile(r"outputs\.([^.]+)\.(?!gpt_)(.+)(?<!_threshold)(?<!_tokens)(?<!_reason)")
_RAGAS_METRIC = re.compile(r"faithfulness|answer_(?:relev|correct|simil)|context_|semantic_sim|factual_corr|noise_sens")
_RAGAS_INPUTS = ("user_input", "question")
_RAGAS_FIELDS = re.compile(
    r"user_input|question|(?:retrieved_|reference_)?context(?:s|_ids)|response|answer|references?|ground_truths?"
    r"|rubrics|multi_responses|persona_name|query_\w+|synthesizer_name|(?:\w+_)?id|index|Unnamed: 0|"
)
_MLFLOW_SCORE = re.compile(r"(.+?)(?:/v[0-9]+)?/score")


def _openai_row(item: Row, number: Any, data: Any, results: Iterable[tuple[str, Any, Any]]) -> Row:
    """Each result is a grader's name, whether it passed, and its grade."""
    ordered, sample = sorted(results, key=lambda result: result[0]), item.get("sample") or {}
    graders = dict(zip(numbered(_UUID.sub("", name) for name, _, _ in ordered), ordered, strict=True))
    scores = {name: grade if passed is None else passed for name, (_, passed, grade) in graders.items()}
    own = {
        "id": number,
        "system": f"{sample.get('sampled_model_name') or sample.get('model') or 'run'} {item['run_id'][-6:]}",
        "input": text_of(data),
        "pred": value_at(sample.get("outputs") or sample.get("output"), "-1.content"),
        "scores": scores,
    }
    grades = {f"{name} grade": grade for name, (_, _, grade) in graders.items()}
    return item | own | (dict.fromkeys(grades) if sample.get("error") else grades)


def _dashboard_rows(item: Row) -> Iterator[Row]:
    grades, passes = item["grades"] or {}, item.get("passes") or {}
    results = [(name, passes.get(name), grades.get(name)) for name in grades | passes]
    yield _openai_row(item, item["data_source_idx"], item["item"], results)


def _output_item_rows(record: Row) -> Iterator[Row]:
    for item in record.get("data", [record]):
        results = [(result["name"], result.get("passed"), result.get("score")) for result in item["results"]]
        yield _openai_row(item, item["datasource_item_id"], item["datasource_item"], results)


def _azure_rows(row: Row) -> Iterator[Row]:
    scores = {}
    for key, value in row.items():
        match = _AZURE_SCORE.fullmatch(key)
        value = None if key.endswith("_result") and value == "error" else value
        # An evaluator that failed on every row leaves only nulls, and must still be seen.
        if match and (is_score(value) or (is_missing(value) and match[2].endswith((match[1], "score", "_result")))):
            scores[match[2] if match[2].startswith(match[1]) else f"{match[1]}.{match[2]}"] = value
    texts = {"input": "inputs.query", "gold": "inputs.ground_truth", "pred": "inputs.response"}
    own = {"id": row["line_number"]} if "line_number" in row else {}
    yield row | own | {name: row[key] for name, key in texts.items() if key in row} | {"scores": scores}


def _bedrock_rows(record: Row) -> Iterator[Row]:
    turns: list[Row] = record.get("conversationTurns", [record])
    for turn in turns:
        asked, reply = turn["inputRecord"], turn.get("output") or value_at(turn, "modelResponses.0") or {}
        prompt = value_at(asked, "prompt.content.0.text") or asked["prompt"]
        results = turn["results"] if "results" in turn else turn["automatedEvaluationResult"]["scores"]
        yield turn | {
            "id": prompt,
            "system": reply.get("modelIdentifier"),
            "category": asked.get("category"),
            "input": prompt,
            "pred": reply.get("text") or reply.get("response"),
            "scores": {it["metricName"].removeprefix("Builtin."): it.get("result") for it in results},
        }


def _is_ragas(row: Row) -> bool:
    has_metric = any(_RAGAS_METRIC.search(key) and not _RAGAS_FIELDS.fullmatch(key) for key in row)
    return has_metric and any(key in row for key in _RAGAS_INPUTS)


def _ragas_rows(row: Row) -> Iterator[Row]:
    question = next(row[key] for key in _RAGAS_INPUTS if key in row)
    yield row | {"id": question, "scores": {key: it for key, it in row.items() if not _RAGAS_FIELDS.fullmatch(key)}}


def _mlflow_table_rows(row: Row) -> Iterator[Row]:
    scores = {match[1]: value for key, value in row.items() if (match := _MLFLOW_SCORE.fullmatch(key))}
    yield row | ({"id": row["inputs"]} if "inputs" in row else {}) | {"scores": scores}


def _mlflow_trace_rows(record: Row) -> Iterator[Row]:
    """A trace's id is new in every run, so the request names the item."""
    trace = record.get("info", record)
    request = trace["request_preview"] if "request_preview" in trace else trace["request"]
    assessments: Any = container_in(trace.get("assessments")) or ()
    judged = [it for it in assessments if it.get("feedback") and it.get("valid", True)]
    judged.sort(key=lambda it: it["assessment_name"])
    names = numbered(it["assessment_name"] for it in judged)
    scores = {name: it["feedback"].get("value") for name, it in zip(names, judged, strict=True)}
    yield trace | {"id": text_of(container_in(request) or request), "scores": scores}


OPENAI_DASHBOARD = Export(
    "an export of OpenAI's evals",
    has("run_id", "data_source_idx", "item", "grades"),
    _dashboard_rows,
    directions={directions.HIGHER: r"passes\..+ results(\.\d+|\[.+\])\.passed"},
    verdicts_are_passes=True,
    has_failed=lambda item: bool(value_at(item, "sample.error")),
    results=("grades", "passes", "results.*.passed", "results.*.score"),
    remark="Each grader's number is in the column 'NAME grade'",
)
OPENAI_OUTPUT_ITEMS = replace(
    OPENAI_DASHBOARD,
    recognises=lambda it: "eval.run.output_item" in (it.get("object"), value_at(it, "data.0.object")),
    rows=_output_item_rows,
    why_partial=lambda it: "This is one page of the run's items, and there are more." if it.get("has_more") else None,
)
AZURE = Export(
    "Azure AI Evaluation's results",
    lambda row: any(key.startswith("inputs.") for key in row) and any(map(_AZURE_SCORE.fullmatch, row)),
    _azure_rows,
    averages_numbers=True,
    directions=directions.AZURE,
    # Before the metric stands the name that the user gave its evaluator.
    own_path=r"(?:outputs\.)?[^.]+\.([^.]+)",
)
BEDROCK = Export(
    "the output of a Bedrock evaluation job",
    lambda it: has("automatedEvaluationResult", "inputRecord")(it) or bool(value_at(it, "conversationTurns.0.results")),
    _bedrock_rows,
    averages_numbers=True,
    directions=directions.BEDROCK,
)
RAGAS = Export("Ragas's results", _is_ragas, _ragas_rows, averages_numbers=True, directions=directions.RAGAS)
MLFLOW_TABLE = Export(
    "MLflow's table of results",
    lambda row: "outputs" in row and any(map(_MLFLOW_SCORE.fullmatch, row)),
    _mlflow_table_rows,
    averages_numbers=True,
    directions=directions.MLFLOW,
    own_path=_MLFLOW_SCORE.pattern,
)
MLFLOW_TRACES = Export(
    "MLflow's traces",
    lambda it: has("trace_id", "request", "assessments")(it) or bool(value_at(it, "info.trace_id") and "data" in it),
    _mlflow_trace_rows,
    averages_numbers=True,
    directions=directions.MLFLOW,
)
