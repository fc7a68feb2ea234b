"""Generates properties: those of the shapes that have monitors, and free-form ones."""

from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count

from .syntax import CLOCK, COMPARISONS, Node, apply, bind, name, var


@dataclass(frozen=True)
class Scope:
    times: tuple = ()
    members: tuple = ()

    def with_time(self, time):
        return replace(self, times=(*self.times, time))


class Formulas:
    def __init__(self, random, run):
        self.random, self.run, self.serial = random, run, count()
        self.may_fault = self.moves = False

    def property(self):
        self.may_fault, self.moves = self.chance(0.1), self.chance(0.25)
        return self.pick({self.shaped: 10, self.free_form: 7, self.bounded_by_some: 3, self.combined: 1})()

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]

    def fresh(self, letter):
        return name(f"{letter}{next(self.serial)}")

    def length(self, least=0, most=6):
        unit = self.run.unit if self.run.discrete or self.chance(0.9) else Fraction(1, 3)
        return unit * self.random.randint(least, most)

    def compare(self, a, b):
        return apply(self.random.choice(COMPARISONS), a, b)

    def before(self, a, b):
        strict = self.chance(0.5)
        return apply("<" if strict else "<=", a, b) if self.chance(0.8) else apply(">" if strict else ">=", b, a)

    def between(self, a, b, c):
        return self.before(a, b) & self.before(b, c)

    def over(self, op, time, body, member=None):
        """Quantifies over an instant, and perhaps a member of a sort as well."""
        is_real = not self.run.discrete and self.chance(0.12)
        sorts = [(time.detail, "Real" if is_real else "Time")] + ([(member.detail, "Proc")] if member else [])
        self.random.shuffle(sorts)
        return bind(op, body, **dict(sorts))

    def index(self, scope):
        return self.random.choice([*scope.members * 4, 1, 2, var("k")])

    def integer(self, scope):
        options = [var("x"), var("n", self.index(scope)), var("table", self.random.choice([0, 1, var("x")]))]
        return self.random.choice(options + [var("maybe")] * self.may_fault)

    def quantity(self, scope):
        moving = [CLOCK - var("since"), 2 * CLOCK + var("r"), var("x") - CLOCK, apply("*", var("x"), CLOCK)]
        return self.random.choice(
            [self.integer(scope), self.integer(scope), var("r"), var("since")] + moving * self.moves
        )

    def condition(self, scope):
        """On one state."""
        random = self.random
        return self.pick(
            {
                lambda: var(random.choice("abe")): 10,
                lambda: var("flag", self.index(scope)): 3 + 8 * len(scope.members),
                lambda: ~self.condition(scope): 4,
                lambda: apply(random.choice(["and", "or"]), self.condition(scope), self.condition(scope)): 4,
                lambda: self.compare(self.integer(scope), random.randint(0, 3)): 3,
                lambda: apply(random.choice(["=", "!="]), var("mode"), Node("mode", detail=random.randrange(3))): 2,
                lambda: self.compare(var("r"), self.length(-2, 3)): 1,
                lambda: self.compare(CLOCK - var("since"), self.length()): 5 * self.moves,
                lambda: self.compare(CLOCK, self.length(0, 12)): 2 * self.moves,
                lambda: apply(random.choice(["=", "!="]), var("maybe"), None): 1,
                lambda: apply(">", var("maybe"), 1): 6 * self.may_fault,
            }
        )()

    def atom(self, time, scope):
        if self.chance(0.15):
            time = time + self.length(1, 3) if self.chance(0.5) else time - self.length(1, 3)
        return self.condition(scope) @ time

    def window(self, now, then, onwards):
        """Bounds on the distance between two instants."""
        near, far = self.length(0, 3) * self.chance(0.4), self.length()
        if onwards:
            limits = [self.before(now + near if near else now, then), self.before(then, now + (near + far))]
        else:
            limits = [self.before(then, now - near if near else now), self.before(now - then, near + far)]
        exact = apply("=", then, now + far if onwards else now - far)
        return self.pick({limits[0] & limits[1]: 12, limits[0]: 4, exact: 1})

    def temporal(self, now, scope, depth):
        """A formula of metric temporal logic, at an instant."""
        if depth == 0:
            return self.atom(now, scope)
        then, midway, member, onwards = self.fresh("u"), self.fresh("v"), self.fresh("p"), self.chance(0.55)
        window, inner = self.window(now, then, onwards), replace(scope, members=(*scope.members, member))
        path = self.between(now, midway, then) if onwards else self.between(then, midway, now)

        def part(time, scope=scope):
            return self.temporal(time, scope, self.random.randrange(depth))

        def marks():
            op = self.pick({"forall": 3, "exists": 1})
            mark = self.temporal(midway, scope, int(depth > 1 and self.chance(0.2)))
            return self.over(op, midway, path.implies(mark) if op == "forall" else path & mark)

        return self.pick(
            {
                lambda: self.over("exists", then, window & part(then)): 4,
                lambda: self.over("forall", then, window.implies(part(then))): 3,
                lambda: self.over("exists", then, window & part(then) & marks()): 5,
                lambda: self.over("forall", then, (window & part(then)).implies(marks())): 2,
                lambda: self.over("exists", then, window & part(then, inner), member): 1,
                lambda: bind(self.random.choice(["forall", "exists"]), part(now, inner), **{member.detail: "Proc"}): 1,
                lambda: apply(self.random.choice(["and", "or"]), self.temporal(now, scope, depth - 1), part(now)): 2,
                lambda: ~self.temporal(now, scope, depth): 1,
            }
        )()

    def leading(self):
        member = self.fresh("p") if self.chance(0.25) else None
        time = self.fresh("t")
        return time, member, Scope((time,), (member,) if member else ())

    def trigger(self, time, scope):
        """Narrow enough that the formula often holds."""
        start = self.length(0, 4 + 2 * self.run.instants)
        return self.pick(
            {
                lambda: self.atom(time, scope): 4,
                lambda: self.atom(time, scope) & self.atom(time, scope): 3,
                lambda: self.before(start, time) & self.atom(time, scope): 2,
                lambda: self.between(start, time, start + self.length(1, 3)): 2,
                lambda: apply("=", time, start): 1,
                lambda: self.before(4 * start, 7 * time): 0.5,
            }
        )()

    def shaped(self):
        (t, member, scope), u, v = self.leading(), self.fresh("u"), self.fresh("v")
        state, length = self.condition(scope), self.length(1)
        throughout = self.over("forall", v, self.between(t, v, u).implies(state @ v))
        gap = self.between(t, v, u) & ~(state @ v)
        shortest = self.between(t, v, u) & ~(state @ t) & state @ v & ~(state @ u)
        several = [
            ((self.before(t, u) & throughout).implies(self.before(u - t, length)), [u]),
            (shortest.implies(self.before(length, u - t)), [v, u]),
            (
                (self.before(t, u) & state @ t & state @ u & self.over("exists", v, gap)).implies(
                    self.before(t + length, u)
                ),
                [u],
            ),
            ((self.window(t, u, self.chance(0.5)) & state @ t).implies(self.atom(u, scope)), [u]),
        ]
        if self.chance(0.25):
            body, others = self.random.choice(several)
            return self.over("forall", t, bind("forall", body, **{time.detail: "Time" for time in others}), member)
        demand = self.temporal(t, scope, self.pick({0: 1, 1: 6, 2: 3}))
        return self.over("forall", t, self.trigger(t, scope).implies(demand) if self.chance(0.85) else demand, member)

    def instant(self, scope):
        time, other = scope.times[-1] if self.chance(0.6) else self.random.choice(scope.times), scope.times[0]
        return self.pick(
            {
                lambda: time: 24,
                lambda: time + self.length(-3, 3): 5,
                lambda: 2 * time - other: 1,
                lambda: var("since") @ time: 1,
                lambda: time - var("x") @ other: 1,
                lambda: apply(self.random.choice(["min", "max"]), time, other + self.length()): 1,
                lambda: Node("constant", detail=self.length(0, 10)): 1,
            }
        )()

    def member_read(self, families, scope):
        family = self.random.choice(families)
        index = var("x" if family == "table" or self.may_fault else "k") @ self.instant(scope)
        return var(family, index) @ self.instant(scope)

    def number(self, scope, depth):
        random, member = self.random, self.fresh("p")
        inner, nested = replace(scope, members=(member,)), int(depth > 0)

        def part():
            return self.number(scope, depth - 1)

        def fold(op, body):
            return bind(op, body, **{member.detail: "Proc"})

        def connect(*tests):
            return apply(random.choice(["and", "or"]), *tests)

        def pair():
            return [var("n", member) @ self.instant(inner) for _ in range(2)]

        return self.pick(
            {
                lambda: self.quantity(scope) @ self.instant(scope): 12,
                lambda: random.choice(scope.times): 2,
                lambda: self.member_read(["n", "table"], scope): 2,
                lambda: apply(random.choice("+-"), part(), part()): 2 * nested,
                lambda: part() + self.length(-3, 3): 2 * nested,
                lambda: random.choice([2, 3, -1]) * part(): nested,
                lambda: apply("*", var("x") @ self.instant(scope), random.choice(scope.times)): nested / 2,
                lambda: apply(random.choice(["min", "max"]), part(), part()): nested,
                lambda: apply("abs", part() - part()): nested,
                lambda: apply("if", self.test(scope, 0), part(), part()): nested,
                lambda: apply("if", connect(self.test(scope, 0), self.test(scope, 0)), part(), part()): nested,
                lambda: fold("count", self.compare(*pair())): nested,
                lambda: fold(random.choice(["sum", "min", "max"]), apply("-", *pair())): nested,
            }
        )()

    def test(self, scope, depth=1):
        random = self.random
        return self.pick(
            {
                lambda: self.condition(scope) @ self.instant(scope): 6,
                lambda: self.compare(self.number(scope, depth), self.number(scope, 0)): 6,
                lambda: self.compare(self.number(scope, depth), self.length(-1, 5)): 2,
                lambda: self.tie(random.choice(scope.times), scope): 1,
                lambda: self.member_read(["flag"], scope): 1,
                lambda: self.same(random.choice(["mode", "a", "maybe"]), scope): 1,
            }
        )()

    def same(self, variable, scope):
        return apply(self.random.choice(["=", "!="]), *(var(variable) @ self.instant(scope) for _ in range(2)))

    def tie(self, time, scope):
        """A linear constraint between instants."""
        random = self.random
        a, b = random.choice(scope.times), random.choice(scope.times)
        factor = random.choice([2, 3] if self.run.discrete else [2, 3, Fraction(1, 2)])
        return self.pick(
            {
                lambda: self.compare(time, a + self.length(-3, 4)): 2,
                lambda: self.compare(factor * time, a + self.length(0, 8)): 1,
                lambda: self.compare(time - a, factor * (a - b) + self.length()): 1,
                lambda: self.compare(time + a, self.length(0, 16)): 1,
            }
        )()

    def first_order(self, scope, depth):
        if depth == 0:
            return self.test(scope)
        time, random = self.fresh("u"), self.random
        inner, anchor = scope.with_time(time), random.choice(scope.times)
        guard = self.pick(
            {
                lambda: self.window(anchor, time, self.chance(0.5)): 6,
                lambda: self.before(anchor, time) & self.tie(time, scope): 2,
                lambda: self.between(anchor, time, anchor + var("x") @ anchor): 1,
                lambda: self.between(2 * anchor, 2 * time, 2 * anchor + self.length(1)): 1,
                lambda: self.between(scope.times[0], time, scope.times[-1]): 2 * (len(scope.times) > 1),
                lambda: self.tie(time, scope): 1,
            }
        )()

        def part(scope):
            return self.first_order(scope, random.randrange(depth))

        return self.pick(
            {
                lambda: self.over("exists", time, guard & part(inner)): 3,
                lambda: self.over("forall", time, guard.implies(part(inner))): 3,
                lambda: apply(
                    random.choice(["and", "or", "implies"]), self.test(scope), self.first_order(scope, depth - 1)
                ): 2,
            }
        )()

    def free_form(self):
        t, member, scope = self.leading()
        trigger, depth = self.trigger(t, scope), self.pick({0: 1, 1: 6, 2: 3})
        if self.chance(0.1):
            return self.over("exists", t, trigger & self.first_order(scope, depth), member)
        if self.chance(0.2):
            u = self.fresh("u")
            body = (self.window(t, u, True) & trigger).implies(self.first_order(scope.with_time(u), depth // 2))
            return self.over("forall", t, self.over("forall", u, body), member)
        return self.over("forall", t, trigger.implies(self.first_order(scope, depth)), member)

    def bounded_by_some(self):
        """There are numbers that bound something."""
        (t, member, scope), u, c, d = self.leading(), self.fresh("u"), self.fresh("c"), self.fresh("d")
        sorts = ["Int", "Time"] if self.run.discrete else ["Real", "Real", "Time"]
        bounds = [c, d] if self.chance(0.25) else [c]
        limit = self.random.choice([c + 2 * d, c - d] if bounds[1:] else [c, c, c, 2 * c, c + self.length()])
        demand = self.pick(
            {
                lambda: self.over("exists", u, self.between(t, u, t + limit) & self.atom(u, scope)): 4,
                lambda: self.over("exists", u, self.between(t - limit, u, t) & self.atom(u, scope)): 1,
                lambda: self.over("forall", u, self.between(t, u, t + limit).implies(self.atom(u, scope))): 1,
                lambda: self.atom(t + limit, scope): 1,
                lambda: self.compare(self.number(scope, 1), limit): 3,
            }
        )()
        body = self.over("forall", t, self.trigger(t, scope).implies(demand), member)
        body = self.compare(bounds[-1], self.length()) & body if self.chance(0.3) else body
        return bind("exists", body, **{bound.detail: self.random.choice(sorts) for bound in bounds})

    def combined(self):
        return apply(self.random.choice(["and", "or", "implies"]), self.shaped(), self.shaped())
