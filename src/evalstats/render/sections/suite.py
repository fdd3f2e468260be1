"""The report on a suite: a line for each eval, what failed, and the reports of the evals that need a look."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import cast

from evalstats.analysis.gates.regressions import expression_of
from evalstats.base.wording import counted, listed
from evalstats.kinds.registry import as_keys, words_for
from evalstats.layout import grid, numbers, tables
from evalstats.layout.blocks import (
    Block,
    Cell,
    Chart,
    Document,
    Folded,
    Header,
    Heat,
    Lines,
    Medium,
    Paragraph,
    TableBlock,
    Text,
)
from evalstats.layout.gates import gate_line
from evalstats.model.notes import Code
from evalstats.model.report import Report
from evalstats.model.results import GateResult
from evalstats.model.suite_report import SuiteReport
from evalstats.render.sections import common, comparison
from evalstats.render.sections.links import gate_view

# Notes that change what an eval's line means, and so can't wait in its details.
_ON_COMPARING = (Code.NEW_EVAL, Code.NOT_COMPARED, Code.GATES_NOT_TESTED, Code.PAIRED_BY_POSITION)
_ON_ITEMS = (Code.ITEMS_ADDED, Code.UNSHARED_ITEMS, Code.ITEMS_EDITED, Code.KNOWN_FLAKY)
_UNFOLDED = {code.key for code in (Code.DETECTED, Code.PARTIAL_RUN, Code.EVIDENCE_LOST, *_ON_COMPARING, *_ON_ITEMS)}
_HEADLINES = 4
_WIDE = 100


def document(suite: SuiteReport, medium: Medium, lay_out: Callable[[Report, Medium], Document]) -> Document:
    evals = dict(sorted(suite.evals.items(), key=lambda item: item[1].passed))
    summary, rest = _summary(suite, evals, medium), [*_failures(suite), *_notes(suite, evals, medium)]
    if medium.is_brief:
        # Without a gate, the scores are the only answer.
        has_gates = any(report.gates for report in evals.values())
        return Document("evalstats run", [_answer(suite)], rest if has_gates else [summary, *rest], "")
    roomy = replace(medium, is_comment=not medium.is_page and medium.width >= _WIDE)
    detailed = {name: report for name, report in evals.items() if medium.has_every_table or _needs_a_look(report)}
    rest += [_details(name, report, lay_out(report, roomy)) for name, report in detailed.items()]
    if len(detailed) < len(evals) and not medium.is_comment:
        rest.append(Paragraph("--all shows the details of every eval.", "dim"))
    versions = dict.fromkeys(report.settings["version"] for report in evals.values())
    return Document("evalstats run", [_answer(suite)], [summary, *rest], " ".join(["evalstats", *versions]))


def _needs_a_look(report: Report) -> bool:
    has_leads = bool(report.why and (report.why.findings or report.why.answers))
    return not report.passed or has_leads or any(gate.accepted for gate in report.gates)


def _answer(suite: SuiteReport) -> Paragraph:
    failed = [name for name, report in suite.evals.items() if not report.passed]
    total = counted(len(suite.evals) + len(suite.errors), "eval")
    faults = [
        f"{len(names):,} of {total} {what}: {listed(names)}."
        for names, what in ((failed, "failed"), ([*suite.errors], "couldn't be scored"))
        if names
    ]
    if faults:
        return Paragraph(" ".join(faults), "bad")
    if accepted := [name for name, report in suite.evals.items() if any(gate.accepted for gate in report.gates)]:
        text = f"Passed by --accept: {len(accepted):,} of {total} would have failed: {listed(accepted)}."
        return Paragraph(text, "warn")
    if gates := sum(len(report.gates) for report in suite.evals.values()):
        return Paragraph(f"Passed: {counted(gates, 'gate')} held in {total}.", "good")
    return Paragraph(f"{total} scored, with no gate to test.", "strong")


def _mark(report: Report) -> Text:
    if report.passed and any(gate.accepted for gate in report.gates):
        return Text("ACCEPTED", "warn")
    return Text("FAIL", "bad") if not report.passed else Text("PASS", "good") if report.gates else Text("–", "dim")


def _summary(suite: SuiteReport, evals: dict[str, Report], medium: Medium) -> TableBlock:
    is_wide = medium.width >= _WIDE
    levels = {report.settings["confidence_level"] for report in evals.values()}
    interval = numbers.ci_title(levels.pop()) if len(levels) == 1 else "CI"
    columns = [Header(""), Header("eval"), Header("metric"), Header("value", True), Header(interval, True)]
    columns += [Header("change", True), Header("verdict", is_verdict=True), Header("items")]
    columns.append(Header("gates held" if is_wide else "gates", True))
    rows: list[list[Cell]] = [[Text("ERROR", "bad"), name, *[""] * 7] for name in suite.errors]
    for name, report in evals.items():
        first, *others = _results(report, medium)
        passes = sum(gate.passed and not gate.accepted for gate in report.gates)
        held = f"{passes}/{len(report.gates)}" if report.gates else ""
        items = _items(name, report) if is_wide else ""
        rows.append([_mark(report), Text(name, link=f"eval-{name}"), *first, items, held])
        rows += [["", "", *cells, "", ""] for cells in others]
    used = [place for place in range(len(columns)) if any(row[place] for row in rows)]
    return TableBlock("", [columns[place] for place in used], [[row[place] for place in used] for row in rows])


def _results(report: Report, medium: Medium) -> Iterator[list[Cell]]:
    """For each headline metric: its name, value and interval, the change and the verdict."""
    pair = report.comparisons[0] if len(report.systems) == 2 else None
    # Of many metrics, those that got worse must be among the few that are shown.
    names = sorted(report.headline, key=lambda name: not pair or pair.metrics[name].verdict != "worse")
    shown_names = names if medium.rows is None or len(names) <= _HEADLINES else names[: _HEADLINES - 1]
    for name in shown_names:
        system = report.systems[-1] if len(report.systems) <= 2 else grid.ranked_systems(report, name)[0]
        shown, change = tables.shown(report, system.metrics, name), list[Cell](["", ""])
        title: Cell = words_for(report.command).title(report, name)
        if pair:
            difference, *_, verdict = comparison.difference_cells(pair.metrics[name], shown.metric)
            change = [difference, verdict]
            if not comparison.is_of_every_item(report, name):
                yield [title, Text(shown.number(pair.metrics[name].second), "strong"), "", *change]
                title, change = Text("on all items", "dim"), ["", ""]
        elif len(report.systems) > 2:
            change = ["", Text(f"{system.name} leads", "dim")]
        elif any(note.code == Code.NEW_EVAL.key for note in report.notes):
            change = ["", Text("new", "warn")]
        yield [title, Text(shown.estimate(), "strong"), shown.interval(), *change]
    if more := len(names) - len(shown_names):
        yield [Text(f"and {more:,} more", "dim"), "", "", "", ""]


def _failures(suite: SuiteReport) -> list[Block]:
    items = [(Text("ERROR", "bad"), f"{name}: {message}") for name, message in suite.errors.items()]
    for name, report in suite.evals.items():
        items += [_gate_item(Text("FAIL", "bad"), name, report, gate) for gate in report.gates if not gate.passed]
    accepted = [
        _gate_item(Text("ACCEPTED", "warn"), name, report, gate)
        for name, report in suite.evals.items()
        for gate in report.gates
        if gate.accepted
    ]
    return [Lines(title, own) for title, own in (("What failed", items), ("What was accepted", accepted)) if own]


def _gate_item(mark: Text, name: str, report: Report, gate: GateResult) -> tuple[Text, str]:
    return replace(mark, rows={"eval": name, **(gate_view(report, gate) or {})}), f"{name}: {gate_line(gate)}"


def _notes(suite: SuiteReport, evals: dict[str, Report], medium: Medium) -> list[Block]:
    messages = [note.message for note in common.notes_for(suite.notes, medium)]
    names = defaultdict(list)
    for name, report in evals.items():
        own = [*map(as_keys, common.reading_warnings(report)), *_weak_passes(report)]
        own += comparison.clearly_worse(report) if len(report.systems) == 2 else []
        own += [
            note.message for note in report.notes if note.code in _UNFOLDED or (medium.is_brief and note.is_warning)
        ]
        for message in dict.fromkeys(text.removeprefix(f"{name}: ") for text in own):
            names[message].append(name)
    return common.numbered_notes([*messages, *(f"{', '.join(own)}: {message}" for message, own in names.items())])


def _weak_passes(report: Report) -> Iterator[str]:
    """A no-regression gate that couldn't have failed, or held only by the budget, isn't what a PASS suggests."""
    held = {gate.expression: gate for gate in report.gates if gate.passed and not gate.accepted}
    for name in report.headline:
        if gate := held.get(expression_of(name)):
            pair = report.comparisons[0]
            if too_few := comparison.too_few_to_tell(report, pair, name):
                yield too_few
            elif pair.metrics[name].verdict == "worse":
                yield f"{gate_line(gate)}."


def _count(name: str, count: int, word: str, **view: str) -> Text:
    return Text(f"{count:,} {word}", rows=tables.counting(count, eval=name, **view) if count else None)


def _changed_items(name: str, report: Report) -> list[Text]:
    if len(report.systems) != 2 or not ((pair := report.comparisons[0]).broke_count or pair.fixed_count):
        return []
    words, counts = comparison.change_words(report), {"broke": pair.broke_count, "fixed": pair.fixed_count}
    return [_count(name, count or 0, words[change], show=change) for change, count in counts.items()]


def _items(name: str, report: Report) -> Cell:
    today, parts = report.systems[-1], _changed_items(name, report)
    counts = {"missing": today.rows.missing, "unmatched": today.rows.unmatched} if len(report.systems) <= 2 else {}
    parts += [_count(name, count, what, system=today.name, counted=what) for what, count in counts.items() if count]
    return Text(", ".join(part.text for part in parts), parts=parts) if parts else ""


def _details(name: str, report: Report, own: Document) -> Folded:
    blocks = [*own.lead, *own.blocks, Paragraph(own.signature, "dim")]
    changes = ", ".join(change.text for change in _changed_items(name, report))
    title = ": ".join(filter(None, [f"{name} ({report.command})", changes]))
    blocks = [_with_keys(_with_own_anchors(block, name)) for block in blocks]
    return Folded(title, _mark(report), blocks, f"eval-{name}", is_open=_needs_a_look(report))


def _with_keys(block: Block) -> Block:
    if isinstance(block, Paragraph):
        return replace(block, text=as_keys(block.text))
    return replace(block, caption=as_keys(block.caption)) if isinstance(block, TableBlock | Chart) else block


def _with_own_anchors(block: Block, name: str) -> Block:
    """Every eval numbers its examples from the start, and has rows of its own."""

    def linked(cell: Cell) -> Cell:
        if not isinstance(cell, Text | Heat):
            return cell
        return replace(cell, link=cell.link and f"{name}-{cell.link}", rows=cell.rows and {"eval": name, **cell.rows})

    if isinstance(block, Lines):
        return replace(block, items=[(cast(Text, linked(mark)), text) for mark, text in block.items])
    if not isinstance(block, TableBlock):
        return block
    rows = [[linked(cell) for cell in row] for row in block.rows]
    return replace(block, rows=rows, anchor=block.anchor and f"{name}-{block.anchor}")
