"""The options of `sample`, which draws rows for people to label or grade."""

from dataclasses import dataclass
from typing import Any

from evalstats.base.errors import InputError
from evalstats.kinds.contract.kind import Kind, Reading
from evalstats.matching.replies.options import ANY_RATING, GoldlessReplyOptions
from evalstats.model.filters import FILTERS, Filter
from evalstats.model.options import COMMA_LIST, SEVERAL, TEXTS, WHOLE_NUMBER, column, flag, option
from evalstats.model.shared_options import SHEETS, split_option


@dataclass(frozen=True, kw_only=True)
class SampleOptions(GoldlessReplyOptions, Kind):
    n: int = option("How many items to draw; 100 by default.", "N", WHOLE_NUMBER, 100)
    output: Any = option("The .csv sheet to fill in, or the .html page to grade in.", "FILE", short_flag="-o")
    except_: tuple[Any, ...] = option("Leave out what this sheet has done; repeatable.", "SHEET", SHEETS)
    stratify: str | None = column("Draw an equal number of rows for each of its values, such as the judge's verdicts.")
    labels: tuple[str, ...] | None = option("The answers that the page offers keys for.", "A,B,C", COMMA_LIST)
    judge: str | None = column("The judge's grade. Without one, graders give gold.")
    show: tuple[str, ...] = column("Give the graders only these columns; repeatable, or a pattern with *.", SEVERAL)
    hide: tuple[str, ...] = column("Keep this column from the graders; repeatable, a path, or a pattern.", TEXTS)
    show_judge: bool = flag("Let the graders see the judge's grade and its reasons.")
    seed: int = option("The draw's seed; 0 by default.", "N", WHOLE_NUMBER, 0)
    id: tuple[str, ...] = column("The item's key; repeat it for a key in several columns.", SEVERAL)
    item_input: str | None = column("The text that the system was given, of which each is drawn once; or none.")
    system: str | None = column("Split one long file into systems, and draw the same items for each.")
    where: tuple[Filter, ...] = option("Draw from these rows only; repeatable.", "CONDITION", FILTERS)
    split: str | None = split_option("Draw from this half of the items: dev or test.")
    cluster: str | None = column("With --split, items in a cluster are in one half.")
    sheet: str | None = option("The workbook's sheet that holds the rows.", "NAME")
    rows: str | None = option("The list, or object keyed by id, that holds the rows in JSON.", "PATH")

    @property
    def rating_range(self) -> tuple[float, float]:
        return ANY_RATING

    @property
    def reading(self) -> Reading:
        return Reading(repeated_id_remedy="Keep one row for each item with --where, or name the systems with --system.")

    @property
    def is_page(self) -> bool:
        return str(self.output).lower().endswith((".html", ".htm"))

    def __post_init__(self) -> None:
        for name, least in (("n", 1), ("seed", 0)):
            if not isinstance(value := getattr(self, name), int) or value < least:
                raise InputError(f"--{name} is {value}", f"Give a whole number, {least} or more.")
        if not self.is_page and not str(self.output).lower().endswith(".csv"):
            raise InputError("sample needs a CSV file or a page to write", "Give -o to-label.csv, or -o review.html.")
