"""Batches say what the command does."""

import itertools
import pickle
from fractions import Fraction

import horolog
import numpy
import pandas
import pytest

QUEUE = """
    param Load = 0.5
    param Strict = false
    token Job { born: Time }
    queue line: Job
    transition arrive: T () -> (line) { delay exponential(rate: Load); do out.born := CT }
    transition serve: T (line) -> () { delay exponential(rate: 1); do observe sojourn := CT - in.born }
    invariant Short: length(line) < (if Strict then 4 else 1000)
    experiment Loads { vary Load in {0.3, 0.6}; runs 7; until 20; seed 5 }
"""
FAULTY = "param Most = 9\nvar x: Real\nmain choose n in 0..Most do x := 1 / n"


@pytest.fixture
def path(tmp_path):
    (tmp_path / "queue.hl").write_text(QUEUE)
    return tmp_path / "queue.hl"


def same_as_file(frame, path):
    theirs = pandas.read_csv(path, dtype=str)
    theirs = theirs.apply(lambda cells: cells if frame[cells.name].dtype == "category" else cells.map(float))
    pandas.testing.assert_frame_equal(frame, theirs, check_exact=True, check_dtype=False, check_categorical=False)


def test_a_batch_is_the_commands(path, command, command_json, tmp_path):
    vary = {"Load": numpy.array([0.25, 0.5]), "Strict": [False, True]}
    batch = horolog.load(path).batch(50, runs=40, warmup=5, seed=3, vary=vary, each_run=True)
    words = ["batch", path, "--until", 50, "--runs", 40, "--warmup", 5, "--seed", 3]
    words += ["--vary", "Load=0.25,0.5", "--vary", "Strict=false,true"]
    theirs = command_json(*words, "--out", tmp_path / "points.csv")
    text = command(*words, "--out", tmp_path / "runs.csv", "--each-run").stdout
    for one in (batch, pickle.loads(pickle.dumps(batch))):
        assert (one.to_dict(), repr(one), one.violated) == (theirs, text.rstrip(), True)
        same_as_file(one.points, tmp_path / "points.csv")
        same_as_file(one.runs, tmp_path / "runs.csv")


def test_the_forms_of_varied_values(path):
    model = horolog.load(path)
    forms = ["0.3..0.6:0.3", [0.3, "0.6"], (Fraction(n, 10) for n in (3, 6))]
    for values in forms:
        points = model.batch(20, runs=7, seed=5, vary={"Load": values}).points
        assert points.equals(model.batch(experiment="Loads").points)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"vary": {"Load": []}}, "at least one value"),
        ({"vary": {"Load": "2..1"}}, "never comes to its end"),
        ({"vary": {"Load": itertools.repeat("1")}}, "at most 1000000 points"),
        ({"vary": {"Laod": [1]}}, "Load"),
        ({"experiment": "Laods"}, "Loads"),
        ({"precision": 0}, "`precision` must be"),
        ({"shard": "3/2"}, "`shard` must be"),
        ({"jobs": 0}, "`jobs` must be"),
        ({"runs": 0}, "run"),
    ],
)
def test_a_wrong_option_is_named(path, options, words):
    with pytest.raises(horolog.Error, match=words):
        horolog.load(path).batch(1, **options)


def test_stopping_by_precision(path):
    model = horolog.load(path)
    (point,) = model.batch(50, precision={"sojourn": "2%"}).points.to_dict("records")
    assert point["runs"] > 100
    assert point["sojourn.mean.high"] - point["sojourn.mean"] <= 0.02 * point["sojourn.mean"]
    with pytest.warns(horolog.ModelWarning, match="`max_runs` came before the precision"):
        model.batch(50, precision=1e-9, max_runs=200)


def test_a_run_of_a_batch_is_repeated(path):
    batch = horolog.load(path).batch(experiment="Loads", vary={"Strict": [True]}, runs=30, each_run=True)
    first = batch.points["Short.first_run"][1]
    report = batch.repeat(first, point=1, trace=True)
    assert report.verdicts == {"Short": "violated"}
    assert report.steps == batch.runs["steps"][30 + first]
    assert report.trace()["line"].iloc[-1] == 4
    with pytest.raises(horolog.OptionError, match="no point 2"):
        batch.repeat(0, point=2)


def test_faults_are_counted_and_warned_of():
    with pytest.warns(horolog.ModelWarning, match="runs ended in a fault") as given:
        batch = horolog.load(text=FAULTY).batch(vary={"Most": [9, 1]})
    faults = batch.points["faults"]
    assert 0 < faults[0] < faults[1] < 100
    assert given[0].filename == __file__
    assert given[0].message.message.startswith(f"{faults.sum()} of 200 runs")
    with pytest.raises(horolog.Fault, match="zero"):
        eval(given[0].message.help.removeprefix("to see it: "))


def test_shards_are_merged(path, tmp_path):
    model, shards = horolog.load(path), [tmp_path / f"{number}.shard" for number in (1, 2, 3)]
    for number, shard in enumerate(shards, 1):
        model.batch(experiment="Loads", runs=50, shard=f"{number}/3", out=shard)
    assert horolog.merge(*shards).to_dict() == model.batch(experiment="Loads", runs=50).to_dict()
    with pytest.raises(horolog.FileError, match="missing: 3/3"):
        horolog.merge(*shards[:2])


def test_progress_is_told_and_its_exception_leaves_a_checkpoint(path, tmp_path):
    def stop(done, needed):
        if done:
            raise KeyboardInterrupt

    model, told = horolog.load(path), []
    with pytest.raises(KeyboardInterrupt):
        model.batch(10, runs=10**12, checkpoint=tmp_path / "work", progress=stop)
    with pytest.warns(horolog.ModelWarning, match="the batch goes on") as given, pytest.raises(ZeroDivisionError):
        model.batch(
            10, runs=10**12, checkpoint=tmp_path / "work", progress=lambda *counts: told.append(counts) or 1 / 0
        )
    assert given[0].filename == __file__
    assert told[0][0] > 0
    assert told[0][1] == 10**12
    model.batch(10, runs=5, progress=lambda *counts: told.append(counts))
    assert told[-1] == (5, 5)
