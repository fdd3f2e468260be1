"""Score LLM and ML evals, with intervals that hold and every row accounted for.

The names here, in `evalstats.config` and in `evalstats.extend` are the public API. Every other module may change.
Their types are in `__init__.pyi`, which `make reference` writes.

PYTEST_DONT_REWRITE: the package holds a pytest plug-in, and pytest would warn any program that had imported it first.
"""

from importlib import import_module
from typing import Any

from evalstats.base.version import __version__
from evalstats.kinds import KINDS as _KINDS
from evalstats.kinds import plugin_commands as _plugin_commands

# The public names of each module. Loading them on use keeps --help and --version quick.
_NAMES = {
    "api.check_functions": (
        "composite_accuracy",
        "exact_match",
        "field_level_accuracy",
        "judge_agreement",
        "pass_rate",
        "result_set_match",
        "schema_compliance",
    ),
    "api.label_functions": ("classification_metrics", "confusion_matrix_with_ci", "per_class_metrics"),
    "api.planning": ("power",),
    "api.rubric_functions": (
        "OrdinalDistribution",
        "OrdinalLevel",
        "binarize",
        "cumulative_proportions",
        "median_ci",
        "ordinal_distribution",
    ),
    "api.sampling": ("sample",),
    "api.stored": ("show",),
    "base.errors": ("InputError",),
    "model.history": ("HistoryReport",),
    "model.report": ("Report",),
    "model.results": ("ConfusionMatrixResult", "MetricResult"),
    "model.rubric": ("MetricRubric", "RubricConfig", "load_rubric_config"),
    "model.suite_report": ("SuiteReport",),
    "suites.history": ("history",),
    "suites.running": ("run",),
}
_MODULE_OF = {name: module for module, names in _NAMES.items() for name in names}

# Each kind has a function named after its command.
__all__ = ["__version__"]
__all__ += [*_MODULE_OF, *_KINDS]


def __getattr__(name: str) -> Any:
    if name in _MODULE_OF:
        return getattr(import_module(f"evalstats.{_MODULE_OF[name]}"), name)
    if name in _KINDS or (name not in ("config", "extend") and name[0] != "_" and name in _plugin_commands()):
        from evalstats.api.commands import function_for

        return function_for(name)
    raise AttributeError(f"module 'evalstats' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
