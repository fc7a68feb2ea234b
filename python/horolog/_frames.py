"""The columns that `src/columns.rs` gives, as DataFrames. Importing this module imports pandas."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy
import pandas

if TYPE_CHECKING:
    from ._native import _Outgoing

_MISSING = numpy.iinfo(numpy.int64).min


def from_columns(columns: Iterable[_Outgoing], names: Sequence[str] | None = None) -> pandas.DataFrame:
    """`names` are those of the rows."""
    arrays = {heading: _array(kind, array, objects) for heading, kind, array, objects in columns}
    return pandas.DataFrame(arrays, index=None if names is None else pandas.Index(names, name="name"), copy=False)


def from_rows(rows: Iterable[tuple[Any, ...]], headings: list[str]) -> pandas.DataFrame:
    return pandas.DataFrame(list(rows), columns=headings)


def _array(kind: str, array: bytearray, objects: list[Any]) -> Any:
    """Integers and truth values have pandas's nullable types only where one is missing."""
    if kind == "float":
        return numpy.frombuffer(array, numpy.float64)
    if kind == "named":
        return pandas.Categorical.from_codes(numpy.frombuffer(array, numpy.int32), pandas.Index(objects))
    if kind == "bool":
        signs = numpy.frombuffer(array, numpy.int8)
        return pandas.arrays.BooleanArray(signs > 0, signs < 0) if (signs < 0).any() else signs.view(bool)
    integers = numpy.frombuffer(array, numpy.int64)
    if kind == "objects":
        return numpy.fromiter(objects, object, len(objects))[integers]
    missing = integers == _MISSING
    return pandas.arrays.IntegerArray(integers, missing) if missing.any() else integers
