"""The outcome of many runs."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import Path, tracing
from ._errors import option_error, warn
from ._report import Report, reported
from ._result import Result, framed

if TYPE_CHECKING:
    import pandas

_MOST_FIGURES_SHOWN = 100_000


def merge(*shards: Path) -> Batch:
    """Joins all the shards of a batch, and gives what the batch would have given unsplit."""
    native = _native.Batch.merge(shards)
    warn(native.warnings())
    return Batch(native, None)


class Batch(Result[_native.Batch]):
    """What the runs of a batch say together. It prints as the command's text."""

    _model: _native.Model | None = None

    def __init__(self, native: _native.Batch, model: _native.Model | None) -> None:
        super().__init__(native)
        self._model = model

    @cached_property
    def violated(self) -> bool:
        """Whether any run violated a requirement."""
        return self._native.violated()

    @property
    def points(self) -> pandas.DataFrame:
        """A row for each point: its parameters, `runs`, `faults`, and each figure with the ends of its 95% interval.

        The columns are those of the command's CSV file, such as `sojourn.mean`, `sojourn.mean.low`,
        `sojourn.mean.high` and `Deadline.probability`.
        """
        from ._frames import from_columns

        return from_columns(self._points).copy()

    @property
    def runs(self) -> pandas.DataFrame:
        """A row for each run: its parameters, `run`, `end`, `time`, `steps`, figures and verdicts."""
        if self._runs is None:
            raise option_error("this batch did not keep each run; make it with `each_run=True`")
        return self._runs

    def repeat(self, run: int, *, point: int = 0, trace: bool | Path | Iterable[Path] = False) -> Report:
        """Makes one run again, as `Model.run` does. `point` is a row of `points`."""
        if self._model is None:
            raise option_error("a batch that was merged or pickled has no model to run")
        if not (point >= 0 and point == int(point)):
            raise option_error(f"the batch has no point {point}")
        return reported(self._native.repeat(self._model, int(point), {"run": run} | tracing(trace)))

    def to_dict(self) -> dict[str, Any]:
        """The command's JSON, which also names the runs that faulted. It needs no pandas."""
        import json

        parts: dict[str, Any] = json.loads(self._json)
        return parts

    def html(self) -> str:
        """A page of its plots and tables, which needs no other file."""
        return self._live("page").html()

    def _repr_html_(self) -> str | None:
        is_small = sum(len(array) // 8 for _, _, array, _ in self._points) <= _MOST_FIGURES_SHOWN
        return framed(self.html()) if is_small and self._is_live else None

    @cached_property
    def _json(self) -> str:
        return self._native.json()

    @cached_property
    def _points(self) -> list[_native._Outgoing]:
        return self._native.table()

    @cached_property
    def _runs(self) -> pandas.DataFrame | None:
        if (columns := self._native.table_of_runs()) is None:
            return None
        from ._frames import from_columns

        return from_columns(columns)
