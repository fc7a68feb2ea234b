"""The outcome of a search of all runs."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from . import _native
from ._errors import Diagnostic
from ._exact import Exact
from ._report import Report
from ._result import Result

if TYPE_CHECKING:
    import pandas


class Counterexample:
    """A run that shows a violation, a fault or a deadlock. `report` is the run's own."""

    def __init__(self, report: Report, steps: list[tuple[Exact, str | None, str, list[str]]]) -> None:
        self.report = report
        self._steps = steps

    @property
    def steps(self) -> pandas.DataFrame:
        """What happens in it, in order: `time`, `who`, `where` and `what`."""
        from ._frames import from_rows

        return from_rows(((*step, "; ".join(what)) for *step, what in self._steps), ["time", "who", "where", "what"])

    def __repr__(self) -> str:
        return f"<Counterexample of {len(self._steps)} steps, to time {self.report.time}>"

    def _repr_html_(self) -> str | None:
        return self.report._repr_html_()


class Exploration(Result[_native.Exploration]):
    """What an exploration found. It prints as the command's text."""

    @cached_property
    def end(self) -> str:
        """Why it ended: `complete`, `violation`, `fault`, `uncovered`, `memory` or `time`."""
        return self._native.end()

    @property
    def complete(self) -> bool:
        """Whether it covered every run."""
        return self.end == "complete"

    @cached_property
    def all_hold(self) -> bool:
        """Whether it is complete, and every requirement holds."""
        return self._native.all_hold()

    @cached_property
    def fault(self) -> str | None:
        """The kind of the fault that some run has, if it found one."""
        return self._native.fault()

    @cached_property
    def method(self) -> str:
        """How it searched: `grid` or `zones`."""
        return self._native.method()

    @cached_property
    def states(self) -> int:
        """How many states it stored."""
        return self._native.states()

    @cached_property
    def edges(self) -> int:
        """How many edges it followed."""
        return self._native.edges()

    @cached_property
    def symmetry(self) -> list[str]:
        """The sorts whose members it found interchangeable."""
        return self._native.symmetry()

    @cached_property
    def deadlock(self) -> bool | None:
        """Whether some run comes to a state in which nothing can happen any more, if that is known."""
        return self._native.deadlock()

    @cached_property
    def verdicts(self) -> dict[str, str]:
        """For each invariant and property: `holds`, `violated` or `unknown`."""
        return dict(self._native.verdicts())

    @property
    def bounds(self) -> pandas.DataFrame:
        """A row for each observation, with its `min` and `max` over all runs.

        An end that is only known to lie beyond a number is a str, such as `">9"`.
        """
        from ._frames import from_rows

        return from_rows(self._bounds, ["name", "min", "max"]).set_index("name")

    @cached_property
    def counterexample(self) -> Counterexample | None:
        """The run that shows the violation or the fault, or else the deadlock."""
        report = self._native.report()
        return report and Counterexample(Report(report), self._native.steps())

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        """The explanation of any violation or fault, and then a warning for each thing that is left unknown."""
        return self._native.diagnostics()

    @cached_property
    def _bounds(self) -> list[tuple[str, Exact | float | str, Exact | float | str]]:
        return self._native.bounds()
