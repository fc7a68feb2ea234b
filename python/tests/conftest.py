import json
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

COMMAND = Path(sysconfig.get_path("scripts")) / "horolog"


@pytest.fixture(autouse=True)
def at_the_root(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])


@pytest.fixture
def command():
    """Runs the installed command."""
    return lambda *words: subprocess.run(
        [COMMAND, *map(str, words)], capture_output=True, text=True, check=False, timeout=120
    )


@pytest.fixture
def command_json(command):
    return lambda *words: json.loads(command(*words, "--json").stdout)


@pytest.fixture
def start():
    """Starts Python, or with `horolog` first the command. Either is killed if it outlives the test."""
    started = []

    def start(*words):
        words = [COMMAND, *words[1:]] if words[0] == "horolog" else [sys.executable, *words]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        # A shell's background jobs ignore Ctrl-C, and their children would too. A handler is not inherited.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        started.append(subprocess.Popen(list(map(str, words)), text=True, **pipes))
        signal.signal(signal.SIGINT, before)
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
