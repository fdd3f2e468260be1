"""Writes a measured table into its place on a docs page."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def markdown_table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def with_section(page, name, text):
    """The page with the text between <!-- name --> and <!-- end --> replaced."""
    found, count = re.subn(rf"(?s)(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", lambda _: text + "\n", page)
    if count != 1:
        raise SystemExit(f"the page has no single place for {name}")
    return found


def write_section(page, name, text):
    path = ROOT / "docs" / page
    path.write_text(with_section(path.read_text(encoding="utf-8"), name, text), encoding="utf-8")
