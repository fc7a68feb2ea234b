"""Diagnostics, and the exceptions and warnings that carry them."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from ._report import Report


class Diagnostic(NamedTuple):
    """An error or a warning. It prints as the command shows it, with its source lines."""

    severity: Literal["error", "warning"]
    message: str
    help: str | None
    file: str | None
    line: int | None
    column: int | None
    text: str

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}: " if self.file else ""
        return f"<Diagnostic {place}{self.severity}: {self.message}>"


class _Diagnosed(Exception):
    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(list(diagnostics))
        main = min(diagnostics, key=lambda diagnostic: diagnostic.severity != "error")
        self.diagnostics = list(diagnostics)
        self.message, self.help = main.message, main.help
        self.file, self.line, self.column = main.file, main.line, main.column

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics)).removeprefix("error: ").removeprefix("warning: ")


class Error(_Diagnosed):
    """Has all its `diagnostics`, and the `message`, `help`, `file`, `line` and `column` of the first error."""


class ModelError(Error):
    """The model is wrong, or a parameter's value is."""


class InputError(Error, ValueError):
    """A table of recorded inputs is wrong. The message names the row and the column."""


class OptionError(Error, ValueError):
    """The options of a call cannot be met."""


class FileError(Error):
    """A file is not what it should be. What the system refuses is an `OSError`."""


class ReplayError(Error):
    """The run is not the one in its replay."""


class Fault(Error):
    """The model did something that has no meaning. `report` has the run up to there."""

    report: Report


class ModelWarning(_Diagnosed, UserWarning):
    """Something is allowed, but probably not meant. It has the attributes of an `Error`."""


def option_error(message: str) -> OptionError:
    return OptionError([Diagnostic("error", message, None, None, None, None, f"error: {message}")])


def warn(diagnostics: Iterable[Diagnostic], depth: int = 1) -> None:
    """`depth` is how many of the package's own functions lie between this one and the user's."""
    for diagnostic in diagnostics:
        warnings.warn(ModelWarning([diagnostic]), stacklevel=depth + 2)
