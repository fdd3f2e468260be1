"""The tool calls that a model made, against those that it should have made."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from evalstats.base import limits
from evalstats.base.cells import container_in, is_missing
from evalstats.base.errors import InputError
from evalstats.base.names import fits_pattern
from evalstats.base.wording import clipped, counted, listed, quoted
from evalstats.kinds.contract.kind import Description, Detected, GoldAndPred, Reading
from evalstats.kinds.contract.row_kind import (
    Outcome,
    Rate,
    RowKind,
    commonest,
    entry_rates,
    entry_statistics,
    names_after,
    totals_of,
)
from evalstats.kinds.tools.calls import Call, UnfinishedError, UnreadError
from evalstats.kinds.tools.checking import CallRow
from evalstats.kinds.tools.reading import calls_in, typed_as
from evalstats.layout import tables
from evalstats.layout.blocks import Block, Header, Medium, Paragraph, TableBlock
from evalstats.layout.words import Failures, Words, paths_in_words
from evalstats.matching.replies.endings import folded
from evalstats.matching.values.equality import ABSENT, MatchingOptions, canonical_text
from evalstats.matching.values.meanings import refuse_unknown_paths
from evalstats.matching.values.near_misses import near_miss_notes
from evalstats.model.inspection import count_name
from evalstats.model.notes import Code
from evalstats.model.options import TEXTS, flag, option
from evalstats.model.report import Report
from evalstats.model.results import System
from evalstats.model.roles import WHOLE_REPLY, Columns, Role
from evalstats.model.statuses import ANSWERED, MISSING, UNASKED, UNMATCHED

_EXACT = Rate("exact_match", "The share of answers that make gold's calls, with its arguments, and no others.")
_NAMES = Rate("name_match", "The share of answers that call gold's tools, each as often, whatever the arguments.")
_FORBIDDEN = Rate(
    "forbidden_rate",
    "With --forbid: the share of answers that call such a tool, or can't be read.",
    lower_is_better=True,
)
_OF_A_TOOL = "Of gold's calls of this tool, the share that were made with the right arguments."
_OF_AN_ARGUMENT = "Of gold's calls that have this argument, the share in which the answer has it right."
_GOLD_NAMES = ("expected_tool_calls", "expected_calls", "expected_tools", "gold_calls", "reference_tool_calls")
_PRED_NAMES = ("tool_calls", "predicted_tool_calls", "predicted_calls", "tools_called", "function_calls", "calls")
IS_NULL, SPELLS_NO_CALL = "null", "spells no call"
FAILURES = {
    "no_call": "make no call",
    "unwanted_call": "call where none is wanted",
    "wrong_tool": "call a wrong tool",
    "missing_calls": "lack calls",
    "extra_calls": "have extra calls",
    "broken_arguments": "have arguments that can't be read",
    "wrong_arguments": "have wrong arguments",
    "order": "differ only in order",
}
_NO_TOOL = "(no call)"
_OF_TOOLS = "The share of gold's calls that were made with every argument right."
_OF_ARGUMENTS = "The share of gold's calls that were made with this argument right."


def gold_calls(cell: Any) -> list[Call]:
    try:
        calls = [typed_as([], call) for call in calls_in(cell, None)]
    except UnreadError as error:
        remedy = 'Give a list such as [{"name": …, "arguments": {…}}], or [] where no call is right.'
        raise InputError(f"gold is not tool calls: {quoted(error)}", remedy) from None
    if broken := [call.name for call in calls if call.arguments is None]:
        raise InputError(f"gold's arguments of {quoted(broken[0])} can't be read", "Give them as a JSON object.")
    return calls


def is_among(call: Call, patterns: Sequence[str]) -> bool:
    # Most providers allow no dot in a name, and some models put their namespace before it.
    name = call.name.removeprefix("functions.").replace(".", "_")
    return any(fits_pattern(name, pattern.replace(".", "_")) for pattern in patterns)


def _refuse_misspelt(flag_name: str, patterns: Sequence[str], tools: list[str]) -> None:
    """That a forbidden tool is never called is the hope, unless its name was mistyped."""
    for name in patterns:
        if "*" in name or any(is_among(Call(tool, {}), [name]) for tool in tools):
            continue
        from rapidfuzz.distance import OSA

        for tool in sorted(tools):
            given, called = folded(name), folded(tool)
            # get_user is no slip for set_user, and neither is step1 for step2.
            is_slip = OSA.distance(given, called) == 1 and given[0] == called[0] and given.isalpha() and len(given) > 3
            if (is_slip or given == called) and not is_among(Call(tool, {}), patterns):
                remedy = f"If you meant that tool, give {flag_name} {tool}. If not, give {flag_name} '{name}*'."
                raise InputError(f"{flag_name} {name} names no tool that is called, but {quoted(tool)} is", remedy)


def lists_accepted_values(cell: Any) -> bool | None:
    """Whether this gold is written as BFCL's, for --alternatives; None where it could be read either way.

    >>> [lists_accepted_values([{"sum": {"of": value}}]) for value in ([[1, 2]], 3, [1, 2])]
    [True, False, None]
    """
    try:
        calls = [] if is_missing(cell) else gold_calls(cell)
    except InputError:
        return None
    lists = [value for call in calls for value in (call.arguments or {}).values()]
    if not all(isinstance(values, list) for values in lists):
        return False
    entries = container_in(cell)
    is_keyed_by_tool = entries == [{call.name: call.arguments} for call in calls]
    marks_optional = any("" in values and len(values) > 1 for values in lists)
    return True if marks_optional or (is_keyed_by_tool and any(len(values) == 1 for values in lists)) else None


class _Answer(NamedTuple):
    status: int
    calls: list[Call]
    # Of an unmatched one.
    seen: str = ""


def _written(call: Call) -> str:
    if call.arguments is None:
        return f"{call.name}(…)"
    pairs = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in call.arguments.items())
    return f"{call.name}({', '.join(pairs)})"


@dataclass(frozen=True, kw_only=True)
class Tools(MatchingOptions, GoldAndPred, RowKind):
    """Score tool calls against gold, in any provider's shape or in Python's syntax.

    >>> from evalstats import tools
    >>> rows = [{"gold": [{"weather": {"city": "Oslo"}}], "pred": "[weather(city='Rome')]"}]
    >>> [wrong["wrong"] for wrong in tools(rows).mistakes()]
    [['weather.city']]
    """

    examples = ("calls.jsonl --mistakes -", "batch_output.jsonl --gold-file gold.jsonl --ignore-case")

    scoring_module = "evalstats.kinds.tools.scoring"
    unmatched_means = "not tool calls in a known shape"

    ordered: bool = flag("The calls must come in gold's order.")
    alternatives: bool = flag('Gold lists the accepted values of each argument, as BFCL does; "" makes it optional.')
    ignore_tool: tuple[str, ...] = option(
        "Leave out this tool's calls, from gold too; repeatable, or a pattern with *.", "NAME", TEXTS
    )
    forbid: tuple[str, ...] = option(
        "Report how often this tool is called, as forbidden_rate; repeatable, or a pattern.", "NAME", TEXTS
    )

    @property
    def reading(self) -> Reading:
        return Reading(
            always_detects=True, cells_may_be_objects=True, reads_special_tokens=True, no_reply={"error": "no reply"}
        )

    @property
    def settings(self) -> dict[str, Any]:
        given = {"ordered": self.ordered, "alternatives": self.alternatives, "compare": self.ways}
        given |= {"ignore_tool": list(self.ignore_tool), "forbid": list(self.forbid)}
        return {name: value for name, value in (given | vars(self.matching)).items() if value}

    def roles(self, columns: Columns) -> list[Role]:
        gold, pred = self.gold_and_pred()
        if pred.given is None and columns.has(WHOLE_REPLY):
            pred = replace(pred, given=WHOLE_REPLY)
        return [replace(gold, usual_names=_GOLD_NAMES), replace(pred, usual_names=_PRED_NAMES)]

    def detected(self, gold: Iterable[Any]) -> Iterable[Detected]:
        forms = Counter[bool | None]()
        for form in map(lists_accepted_values, () if self.alternatives else gold):
            if form is False:
                return
            forms[form] += 1
        if forms[True]:
            yield Detected("alternatives", True, f"Gold lists accepted values in {counted(forms[True], 'row')}")

    def row(self, golds: list[Call], answers: list[Call]) -> CallRow:
        return CallRow(self._kept(golds), self._kept(answers), self, self.ordered, self.alternatives)

    def answer(self, golds: list[Call], pred: Any) -> _Answer:
        if is_missing(pred):
            return _Answer(MISSING if self._kept(golds) else ANSWERED, [])
        try:
            calls = calls_in(pred, {*(call.name for call in golds), *self.forbid, *self.ignore_tool})
        except UnreadError as error:
            return _Answer(MISSING if isinstance(error, UnfinishedError) else UNMATCHED, [], str(error))
        return _Answer(ANSWERED, [typed_as(golds, call) for call in calls])

    def _kept(self, calls: list[Call]) -> list[Call]:
        return [call for call in calls if not is_among(call, self.ignore_tool)] if self.ignore_tool else calls

    def outcome(self, gold: Any, pred: Any) -> Outcome:
        if is_missing(gold):
            return Outcome(UNASKED)
        golds = gold_calls(gold)
        status, made, seen = self.answer(golds, pred)
        row = self.row(golds, made)
        checked, counts = row.checked, Counter[Any](("compared", path) for path in row.in_gold.met)
        if self.forbid or self.ignore_tool:
            counts.update(("named", call.name) for call in golds + made)
            # A reply that can't be read may have called anything.
            is_unread = status != ANSWERED and not is_missing(pred)
            counts[_FORBIDDEN.name] = is_unread or any(is_among(call, self.forbid) for call in made)
        counts.update(entry_statistics("calls", len(checked.right), len(row.golds), len(row.answers)))
        calls = ((call.name, place in checked.right) for place, call in enumerate(row.golds))
        for stem, outcomes in (("tool", calls), ("argument", row.arguments())):
            for name, is_right in outcomes:
                counts.update({(stem, name): 1, (f"right {stem}", name): is_right})
        # By these two, scoring.py tells a null that makes no call from a failed request.
        counts[IS_NULL] = is_missing(pred)
        counts[SPELLS_NO_CALL] = status == ANSWERED and not made and container_in(pred) is not None
        if status != ANSWERED:
            counts.update([("ended", clipped(seen))] if status == MISSING and seen not in ("", "error") else [])
            return Outcome(status, counts, seen)
        counts.update({_EXACT.name: checked.is_exact, _NAMES.name: checked.names_match})
        if not checked.is_exact:
            counts.update([checked.failure(), ("near miss", row.near_miss())])
            counts.update(("taken for", pair) for pair in checked.taken_for())
            counts.update(("invented", path) for path in row.invented())
        return Outcome(ANSWERED, counts)

    def metrics_of(self, statistics: Collection[Any]) -> list[Rate]:
        refuse_unknown_paths(self.ways, names_after(statistics, "compared"))
        for flag_name, patterns in (("--ignore-tool", self.ignore_tool), ("--forbid", self.forbid)):
            _refuse_misspelt(flag_name, patterns, names_after(statistics, "named"))
        rates = [_EXACT, _NAMES, *([_FORBIDDEN] if self.forbid else []), *entry_rates("calls", "call_{}", "calls")]
        for metric, stem, meaning in (("recall", "tool", _OF_A_TOOL), ("field", "argument", _OF_AN_ARGUMENT)):
            if len(names := sorted(names_after(statistics, stem))) > limits.GOLD_LABELS:
                cause = f"gold has {len(names):,} different tools or arguments, and the limit is {limits.GOLD_LABELS:,}"
                raise InputError(cause, "Check the gold column, or score a part of the rows with --where.")
            rates += [
                Rate(f"{metric}[{name}]", meaning, of=(f"right {stem}", name), per=(stem, name), is_detail=True)
                for name in names
            ]
        return rates

    def gold_key(self, cell: Any) -> str | None:
        if is_missing(cell):
            return None
        # Checked here too, so that a fault in a gold file is reported with that file's line.
        calls = [canonical_text(call) for call in self.row(gold_calls(cell), []).golds]
        return "".join(calls if self.ordered else sorted(calls))

    def explain(self, gold: Any, pred: Any) -> dict[str, Any]:
        golds = gold_calls(gold)
        row = self.row(golds, made := self.answer(golds, pred).calls)
        forbidden = [_written(call) for call in made if is_among(call, self.forbid)]
        right, paired = row.checked.right, set(row.checked.right.values())
        return {
            "missing": [_written(call) for place, call in enumerate(row.golds) if place not in right],
            "extra": [_written(call) for place, call in enumerate(row.answers) if place not in paired],
            "wrong": sorted({path for expected, _, path in row.all_faults if expected is not ABSENT}),
            "invented": row.invented(),
            **({"forbidden": forbidden} if self.forbid else {}),
        }

    def describe(self, totals: Counter[Any]) -> Description:
        notes = near_miss_notes(totals_of(totals, "near miss"), self.ways)
        if endings := commonest(totals, "ended"):
            reasons = listed([f"{reason} ({count:,})" for reason, count in endings])
            notes.append(Code.UNFINISHED_REPLIES.note(f"Missing, as the reply ended in no normal way: {reasons}."))
        failures = {reason: totals[reason] for reason in FAILURES}
        taken_for = [{"gold": gold, "pred": pred, "count": n} for (gold, pred), n in commonest(totals, "taken for")]
        invented = [{"path": path, "count": n} for path, n in commonest(totals, "invented")]
        return Description(notes, {"failures": failures, "taken_for": taken_for, "invented": invented})


class CallWords(Words):
    def remarks(self, report: Report, system: System) -> list[str]:
        names = ("exact_match", "name_match", "forbidden_rate")
        others = [name for name in names if name in system.metrics and name not in report.headline]
        return [self.sentence(report, system, name) for name in others]

    def blocks(self, report: Report, system: System, medium: Medium) -> list[Block]:
        blocks, details = super().blocks(report, system, medium), system.details
        blocks += _weakest(report, system, medium, "recall[", "tool", _OF_TOOLS)
        blocks += _weakest(report, system, medium, "field[", "argument", _OF_ARGUMENTS)
        if details["taken_for"]:
            shown, caption = tables.first_few(details["taken_for"], medium.with_rows_over(4), "commonest", "mix-ups")
            rows = [[pair["gold"] or _NO_TOOL, pair["pred"] or _NO_TOOL, f"{pair['count']:,}"] for pair in shown]
            columns = [Header("gold"), Header("called"), Header("calls", True)]
            blocks.append(TableBlock("Wrong, missed and unwanted tools", columns, rows, caption))
        if details["invented"]:
            names = paths_in_words(details["invented"])
            blocks.append(Paragraph(f"Invented arguments, which make a call wrong: {names}."))
        return blocks


def _weakest(report: Report, system: System, medium: Medium, start: str, noun: str, meaning: str) -> list[Block]:
    results = {name: result for name, result in system.metrics.items() if name.startswith(start)}
    title = f"{noun.capitalize()}s"
    return tables.weakest_table(
        report, results, medium, title, noun, meaning, lambda name: {"counted": count_name(noun, name)}
    )


WORDS = CallWords(
    {
        "exact_match": "make exactly the right calls",
        "name_match": "call the right tools",
        "forbidden_rate": "call a forbidden tool or can't be read",
        "call_precision": "calls are right",
        "call_recall": "calls of gold were made",
    },
    Failures("answers", FAILURES, "--mistakes FILE lists the missing and extra calls.", has_links=True),
)
