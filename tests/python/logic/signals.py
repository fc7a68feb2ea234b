"""Works out how an expression that speaks of one instant changes over a run."""

import math
import operator
from bisect import bisect_right
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from .runs import EPSILON
from .syntax import FINITE_SORTS

RELATIONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Fault(Exception):
    """An expression has no value. The class itself stands in a signal where that is so."""


class Line(NamedTuple):
    """A number that is `offset + slope * CT`."""

    offset: Fraction
    slope: Fraction = 0

    def plus(self, other):
        return Line(self.offset + other.offset, self.slope + other.slope)

    def times(self, factor):
        return Line(self.offset * factor, self.slope * factor)


def instances(binders, bound):
    names = [name for name, _ in binders]
    for values in product(*(FINITE_SORTS[sort] for _, sort in binders)):
        yield bound | dict(zip(names, values, strict=True))


class Instant:
    """Evaluates at one time, and notes the later ones at which the clock alone may change the outcome."""

    def __init__(self, state, now, discrete):
        self.state, self.now, self.discrete, self.turns = state, now, discrete, []

    def gap(self, a, b, at_once):
        """The difference of two numbers. Where it is 0, it is another an instant later, which counts `at_once`."""
        offset, slope = a.plus(b.times(-1))
        root = Fraction(-offset, slope) if slope else -1
        if root > self.now:
            self.turns.append(math.ceil(root) if self.discrete else root)
        elif root == self.now and at_once:
            self.turns.append(root + (1 if self.discrete else EPSILON))
        return offset + slope * (self.now or 0), slope

    def extreme(self, op, numbers):
        best = numbers[0]
        for number in numbers[1:]:
            best = number if (self.gap(number, best, at_once=False) < (0, 0)) == (op == "min") else best
        return best

    def number(self, node, bound):
        value = self.value(node, bound)
        if value is None:
            raise Fault
        return value

    def value(self, node, bound):
        """A `bool`, a `Line`, or `None` for `undef`."""
        op, args = node.op, node.args
        if node.binders:
            return self.fold(op, (self.number(args[0], inner) for inner in instances(node.binders, bound)))
        match op:
            case "constant" | "mode":
                return lifted(node.detail)
            case "name":
                return lifted(bound[node.detail])
            case "CT":
                return Line(0, 1) if self.now >= 0 else Line(0)
            case "@":
                return self.value(args[0], bound)
            case "var":
                location = (node.detail, *(self.number(arg, bound).offset for arg in args))
                if location not in self.state:
                    raise Fault
                return lifted(self.state[location])
            case "not":
                return not self.value(args[0], bound)
            case "and":
                return self.value(args[0], bound) and self.value(args[1], bound)
            case "or":
                return self.value(args[0], bound) or self.value(args[1], bound)
            case "implies":
                return not self.value(args[0], bound) or self.value(args[1], bound)
            case "if":
                return self.value(args[1] if self.value(args[0], bound) else args[2], bound)
        if op in RELATIONS:
            a, b = ((self.value if op in ("=", "!=") else self.number)(arg, bound) for arg in args)
            if isinstance(a, Line) and isinstance(b, Line):
                a, b = self.gap(a, b, at_once=True)[0], 0
            return RELATIONS[op](a, b)
        return self.arithmetic(op, [self.number(arg, bound) for arg in args])

    def arithmetic(self, op, numbers):
        a, b = numbers[0], numbers[-1]
        match op:
            case "+":
                return a.plus(b)
            case "-":
                return a.plus(b.times(-1))
            case "*":
                return b.times(a.offset)
            case "abs":
                return self.extreme("max", [a, a.times(-1)])
        return self.extreme(op, numbers)

    def fold(self, op, items):
        match op:
            case "forall":
                return all(items)
            case "exists":
                return any(items)
            case "count":
                return Line(sum(items))
            case "sum":
                return Line(*map(sum, zip(*items, strict=True)))
        return self.extreme(op, list(items))


def lifted(value):
    return value if value is None or isinstance(value, bool) else Line(value)


def signal(run, node, bound):
    """The changes, as pairs of a time and a value. The first has a negative time, and stands for all before 0."""
    times = [time for time, _ in run.states]
    changes, now = [], -1
    while now is not None:
        following = bisect_right(times, now)
        instant = Instant(run.states[following - 1][1] if following else run.initial, now, run.discrete)
        try:
            value = instant.value(node, bound)
        except Fault:
            value = Fault
        if not changes or changes[-1][1] != value:
            changes.append((now, value))
        now = min(instant.turns + times[following : following + 1], default=None)
    return changes
