"""The results of benchmarks of code and agents, and of test runners."""

from collections.abc import Iterator

from evalstats.base.paths import value_at
from evalstats.base.wording import counted
from evalstats.inputs.harnesses.directions import HIGHER, HIGHER_SHARE
from evalstats.inputs.harnesses.export import Export, has
from evalstats.inputs.table import Row

# An instance's status is the first of these lists that holds it. None is a missing answer.
_SWE_STATUSES = {"resolved": True, "unresolved": False, "empty_patch": False, "error": None, "incomplete": None}
_EVALPLUS_STATUSES = {
    "pass": True,
    "success": True,
    "fail": False,
    "failed": False,
    "timeout": False,
    "timed out": False,
}
_NEARLY_ONE = 1 - 1e-6
_REWARD = HIGHER._replace(missing_is_zero=True)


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
            samples = [{"base_status": a[0], "plus_status": b[0]} for a, b in zip(samples["base"], pluses, strict=True)]
        if not samples:
            yield {"id": task, "scores": {}}
        for sample in samples:
            # A status that isn't known stays as it is, and is unmatched.
            base, plus = (_EVALPLUS_STATUSES.get(it, it) for it in (sample["base_status"], sample["plus_status"]))
            # The extra tests count only on top of the base ones.
            scores = {"base": base} | ({} if plus is None else {"plus": plus if base is True else base})
            yield sample | {"id": task, "pred": sample.get("solution"), "scores": scores}


def _harbor_rows(trial: Row) -> Iterator[Row]:
    rewards = value_at(trial, "verifier_result.rewards")
    names = (value_at(trial, f"agent_info.{path}") for path in ("name", "model_info.name"))
    columns = {"id": trial["task_name"], "system": "/".join(filter(None, names))}
    yield trial | columns | {"error": value_at(trial, "exception_info.exception_type"), "scores": rewards or {}}


SWE_BENCH = Export(
    "SWE-bench's report",
    has("total_instances", "resolved_ids", "unresolved_ids"),
    _swe_rows,
    why_partial=_swe_partial,
    remark="Errors and instances without a prediction are missing answers",
)
TAU2 = Export(
    "tau2-bench's results",
    lambda it: has("info", "tasks")(it) and bool(it.keys() & {"simulations", "simulation_index"}),
    _tau2_rows,
    has_attempts=True,
    why_partial=_tau2_partial,
    has_failed=lambda run: run.get("termination_reason") == "infrastructure_error",
    results=("reward_info", "reward"),
    spent=("duration", "agent_cost", "user_cost"),
    directions={HIGHER_SHARE: r"reward_info\.reward"},
    remark="An infrastructure error is a missing answer; --invalid skip leaves it out, as tau2 does",
)
EVALPLUS = Export(
    "EvalPlus's results", has("date", "hash", "eval"), _evalplus_rows, has_attempts=True, verdicts_are_passes=True
)
HARBOR = Export(
    "Harbor's trials",
    has("task_name", "trial_name", "verifier_result"),
    _harbor_rows,
    has_attempts=True,
    every_score=_REWARD,
    directions={_REWARD: r"verifier_result\.rewards\..+"},
    has_failed=lambda trial: trial.get("reward_valid") is False or not value_at(trial, "verifier_result.rewards"),
    results=("verifier_result",),
    spent=("agent_result",),
    remark="A trial without a valid reward is a missing answer, and counts as 0",
)
