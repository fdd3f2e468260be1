"""The exports of named scores: benchmarks of code and agents, eval frameworks, and platforms."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from evalstats.base.cells import container_in, is_missing, text_of
from evalstats.base.paths import value_at
from evalstats.base.wording import counted, numbered
from evalstats.inputs.harnesses import directions
from evalstats.inputs.harnesses.log import has, is_score, log_of, only_item
from evalstats.inputs.log_reader import Form, LogReader, NamedScores
from evalstats.inputs.table import OneObject, Row, Table

# An instance's status is the first of these lists that holds it. None is a missing answer.
_SWE_STATUSES = {"resolved": True, "unresolved": False, "empty_patch": False, "error": None, "incomplete": None}
_EVALPLUS_STATUSES = {
    **dict.fromkeys(("pass", "success"), True),
    **dict.fromkeys(("fail", "failed", "timeout", "timed out"), False),
}
_NEARLY_ONE = 1 - 1e-6
_REWARD = directions.HIGHER._replace(missing_is_zero=True)


def _swe_rows(report: Row) -> Iterator[Row]:
    statuses = {name: status for status in reversed(_SWE_STATUSES) for name in report.get(f"{status}_ids", ())}
    if len(statuses) != report["total_instances"]:
        raise ValueError(f"it lists {len(statuses):,} of its {report['total_instances']} instances")
    for name, status in sorted(statuses.items()):
        scores = {"resolved": _SWE_STATUSES[status]}
        yield {"id": name, "repo": name.rpartition("-")[0], "status": status, "scores": scores}


def _swe_partial(report: Row) -> str | None:
    lacking = len(report.get("incomplete_ids", ()))
    return f"No patch was submitted for {counted(lacking, 'instance')} of the dataset." if lacking else None


def _tau2_rows(results: Row) -> Iterator[Row]:
    for run in results.get("simulations") or results["simulation_index"]:
        reward = value_at(run, "reward_info.reward", run.get("reward"))
        yield run | {"id": run["task_id"], "scores": {"passed": None if reward is None else reward >= _NEARLY_ONE}}


def _tau2_partial(results: Row) -> str | None:
    planned = len(results["tasks"]) * (value_at(results, "info.num_trials") or 1)
    done = len(results.get("simulations") or results.get("simulation_index") or ())
    return f"It has {done:,} of the {planned:,} simulations of its tasks and trials." if done < planned else None


def _evalplus_rows(results: Row) -> Iterator[Row]:
    for task, samples in results["eval"].items():
        if isinstance(samples, dict):
            # The older form has a list of [status, details] for each set of tests.
            pluses = samples["plus"] or [[None]] * len(samples["base"])
            pairs = zip(samples["base"], pluses, strict=True)
            samples = [{"base_status": base[0], "plus_status": plus[0]} for base, plus in pairs]
        if not samples:
            yield {"id": task, "scores": {}}
        for sample in samples:
            # A status that isn't known stays as it is, and is unmatched.
            base, plus = (_EVALPLUS_STATUSES.get(word, word) for word in (sample["base_status"], sample["plus_status"]))
            # The extra tests count only on top of the base ones.
            scores = {"base": base} | ({} if plus is None else {"plus": plus if base is True else base})
            yield sample | {"id": task, "pred": sample.get("solution"), "scores": scores}


def _harbor_rows(trial: Row) -> Iterator[Row]:
    rewards = value_at(trial, "verifier_result.rewards")
    names = (value_at(trial, f"agent_info.{path}") for path in ("name", "model_info.name"))
    columns = {"id": trial["task_name"], "system": "/".join(filter(None, names))}
    yield trial | columns | {"error": value_at(trial, "exception_info.exception_type"), "scores": rewards or {}}


SWE_BENCH = LogReader(
    "SWE-bench's report",
    has("total_instances", "resolved_ids", "unresolved_ids"),
    _swe_rows,
    why_partial=_swe_partial,
    form=Form.DOCUMENT,
    scores=NamedScores(remark="Errors and instances without a prediction are missing answers"),
)
TAU2 = LogReader(
    "tau2-bench's results",
    lambda results: has("info", "tasks")(results) and bool(results.keys() & {"simulations", "simulation_index"}),
    _tau2_rows,
    has_attempts=True,
    why_partial=_tau2_partial,
    form=Form.DOCUMENT,
    scores=NamedScores(
        has_failed=lambda run: run.get("termination_reason") == "infrastructure_error",
        results=("reward_info", "reward"),
        spent=("duration", "agent_cost", "user_cost"),
        directions={directions.HIGHER_SHARE: r"reward_info\.reward"},
        remark="An infrastructure error is a missing answer; --invalid skip leaves it out, as tau2 does",
    ),
)
EVALPLUS = LogReader(
    "EvalPlus's results",
    has("date", "hash", "eval"),
    _evalplus_rows,
    has_attempts=True,
    form=Form.DOCUMENT,
    scores=NamedScores(verdicts_are_passes=True),
)
HARBOR = LogReader(
    "Harbor's trials",
    has("task_name", "trial_name", "verifier_result"),
    _harbor_rows,
    has_attempts=True,
    scores=NamedScores(
        every_score=_REWARD,
        directions={_REWARD: r"verifier_result\.rewards\..+"},
        has_failed=lambda trial: trial.get("reward_valid") is False or not value_at(trial, "verifier_result.rewards"),
        results=("verifier_result",),
        spent=("agent_result",),
        remark="A trial without a valid reward is a missing answer, and counts as 0",
    ),
)


def _refused_summary(name: str, recognises: Callable[[Row], bool], remedy: str) -> LogReader:
    def refuse(table: Table) -> Table:
        raise table.error(f"this is {name}, which lacks a result for each item", remedy)

    return LogReader(name, recognises, form=Form.DOCUMENT, read=refuse)


HARBOR_SUMMARY = _refused_summary(
    "the summary of a Harbor job", has("n_total_trials", "stats"), "Give the job's folder."
)
SWE_BENCH_SUMMARY = _refused_summary(
    "a summary of a SWE-bench run",
    lambda summary: has("total_instances", "resolved_instances")(summary) or has("no_generation", "resolved")(summary),
    "Give the harness's own report, which has unresolved_ids.",
)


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
        scores = {name: value if name.startswith("inst_") else only_item(value) for name, value in scores.items()}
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


def _is_helm_entry(entry: Row) -> bool:
    return has("instance_id", "train_trial_index", "stats")(entry) and isinstance(entry["stats"], list)


def _read_helm_entries(origin: Table) -> Table:
    return log_of(HELM, OneObject(origin.name, {"entries": [entry for _, entry in origin.rows()]}))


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
        "pred": only_item(value_at(row, "model_response.text") or row.get("predictions")),
        "scores": {name: [value] if _OF_THE_CORPUS.search(name) else value for name, value in metrics.items()},
    }


EVALSCOPE = LogReader(
    "EvalScope's reviews",
    has("index", "sample_score"),
    _evalscope_rows,
    has_attempts=True,
    scores=NamedScores(
        directions=directions.EVALSCOPE,
        own_path=r"sample_score\.score\.value\.(.+)",
        has_failed=lambda review: value_at(review, "sample_score.score.status") not in _USABLE,
        results=("sample_score.score.value",),
    ),
)
OLD_EVALSCOPE = replace(EVALSCOPE, recognises=has("reviewer_spec", "review_id", "choices"), rows=_old_evalscope_rows)
_HELM_SCORES = NamedScores(directions=directions.HELM, own_path=r"stats\.(.+)", keeps={"perturbation": ("none",)})
HELM = LogReader(
    "HELM's statistics of instances",
    _is_helm_entry,
    _helm_rows,
    has_attempts=True,
    scores=replace(_HELM_SCORES, keeps={"split": ("test", "valid"), **_HELM_SCORES.keeps}),
    read=_read_helm_entries,
)
HELM_PREDICTIONS = LogReader(
    "HELM's predictions",
    has("instance_id", "train_trial_index", "predicted_text", "stats"),
    lambda entry: [_helm_row(entry, entry["stats"]) | {"pred": entry["predicted_text"]}],
    has_attempts=True,
    scores=replace(
        _HELM_SCORES, remark="This file pools the splits, which HELM doesn't; for its figure, give the run's folder"
    ),
)
LIGHTEVAL = LogReader(
    "lighteval's details",
    lambda row: has("doc", "metric", "model_response")(row) or has("example", "full_prompt", "metrics")(row),
    _lighteval_rows,
    scores=NamedScores(
        directions=directions.LIGHTEVAL,
        own_path=r"metrics?\.(.+)",
        columns_of_file=_lighteval_subtask,
        declared={"average_over": "subtask"},
    ),
)


_UUID = re.compile(r"-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$")
_AZURE_SCORE = re.compile(r"outputs\.([^.]+)\.(?!gpt_)(.+)(?<!_threshold)(?<!_tokens)(?<!_reason)")
_RAGAS_METRIC = re.compile(r"faithfulness|answer_(?:relev|correct|simil)|context_|semantic_sim|factual_corr|noise_sens")
_RAGAS_INPUTS = ("user_input", "question")
_RAGAS_FIELDS = re.compile(
    r"user_input|question|(?:retrieved_|reference_)?context(?:s|_ids)|response|answer|references?|ground_truths?"
    r"|rubrics|multi_responses|persona_name|query_\w+|synthesizer_name|(?:\w+_)?id|index|Unnamed: 0|"
)
_ONE_PAGE = "This is one page of the run's items, and there are more."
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


def _is_bedrock(row: Row) -> bool:
    return has("automatedEvaluationResult", "inputRecord")(row) or bool(value_at(row, "conversationTurns.0.results"))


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
            "scores": {result["metricName"].removeprefix("Builtin."): result.get("result") for result in results},
        }


def _is_ragas(row: Row) -> bool:
    has_metric = any(_RAGAS_METRIC.search(key) and not _RAGAS_FIELDS.fullmatch(key) for key in row)
    return has_metric and any(key in row for key in _RAGAS_INPUTS)


def _ragas_rows(row: Row) -> Iterator[Row]:
    question = next(row[key] for key in _RAGAS_INPUTS if key in row)
    yield row | {"id": question, "scores": {key: cell for key, cell in row.items() if not _RAGAS_FIELDS.fullmatch(key)}}


def _mlflow_table_rows(row: Row) -> Iterator[Row]:
    scores = {match[1]: value for key, value in row.items() if (match := _MLFLOW_SCORE.fullmatch(key))}
    yield row | ({"id": row["inputs"]} if "inputs" in row else {}) | {"scores": scores}


def _mlflow_trace_rows(record: Row) -> Iterator[Row]:
    """A trace's id is new in every run, so the request names the item."""
    trace = record.get("info", record)
    request = trace["request_preview"] if "request_preview" in trace else trace["request"]
    assessments: Any = container_in(trace.get("assessments")) or ()
    judged = [entry for entry in assessments if entry.get("feedback") and entry.get("valid", True)]
    judged.sort(key=lambda entry: entry["assessment_name"])
    names = numbered(entry["assessment_name"] for entry in judged)
    scores = {name: entry["feedback"].get("value") for name, entry in zip(names, judged, strict=True)}
    yield trace | {"id": text_of(container_in(request) or request), "scores": scores}


OPENAI_DASHBOARD = LogReader(
    "an export of OpenAI's evals",
    has("run_id", "data_source_idx", "item", "grades"),
    _dashboard_rows,
    scores=NamedScores(
        directions={directions.HIGHER: r"passes\..+ results(\.\d+|\[.+\])\.passed"},
        verdicts_are_passes=True,
        has_failed=lambda item: bool(value_at(item, "sample.error")),
        results=("grades", "passes", "results.*.passed", "results.*.score"),
        remark="Each grader's number is in the column 'NAME grade'",
    ),
)
OPENAI_OUTPUT_ITEMS = replace(
    OPENAI_DASHBOARD,
    recognises=lambda item: "eval.run.output_item" in (item.get("object"), value_at(item, "data.0.object")),
    rows=_output_item_rows,
    why_partial=lambda page: _ONE_PAGE if page.get("has_more") else None,
)
OPENAI_OUTPUT_PAGE = replace(OPENAI_OUTPUT_ITEMS, form=Form.DOCUMENT)
AZURE = LogReader(
    "Azure AI Evaluation's results",
    lambda row: any(key.startswith("inputs.") for key in row) and any(map(_AZURE_SCORE.fullmatch, row)),
    _azure_rows,
    # Before the metric stands the name that the user gave its evaluator.
    scores=NamedScores(averages_numbers=True, directions=directions.AZURE, own_path=r"(?:outputs\.)?[^.]+\.([^.]+)"),
)
BEDROCK = LogReader(
    "the output of a Bedrock evaluation job",
    _is_bedrock,
    _bedrock_rows,
    scores=NamedScores(averages_numbers=True, directions=directions.BEDROCK),
)
RAGAS = LogReader(
    "Ragas's results", _is_ragas, _ragas_rows, scores=NamedScores(averages_numbers=True, directions=directions.RAGAS)
)
MLFLOW_TABLE = LogReader(
    "MLflow's table of results",
    lambda row: "outputs" in row and any(map(_MLFLOW_SCORE.fullmatch, row)),
    _mlflow_table_rows,
    scores=NamedScores(averages_numbers=True, directions=directions.MLFLOW, own_path=_MLFLOW_SCORE.pattern),
)
MLFLOW_TRACES = LogReader(
    "MLflow's traces",
    lambda row: (
        has("trace_id", "request", "assessments")(row) or bool(value_at(row, "info.trace_id") and "data" in row)
    ),
    _mlflow_trace_rows,
    scores=NamedScores(averages_numbers=True, directions=directions.MLFLOW),
)
