"""The options of `sample`, which draws the rows that `judge` needs human grades for."""

from dataclasses import dataclass
from typing import Any

from evalstats.base.errors import InputError
from evalstats.kinds.contract.kind import Kind
from evalstats.matching.replies.options import ANY_RATING, GoldlessReplyOptions
from evalstats.model.filters import FILTERS, Filter
from evalstats.model.options import SEVERAL, TEXTS, WHOLE_NUMBER, column, flag, option


@dataclass(frozen=True, kw_only=True)
class SampleOptions(GoldlessReplyOptions, Kind):
    n: int = option("How many rows to draw; 100 by default.", "N", WHOLE_NUMBER, 100)
    output: Any = option("The CSV file to write, with an empty human column.", "FILE", short_flag="-o")
    stratify: str | None = column("Draw an equal number of rows for each of its values, such as the judge's verdicts.")
    judge: str | None = column("The judge's grade.")
    show: tuple[str, ...] = column("Give the graders only these columns; repeatable, or a pattern with *.", SEVERAL)
    hide: tuple[str, ...] = column("Keep this column from the graders; repeatable, a path, or a pattern.", TEXTS)
    show_judge: bool = flag("Let the graders see the judge's grade and its reasons.")
    seed: int = option("The draw's seed; 0 by default.", "N", WHOLE_NUMBER, 0)
    id: tuple[str, ...] = column("The item's key; repeat it for a key in several columns.", SEVERAL)
    where: tuple[Filter, ...] = option("Draw from these rows only; repeatable.", "CONDITION", FILTERS)
    sheet: str | None = option("The workbook's sheet that holds the rows.", "NAME")
    rows: str | None = option("The list, or object keyed by id, that holds the rows in JSON.", "PATH")

    @property
    def rating_range(self) -> tuple[float, float]:
        return ANY_RATING

    def __post_init__(self) -> None:
        for name, least in (("n", 1), ("seed", 0)):
            if not isinstance(value := getattr(self, name), int) or value < least:
                raise InputError(f"--{name} is {value}", f"Give a whole number, {least} or more.")
        if not str(self.output).lower().endswith(".csv"):
            raise InputError("sample needs a CSV file to write", "Give -o to-label.csv.")
