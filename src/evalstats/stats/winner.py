"""The best of several systems: which could truly be it, and how much being picked flatters the one that leads."""

from dataclasses import replace

import numpy as np

from evalstats.base.arrays import Floats
from evalstats.model.results import MetricResult
from evalstats.stats.core.settings import Settings
from evalstats.stats.differences.verdicts import holm

_DRAWS = 4000


def rules_out(p_value: float, systems: int, settings: Settings) -> bool:
    """Whether losing to one rival with this two-sided p shows that a system isn't the best.

    The true best can lose to any of the others, but only in that direction, hence Bonferroni's bound. So
    it stays among those that could be the best as often as the confidence level says.
    """
    return p_value * max((systems - 1) / 2, 1) < 2 * settings.tail


def rank_ranges(leads: Floats, p_values: Floats, settings: Settings) -> list[tuple[int, int]]:
    """Each system's best and worst rank, from its lead over each other system and that pair's p-value, or NaN.

    Holm's adjustment is over one system's own pairs, so each range holds as often as the confidence level says.
    """
    ranges = []
    for own_leads, own_p_values in zip(leads, p_values, strict=True):
        is_tested = ~np.isnan(own_p_values)
        clear = own_leads[is_tested][holm(own_p_values[is_tested].tolist()) < 2 * settings.tail]
        ranges.append((1 + int((clear < 0).sum()), len(leads) - int((clear > 0).sum())))
    return ranges


def flattery(item_scores: Floats, errors: Floats, own_error: float, settings: Settings) -> float:
    """How far the first and highest of these estimates lies above its truth on average, by the parametric bootstrap.

    `errors` holds the standard error of each pair's difference. What the systems' luck has in common picks no winner,
    so these are all that is needed of their covariance. A winner's luck is counted in its own standard errors, so that
    a steady system isn't charged for what a wild one would gain.
    """
    centring = np.eye(len(item_scores)) - 1 / len(item_scores)
    variances, directions = np.linalg.eigh(-centring @ errors**2 @ centring / 2)
    # The symmetric root is the same whichever directions were found for equal variances.
    root = directions * np.sqrt(np.maximum(variances, 0)) @ directions.T
    luck = settings.generator(0).standard_normal((_DRAWS // 2, len(item_scores))) @ root
    luck, spreads = np.concatenate([luck, -luck]), np.maximum(np.linalg.norm(root, axis=0), 1e-300)
    winners = (item_scores + luck).argmax(axis=1)
    return max(float((luck / spreads)[np.arange(_DRAWS), winners].mean()), 0.0) * min(float(spreads[0]), own_error)


def for_each_of(count: int, settings: Settings) -> Settings:
    """The level at which so many limits all hold at once."""
    return replace(settings, confidence_level=1 - 2 * settings.tail / max(count, 1))


def adjusted(own: MetricResult, wider: MetricResult, flattered_by: float, sign: int) -> MetricResult:
    """The winner's result less its luck. The limit on the poor side is the `wider` one, which allows for the choice."""
    assert own.point_estimate is not None
    lower, upper = (wider.ci_lower, own.ci_upper) if sign > 0 else (own.ci_lower, wider.ci_upper)
    point = own.point_estimate - sign * flattered_by
    point = float(np.clip(point, -np.inf if lower is None else lower, np.inf if upper is None else upper))
    return replace(own, point_estimate=point, ci_lower=lower, ci_upper=upper, count=None, method="selection-adjusted")
