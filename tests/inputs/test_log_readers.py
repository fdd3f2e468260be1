"""Every reader in the registry is chosen for its sample."""

import json

import pytest
from export_samples import SAMPLES
from log_support import LOGS
from support import codes, note, points, write_rows

from evalstats import InputError, score
from evalstats.inputs import harnesses
from evalstats.inputs.detect import open_table
from evalstats.inputs.harnesses import batches, deepeval, exports, inspect_ai, lm_eval, promptfoo, pydantic_evals
from evalstats.inputs.table import Request

# A sample is a fixture's path, or the name of an export.
READER_OF = {
    "inspect/quiz.json": inspect_ai.READER,
    "promptfoo/prompts.json": promptfoo.DOCUMENT,
    "promptfoo/prompts.jsonl": promptfoo.ROWS,
    "pydantic-evals/report.json": pydantic_evals.READER,
    "deepeval/run.json": deepeval.READER,
    "lm-eval/samples_words.jsonl": lm_eval.READER,
    "batch/openai_chat.jsonl": batches.OPENAI,
    "batch/anthropic.jsonl": batches.ANTHROPIC,
    "SWE-bench": exports.SWE_BENCH,
    "SWE-bench's summary": exports.SWE_BENCH_SUMMARY,
    "tau2": exports.TAU2,
    "EvalPlus": exports.EVALPLUS,
    "a page of output items": exports.OPENAI_OUTPUT_PAGE,
    "output items": exports.OPENAI_OUTPUT_ITEMS,
    "OpenAI": exports.OPENAI_DASHBOARD,
    "Harbor": exports.HARBOR,
    "Harbor's summary": exports.HARBOR_SUMMARY,
    "EvalScope": exports.EVALSCOPE,
    "old EvalScope": exports.OLD_EVALSCOPE,
    "HELM": exports.HELM,
    "HELM's predictions": exports.HELM_PREDICTIONS,
    "lighteval": exports.LIGHTEVAL,
    "Azure": exports.AZURE,
    "Bedrock": exports.BEDROCK,
    "Ragas": exports.RAGAS,
    "MLflow's table": exports.MLFLOW_TABLE,
    "MLflow's traces": exports.MLFLOW_TRACES,
}
SUMMARIES = {
    "SWE-bench's summary": {"no_generation": ["a"], "resolved": ["b"]},
    "Harbor's summary": {"n_total_trials": 2, "stats": {}},
}


def path_of(sample, folder):
    if "/" in sample:
        return LOGS / sample
    (folder / "a.json").write_text(json.dumps(SUMMARIES.get(sample) or SAMPLES[sample][0]))
    return folder / "a.json"


def test_every_reader_has_a_sample():
    assert sorted(map(id, READER_OF.values())) == sorted(map(id, harnesses.READERS))


@pytest.mark.parametrize("sample", READER_OF)
def test_a_reader_is_chosen_for_its_sample(tmp_path, monkeypatch, sample):
    chosen, read = [], harnesses._read
    monkeypatch.setattr(harnesses, "_read", lambda reader, table: chosen.append(reader) or read(reader, table))
    try:
        said = open_table(path_of(sample, tmp_path), "x", Request(lambda columns: False)).notes["harness"].message
    except InputError as error:
        said = str(error)
    assert chosen == [READER_OF[sample]]
    assert READER_OF[sample].name in said


@pytest.mark.parametrize("column", ["passed", "score", "Is correct"])
@pytest.mark.parametrize("sample", ["Ragas", "Harbor", "EvalScope", "Azure", "lighteval"])
def test_a_column_that_is_scored_in_place_of_the_tools_scores_gets_a_note(tmp_path, sample, column):
    report = score(write_rows(tmp_path / "a.jsonl", [row | {column: True} for row in SAMPLES[sample][0]]))
    assert points(report)["pass_rate"] == 1
    assert f"looks like {READER_OF[sample].name}, but has a column {column}" in note(report, "harness")


def test_a_column_that_was_named_gets_no_such_note(tmp_path):
    path = write_rows(tmp_path / "a.jsonl", [row | {"passed": True} for row in SAMPLES["Ragas"][0]])
    assert "harness" not in codes(score(path, score="passed"))
    assert "harness" not in codes(score(path, score="faithfulness"))
