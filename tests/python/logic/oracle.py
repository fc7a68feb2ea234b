"""Asks z3 whether what Horolog reports of a property is right."""

import re
from fractions import Fraction

import z3

from .encoding import OR_FAULT, POSSIBLY, SURELY, Encoding, both, either, negation, relation
from .runs import EPSILON, Known
from .syntax import FINITE_SORTS

# In z3's own units of work, so that it gives up on the same formulas everywhere.
EFFORT = 3_000_000
TACTICS = ("(then simplify qsat)", "(then simplify qe smt)", "smt")
# Beyond all that happens in a run.
FAR = 1000


class Undecided(Exception):
    """z3 gave up."""


def exact(shown):
    """A number of a report, such as `5+1/2eps`."""
    rational, sign, multiple = re.fullmatch(r"(-?[\d./]+)(?:([+-])([\d./]*)eps)?", str(shown)).groups()
    return Fraction(rational) + (Fraction(sign + (multiple or "1")) * EPSILON if sign else 0)


class Oracle:
    context = z3.Context()

    def __init__(self, run, formula):
        self.run, self.formula, self.encoding, self.answers = run, formula, Encoding(run, formula), {}
        self.least_step = 1 if run.discrete else EPSILON

    def is_satisfiable(self, binders, *claims):
        declared = "".join(f"(declare-const {name} {self.encoding.sort})" for name, _ in binders)
        script = f"{declared}(assert {both(*claims)})"
        if script not in self.answers:
            self.answers[script] = self.solve(script)
        return self.answers[script]

    def solve(self, script):
        for tactic in TACTICS:
            commands = f"(set-option :rlimit {EFFORT})(push){script}(check-sat-using {tactic})(pop)"
            answer = z3.Z3_eval_smtlib2_string(self.context.ref(), commands).strip()
            if answer in ("sat", "unsat"):
                return answer == "sat"
        raise Undecided

    def is_violated(self, known, leaning):
        return self.is_satisfiable(*self.encoding.claim(False, known, leaning))

    def verdict(self, known):
        if self.is_violated(known, SURELY):
            return "violated"
        if not self.is_violated(known, POSSIBLY):
            return "holds"
        return "fault" if self.is_violated(known, OR_FAULT) else "pending"

    def check(self, verdict, requirement, known):
        """Of the verdict, the witness and the constraint, when so much of the run is known."""
        assert verdict == self.verdict(known), f"the verdict is {self.verdict(known)}"
        witness = {name: exact(value) for name, value in requirement.get("witness", {}).items()}
        if self.formula.op == "forall" and verdict in ("violated", "fault"):
            binders, claim = self.encoding.claim(False, known, SURELY if verdict == "violated" else OR_FAULT)
            self.check_earliest(binders, claim, witness)
        elif self.formula.op == "exists" and verdict in ("holds", "pending"):
            self.check_numbers(requirement.get("constraint"), witness, verdict == "holds", known)

    def check_earliest(self, binders, claim, witness):
        """The first time is least, then the finite names are, and then the other times."""
        number = self.encoding.number
        assert witness.keys() == dict(binders).keys(), "the witness names the leading variables"
        numbers = [name for name, sort in binders if sort not in FINITE_SORTS]
        order = numbers[:1] + [name for name, sort in binders if sort in FINITE_SORTS] + numbers[1:]
        fixed = [f"(= {name} {number(witness[name])})" for name in order]
        assert self.is_satisfiable(binders, claim, *fixed), "the witness is none"
        for position, name in enumerate(order):
            earlier = f"(<= {name} {number(witness[name] - self.least_step)})"
            if self.is_satisfiable(binders, claim, *fixed[:position], earlier):
                endless = self.is_satisfiable(binders, claim, *fixed[:position], f"(< {name} {number(-FAR)})")
                assert endless, f"a lesser {name} will do"

    def check_numbers(self, constraint, witness, holds, known):
        binders, claim = self.encoding.claim(True, known, SURELY if holds else POSSIBLY)
        if any(sort in FINITE_SORTS for _, sort in binders):
            return
        alternatives = constraint.split(" or ")
        stated = either(*(self.parsed(text) for text in alternatives if text != "..."))
        assert not self.is_satisfiable(binders, stated, negation(claim)), "the constraint allows too much"
        if "..." not in alternatives:
            assert not self.is_satisfiable(binders, claim, negation(stated)), "the constraint allows too little"
        if witness:
            self.check_earliest(binders, claim, witness)
        elif holds and len(binders) == 1:
            below = f"(< {binders[0][0]} {self.encoding.number(-FAR)})"
            assert self.is_satisfiable(binders, claim, below), "there is a least value"

    def parsed(self, conjunction):
        number, comparisons = self.encoding.number, []
        for text in conjunction.split(" and ") if conjunction != "true" else ():
            form, op, bound = re.split(r" ([<>]=?|=) ", text)
            terms = re.findall(r"(?:([+-]) )?(?:(\S+) \* )?([a-z]\w*)", form)
            products = [f"(* {number(Fraction(sign + (factor or '1')))} {name})" for sign, factor, name in terms]
            comparisons.append(relation(op, f"(+ {' '.join(products)} {number(0)})", number(exact(bound))))
        return both(*comparisons)

    def latest_stop(self):
        """The most of the run that a monitor can see."""
        if self.run.known.time is not None:
            return self.run.known
        return Known(Fraction(FAR) if self.run.horizon is None else self.run.horizon)

    def must_stop(self):
        return self.is_violated(self.latest_stop(), OR_FAULT)

    def known_at_stop(self, time):
        """Checks that a violation or a fault first shows at this time."""
        assert time == 0 or not self.is_violated(Known(time - self.least_step), OR_FAULT), "the run could stop sooner"
        # No monitor looks before the steps at time 0 are done, unless the run ends among them.
        options = [Known(time)] if time == 0 and self.run.known.covers(0) else [Known.before(time), Known(time)]
        known = next((known for known in options if self.is_violated(known, OR_FAULT)), None)
        assert known, "the run stops too soon"
        return known
