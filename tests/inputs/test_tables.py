import zipfile

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet
from support import codes, points

from evalstats import InputError, classify, score, structured
from evalstats.base import limits
from evalstats.inputs import spreadsheet
from evalstats.inputs.detect import open_table
from evalstats.inputs.frames import Parquet
from evalstats.inputs.source import Source
from evalstats.inputs.table import Request


def rows_in(path):
    return dict(open_table(path, "", Request(lambda names: "score" in names)).rows())


@pytest.fixture
def text_file(tmp_path):
    def save(text):
        (tmp_path / "run.csv").write_text(text)
        return tmp_path / "run.csv"

    return save


@pytest.fixture
def workbook(tmp_path):
    def save(rows, merged=(), **cells):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for area in merged:
            book.active.merge_cells(area)
        for address, value in cells.items():
            book.active[address] = value
        book.save(tmp_path / "run.xlsx")
        return tmp_path / "run.xlsx"

    return save


@pytest.mark.parametrize(
    "text",
    [
        "About,Result\nid,passed\n1,yes\n2,no\n",
        "About,Result\nid,pass\nq1,pass\nq2,fail\n",
        "About,Result\nname,correct\na,1\nb,0\n",
        "About,Result,Year\nname,score,2031\na,1,x\nb,0,y\n",
        "Item,Score\nid,passed\n1,yes\n2,no\n",
        "Item,Score\nname,reward\na,1\nb,0\n",
        "Result,id\nscore,\n1,a\n0,b\n",
        "Mean,85%\n,passed\n7,yes\n8,no\n",
    ],
)
def test_a_header_in_two_rows(text_file, text):
    report = score(text_file(text))
    assert (points(report), report.systems[0].rows.read) == ({"pass_rate": 0.5}, 2)


def test_two_rows_of_usual_names(text_file):
    report = classify(text_file("Reference,Output\ngold,pred\na,a\nb,a\n"), resamples=10)
    assert points(report)["accuracy"] == 0.5


def test_the_upper_row_fills_gaps_and_tells_names_apart(text_file):
    path = text_file("id,old,,new,\n,score,ms,score,ms\na,0,5,1,6\n")
    assert list(rows_in(path)[3]) == ["id", "old.score", "old.ms", "new.score", "new.ms"]
    assert points(score(path, score="new.score")) == {"pass_rate": 1}


def test_a_first_row_of_data_is_no_second_header(text_file):
    assert score(text_file("lang,score\nid,pass\nen,1\nfr,0\n")).systems[0].rows.read == 3
    with pytest.raises(InputError, match="The columns are: lang, outcome"):
        score(text_file("lang,outcome\nid,pass\nen,fail\n"))


def test_a_merged_cell_holds_its_value_in_every_row(workbook):
    rows = [["May"], ["topic", "score"], ["tax", 1], [None, 0], [None, None], ["law", 1], [None, None], ["art", 0]]
    found = rows_in(workbook(rows, merged=["A1:B1", "A3:A5", "A6:A7", "B6:B7"]))
    expected = {3: ("tax", 1), 4: ("tax", 0), 5: ("tax", ""), 6: ("law", 1), 8: ("art", 0)}
    assert {line: (row["topic"], row["score"]) for line, row in found.items()} == expected


def test_a_heading_merged_across_is_no_right_answer(workbook):
    path = workbook([["gold", "pred"], ["Part one"], ["a", "b"]], merged=["A2:B2"])
    assert points(classify(path, resamples=10))["accuracy"] == 0


def test_a_row_of_errors_is_a_row(workbook):
    report = score(workbook([["topic", "score"], ["a", 1], ["#N/A", "#N/A"], [], ["b", "#REF!"], [None, "#DIV/0!"]]))
    assert (points(report), report.systems[0].rows.missing) == ({"pass_rate": 0.25}, 3)


def test_empty_space_is_never_laid_out(workbook, monkeypatch):
    areas, cells = [], spreadsheet._cells
    monkeypatch.setattr(spreadsheet, "_cells", lambda s, *rest: areas.append(s.height * s.width) or cells(s, *rest))
    rows = [[], [None, "topic", "score"], [None, "a", 1], [None, None, "#N/A"]]
    found = rows_in(workbook(rows, merged=["B3:B4"], Z1048576="x"))
    expected = {3: ("a", 1), 4: ("a", None), 1048576: ("", "")}
    assert {line: (row["topic"], row["score"]) for line, row in found.items()} == expected
    assert areas == [12]


def test_a_sheet_has_a_limit(workbook, monkeypatch):
    monkeypatch.setattr(limits, "SHEET_CELLS", 8)
    with pytest.raises(InputError, match="limit of 8 cells"):
        score(workbook([["score"]], B2=1, C3=1))


def test_parquet_gives_back_the_json(tmp_path):
    columns = {
        "score": pa.array([0.7, None], pa.float32()),
        "half": pa.array([0.7, 0.1], pa.float32()).cast(pa.float16()),
        "struct": pa.array([{"a": [{"x": 1}, {"y": 2}, None]}, {"b": 2}]),
        "map": pa.array([[("k", [0.1]), ("m", None)], []], pa.map_(pa.string(), pa.list_(pa.float32()))),
    }
    parquet.write_table(pa.table(columns), tmp_path / "run.parquet")
    assert list(rows_in(tmp_path / "run.parquet").values()) == [
        {"score": 0.7, "half": 0.7, "struct": {"a": [{"x": 1}, {"y": 2}, None]}, "map": {"k": [0.1], "m": None}},
        {"score": None, "half": 0.1, "struct": {"b": 2}, "map": {}},
    ]


def test_struct_gold_gains_no_fields(tmp_path):
    columns = {"gold": [{"a": 1}, {"b": 2}], "pred": ['{"a": 1}', '{"b": 2}']}
    parquet.write_table(pa.table(columns), tmp_path / "run.parquet")
    report = structured(tmp_path / "run.parquet", resamples=10)
    assert points(report)["exact_match"] == 1
    assert "struct_nulls" in codes(report)
    _, first = next(Parquet(Source(tmp_path / "run.parquet"), keeps_nulls=True).rows())
    assert first["gold"] == {"a": 1, "b": None}


@pytest.mark.filterwarnings("error::DeprecationWarning")
def test_merged_cells_are_asked_for(workbook):
    assert points(score(workbook([["id", "score"], ["q1", 1], ["q2", None]], merged=["B2:B3"])))["pass_rate"] == 1


@pytest.mark.filterwarnings("error::DeprecationWarning")
def test_an_opendocument_sheet(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{cell.format(text)}</table:table-row>" for text in ("score", "pass", "fail"))
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    sheet = f'<office:spreadsheet><table:table table:name="Run">{rows}</table:table></office:spreadsheet>'
    with zipfile.ZipFile(tmp_path / "run.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body>{sheet}</office:body></office:document-content>",
        )
    assert points(score(tmp_path / "run.ods"))["pass_rate"] == 0.5


def test_a_formula_under_a_sheet_is_a_total(workbook):
    path = workbook([["task", "score"], ["sort", 1], ["find", 1], ["parse", 0], ["Whole run", 2 / 3]])
    assert score(path).systems[0].rows.read == 3
