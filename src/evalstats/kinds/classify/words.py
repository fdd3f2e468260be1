"""What a report says about labels."""

from evalstats.layout import tables
from evalstats.layout.blocks import Block, Medium
from evalstats.layout.labels import confusion_blocks, label_table
from evalstats.layout.words import Words
from evalstats.model.report import Report
from evalstats.model.results import System


class LabelWords(Words):
    def blocks(self, report: Report, system: System, medium: Medium) -> list[Block]:
        assert system.confusion is not None
        matrix = confusion_blocks(report, system, medium, ("gold", "predicted"))
        return [
            tables.metric_table(report, system),
            label_table(report, system, system.confusion.labels, medium),
            *matrix,
        ]


WORDS = LabelWords({"accuracy": "right"})
