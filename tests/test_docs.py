"""The docs' commands run, print what the docs show, and the option reference is current."""

import doctest
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from reference import option_tables
from support import EVALSTATS, FIXTURES, ROOT

PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
# A block is a command and the lines that it prints; "…" stands for lines left out.
EXAMPLES = [
    example.replace("\\\n", "").strip().split("\n")
    for text in PAGES.values()
    for block in re.findall(r"(?s)```console\n(.*?)```", text)
    for example in re.split(r"(?m)^\$ (?=evalstats)", block)[1:]
]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example[0][:70])
def test_commands(example, tmp_path):
    command, *expected = example
    shutil.copytree(FIXTURES, tmp_path / "fixtures")
    shutil.copy(ROOT / "rubrics.yaml", tmp_path)
    environment = {**os.environ, "COLUMNS": "80", "PATH": f"{Path(EVALSTATS).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == any(line.startswith("FAIL") for line in expected), done.stderr
    printed = iter(done.stdout.splitlines())
    assert [line for line in expected if line != "…" and line not in printed] == [], done.stdout


def test_python_examples():
    result = doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False, encoding="utf-8")
    assert result.attempted and not result.failed


def test_the_option_reference_is_current():
    assert option_tables() in PAGES[ROOT / "docs/commands.md"], "run: make reference"


def test_links_lead_somewhere():
    for path, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            page = (path.parent / target).resolve() if target else path
            assert page.exists(), (path, target)
            headings = re.findall(r"(?m)^#+ (.*)", PAGES.get(page, ""))
            assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], (
                anchor
            )


def test_nothing_says_to_install_the_other_project_of_this_name():
    texts = [*PAGES.values(), *(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))]
    assert not any(re.search(r"install\s+['\"]?evalstats", text) for text in texts)
