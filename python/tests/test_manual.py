"""The examples in the manual and in the package's docstring are right."""

import doctest
import re
from pathlib import Path

import horolog


def test_the_examples_of_the_manual(tmp_path, monkeypatch):
    examples = re.findall(r"```python\n(.*?)```", Path("docs/python.md").read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "examples").symlink_to(Path("examples").absolute())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {}
    for number, example in enumerate(examples, 1):
        exec(compile(example, f"example {number}", "exec"), names)  # noqa: S102
    assert "mean sojourn" in (tmp_path / "sweep.svg").read_text(encoding="utf-8")


def test_the_example_of_the_docstring():
    assert doctest.testmod(horolog) == (0, 3)
