"""Prints the Promela twin of a workload: promela.py MODEL N"""

import sys
from collections.abc import Callable

Transition = tuple[list[str], list[str]]


def net(declarations: list[str], transitions: list[Transition], take: str, give: str) -> str:
    """One process with one d_step a transition, so that SPIN stores no state in between.

    The `end` label stops a deadlock from ending the search.
    """
    steps = []
    for inputs, outputs in transitions:
        effect = [place + take for place in inputs] + [place + give for place in outputs]
        steps.append(f"  :: d_step {{ {' && '.join(inputs)} -> {'; '.join(effect)} }}")
    return "\n".join([*declarations, "active proctype model() {", "end: do", *steps, "  od", "}"])


def philosophers(n: int) -> str:
    """In scalar bits, which SPIN packs. It would give each element of an array a byte."""
    kinds = {"think": 1, "fork": 1, "left": 0, "right": 0, "eat": 0}
    transitions: list[Transition] = []
    for i in range(n):
        think, fork, left, right, eat = (f"{kind}_{i}" for kind in kinds)
        other = f"fork_{(i + 1) % n}"
        transitions += [
            ([think, fork], [left]),
            ([think, other], [right]),
            ([left, other], [eat]),
            ([right, fork], [eat]),
            ([eat], [think, fork, other]),
        ]
    declarations = [f"bit {kind}_{i} = {start};" for i in range(n) for kind, start in kinds.items()]
    return net(declarations, transitions, " = 0", " = 1")


def kanban(n: int) -> str:
    transitions = [
        (["card[0]"], ["work[0]"]),
        (["done[3]"], ["card[3]"]),
        (["done[0]", "card[1]", "card[2]"], ["card[0]", "work[1]", "work[2]"]),
        (["done[1]", "done[2]", "card[3]"], ["card[1]", "card[2]", "work[3]"]),
    ]
    for cell in range(4):
        work, back, done = f"work[{cell}]", f"back[{cell}]", f"done[{cell}]"
        transitions += [([work], [back]), ([back], [work]), ([work], [done])]
    return net([f"byte card[4] = {n};", "byte work[4], back[4], done[4];"], transitions, "--", "++")


MODELS: dict[str, Callable[[int], str]] = {"philosophers": philosophers, "kanban": kanban}

if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in MODELS:
        sys.exit(__doc__)
    print(MODELS[sys.argv[1]](int(sys.argv[2])))
