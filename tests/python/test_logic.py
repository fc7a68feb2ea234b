"""Monitors, the general procedure and z3 agree on generated runs and properties.

Each seed makes one run and five properties. `LOGIC_SEEDS=0..2000` picks other seeds, and `pytest -s` shows a tally.
"""

import json
import os
import subprocess
from collections import Counter
from random import Random

import pytest
from logic.formulas import Formulas
from logic.oracle import Oracle, Undecided, exact
from logic.runs import Run

SEEDS = range(*map(int, os.environ.get("LOGIC_SEEDS", "0..60").split("..")))
PROPERTIES_A_RUN = 5
# Only a hang comes near this many seconds.
PATIENCE = 60
EXIT_STATUS = {"holds": 0, "pending": 0, "violated": 1, "fault": 3}


@pytest.fixture(scope="module")
def tally():
    counts = Counter()
    yield counts
    print("", *(f"{count:6} {kind}" for kind, count in sorted(counts.items())), sep="\n")
    undecided = sum(count for kind, count in counts.items() if "undecided" in kind)
    assert undecided <= 1 + len(SEEDS) * PROPERTIES_A_RUN // 50, "too few formulas are decided"


class Model:
    """A run with some properties, by name."""

    def __init__(self, path, run, properties):
        self.path, self.run = path, run
        path.write_text(run.text() + "".join(f"property {name}: {formula}\n" for name, formula in properties.items()))

    def horolog(self, *words):
        command = [os.environ["HOROLOG"], *words, self.path, "--json"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
        assert done.returncode in EXIT_STATUS.values(), done.stderr
        return json.loads(done.stdout), done

    def methods(self):
        return self.horolog("check")[0]["properties"]

    def outcome(self, *options):
        """The report, and each property's verdict, with those told apart that are pending for want of a value."""
        report, done = self.horolog("run", "--engine", "vm", *self.run.options, *options)
        troubles = {"has no value": "fault", "cannot be decided": "undecided"}
        verdicts = {
            name: next((kind for text, kind in troubles.items() if f"`{name}` {text}" in done.stderr), one["verdict"])
            for name, one in report["requirements"].items()
        }
        assert done.returncode == max(EXIT_STATUS.get(verdict, 0) for verdict in verdicts.values()), done.stderr
        return report, verdicts


def check_monitored(model, name, oracle):
    report, verdicts = model.outcome()
    known = model.run.known
    if oracle.must_stop():
        ends_anyway = report["end"] == model.run.end and model.run.end in ("halt", "steps")
        assert ends_anyway or report["end"] in ("violation", "fault"), "the monitor does not stop the run"
        known = oracle.known_at_stop(exact(report["time"]))
    else:
        assert report["end"] in (model.run.end, "fault"), "the monitor stops the run"
    oracle.check(verdicts[name], report["requirements"][name], known)


@pytest.mark.parametrize("seed", SEEDS)
def test_monitors_the_general_procedure_and_z3_agree(seed, tally, tmp_path):
    random = Random(seed)
    run = Run(random)
    formulas = Formulas(random, run)
    properties = {f"P{position}": formulas.property() for position in range(PROPERTIES_A_RUN)}
    together = Model(tmp_path / "all.hl", run, properties)
    methods, (report, verdicts) = together.methods(), together.outcome("--no-monitors")
    assert report["end"] in (run.end, "fault")
    failures = []
    for name, formula in properties.items():
        oracle, verdict = Oracle(run, formula), verdicts[name]
        alone = Model(tmp_path / f"{name}.hl", run, {name: formula})
        try:
            if verdict != "undecided":
                oracle.check(verdict, report["requirements"][name], run.known)
                if methods[name] != "history":
                    check_monitored(alone, name, oracle)
        except Undecided:
            verdict = "undecided by z3"
        except AssertionError as error:
            failures.append(f"{error}: run {alone.path} {' '.join(run.options)}\n{methods[name]}: {formula}")
        tally[f"{methods[name]} {verdict}"] += 1
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)
