"""Nets from the Model Checking Contest and from editors have their published state spaces."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("HOROLOG_PNML", Path(__file__).resolve().parents[3] / "shared" / "pnml"))

if not FOLDER.is_dir():
    pytest.skip(f"there is no folder of nets at {FOLDER}; name one in HOROLOG_PNML", allow_module_level=True)

ROWS = list(csv.DictReader((FOLDER / "expected.tsv").read_text(encoding="utf-8").splitlines(), delimiter="\t"))


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_states_edges_and_deadlock(row):
    command = [os.environ["HOROLOG"], "explore", FOLDER / row["file"], "--no-reduce", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1), done.stderr
    found = json.loads(done.stdout)
    expected = {key: json.loads(row[key]) for key in ("states", "edges", "deadlock")}
    assert {key: found[key] for key in expected} == expected
