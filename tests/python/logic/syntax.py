"""Expressions as trees, and their text in Horolog."""

from dataclasses import dataclass
from fractions import Fraction

COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
CONNECTIVES = ("and", "or", "implies")
QUANTIFIERS = ("forall", "exists")
FINITE_SORTS = {"Proc": (1, 2), "0..2": (0, 1, 2)}
MODES = ("idle", "slow", "fast")


@dataclass(frozen=True)
class Node:
    """`detail` is a constant's value, a name, or the pairs of a name and a sort that a binder binds."""

    op: str
    args: tuple = ()
    detail: object = None

    def __add__(self, other):
        return apply("+", self, other)

    def __sub__(self, other):
        return apply("-", self, other)

    def __rmul__(self, other):
        return apply("*", other, self)

    def __and__(self, other):
        return apply("and", self, other)

    def __or__(self, other):
        return apply("or", self, other)

    def __invert__(self):
        return apply("not", self)

    def __matmul__(self, time):
        return apply("@", self, time)

    def implies(self, other):
        return apply("implies", self, other)

    @property
    def binders(self):
        return self.detail if isinstance(self.detail, tuple) else ()

    def walk(self):
        yield self
        for arg in self.args:
            yield from arg.walk()

    def names(self):
        return {part.detail for part in self.walk() if part.op == "name"}

    def __str__(self):
        args = [str(arg) for arg in self.args]
        if self.binders:
            return f"({self.op} {', '.join(f'{name} in {sort}' for name, sort in self.binders)}: {args[0]})"
        match self.op:
            case "constant":
                return literal(self.detail)
            case "mode":
                return MODES[self.detail]
            case "name" | "var":
                return f"{self.detail}({args[0]})" if args else self.detail
            case "CT":
                return "CT"
            case "not":
                return f"(not {args[0]})"
            case "if":
                return "(if {} then {} else {})".format(*args)
            case "min" | "max" | "abs":
                return f"{self.op}({', '.join(args)})"
            case "@":
                return f"({args[0]}@{args[1]})"
        return f"({args[0]} {self.op} {args[1]})"


CLOCK = Node("CT")


def literal(value):
    if value is None or isinstance(value, bool):
        return {None: "undef", False: "false", True: "true"}[value]
    value = Fraction(value)
    return str(value) if value.denominator == 1 and value >= 0 else f"({value})"


def apply(op, *args, detail=None):
    return Node(op, tuple(arg if isinstance(arg, Node) else Node("constant", detail=arg) for arg in args), detail)


def name(text):
    return Node("name", detail=text)


def var(text, *indices):
    return apply("var", *indices, detail=text)


def bind(op, body, **sorts):
    return apply(op, body, detail=tuple(sorts.items()))
