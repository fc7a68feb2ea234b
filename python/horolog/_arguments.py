"""The Python values that calls take, in the forms that the native module does."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from numbers import Number as AnyNumber
from typing import TYPE_CHECKING, Literal, SupportsFloat, TypeAlias

from ._errors import option_error

if TYPE_CHECKING:
    import pandas

    from ._native import _Input

Path: TypeAlias = str | os.PathLike[str]
Number: TypeAlias = SupportsFloat | str
Param: TypeAlias = SupportsFloat | str
Inputs: TypeAlias = "Path | pandas.DataFrame | Sequence[Path | pandas.DataFrame]"
Engine: TypeAlias = Literal["auto", "vm", "jit"]
Policy: TypeAlias = Literal["first", "last", "min", "max", "random"]

_MOST_POINTS = 1_000_000


def expression(name: str, value: Param) -> str:
    """Each kind of number prints in a form that the language reads, and a float as its shortest decimal."""
    if isinstance(value, str):
        return value
    numpy = sys.modules.get("numpy")
    if not isinstance(value, AnyNumber) and not (numpy and isinstance(value, numpy.bool_)):
        raise TypeError(f"the param `{name}` takes a number, a bool or an expression as a str, not {value!r}")
    if value != value:  # noqa: PLR0124
        raise option_error(f"the param `{name}` cannot be NaN")
    return str(value).lower()


def settings(params: Mapping[str, Param]) -> list[tuple[str, str]]:
    return [(name, expression(name, value)) for name, value in params.items()]


def axis(name: str, values: Iterable[Param] | str) -> list[str] | str:
    """It lists no more values than it takes to have a batch refuse them."""
    if not isinstance(values, Iterable):
        raise TypeError(f"the param `{name}` is varied over several values, or a str of them, not {values!r}")
    return values if isinstance(values, str) else [expression(name, one) for one in islice(values, _MOST_POINTS + 1)]


def widths(precision: Number | Mapping[str, Number] | None) -> list[str]:
    if isinstance(precision, Mapping):
        return [f"{name}={width}" for name, width in precision.items()]
    return [] if precision is None else [str(precision)]


def tables(inputs: Inputs) -> list[_Input]:
    several = inputs if isinstance(inputs, Sequence) and not isinstance(inputs, str) else [inputs]
    return [_table(table, f"inputs[{at}]" if len(several) > 1 else "inputs") for at, table in enumerate(several)]


def _table(table: Path | pandas.DataFrame, name: str) -> _Input:
    if isinstance(table, str | os.PathLike):
        return table
    from ._inputs import columns

    return f"<{name}>", columns(table)


def tracing(trace: bool | Path | Iterable[Path] | None) -> dict[str, object]:
    if trace is None or isinstance(trace, bool):
        return {"trace": trace}
    return {"traces": [trace] if isinstance(trace, str | os.PathLike) else list(trace)}
