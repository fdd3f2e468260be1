"""From the markers to a suite, with everything checked before a test runs."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import chdir
from typing import Any

import pytest

from evalstats.analysis.gates.conditions import parse_condition
from evalstats.base.cells import SCALARS, plain
from evalstats.base.errors import InputError
from evalstats.kinds.registry import kind_named
from evalstats.model.shared_options import SharedOptions
from evalstats.pytest_plugin.ids import PositionWatcher, address_of, ids_of
from evalstats.pytest_plugin.names import FALSE_ALARMS, MARKER, RECORDER, REFUSAL, given_flags
from evalstats.pytest_plugin.recording import Case, EvalPlan, Recorder
from evalstats.pytest_plugin.rows import VERDICT, RowsFolder, positions_error
from evalstats.pytest_plugin.spelling import as_keywords, with_keyword_names
from evalstats.suites.running import SuiteRun
from evalstats.suites.suite_file import EvalSpec, Suite, eval_of_keywords, false_alarms_in, refuse_unfit_name

_EXAMPLE = f'Write it as @pytest.mark.{MARKER}("NAME", kind="classify", require="accuracy>=0.8").'
# What --lf registers once it has found a test that failed.
_SKIPS_FILES = "lfplugin-collskip"


def start_recording(session: pytest.Session, left_out: Sequence[pytest.Item], positions: PositionWatcher) -> None:
    config = session.config
    try:
        # A conftest.py may have changed folder.
        with chdir(config.invocation_params.dir):
            plans, cases = _planned(session.items, left_out, positions, config)
    except InputError as error:
        message = f"evalstats: {with_keyword_names(as_keywords(str(error)))}"
        getattr(config, "workeroutput", {})[REFUSAL] = message
        raise pytest.UsageError(message) from None
    config.pluginmanager.register(Recorder(plans, cases), RECORDER)


def _planned(
    selected: Sequence[pytest.Item], left_out: Sequence[pytest.Item], positions: PositionWatcher, config: pytest.Config
) -> tuple[list[EvalPlan], dict[pytest.Item, Case]]:
    keywords, specs, members = _evals([*selected, *left_out], config)
    plans, cases, is_selected = [], {}, set(selected)
    mishap = "--lf passed over the files without failures" if config.pluginmanager.has_plugin(_SKIPS_FILES) else ""
    for name, spec in specs.items():
        ids, own = ids_of(members[name]), [item for item in members[name] if item in is_selected]
        has_kind = keywords[name].get("kind") is not None
        plans.append(EvalPlan(name, keywords[name], len(set(map(address_of, own))), len(ids), mishap))
        gates_decide = not has_kind and _has_a_gate_on_verdicts(spec)
        for item in own:
            is_position = _pairs_by_test_id(spec) and positions.has_positions(item)
            cases[item] = Case(name, ids[address_of(item)], is_position, has_kind, gates_decide)
    if not (config.getoption("collectonly") or config.getoption("setuponly", False)):
        _refuse_what_would_fail_later(plans, specs, cases, config)
    return plans, cases


def _evals(
    items: Sequence[pytest.Item], config: pytest.Config
) -> tuple[dict[str, dict[str, Any]], dict[str, EvalSpec], dict[str, list[pytest.Item]]]:
    """By each eval's name: its keywords, what they mean, and its tests."""
    keywords, specs = dict[str, dict[str, Any]](), dict[str, EvalSpec]()
    members = defaultdict[str, list[pytest.Item]](list)
    for item in (item for item in items if item.get_closest_marker(MARKER)):
        try:
            name, own = _marker_of(item)
            if name not in specs:
                refuse_unfit_name(name, specs)
                keywords[name], specs[name] = own, spec_of(name, own, config)
            elif own != keywords[name] and spec_of(name, own, config) != specs[name]:
                cause = f"the eval {name} has other keywords here than on {members[name][0].nodeid.partition('[')[0]}"
                raise InputError(cause, "Define its marker once, and put that on each of its tests.")
        except InputError as error:
            raise InputError(error.cause, error.remedy, file=item.nodeid.partition("[")[0]) from None
        members[name].append(item)
    return keywords, specs, members


def _marker_of(item: pytest.Item) -> tuple[str, dict[str, Any]]:
    mark, *others = item.iter_markers(MARKER)
    if any((other.args, other.kwargs) != (mark.args, mark.kwargs) for other in others):
        raise InputError(f"it has several {MARKER} markers, and can be a row of only one eval", "Keep one of them.")
    if len(mark.args) != 1 or not isinstance(mark.args[0], str):
        raise InputError("the marker takes the eval's name, and then keywords", _EXAMPLE)
    return mark.args[0], {keyword: _as_json(keyword, value) for keyword, value in mark.kwargs.items()}


def _as_json(keyword: str, value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, set | frozenset):
        # In one order on every worker.
        value = sorted(value, key=str)
    if isinstance(value, list | tuple | range):
        return [_as_json(keyword, item) for item in value]
    if isinstance(value, Mapping):
        return plain({key: _as_json(keyword, item) for key, item in value.items()})
    if callable(value) or type(found := plain(value)) not in (*SCALARS, list):
        remedy = "Give text, numbers, lists or a file's path. Work out a score in the test, and put it in eval_row."
        raise InputError(f"{keyword} holds a {type(value).__name__}", remedy)
    return found


def spec_of(name: str, keywords: Mapping[str, Any], config: pytest.Config) -> EvalSpec:
    if "input" in keywords:
        raise InputError("the marker has no keyword input, since its tests are the rows", "Remove it.")
    if keywords.get("kind") is None:
        for keyword in (option.name for option in kind_named("score").declared() if option.name in keywords):
            raise InputError(f"{keyword} needs a kind", "Without one, a test's assertions are its only score.")
        keywords = {**keywords, "kind": "score", "score": VERDICT}
    return eval_of_keywords(name, keywords, str(config.rootpath))


def _has_a_gate_on_verdicts(spec: EvalSpec) -> bool:
    """One on a count of rows or on a cost would hold though every assertion failed."""
    options = SharedOptions.of(spec.options)
    conditions = (gate for gate in map(parse_condition, options.require) if gate.field != "n")
    requires = any(not gate.name.casefold().startswith(("rows.", "cost")) for gate in conditions)
    return requires or options.no_regression or options.fail_under is not None


def _pairs_by_test_id(spec: EvalSpec) -> bool:
    options = SharedOptions.of(spec.options)
    return not (options.unpaired or options.no_id) and (not options.id or "id" in options.id)


def _refuse_what_would_fail_later(
    plans: Sequence[EvalPlan], specs: Mapping[str, EvalSpec], cases: Mapping[pytest.Item, Case], config: pytest.Config
) -> None:
    """By then the models have been called, and paid for."""
    flags, names = given_flags(config), [plan.name for plan in plans if plan.selected]
    suite_run([*specs.values()], flags | {"only": names}, config)
    for item, case in cases.items():
        if case.id_is_position and "eval_row" not in getattr(item, "fixturenames", ()):
            raise positions_error(item.nodeid.partition("[")[0], case.id)


def suite_run(specs: list[EvalSpec], flags: Mapping[str, Any], config: pytest.Config) -> SuiteRun:
    false_alarms = false_alarms_in(config.getini(FALSE_ALARMS) or None)
    suite = Suite(specs, false_alarms, str(config.rootpath), spelt=as_keywords, lists_every_eval=False)
    names = flags["only"] or [spec.name for spec in specs]
    rows = RowsFolder(flags["rows"]).checked_files(names) if "rows" in flags else []
    return SuiteRun(suite, flags, rows)
