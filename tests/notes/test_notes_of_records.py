"""The note on columns that are scored as fields, beside a headline that was worked by hand."""

from support import note, points

from evalstats import structured


def test_columns_as_fields():
    gold = [{"id": 1, "total": 3, "day": "Monday"}, {"id": 2, "total": 4, "day": "Friday"}]
    report = structured([{"id": 1, "total": 3}, {"id": 2, "total": 5}], gold_file=gold)
    assert points(report)["exact_match"] == 0.5
    assert "scored: total. Only gold has day" in note(report, "columns_as_fields")
