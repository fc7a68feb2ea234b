"""Batches on a real Dask cluster of two worker processes, on loopback."""

import json
import os
import signal
import time

import distributed
import horolog
import pandas
import pytest

QUEUE = """
    param Load = 0.5
    external speed: Float
    token Job { born: Time }
    queue line: Job
    transition arrive: T () -> (line) { delay exponential(rate: Load); do out.born := CT }
    transition serve: T (line) -> () { delay exponential(rate: speed); do observe sojourn := CT - in.born }
    invariant Short: length(line) < 15
"""
SPEEDS = pandas.DataFrame({"time": [0, 100], "speed": [1, 1.25]})
ENDLESS = "var n: Int = 0\nmain loop n := n + 1 after 1"


@pytest.fixture
def client(tmp_path):
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    # Even without a dashboard, the scheduler serves some pages.
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


class Killer(distributed.SchedulerPlugin):
    """Kills the worker that is given the seventh task, and notes who is given each."""

    def __init__(self, client):
        self.scheduler, self.processes, self.given = client.cluster.scheduler, client.run(os.getpid), []
        self.scheduler.add_plugin(self)

    def transition(self, key, start, finish, *args, **kwargs):
        if finish == "processing":
            self.given.append((key, self.scheduler.tasks[key].processing_on.address))
            if len(self.given) == 7:
                os.kill(self.processes[self.given[6][1]], signal.SIGKILL)

    def check(self):
        lost, victim = self.given[6]
        assert {worker for _, worker in self.given[:6]} == set(self.processes)
        assert any(key == lost and worker != victim for key, worker in self.given[7:])


def await_that(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def busy_workers(client):
    return sum(client.run(lambda dask_worker: bool(dask_worker.active_keys)).values())


def is_clean(client):
    """Whether no task, result or model is left on the cluster."""
    scheduler, plugins = client.cluster.scheduler, client.run(lambda dask_worker: list(dask_worker.plugins))
    return not (scheduler.tasks or busy_workers(client) or "horolog" in str([plugins, list(scheduler.worker_plugins)]))


def test_a_killed_worker_changes_no_bit(client):
    model = horolog.load(text=QUEUE, inputs=SPEEDS)
    options = {"until": 200, "runs": 1000, "vary": {"Load": [0.5, 0.9]}, "seed": 3, "each_run": True}
    killer = Killer(client)
    spread, local = model.batch(client=client, **options), model.batch(**options)
    killer.check()
    assert spread.to_dict() == local.to_dict()
    assert spread.runs.equals(local.runs)
    await_that(lambda: is_clean(client))


def test_the_command_names_a_scheduler(client, command, tmp_path):
    (tmp_path / "queue.hl").write_text(QUEUE)
    SPEEDS.to_csv(tmp_path / "speeds.csv", index=False)
    words = ["batch", tmp_path / "queue.hl", "--input", tmp_path / "speeds.csv", "--until", 200, "--json"]
    words += ["--vary", "Load=0.5,0.9", "--runs", 1000, "--precision", "sojourn=2%"]
    killer = Killer(client)
    spread, local = command(*words, "--scheduler", client.scheduler.address), command(*words)
    assert (spread.stdout, spread.returncode) == (local.stdout, 1), spread.stderr
    killer.check()
    assert json.loads(local.stdout)["complete"]


def test_a_workers_error_is_raised_as_it_is(client):
    model = horolog.load(text=QUEUE, inputs=SPEEDS.assign(speed=["1", "fast"]))
    with pytest.raises(horolog.InputError, match=r"<inputs>, row 1, column 1 \(`speed`\)"):
        model.batch(200, client=client)
    await_that(lambda: is_clean(client))


def test_ctrl_c_stops_the_workers_too(client, start, tmp_path):
    (tmp_path / "endless.hl").write_text(ENDLESS)
    address = client.scheduler.address
    script = f"horolog.load(text={ENDLESS!r}).batch(10**15, client=distributed.Client({address!r}))"
    programs = {
        -signal.SIGINT: ["-c", f"import distributed, horolog; {script}"],
        130: ["horolog", "batch", tmp_path / "endless.hl", "--until", "1e15", "--scheduler", address],
    }
    for status, words in programs.items():
        process = start(*words)
        await_that(lambda: busy_workers(client) == 2)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == status
        await_that(lambda: is_clean(client))


def test_what_is_no_cluster_is_refused(command):
    with pytest.raises(TypeError, match="distributed.Client"):
        horolog.load(text=ENDLESS).batch(1, client="a name")
    done = command("batch", "examples/fischer.hl", "--until", 1, "--scheduler", "nonsense://")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("error: cannot reach the scheduler `nonsense://`: ")
