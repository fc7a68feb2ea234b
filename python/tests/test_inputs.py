"""A DataFrame of inputs means what its CSV file does."""

import datetime
from decimal import Decimal
from fractions import Fraction

import horolog
import numpy
import pandas
import pytest

NAN = numpy.nan


def changes(kind, frame):
    """The times and values with which the external function `x` changes."""
    text = f"sort Side = {{left, right}}\nexternal x: {kind}"
    trace = horolog.load(text=text, inputs=frame).run(trace=True).trace(exact=True)
    return [(time, None if pandas.isna(x) else x) for time, x in trace.itertuples(index=False)][1:]


@pytest.mark.parametrize(
    ("kind", "cells", "dtype", "first", "last"),
    [
        ("Int", [1, NAN, -2], float, 1, -2),
        ("Int", [1, None, 2**62 + 1], "Int64", 1, 2**62 + 1),
        ("Int", [7, 7, 200], "uint8", 7, 200),
        ("Int", [7, None, 200], "UInt64", 7, 200),
        ("Int", [1, None, "undef"], object, 1, None),
        ("Int", [1, NAN, 2], "Sparse[float]", 1, 2),
        ("Real", [0.1, NAN, 1.234], float, Fraction(1, 10), Fraction(1234, 1000)),
        ("Real", [0.1, NAN, 1e-7], "float32", Fraction(1, 10), Fraction(1, 10**7)),
        ("Real", [0.1, None, 2], "Float32", Fraction(1, 10), 2),
        ("Real", [Fraction(1, 3), None, Decimal("2.50")], object, Fraction(1, 3), Fraction(5, 2)),
        ("Real", [5 + horolog.eps, NAN, 0.5], object, 5 + horolog.eps, Fraction(1, 2)),
        ("Float", [0.1 + 0.2, NAN, 1e-300], float, 0.1 + 0.2, 1e-300),
        ("Bool", [True, True, False], bool, True, False),
        ("Bool", [True, None, False], "boolean", True, False),
        ("Bool", [True, NAN, False], object, True, False),
        ("Bool", [1, NAN, 0], float, True, False),
        ("Side", ["left", None, "RIGHT"], "string", "left", "right"),
        ("Side", ["right", None, "left"], "category", "right", "left"),
        ("Side", ["right", "", "undef"], object, "right", None),
    ],
)
def test_each_type_of_column(kind, cells, dtype, first, last):
    frame = pandas.DataFrame({"time": [1, 2, 3], "x": pandas.Series(cells, dtype=dtype)})
    assert changes(kind, frame) == [(1, first), (3, last)]


@pytest.mark.parametrize(
    ("times", "seconds"),
    [
        (pandas.to_datetime(["1969-12-31 23:59:59.75", "1970-01-02 00:00:00.00"]), [0, Fraction("86400.25")]),
        (pandas.to_datetime(["2024-02-28", "2024-03-01"]).as_unit("s"), [0, 2 * 86400]),
        (pandas.to_datetime([10**18, 10**18 + 1]), [0, Fraction(1, 10**9)]),
        (pandas.to_datetime(["2024-10-27 01:00", "2024-10-27 04:00"]).tz_localize("Europe/Paris"), [0, 4 * 3600]),
        (pandas.to_timedelta(["1.234s", "2 days"]), [Fraction("1.234"), 2 * 86400]),
    ],
)
def test_dates_and_durations_as_a_column_or_as_the_index(times, seconds):
    for frame in (pandas.DataFrame({"time": times, "x": [1, 2]}), pandas.DataFrame({"x": [1, 2]}, index=times)):
        assert changes("Int", frame) == list(zip(seconds, [1, 2], strict=True))


def test_other_forms_of_time():
    days = pandas.DataFrame({"Date": [datetime.date(2024, 1, 1), datetime.date(2024, 1, 2)], "x": [1, 2]})
    assert changes("Int", days) == [(0, 1), (86400, 2)]
    numbers = pandas.DataFrame({"t": [0.5, 1.5], "x": [1, 2]}).set_index("t")
    assert changes("Int", numbers) == [(0.5, 1), (1.5, 2)]


def test_no_cell_changes_the_meaning_of_another():
    text = "external x: Real\nexternal y: Real"
    notes = ['a "b",\nc', ["no", "hash"]]
    frame = pandas.DataFrame({"no, te": notes, "time": [0, 1], "y": ["1,5", None], "x": [NAN, 1.234]})
    trace = horolog.load(text=text, inputs=frame).run(trace=True).trace()
    assert trace.iloc[-1].to_dict() == {"time": 1, "x": 1.234, "y": 1.5}


def test_a_large_frame_is_its_file(tmp_path):
    random = numpy.random.default_rng(5)
    columns = {"time": random.integers(0, 900, 5000).cumsum() / 1000, "f(1, 2)": random.normal(size=5000)}
    frame = pandas.DataFrame(columns | {"On": random.choice([0, 1, NAN], 5000)})
    frame.to_csv(tmp_path / "log.csv", index=False)
    model = horolog.load(text="external f(1..1, 2..2): Float\nexternal on: Bool")
    ours, theirs = (model.with_inputs(table).run(trace=True).trace() for table in (frame, tmp_path / "log.csv"))
    assert len(ours) > 4900
    pandas.testing.assert_frame_equal(ours, theirs, check_exact=True)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"note": ["a\nb", "c"], "time": [0, 1], "count": [1, 2.5]}, "row 1, column 2 (`count`): `2.5` is not a whole"),
        ({"time": [NAN, 2, 1], "count": [NAN, 2, 3]}, "<inputs>, row 2, column 0 (`time`): `1` is earlier"),
        ({"time": [0, NAN], "count": [1, 2]}, "row 1, column 0 (`time`): the cell gives no time"),
        ({"time": [0], "count": [numpy.inf]}, "row 0, column 1 (`count`): `inf` is not a number"),
        ({"time": [0], "count": [2**63]}, "`9223372036854775808` does not fit in 64 bits"),
        ({"time": [0], "count": [-(2**63)]}, "`-9223372036854775808` does not fit in 64 bits"),
        ({"time": [0], "cuont": [1]}, "<inputs>, column 1: `cuont` names nothing in the model"),
        ({"when": ["time"], "count": ["count"]}, "`<inputs>` has no `time` column"),
        ({}, "`<inputs>` has no `time` column"),
    ],
)
def test_an_error_names_the_row_and_the_column(columns, message):
    with pytest.raises(horolog.InputError) as raised:
        horolog.load(text="external count: Int", inputs=pandas.DataFrame(columns)).check()
    assert message in raised.value.message


def test_inputs_are_frames_and_paths():
    with pytest.raises(TypeError, match="not dict"):
        horolog.load(text="external count: Int", inputs={"time": [0], "count": [1]})
