"""Loading a model, and the things that can be done with it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from . import _native
from ._arguments import Engine, Inputs, Number, Param, Path, Policy, axis, settings, tables, tracing, widths
from ._batch import Batch
from ._errors import Diagnostic, option_error, warn
from ._exploration import Exploration
from ._report import Report, reported
from ._result import check_release

if TYPE_CHECKING:
    import distributed


def load(
    *files: Path, text: str | None = None, params: Mapping[str, Param] | None = None, inputs: Inputs = ()
) -> Model:
    """Loads `.hl` or `.pnml` files, a text, or both, as one model.

    `params` sets parameters: to numbers, to bools, or to expressions as strs. `inputs` gives external functions their
    recorded values, from DataFrames or CSV files.
    """
    if not files and text is None or any(isinstance(file, str) and "\n" in file for file in files):
        raise TypeError("load() takes the paths of files, or a model's text as `text=`")
    given = settings(params or {})
    names = [*map(str, files), *([] if text is None else ["<text>"])]
    model = Model(_native.Model(files, text, given, tables(inputs)), names, dict(given))
    warn(model._native.warnings(True))
    return model


class Model:
    """A model whose names and types are right, as `load` gives it.

    It never changes, and threads may share it. It keeps what it compiles, so that further runs start at once.
    """

    def __init__(self, native: _native.Model, names: list[str], params: dict[str, str]) -> None:
        self._native, self._names, self._params = native, names, params
        # Some warnings do not matter to an exploration, and so wait for the first run.
        exploring = native.warnings(True)
        self._owed = [warning for warning in native.warnings(False) if warning not in exploring]

    def __repr__(self) -> str:
        params = ", ".join(f"{name}={value}" for name, value in self._params.items())
        return f"<Model {', '.join(self._names)}{params and ' with '}{params}>"

    def __getstate__(self) -> tuple[str, bytes, list[str], dict[str, str]]:
        return _native.VERSION, self._native.to_bytes(), self._names, self._params

    def __setstate__(self, state: tuple[str, bytes, list[str], dict[str, str]]) -> None:
        check_release(state[0])
        self._native, self._names, self._params, self._owed = _native.Model.from_bytes(state[1]), *state[2:], []

    @property
    def warnings(self) -> list[Diagnostic]:
        """What is allowed, but probably not meant."""
        return self._native.warnings(False)

    def with_params(self, params: Mapping[str, Param] | None = None, /, **more: Param) -> Model:
        """The same model with other values for some parameters. A name such as `lambda` or `s.P` needs the mapping."""
        return self._altered(settings({**(params or {}), **more}), None)

    def with_inputs(self, inputs: Inputs) -> Model:
        """The same model with these recorded inputs, in the place of any that it has."""
        return self._altered([], tables(inputs))

    def check(self) -> None:
        """Raises the errors that show only when the model is compiled, or its inputs are read to their end."""
        warn(self._native.check())

    def run(
        self,
        until: Number | None = None,
        *,
        steps: Number | None = None,
        warmup: Number | None = None,
        seed: int | None = None,
        run: int | None = None,
        ndr: Policy | None = None,
        trace: bool | Path | Iterable[Path] = False,
        record: Path | None = None,
        checkpoint: Path | None = None,
        checkpoint_every: Number | None = None,
        monitors: bool = True,
        engine: Engine = "auto",
        max_memory: Number | None = None,
    ) -> Report:
        """Simulates the model once. The options are those of `horolog run`; `seed` and `run` are 0 by default.

        `trace=True` keeps the trace for `Report.trace`, and paths have it written to files. A fault raises `Fault`.
        A violation is part of the report.
        """
        self._warn_before_running()
        if until is None and steps is None:
            warn(self._endless)
        options = {
            "until": until,
            "steps": steps,
            "warmup": warmup,
            "seed": seed,
            "run": run,
            "ndr": ndr,
            "record": record,
            "checkpoint": checkpoint,
            "checkpoint_every": checkpoint_every,
            "monitors": monitors,
            "engine": engine,
            "max_memory": max_memory,
        }
        return reported(self._native.run(options | tracing(trace)))

    def replay(
        self,
        path: Path,
        *,
        trace: bool | Path | Iterable[Path] = False,
        engine: Engine = "auto",
        max_memory: Number | None = None,
    ) -> Report:
        """Repeats a recorded run or a counterexample, with the parameters that its file has."""
        return reported(self._native.replay(path, {"engine": engine, "max_memory": max_memory} | tracing(trace)))

    def resume(
        self,
        path: Path,
        until: Number | None = None,
        *,
        steps: Number | None = None,
        trace: bool | Path | Iterable[Path] = False,
        checkpoint: Path | None = None,
        checkpoint_every: Number | None = None,
        engine: Engine = "auto",
        max_memory: Number | None = None,
    ) -> Report:
        """Goes on from a checkpoint, perhaps with a later `until` or more `steps`."""
        options = {
            "until": until,
            "steps": steps,
            "checkpoint": checkpoint,
            "checkpoint_every": checkpoint_every,
            "engine": engine,
            "max_memory": max_memory,
        }
        return reported(self._native.resume(path, options | tracing(trace)))

    def batch(
        self,
        until: Number | None = None,
        *,
        runs: Number | None = None,
        vary: Mapping[str, Iterable[Param] | str] | None = None,
        experiment: str | None = None,
        precision: Number | Mapping[str, Number] | None = None,
        max_runs: Number | None = None,
        steps: Number | None = None,
        warmup: Number | None = None,
        seed: int | None = None,
        ndr: Policy | None = None,
        each_run: bool = False,
        out: Path | None = None,
        checkpoint: Path | None = None,
        shard: str | None = None,
        jobs: int | None = None,
        client: distributed.Client | None = None,
        progress: Callable[[int, int], object] | None = None,
        monitors: bool = True,
        engine: Engine = "auto",
        max_memory: Number | None = None,
    ) -> Batch:
        """Simulates the model many times: on all cores, or on the Dask cluster of `client`.

        The options are those of `horolog batch`. `vary` gives each parameter its values, or a str such as
        `"0.5..0.9:0.1"`. `precision` is half an interval's width, such as `0.05` or `"2%"`, or one for each of some
        figures. `progress` is called with the runs that are done and those that are needed. Runs that fault are
        counted, and warned of.
        """
        self._warn_before_running()
        if client is not None and jobs is not None:
            raise option_error("`jobs` is for this machine's cores, and cannot go with `client`")
        options = {
            "until": until,
            "runs": runs,
            "vary": [(name, axis(name, values)) for name, values in (vary or {}).items()],
            "experiment": experiment,
            "precision": widths(precision),
            "max_runs": max_runs,
            "steps": steps,
            "warmup": warmup,
            "seed": seed,
            "ndr": ndr,
            "each_run": each_run,
            "out": out,
            "checkpoint": checkpoint,
            "shard": shard,
            "jobs": jobs,
            "monitors": monitors,
            "engine": engine,
            "max_memory": max_memory,
        }
        if client is not None:
            from ._dask import Cluster
        with nullcontext() if client is None else closing(Cluster(client)) as cluster:
            native = self._native.batch(options, cluster, progress)
        warn(native.warnings())
        return Batch(native, self._native)

    def explore(
        self,
        until: Number | None = None,
        *,
        method: Literal["auto", "grid", "zones"] = "auto",
        counterexample: Path | None = None,
        jobs: int | None = None,
        max_memory: Number | None = None,
        time_limit: Number | None = None,
        reduce: bool = True,
        symmetry: bool = True,
        engine: Engine = "auto",
    ) -> Exploration:
        """Searches all the model's runs. The options are those of `horolog explore`.

        A violation, a fault and a limit are all part of the result.
        """
        options = {
            "until": until,
            "method": method,
            "counterexample": counterexample,
            "jobs": jobs,
            "max_memory": max_memory,
            "time_limit": time_limit,
            "reduce": reduce,
            "symmetry": symmetry,
            "engine": engine,
        }
        return Exploration(self._native.explore(options))

    @cached_property
    def _endless(self) -> list[Diagnostic]:
        return self._native.endless()

    def _warn_before_running(self) -> None:
        owed, self._owed = self._owed, []
        warn(owed, depth=2)

    def _altered(self, params: list[tuple[str, str]], inputs: list[_native._Input] | None) -> Model:
        """It gives only the warnings that this model has not given."""
        model = Model(self._native.altered(params, inputs), self._names, self._params | dict(params))
        given = [warning for warning in self.warnings if warning not in self._owed]
        model._owed = [warning for warning in model._owed if warning not in given]
        warn((warning for warning in model._native.warnings(True) if warning not in given), depth=2)
        return model
