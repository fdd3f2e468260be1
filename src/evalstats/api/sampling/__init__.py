"""`sample`: draws items for people to label or grade, and says how to score what they give."""

import os
import shlex
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any

from evalstats.api.commands import refuse_unknown
from evalstats.api.sampling.drawing import Drawing, Population, draw
from evalstats.api.sampling.showing import SheetMaker
from evalstats.base.errors import InputError, about_file
from evalstats.base.wording import counted, listed, quoted
from evalstats.dataset.naming import named_inputs
from evalstats.inputs.source import is_path
from evalstats.kinds.sample_options import SampleOptions
from evalstats.layout.blocks import visible
from evalstats.model.options import command_words
from evalstats.model.shared_options import OPTIONS_FOR_ROWS
from evalstats.render.files import refuse_foreign_file, refuse_unwritable, replace_file
from evalstats.render.grading_sheet import BlankSheet, sheet_text

# The next command needs these too, to read the grades in the same way.
_OPTIONS_FOR_GRADES = ("extract", "find", "pick", "map")


@dataclass(frozen=True, repr=False)
class Drawn:
    # How many items were drawn from each stratum; without strata, from "".
    counts: dict[str, int]
    # What to run once they are graded.
    command: str
    remarks: list[str]
    _next_step: str

    def to_dict(self) -> dict[str, Any]:
        return {"schema_version": 1, "counts": self.counts, "command": self.command, "remarks": self.remarks}

    def __repr__(self) -> str:
        texts = [*self.remarks, "", self._next_step]
        return "\n".join(
            [*(textwrap.fill(visible(text), 80, break_on_hyphens=False) for text in texts), visible(self.command)]
        )


def sample(data: Any, *others: Any, **options: Any) -> Drawn:
    """Draw items for people to label or grade, and write them to `output`, a CSV file or a page.

    Several inputs are several systems, for which the same items are drawn. The keywords are the command's options,
    and `except_` is its --except.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     sample("fixtures/judge.jsonl", n=20, stratify="judge", output=f"{folder}/to-label.csv").counts
    {'fail': 10, 'pass': 10}
    """
    refuse_unknown(options, SampleOptions.declared())
    wanted, inputs = SampleOptions.of(options), named_inputs([data, *others])
    refuse_unwritable(path := Path(wanted.output), [*inputs.values(), *wanted.except_])
    population = Population.of(inputs, wanted)
    with about_file(population.stream.table.name):
        _refuse_what_cannot_be_compared(population)
        drawing = draw(population)
        maker = SheetMaker(population, drawing)
        sheet = maker.sheet()
    hidden, saved = maker.hidden, path.with_name(sheet.name)
    if wanted.is_page:
        from evalstats.render.grading_page import grading_page_text

        refuse_foreign_file(path, "html")
        replace_file(path, [grading_page_text(sheet)])
        step = f"Open {path}, grade, and save the sheet as {saved}. Then run:"
    else:
        maker.refuse_to_overwrite(path)
        replace_file(path, [sheet_text(sheet)])
        saved, step = path, f"Fill in the {sheet.answer} column, then run:"
    remarks = [*_remarks(population, drawing, sheet, hidden), *(note.message for note in population.dataset.notes)]
    return Drawn(drawing.counts, _next_command(inputs, population, drawing, sheet, saved), remarks, step)


_KEYWORDS = [
    Parameter(option.name, Parameter.KEYWORD_ONLY, default=option.default) for option in SampleOptions.declared()
]
_INPUTS = [Parameter("data", Parameter.POSITIONAL_OR_KEYWORD), Parameter("others", Parameter.VAR_POSITIONAL)]
sample.__signature__ = Signature([*_INPUTS, *_KEYWORDS])  # type: ignore[attr-defined]


def _refuse_what_cannot_be_compared(population: Population) -> None:
    if len(population.dataset.runs) == 1:
        return
    if population.judge is None:
        cause = "it has no judge's column, so graders would give gold, which is the same for every system"
        raise InputError(cause, "Draw from one system, or name the judge's grade with --judge COLUMN.")
    if population.grades.read_as == "label":
        remedy = "Give --find or --extract to take the grade out of its text, or --map FROM=TO."
        raise InputError(f"systems are compared by verdicts or numbers, and {population.judge} holds neither", remedy)
    if population.options.stratify:
        raise InputError("systems are compared on a random sample of their items", "Leave --stratify out.")


def _remarks(population: Population, drawing: Drawing, sheet: BlankSheet, hidden: list[str]) -> Iterator[str]:
    options, runs = population.options, population.dataset.runs
    strata = [f"{count:,} {quoted(name)}" for name, count in drawing.counts.items()]
    how = f": {listed(strata, 8)}" if options.stratify else " at random"
    if len(strata) > 8 and len(sizes := set(drawing.counts.values())) == 1:
        how = f": {sizes.pop():,} for each of the {len(strata):,} values of {options.stratify}"
    unit = "input" if drawing.repeated else "item" if len(runs) > 1 else "row"
    yield f"{os.fspath(options.output)}: {len(drawing.items):,} of {counted(drawing.eligible, unit)}{how}."
    if len(runs) > 1:
        replies = counted(len(sheet.lines), "reply", "replies")
        yield f"They have {replies} to grade, and graders can't see which system gave which."
    if drawing.regraded:
        yield f"{drawing.regraded:,} of them were graded before, with another reply."
    # A column that was named as the id may well be the item's text.
    yield f"Graders see {listed([*options.id, *sheet.shown], 12) or 'only the ids'}."
    if hidden:
        yield f"Hidden from the graders: {listed(hidden, 12)}."
    if population.judge and (unread := population.unread_grades) and not drawing.unread:
        yield f"The judge has no readable grade in {counted(unread, 'row')}; --extract can help."
    if drawing.repeated:
        yield f"Each {population.input_column} can be drawn once, and counts as often as it occurs."
    left_out = [
        (drawing.done, unit, "that --except has done"),
        (drawing.unshared, "item", "that not every system has"),
        (drawing.unread, "row", "with no readable grade from the judge; --extract can help"),
    ]
    yield from (f"Left out {counted(count, noun)} {why}." for count, noun, why in left_out if count)
    yield from (f"{reason.value} left out {counted(count, 'row')}." for reason, count in runs[-1].left_out.items())


def _next_command(
    inputs: Mapping[str, Any], population: Population, drawing: Drawing, sheet: BlankSheet, saved: Path
) -> str:
    options, read_as = population.options, population.grades.read_as
    files = [os.fspath(data) if is_path(data) else "FILE" for data in inputs.values()]
    sheets = [os.fspath(data) if is_path(data) else "SHEET" for data in (*options.except_, saved)]
    reviews = [word for name in sheets for word in ("--review", name)]
    gold = reviews if options.except_ else ["--gold-file", *sheets]
    passed_on = [*OPTIONS_FOR_ROWS, *(_OPTIONS_FOR_GRADES if population.judge else ())]
    if population.judge is None:
        words = ["classify" if sheet.choices else "answers", *files, *gold]
    elif len(population.dataset.runs) > 1 or (drawing.regraded and read_as != "label"):
        words = ["score", *files, "--score", str(population.judge), *reviews, "--sampling", "random"]
    else:
        words, passed_on = ["judge", *files, *gold], ["judge", *passed_on]
        words += ["--as", "number"] if read_as == "number" else []
        if read_as != "label" and not options.stratify:
            words += ["--sampling", "random"]
        elif read_as == "verdict" and population.is_by_judge:
            words += ["--sampling", "by-judge"]
        elif options.stratify and not population.is_by_judge:
            words += ["--by", options.stratify]
    given = {name: value for name in passed_on if (value := getattr(options, name))}
    given |= {"map": ["=".join(pair) for pair in options.map]} if "map" in given else {}
    return shlex.join(["evalstats", *words, *command_words(SampleOptions.declared(), given)])
