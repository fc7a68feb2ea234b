"""A DataFrame of recorded inputs, as the arrays that `src/columns.rs` reads."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy
import pandas

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._native import _Incoming

_MISSING = numpy.iinfo(numpy.int64).min
_PLACES = {"s": 0, "ms": 3, "us": 6, "ns": 9}


def columns(frame: pandas.DataFrame) -> list[_Incoming]:
    """The index comes last, so that messages count the columns as `iloc` does."""
    if not isinstance(frame, pandas.DataFrame):
        raise TypeError(f"inputs are paths and pandas DataFrames, not {type(frame).__name__}")
    named = [(str(heading), column) for heading, column in frame.items()]
    headings = {heading.lower() for heading, _ in named}
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if values.dtype.kind in "Mm" and headings.isdisjoint(("time", "timestamp", "datetime")):
            name = "time"
        if name is not None and str(name).lower() not in headings:
            named.append((str(name), pandas.Series(values)))
            headings.add(str(name).lower())
    return [_column(heading, column) for heading, column in named]


def _column(heading: str, column: pandas.Series[Any]) -> _Incoming:
    kind, array, texts = _typed(column) or _texts(column)
    return heading, kind, array.tobytes(), texts


def _typed(column: pandas.Series[Any]) -> tuple[str, NDArray[Any], list[str]] | None:
    dtype = column.dtype
    if isinstance(dtype, pandas.CategoricalDtype | pandas.SparseDtype):
        return None
    if dtype.kind == "b":
        return "bool", numpy.where(column.isna(), -1, column.to_numpy(bool, na_value=False)).astype(numpy.int8), []
    if dtype.kind in "iu" and not ((column >= 2**63) | (column <= _MISSING)).any():
        return "int", column.to_numpy(numpy.int64, na_value=_MISSING), []
    if dtype.kind == "f" and (size := getattr(dtype, "itemsize", None)) in (4, 8):
        return "single" if size == 4 else "float", column.to_numpy(f"f{size}", na_value=numpy.nan), []
    if dtype.kind == "M":
        dates = pandas.DatetimeIndex(column)
        kind, dates = ("local", dates) if dates.tz is None else ("zoned", dates.tz_convert(None))
        return f"{kind} {_PLACES[dates.unit]}", dates.to_numpy(), []
    if dtype.kind == "m":
        lengths = pandas.TimedeltaIndex(column)
        return f"duration {_PLACES[lengths.unit]}", lengths.to_numpy(), []
    return None


def _texts(column: pandas.Series[Any]) -> tuple[str, NDArray[Any], list[str]]:
    # Objects that are equal may print differently, as True and 1 do, and some have no hash.
    if column.dtype == object and pandas.api.types.infer_dtype(column) not in ("string", "boolean"):
        codes = numpy.where(column.isna(), -1, numpy.arange(len(column)))
        return "text", codes.astype(numpy.int64), [str(cell) for cell in column]
    codes, cells = column.factorize()
    return "text", codes.astype(numpy.int64), [str(cell) for cell in cells]
