"""Finding columns, line numbers, faulty files and the limits."""

import gzip
import json
import zipfile
from collections import Counter

import openpyxl
import pytest
from support import pairs, points, write_rows

import evalstats
from evalstats import InputError, classify, score
from evalstats.base import limits
from evalstats.dataset import deciding
from evalstats.inputs import nesting
from evalstats.inputs.jsonl import JsonLines

GOOD = '{"gold": "x", "pred": "x"}\n'


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "run"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize(
    ("names", "gold", "pred"),
    [
        (["Ground Truth", "output"], 0, 1),
        (["actual", "predicted"], 0, 1),
        (["actual", "expected"], 1, 0),
        (["label", "response", "gold", "PRED"], 2, 3),
    ],
)
def test_usual_names(names, gold, pred):
    columns = classify([dict.fromkeys(names, "x")], resamples=10).settings["columns"]
    assert columns == {"gold": names[gold], "pred": names[pred]}


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ({"left": 1, "right": 2}, {}, "The columns are: left, right. Choose with --gold COLUMN and --pred COLUMN"),
        ({"label": 1, "target": 1, "pred": 1}, {}, "any of label, target. Pick one with --gold"),
        ({"gold": 1, "reply": 1}, {"pred": "repli"}, "Did you mean reply"),
        ({"gold": 1, "reply": {"text": 1}}, {"pred": "reply.txt"}, "no row has a value at reply.txt"),
        ({"gold": [1], "pred": 1}, {}, "not a single label"),
        ({"gold": 1, "pred": 1, "set": "dev"}, {"where": "set=test"}, 'set has "dev"'),
        ({"gold": None, "pred": 1}, {}, "no row of data has gold"),
    ],
)
def test_column_faults(row, options, message):
    with pytest.raises(InputError, match=message):
        classify([row], **options)


def test_dotted_paths():
    row = {"a.b": "x", "a": {"b": "y", "c.d": [{"e": "z"}, '{"e": "x"}']}}
    assert points(classify([row], gold="a.b", pred="a.c.d.1.e", resamples=10))["accuracy"] == 1


def test_keys_that_first_appear_late(tmp_path):
    rows = [{"gold": "x", "output": "y"}] * 9000 + [{"gold": "x", "pred": "x"}] * 1000
    for order in (rows, rows[::-1], [{"gold": "x"}] * 9000 + rows[9000:]):
        report = classify(write_rows(tmp_path / "late.jsonl", order), resamples=10)
        assert (points(report)["accuracy"], report.systems[0].rows.missing) == (0.1, 9000)


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (GOOD * 5000 + "\n\n" + GOOD.strip() + GOOD * 4000 + '{"gold": "x", "pred": "y"}\n', 9003),
        ('gold,pred,text\nx,x,"two\nlines"\n\n' + "x,x,\n" * 3000 + "x,y,\n", 3005),
        ("".join(json.dumps(row, indent=1) + "\n" for row in pairs("x " * 9001, "x " * 9000 + "y")), 36_001),
    ],
    ids=["jsonl", "csv", "pretty"],
)
def test_lines_are_the_files_own(saved, content, line):
    report = classify(saved(content), resamples=10)
    assert [entry["line"] for entry in report.mistakes()] == [line]
    assert [cell.lines for cell in report.systems[0].confusion.cells if cell.pred is None] == [[line]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "there are no rows"),
        ("gold,pred\n", "there are no rows"),
        ("[]", "there are no rows"),
        (GOOD * 3 + '{"gold": "x", "pr', "line 4: the JSON is cut off"),
        (GOOD + '{"gold": "x"\n' + GOOD, "line 2: this is not valid JSON"),
        (GOOD * 2 + "Done in 3 s\n", "line 3: this is not valid JSON"),
        (GOOD * 2 + "[1]\n", "line 3: the row is not an object"),
        ("```json\n" + GOOD, "line 1: a comment or code fence"),
        ('[{"gold": 1},\n {"gold": 2},]', "line 2: this is not valid JSON"),
        ("gold,pred\nx,x\nx,y,z\n", "line 3: the row has 3 cells where the header has 2"),
        ('gold,pred\nx,x\nx,"y\nx,x\n', "line 3: a quote is never closed"),
        ('gold\tpred\n"x\tx\ny"\ty\n', "line 2: a quote opens a cell that runs over 2 lines"),
        ("gold,pred,pred\nx,x,y\n", "two columns are named pred"),
        ("gold,pred\né,é\n".encode() + "é,é\n".encode("cp1252"), "line 3: the file mixes UTF-8"),
        (gzip.compress(GOOD.encode() * 9)[:-9], "gzip data is damaged"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "binary"),
        (b"PAR1 and no more", "Parquet file can't be read"),
        (b"PK\x03\x04 and no more", "zip data is damaged"),
        (json.dumps({"old": pairs("x", "x"), "new": pairs("x", "y")}), "any of old, new. Pick one with --rows"),
    ],
    ids=range(19),
)
def test_a_faulty_file_gets_its_place_and_cause(saved, content, message):
    path = saved(content)
    with pytest.raises(InputError, match=message) as caught:
        classify(path)
    assert caught.value.file == str(path)
    assert caught.value.remedy


@pytest.mark.parametrize(
    "content", ["id\tscore\na\t1,250\n", "id;score\na;0,5\nb;1.250\n", "id;score\na;1,250\nb;980\n"]
)
def test_a_mark_that_could_group_thousands_is_ambiguous(saved, content):
    with pytest.raises(InputError, match="ambiguous"):
        score(saved(content))


def test_semicolons_make_a_doubtful_comma_a_decimal_one(saved):
    assert points(score(saved("id;score\na;1,250\nb;2,750\n")))["mean"] == 2


def test_a_clear_decimal_comma_far_down_settles_the_column(saved):
    rows = "".join(f"q{index};2\n" for index in range(98))
    assert points(score(saved(f"id;score\nq;1,500\n{rows}q99;2,5\n")))["mean"] == 2


@pytest.mark.parametrize("content", ['{"passed": [true, false]}', '{"passed": {"0": true, "1": false}}'])
def test_an_object_that_may_hold_columns_is_refused(saved, content):
    with pytest.raises(InputError, match="one row, or a column under each key"):
        score(saved(content))


@pytest.mark.parametrize("options", [{}, {"score": "*"}])
@pytest.mark.parametrize(
    "content",
    [
        '{"accuracy": 0.8, "f1": 0.7}',
        '{"bleu": 31.2, "rouge-1": 0.4}',
        '{"exact_match": 0.8, "MRR": 0.7, "hits@10": 0.3}',
        '{"score": 0.8, "f1": 0.7}',
        '{"correct": 80, "total": 100}',
        '{"model": "small", "test/accuracy": "80%"}',
    ],
)
def test_an_object_of_totals_is_refused(saved, content, options):
    with pytest.raises(InputError, match="only totals"):
        score(saved(content), **options)


@pytest.mark.parametrize(
    ("content", "items"),
    [('{"count_1": 0.8, "count_2": 0.7}', 2), ('{"id": 1, "score": 0.8, "f1": 0.7}', 1), ('{"score": 0.8}', 1)],
)
def test_an_object_of_items_is_not_taken_for_totals(saved, content, items):
    assert score(saved(content)).systems[0].rows.scored == items


def test_in_a_folder_an_object_of_scores_is_an_item(tmp_path):
    for name, value in (("a", 0.2), ("b", 0.6)):
        (tmp_path / f"{name}.json").write_text(f'{{"score": {value}, "f1": 0.7}}')
    assert points(score(tmp_path))["mean"] == pytest.approx(0.4)


@pytest.mark.parametrize(("name", "form"), [("run.json", "[{}]"), ("run.jsonl", "{}")])
def test_brackets_or_the_name_say_that_an_object_is_one_row(tmp_path, name, form):
    (tmp_path / name).write_text(form.format('{"gold": ["a", "b"], "pred": ["b", "a"]}'))
    assert points(evalstats.tags(tmp_path / name, resamples=10))["exact_match"] == 1


def test_what_only_looks_like_a_header_a_total_or_a_row(saved):
    with pytest.raises(InputError, match="The columns are: item, outcome"):
        score(saved("item,outcome\nx,pass\ny,fail\n"))
    assert score(saved('score\npass\nfail\n""\n')).systems[0].rows.read == 3
    assert score(saved("id,score\ntotal,1\nother,0\n")).systems[0].rows.read == 2
    assert (
        points(classify(saved("| gold | pred |\n|---|---|\n| x | x |\n| y | x |\n"), resamples=10))["accuracy"] == 0.5
    )
    assert points(classify(saved('gold, pred\n"x, y", "x, y"\n'), resamples=10))["accuracy"] == 1


def test_picking_a_list_or_a_sheet(saved, tmp_path):
    assert points(score(saved('{"a": [{"score": 0}], "b": {"c": [{"score": 1}]}}'), rows="b.c")) == {"pass_rate": 1}
    book = openpyxl.Workbook()
    for sheet, value in ((book.active, False), (book.create_sheet("New"), True)):
        sheet.append(["passed"])
        sheet.append([value])
    book.save(tmp_path / "two.xlsx")
    assert points(score(tmp_path / "two.xlsx", sheet="new")) == {"pass_rate": 1}
    with pytest.raises(InputError, match="--sheet"):
        score(tmp_path / "two.xlsx")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "shape", [GOOD + '{"gold": "%s"}\n' + GOOD, '{"gold": "x", "pred": "%s"}', "gold,pred\nx,%s\n"]
)
def test_the_line_limit(saved, monkeypatch, pack, shape):
    monkeypatch.setattr(limits, "LINE_BYTES", limits.MIB)
    with pytest.raises(InputError, match="longer than the limit of 1 MiB"):
        classify(saved(pack((shape % ("x" * (limits.MIB + 1))).encode())))


def test_a_document_may_be_one_long_line_up_to_its_own_limit(saved, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "LINE_BYTES", limits.MIB)
    content = json.dumps({"rows": [{"score": 1, "text": "x" * 1000}] * 2000}).encode()
    assert score(saved(content)).systems[0].rows.read == 2000
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", content)
    for path in (lambda: saved(content), lambda: saved(gzip.compress(content)), lambda: tmp_path / "big.xlsx"):
        with pytest.raises(InputError, match="larger than the limit"):
            score(path())


@pytest.mark.parametrize(
    "shape", [GOOD + '{"gold": "x", "pred": "x", "deep": %s}\n', '[{"gold": "x", "pred": "x",\n"deep": %s}]']
)
def test_the_nesting_limit(saved, shape):
    assert classify(saved(shape % ("[" * 198 + '"' + "[" * 300 + '"' + "]" * 198)), resamples=10).passed
    for depth in (201, 100_000):
        with pytest.raises(InputError, match="line 2: values nest more than 200 deep"):
            classify(saved(shape % ("[" * depth + "]" * depth)))


def test_the_label_limit():
    with pytest.raises(InputError, match="more than 10,000 gold labels"):
        classify(pairs(range(10_001), range(10_001)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("padding", [0, 70_000])
def test_short_and_odd_text_is_never_taken_for_another_encoding(saved, encoding, padding):
    """Statistical detectors take such UTF-8 for Windows-1252, and such Windows-1252 for UTF-16."""
    labels = ["±", "“q”", "É"] if encoding == "cp1252" else ["✓", "✅", "α"]
    text = f"gold,pred,pad\n{'x,x,' + 'x' * padding}\n" + "".join(f"{label},{label},\n" for label in labels)
    report = classify(saved(text.encode(encoding)), exact=True, resamples=10)
    assert set(report.systems[0].confusion.labels) == {"x", *labels}


@pytest.mark.parametrize("piece", [1, 2, 7, 64])
def test_an_array_is_the_same_wherever_it_is_cut(tmp_path, monkeypatch, piece):
    rows = [{"gold": 'a\\"],[{', "pred": 'a\\"],[{' * (index % 2), "more": [index, {"x": "\\"}]} for index in range(9)]
    path = tmp_path / "a.json"
    path.write_text(json.dumps(rows))
    monkeypatch.setattr(nesting, "_PIECE", piece)
    assert [entry["row"] for entry in evalstats.classify(path, resamples=10).mistakes()] == rows[::2]
    for broken in (json.dumps(rows)[:-1] + ",]", json.dumps(rows).replace("]}, {", "]},, {", 1), json.dumps(rows) * 2):
        path.write_text(broken)
        with pytest.raises(evalstats.InputError, match="line 1"):
            evalstats.classify(path)


def test_where_keeps_the_rows_that_by_groups():
    rows = [{"shop": "caf\u00e9", "score": 1}, {"shop": "cafe\u0301", "score": 0}]
    assert points(score(rows, where="shop=caf\u00e9"))["pass_rate"] == 0.5


@pytest.mark.parametrize("late", [{"pred": "c"}, {"gold": "c"}, {"pred": None}, {"pred": 1}, {"topic": "t"}])
def test_a_value_that_the_first_rows_lack_is_read_as_any_other(tmp_path, late):
    rows = [{"id": place, "gold": "ab"[place % 2], "pred": ["a", "é\0", ""][place % 3]} for place in range(9000)]
    rows[8000] |= late
    from_file, from_memory = (classify(it, resamples=20) for it in (write_rows(tmp_path / "r.jsonl", rows), rows))
    assert (points(from_file), from_file.systems[0].rows) == (points(from_memory), from_memory.systems[0].rows)


@pytest.mark.parametrize("gold_file", [False, True])
@pytest.mark.parametrize("has_ids", [False, True])
def test_columns_are_decided_once_and_rows_read_once(tmp_path, monkeypatch, gold_file, has_ids):
    passes, bound = Counter(), []
    blocks, bind = JsonLines.blocks, deciding.bind_answers

    def counted_blocks(table, keys):
        yield from blocks(table, keys)
        passes[table.name] += 1

    monkeypatch.setattr(JsonLines, "blocks", counted_blocks)
    monkeypatch.setattr(deciding, "bind_answers", lambda table, *rest: bound.append(table) or bind(table, *rest))
    rows = [{"gold": "a", "pred": "ab"[row % 2]} | ({"id": row} if has_ids else {}) for row in range(50)]
    old, new, gold = (write_rows(tmp_path / f"{name}.jsonl", rows) for name in ("old", "new", "gold"))
    # Without ids, any column that they share would be looked at for their order.
    for path in (old, new) if gold_file else ():
        write_rows(path, [{key: cell for key, cell in row.items() if key != "gold"} for row in rows])
    evalstats.classify(old, new, gold_file=gold if gold_file else None, resamples=10)
    assert len(bound) == 2
    assert list(passes.values()) == [1] * (2 + gold_file)
