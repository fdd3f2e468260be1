"""Which gates a run has, settled before anything is estimated, and what comes of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from evalstats.analysis.gates.conditions import Condition, parse_condition
from evalstats.analysis.gates.keeper import CHANGES, ROWS, Gatekeeper, needs_two_systems
from evalstats.analysis.gates.regressions import expression_of
from evalstats.analysis.units.context import Context
from evalstats.base.errors import InputError
from evalstats.base.wording import listed
from evalstats.model.metric import Metric
from evalstats.model.results import GateResult
from evalstats.model.shared_options import SharedOptions


@dataclass(frozen=True)
class GatePlan:
    conditions: list[Condition]
    # Those of them that are about a --cost.
    on_costs: list[Condition]
    no_regression: bool
    fail_under: float | str | None

    @classmethod
    def of(cls, options: SharedOptions, context: Context, skips_comparisons: bool) -> "GatePlan":
        conditions = list(map(parse_condition, options.require))
        on_costs = [condition for condition in conditions if options.cost and _is_about_a_cost(condition, context)]
        if options.fail_under is not None:
            conditions += _fail_under_conditions(options.fail_under, context.headline)
        plan = cls(conditions, on_costs, options.no_regression, options.fail_under)
        _refuse_unfit(plan.on_scores, options.no_regression, context)
        if skips_comparisons:
            conditions = [condition for condition in conditions if not needs_two_systems(condition)]
            return replace(plan, conditions=conditions, no_regression=False)
        return plan

    @property
    def on_scores(self) -> list[Condition]:
        return [condition for condition in self.conditions if condition not in self.on_costs]

    def metrics_in_slices(self, context: Context) -> list[str]:
        sliced = (condition for condition in self.on_scores if condition.slices is not None)
        return [name for condition in sliced for name in condition.names_among(context.metrics)]

    def outcomes(self, keeper: Gatekeeper, cost_keepers: Sequence[Gatekeeper]) -> list[GateResult]:
        found = keeper.no_regression() if self.no_regression else []
        for condition in self.conditions:
            found.append(
                _cost_outcome(condition, cost_keepers) if condition in self.on_costs else keeper.check(condition)
            )
        for name in keeper.context.absent_headline:
            reason = f"the input has no scores for {name}; --score names the metrics to test"
            if self.fail_under is not None:
                found.append(GateResult(f"{name}>={self.fail_under}", None, False, None, reason))
            if self.no_regression:
                found.append(GateResult(expression_of(name), None, False, None, reason))
        return found


def comparison_gates(options: SharedOptions) -> list[str]:
    found = [gate for gate in options.require if needs_two_systems(parse_condition(gate))]
    return ["no-regression", *found] if options.no_regression else found


def _is_about_a_cost(condition: Condition, context: Context) -> bool:
    stem = condition.name.casefold().partition("[")[0]
    return stem == "cost" and not any(name.startswith("cost") for name in context.metrics)


def _cost_outcome(condition: Condition, keepers: Sequence[Gatekeeper]) -> GateResult:
    by_name = {keeper.context.headline[0].name: keeper for keeper in keepers}
    names, outcomes = condition.names_among(by_name), []
    for name in names:
        outcome = by_name[name].check(replace(condition, name=name))
        if outcome.reason and len(names) > 1:
            outcome = replace(outcome, reason=f"{name}: {outcome.reason}")
        outcomes.append(outcome)
    return min(outcomes, key=lambda outcome: outcome.passed)


def _fail_under_conditions(threshold: float | str, headline: Sequence[Metric]) -> list[Condition]:
    if turned := [metric.name for metric in headline if metric.direction < 0]:
        remedy = f"Use --require '{turned[0]}<={threshold}', or pick another metric with --headline."
        raise InputError("--fail-under makes no sense when lower is better", remedy)
    if len({metric.bounds for metric in headline}) > 1 or (len(headline) > 1 and headline[0].bounds is None):
        cause = f"--fail-under could mean any of {listed([metric.name for metric in headline])}"
        raise InputError(cause, "Pick one with --headline, or give each a --require.")
    return [parse_condition(f"{metric.name}>={threshold}") for metric in headline]


def _refuse_unfit(conditions: Sequence[Condition], no_regression: bool, context: Context) -> None:
    """Refuses gates on metrics that rest on a guess. Also in a first save, where they have nothing to test yet."""
    unfit = dict(context.ledger.card.unfit_for_gates)
    guessed = ("rests on a pass threshold that was inferred", "Give --rubric FILE with a pass_threshold.")
    unfit |= {name: guessed for name, metric in context.metrics.items() if metric.is_guessed}
    tested = {"--no-regression": context.headline_names} if no_regression else {}
    for condition in conditions if unfit else ():
        if condition.name in CHANGES:
            names = [context.ledger.parts[place].metric.name for place in context.deciding_parts]
            names = [name for name in names if name in context.ledger.card.unfit_for_gates]
        else:
            names = condition.names_among([*context.metrics, *ROWS])
        tested[f"the gate {condition.expression}"] = names
    for gate, names in tested.items():
        for cause, remedy in (unfit[name] for name in names if name in unfit):
            raise InputError(f"{gate} {cause}", remedy)
