"""The page in which people grade a sheet's rows. It holds the sheet, and nothing else of the input."""

from evalstats.dataset.sheets.blind import may_be_the_reply
from evalstats.render.grading_sheet import BlankSheet
from evalstats.render.html import template_text
from evalstats.render.scripts import script_values, storage_key


def grading_page_text(sheet: BlankSheet) -> str:
    rows = [list(row) for row in sheet.text_rows()]
    data = {
        "name": sheet.name,
        # With the name, so that two graders' pages of one draw stay apart.
        "checksum": storage_key([sheet.name, sheet.header, rows]),
        "header": sheet.header,
        "idCount": len(sheet.id_names),
        "shown": sheet.shown,
        "replies": [place for place, name in enumerate(sheet.shown) if may_be_the_reply(name)],
        "answer": sheet.answer,
        "choices": sheet.choices,
        "lines": [
            {"ids": list(line.ids), "cells": list(line.cells), "row": row}
            for line, row in zip(sheet.lines, rows, strict=True)
        ],
    }
    return template_text("explorer/grading.html", name=sheet.name, **script_values("grading", data))
