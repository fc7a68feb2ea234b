"""A simulator and checker for real-time systems: timed abstract state machines and E-nets.

>>> import horolog
>>> model = horolog.load(text="param Period = 1; var beats: Int = 0; main loop beats := beats + 1 after Period")
>>> model.with_params(Period=0.25).run(until=10).state
{'beats': 40}
"""

from . import _native
from ._batch import Batch, merge
from ._errors import (
    Diagnostic,
    Error,
    Fault,
    FileError,
    InputError,
    ModelError,
    ModelWarning,
    OptionError,
    ReplayError,
)
from ._exact import WithEpsilon, eps
from ._exploration import Counterexample, Exploration
from ._model import Model, load
from ._report import Report

__version__: str = _native.VERSION

__all__ = [
    "Batch",
    "Counterexample",
    "Diagnostic",
    "Error",
    "Exploration",
    "Fault",
    "FileError",
    "InputError",
    "Model",
    "ModelError",
    "ModelWarning",
    "OptionError",
    "ReplayError",
    "Report",
    "WithEpsilon",
    "eps",
    "load",
    "merge",
]

# Tracebacks and pickles then use the names that users know.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
