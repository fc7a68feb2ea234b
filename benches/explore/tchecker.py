"""Prints the twin of a workload as timed automata in TChecker's format: tchecker.py MODEL N

The first line names the labels of the bad states.
"""

import sys
from collections.abc import Callable, Iterator

# From, to, event, guard and effect.
Edge = tuple[str, str, str, str, str]
Locations = dict[str, dict[str, str]]

WRITE, WAIT = 2, 3
LAMBDA, SIGMA, JAM = 808, 26, 26


def attributes(**parts: str | None) -> str:
    return "{" + " : ".join(f"{name}:{value}" for name, value in parts.items() if value is not None) + "}"


def process(name: str, clock: str, locations: Locations, edges: list[Edge]) -> Iterator[str]:
    """The first location is the initial one."""
    yield f"process:{name}"
    yield f"clock:1:{clock}"
    for index, (location, parts) in enumerate(locations.items()):
        yield f"location:{name}:{location}" + attributes(initial=None if index else "", **parts)
    for source, target, event, guard, effect in edges:
        yield f"edge:{name}:{source}:{target}:{event}" + attributes(provided=guard or None, do=effect or None)


def header(name: str, labels: str, events: list[str]) -> list[str]:
    return [f"# labels {labels}", f"system:{name}", *(f"event:{event}" for event in ["tau", *events])]


def fischer(n: int) -> Iterator[str]:
    yield from header("fischer", "cs1,cs2", [])
    yield f"int:1:0:{n}:0:id"
    for p in range(1, n + 1):
        x = f"x{p}"
        locations = {"idle": {}, "write": {"invariant": f"{x}<={WRITE}"}, "wait": {}, "cs": {"labels": f"cs{p}"}}
        edges = [
            ("idle", "write", "tau", "id==0", f"{x}=0"),
            ("write", "wait", "tau", "", f"{x}=0;id={p}"),
            ("wait", "cs", "tau", f"{x}>={WAIT}&&id=={p}", ""),
            ("wait", "idle", "tau", f"{x}>={WAIT}&&id!={p}", ""),
            ("cs", "idle", "tau", "", "id=0"),
        ]
        yield from process(f"P{p}", x, locations, edges)


def csma(n: int) -> Iterator[str]:
    yield from header("csma", "late", ["begin", "busy", "end", "jam"])
    locations = {"idle": {}, "active": {}, "collided": {"invariant": f"y<={JAM}"}, "late": {"labels": "late"}}
    edges = [
        ("idle", "active", "begin", "", "y=0"),
        ("active", "collided", "begin", f"y<{SIGMA}", "y=0"),
        ("active", "active", "busy", f"y>={SIGMA}", ""),
        ("collided", "collided", "busy", "", ""),
        ("active", "idle", "end", "", ""),
        ("collided", "idle", "jam", "", ""),
    ]
    yield from process("Bus", "y", locations, edges)
    yield "event:overdue"
    yield "edge:Bus:collided:late:overdue{}"
    for s in range(1, n + 1):
        x = f"x{s}"
        locations = {"quiet": {}, "send": {"invariant": f"{x}<={LAMBDA}"}, "retry": {"invariant": f"{x}<={2 * SIGMA}"}}
        edges = [
            (source, target, event, "", f"{x}=0")
            for source in ("quiet", "retry")
            for target, event in (("send", "begin"), ("retry", "busy"))
        ]
        edges += [
            ("send", "quiet", "end", f"{x}>={LAMBDA}", ""),
            ("send", "retry", "jam", "", f"{x}=0"),
            ("send", "send", "overdue", f"{x}>={2 * SIGMA}", ""),
        ]
        yield from process(f"S{s}", x, locations, edges)
        yield from (f"sync:Bus@{event}:S{s}@{event}" for event in ("begin", "busy", "end", "overdue"))
    yield "sync:Bus@jam:" + ":".join(f"S{s}@jam?" for s in range(1, n + 1))


MODELS: dict[str, Callable[[int], Iterator[str]]] = {"fischer": fischer, "csma": csma}

if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in MODELS:
        sys.exit(__doc__)
    print("\n".join(MODELS[sys.argv[1]](int(sys.argv[2]))))
