"""Checks the properties of log.hl with Reelay, and prints its speed and its verdicts as JSON.

Usage: reelay_driver.py LOG.csv SLACK...
"""

import csv
import json
import sys
import time
from collections.abc import Iterable

import reelay

Row = dict[str, int]
ROUNDS = 3


def patterns(slack: int) -> dict[str, str]:
    return {
        "Caused": f"{{grant}} implies once[1:{20 - slack}] {{request}}",
        "Spaced": f"{{grant}} implies historically[1:{3 + slack}] (not {{grant}})",
        "Unbroken": f"{{busy}} implies ((not {{grant}}) since[0:{19 - slack}] {{request}})",
        "Loaded": f"{{load > 90}} implies once[0:{5 - slack}] {{busy}}",
    }


def read_changes(path: str) -> list[Row]:
    """Each row's changed cells alone, which Reelay takes faster than whole rows."""
    rows: list[Row] = []
    state: Row = {}
    with open(path, newline="") as file:
        for cells in csv.DictReader(file):
            del cells["time"]
            values = {name: int(cell) if name == "load" else cell == "1" for name, cell in cells.items()}
            rows.append({name: value for name, value in values.items() if state.get(name) != value})
            state = values
    return rows


def first_violation(pattern: str, rows: Iterable[Row]) -> int | None:
    monitor = reelay.discrete_timed_monitor(pattern=pattern, condense=True)
    # A condensing monitor answers only when its verdict changes, so this loop runs no Python for other rows.
    for verdict in filter(None, map(monitor.update, rows)):
        if not verdict["value"]:
            return int(verdict["time"])
    return None


def cpu_seconds(rows: list[Row]) -> float:
    """One monitor for all the properties, so that a row costs one call."""
    pattern = " and ".join(f"({one})" for one in patterns(0).values())
    start = time.process_time()
    violation = first_violation(pattern, rows)
    seconds = time.process_time() - start
    if violation is not None:
        sys.exit(f"the properties fail at time {violation}")
    return seconds


def main() -> None:
    rows = read_changes(sys.argv[1])
    violations = {
        slack: {name: first_violation(pattern, rows) for name, pattern in patterns(int(slack)).items()}
        for slack in sys.argv[2:]
    }
    print(json.dumps({"seconds": min(cpu_seconds(rows) for _ in range(ROUNDS)), "violations": violations}))


if __name__ == "__main__":
    main()
