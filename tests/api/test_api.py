"""The public names, and every function by position and by keyword with each kind of sequence."""

import doctest
import inspect
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import RUBRIC

import evalstats
from evalstats import config

RESAMPLING = {"n_resamples": 100, "confidence_level": 0.9, "seed": 1, "method": "auto"}
LABELS = {"y_pred": ["x", "y", "y"], "y_true": ["x", "x", "y"], "labels": None, **RESAMPLING}
OUTPUTS = {"outputs": ['{"a": 1}', "{}"], "expected": ['{"a": 1}', '{"a": 2}'], "fields": None}
CALLS = {
    "classification_metrics": LABELS,
    "per_class_metrics": LABELS,
    "confusion_matrix_with_ci": LABELS,
    "schema_compliance": {"outputs": OUTPUTS["outputs"], "schema": {"required": ["a"]}, "confidence_level": 0.9},
    "field_level_accuracy": {**OUTPUTS, "confidence_level": 0.9},
    "composite_accuracy": {**OUTPUTS, **RESAMPLING},
    "exact_match": {**OUTPUTS, "confidence_level": 0.9},
    "result_set_match": {"actual_sets": ["[1]", "[]"], "expected_sets": ["[1]", "[2]"], "confidence_level": 0.9},
    "ordinal_distribution": {"scores": [1, 4, 5], "rubric": RUBRIC.metrics["q"], "metric_name": "q", **RESAMPLING},
    "binarize": {"scores": [1, 4, 5], "threshold": 4},
    "median_ci": {"scores": [1, 4, 5], **RESAMPLING},
    "cumulative_proportions": {"scores": [1, 2, 2], "scale": (1, 2), **RESAMPLING},
    "judge_agreement": {"human": [True, False, True], "judge": [True, True, False], **RESAMPLING},
    "pass_rate": {"results": [True, False], "confidence_level": 0.9},
}
KINDS = ["classify", "tags", "answers", "structured", "tools", "sets", "rank", "score", "ordinal", "probs"]
KINDS += ["text", "regress", "checklist"]
COMMANDS = [*KINDS, "judge", "raters", "prefer", "sample", "run", "history", "show", "power"]
CLASSES = ["ConfusionMatrixResult", "InputError", "MetricResult", "OrdinalDistribution", "OrdinalLevel", "Report"]
CLASSES += ["SuiteReport", "HistoryReport"]
RUBRICS = ["MetricRubric", "RubricConfig", "load_rubric_config"]


def with_sequences(arguments, convert):
    return {name: convert(value) if isinstance(value, list) else value for name, value in arguments.items()}


def test_the_promised_names_and_no_others():
    assert set(evalstats.__all__) == {*CALLS, *COMMANDS, *CLASSES, *RUBRICS, "__version__"}
    assert config.__all__ == RUBRICS
    assert all(getattr(evalstats, name).__name__ == name for name in evalstats.__all__ if name != "__version__")


@pytest.mark.parametrize("name", [*CALLS, *COMMANDS, *CLASSES, *RUBRICS])
def test_each_name_has_an_example(name):
    assert doctest.DocTestParser().get_examples(getattr(evalstats, name).__doc__)


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(
    "convert", [list, tuple, iter, np.array, lambda v: pd.Series(v, index=range(9, 9 - len(v), -1)), pl.Series]
)
def test_by_position_and_by_keyword(name, convert):
    function = getattr(evalstats, name)
    assert list(inspect.signature(function).parameters) == list(CALLS[name])
    assert repr(function(*with_sequences(CALLS[name], convert).values())) == repr(function(**CALLS[name]))


@pytest.mark.parametrize("name", CALLS)
def test_no_items_and_unequal_lengths(name):
    function, arguments = getattr(evalstats, name), CALLS[name]
    with pytest.raises(ValueError, match="no items"):
        function(**with_sequences(arguments, lambda _: []))
    first, *others = (key for key, value in arguments.items() if isinstance(value, list))
    if others:
        with pytest.raises(ValueError, match="lengths differ"):
            function(**{**arguments, first: arguments[first][:1]})


def test_empty_integer_arrays():
    with pytest.raises(ValueError, match="no items"):
        evalstats.classification_metrics(np.array([], dtype=int), np.array([], dtype=int))


@pytest.mark.parametrize(
    "option",
    [{"confidence": 95}, {"resamples": 0}, {"resamples": 10**6 + 1}, {"seed": -1}, {"method": "t"}, {"invalid": "no"}],
)
def test_bad_settings(option):
    with pytest.raises(evalstats.InputError):
        evalstats.score([{"score": 1}], **option)


def test_an_unknown_option_is_a_type_error():
    with pytest.raises(TypeError, match="Did you mean cluster"):
        evalstats.score([{"score": 1}], clusters="a")


def test_start_up_loads_only_what_it_needs():
    code = """
import sys, evalstats.cli.commands
[evalstats.cli.commands.command_named(name, "") for name in evalstats.kinds.KINDS]
assert "numpy" not in sys.modules
repr(evalstats.classify("fixtures/preds.jsonl"))
heavy = "scipy.stats pandas polars pyarrow jinja2 jsonschema yaml sklearn".split()
print([name for name in heavy if name in sys.modules])
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_the_command_puts_off_parts_of_numpy_that_still_work():
    code = """
import sys
from evalstats.cli.main import main
try: main()
except SystemExit: print(sorted({"numpy.f2py.rules", "unittest", "evalstats.model.history"} & set(sys.modules)))
import numpy.ma.extras
print(numpy.ma.masked_less([1, 2], 2).sum(), numpy.polynomial.Polynomial([1, 2])(3))
"""
    command = [sys.executable, "-c", code, "classify", "fixtures/preds.jsonl"]
    assert subprocess.run(command, capture_output=True, text=True).stdout.endswith("\n[]\n2 7.0\n")
