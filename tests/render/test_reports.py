"""Every format, with users' text kept as text."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
from html import unescape
from itertools import pairwise
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from report_support import VALIDATOR
from rich.console import Console
from support import FIXTURES, ROOT, checks, pairs, run

import evalstats
from evalstats.render import files
from evalstats.render.formats import rendered

HOSTILE = [
    "[/b]",
    "[red]x",
    ":tada:",
    "<img src=x onerror=alert(1)>",
    "</td><script>",
    "=SUM(A1)",
    "x|y",
    "a\nb",
    "\x1b[31m",
    "`*_x_*`",
    "[a](b)",
    "\ud83d",
]


@pytest.fixture(scope="module")
def hostile():
    rows = [
        {"id": text, "gold": text, "pred": HOSTILE[index // 2], "topic": text} for index, text in enumerate(HOSTILE)
    ]
    return evalstats.classify(
        rows, exact=True, by="topic", require=[f"recall[{text}]>1" for text in HOSTILE], resamples=50
    )


def escaped(text):
    return text if text.isprintable() else text.encode("unicode_escape").decode()


def test_the_terminal(hostile):
    console = Console(file=io.StringIO(), width=200)
    console.print(hostile)
    text = console.file.getvalue()
    assert all(escaped(label) in text for label in HOSTILE)
    assert "\x1b" not in text


@pytest.mark.parametrize("width", [20, 80])
def test_a_narrow_terminal_cuts_no_digit(width):
    rows = [{"gold": f"a long label {n}" * 3, "pred": "x", "n": 1_234_567} for n in range(9)]
    out = run("classify", "--count", "n", stdin=json.dumps(rows).encode(), COLUMNS=str(width))[1]
    assert out.count("0/1,234,567") == 9


def test_markdown(hostile):
    tokens = MarkdownIt("commonmark").enable("table").parse(rendered(hostile, "markdown"))
    inline = [child for token in tokens[:-2] for child in token.children or ()]
    assert {child.type for child in inline} <= {"text", "code_inline", "strong_open", "strong_close"}
    cells = [token.children for before, token in pairwise(tokens) if before.type == "td_open"]
    texts = {"".join(child.content for child in cell).replace("\u2060", "") for cell in cells}
    assert texts >= set(map(escaped, HOSTILE))


def test_csv(hostile):
    rows = list(csv.DictReader(io.StringIO(rendered(hostile, "csv"))))
    assert {row["slice"] for row in rows} == {"", "'=SUM(A1)"} | {escaped(text) for text in HOSTILE if text[0] != "="}
    assert float(rows[0]["point_estimate"]) == hostile.systems[0].metrics["accuracy"].point_estimate
    compared = list(csv.DictReader(io.StringIO(rendered(evalstats.score(checks([1, 1]), checks([1, 0])), "csv"))))
    assert [compared[2][key] for key in ("system", "metric", "point_estimate", "against")] == [
        "system 2",
        "diff.pass_rate",
        "-0.5",
        "system 1",
    ]


def test_junit(hostile):
    suite = ElementTree.fromstring(rendered(hostile, "junit").encode())[0]
    names = [f"classify data (gold=gold, pred=pred, by=topic): recall[{escaped(text)}]>1" for text in HOSTILE]
    assert [case.get("name") for case in suite.iter("testcase")] == names
    assert len(list(suite.iter("failure"))) == int(suite.get("failures")) == len(HOSTILE)


def test_json_and_the_notebook(hostile):
    assert json.loads(rendered(hostile, "json").encode()) == hostile.to_dict()
    fragment = hostile._repr_html_()
    assert "<html" not in fragment
    assert "<script" not in fragment
    assert "&lt;/td&gt;&lt;script&gt;" in fragment


def test_html_stays_small_with_many_labels():
    labels = [f"label {index}" for index in range(1000)]
    page = rendered(evalstats.classify(pairs(labels * 3, labels * 2 + labels[::-1]), resamples=20), "html")
    assert len(page) < 100_000
    assert page.count('href="#mistakes-') == page.count('id="mistakes-') == 40


def test_html_without_a_valid_score_for_a_metric():
    report = evalstats.ordinal(
        [{"t": "x", "faithfulness": 5, "helpfulness": None}], rubric=ROOT / "rubrics.yaml", by="t"
    )
    assert "Grounded 100%" in rendered(report, "html")


@pytest.mark.skipif(
    not shutil.which("chromium"), reason="no chromium on PATH; install it to test the HTML report in a browser"
)
def test_html_in_a_browser(hostile, tmp_path):
    (tmp_path / "report.html").write_text(rendered(hostile, "html"), encoding="utf-8")
    (tmp_path / "probe.html").write_text("""
        <iframe src="report.html" width="1000" height="800" onload="
          const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
          document.querySelector('pre').textContent = JSON.stringify({
            foreign: all('script, img, link, iframe').length,
            cells: all('td').map(cell => cell.textContent),
            plots: all('svg circle').filter(dot => dot.getBoundingClientRect().width > 0).length,
            links: all('a').map(link => page.getElementById(link.hash.slice(1)) !== null),
            overflows: page.documentElement.scrollWidth > 1000,
          })"></iframe><pre></pre>""")
    flags = "headless dump-dom allow-file-access-from-files disable-gpu disable-quic no-first-run disable-sync"
    flags += " disable-background-networking disable-component-update"
    flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.run([*command, (tmp_path / "probe.html").as_uri()], capture_output=True, text=True).stdout
    seen = json.loads(unescape(dom.split("<pre>")[-1].split("</pre>")[0]))
    assert seen["foreign"] == 0
    assert not seen["overflows"]
    assert set(seen["cells"]) >= set(map(escaped, HOSTILE))
    assert seen["plots"] == 7 + len(HOSTILE)
    assert seen["links"] == [True] * 11


@pytest.mark.parametrize("path", sorted((ROOT / "tests/stored").glob("*.json")), ids=lambda path: path.stem)
def test_stored_reports_stay_valid_and_keep_their_keys(path):
    def keys(value, prefix=""):
        items = value.items() if isinstance(value, dict) else enumerate(value[:1]) if isinstance(value, list) else ()
        return {prefix}.union(*(keys(item, f"{prefix}/{key}") for key, item in items))

    stored = json.loads(path.read_text("utf-8"))
    VALIDATOR.validate(stored)
    today = {
        "v1-comparison": lambda: evalstats.judge(*[FIXTURES / "judge.jsonl"] * 2, fail_under=0.5),
        "v1-classify": lambda: evalstats.classify(
            FIXTURES / "preds.jsonl", by="topic", extract="^[a-z]+", fail_under=0.9
        ),
        "v1-ordinal": lambda: evalstats.ordinal(FIXTURES / "scores.csv", rubric=ROOT / "rubrics.yaml"),
        "v1-structured": lambda: evalstats.structured(
            FIXTURES / "extractions.jsonl", schema=FIXTURES / "order.schema.json"
        ),
        "v1-sets": lambda: evalstats.sets(FIXTURES / "queries.jsonl"),
        "v1-judge": lambda: evalstats.judge(FIXTURES / "judge.jsonl", sampling="random"),
        "v1-leaderboard": lambda: evalstats.score(
            FIXTURES / "checks.csv", score="seconds", system="model", cluster="repo"
        ),
        "v1-power": lambda: evalstats.power(rate=0.8, n=200, gap=0.1, discordance=0.2),
    }[path.stem]().to_dict()
    VALIDATOR.validate(today)
    # CHANGELOG.md names these.
    gone = re.compile("/planning/.*/items_needed|/ranks")
    assert {key for key in keys(stored | {"notes": []}) if not gone.search(key)} <= keys(today)


def test_the_schema_can_refuse():
    report = evalstats.score(checks([1])).to_dict()
    del report["systems"][0]["metrics"]["pass_rate"]["ci_lower"]
    assert not VALIDATOR.is_valid(report)


def test_an_input_is_never_overwritten(tmp_path):
    data = shutil.copy(FIXTURES / "checks.csv", tmp_path)
    (tmp_path / "link.csv").symlink_to(data)
    for options in ({"output": data}, {"output": tmp_path / "link.csv"}, {"mistakes": data}):
        with pytest.raises(evalstats.InputError, match="is an input"):
            evalstats.score(data, system="model", **options)
    assert (tmp_path / "checks.csv").read_bytes() == (FIXTURES / "checks.csv").read_bytes()


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def interrupted(report):
        yield "half"
        raise KeyboardInterrupt

    evalstats.score(checks([0, 0]), mistakes=tmp_path / "wrong.jsonl")
    old = (tmp_path / "wrong.jsonl").read_text()
    monkeypatch.setattr(files, "mistake_lines", interrupted)
    with pytest.raises(KeyboardInterrupt):
        evalstats.score(checks([0]), mistakes=tmp_path / "wrong.jsonl")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("wrong.jsonl", old)]
