"""What `evalstats FILE` says: what the file holds, and the commands that score it."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evalstats.base.errors import InputError
from evalstats.base.hiding import names_a_credential
from evalstats.base.wording import clipped, counted, listed
from evalstats.layout.blocks import visible
from evalstats.model.notes import Code
from evalstats.render.brief import brief_object
from evalstats.suggest.items import costs_in
from evalstats.suggest.proposing import Proposer, Suggestion
from evalstats.suggest.search import Search, search
from evalstats.suggest.trial import Options, Run, can_be_read_again

SCHEMA_VERSION = 1
_MOST_COLUMNS, _LONGEST_NAME = 25, 300


@dataclass(frozen=True)
class Overview:
    found: Search

    def to_dict(self) -> dict[str, Any]:
        sample = self.found.proposer.sample
        return {
            "schema_version": SCHEMA_VERSION,
            "file": sample.table.name,
            "rows": sample.size,
            "columns": _columns_of(self.found.proposer),
            "suggestions": [
                {
                    "command": suggestion.command.line,
                    "answer": _answer_of(suggestion),
                    "head_only": not suggestion.proposer.is_whole,
                    "reproduces": suggestion.reproduces,
                }
                for suggestion in self.found.suggestions
            ],
        }

    def __str__(self) -> str:
        table = self.found.proposer.sample.table
        lines = [_wrapped(f"{table.name} {_contents_of(self.found.proposer)}.")]
        lines += [_wrapped(note.message) for note in table.notes.values() if note.code == Code.HARNESS.key]
        for suggestion in self.found.suggestions:
            answer = _answer_of(suggestion)
            if suggestion.reproduces:
                answer += f" The command reproduces the file's own {suggestion.reproduces}."
            lines += ["", _wrapped(answer), f"  {visible(suggestion.command.line)}"]
        return "\n".join(lines)


def overview(inputs: Mapping[str, Any], given: Options, run: Run) -> Overview:
    if not all(map(can_be_read_again, [*inputs.values(), given.get("gold_file")])):
        raise InputError("a pipe can be read only once, so no command can be tried on it", "Save it to a file first.")
    found = search(inputs, given, run)
    if not found.suggestions and len(inputs) == 2 and not given.get("gold_file"):
        (name, answers), (_, gold) = inputs.items()
        with_gold = search({name: answers}, given | {"gold_file": gold}, run)
        found = with_gold if with_gold.suggestions else found
    if not found.suggestions:
        if found.proposer.items.has_a_list_for_each_column:
            remedy = 'Save an object for each item, such as {"gold": 1, "pred": 0}, or a CSV file with those columns.'
            raise InputError("it seems to hold a list for each column", remedy, file=found.proposer.sample.table.name)
        found.proposer.raise_refusal()
        lack, remedy = _what_is_missing(found.proposer)
        raise InputError(f"it {_contents_of(found.proposer)}, {lack}", remedy, file=found.proposer.sample.table.name)
    return Overview(found)


def _what_is_missing(proposer: Proposer) -> tuple[str, str]:
    sides = proposer.sides
    if proposer.is_summary:
        return "and holds only totals", "Save a row for each item, with its grade or with gold and the answer."
    if proposer.has_prose:
        remedy = f"Give {sides.gold} as --gold, {sides.answers[0]} as --pred and a pattern as --extract to a command."
        return "but its replies are prose, and no way was found to take the answer out", remedy
    if sides.gold and sides.answers:
        remedy = f"To see why, give {sides.gold} as --gold and {sides.answers[0]} as --pred to a command."
        return "and no command can compare its answers with gold", f"{remedy} evalstats --help lists them."
    if sides.gold:
        return "but no answers and no grade", "If a column holds them, give it to a command as --pred or --score."
    remedy = "Give the right answers with --gold-file FILE, or add a column such as correct or score."
    remedy += " If a column holds them already, give it to a command as --gold or --score."
    if costs := costs_in(proposer.sample):
        remedy += f" A cost such as {costs[0]} is no grade, and goes beside one as --cost."
    return "but no gold and no grade", remedy


def _answer_of(suggestion: Suggestion) -> str:
    answer = str(brief_object(suggestion.report)["answer"])
    if suggestion.proposer.is_whole:
        return answer
    rows = suggestion.proposer.items.first_rows
    which = f"{len(rows)} rows" if rows == list(range(len(rows))) else "rows of each system"
    return f"In the first {which} only: {answer}"


def _columns_of(proposer: Proposer) -> list[str]:
    sample = proposer.sample
    own = (name for name in sample.table.columns if name != sample.table.profile.system_column or name.isidentifier())
    return [name for name in own if not sample.hider.pattern_for(name) and not names_a_credential(name)]


def _contents_of(proposer: Proposer) -> str:
    if proposer.sample.table.profile.is_plain_text:
        return f"has {counted(proposer.sample.size, 'line')} of text"
    size, columns = proposer.sample.size, [clipped(name, _LONGEST_NAME) for name in _columns_of(proposer)]
    return f"has {counted(size, 'row')}, with the columns {listed(columns, _MOST_COLUMNS)}"


def _wrapped(text: str) -> str:
    return textwrap.fill(visible(text), 80, break_on_hyphens=False, break_long_words=False)
