"""Other programs read the traces: pandas the CSV and JSON Lines, and pyvcd and vcdvcd the VCD."""

import json
import math
import os
import subprocess
from fractions import Fraction
from pathlib import Path
from urllib.parse import unquote

import pandas
import pytest
from vcd.reader import TokenKind, tokenize
from vcdvcd import VCDVCD

ROOT = Path(__file__).parents[2]
MODELS = sorted([*ROOT.glob("tests/traces/*.hl"), *ROOT.glob("examples/*.hl")])


@pytest.fixture(params=MODELS, ids=lambda model: model.stem)
def traces(request, tmp_path):
    """The path of a model's trace in each format."""
    paths = {kind: tmp_path / f"trace.{kind}" for kind in ("csv", "jsonl", "vcd")}
    command = [os.environ["HOROLOG"], "run", request.param, "--until", "200", "--steps", "2000"]
    command += [word for path in paths.values() for word in ("--trace", path)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1, 3), done.stderr
    return paths


def read_csv(path):
    """The changes in each column, as pairs of a time and a cell."""
    frame = pandas.read_csv(path, dtype=str, keep_default_na=False).map(lambda cell: cell.removeprefix("'"))
    return {
        name.removeprefix("'"): [(time, cell) for time, cell in zip(frame["time"], frame[name], strict=True) if cell]
        for name in frame.columns[1:]
    }


def without_epsilon(text):
    if text.endswith("eps"):
        text = text[: max(text.rfind("+"), text.rfind("-"))]
    return Fraction(text)


def test_pandas_opens_the_csv_and_the_json_lines(traces):
    frame = pandas.read_csv(traces["csv"])
    assert frame.columns[0] == "time"
    assert len(frame) == len(traces["csv"].read_text(encoding="utf-8").splitlines()) - 1
    lines = traces["jsonl"].read_text(encoding="utf-8").splitlines()
    events = pandas.read_json(traces["jsonl"], lines=True, dtype=False)
    assert list(events["time"]) == [json.loads(line)["time"] for line in lines]


def test_pyvcd_finds_time_going_forwards(traces):
    with traces["vcd"].open("rb") as dump:
        tokens = list(tokenize(dump))
    times = [token.time_change for token in tokens if token.kind is TokenKind.CHANGE_TIME]
    assert times and times == sorted(set(times))
    names = [unquote(token.var.reference) for token in tokens if token.kind is TokenKind.VAR]
    assert names == [name.replace(" ", "_") for name in read_csv(traces["csv"])]


def test_vcdvcd_finds_the_changes_of_the_csv(traces):
    dump = VCDVCD(str(traces["vcd"]))
    unit = Fraction(dump.timescale["timescale"])
    legend = set(traces["vcd"].read_text().partition("$scope")[0].split())
    for name, changes in zip(dump.signals, read_csv(traces["csv"]).values(), strict=True):
        signal = dump[name]
        for (stamp, dumped), (time, cell) in zip(signal.tv, changes, strict=True):
            assert abs(stamp * unit - without_epsilon(time)) <= unit / 2
            if cell == "undef":
                assert dumped in ("x", "NaN")
            elif signal.var_type == "real":
                assert math.isclose(float(dumped), without_epsilon(cell), rel_tol=1e-15)
            elif cell in ("false", "true"):
                assert dumped == str(int(cell == "true"))
            elif cell.isidentifier():
                assert f"{int(dumped, 2)}={cell}" in legend
            else:
                assert int(dumped, 2) == int(cell) % 2**64
