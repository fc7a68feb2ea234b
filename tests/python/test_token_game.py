"""Runs of random PNML nets follow the firing rule, which is stated here apart from the translation."""

import json
import os
import random
import subprocess
from collections import Counter, defaultdict

import pytest

PLACES, TRANSITIONS, STEPS = "abcd", "tuvwxy", 400


class Net:
    def __init__(self, dice):
        self.capacity = {place: dice.choice([0, 2, 3, 4]) for place in PLACES}
        self.start = {place: dice.randint(0, 2) for place in PLACES}
        levels = dice.choice([[1], [1, 1, 1, 2, 3]])
        self.priority = {transition: dice.choice(levels) for transition in TRANSITIONS}
        kinds = ["take"] * 4 + ["give"] * 5 + ["read", "inhibitor", "reset"]
        self.arcs = {
            transition: [
                (dice.choice(kinds), dice.choice(PLACES), dice.randint(1, 2)) for _ in range(dice.randint(1, 4))
            ]
            for transition in TRANSITIONS
        }

    def pnml(self):
        parts = [f'<place id="{p}" initialMarking="{self.start[p]}" capacity="{self.capacity[p]}"/>' for p in PLACES]
        for transition, arcs in self.arcs.items():
            parts.append(f'<transition id="{transition}" priority="{self.priority[transition]}"/>')
            for kind, place, weight in arcs:
                source, target = (transition, place) if kind == "give" else (place, transition)
                word = "normal" if kind in ("take", "give") else kind
                parts.append(f'<arc source="{source}" target="{target}" type="{word}" inscription="{weight}"/>')
        return f"<pnml><net>{''.join(parts)}</net></pnml>"

    def fire(self, marking, transition):
        """The next marking, or None if the transition is not enabled."""
        after = dict(marking)
        for place in PLACES:
            weights = defaultdict(list)
            for kind, end, weight in self.arcs[transition]:
                weights[kind] += [weight] * (end == place)
            tokens, taken = marking[place], sum(weights["take"])
            after[place] = (0 if weights["reset"] else tokens - taken) + sum(weights["give"])
            inhibited = any(tokens >= weight for weight in weights["inhibitor"])
            if inhibited or tokens < max([taken, *weights["read"]]) or 0 < self.capacity[place] < after[place]:
                return None
        return after

    def successors(self, marking):
        enabled = {transition: after for transition in TRANSITIONS if (after := self.fire(marking, transition))}
        highest = max(map(self.priority.get, enabled), default=0)
        return {transition: after for transition, after in enabled.items() if self.priority[transition] == highest}


@pytest.mark.parametrize("seed", range(100))
def test_a_run_fires_what_is_enabled(seed, tmp_path):
    net, file, trace = Net(random.Random(seed)), tmp_path / "net.pnml", tmp_path / "trace.jsonl"
    file.write_text(net.pnml())
    command = [os.environ["HOROLOG"], "run", file, "--steps", str(STEPS), "--trace", trace, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    marking, choices = net.start, defaultdict(Counter)
    for event in map(json.loads, trace.read_text().splitlines()):
        if event["event"] == "fire":
            successors = net.successors(marking)
            assert event["name"] in successors
            choices[frozenset(successors)][event["name"]] += 1
            marking = successors[event["name"]]
    report = json.loads(done.stdout)
    assert {place: found["tokens"] for place, found in report["places"].items()} == marking
    assert report["steps"] == STEPS or not net.successors(marking)
    starved = [enabled for enabled, fired in choices.items() if fired.total() > 100 and set(fired) != enabled]
    assert not starved
