"""The outcome of one run."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import Number
from ._errors import Diagnostic, Fault, option_error
from ._exact import Exact, Value
from ._result import Result, framed

if TYPE_CHECKING:
    import pandas

_STATISTICS = ("observations", "averages", "places", "transitions")
_MOST_STEPS_SHOWN = 10_000


class Report(Result[_native.Report]):
    """What a run found. It prints as the command's text."""

    @cached_property
    def end(self) -> str:
        """Why the run ended: `quiescent`, `horizon`, `steps`, `halt`, `violation` or `fault`."""
        return self._native.end()

    @cached_property
    def fault(self) -> str | None:
        """The kind of the fault that ended the run, if one did."""
        return self._native.fault()

    @cached_property
    def time(self) -> Exact:
        """The horizon if the run reached it, else the time of its last step."""
        return self._native.time()

    @cached_property
    def steps(self) -> int:
        """How many writes, completed firings and agents' observations there were."""
        return self._native.steps()

    @cached_property
    def violated(self) -> bool:
        """Whether any requirement is violated. A property can be without having ended the run."""
        return self._native.violated()

    @cached_property
    def state(self) -> dict[str, Value]:
        """The last value of each location."""
        return self._native.state()

    @cached_property
    def waiting(self) -> dict[str, str]:
        """The agents that were left waiting for something other than a delay, each with its file and line."""
        return dict(self._native.waiting())

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        """The explanations of a fault, of violations, and of properties that cannot be decided."""
        return self._native.diagnostics()

    @property
    def verdicts(self) -> dict[str, str]:
        """For each invariant and property: `holds`, `violated` or `pending`."""
        return {name: verdict for name, verdict, _, _ in self._requirements}

    @property
    def requirements(self) -> pandas.DataFrame:
        """A row for each invariant and property, with its `verdict`, `witness` and `constraint`."""
        from ._frames import from_rows

        return from_rows(self._requirements, ["name", "verdict", "witness", "constraint"]).set_index("name")

    @property
    def observations(self) -> pandas.DataFrame:
        """A row for each `observe`: `count`, `mean`, `sd`, `min`, `max` and any quantiles."""
        return self._frame("observations")

    @property
    def averages(self) -> pandas.DataFrame:
        """A row for each `average`: `mean`, `min` and `max`."""
        return self._frame("averages")

    @property
    def places(self) -> pandas.DataFrame:
        """A row for each place: `tokens`, `arrivals`, `mean_length`, `max_length`, `marked` and `mean_stay`."""
        return self._frame("places")

    @property
    def transitions(self) -> pandas.DataFrame:
        """A row for each transition: `firings`, `utilisation`, `mean_active` and `interruptions`."""
        return self._frame("transitions")

    def trace(self, *names: str, exact: bool = False, long: bool = False) -> pandas.DataFrame:
        """The trace of a run that was made with `trace=True`: a column of times, and one for each location.

        `names` chooses locations, such as `f(1)`, and families, such as `f`. With `exact`, times and other exact
        numbers are not rounded to floats. With `long`, there is a row for each change: `time`, `name` and `value`.
        """
        from ._frames import from_columns

        columns = self._live("trace").trace(names, exact, long)
        if columns is None:
            raise option_error("this run did not keep its trace; make it with `trace=True`")
        return from_columns(columns)

    def to_dict(self) -> dict[str, Any]:
        """The report in the shape of the command's JSON, but with exact numbers as numbers. It needs no pandas."""
        parts: dict[str, Any] = {"end": self.end, "time": self.time, "steps": self.steps, "state": dict(self.state)}
        for section, (names, columns) in self._statistics.items():
            rows: list[dict[str, object]] = [{} for _ in names]
            for heading, kind, array, _ in columns:
                for row, figure in zip(rows, memoryview(array).cast("d" if kind == "float" else "q")):
                    row[heading] = figure if figure == figure else None  # noqa: PLR0124
            parts[section] = dict(zip(names, rows))
        parts["requirements"] = {
            name: {key: part for key, part in zip(("verdict", "witness", "constraint"), row) if part}
            for name, *row in self._requirements
        }
        parts["waiting"] = dict(self.waiting)
        if self.fault:
            cause = self.diagnostics[0]
            place = {"where": f"{cause.file}:{cause.line}"} if cause.file else {}
            parts["fault"] = {"kind": self.fault, "message": cause.message, **place}
        return parts

    def html(self, start: Number | None = None, end: Number | None = None) -> str:
        """A page that plays the run, or its part between two times, and needs no other file. It repeats the run."""
        return self._live("page").html({"start": start, "end": end})

    def _repr_html_(self) -> str | None:
        return framed(self.html()) if self._is_live and self.steps <= _MOST_STEPS_SHOWN else None

    @cached_property
    def _requirements(self) -> list[tuple[str, str, dict[str, Value], str | None]]:
        return self._native.requirements()

    @cached_property
    def _statistics(self) -> dict[str, tuple[list[str], list[_native._Outgoing]]]:
        return {section: self._native.statistics(section) for section in _STATISTICS}

    def _frame(self, section: str) -> pandas.DataFrame:
        from ._frames import from_columns

        names, columns = self._native.statistics(section) if self._is_live else self._statistics[section]
        return from_columns(columns, names).copy()


def reported(native: _native.Report) -> Report:
    report = Report(native)
    if native.fault():
        fault = Fault(report.diagnostics)
        fault.report = report
        raise fault
    return report
