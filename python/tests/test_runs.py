"""Runs and explorations say what the command does."""

import json
import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import horolog
import numpy
import pytest
from horolog import eps

EXAMPLES = sorted(Path(__file__).parents[2].glob("examples/*.hl"))
STRICT = "var a: Time\nvar b: Time\nmain { await CT > 5; a := CT; await CT > a + 3; b := CT }"
FAULTY = "var n: Int = 0\nvar x: Real\nmain { wait 2; x := 1 / n }"


def same(ours, theirs):
    """Whether a part of `to_dict` is the same as that of the JSON."""
    if isinstance(ours, dict):
        return list(ours) == list(theirs) and all(same(ours[key], theirs[key]) for key in ours)
    return ours == (Fraction(theirs) if isinstance(ours, Fraction) else theirs)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_a_report_is_the_commands(path, command, command_json):
    report = horolog.load(path).run(300, warmup=2.5, seed=7, run=2, ndr="max")
    words = ("run", path, "--until", 300, "--warmup", 2.5, "--seed", 7, "--run", 2, "--ndr", "max")
    theirs = command_json(*words)
    for one in (report, pickle.loads(pickle.dumps(report))):
        assert same(one.to_dict(), theirs), json.dumps(theirs)
        assert repr(one) == command(*words).stdout.rstrip()
        for section in ("observations", "averages", "places", "transitions"):
            assert getattr(one, section).replace({math.nan: None}).to_dict("index") == theirs[section]


@pytest.mark.parametrize("until", [2.5, Fraction(5, 2), Decimal("2.5"), "5/2", numpy.float32(2.5)])
def test_a_time_is_any_kind_of_number(until):
    assert horolog.load("examples/fischer.hl").run(until).time == Fraction(5, 2)


@pytest.mark.parametrize(
    "options",
    [
        {"until": -1},
        {"until": math.inf},
        {"steps": 1.5},
        {"seed": -1},
        {"seed": 2**64},
        {"seed": True},
        {"ndr": "best"},
        {"engine": 3},
        {"record": 3},
        {"monitors": "no"},
    ],
    ids=str,
)
def test_a_wrong_option_is_named(options):
    ((name, value),) = options.items()
    with pytest.raises(horolog.OptionError, match=f"`{name}` must be .*, not {value!r}$"):
        horolog.load("examples/fischer.hl").run(**{"until": 1} | options)


def test_a_number_with_an_epsilon():
    a, b = horolog.load(text=STRICT).run().state.values()
    assert (a, b) == (5 + eps, 8 + 2 * eps)
    assert (repr(a), repr(-b / 3), float(a)) == ("5+eps", "-8/3-2/3eps", 5.0)
    assert (a.rational, a.epsilon) == (5, 1)
    assert 5 < a < Fraction(5) + Fraction(1, 10**30) < 5.1 < b
    assert a != 5
    assert (b - 2 * a, type(b - 2 * a)) == (-2, Fraction)
    assert {pickle.loads(pickle.dumps(a)), 10 - (5 - eps)} == {a}
    with pytest.raises(TypeError):
        a + 0.5


def test_a_fault_is_raised_with_its_report(command_json, tmp_path):
    (path := tmp_path / "faulty.hl").write_text(FAULTY)
    with pytest.raises(horolog.Fault) as raised:
        horolog.load(path).run()
    for fault in (raised.value, pickle.loads(pickle.dumps(raised.value))):
        assert (fault.line, fault.report.fault, fault.report.time) == (3, "division", 2)
        assert fault.report.to_dict()["fault"] == command_json("run", path)["fault"]


def test_a_violation_is_part_of_the_report():
    report = horolog.load(text="var x: Int = 0\nmain loop x := x + 1 after 1/3\ninvariant Small: x < 4").run(10)
    assert (report.end, report.violated, report.verdicts) == ("violation", True, {"Small": "violated"})
    assert report.requirements.loc["Small", "witness"] == {"t": Fraction(4, 3)}
    assert report.diagnostics[0].line == 3


def test_threads_share_a_model():
    model = horolog.load("examples/call-centre.hl")
    with ThreadPoolExecutor(4) as pool:
        reports = list(pool.map(lambda run: model.run(200, run=run).to_dict(), range(12)))
    assert reports == [model.run(200, run=run).to_dict() for run in range(12)]
    assert reports[0] != reports[1]


def test_a_run_is_replayed_and_resumed_with_its_parameters(tmp_path):
    model = horolog.load("examples/call-centre.hl")
    busy = model.with_params(Calls=3)
    first = busy.run(50, seed=4, record=tmp_path / "replay", checkpoint=tmp_path / "saved", trace=True)
    again = model.replay(tmp_path / "replay", trace=True)
    assert again.to_dict() == first.to_dict()
    assert again.trace().equals(first.trace())
    assert model.resume(tmp_path / "saved", until=90).to_dict() == busy.run(90, seed=4).to_dict()


def test_an_exploration_is_the_commands(command_json, tmp_path):
    model = horolog.load("examples/fischer.hl")
    assert model.explore().all_hold
    found = model.with_params(Wait=2).explore(symmetry=False, counterexample=tmp_path / "replay")
    theirs = command_json("explore", "examples/fischer.hl", "--set", "Wait=2", "--no-symmetry")
    for one in (found, pickle.loads(pickle.dumps(found))):
        for part in ("complete", "end", "method", "states", "edges", "symmetry", "deadlock"):
            assert getattr(one, part) == theirs[part]
        assert one.verdicts == one.counterexample.report.verdicts == {"Mutex": "violated"}
        steps = [[Fraction(s["time"]), s["who"], s["where"], *s["what"]] for s in theirs["counterexample"]["steps"]]
        assert one.counterexample.steps.to_numpy().tolist() == steps
    assert model.replay(tmp_path / "replay").violated


def test_bounds_are_exact():
    found = horolog.load(
        text="main { wait [1/3, 2]; observe early := CT; wait [0, inf]; observe late := CT }"
    ).explore()
    assert found.bounds.loc["early"].tolist() == [Fraction(1, 3), 2]
    assert found.bounds.loc["late", "max"] == math.inf
