"""Loading models, setting their parameters, and what goes wrong in that."""

import pickle
import shutil
import warnings
from decimal import Decimal
from fractions import Fraction
from importlib import metadata

import horolog
import numpy
import pandas
import pytest

PULSE = "param Period = 1\nvar beats: Int = 0\nmain loop beats := beats + 1 after Period"


@pytest.mark.parametrize(
    ("kind", "given", "held"),
    [
        ("Int", -3, -3),
        ("Int", numpy.uint8(7), 7),
        ("Int", "2 * 21", 42),
        ("Real", 0.1, Fraction(1, 10)),
        ("Real", -1e-7, Fraction(-1, 10**7)),
        ("Real", 1e22, Fraction(10**22)),
        ("Real", numpy.float64(0.1), Fraction(1, 10)),
        ("Real", numpy.float32(0.1), Fraction(1, 10)),
        ("Real", Fraction(-1, 3), Fraction(-1, 3)),
        ("Real", Decimal("1.50"), Fraction(3, 2)),
        ("Real", Decimal("12E+3"), Fraction(12000)),
        ("Float", 0.1 + 0.2, 0.1 + 0.2),
        ("Float", 1e-300, 1e-300),
        ("Bool", True, True),
        ("Bool", numpy.False_, False),
        ("Side", "Right", "Right"),
    ],
)
def test_a_parameter_takes_python_values(kind, given, held):
    default = {"Bool": "true", "Side": "Left"}.get(kind, 0)
    text = f"sort Side = {{Left, Right}}\nparam P: {kind} = {default}\nvar x: {kind} = P"
    value = horolog.load(text=text, params={"P": given}).run().state["x"]
    assert (value, type(value)) == (held, type(held))


@pytest.mark.parametrize(
    ("given", "error", "words"),
    [
        ({"Period": None}, TypeError, "`Period` takes a number"),
        ({"Period": [1, 2]}, TypeError, "`Period` takes a number"),
        ({"Period": float("nan")}, horolog.OptionError, "`Period` cannot be NaN"),
        ({"Period": "1 +"}, horolog.ModelError, "Period=1 +"),
        ({"Perod": 2}, horolog.ModelError, "did you mean `Period`"),
    ],
)
def test_a_wrong_parameter_is_named(given, error, words):
    with pytest.raises(error) as raised:
        horolog.load(text=PULSE, params=given)
    assert words in str(raised.value)


def test_other_parameters_make_another_model_of_the_text_that_was_loaded(tmp_path):
    (path := tmp_path / "pulse.hl").write_text(PULSE)
    model = horolog.load(path, params={"Period": 5})
    path.write_text("something else")
    faster = model.with_params(Period=Fraction(1, 3))
    assert [one.run(10).state["beats"] for one in (model, faster)] == [2, 30]
    assert repr(faster) == f"<Model {path} with Period=1/3>"


def test_files_and_a_text_form_one_model():
    model = horolog.load("examples/fischer.hl", text="invariant Never: id = undef")
    assert model.run(100).verdicts == {"Mutex": "pending", "Never": "violated"}


def test_an_error_has_its_place(tmp_path):
    (path := tmp_path / "wrong.hl").write_text("var count: Int = 0\nmain { wait 1; cuont := 1; y := 2 }\n")
    with pytest.raises(horolog.ModelError) as raised:
        horolog.load(path)
    for error in (raised.value, pickle.loads(pickle.dumps(raised.value))):
        assert (error.file, error.line, error.column) == (str(path), 2, 16)
        assert (error.message, error.help) == ("unknown name `cuont`", "did you mean `count`?")
        assert [diagnostic.column for diagnostic in error.diagnostics] == [16, 28]
        assert "2 | main { wait 1; cuont := 1; y := 2 }" in str(error)


def test_files_that_cannot_be_read(tmp_path):
    with pytest.raises(FileNotFoundError) as raised:
        horolog.load("no-such.hl")
    assert raised.value.filename == "no-such.hl"
    (tmp_path / "latin.hl").write_bytes(b"// caf\xe9")
    with pytest.raises(horolog.FileError, match="line 1 is not UTF-8"):
        horolog.load(tmp_path / "latin.hl")
    with pytest.raises(TypeError, match="text="):
        horolog.load(PULSE)


def test_no_output_replaces_a_file_of_the_model(tmp_path, monkeypatch):
    path = shutil.copy("examples/fischer.hl", tmp_path)
    monkeypatch.chdir(tmp_path)
    model = horolog.load("fischer.hl").with_params(Wait=4)
    monkeypatch.chdir("..")
    with pytest.raises(horolog.FileError, match="the run reads that file"):
        model.run(1, record=path)


def test_a_warning_is_given_once_and_at_the_users_line():
    with pytest.warns(horolog.ModelWarning, match="the model is empty") as given:
        model = horolog.load(text="")
    assert [warning.filename for warning in given] == [__file__]
    model.with_params().run()


def test_a_model_without_delays_is_warned_of_only_when_it_is_run():
    model = horolog.load(text="var on: Bool = false\nmain loop on := not on")
    assert model.explore().all_hold
    with warnings.catch_warnings(record=True) as given:
        warnings.simplefilter("always")
        model.run(steps=5)
        model.run(steps=5)
    assert [(warning.filename, warning.message.diagnostics) for warning in given] == [(__file__, model.warnings)]


def test_a_run_without_end_is_warned_of():
    with pytest.raises(horolog.ModelWarning, match="this run may never end"):
        horolog.load(text=PULSE).run()


def test_a_pickle_holds_the_text_the_parameters_and_the_inputs(tmp_path):
    text = "param Gain = 1\nexternal a: Int\nexternal b: Int\nvar x: Int\nmain { wait 2; x := Gain * (a + b) }"
    (tmp_path / "m.hl").write_text(text)
    (tmp_path / "a.csv").write_text("time,a\n1,3\n")
    inputs = [tmp_path / "a.csv", pandas.DataFrame({"time": [0], "b": [4]})]
    stored = pickle.dumps(horolog.load(tmp_path / "m.hl", params={"Gain": 10}, inputs=inputs))
    shutil.rmtree(tmp_path)
    assert pickle.loads(stored).run().state["x"] == 70
    with pytest.raises(horolog.OptionError, match="pickled by Horolog 9"):
        pickle.loads(stored.replace(horolog.__version__.encode(), b"9" * len(horolog.__version__)))


def test_pandas_is_imported_only_for_a_dataframe(start):
    script = f"import horolog, sys; horolog.load(text={PULSE!r}).run(1).to_dict(); print(*sys.modules)"
    modules = start("-c", script).communicate()[0].split()
    assert "horolog" in modules
    assert not {"pandas", "numpy", "distributed"} & set(modules)


def test_the_wheel_has_its_licences_and_types():
    files = {file.name for file in metadata.files("horolog")}
    assert {"LICENSE-MIT", "LICENSE-APACHE", "py.typed", "_native.pyi"} <= files
