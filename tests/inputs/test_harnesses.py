"""Harness logs give the numbers that the harness itself reported, and damaged ones give our own error."""

import copy
import csv
import gzip
import io
import json
import random
import struct
import subprocess
import sys
import zipfile
import zlib
from collections import defaultdict
from statistics import fmean

import pytest
import zstandard
from log_support import LOGS, load

import evalstats
from evalstats.base import limits
from evalstats.base.errors import InputError
from evalstats.inputs.archive import Archive
from evalstats.inputs.detect import open_table
from evalstats.inputs.table import Request

BATCHES = ["openai_chat", "openai_completions", "openai_responses", "anthropic"]


def read(path):
    return open_table(LOGS / path, "x", Request(lambda columns: True))


def rows_of(table):
    return [row for _, row in table.rows()]


def cells(table, column="score"):
    """Each system's cells, in order."""
    found = defaultdict(list)
    for row in rows_of(table):
        found[row.get("system")].append(row[column])
    return dict(found)


def means(table):
    return {name: fmean(score for score in scores if score is not None) for name, scores in cells(table).items()}


def headline(path, **options):
    """The first metric of `score`, and how many rows are missing."""
    (system,) = evalstats.score(LOGS / path, **options).systems
    return pytest.approx(next(iter(system.metrics.values())).point_estimate), system.rows.missing


def members_of(path):
    archive = Archive(str(path), io.BytesIO((LOGS / path).read_bytes()))
    return {name: archive.read(name) for name in archive.members}


@pytest.fixture
def saved(tmp_path):
    """Writes a list as JSONL and a dict as JSON."""

    def save(content):
        path = tmp_path / "log"
        path.write_text("".join(json.dumps(row) + "\n" for row in (content if type(content) is list else [content])))
        return path

    return save


@pytest.fixture
def zipped(tmp_path):
    def save(members, method=zipfile.ZIP_DEFLATED):
        path = tmp_path / "log.eval"
        with zipfile.ZipFile(path, "w", method) as archive:
            for name, data in members.items():
                archive.writestr(name, data)
        return path

    return save


class TestLmEval:
    @pytest.mark.parametrize(
        ("task", "systems"),
        [
            ("choice", {"acc": "acc,none", "acc_norm": "acc_norm,none"}),
            ("words", {"plain": "exact_match,plain", "upper": "exact_match,upper"}),
        ],
    )
    def test_each_filter_and_metric_has_the_reported_mean(self, task, systems):
        reported = load("lm-eval/results.json")["results"][task]
        table = read(f"lm-eval/samples_{task}.jsonl")
        assert means(table) == pytest.approx({name: reported[key] for name, key in systems.items()})
        assert (table.profile.system_column, table.profile.has_attempts, table.profile.partial) == (
            "system",
            False,
            None,
        )

    def test_a_generated_row_keeps_its_line_and_its_document(self):
        line, row = list(read("lm-eval/samples_words.jsonl").rows())[6]
        assert (line, row["id"], row["gold"], row["pred"], row["filter"]) == (7, 1, "LOL", "LOL", "upper")
        assert (row["input"], row["doc"]["topic"]) == ("A big animal?", "animals")

    def test_one_of_several_metrics_is_not_a_column(self):
        with pytest.raises(InputError, match="--where metric=acc_norm"):
            read("lm-eval/samples_choice.jsonl").blocks(["acc_norm"])

    def test_the_likeliest_choice_is_what_acc_scores(self):
        table = read("lm-eval/samples_choice.jsonl")
        rows = [row for row in rows_of(table) if row["metric"] == "acc"]
        assert [str(row["likeliest_choice"]) == row["gold"] for row in rows] == [row["score"] for row in rows]
        assert "pred" not in table.profile.defaults

    @pytest.mark.parametrize(("metric", "value"), [("f1", [0, 1]), ("perplexity", -2.5), ("bleu", ["a", "b"])])
    def test_a_corpus_metric_is_not_averaged(self, saved, metric, value):
        rows = [row | {"metrics": [metric, "acc"], metric: value} for row in load("lm-eval/samples_choice.jsonl")]
        table = read(saved(rows))
        assert means(table) == {"none/acc": 0.4}
        assert metric in table.notes["harness"].message

    def test_with_only_corpus_metrics_the_answers_remain(self, saved):
        rows = [row | {"metrics": ["bleu"], "bleu": ["a", "b"]} for row in load("lm-eval/samples_words.jsonl")]
        table = read(saved(rows))
        assert cells(table, "pred") == {"plain": ["lol"] * 5, "upper": ["LOL"] * 5}
        assert "score" not in table.profile.defaults

    def test_an_older_file_lists_neither_filter_nor_metrics(self, saved):
        rows = load("lm-eval/samples_choice.jsonl")
        for row in rows:
            del row["filter"], row["metrics"]
        assert means(read(saved(rows))) == {"acc": 0.4, "acc_norm": 0.8}

    @pytest.mark.parametrize(
        ("name", "task"),
        [
            ("samples_mmlu_law_2026-01-02T03-04-05.678901.jsonl", "mmlu_law"),
            ("samples_art_2026-01-01T00-00-00.jsonl.gz", "art"),
            ("samples_old.jsonl", None),
        ],
    )
    def test_the_task_is_in_the_name_that_the_harness_gave(self, tmp_path, name, task):
        (tmp_path / name).write_bytes((LOGS / "lm-eval/samples_words.jsonl").read_bytes())
        table = read(tmp_path / name)
        assert (table.profile.task, table.profile.item_column) == (task, "doc_hash")

    @staticmethod
    def scored(*scores):
        row = load("lm-eval/samples_words.jsonl")[0]
        return [row | {"doc_id": index, "metrics": list(score)} | score for index, score in enumerate(scores)]

    def test_rulers_placeholder_is_no_score(self, saved):
        path = saved(self.scored({"4096": 1.0}, {"4096": 0.5}, *({"4096": -1.0, "8192": x} for x in (0.0, 0.5))))
        (system,) = evalstats.score(path, by="metric").systems
        assert (system.metrics["mean"].point_estimate, system.rows.scored, system.rows.missing) == (0.5, 4, 0)
        assert evalstats.score(path, where="metric=4096").systems[0].metrics["mean"].point_estimate == 0.75
        assert "-1 marks" in read(path).notes["harness"].message
        with pytest.raises(InputError, match="--where metric=4096"):
            evalstats.score(path, score="4096")

    def test_a_document_with_only_placeholders_is_missing(self, saved):
        assert cells(read(saved(self.scored({"4096": 1.0}, {"4096": -1.0})))) == {"plain": [1, None]}

    def test_minus_one_is_a_score_in_other_tasks(self, saved):
        assert cells(read(saved(self.scored({"reward": 1}, {"reward": -1})))) == {"plain/reward": [1, -1]}

    def test_notes_on_the_file_are_passed_on(self, tmp_path):
        text = (LOGS / "lm-eval/samples_words.jsonl").read_text().replace("A pet?", "A café pet?")
        (tmp_path / "log").write_bytes(gzip.compress(text.encode("cp1252")))
        assert read(tmp_path / "log").notes.keys() == {"harness", "encoding"}


def inspect_means(header):
    return {score["name"]: next(iter(score["metrics"].values()))["value"] for score in header["results"]["scores"]}


class TestInspect:
    def test_a_json_log_has_the_reported_accuracy(self):
        table = read("inspect/quiz.json")
        assert means(table) == inspect_means(load("inspect/quiz.json"))
        assert (table.profile.has_attempts, table.profile.partial, list(table.notes)) == (False, None, ["harness"])

    @pytest.mark.parametrize("name", ["epochs", "errors"])
    @pytest.mark.parametrize("method", [None, zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED])
    def test_an_eval_log_has_the_reported_means(self, zipped, name, method):
        members = members_of(f"inspect/{name}.eval")
        table = read(f"inspect/{name}.eval" if method is None else zipped(members, method))
        assert means(table) == pytest.approx(inspect_means(json.loads(members["header.json"])))
        assert (table.profile.has_attempts, table.profile.partial) == (name == "epochs", None)

    def test_the_task_is_named_without_its_package(self, saved):
        log = load("inspect/quiz.json")
        log["eval"]["task"] = "suite/quiz"
        table = read(saved(log))
        assert (table.profile.task, table.profile.item_column) == ("quiz", "input")

    def test_a_row_has_the_sample_without_its_transcript(self):
        row = rows_of(read("inspect/epochs.eval"))[3]
        assert (row["id"], row["gold"], row["scorer"], row["value"]) == ("q2", "Lima", "includes", "C")
        assert (row["input"], row["completion"]) == ("Capital of Peru?", "Lima, I think")
        assert row["metadata"] == {"topic": "places"}
        assert not {"events", "messages"} & row.keys()

    def test_the_prediction_is_what_the_scorer_extracted(self, saved):
        log = load("inspect/quiz.json")
        for sample, answer in zip(log["samples"], ["paris", "Lima", None, "8"], strict=True):
            sample["scores"]["match"]["answer"] = answer
        assert cells(read(saved(log)), "pred") == {"match": ["Paris", "Lima", "5", "8"]}

    def test_a_sample_that_errored_is_missing_in_every_system(self):
        table = read("inspect/errors.eval")
        assert cells(table) == {"right": [1, 0.5, None, 0], "length": [5, 13, None, 1]}
        assert "--invalid skip leaves it out" in table.notes["harness"].message

    def test_a_run_in_which_every_sample_errored_has_missing_scores(self, saved):
        log = load("inspect/quiz.json")
        log["samples"] = [sample | {"scores": {}, "error": {"message": "down"}} for sample in log["samples"]]
        assert [row["score"] for row in rows_of(read(saved(log)))] == [None] * 4

    def test_the_scores_of_several_scorers_are_not_a_column(self):
        with pytest.raises(InputError, match="--where scorer="):
            read("inspect/epochs.eval").blocks(["scores"])

    @pytest.mark.parametrize(
        ("value", "score"),
        [("N", 0), ("P", 0.5), ("Yes", 1), ("FALSE", 0), (True, 1), ("0.25", 0.25), (7, 7), (float("nan"), None)],
    )
    def test_values_map_as_in_inspect(self, saved, value, score):
        log = load("inspect/quiz.json")
        log["samples"][0]["scores"]["match"]["value"] = value
        table = read(saved(log | {"results": None}))
        assert cells(table) == {"match": [score, 0, 0, 0]}
        assert list(table.notes) == ["harness"]

    @pytest.mark.parametrize("value", ["c", "good", [1, 0]])
    def test_a_value_with_no_number_is_not_guessed(self, saved, value):
        log = load("inspect/quiz.json")
        log["samples"][0]["scores"]["match"]["value"] = value
        table = read(saved(log))
        assert cells(table) == {"match": [None, 0, 0, 0]}
        assert str(value) in table.notes["harness"].message

    def test_nan_in_place_of_a_dict_is_no_system(self, saved):
        log = load("inspect/quiz.json")
        for sample, value in zip(log["samples"], [float("nan"), {"a": 1}, {"a": 0, "b": 1}, {"b": 0}], strict=True):
            sample["scores"]["match"]["value"] = value
        assert cells(read(saved(log))) == {"a": [None, 1, 0, None], "b": [None, None, 1, 0]}

    @pytest.mark.parametrize(
        ("status", "sentence"),
        [("cancelled", "The run was cancelled after 3 of 4 samples."), ("success", "The log has only 3 of 4 samples.")],
    )
    def test_a_run_that_lacks_samples_is_partial(self, saved, status, sentence):
        log = load("inspect/quiz.json")
        assert read(saved(log | {"status": status, "samples": log["samples"][:3]})).profile.partial == sentence

    def test_a_run_that_an_error_stopped_is_partial(self):
        assert "stopped on an error" in read("inspect/stopped.eval").profile.partial

    def test_a_running_eval_has_only_its_journal(self, zipped):
        members = members_of("inspect/epochs.eval")
        kept = ["_journal/start.json", "samples/q2_epoch_1.json", "samples/q1_epoch_1.json"]
        table = read(zipped({name: members[name] for name in kept}))
        assert table.profile.partial == "The run had not finished after 2 of 8 samples."
        assert cells(table, "id")["match"] == ["q1", "q2"]

    @pytest.mark.filterwarnings("ignore:Duplicate name")
    def test_a_sample_that_was_logged_again_counts_once(self, zipped):
        members = members_of("inspect/errors.eval")
        path = zipped(members)
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("samples/q3_epoch_1.json", members["samples/q1_epoch_1.json"].replace(b'"q1"', b'"q3"'))
        assert cells(read(path))["right"] == [1, 0.5, 1, 0]

    def test_no_samples(self, saved, zipped):
        header_alone = {"header.json": members_of("inspect/epochs.eval")["header.json"]}
        for path in saved(load("inspect/quiz.json") | {"samples": None}), zipped(header_alone):
            with pytest.raises(InputError, match="no samples"):
                read(path)

    @pytest.mark.parametrize(
        ("data", "cause"), [("[" * 201 + "]" * 201, "nest more than 200"), ('{"id": 1', "cut off"), ("{}", "field id")]
    )
    def test_a_bad_member_is_named(self, zipped, data, cause):
        with pytest.raises(InputError, match=f"samples/bad.json.*{cause}"):
            read(zipped(members_of("inspect/epochs.eval") | {"samples/bad.json": data}))


class TestInspectFigures:
    def test_a_mean_of_groups_and_clusters_are_declared(self):
        table = read("inspect/grouped.json")
        assert table.profile.declared == {"cluster": "metadata.passage", "average_over": "metadata.topic"}
        assert list(table.notes) == ["harness"]
        assert headline("inspect/grouped.json", **table.profile.declared) == (0.625, 0)

    def test_groups_without_an_overall_figure(self, saved):
        log = load("inspect/grouped.json")
        del log["results"]["scores"][0]["metrics"]["all"]
        assert read(saved(log)).profile.declared == {"cluster": "metadata.passage"}

    def test_a_column_that_a_sample_lacks_is_not_declared(self, saved):
        log = load("inspect/grouped.json")
        del log["samples"][0]["metadata"]["passage"]
        assert read(saved(log)).profile.declared == {"average_over": "metadata.topic"}

    def test_a_sample_that_was_scored_in_spite_of_its_error(self):
        path = "inspect/scored_errors.json"
        notes = read(path).notes
        assert "is 0.5, which --score logged_score gives" in notes["harness_figure"].message
        assert (headline(path), headline(path, score="logged_score")) == ((2 / 6, 1), (0.5, 0))

    @pytest.mark.parametrize(
        ("value", "figure", "ending"),
        [(float("nan"), 1 / 3, "which --invalid skip gives."), ("I", 0.9, "as they are read here.")],
    )
    def test_other_differences(self, saved, value, figure, ending):
        log = load("inspect/quiz.json")
        log["samples"][1]["scores"]["match"]["value"] = value
        log["results"]["scores"][0]["metrics"]["accuracy"]["value"] = figure
        assert read(saved(log)).notes["harness_figure"].message.endswith(ending)

    @pytest.mark.parametrize("name", ["quiz.json", "epochs.eval", "errors.eval", "stopped.eval"])
    def test_figures_that_agree_get_no_note(self, name):
        assert "harness_figure" not in read(f"inspect/{name}").notes


class TestPromptfoo:
    @pytest.mark.parametrize(
        ("path", "summary", "names"),
        [
            ("prompts.json", "prompts.json", ["plain", "polite"]),
            ("prompts.jsonl", "prompts.json", ["plain", "polite"]),
            ("repeats.json", "repeats.json", ["echo", "flaky"]),
        ],
    )
    def test_each_prompt_and_provider_has_the_reported_counts(self, path, summary, names):
        table = read(f"promptfoo/{path}")
        assert list(cells(table)) == names
        for name, column in zip(names, load(f"promptfoo/{summary}")["results"]["prompts"], strict=True):
            reported = [column["metrics"][f"test{outcome}Count"] for outcome in ("Pass", "Fail", "Error")]
            assert [cells(table)[name].count(outcome) for outcome in (True, False, None)] == reported
            assert sum(filter(None, cells(table, "weighted_score")[name])) == column["metrics"]["score"]
        assert (table.profile.has_attempts, table.profile.partial) == (path == "repeats.json", None)

    def test_repeats_share_an_id_with_or_without_the_summary(self, saved):
        for path in "promptfoo/repeats.json", saved(load("promptfoo/repeats.json")["results"]["results"]):
            assert cells(read(path), "id")["echo"] == ["word=tea", "word=milk"] * 2

    def test_tests_that_look_alike_are_not_repeats_in_a_run_without_any(self, saved):
        table = read(saved(load("promptfoo/repeats.json") | {"runtimeOptions": {"repeat": 1}}))
        assert cells(table, "id")["echo"] == ["word=tea", "word=milk", "word=tea #2", "word=milk #2"]
        assert not table.profile.has_attempts

    def test_tests_stripped_of_their_variables_stay_apart(self, saved):
        rows = [row | {"testCase": {}} for row in load("promptfoo/prompts.jsonl")]
        assert cells(read(saved(rows)), "id")["plain"] == ["test", "test #2", "test #3"]

    def test_an_id_does_not_depend_on_the_order_of_tests(self, saved):
        def answers(rows):
            return {(row["id"], row["pred"]) for row in rows_of(read(saved(rows)))}

        rows = load("promptfoo/prompts.jsonl")
        for row in rows:
            row["testCase"]["vars"]["context"] = "long " * 50
        assert answers(rows) == answers([row | {"testIdx": 2 - row["testIdx"]} for row in rows])

    def test_tests_that_differ_only_in_assertions_pair_by_them(self, saved):
        rows = load("promptfoo/export.json")["results"]["results"]
        moved = saved([row | {"testIdx": 4 - row["testIdx"]} for row in rows])
        report = evalstats.score(LOGS / "promptfoo/export.json", moved, where="provider=flaky")
        (comparison,) = report.comparisons
        assert (comparison.n, comparison.fixed_count, comparison.broke_count) == (5, 0, 0)

    def test_columns_with_the_same_labels_are_not_pooled(self, saved):
        rows = [row | {"prompt": {"label": "same"}} for row in load("promptfoo/prompts.jsonl")]
        assert means(read(saved(rows))) == {"same/echo #1": 2 / 3, "same/echo #2": 1 / 3}

    def test_an_older_file_tells_errors_by_their_lack_of_a_grade(self, saved):
        log = load("promptfoo/repeats.json")
        for result in log["results"]["results"]:
            del result["failureReason"]
        assert cells(read(saved(log))) == cells(read("promptfoo/repeats.json"))

    @pytest.mark.parametrize("column", ["id", "input", "pred", "score", "weighted_score", "vars", "namedScores"])
    def test_version_2_reads_as_the_same_run_does_today(self, column):
        table = read("promptfoo/version2.json")
        assert cells(table, column) == cells(read("promptfoo/export.json"), column)
        assert (table.profile.has_attempts, table.profile.partial) == (False, None)

    def test_version_2_has_the_reported_counts(self):
        columns = load("promptfoo/version2.json")["results"]["table"]["head"]["prompts"]
        passes = {name: scores.count(True) for name, scores in cells(read("promptfoo/version2.json")).items()}
        assert passes == {column["provider"]: column["metrics"]["testPassCount"] for column in columns}

    def test_in_version_2_a_reason_is_not_an_empty_output(self, saved):
        log = load("promptfoo/version2.json")
        cell = log["results"]["table"]["body"][0]["outputs"][1]
        cell["text"] = "\n---\n".join([cell["gradingResult"]["reason"]] * 2)
        assert cells(read(saved(log)), "pred")["flaky"][0] == ""

    def test_incomplete_runs_are_partial(self, saved):
        rows, log = load("promptfoo/prompts.jsonl"), load("promptfoo/prompts.json")
        assert "2 of at least 3" in read(saved([row for row in rows if row["testIdx"] != 1])).profile.partial
        rows[-1] |= {"failureReason": 2, "error": "Evaluation exceeded max duration of 5ms"}
        assert "time limit" in read(saved(rows)).profile.partial
        log["results"]["results"].pop()
        assert "5 of the run's 6" in read(saved(log)).profile.partial

    def test_no_samples(self, saved):
        log = load("promptfoo/prompts.json")
        log["results"]["results"] = []
        with pytest.raises(InputError, match="no samples"):
            read(saved(log))


class TestPromptfooCsv:
    @pytest.fixture
    def edited(self, tmp_path):
        def save(edit, name="export.csv"):
            with open(LOGS / "promptfoo" / name, newline="") as file:
                header, *rows = csv.reader(file)
            with open(tmp_path / name, "w", newline="") as file:
                csv.writer(file).writerows(edit([header, *rows]))
            return tmp_path / name

        return save

    @pytest.mark.parametrize("name", ["export.csv", "version2.csv"])
    def test_it_reads_as_the_json_of_the_same_run(self, name):
        table, twin = read(f"promptfoo/{name}"), read("promptfoo/export.json")
        for column in "pred", "score", "vars", "prompt":
            assert cells(table, column) == cells(twin, column)
        assert cells(table, "id")["echo"][2:] == cells(twin, "id")["echo"][2:]
        assert (table.profile.has_attempts, table.profile.partial) == (False, None)
        assert "pair in order" in table.notes["harness"].message

    @pytest.mark.parametrize("name", ["export.csv", "version2.csv"])
    @pytest.mark.parametrize(
        ("column", "mean", "missing"),
        [(None, 0.5, 1), ("weighted_score", 0.625, 1), ("Score", 0.625, 1), ("namedScores.exact", 0, 4)],
    )
    def test_an_error_is_missing_and_not_0(self, name, column, mean, missing):
        report = evalstats.score(LOGS / "promptfoo" / name, score=column, where="provider=flaky", invalid="skip")
        (system,) = report.systems
        assert (next(iter(system.metrics.values())).point_estimate, system.rows.missing) == (mean, missing)

    def test_one_system_keeps_the_files_columns(self, edited):
        row = rows_of(read(edited(lambda rows: [[*row[:9], "human"] for row in rows])))[0]
        kept = [row[name] for name in ("Description", "word", "[echo] plain", "Status", "Metric: exact", "human")]
        assert kept == ["hot", "tea", "tea", "PASS", "1.00", "human"]

    def test_the_output_of_one_of_several_systems_is_not_a_column(self):
        with pytest.raises(InputError, match="--where provider="):
            read("promptfoo/export.csv").blocks(["[echo] plain"])

    def test_copies_of_every_test_are_repeats(self, edited):
        table = read(edited(lambda rows: [rows[0], *rows[3:5] * 2]))
        assert (cells(table, "id")["echo"], table.profile.has_attempts) == (["word=milk", "word=rice"] * 2, True)

    def test_a_prompt_that_a_test_left_out_has_no_row(self, edited):
        table = read(edited(lambda rows: [*rows[:-1], rows[-1][:9] + [""] * 7]))
        assert [len(scores) for scores in cells(table).values()] == [5, 4]

    @pytest.mark.parametrize(
        ("last", "cause"),
        [(["", "x", "y"], "3 cells"), (["Total"] + [""] * 15, "no result"), (["ok"] * 16, "not PASS, FAIL or ERROR")],
    )
    def test_a_foreign_row_is_named(self, edited, last, cause):
        with pytest.raises(InputError, match=f"line 7: .*{cause}"):
            read(edited(lambda rows: [*rows, last]))

    def test_no_samples(self, edited):
        with pytest.raises(InputError, match="no samples"):
            read(edited(lambda rows: rows[:1]))

    @pytest.mark.parametrize("header", [["id", "Status", "Score"], ["id", "[v1] answer", "score"]])
    def test_an_ordinary_table_is_no_export(self, edited, header):
        assert read(edited(lambda _: [header, [1, "PASS", 1]])).profile.defaults == {}


class TestPydanticEvals:
    REPORT = "pydantic-evals/report.json"

    def test_a_case_that_crashed_is_a_missing_answer(self):
        (system,) = evalstats.classify(LOGS / self.REPORT, resamples=10).systems
        assert (system.metrics["accuracy"].count, system.rows.missing, system.rows.scored) == (5, 1, 6)
        assert "whose task raised" in read(self.REPORT).notes["harness"].message

    def test_a_case_passes_when_every_evaluator_ran_and_every_assertion_held(self):
        table = read(self.REPORT)
        passed = {row["id"]: row["score"] for row in rows_of(table)}
        assert passed == {"pear": True, "fig": False, "melon": False, "plum": None, "lime": True, "kiwi": None}
        assert "assertions.Brief, scores.length, labels.casing" in table.notes["harness"].message

    @pytest.mark.parametrize(
        ("column", "expected"),
        [
            ("assertions.EqualsExpected", (4 / 6, 1)),
            ("assertions.EqualsExpected.value", (4 / 6, 1)),
            ("assertions.Brief", (3 / 6, 2)),
            ("scores.length", (4, 1)),
        ],
    )
    def test_results_are_read_by_name(self, column, expected):
        assert headline(self.REPORT, score=column) == expected

    def test_a_row_has_plain_values_and_keeps_the_reasons(self, saved):
        report = load(self.REPORT)
        report["cases"][0]["scores"]["length"]["reason"] = "four letters"
        row = json.loads(json.dumps(rows_of(read(saved(report)))[0]))
        assert (row["scores"], row["reasons"]) == ({"length": 4}, {"length": "four letters"})

    def test_repeats_are_attempts(self):
        table = read("pydantic-evals/repeats.json")
        assert (cells(table, "id")[None], table.profile.has_attempts) == (
            ["pear", "pear", "fig", "fig", "kiwi", "kiwi"],
            True,
        )
        assert headline("pydantic-evals/repeats.json", invalid="skip") == (0.5, 2)

    def test_without_assertions_the_first_score_is_the_default(self, saved):
        report = load(self.REPORT)
        report["cases"] = [case | {"assertions": {}} for case in report["cases"]]
        assert headline(saved(report)) == (4, 1)
        report["cases"] = [case | {"scores": {}} for case in report["cases"]]
        with pytest.raises(InputError, match="no score column"):
            evalstats.score(saved(report))

    def test_a_report_in_which_every_case_crashed(self, saved):
        assert cells(read(saved(load(self.REPORT) | {"cases": []}))) == {None: [None]}

    def test_no_samples(self, saved):
        with pytest.raises(InputError, match="no samples"):
            read(saved(load(self.REPORT) | {"cases": [], "failures": []}))


class TestDeepEval:
    RUN = "deepeval/run.json"

    @pytest.mark.parametrize("path", [RUN, "deepeval/result.json"])
    def test_each_metric_has_the_reported_figures(self, path):
        run = load(self.RUN)
        assert headline(path) == (run["testPassed"] / 5, 1)
        for own in run["metricsScores"]:
            assert headline(path, score=f"metrics.{own['metric']}") == (fmean(own["scores"]), own["errors"])
            rate = own["passes"] / (own["passes"] + own["fails"])
            assert headline(path, score=f"passed.{own['metric']}", invalid="skip") == (rate, own["errors"])
            assert f"metrics.{own['metric']}" in read(path).notes["harness"].message

    def test_the_answers_can_be_scored_again(self, saved):
        path = saved({"testRunData": load(self.RUN)})
        (system,) = evalstats.classify(path, resamples=10).systems
        assert (system.metrics["accuracy"].count, system.rows.scored) == (5, 5)

    def test_a_case_that_another_metric_failed_is_not_missing(self, saved):
        run = load(self.RUN)
        assert cells(read(self.RUN)) == {None: [True, False, False, None, True]}
        run["testCases"][3]["metricsData"][0]["success"] = False
        assert cells(read(saved(run)))[None][3] is False

    def test_a_case_is_known_by_its_input_unless_it_was_named(self, saved):
        run = load(self.RUN)
        for case, name in zip(run["testCases"], ["test_case_0", "test_it[golden1]", "mine", "t", "t"], strict=True):
            case["name"] = name
        run["testCases"][4]["input"] = "pear"
        assert cells(read(saved(run)), "id") == {None: ["pear", "fig", "mine", "plum", "pear #2"]}

    def test_metrics_of_one_name_stay_apart(self, saved):
        run = load(self.RUN)
        run["testCases"][0]["metricsData"][1]["name"] = "Exact Match"
        assert rows_of(read(saved(run)))[0]["metrics"] == {"Exact Match": 1, "Exact Match #2": 0.5}

    def test_conversations_count(self, saved):
        run = load(self.RUN)
        turns = [{"role": "user", "content": "Hello"}]
        run["conversationalTestCases"] = [{"name": "test_case_5", "success": True, "metricsData": [], "turns": turns}]
        last = rows_of(read(saved(run)))[5]
        assert (last["id"], last["score"]) == ("Hello", True)


@pytest.mark.parametrize("name", BATCHES)
class TestBatches:
    def test_a_failed_or_expired_request_has_no_answer(self, name):
        table = read(f"batch/{name}.jsonl")
        answers = [(line, row["id"], row["pred"]) for line, row in table.rows()]
        assert answers == [(1, "t5", None), (2, "t2", "question"), (3, "t1", "Bug."), (4, "t3", "bug"), (5, "t4", None)]
        assert table.profile.defaults == {"id": "id", "pred": "pred"}

    def test_a_batch_of_one(self, saved, name):
        assert cells(read(saved(load(f"batch/{name}.jsonl")[1:2])), "pred") == {None: ["question"]}

    def test_a_foreign_line_is_named(self, saved, name):
        with pytest.raises(InputError, match=r"line 6: .*custom_id"):
            rows_of(read(saved([*load(f"batch/{name}.jsonl"), {"pred": "bug"}])))


@pytest.mark.parametrize(
    ("phases", "answer"), [(["commentary", "final_answer"], "1"), (["commentary", None], "1"), (["commentary"], None)]
)
def test_commentary_is_not_the_answer(saved, phases, answer):
    request = load("batch/openai_responses.jsonl")[1]
    request["response"]["body"]["output"] = [
        {"type": "message", "phase": phase, "content": [{"type": "output_text", "text": str(position)}]}
        for position, phase in enumerate(phases)
    ]
    assert cells(read(saved(request)), "pred") == {None: [answer]}


@pytest.mark.parametrize(
    "content",
    [
        [{"custom_id": "a", "response": "yes"}] * 2,
        [{"custom_id": "a", "response": None, "error": "timeout"}] * 2,
        [{"custom_id": "a", "result": {"type": "bug"}}] * 2,
        [{"doc_id": 1, "doc": "text", "target": "a", "pred": "a"}] * 2,
        [{"prompt": "p", "provider": "x", "success": True, "score": 1}] * 2,
        [row | {"prediction": "bug"} for row in load("batch/openai_chat.jsonl")],
        [row | {"score": 1} for row in load("lm-eval/samples_words.jsonl")],
        {"name": "dataset", "cases": [{"name": "a", "inputs": "x", "expected_output": "y", "output": "y"}]},
        {"testCases": [{"name": "a", "success": True}]},
        {"version": 2, "eval": {"task": "t", "model": "m"}, "samples": [{"id": 1, "score": 1}]},
        {"version": 3, "timestamp": "now", "stats": {"successes": 1}, "results": [{"success": True}]},
    ],
)
def test_an_ordinary_file_is_no_log(saved, content):
    table = read(saved(content))
    assert (table.profile.defaults, table.notes) == ({}, {})


def places_in(value, depth=6):
    for key in value if type(value) is dict else range(len(value)) if type(value) is list else ():
        yield value, key
        if depth and key not in ("events", "messages", "tokenUsage"):
            yield from places_in(value[key], depth - 1)


@pytest.mark.parametrize(
    "path",
    [
        "inspect/quiz.json",
        "inspect/grouped.json",
        "promptfoo/repeats.json",
        "promptfoo/prompts.jsonl",
        "promptfoo/version2.json",
        "pydantic-evals/report.json",
        "deepeval/run.json",
        "lm-eval/samples_choice.jsonl",
        "lm-eval/samples_words.jsonl",
        *(f"batch/{name}.jsonl" for name in BATCHES),
    ],
)
def test_oddly_typed_logs_are_read_or_refused_by_name(saved, path):
    generator, original, refusals = random.Random(0), load(path), []
    oddities = [None, True, -1, 0.5, float("nan"), 10**30, "", "x", "\ud83d", [], [[]], [None], {}, {"\ud83d": []}]
    for _ in range(150):
        log = copy.deepcopy(original)
        for parent, key in generator.sample(list(places_in(log)), 3):
            parent[key] = generator.choice(oddities)
        try:
            rows_of(read(saved(log)))
        except InputError as error:
            refusals.append(error)
    assert refusals
    assert all(error.file and error.remedy for error in refusals)


class TestArchive:
    @pytest.fixture
    def forged(self, zipped):
        """An archive of one member whose directory entry says what the test wants."""

        def forge(packed, method, declared, flags=0):
            path = zipped({"a": packed}, zipfile.ZIP_STORED)
            data = bytearray(path.read_bytes())
            entry = data.rindex(b"PK\x01\x02")
            struct.pack_into("<HH", data, entry + 8, flags, method)
            struct.pack_into("<III", data, entry + 16, zlib.crc32(declared), len(packed), len(declared))
            path.write_bytes(data)
            return Archive(str(path), io.BytesIO(path.read_bytes()))

        return forge

    def test_a_zstd_member_may_have_several_frames(self, forged):
        frames = zstandard.compress(b"one " * 10**5) + zstandard.compress(b"two")
        assert forged(frames, 93, b"one " * 10**5 + b"two").read("a") == b"one " * 10**5 + b"two"

    @pytest.mark.parametrize("declared", [b"abd", b"ab", b"abcd"], ids=["checksum", "longer", "shorter"])
    @pytest.mark.parametrize(
        ("method", "packed"), [(0, b"abc"), (8, zlib.compress(b"abc", wbits=-15)), (93, zstandard.compress(b"abc"))]
    )
    def test_a_member_must_be_what_the_directory_says(self, forged, method, packed, declared):
        with pytest.raises(InputError, match="damaged"):
            forged(packed, method, declared).read("a")

    @pytest.mark.parametrize(("method", "flags", "cause"), [(12, 0, "method 12"), (8, 1, "encrypted")])
    def test_what_cannot_be_unpacked_says_why(self, forged, method, flags, cause):
        with pytest.raises(InputError, match=cause):
            forged(b"abc", method, b"abc", flags).read("a")

    def test_a_member_past_the_limit_is_refused(self, monkeypatch):
        monkeypatch.setattr(limits, "DOCUMENT_BYTES", 1000)
        with pytest.raises(InputError, match="larger than the limit"):
            read("inspect/epochs.eval")

    def test_a_damaged_file_is_refused_or_gives_no_other_score(self, tmp_path):
        generator, original = random.Random(0), (LOGS / "inspect/errors.eval").read_bytes()
        expected, refused = cells(read("inspect/errors.eval")), 0
        for _ in range(300):
            data = bytearray(original)
            data[generator.randrange(4, len(data))] ^= 1 << generator.randrange(8)
            (tmp_path / "log").write_bytes(data)
            try:
                table = read(tmp_path / "log")
                assert table.profile.partial or cells(table) == expected
            except InputError:
                refused += 1
        assert refused


def test_start_up_does_not_import_the_unpackers():
    code = "import sys, evalstats.inputs.harnesses; print({'evalstats.inputs.archive', 'zstandard'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_the_commands_give_the_tools_own_numbers():
    def rates(path, **options):
        return {
            system.name: system.metrics["pass_rate"].point_estimate
            for system in evalstats.score(LOGS / path, **options).systems
        }

    own = load("lm-eval/results.json")["results"]
    assert rates("lm-eval/samples_words.jsonl") == {
        name: own["words"][f"exact_match,{name}"] for name in ("plain", "upper")
    }
    assert rates("lm-eval/samples_choice.jsonl", where="metric=acc_norm") == {
        "samples_choice": own["choice"]["acc_norm,none"]
    }
    assert rates("inspect/epochs.eval") == inspect_means(json.loads(members_of("inspect/epochs.eval")["header.json"]))
    prompts = load("promptfoo/prompts.json")["results"]["prompts"]
    assert rates("promptfoo/prompts.json") == {p["label"]: p["metrics"]["testPassCount"] / 3 for p in prompts}
    for name in BATCHES:
        system = evalstats.classify(
            LOGS / f"batch/{name}.jsonl", gold_file=LOGS / "batch/gold.csv", resamples=10
        ).systems[0]
        assert (system.metrics["accuracy"].count, system.rows.missing, system.rows.scored) == (2, 2, 5)
