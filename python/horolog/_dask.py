"""Carries a batch's tasks to the workers of a Dask cluster. Dask schedules them, and repeats those that are lost."""

from __future__ import annotations

import contextlib
import logging
import queue
import threading
import time
import uuid
from collections import deque
from collections.abc import Iterator
from typing import Any

try:
    import distributed
    from distributed.comm.addressing import get_address_host_port
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("a cluster needs Dask: install `horolog[dask]`", name=error.name) from error

from . import _native
from ._errors import Error

_SECONDS_BETWEEN_COUNTS = 1


class _Definition(distributed.WorkerPlugin):
    """Dask gives a plugin once to each worker, later ones included, and draws no task to where it is."""

    def __init__(self, definition: bytes) -> None:
        self._definition = definition

    def setup(self, worker: distributed.Worker) -> None:
        # The model is loaded by the first task, since this runs in the worker's event loop.
        self._lock = threading.Lock()
        self._worker: _native.Worker | None = None
        self._stopped = False

    def teardown(self, worker: distributed.Worker) -> None:
        """The batch is over, or this worker is closing."""
        self._stopped = True
        if self._worker:
            self._worker.stop()

    def perform(self, task: bytes) -> bytes | None:
        with self._lock:
            self._worker = self._worker or _native.Worker(self._definition)
        try:
            result = None if self._stopped else self._worker.perform(task)
        except Error:
            if not self._stopped:
                raise
        return None if self._stopped else result


def _perform(name: str, task: bytes) -> bytes:
    definition = distributed.get_worker().plugins.get(name)
    result = definition.perform(task) if isinstance(definition, _Definition) else None
    if result is None:
        # Dask then gives the task to another worker, or forgets it if the batch is over.
        raise distributed.Reschedule
    return result


class Cluster:
    """One batch's use of a client. The native batch calls the methods of the Rust trait of the same name."""

    def __init__(self, client: distributed.Client) -> None:
        if not isinstance(client, distributed.Client) or client.asynchronous:
            raise TypeError(f"`client` must be a distributed.Client that is not asynchronous, not {client!r}")
        self._client: Any = client
        self._name = f"horolog-{uuid.uuid4().hex}"
        self._begun = False
        self._width, self._counted = 1, -float("inf")
        self._futures: set[Any] = set()
        self._done: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._due: list[Any] = []
        self._results: deque[bytes] = deque()

    def begin(self, definition: bytes) -> None:
        self._begun = True
        self._client.register_plugin(_Definition(definition), name=self._name)

    def width(self) -> int:
        """A cluster that grows on demand has no worker until it has a task."""
        if time.monotonic() - self._counted > _SECONDS_BETWEEN_COUNTS:
            self._width, self._counted = max(1, sum(self._client.nthreads().values())), time.monotonic()
        return self._width

    def submit(self, task: bytes) -> None:
        future = self._client.submit(_perform, self._name, task, key=f"horolog-{uuid.uuid4().hex}")
        self._futures.add(future)
        future.add_done_callback(self._done.put)

    def collect(self, patience: float) -> bytes | None:
        if not self._results:
            with contextlib.suppress(queue.Empty):
                self._due.append(self._done.get(timeout=patience))
            self._due += [self._done.get() for _ in range(self._done.qsize())]
            self._fetch()
        return self._results.popleft() if self._results else None

    def close(self) -> None:
        """Cancels what is left. A cluster that is gone has nothing to take back."""
        with contextlib.suppress(OSError, RuntimeError, ValueError):
            if self._begun and self._client.status == "running":
                self._client.cancel(list(self._futures))
                self._client.unregister_worker_plugin(self._name)
        self._futures.clear()

    def _fetch(self) -> None:
        # A result that was lost with its worker stays due, until it has been made again.
        ready = [future for future in self._due if future.done()]
        self._results.extend(self._client.gather(ready) if ready else ())
        for future in ready:
            self._due.remove(future)
            self._futures.remove(future)
            future.release()


@contextlib.contextmanager
def connected(address: str) -> Iterator[Cluster]:
    """For the command, which tells of a failure in its own words."""
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    # A client that is given a malformed address takes a minute to close.
    get_address_host_port(address)
    client: Any = distributed.Client
    with client(address, set_as_default=False) as connection, contextlib.closing(Cluster(connection)) as cluster:
        yield cluster
