"""The docs' commands run, print what the docs show, and the generated tables are current."""

import doctest
import re
import shlex
import shutil
import tomllib
from itertools import pairwise

import pytest
from markdown_it import MarkdownIt
from support import FIXTURES, ROOT, run

from evalstats.kinds import KINDS
from tools.pages import with_section
from tools.reference import sections

PATHS = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")), *sorted(FIXTURES.rglob("*.md"))]
PAGES = {path: path.read_text("utf-8") for path in PATHS}
# A block is a command and the lines that it prints; "…" stands for lines left out.
EXAMPLES = {
    path: [
        example.replace("\\\n", "").strip().split("\n")
        for block in re.findall(r"(?s)```console\n(.*?)```", text)
        for example in re.split(r"(?m)^\$ (?=evalstats)", block)[1:]
    ]
    for path, text in PAGES.items()
}
# On these pages a command reads what the earlier ones wrote, so they run in order in one folder.
IN_ORDER = [ROOT / "docs/guide/suites.md"]
STORIES = [EXAMPLES[path] for path in IN_ORDER]
STORIES += [[example] for path in PAGES if path not in IN_ORDER for example in EXAMPLES[path]]


@pytest.mark.parametrize("story", STORIES, ids=lambda story: story[0][0][:70])
def test_commands(story, tmp_path):
    shutil.copytree(FIXTURES, tmp_path / "fixtures")
    shutil.copy(ROOT / "rubrics.yaml", tmp_path)
    for command, *expected in story:
        status, out, err = run(*shlex.split(command)[1:], cwd=tmp_path)
        assert status == any(line.startswith("FAIL") for line in expected), err
        printed = iter(out.splitlines())
        assert [line for line in expected if line not in ("…", "") and line not in printed] == [], out


@pytest.mark.parametrize("page", ["reference/python.md", "guide/recipes.md"])
def test_python_examples(page):
    path = str(ROOT / "docs" / page)
    result = doctest.testfile(path, module_relative=False, optionflags=doctest.ELLIPSIS, encoding="utf-8")
    assert result.attempted
    assert not result.failed


def test_the_pytest_recipe_passes():
    names = {}
    exec(re.search(r"(?s)```python\n(.*?)```", PAGES[ROOT / "docs/guide/recipes.md"])[1], names)
    names["test_triage"]()


def test_the_generated_tables_are_current():
    for (page, name), table in sections().items():
        text = PAGES[ROOT / "docs" / page]
        assert with_section(text, name, table) == text, "run: make reference"


def test_the_variants_bring_out_every_metric_that_a_kind_names():
    for kind in KINDS:
        paths = [
            *(ROOT / "src/evalstats/kinds").glob(f"{kind}.py"),
            *(ROOT / "src/evalstats/kinds" / kind).glob("*.py"),
        ]
        named = {name for path in paths for name in re.findall(r'Metric\(\s*"(\w+)"', path.read_text("utf-8"))}
        listed = set(re.findall(r"(?m)^\| `(\w+)", sections()[f"kinds/{kind}.md", "metrics"]))
        assert named <= listed, "add to VARIANTS in tools/reference.py"


@pytest.mark.parametrize("kind", KINDS)
def test_each_kinds_page_follows_the_template(kind):
    text = PAGES[ROOT / f"docs/kinds/{kind}.md"]
    assert re.findall(r"(?m)^## (.*)", text) == ["Metrics", "Options", "Pitfalls"]
    assert re.findall(r"```(\w+)", text.split("## Metrics")[0]) in (["json", "console"], ["csv", "console"])


def test_the_readme_and_the_help_group_the_commands_alike():
    in_readme = re.findall(r"(?m)^\| \*\*(.*)\*\*|^\|.*\| \[`(\w+)`\]", PAGES[ROOT / "README.md"])
    in_help = re.findall(r"(?m)^╭─ (?!Options)(?:Your file holds )?(.*?) ─|^│ (\w+)", run("--help")[1])
    assert [(group.lower(), name) for group, name in in_readme] == [(group.lower(), name) for group, name in in_help]
    assert {name for _, name in in_help} > set(KINDS)


def parsed(path):
    return MarkdownIt("commonmark").enable("table").parse(PAGES[path])


def links_in(path):
    """Each link and image that stays in the repository, as the file that it leads to and its anchor."""
    for token in (child for block in parsed(path) for child in block.children or ()):
        address = token.attrs.get("href") or token.attrs.get("src")
        if address and not address.startswith("http"):
            target, _, anchor = address.partition("#")
            yield (path.parent / target).resolve() if target else path, anchor


def anchors_in(path):
    """As GitHub names headings."""
    headings = [text.content for opening, text in pairwise(parsed(path)) if opening.type == "heading_open"]
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_every_link_and_anchor_leads_somewhere():
    anchors = {path: anchors_in(path) for path in PAGES}
    broken = [
        (path.name, target.name, anchor)
        for path in PAGES
        for target, anchor in links_in(path)
        if not target.exists() or (anchor and anchor not in anchors.get(target, ()))
    ]
    assert broken == []


def test_the_contents_list_every_page():
    contents = ROOT / "docs/README.md"
    assert set((ROOT / "docs").rglob("*.md")) - {target for target, _ in links_in(contents)} == {contents}


def test_nothing_says_to_install_the_other_project_of_this_name():
    texts = [*PAGES.values(), *(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))]
    assert not any(re.search(r"install\s+['\"]?evalstats", text) for text in texts)


def test_every_runtime_dependency_has_a_lower_bound():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert [it for it in project["dependencies"] + project["optional-dependencies"]["parquet"] if ">=" not in it] == []


def test_a_commands_help_explains_its_files():
    assert "One file is a report" in run("score", "--help")[1]
