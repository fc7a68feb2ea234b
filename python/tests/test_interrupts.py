"""Ctrl-C, the interpreter's lock, and the installed command."""

import json
import os
import signal
import time

import pytest

COUNTER = "var n: Int = 0\nmain loop n := n + 1 after 1\ninvariant Counted: n >= 0"

# The thread can send its signal only if the call lets go of the interpreter's lock.
SCRIPT = """
import horolog, signal, sys, threading
model = horolog.load(text={text!r})
threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
try:
    model.{call}
except KeyboardInterrupt:
    print("interrupted", model.run(3).state["n"])
"""


@pytest.mark.parametrize(
    "call",
    ["run(10**15)", "explore(jobs=2)", "explore(method='zones')", "batch(10**15)", "batch(1, runs=10**12)"],
)
def test_ctrl_c_ends_a_call_and_leaves_the_model_whole(start, call):
    printed = start("-c", SCRIPT.format(text=COUNTER, call=call)).communicate(timeout=60)
    assert printed == ("interrupted 3\n", "")


@pytest.mark.parametrize("program", [["horolog"], ["-m", "horolog"]])
def test_ctrl_c_has_the_command_print_its_report(start, program, tmp_path):
    (tmp_path / "counter.hl").write_text(COUNTER)
    process = start(*program, "run", tmp_path / "counter.hl", "--json")
    assert "may never end" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    printed, complaints = process.communicate(timeout=60)
    assert (json.loads(printed)["end"], process.returncode) == ("interrupted", 130)
    assert "Traceback" not in complaints


def test_ctrl_c_ends_the_command_while_it_reads(start, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    process = start("horolog", "check", tmp_path / "pipe")
    with (tmp_path / "pipe").open("w"):
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == -signal.SIGINT


def test_the_command_has_its_exit_statuses(command):
    assert command("--version").stdout.startswith("horolog ")
    assert command("explore", "examples/fischer.hl", "--set", "Wait=2").returncode == 1
    wrong = command("run")
    assert (wrong.returncode, "Usage: horolog run" in wrong.stderr) == (2, True)
