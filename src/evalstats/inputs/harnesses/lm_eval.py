"""The samples_*.jsonl files that lm-evaluation-harness writes under --log_samples: a line per document and filter."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from evalstats.base.cells import is_missing
from evalstats.base.numbers import number_of, verdict_or_number
from evalstats.base.paths import value_at
from evalstats.base.wording import listed
from evalstats.inputs.harnesses.directions import LM_EVAL, UNKNOWN, looked_up, shared_by
from evalstats.inputs.harnesses.log import SYSTEM, Log, default_columns, only_item, system_names, validated
from evalstats.inputs.log_reader import Form, LogReader
from evalstats.inputs.table import Profile, Row, Table
from evalstats.model.roles import LoggedScore

_ALWAYS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps"}
_NOT_METRICS = _ALWAYS | {"filter", "metrics", "doc_hash", "prompt_hash", "target_hash"}
_OUR_COLUMNS = {"id", "gold", "pred", "score", "input", "filter", "metric", SYSTEM}
# A document's "perplexity" is its log-likelihood, and "bypass" stands in when nothing is scored.
_NOT_AVERAGED = ("perplexity", "bypass")
# RULER names a metric after each context length, and gives this for the lengths that a document doesn't have.
_PLACEHOLDER = -1
# Without its date, a name such as samples_old.jsonl is someone's own.
_FILE_NAME = re.compile(r"(?:^|[/\\])samples_([^/\\]+)_\d{4}-\d\d-\d\dT[\d.-]+\.jsonl(?:\.gz)?$")


class _Sample(Struct):
    doc_id: int | str
    filtered_resps: list[Any]
    filter: str = ""
    metrics: list[str] | None = None

    def metrics_in(self, row: Row) -> list[str]:
        # Older versions don't list them.
        return [key for key in row if key not in _NOT_METRICS] if self.metrics is None else self.metrics

    def lengths_in(self, row: Row) -> list[str]:
        return [metric for metric in self.metrics_in(row) if row.get(metric) != _PLACEHOLDER]

    @property
    def log_likelihoods(self) -> list[float] | None:
        """Of each choice, in a task that ranks continuations and generates no text."""
        pairs = [pair for pair in self.filtered_resps if isinstance(pair, list) and len(pair) == 2]
        if not pairs or not all(pair[1] in (True, False, "True", "False") for pair in pairs):
            return None
        return [float("-inf") if (number := number_of(pair[0])) is None else number for pair in pairs]


def _is_row(row: Row) -> bool:
    metrics = row.get("metrics")
    # Someone who added an answer or a score to these rows wants that one read.
    added = {"gold", "pred", "score"} & row.keys()
    return row.keys() >= _ALWAYS and all(isinstance(metrics, list) and key in metrics for key in added)


def _read_rows(origin: Table) -> Table:
    first_pass = _FirstPass(origin)
    names = dict(zip(first_pass.systems, system_names(first_pass.systems), strict=True))
    withheld = first_pass.averaged - _OUR_COLUMNS if len(first_pass.averaged) > 1 else set()

    def rows() -> Iterator[tuple[int, Row]]:
        for line, row in origin.rows():
            sample = validated(row, _Sample, origin, line)
            shared = {key: cell for key, cell in row.items() if key not in withheld} | _columns(sample, row)
            if first_pass.is_by_length:
                length = next(iter(sample.lengths_in(row)), "")
                yield line, shared | _score_columns(row, length) | {SYSTEM: names[sample.filter, ""]}
                continue
            for metric in sample.metrics_in(row) if first_pass.averaged else [""]:
                if name := names.get((sample.filter, metric)):
                    yield line, shared | (_score_columns(row, metric) if metric else {}) | {SYSTEM: name}

    profile = Profile(
        default_columns("id", "gold", pred=first_pass.has_text, score=first_pass.averaged),
        SYSTEM,
        task=match[1] if (match := _FILE_NAME.search(origin.name)) else None,
        item_column="doc_hash" if "doc_hash" in origin.columns else "doc",
        meaning_of=_meaning_of,
    )
    log = Log(origin, READER.name, rows, profile)
    for metric in sorted(withheld):
        log.withhold(metric, f"--where metric={metric}")
    if first_pass.is_by_length:
        log.remark("-1 marks a context length that a document doesn't have, and is no score. --by metric shows each.")
    if first_pass.left_out:
        log.remark(f"Left out, being no mean of a score per document: {listed(first_pass.left_out)}.")
    return log


class _FirstPass:
    """A first pass, since the harness writes one filter after another and a metric may be absent from some lines."""

    def __init__(self, origin: Table) -> None:
        filters: dict[str, None] = {}
        pairs: dict[tuple[str, str], None] = {}
        left_out = set()
        self.has_text = has_placeholders = has_several_scores = False
        for line, row in origin.rows():
            sample = validated(row, _Sample, origin, line)
            filters[sample.filter] = None
            self.has_text = self.has_text or sample.log_likelihoods is None
            has_several_scores = has_several_scores or len(sample.lengths_in(row)) > 1
            for metric in sample.metrics_in(row):
                pairs[sample.filter, metric] = None
                value = row.get(metric)
                has_placeholders = has_placeholders or value == _PLACEHOLDER
                if metric in _NOT_AVERAGED or (verdict_or_number(value) is None and not is_missing(value)):
                    left_out.add(metric)
        self.left_out = sorted(left_out)
        self.averaged = {metric for _, metric in pairs} - left_out
        self.is_by_length = has_placeholders and not has_several_scores and all(name.isdecimal() for _, name in pairs)
        # Lengths share no documents, so they are slices of one system.
        scored = [] if self.is_by_length else [pair for pair in pairs if pair[1] in self.averaged]
        self.systems = scored or [(name, "") for name in filters]


def _meaning_of(column: str, rows: Iterable[Row]) -> LoggedScore | None:
    if column != "score":
        return looked_up(column, LM_EVAL)
    metrics = {row["metric"] for row in rows if row.get("metric")}
    return shared_by(looked_up(metric, LM_EVAL) or UNKNOWN for metric in metrics)


def _score_columns(row: Row, metric: str) -> Row:
    return {"metric": metric, "score": verdict_or_number(row.get(metric))}


def _columns(sample: _Sample, row: Row) -> Row:
    prompt = value_at(row, "arguments.gen_args_0.arg_0") or value_at(row, "arguments.0.0")
    columns = {"id": sample.doc_id, "input": only_item(prompt), "gold": row.get("target"), "filter": sample.filter}
    likelihoods = sample.log_likelihoods
    if likelihoods is None:
        return columns | {"pred": only_item(sample.filtered_resps)}
    if "acc_mutual_info" in row:
        # The second half repeats the choices without the question.
        likelihoods = likelihoods[: len(likelihoods) // 2]
    # Not "pred": the target may be a choice's index or its text, and acc_norm ranks the choices otherwise.
    return columns | ({"likeliest_choice": likelihoods.index(max(likelihoods))} if len(likelihoods) > 1 else {})


READER = LogReader("an lm-evaluation-harness samples file", _is_row, form=Form.JSON, read=_read_rows)
