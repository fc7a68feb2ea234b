"""States in SMT-LIB that a formula is true, or false, of the known part of a run.

A comparison may have no truth value: it reads the future, or it would fault. A `Leaning` says whether such a one
counts for the claim. One that reads in a hole, less than ε before a change, counts against a quantifier that wants
some instant, and for one that wants all.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from .runs import EPSILON, INTEGERS, epsilons
from .signals import Fault, Line, instances, signal
from .syntax import COMPARISONS, CONNECTIVES, FINITE_SORTS, QUANTIFIERS, Node, apply, var


class Leaning(NamedTuple):
    future: bool
    fault: bool


SURELY, OR_FAULT, POSSIBLY = Leaning(False, False), Leaning(False, True), Leaning(True, True)


def joined(op, neutral, parts):
    parts = [part for part in dict.fromkeys(parts) if part != neutral]
    if negation(neutral) in parts:
        return negation(neutral)
    return f"({op} {' '.join(parts)})" if len(parts) > 1 else next(iter(parts), neutral)


def both(*parts):
    return joined("and", "true", parts)


def either(*parts):
    return joined("or", "false", parts)


def negation(part):
    return {"true": "false", "false": "true"}.get(part, f"(not {part})")


def choice(test, yes, no):
    return yes if test == "true" or yes == no else no if test == "false" else f"(ite {test} {yes} {no})"


def truth(value):
    return "true" if value else "false"


def relation(op, a, b):
    return f"(not (= {a} {b}))" if op == "!=" else f"({op} {a} {b})"


@dataclass(frozen=True)
class Unknown:
    """A bound name that ranges over numbers."""

    depth: int
    universal: bool


@dataclass(frozen=True)
class Value:
    """A term, with the conditions under which it is no number. Each hole comes with the quantifier of its time."""

    text: str
    undef: str = "false"
    fault: str = "false"
    future: str = "false"
    holes: tuple = ()

    def needing(self, *operands):
        """It has no value unless all the operands have one that is not `undef`."""
        return replace(
            self,
            fault=either(self.fault, *(either(one.fault, one.undef) for one in operands)),
            future=either(self.future, *(one.future for one in operands)),
            holes=sum((one.holes for one in operands), self.holes),
        )

    def is_vague(self):
        return either(self.fault, self.future, *(where for _, where in self.holes))


def selected(test, yes, no):
    """An `if`, in which only the branch that is taken need have a value."""
    ways = [both(negation(test.is_vague()), way) for way in (test.text, negation(test.text))]
    pairs = list(zip(ways, (yes, no), strict=True))
    flags = {
        flag: either(*(both(way, getattr(branch, flag)) for way, branch in pairs))
        for flag in ("undef", "fault", "future")
    }
    holes = tuple((binder, both(way, where)) for way, branch in pairs for binder, where in branch.holes)
    return Value(choice(test.text, yes.text, no.text), holes=holes, **flags).needing(test)


def connected(decisive, *truths):
    """An `or` or an `and`. One operand with the decisive truth is enough, even if the other has none."""
    sign = str if decisive else negation
    is_decided = either(*(both(negation(one.is_vague()), sign(one.text)) for one in truths))
    return selected(Value(is_decided), Value(truth(decisive)), Value(truth(not decisive)).needing(*truths))


def sole_instant(node, bound):
    """The time at which all that changes in an expression is read, if that is one time. It is then one signal."""
    inner = {name: sort for part in node.walk() for name, sort in part.binders}
    times, pending = set(), [(node, None)]
    while pending:
        part, time = pending.pop()
        if part.op == "@":
            if part.args[1].names() & inner.keys():
                return None
            pending.append(part.args)
            continue
        if part.op == "name" and isinstance(bound.get(part.detail), Unknown):
            return None
        if part.op in ("var", "CT"):
            times.add(time)
        pending += [(arg, time) for arg in part.args]
    return times.pop() if len(times) == 1 and all(sort in FINITE_SORTS for sort in inner.values()) else None


def prefix(node, positive):
    """The names of the like quantifiers that a formula starts with, whether they are universal, and what follows."""
    binders, universal = [], None
    while True:
        if node.op == "not":
            node, positive = node.args[0], not positive
        elif node.op in QUANTIFIERS and universal in (None, (node.op == "forall") == positive):
            binders, universal, node = [*binders, *node.binders], (node.op == "forall") == positive, node.args[0]
        else:
            return binders, universal, node, positive


def outermost_times(node, numbers, positive=True):
    """The universal times within no other time. `numbers` are all the names that range over numbers."""
    binders, universal, matrix, positive = prefix(node, positive)
    if not binders:
        signs = [positive != (matrix.op == "implies"), positive]
        parts = zip(matrix.args, signs, strict=True) if matrix.op in CONNECTIVES else ()
        return {time for part, sign in parts for time in outermost_times(part, numbers, sign)}
    instants = set()
    for part in matrix.walk():
        reads = any(inner.op == "@" for inner in part.walk())
        if part.op == "@":
            instants |= part.args[1].names()
        elif part.op in COMPARISONS and not reads and len(part.names() & numbers) == 2:
            instants |= part.names()
    times = {
        name
        for name, sort in binders
        if (sort == "Time" and universal) or (sort in ("Time", "Real") and name in instants)
    }
    if times:
        return times if universal else set()
    return outermost_times(matrix, numbers, positive)


class Encoding:
    def __init__(self, run, formula):
        self.run, self.formula, self.signals = run, formula, {}
        self.sort = "Int" if run.discrete else "Real"
        numbers = {name for part in formula.walk() for name, sort in part.binders if sort not in FINITE_SORTS}
        self.outermost = outermost_times(formula, numbers)
        self.known = self.leaning = None

    def number(self, value):
        value = Fraction(value)
        if value < 0:
            return f"(- {self.number(-value)})"
        if value.denominator == 1:
            return str(value) if self.run.discrete else f"{value}.0"
        return f"(/ {value.numerator}.0 {value.denominator}.0)"

    def claim(self, positive, known, leaning):
        """That the formula has this truth. The names that it leads with are free, if some values for them will do."""
        self.known, self.leaning = known, leaning
        binders, universal, matrix, sign = prefix(self.formula, positive)
        if universal is not False or self.formula.op == "not":
            return [], self.holds(self.formula, positive, {})
        numbers = [(name, sort) for name, sort in binders if sort not in FINITE_SORTS]
        finite = [(name, sort) for name, sort in binders if sort in FINITE_SORTS]
        ways = [
            both(*(f"(= {name} {self.number(bound[name])})" for name, _ in finite), self.holds(matrix, sign, bound))
            for bound in instances(finite, {name: Unknown(0, False) for name, _ in numbers})
        ]
        return binders, both(self.domain(numbers), either(*ways))

    def while_known(self, time):
        end, inclusive = self.known.time, self.known.inclusive
        return "true" if end is None else f"({'<=' if inclusive else '<'} {time} {self.number(end)})"

    def domain(self, numbers):
        starts = [f"(>= {name} {self.number(0)})" for name, sort in numbers if sort == "Time"]
        return both(*starts, *(self.while_known(name) for name, _ in numbers if name in self.outermost))

    def holds(self, node, positive, bound):
        op, args = node.op, node.args
        if op == "not":
            return self.holds(args[0], not positive, bound)
        if op in (*CONNECTIVES, *QUANTIFIERS) and not sole_instant(node, bound):
            if op in QUANTIFIERS:
                return self.quantified(node, positive, bound)
            parts = self.holds(args[0], positive != (op == "implies"), bound), self.holds(args[1], positive, bound)
            return (both if (op == "and") == positive else either)(*parts)
        value = self.value(node, bound)
        text = value.text if positive else negation(value.text)
        text = choice(value.future, truth(self.leaning.future), choice(value.fault, truth(self.leaning.fault), text))
        for binder, where in sorted(value.holes, key=lambda hole: -hole[0].depth):
            text = choice(where, truth(binder.universal), text)
        return text

    def quantified(self, node, positive, bound):
        universal = (node.op == "forall") == positive
        numbers = [(name, sort) for name, sort in node.binders if sort not in FINITE_SORTS]
        finite = [(name, sort) for name, sort in node.binders if sort in FINITE_SORTS]
        bound = bound | {name: Unknown(len(bound), universal) for name, _ in numbers}
        each = [self.holds(node.args[0], positive, inner) for inner in instances(finite, bound)]
        if universal:
            body = either(negation(self.domain(numbers)), both(*each))
        else:
            body = both(self.domain(numbers), either(*each))
        declared = " ".join(f"({name} {self.sort})" for name, _ in numbers)
        return f"({'forall' if universal else 'exists'} ({declared}) {body})" if numbers else body

    def value(self, node, bound):
        op, args = node.op, node.args
        if time := sole_instant(node, bound):
            return self.read(node, time, bound)
        if op == "not":
            inner = self.value(args[0], bound)
            return replace(inner, text=negation(inner.text))
        if op in ("and", "or"):
            return connected(op == "or", *(self.value(arg, bound) for arg in args))
        if node.binders:
            items = [self.value(args[0], inner) for inner in instances(node.binders, bound)]
            if op == "count":
                items = [selected(item, Value(self.number(1)), Value(self.number(0))) for item in items]
            return self.arithmetic(op if op in ("min", "max") else "+", items)
        match op:
            case "constant" | "mode":
                return Value(self.number(node.detail or 0), undef=truth(node.detail is None))
            case "name":
                return Value(
                    node.detail if isinstance(bound[node.detail], Unknown) else self.number(bound[node.detail])
                )
            case "if":
                return selected(*(self.value(arg, bound) for arg in args))
            case "@":
                family, time = args
                return self.by_cases(family.args[0], bound, lambda at: self.member(family.detail, at, time, bound))
            case "*" if args[0].op != "constant":
                return self.by_cases(args[0], bound, lambda factor: self.value(apply("*", factor, args[1]), bound))
        values = [self.value(arg, bound) for arg in args]
        if op in ("=", "!="):
            a, b = values
            same = choice(either(a.undef, b.undef), both(a.undef, b.undef), f"(= {a.text} {b.text})")
            return Value(same if op == "=" else negation(same)).needing(*(replace(v, undef="false") for v in values))
        return self.arithmetic(op, values)

    def arithmetic(self, op, values):
        texts = [value.text for value in values]
        if op == "abs":
            op, texts = "max", [texts[0], f"(- {texts[0]})"]
        text = texts[0]
        for other in texts[1:]:
            keeps = {"min": "<=", "max": ">="}.get(op)
            text = f"(ite ({keeps} {text} {other}) {text} {other})" if keeps else f"({op} {text} {other})"
        return Value(text).needing(*values)

    def by_cases(self, integer, bound, value_for):
        """For each value of a small integer that is read, which keeps all linear."""
        integer, result = self.value(integer, bound), value_for(INTEGERS[0])
        for case in INTEGERS[1:]:
            test = Value(f"(= {integer.text} {self.number(case)})").needing(integer)
            result = selected(test, value_for(case), result)
        return result

    def member(self, family, index, time, bound):
        if (family, index) in self.run.initial:
            return self.read(var(family, index), time, bound)
        nothing = "false" if family == "flag" else self.number(0)
        return Value(nothing, fault="true").needing(self.value(time, bound))

    def movers(self, time, bound):
        """The innermost quantifier that moves a time, for each condition under which it is that one."""
        if time.op in ("min", "max"):
            is_first = relation("<=" if time.op == "min" else ">=", *(self.value(arg, bound).text for arg in time.args))
            ways = zip(time.args, (is_first, negation(is_first)), strict=True)
            return [(mover, both(way, where)) for arg, way in ways for mover, where in self.movers(arg, bound)]
        if time.op == "name":
            return [(bound[time.detail], "true")]
        movers = [mover for arg in time.args if time.op != "@" for mover in self.movers(arg, bound)]
        return sorted(movers, key=lambda mover: mover[0].depth)[-1:]

    def read(self, node: Node, when, bound):
        finite = {name: bound[name] for name in node.names() if isinstance(bound.get(name), int)}
        key = (node, frozenset(finite.items()))
        if key not in self.signals:
            self.signals[key] = signal(self.run, node, finite)
        changes = [change for change in self.signals[key] if change[0] < 0 or self.known.covers(change[0])]
        time = self.value(when, bound)
        spans = [
            (max(previous, start - EPSILON * min(epsilons(start), 1)), start)
            for (previous, _), (start, _) in pairwise(changes)
            if epsilons(start) > 0
        ]
        holes = [f"(< {self.number(after)} {time.text} {self.number(before)})" for after, before in spans]
        is_timed = negation(either(time.is_vague(), time.undef))
        is_known = both(is_timed, self.while_known(time.text))

        def piecewise(show):
            text = show(changes[-1][1])
            for (_, value), (end, _) in zip(changes[-2::-1], changes[:0:-1], strict=True):
                text = choice(f"(< {time.text} {self.number(end)})", show(value), text)
            return text

        def shown(value):
            if is_truth(node):
                return truth(value is True)
            offset, slope = value if isinstance(value, Line) else (0, 0)
            return f"(+ {self.number(offset)} (* {self.number(slope)} {time.text}))" if slope else self.number(offset)

        return Value(
            piecewise(shown),
            undef=both(is_known, piecewise(lambda value: truth(value is None))),
            fault=both(is_known, piecewise(lambda value: truth(value is Fault))),
            future=both(is_timed, negation(self.while_known(time.text))),
            holes=tuple((mover, both(is_timed, where, either(*holes))) for mover, where in self.movers(when, bound)),
        ).needing(time)


def is_truth(node):
    if node.op in ("@", "var"):
        return is_truth(node.args[0]) if node.op == "@" else node.detail in ("a", "b", "e", "flag")
    return node.op in ("not", *COMPARISONS, *CONNECTIVES, *QUANTIFIERS)
