"""A trace in memory says what its CSV file does."""

import csv
import pickle
import re
from fractions import Fraction
from pathlib import Path

import horolog
import pandas
import pytest

ROOT = Path(__file__).parents[2]
MODELS = sorted([*ROOT.glob("tests/traces/*.hl"), *ROOT.glob("examples/*.hl")])
MIXED = """
    sort Side = {left, right}
    var n: Int = 0
    var late: Int
    var on: Bool = false
    var side: Side = left
    var f(1..2): Real = 0
    main { wait 1/3; [ n := 1; on := true ]; wait 1; f(2) := 0.1; await CT > 2; [ late := 9; side := right ] }
"""


def read(cell):
    """The value that a cell of the file stands for. A `Float` is left as its decimal."""
    cell = cell.removeprefix("'")
    if number := re.fullmatch(r"(-?[\d./]+(?:e[-+]?\d+)?)(?:([-+])([\d./]*)eps)?", cell):
        rational, sign, multiple = number.groups()
        return Fraction(rational) + horolog.eps * (Fraction(sign + (multiple or "1")) if sign else 0)
    return {"true": True, "false": False, "undef": None, "": None}.get(cell, cell)


def cells(column):
    return [None if pandas.isna(cell) else cell for cell in column.tolist()]


@pytest.mark.filterwarnings("ignore::horolog.ModelWarning")
@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_the_table_is_the_files(path, tmp_path):
    def run(trace):
        try:
            return horolog.load(path).run(200, steps=500, trace=trace)
        except horolog.Fault as fault:
            return fault.report

    run(tmp_path / "trace.csv")
    with (tmp_path / "trace.csv").open(encoding="utf-8") as file:
        written = {heading.removeprefix("'"): column for heading, *column in zip(*csv.reader(file), strict=True)}
    report = run(True)
    exact, rounded = report.trace(exact=True), report.trace()
    assert list(exact) == list(rounded) == list(written)
    for name, column in written.items():
        if not re.search(r"^\s*trace ", path.read_text(encoding="utf-8"), re.MULTILINE):
            for row in range(1, len(column)):
                column[row] = column[row] or column[row - 1]
        for frame in (exact, rounded):
            convert = float if frame[name].dtype == float else lambda value: value
            assert cells(frame[name]) == [None if value is None else convert(value) for value in map(read, column)]


def test_columns_have_their_types():
    trace = horolog.load(text=MIXED).run(trace=True).trace()
    types = ["float64", "int64", "Int64", "bool", "category", "float64", "float64"]
    assert [str(dtype) for dtype in trace.dtypes] == types
    assert list(trace["side"].cat.categories) == ["left", "right"]
    trace.loc[0, "n"] = 5


def test_names_choose_columns_and_the_rows_in_which_they_change():
    report = horolog.load(text=MIXED).run(trace=True)
    assert report.trace("side", "f", exact=True).to_dict("list") == {
        "time": [0, Fraction(4, 3), 2 + horolog.eps],
        "side": ["left", "left", "right"],
        "f(1)": [0, 0, 0],
        "f(2)": [0, Fraction(1, 10), Fraction(1, 10)],
    }
    assert report.trace("f( 2 )").to_dict("list") == {"time": [0, 4 / 3], "f(2)": [0, 0.1]}
    with pytest.raises(horolog.OptionError, match="nothing named `sied`; did you mean `side`"):
        report.trace("sied")


def test_the_long_layout():
    report = horolog.load(text=MIXED).run(trace=True)
    assert report.trace("on", "side", long=True).to_numpy().tolist() == [
        [0, "on", False],
        [0, "side", "left"],
        [1 / 3, "on", True],
        [2, "side", "right"],
    ]
    assert report.trace("f", long=True)["value"].dtype == float


def test_a_trace_keeps_within_the_memory_limit():
    model = horolog.load(text="var f(1..1000): Int = 0\nmain loop { wait 1; f(1) := f(1) + 1 }")
    with pytest.raises(horolog.OptionError, match="cannot keep the trace in memory"):
        model.run(10**15, trace=True, max_memory=3e6)
    report = model.run(1000, trace=True, max_memory=3e6)
    with pytest.raises(horolog.OptionError, match="long layout"):
        report.trace()
    assert (len(report.trace(long=True)), len(report.trace("f(1)"))) == (2000, 1001)


def test_a_report_says_why_it_has_no_trace():
    model = horolog.load(text=MIXED)
    with pytest.raises(horolog.OptionError, match="trace=True"):
        model.run().trace()
    with pytest.raises(horolog.OptionError, match="a pickle leaves out the trace"):
        pickle.loads(pickle.dumps(model.run(trace=True))).trace()


def test_a_variable_named_time_leaves_the_times():
    trace = horolog.load(text="var time: Int = 0; main time := 5 after 1").run(trace=True).trace()
    assert trace.to_dict("list") == {"time": [0, 1], "time.value": [0, 5]}
