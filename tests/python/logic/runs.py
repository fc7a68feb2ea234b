"""Generates models together with the history that each must have."""

from dataclasses import dataclass
from fractions import Fraction

from .syntax import MODES, literal

# So far below all other numbers of a test that it behaves as an infinitesimal.
EPSILON = Fraction(1, 10**8)
# More steps than lie between two reviews of the history.
SPIN = 17000
INTEGERS = (0, 1, 2, 3)


def epsilons(number):
    return (number - Fraction(number).limit_denominator(2000)) / EPSILON


@dataclass(frozen=True)
class Known:
    """How much of a run is known: all of it, or up to a time."""

    time: Fraction | None = None
    inclusive: bool = True

    @staticmethod
    def before(time):
        """What lies less than ε before a change is not known until the change is."""
        return Known(time - EPSILON) if epsilons(time) > 0 else Known(time, inclusive=False)

    def covers(self, time):
        return self.time is None or time < self.time or (self.inclusive and time == self.time)


class Run:
    """One agent that writes at given times, and an input with a schedule."""

    def __init__(self, random):
        self.random = random
        self.discrete = random.random() < 0.25
        self.strict = random.random() < 0.35
        self.unit = Fraction(1) if self.discrete else random.choice([Fraction(1), Fraction(1, 2)])
        self.spins = random.random() < 0.3
        # A search skips pieces of a signal only where there are many.
        self.instants = random.randint(20, 30) if random.random() < 0.15 else random.randint(2, 10)
        self.choices = {
            **{(name,): (False, True) for name in "ab"},
            **{("flag", p): (False, True) for p in (1, 2)},
            **{("n", p): INTEGERS for p in (1, 2)},
            **{("table", key): INTEGERS for key in (0, 1, 2)},
            ("x",): INTEGERS,
            ("k",): (1, 2),
            ("mode",): (0, 1, 2),
            ("maybe",): (None, 1, 2),
            ("r",): tuple(self.unit * count for count in (-3, 0, 1, 2, 5)),
        }
        self.initial = {location: random.choice(values) for location, values in self.choices.items()}
        self.initial |= {("table", key): key for key in INTEGERS} | {("since",): 0}
        self.script, self.writes, self.step_times = [], [], []
        self.add_schedule()
        last_step = self.add_agent()
        self.choose_end(last_step)
        self.states = self.settled_states()

    def add_schedule(self):
        time, value, self.schedule = Fraction(0), self.random.random() < 0.5, []
        self.initial[("e",)] = value
        for _ in range(self.random.randint(1, self.instants)):
            self.schedule.append((time, value))
            self.writes.append((time, ("e",), value))
            time, value = time + self.unit * self.random.randint(1, 4), not value

    def add_agent(self):
        random, now = self.random, Fraction(0)
        for turn in range(self.instants):
            if turn > 0 or random.random() < 0.6:
                now = self.add_wait(now)
            if self.spins and random.random() < 4 / self.instants:
                self.script.append(f"for i in 1..{SPIN} do spin := i")
            for location, values in self.choices.items():
                # A second write leaves the first to last no time.
                for _ in range(random.choices((0, 1, 2), (10, 9, 1))[0]):
                    value = random.choice(values)
                    self.add_write(now, location, value, self.shown(location, value))
            if random.random() < 0.4:
                self.add_write(now, ("since",), now, "CT")
        return now

    def add_wait(self, now):
        random = self.random
        delay, least = self.unit * random.randint(1, 3), 1 if self.discrete else EPSILON
        target = now - epsilons(now) * EPSILON + delay
        kind = random.choices(("wait", "reach", "pass", "next"), (2, 3, 3 * self.strict, self.strict))[0]
        statement, time = {
            "wait": (f"wait {literal(delay)}", now + delay),
            "reach": (f"await CT >= {literal(target)}", target),
            "pass": (f"await CT > {literal(target)}", target + least),
            "next": ("{ let now = CT; await CT > now }", now + least),
        }[kind]
        self.script.append(statement)
        return time

    def add_write(self, now, location, value, text):
        indices = f"({location[1]})" if location[1:] else ""
        self.script.append(f"{location[0]}{indices} := {text}")
        self.writes.append((now, location, value))
        self.step_times.append(now)

    def choose_end(self, last_step):
        random, last = self.random, max(last_step, self.schedule[-1][0])
        self.end, self.known, self.options, self.horizon = "quiescent", Known(), [], None
        kind = random.choices(("quiescent", "horizon", "steps", "halt"), (4, 3, 0 if self.spins else 2, 1))[0]
        if kind == "horizon":
            self.horizon = self.unit * random.randint(0, int(last / self.unit) + 2)
            self.options = ["--until", str(self.horizon)]
            if self.horizon < last:
                self.end, self.known = kind, Known(self.horizon)
        elif kind == "steps" and self.step_times:
            steps = random.randint(1, len(self.step_times))
            self.end, self.known, self.options = kind, Known.before(self.step_times[steps - 1]), ["--steps", str(steps)]
        elif kind == "halt":
            self.script.append("halt")
            self.end, self.known = kind, Known(last_step)

    def settled_states(self):
        """For each instant with a write, the state once all its steps are done."""
        states, state = {Fraction(0): self.initial}, self.initial
        for time, location, value in sorted(self.writes, key=lambda write: write[0]):
            states[time] = state = state | {location: value}
        return list(states.items())

    @staticmethod
    def shown(location, value):
        return MODES[value] if location == ("mode",) else literal(value)

    def text(self):
        def start(*location):
            return self.shown(location, self.initial[location])

        schedule = "; ".join(f"{literal(time)}, {literal(value)}" for time, value in self.schedule)
        script = ";\n  ".join(self.script)
        return f"""time {"discrete" if self.discrete else "continuous"}
sort Proc = 1..2
sort Mode = {{{", ".join(MODES)}}}
external e: Bool = ({schedule})
var a: Bool = {start("a")}; var b: Bool = {start("b")}
var flag(Proc): Bool = ({start("flag", 1)}, {start("flag", 2)})
var n(Proc): Nat = ({start("n", 1)}, {start("n", 2)})
var table(key: Int): Int = key
var x: Int = {start("x")}; var k: Proc = {start("k")}; var mode: Mode = {start("mode")}
var maybe: Int = {start("maybe")}; var r: {"Int" if self.discrete else "Real"} = {start("r")}
var since: Time = 0; var spin: Int = 0
main {{
  {script}
}}
"""
