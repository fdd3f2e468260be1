"""A report's last line: the version, the columns and the methods behind its numbers."""

from evalstats.base.wording import counted
from evalstats.kinds.registry import words_for
from evalstats.model.report import Report
from evalstats.model.results import DEGENERATE, Comparison, System

# What the signature calls the methods that resample, and those of the others whose name isn't just capitalised.
# Some occur only in stored reports.
_RESAMPLING = {
    "guarded-bootstrap": "guarded Bayesian bootstrap",
    "guarded-bca": "guarded BCa",
    "guarded-bca-t": "guarded BCa",
    "guarded-bca-jackknife": "guarded BCa with jackknife bias",
    "bca": "BCa",
    "bca-t": "BCa",
    "guarded-percentile": "guarded percentile",
    "percentile": "percentile",
    "paired-percentile": "paired percentile",
    "stratified-beta": "stratified Beta",
}
_METHODS = {
    **_RESAMPLING,
    "abc-t": "ABC",
    "guarded-abc": "guarded ABC",
    "guarded-jackknife": "guarded jackknife",
    "guard": "guarded mean",
    "log-jackknife": "jackknife",
    "delong-newcombe": "DeLong and Newcombe",
    "wilson-delta": "Wilson and delta method",
    "binned-noise": "binned noise",
    "chosen-threshold": "Clopper-Pearson for a chosen threshold",
    "guarded-hall-t": "guarded Hall's t",
    "guarded-fisher-z": "guarded Fisher's z",
    "guarded-korn-graubard": "guarded Korn-Graubard",
    "guarded-rao": "guarded Rao's score",
    "guarded-paired-t": "guarded paired t",
    "guarded-delta-t": "guarded delta-method t",
    "guarded-jackknife-t": "guarded jackknife t",
    "guarded-regression": "guarded regression",
    "guarded-sandwich": "guarded sandwich",
    "guarded-stratified-t": "guarded stratified t",
    "hall-t": "Hall's t",
    "fisher-z": "Fisher's z",
    "regression-hc3": "regression with HC3",
    "rao": "Rao's score",
    "paired-t": "paired t",
    "delta-t": "delta-method t",
    "jackknife-t": "jackknife t",
    "order-statistics": "order statistics",
    "square-and-add": "square-and-add",
    "stratified-t": "stratified t",
}


def signature(report: Report) -> str:
    settings = report.settings
    parts = [f"evalstats {settings['version']}"]
    if report.systems:
        every = settings.get("columns_by_system", {"": settings["columns"]}).values()
        if len(slicings := report.systems[0].slices_by) > 1:
            every = [columns | {"by": (";" if "," in "".join(slicings) else ",").join(slicings)} for columns in every]
        roles = dict.fromkeys(role for columns in every for role in columns)
        names = ("|".join(dict.fromkeys(columns[role] for columns in every if role in columns)) for role in roles)
        parts.append(" ".join(f"{role}={name}" for role, name in zip(roles, names, strict=True)))
        parts += [f"{name} {settings[name]}" for name in ("as", "positive", "sampling") if settings.get(name)]
        parts += words_for(report.command).signature(report)
        holders: list[System | Comparison] = [*report.systems, *report.comparisons]
        used = dict.fromkeys(r.method.removesuffix(DEGENERATE) for h in holders for r in h.metrics.values())
        used.pop("undefined", None)
        parts.append(", ".join(dict.fromkeys(_METHODS.get(method, method.title()) for method in used)))
        if used.keys() & _RESAMPLING.keys():
            parts += [counted(settings["n_resamples"], "resample"), f"seed {settings['seed']}"]
    return " · ".join(filter(None, parts))
