"""Times the Python package beside the command, beside files, and beside SimPy. `benches/README.md` says how."""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import horolog
import numpy
import pandas
import simpy_mm1

MODEL = Path(__file__).with_name("mm1.hl")
ROUNDS = 5


def race(work: float, unit: str, entrants: dict[str, Callable[[], object]]) -> None:
    """Prints the best rate of each, from interleaved rounds, and its ratio to the first one's."""
    best = dict.fromkeys(entrants, math.inf)
    for _ in range(ROUNDS):
        for name, entrant in entrants.items():
            start = time.perf_counter()
            entrant()
            best[name] = min(best[name], time.perf_counter() - start)
    first = next(iter(best.values()))
    for name, seconds in best.items():
        each = f"{seconds / work * 1e6:,.2f} µs each"
        print(f"  {name:44}{work / seconds:14,.0f} {unit}/s {each:>18}{first / seconds:9.3f}")


def batches(command: Path) -> None:
    def compare(runs: int, until: int) -> None:
        print(f"A batch of {runs:,} runs to time {until:,}, on all cores")
        words = ["batch", str(MODEL), f"--runs={runs}", f"--until={until}", "--json"]

        def printed(*program: str | Path) -> object:
            return json.loads(subprocess.run([*program, *words], capture_output=True, check=True).stdout)

        assert printed(command) == horolog.load(MODEL).batch(until, runs=runs).to_dict()
        entrants: dict[str, Callable[[], object]] = {
            "the native command": lambda: printed(command),
            "load, batch and a DataFrame": lambda: horolog.load(MODEL).batch(until, runs=runs).points,
            "the wheel's command": lambda: printed(sys.executable, "-m", "horolog"),
        }
        race(runs, "runs", entrants)

    compare(1_000_000, 60)
    compare(600, 100_000)


def calls(_: Path) -> None:
    print("A call on a loaded model, of about 16 events")
    model, count = horolog.load(MODEL), 5000

    def each(read: Callable[[horolog.Report], object]) -> Callable[[], object]:
        return lambda: sum(read(model.run(10, run=run)) is None for run in range(count))

    entrants = {
        "run": each(lambda report: report),
        "run and to_dict": each(lambda report: report.to_dict()),
        "run and a DataFrame": each(lambda report: report.observations),
    }
    race(count, "calls", entrants)


def traces(_: Path) -> None:
    model, until = horolog.load(MODEL), 2_000_000
    rows = len(model.run(until, trace=True).trace())
    print(f"A run and its trace of {rows:,} rows, as a DataFrame")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "trace.csv"
        entrants: dict[str, Callable[[], object]] = {
            "through a CSV file": lambda: (model.run(until, trace=path), pandas.read_csv(path)),
            "in memory": lambda: model.run(until, trace=True).trace(),
            "the run without a trace": lambda: model.run(until),
        }
        race(rows, "rows", entrants)


def inputs(_: Path) -> None:
    rows, dice = 1_000_000, numpy.random.default_rng(0)
    print(f"Checking a DataFrame of {rows:,} rows: a date, a Bool and a Float")
    model = horolog.load(text="external on: Bool\nexternal load: Float\ninvariant Low: on implies load < 1")
    times = pandas.date_range("2025-01-01", periods=rows, freq="250ms")
    frame = pandas.DataFrame({"time": times, "on": dice.random(rows) < 0.5, "load": dice.random(rows)})
    assert model.with_inputs(frame).run().time * 4 == rows - 1
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"

        def through_a_file() -> object:
            frame.to_csv(path, index=False)
            return model.with_inputs(path).run()

        entrants: dict[str, Callable[[], object]] = {
            "through a CSV file": through_a_file,
            "in memory": lambda: model.with_inputs(frame).run(),
            "from a file that is there already": lambda: model.with_inputs(path).run(),
        }
        race(rows, "rows", entrants)


def simpy(_: Path) -> None:
    loads, runs, until = (0.5, 0.7, 0.9), 20, 10_000
    print(f"M/M/1 at the loads {loads}, with {runs} runs to time {until:,} at each")

    def theirs() -> list[float]:
        return [statistics.fmean(simpy_mm1.run(load, until, run) for run in range(runs)) for load in loads]

    def ours(jobs: int | None) -> list[float]:
        points = horolog.load(MODEL).batch(until, runs=runs, vary={"Load": loads}, jobs=jobs).points
        return list(points["sojourn.mean"])

    for load, *means in zip(loads, theirs(), ours(None), strict=True):
        assert all(math.isclose(mean, 1 / (1 - load), rel_tol=0.15) for mean in means), (load, means)
    entrants: dict[str, Callable[[], object]] = {
        "SimPy": theirs,
        "Horolog on one core, with compiling": lambda: ours(1),
        "Horolog on all cores, with compiling": lambda: ours(None),
    }
    race(sum(loads) * runs * until, "jobs", entrants)


def main() -> None:
    sections = {section.__name__: section for section in (batches, calls, traces, inputs, simpy)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"some of {', '.join(sections)}; all by default")
    parser.add_argument("--command", type=Path, default=Path(__file__).parents[2] / "target/release/horolog")
    arguments = parser.parse_args()
    for name in arguments.sections or sections:
        sections[name](arguments.command)


if __name__ == "__main__":
    main()
