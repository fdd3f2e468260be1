"""What a report says about predicted numbers."""

from dataclasses import replace

from evalstats.layout.blocks import Block, Medium
from evalstats.layout.scatter import scatter
from evalstats.layout.words import Words
from evalstats.model.report import Report
from evalstats.model.results import System

_MOST_PLOTS = 6


class RegressWords(Words):
    def remarks(self, report: Report, system: System) -> list[str]:
        return ["That is how far a prediction is from the truth, on average."] * (report.headline[0] == "mae")

    def blocks(self, report: Report, system: System, medium: Medium) -> list[Block]:
        return [*super().blocks(report, system, medium), *(self.pictures(report) if medium.is_page else ())]

    def pictures(self, report: Report) -> list[Block]:
        plots: list[Block] = []
        for system in sorted(report.systems, key=lambda system: system.metrics["mae"].point_estimate or 0)[
            :_MOST_PLOTS
        ]:
            plot = scatter(system.details["dots"], ("true", "predicted"), "a prediction is too high")
            plots.append(replace(plot, title=system.name) if report.systems[1:] else plot)
        return plots

    def examples_title(self, report: Report, system: System) -> str:
        return "The largest errors"


WORDS = RegressWords()
